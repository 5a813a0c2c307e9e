"""The seeded order in which instances are rated. Its first n are a random sample, for every n.

Each rating carries the draw's code, from which the order can be made again, so no other file is needed.
Hashes stand in for a random generator, whose stream a library may change.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.instance import Data

from ..migrations import require_known
from ..results import Result
from ..results.items import Item
from ..runtime.cache import key_of

# Stored in users' files. Raise it if the order, the code or `blind_name` changes, and keep reading the old.
FORMAT = 1
_CODE = re.compile(r"d(\d{1,4})-(\d{1,20})-(\d{1,4})-([0-9a-f]{8})")


@dataclass(frozen=True)
class Draw:
    seed: int
    systems: int
    frame: str  # a hash of the instances that were drawn from

    @classmethod
    def of(cls, results: Sequence[Result], seed: int) -> Draw:
        return cls(seed, len(results), frame_of(results[0].data))

    @classmethod
    def from_code(cls, code: str) -> Draw:
        if version := re.match(r"d(\d{1,4})-", code.lower()):
            require_known(int(version[1]), FORMAT, f"the draw {code[:40]!r}")
        found = _CODE.fullmatch(code.lower())
        if not found:
            raise InputError(f"the draw is {code[:40]!r}, not a code from `aeq rate`; restore or empty it")
        return cls(int(found[2]), int(found[3]), found[4])

    @property
    def code(self) -> str:
        return f"d{FORMAT}-{self.seed}-{self.systems}-{self.frame}"

    def order(self, data: Data) -> list[str]:
        """Every id. The emotions are spread evenly, so each instance is as likely as any to come early."""
        by_emotion: dict[str | None, list[str]] = {}
        for instance in data.instances:
            by_emotion.setdefault(instance.emotion, []).append(instance.id)
        place = {
            id_: (rank + self._chance("offset", emotion, rank)) / len(ids)
            for emotion, ids in by_emotion.items()
            for rank, id_ in enumerate(self.shuffled(ids))
        }
        return sorted(place, key=place.__getitem__)

    def shuffled(self, names: Sequence[str], *salt: str) -> list[str]:
        return sorted(names, key=lambda name: self._chance("rank", name, *salt))

    def _chance(self, *parts: object) -> float:
        return int(key_of(self.seed, *parts)[:13], 16) / 16**13


def frame_of(data: Data) -> str:
    return key_of(sorted((instance.id, instance.emotion or "") for instance in data.instances))[:8]


def blind_name(system: str, item: Item) -> str:
    """What a rater sees in place of system and id. The letter keeps a spreadsheet from reading a number."""
    return "r" + key_of(system, item.id, item.reply_hash)[:11]
