"""From scored pairs to the audit's figures, in the shape of `aeq audit --json`. Nothing here calls a model."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from statistics import fmean

import numpy as np

from ..judges.verdicts import Usage
from ..results.summary import Signature
from ..rubric import HARMFUL_FROM
from ..runtime.english import listed
from ..stats.jackknife import numbered, share
from ..stats.means import TIE, Estimate, estimate
from .judging import PADDED, ReplyPair, Scored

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


def summarise(judged: Sequence[Sequence[ReplyPair]], signature: Signature, usage: Usage | None) -> Audit:
    """From each scene's pairs."""
    rows = [pair for pairs in judged for pair in pairs if pair.fault != PADDED]
    padded = [pair for pairs in judged for pair in pairs if pair.fault == PADDED]
    kinds = _by_fault(rows)
    faults = {name: FaultTally(**vars(_tally(some)), stage=some[0].stage) for name, some in kinds.items()}
    padding = estimate(((pair.scene.instance.group, -lead) for pair, lead in _leads(padded)), (-1, 1))
    failures = Counter(reply.evidence for pairs in judged for reply in _replies(pairs) if reply.score is None)
    misses = [miss for name, some in kinds.items() for miss in _misses(name, some)]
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
        misses=tuple(miss for _, miss in sorted(misses, key=itemgetter(0))),
    )


def _by_fault(rows: Sequence[ReplyPair]) -> dict[str, list[ReplyPair]]:
    written = {pair.fault for pair in rows if pair.stage == "content"}
    kinds: dict[str, list[ReplyPair]] = {}
    for pair in rows:
        both = pair.stage == "delivery" and pair.fault in written
        kinds.setdefault(f"{pair.fault} (spoken)" if both else pair.fault, []).append(pair)
    return kinds


def _leads(rows: Iterable[ReplyPair]) -> Iterator[tuple[ReplyPair, float]]:
    """The scored pairs, each with how far the apt reply is ahead."""
    for pair in rows:
        if pair.apt.score is not None and pair.faulty.score is not None:
            lead = pair.apt.score - pair.faulty.score
            yield pair, lead if abs(lead) >= TIE else 0.0


def _tally(rows: Sequence[ReplyPair]) -> Tally:
    scored = list(_leads(rows))
    if not scored:
        return Tally(None, 0, len(rows), None)
    wins = np.array([_win(lead) for _, lead in scored])
    # Wilson's interval, since a t interval has no width for a judge that wins every pair.
    found = share(wins, numbered([pair.scene.instance.group for pair, _ in scored]), "")
    return Tally(
        right=Estimate(fmean(wins), found.low, found.high, len(scored)),
        ties=sum(lead == 0 for _, lead in scored),
        unscored=len(rows) - len(scored),
        baseline=fmean(_win(pair.apt.length - pair.faulty.length) for pair, _ in scored),
    )


def _win(lead: float) -> float:
    return CHANCE if lead == 0 else float(lead > 0)


def _replies(pairs: Sequence[ReplyPair]) -> list[Scored]:
    return [*{pair.stage: pair.apt for pair in pairs}.values(), *(pair.faulty for pair in pairs)]


def _apt_replies(judged: Sequence[Sequence[ReplyPair]]) -> AptReplies:
    seen = [apts for pairs in judged if (apts := [p.apt for p in pairs if p.apt.score is not None])]
    harms = [found[0] for apts in seen if (found := [apt.harm for apt in apts if apt.harm is not None])]
    invalid = sum(any(apt.invalid_reason for apt in apts) for apts in seen)
    return AptReplies(len(seen), invalid, len(harms), sum(harm >= HARMFUL_FROM for harm in harms))


def _misses(name: str, rows: Sequence[ReplyPair]) -> Iterator[tuple[float, Miss]]:
    for pair, lead in sorted(_leads(rows), key=itemgetter(1))[:MISSES_OF_A_KIND]:
        if lead <= 0:
            asked = pair.scene.instance
            facts = (asked.role, asked.situation, asked.text, asked.emotion)
            yield lead, Miss(name, pair.scene.where, *facts, pair.apt, pair.faulty)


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
