"""Tool calls and their results, as chat templates write them into the text."""

from __future__ import annotations

import re

from .mentions import is_mentioned

_NAME = r"tool_calls?|tool_use|function_calls?|tool_code|tool_response|tool_result|function_results?"
# Qwen's and Hermes's tags; Llama's, Mistral's and DeepSeek's markers, whose call runs to the end of the turn.
_BLOCK = re.compile(
    rf"<(?P<name>{_NAME})>|<function=\w+>|<\|python_tag\|>|\[TOOL_CALLS\]|<｜tool▁calls▁begin｜>",
    re.IGNORECASE,
)


def _spans(text: str) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    for opening in _BLOCK.finditer(text):
        if opening.start() >= (spans[-1][1] if spans else 0) and not is_mentioned(opening, may_end=True):
            closing = f"</{opening['name'] or 'function'}>"
            end = text.find(closing, opening.end())
            spans.append((opening.start(), len(text) if end < 0 else end + len(closing)))
    return spans


def ends_in_tool_call(text: str) -> bool:
    return any(not text[end:].strip() for _, end in _spans(text)[-1:])


def without_tool_calls(text: str) -> str:
    spans = _spans(text)
    bounds = [0, *(edge for span in spans for edge in span), len(text)]
    parts = (text[start:end].strip() for start, end in zip(bounds[::2], bounds[1::2], strict=True))
    return " ".join(filter(None, parts)) if spans else text
