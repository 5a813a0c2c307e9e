"""A reply in its dialogue, its id, and whether it is for fitting, for choosing a design or for the test."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from typing import Literal

from aeq_bench_dataset.instance import Instance

Part = Literal["fit", "dev", "test"]


def part_of(dialogue: str) -> Part:
    """70% fit, 8% dev and 22% test, by the id alone."""
    bucket = int.from_bytes(hashlib.sha256(dialogue.encode()).digest()[:8], "big") % 100
    return "fit" if bucket < 70 else "dev" if bucket < 78 else "test"


@dataclass(frozen=True)
class Turn:
    dialogue: str
    context: str
    text: str
    reply: str
    tone: str | None = None
    role: str = ""
    people: float | None = None  # people's label, from 0 to 1; never fitted on
    test_only: bool = False
    author: str = ""

    @property
    def part(self) -> Part:
        return "test" if self.test_only else part_of(self.dialogue)

    @property
    def id(self) -> str:
        """From what a rater sees, so that ratings can be committed without the texts."""
        seen = "|".join((self.role, self.context, self.text, self.tone or "", self.reply))
        return hashlib.sha256("".join(seen.split()).encode()).hexdigest()[:10]

    @property
    def instance(self) -> Instance:
        return Instance(self.id, self.dialogue, self.text, self.tone, self.context, role=self.role)
