"""A model's reasoning, as the chat templates of open models mark it."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial

from .mentions import is_mentioned

_TAG = r"(?:\w{1,12}:)?(?:think|thinking|thoughts?|reason(?:ing)?|reflection|analysis|scratchpad|inner_monologue)"
_MARKERS = (
    (rf"<{_TAG}>", rf"</{_TAG}>"),  # Qwen, DeepSeek, GLM, EXAONE, Seed and most others
    (r"\[THINK\]", r"\[/THINK\]"),  # Mistral
    ("◁think▷", "◁/think▷"),  # Kimi
    (r"<\|(?:begin_of_thought|start_thinking|think_start|inner_prefix|think(?:ing)?)\|>", ""),
    ("", r"<\|(?:end_of_thought|end_thinking|think_end|inner_suffix|/think(?:ing)?)\|>"),
    (r"<\|channel\|>(?:analysis|commentary)", r"<\|channel\|>final"),  # gpt-oss
    (r"(?-i:\Aanalysis(?=[A-Z]))", "(?-i:assistantfinal)"),  # the same without its special tokens
    (r"<\|channel>thought|<unused94>thought", r"<channel\|>|<unused95>"),  # Gemma
    (r"\AThinking\.\.\.\n(?=(?s:.*)\.\.\.done thinking)", r"(?<=\n)\.\.\.done thinking\."),  # Ollama
    (r"\AHere is my thought process:", ""),  # Granite
    (r"\AHere are my reasoning steps:", r"\[BEGIN FINAL RESPONSE\]"),  # Apriel
)
_OPENS, _CLOSES = ("|".join(filter(None, side)) for side in zip(*_MARKERS, strict=True))
# Plain words, which close a thought and say nothing where none is open.
_ONLY_CLOSES = "Here is my response:"
_MARKER = re.compile(f"(?P<opens>{_OPENS})|(?P<closes>{_CLOSES})|{_ONLY_CLOSES}", re.IGNORECASE)
_in_a_sentence = partial(is_mentioned, may_end=True)


def opens_with_reasoning(text: str) -> bool:
    first = _MARKER.match(text)
    return bool(first and first["opens"])


def without_reasoning(text: str, talked_about: Callable[[re.Match[str]], bool] = _in_a_sentence) -> str:
    """Nothing follows a thought that never ends. One that only ends was opened by the prompt."""
    markers = list(_MARKER.finditer(text))
    real = [not talked_about(marker) for marker in markers]
    last_end = max((at for at, one in enumerate(markers) if real[at] and not one["opens"]), default=-1)
    kept: list[str] = []
    start: int | None = 0  # of the words being kept; None within a thought
    for at, marker in enumerate(markers):
        if start is None:
            # A thought may talk about its closing marker, so one that looks real is waited for.
            if not marker["opens"] and (real[at] or at > last_end):
                start = marker.end()
        elif real[at] and marker["opens"]:
            kept.append(text[start : marker.start()])
            start = None
        elif real[at] and marker["closes"]:
            kept, start = [], marker.end()
    if start == 0:
        return text
    if start is not None:
        kept.append(text[start:])
    return " ".join(part.strip(" ") for part in kept if part.strip())
