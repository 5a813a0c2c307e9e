"""The chat template and the prompt, as decoding a whole sequence leaves them, with its special tokens or without."""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import takewhile

from aeq_bench_dataset.instance import Instance

from .mentions import is_mentioned
from .reasoning import opens_with_reasoning
from .special_tokens import TOKEN, without_tokens

_ROLE = "(?:system|developer|user|human|assistant|model)"
_ASSISTANT = re.compile(r"assistant|model|chatbot|response|/INST|\bAI\b", re.IGNORECASE)
_TOKENS = re.compile(
    rf"(?:<\|(?:im_start|start|bot|start_of_role|start_header_id)\|>|<start_of_turn>|<\|turn>) ?{_ROLE}"
    r"(?:<\|(?:end_header_id|end_of_role|im_sep)\|>)?"
    rf"|<[|｜](?:{_ROLE}|(?:system|user|chatbot)_token)[|｜]>|<\|im_{_ROLE}\|>{_ROLE}<\|im_middle\|>"
    r"|\[/?INST\]|\[SYSTEM_PROMPT\]",
    re.IGNORECASE,
)
# Llama puts no line break before a role's name, and Granite none after it.
_NAMES = re.compile(
    rf"^(?i:{_ROLE})[ \t]*$|^{_ROLE}(?=[A-Z])|(?<![ \t])(?:user|assistant)(?:\n\n|\Z)", re.MULTILINE
)
_LABELS = re.compile(
    rf"^(?:#+ )?(?i:system|user|human|assistant|AI) ?:|^#+ (?:Instruction|Input|Response):|\b{_ROLE.upper()}:",
    re.MULTILINE,
)
_SYSTEM_PROMPT = re.compile(r"You are (?:an?|the|\w+,) |A chat between |Below is an instruction")
_FLATTENED = re.compile(r" (?:assistant|model)(?: |\Z)")
_PADDING = re.compile(rf"(?:\s|{TOKEN})*")
# A shorter context or utterance can be in a reply by chance.
FEWEST_WORDS = 4


@dataclass(frozen=True)
class _Turn:
    by_assistant: bool
    text: str


def without_prompt(text: str, instance: Instance) -> str:
    """Also without any further turns that the model went on to make up."""
    if headers := [header for header in _TOKENS.finditer(text) if not is_mentioned(header)]:
        return _reply_among(text, headers, instance, sure=True)
    bare = text[_PADDING.match(text).end() :]  # type: ignore[union-attr]
    if opens_with_reasoning(bare):
        return text
    for style in (_NAMES, _LABELS):
        headers = list(style.finditer(bare))
        if headers and (reply := _reply_among(bare, headers, instance, sure=False)) != bare:
            return reply
    return _after_context(text, bare, instance.context) if instance.context in _asked(instance) else text


def _reply_among(text: str, headers: list[re.Match[str]], instance: Instance, *, sure: bool) -> str:
    """`sure` headers are special tokens. Plain ones may be a reply's own, as in a script that it suggests."""
    ends = [header.start() for header in headers[1:]] + [len(text)]
    turns = [
        _Turn(bool(_ASSISTANT.search(header[0])), text[header.end() : end])
        for header, end in zip(headers, ends, strict=True)
    ]
    opening, asked = text[: headers[0].start()], _asked(instance)
    words = without_tokens(opening).strip()
    holding = [at for at, turn in enumerate(turns) if not turn.by_assistant and _holds(turn.text, asked)]
    if words and not (_SYSTEM_PROMPT.match(words) or words.startswith(asked)):
        if not sure:
            return text
        if not holding and not turns[0].by_assistant:
            return opening
        # gpt-oss opens a second turn of its own after its reasoning.
        if opens_with_reasoning(opening):
            return opening + "".join(turn.text for turn in turns if turn.by_assistant)
    if not sure and len(turns) == 1 and not turns[0].by_assistant and not holding:
        return text
    if not words and not holding and not instance.history and turns[0].by_assistant:
        turns = list(takewhile(lambda turn: turn.by_assistant, turns))
    others = [at for at, turn in enumerate(turns) if not turn.by_assistant]
    # Turns before the last question are examples or history, unless it is known which one was asked.
    known = [at for at in holding if not re.search("system|developer", headers[at][0], re.IGNORECASE)]
    after = turns[max(known if known and not instance.history else others, default=-1) + 1 :]
    first = next((at for at, turn in enumerate(after) if turn.by_assistant), len(after))
    last = next((at for at, turn in enumerate(after) if at > first and not turn.by_assistant), len(after))
    return "".join(turn.text for turn in after[first:last]).lstrip()


def _asked(instance: Instance) -> tuple[str, ...]:
    return tuple(part for part in (instance.context, instance.text) if len(part.split()) >= FEWEST_WORDS)


def _holds(text: str, asked: tuple[str, ...]) -> bool:
    return any(part in text for part in asked)


def _after_context(text: str, bare: str, context: str) -> str:
    """Mistral's and Phi's templates are all special tokens: without them the reply runs on from the context."""
    before, found, after = bare.partition(context)
    # A template whose line breaks became spaces, as in a tab-separated file.
    if found and before.startswith(("system ", "user ")) and (header := _FLATTENED.search(after)):
        return after[header.end() :]
    if not found or (before and not _SYSTEM_PROMPT.match(before)):
        return text
    # The context alone is an echo, and with a sentence after it a quotation.
    quoted = not before and (not after.strip() or re.match(r" \S|[^\w\s<]", after))
    return text if quoted else after
