"""Which words of a system's replies change from tone to tone."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise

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
    edges = [0]
    for changes, alike in groupby(_WORD.finditer(reply), lambda found: words_of(found[0])[0] not in steady):
        if changes:
            words = list(alike)
            edges += words[0].start(), words[-1].end()
    spans = pairwise([*edges, len(reply)])
    return tuple((reply[start:end], at % 2 == 1) for at, (start, end) in enumerate(spans) if start < end)
