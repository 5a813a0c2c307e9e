"""A part of the data, in whole groups, for a quick run."""

from __future__ import annotations

import hashlib
import heapq
from collections import Counter
from collections.abc import Iterator

from .instance import Data, Instance, filled


def sampled(data: Data, size: int) -> Data:
    """Whole groups of at most `size` instances, and always at least one, spread over sentences and speakers.

    Every system and every order of the rows gets the same groups, and a larger sample holds a smaller one.
    """
    return data.only({one.id for one in filled(_in_turn(data), size)})


def _in_turn(data: Data) -> Iterator[list[Instance]]:
    """Always a group whose sentence, and then whose speaker, has come up least."""
    groups = data.groups
    kinds = {name: min((one.text, one.speaker) for one in group) for name, group in groups.items()}
    # The groups of one sentence and speaker wait in one queue, so that thousands of them cost no more.
    queues: dict[tuple[str, str], list[str]] = {}
    for name in sorted(groups, key=_lot, reverse=True):
        queues.setdefault(kinds[name], []).append(name)
    sentences: Counter[str] = Counter()
    speakers: Counter[str] = Counter()
    waiting = sorted(((0, 0), _lot(queue[-1]), kind) for kind, queue in queues.items())
    while waiting:
        seen, lot, kind = heapq.heappop(waiting)
        sentence, speaker = kind
        if seen == (sentences[sentence], speakers[speaker]):
            yield groups[queues[kind].pop()]
            sentences[sentence] += 1
            speakers[speaker] += bool(speaker)
        if queues[kind]:
            heapq.heappush(waiting, ((sentences[sentence], speakers[speaker]), lot, kind))


def _lot(group: str) -> bytes:
    return hashlib.sha256(f"sample {group}".encode()).digest()
