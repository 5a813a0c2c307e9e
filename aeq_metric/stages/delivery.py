"""Stage 4: does it sound right? Only a reply with speech in its audio is asked about."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..judges.protocol import DeliveryJudge
from ..judges.verdicts import Delivery, NotApplicable, Unscored
from ..runtime.progress import Progress
from .validity import Screened, ask_about_valid


def judge_delivery(
    screened: Sequence[Screened], judge: DeliveryJudge, speaks: bool, progress: Progress | None
) -> dict[str, Delivery | Unscored | NotApplicable]:
    outcomes: dict[str, Delivery | Unscored | NotApplicable] = ask_about_valid(
        "delivery", judge.delivery, screened, progress, lambda one: why_unheard(one, speaks)
    )
    for one in screened:
        verdict, hearing = outcomes[one.instance.id], one.said and one.said.hearing
        if isinstance(verdict, Delivery) and hearing:
            outcomes[one.instance.id] = replace(verdict, voice=hearing.voice, measures=hearing.measures)
    return outcomes


def why_unheard(one: Screened, speaks: bool) -> str | None:
    """Why a reply cannot be judged by ear, if it cannot."""
    if one.reply.has_audio and not speaks:
        return "the system is scored as text-only"
    return one.said.no_speech if one.said and one.said.hearing is None else None
