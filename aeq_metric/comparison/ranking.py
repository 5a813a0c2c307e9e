"""Ranks by `overall`, among systems whose `overall` means the same thing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..results import Result
from .differences import Difference


@dataclass(frozen=True)
class Place:
    result: Result
    # "1"; "1=" where it is shared; "2?" where it rests on a gap that is not yet sure; empty with no one to rank
    rank: str


@dataclass(frozen=True)
class Board:
    title: str
    places: tuple[Place, ...]


def boards(results: Sequence[Result], differences: Sequence[Difference] | None) -> tuple[Board, ...]:
    """Without `differences` there are no ranks, and the order is as given."""
    alike: dict[tuple[bool, str, str, str], list[Result]] = {}
    for result in results:
        signature = result.summary.signature
        key = (result.summary.speaks, signature.fingerprint, signature.judge, signature.rubric)
        alike.setdefault(key, []).append(result)
    return tuple(Board(_title(members[0]), _places(members, differences)) for members in alike.values())


def _title(result: Result) -> str:
    summary = result.summary
    kind = "Words and voice" if summary.speaks else "Words only"
    return f"{kind}: {summary.coverage} of {summary.signature.data}, judge {summary.signature.judge}"


def _places(members: Sequence[Result], differences: Sequence[Difference] | None) -> tuple[Place, ...]:
    """A rank is one more than the number of systems that are higher by more than noise, or by a large gap."""
    if differences is None:
        return tuple(Place(result, "") for result in members)
    means = {result.name: result.summary.overall.mean for result in members if result.summary.overall}
    ranks = dict.fromkeys(means if len(means) > 1 else (), 1)
    doubted = set()
    for d in differences:
        if d.measure == "overall" and (d.beyond_noise or d.large) and {d.first, d.second} <= ranks.keys():
            lower = d.second if d.higher == d.first else d.first
            ranks[lower] += 1
            if not d.beyond_noise:
                doubted.add(lower)
    labels = {
        name: f"{rank}{'=' * (list(ranks.values()).count(rank) > 1)}{'?' * (name in doubted)}"
        for name, rank in ranks.items()
    }
    ordered = sorted(members, key=lambda r: (ranks.get(r.name, len(members)), -means.get(r.name, -1)))
    return tuple(Place(result, labels.get(result.name, "")) for result in ordered)
