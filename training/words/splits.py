"""Which dialogues are fitted on, chosen by, and kept for the final figures."""

from __future__ import annotations

import hashlib
from typing import Literal

Part = Literal["fit", "dev", "test"]


def bucket_of(dialogue_id: object) -> int:
    """A number from 0 to 99 that depends on the id alone."""
    return int.from_bytes(hashlib.sha256(str(dialogue_id).encode()).digest()[:8], "big") % 100


def part_of(dialogue_id: object) -> Part:
    """55% fit, 15% dev, 30% test. The rated corpora are small, and a smaller test part would say little.

    The id is `id` in empathy_ratings, empathetic_dialogues and dailydialog_plusplus, `dialogue` in abc_eval
    and `diag_id` in styletalk. The shipped weights are fitted on fit and dev: measure on test only.
    """
    bucket = bucket_of(dialogue_id)
    return "fit" if bucket < 55 else "dev" if bucket < 70 else "test"


def teaches_matcher(dialogue_id: object) -> bool:
    """Half of the fit part of empathy_ratings. `unrelated` is fitted on dialogues that the matcher has not read."""
    return bucket_of(dialogue_id) < 27
