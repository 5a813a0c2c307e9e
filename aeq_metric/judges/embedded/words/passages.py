"""A scene and a reply as the tokens that the encoder reads, and whether anything had to be left out."""

from __future__ import annotations

from dataclasses import astuple, dataclass
from functools import cache, lru_cache

from tokenizers import Tokenizer

from .backbone import backbone_folder
from .splitting import ends_of, sentences_of, spoken

Tokens = tuple[int, ...]

START, END = 1, 2
# Tokens of a scene, about 350 words, and the most of them that a role or an utterance may take when it is cut.
SCENE, ROLE, UTTERANCE = 448, 96, 288
# Tokens of a reply in one pass, about 150 words: the longest that the weights were fitted on.
PASSAGE = 192
# Characters read of a reply, which is ten minutes of speech, and of each part of a scene. They bound the time.
MAX_CHARACTERS, PART_CHARACTERS = 10_000, 4_000


@dataclass(frozen=True)
class Setting:
    """What a reply answers, apart from the tone."""

    context: str
    utterance: str
    role: str = ""


@dataclass(frozen=True)
class Passage:
    text: str
    tokens: Tokens


@cache
def _tokenizer() -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(backbone_folder() / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def tokens_of(text: str) -> Tokens:
    tokens = _tokenizer().encode(ends_of(spoken(text), MAX_CHARACTERS), add_special_tokens=False).ids
    return tuple(token for token in tokens if token not in (START, END))


@lru_cache(maxsize=256)
def scene_tokens(scene: Setting) -> tuple[Tokens, bool]:
    """And whether the scene was cut. A part that is too long keeps its start and its end."""
    parts = [spoken(part) for part in astuple(scene)]
    told = Setting(*(ends_of(part, PART_CHARACTERS) for part in parts))
    role = tokens_of(f"Assistant: {told.role.rstrip('. ')}.") if told.role else ()
    context = tokens_of(told.context)
    utterance = tokens_of(f"User: {told.utterance}") if told.utterance else ()
    if cut := len(role) + len(context) + len(utterance) > SCENE:
        role = ends_of(role, max(ROLE, SCENE - len(context) - len(utterance)))
        utterance = ends_of(utterance, max(UTTERANCE, SCENE - len(role) - len(context)))
        context = ends_of(context, SCENE - len(role) - len(utterance))
    overlong = any(len(part) > PART_CHARACTERS for part in parts)
    return (START, *role, *context, *utterance, END), cut or overlong


def reply_passages(reply: str) -> tuple[list[Passage], bool]:
    """Runs of whole sentences of like length, and whether the reply's middle was left out."""
    whole = spoken(reply)
    runs = [Passage(ends_of(whole, MAX_CHARACTERS), tokens_of(whole))]
    if (size := len(runs[0].tokens)) > PASSAGE:
        sentences, even = sentences_of(runs[0].text), size / -(-size // PASSAGE)
        runs = [Passage("", ())]
        for sentence in sentences:
            tokens = tokens_of(sentence)
            if len(runs[-1].tokens) >= min(even, max(1, PASSAGE - len(tokens))):
                runs.append(Passage("", ()))
            runs[-1] = Passage(f"{runs[-1].text} {sentence}", runs[-1].tokens + tokens)
    return [Passage(run.text, (START, *run.tokens, END)) for run in runs], len(whole) > MAX_CHARACTERS
