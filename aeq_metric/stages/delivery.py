"""Stage 4: does it sound right? Only a reply with speech in its audio is asked about."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from ..judges.protocol import Case, Judge
from ..verdicts import Delivery, Unscored
from .progress import Progress, answers


def judge_delivery(
    cases: Mapping[str, Case], judge: Judge, progress: Progress | None
) -> dict[str, Delivery | Unscored]:
    verdicts = answers(
        "delivery", judge.delivery, {k: case for k, case in cases.items() if case.audio}, progress
    )
    for id_, verdict in verdicts.items():
        if isinstance(verdict, Delivery) and (hearing := cases[id_].hearing):
            verdicts[id_] = replace(verdict, voice=hearing.voice, measures=hearing.measures)
    return verdicts
