"""Which words of a system's replies change from tone to tone."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

# A Chinese or Japanese character stands alone, since no spaces part those words.
_CJK = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_CJK}]|[^\W{_CJK}]+(?:['’][^\W{_CJK}]+)*")

Run = tuple[str, bool]  # a stretch of the reply, and whether it changes


def words_of(reply: str) -> list[str]:
    return [word.casefold().replace("’", "'") for word in _WORD.findall(reply)]


def marked(replies: Sequence[str]) -> list[tuple[Run, ...]]:
    """Each reply in runs that join up to the reply itself. A word changes unless most replies have it."""
    counts = Counter(word for reply in replies for word in set(words_of(reply)))
    steady = {word for word, count in counts.items() if 2 * count > len(replies)}
    return [_runs(reply, steady) for reply in replies]


def _runs(reply: str, steady: set[str]) -> tuple[Run, ...]:
    spans: list[list[int]] = []
    in_span = False
    for found, word in zip(_WORD.finditer(reply), words_of(reply), strict=True):
        changes = word not in steady
        if changes and in_span:
            spans[-1][1] = found.end()
        elif changes:
            spans.append([found.start(), found.end()])
        in_span = changes
    edges = [0, *(edge for span in spans for edge in span), len(reply)]
    runs = ((reply[edges[at] : edges[at + 1]], at % 2 == 1) for at in range(len(edges) - 1))
    return tuple(run for run in runs if run[0])
