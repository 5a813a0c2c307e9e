"""Which dialogues are fitted on, chosen by, and kept for the final figures."""

from __future__ import annotations

import hashlib
from typing import Literal

Part = Literal["fit", "dev", "test"]


def part_of(dialogue_id: object) -> Part:
    """70% fit, 8% dev and 22% test, by the id alone. The shipped weights have read only `fit`."""
    bucket = int.from_bytes(hashlib.sha256(str(dialogue_id).encode()).digest()[:8], "big") % 100
    return "fit" if bucket < 70 else "dev" if bucket < 78 else "test"
