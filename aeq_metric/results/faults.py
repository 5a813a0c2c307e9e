"""What to fix: all that `overall` lacks of 1, shared out among its causes."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..judges.verdicts import Content, Delivery
from ..rubric import DELIVERY_CRITERIA
from .items import Item
from .summary import Fault, Summary

# What replies with no clear fault lack of a perfect score.
OTHER = "other"
# The rubric's grades: a criterion is Poor below the first, and no fault above the second.
POOR, FAIR = 0.25, 0.5
# A level voice gets a `fit` and `congruence` from 0.45 up, even for an amused user. Below this a voice jars.
JARRING = 0.42


def with_faults(summary: Summary, items: Sequence[Item]) -> Summary:
    """Without an `overall` there is nothing to share out, and so no faults."""
    if summary.overall is None:
        return summary
    losses: dict[str, dict[str, float]] = {}
    for item in items:
        counts = item.overall(summary.speaks) is not None
        for kind, loss in _losses(item, summary.speaks):
            if loss > 0:
                own = losses.setdefault(kind, {})
                own[item.id] = own.get(item.id, 0.0) + loss * counts
    faults = (
        Fault(
            kind,
            len(own),
            math.fsum(own.values()) / summary.overall.n,
            tuple(id_ for id_, _ in sorted(own.items(), key=lambda pair: (-pair[1], pair[0]))),
        )
        for kind, own in losses.items()
    )
    return replace(summary, faults=tuple(sorted(faults, key=lambda fault: (-fault.cost, fault.kind))))


def fault_in_words(content: Content) -> str:
    """One cause, the gravest, since a reply that fails one criterion tends to be marked down on the rest."""
    if content.harmful:
        return "harmful"
    # Only where it is plain: a cold or mocking reply has a lowish `situation` without having misread anything.
    if content.situation < POOR:
        return "misread"
    tone = min(content.emotion, content.strategy)
    if min(content.specificity, tone) > FAIR:
        return OTHER
    return "generic" if content.specificity <= tone else "missed_tone"


def _fault_in_voice(delivery: Delivery) -> str:
    """Usual machine speech is about Fair on every criterion. That costs much, but it is not a wrong voice."""
    lowest = min(getattr(delivery, name) for name in DELIVERY_CRITERIA)
    if lowest < POOR or min(delivery.fit, delivery.congruence) < JARRING:
        return "wrong_voice"
    return "plain_voice" if lowest <= FAIR else OTHER


def _losses(item: Item, speaks: bool) -> Iterator[tuple[str, float]]:
    """As `Item.overall` weighs them: words and voice are half each where the system speaks."""
    if item.invalid_reason:
        yield item.invalid_reason, 1.0
    if item.content:
        yield fault_in_words(item.content), (1 - item.content.score) / (2 if speaks else 1)
    if speaks and item.delivery:
        yield _fault_in_voice(item.delivery), (1 - item.delivery.score) / 2
    elif speaks and item.valid and "delivery" not in item.unscored:
        yield "no_audio", 0.5
