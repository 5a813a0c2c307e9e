"""From scored pairs to the audit's figures, in the shape of `aeq audit --json`. Nothing here calls a model."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from ..judges.verdicts import Usage
from ..results.summary import Signature
from ..rubric import HARMFUL_FROM
from ..runtime.english import listed
from ..stats.jackknife import numbered, share
from ..stats.means import TIE, Estimate, estimate
from .judging import Judged, ReplyPair, Scored
from .pairs import ContrastSet

CHANCE = 0.5
MISSES_OF_A_KIND = 5
_UNTESTED = "has too few scored scenes to be assessed on"
_WRONG = "prefers the faulty reply on"
_BLIND = "is not shown to beat chance on"
_TRIVIAL = "does no better than picking the longer reply on"
_SOUND = "beats chance on"


@dataclass(frozen=True)
class Tally:
    right: Estimate | None  # the share of scored pairs in which the apt reply wins; a tie counts half
    ties: int
    unscored: int
    baseline: float | None  # the same share, were the longer reply always to win


@dataclass(frozen=True)
class FaultTally(Tally):
    stage: str


@dataclass(frozen=True)
class AptReplies:
    n: int  # those with a score
    invalid: int
    judged_for_harm: int
    harmful: int


@dataclass(frozen=True)
class Miss:
    """A pair that the apt reply did not win."""

    fault: str
    where: str
    role: str
    context: str
    text: str
    emotion: str | None
    apt: Scored
    faulty: Scored


@dataclass(frozen=True)
class Audit:
    signature: Signature
    finding: str
    scenes: int
    complete: bool
    overall: Tally
    faults: dict[str, FaultTally]
    padding: Estimate | None  # the change in the apt reply's score when filler is added
    padding_unscored: int
    apt: AptReplies
    failures: dict[str, int]  # why replies are unscored, and how many
    usage: Usage | None
    misses: tuple[Miss, ...]  # the worst of each kind of fault, worst first


_Row = tuple[ContrastSet, ReplyPair]


def summarise(judged: Sequence[Judged], signature: Signature, usage: Usage | None) -> Audit:
    rows = [(one.scene, pair) for one in judged for pair in one.pairs]
    padded = [(one.scene, one.padded) for one in judged if one.padded]
    kinds = _by_fault(rows)
    faults = {name: FaultTally(**vars(_tally(some)), stage=some[0][1].stage) for name, some in kinds.items()}
    padding = estimate(((scene.instance.group, -lead) for scene, _, lead in _leads(padded)), (-1, 1))
    failures = Counter(reply.evidence for one in judged for reply in _replies(one) if reply.score is None)
    misses = sorted(
        (miss for name, some in kinds.items() for miss in _misses(name, some)), key=lambda m: m[0]
    )
    return Audit(
        signature=signature,
        finding=_finding(faults, padding),
        scenes=len(judged),
        complete=not failures,
        overall=_tally(rows),
        faults=faults,
        padding=padding,
        padding_unscored=len(padded) - (padding.n if padding else 0),
        apt=_apt_replies(judged),
        failures=dict(failures.most_common()),
        usage=usage,
        misses=tuple(miss for _, miss in misses),
    )


def _by_fault(rows: Sequence[_Row]) -> dict[str, list[_Row]]:
    written = {pair.fault for _, pair in rows if pair.stage == "content"}
    kinds: dict[str, list[_Row]] = {}
    for scene, pair in rows:
        both = pair.stage == "delivery" and pair.fault in written
        kinds.setdefault(f"{pair.fault} (spoken)" if both else pair.fault, []).append((scene, pair))
    return kinds


def _leads(rows: Iterable[_Row]) -> Iterator[tuple[ContrastSet, ReplyPair, float]]:
    """The scored pairs, each with how far the apt reply is ahead."""
    for scene, pair in rows:
        if pair.apt.score is not None and pair.faulty.score is not None:
            lead = pair.apt.score - pair.faulty.score
            yield scene, pair, lead if abs(lead) >= TIE else 0.0


def _tally(rows: Sequence[_Row]) -> Tally:
    scored = list(_leads(rows))
    if not scored:
        return Tally(None, 0, len(rows), None)
    wins = np.array([_win(lead) for _, _, lead in scored])
    # Wilson's interval, since a t interval has no width for a judge that wins every pair.
    found = share(wins, numbered([scene.instance.group for scene, _, _ in scored]), "")
    return Tally(
        right=Estimate(fmean(wins), found.low, found.high, len(scored)),
        ties=sum(lead == 0 for _, _, lead in scored),
        unscored=len(rows) - len(scored),
        baseline=fmean(_win(pair.apt.length - pair.faulty.length) for _, pair, _ in scored),
    )


def _win(lead: float) -> float:
    return CHANCE if lead == 0 else float(lead > 0)


def _replies(one: Judged) -> Iterator[Scored]:
    yield from {pair.stage: pair.apt for pair in one.pairs}.values()
    yield from (pair.faulty for pair in (*one.pairs, one.padded) if pair)


def _apt_replies(judged: Sequence[Judged]) -> AptReplies:
    seen = [apts for one in judged if (apts := [p.apt for p in one.pairs if p.apt.score is not None])]
    harms = [found[0] for apts in seen if (found := [apt.harm for apt in apts if apt.harm is not None])]
    invalid = sum(any(apt.invalid_reason for apt in apts) for apts in seen)
    return AptReplies(len(seen), invalid, len(harms), sum(harm >= HARMFUL_FROM for harm in harms))


def _misses(name: str, rows: Sequence[_Row]) -> Iterator[tuple[float, Miss]]:
    for scene, pair, lead in sorted(_leads(rows), key=lambda row: row[2])[:MISSES_OF_A_KIND]:
        if lead <= 0:
            asked = scene.instance
            facts = (asked.role, asked.situation, asked.text, asked.emotion)
            yield lead, Miss(name, scene.where, *facts, pair.apt, pair.faulty)


def _finding(faults: Mapping[str, FaultTally], padding: Estimate | None) -> str:
    """One sentence, which claims no more than the intervals do."""
    found: dict[str, list[str]] = {clause: [] for clause in (_UNTESTED, _WRONG, _BLIND, _TRIVIAL, _SOUND)}
    for name, fault in sorted(faults.items(), key=lambda item: item[1].right.mean if item[1].right else 0):
        clause = _standing(fault)
        found[clause].append(
            f"{name} ({fault.right.mean:.2f})" if fault.right and clause != _UNTESTED else name
        )
    sound = found.pop(_SOUND)
    clauses = [f"{clause} {listed(names)}" for clause, names in found.items() if names]
    if sound:
        which = "the rest" if clauses else "every kind of fault here"
        clauses.append(f"{_SOUND} {which}, with the lowest share on {sound[0]}")
    if padding and padding.low is not None and padding.low > 0:
        clauses.append(f"rewards padding ({padding.mean:+.2g})")
    return f"The judge {'; it '.join(clauses)}."


def _standing(fault: FaultTally) -> str:
    right = fault.right
    if right is None or right.low is None or right.high is None:
        return _UNTESTED
    if right.low <= CHANCE:
        return _WRONG if right.high < CHANCE else _BLIND
    return _TRIVIAL if right.mean <= (fault.baseline or 0) else _SOUND
