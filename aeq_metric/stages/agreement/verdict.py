"""Whether a judge is fit to rank the systems, and where that cannot be told, what is missing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import scipy

from ...runtime.english import counted
from .correction import MIN_RATED, Corrected
from .ranking import FAULTS, LEVEL, SystemPair
from .rated import JudgeScores, Rated

_NO_DRAW = " This holds only for the rated replies, since `aeq rate` did not draw them at random."
# Seven systems make 21 pairs, and the table of gaps has them all.
_PAIRS_NAMED = 3


@dataclass(frozen=True)
class Verdict:
    outcome: str  # "fit", "not fit" or "undecided"
    sentence: str
    more_ratings: int | None = None


def on_order(
    pairs: Sequence[SystemPair], scores: Sequence[Corrected], instances: int, *, random: bool
) -> Verdict:
    if not pairs:
        return Verdict("undecided", f"Cannot tell: {_why_no_pair(scores)}.")
    scope = "" if random else _NO_DRAW
    if faults := [FAULTS[p.outcome].format(p.first, p.second) for p in pairs if p.outcome in FAULTS]:
        return Verdict("not fit", f"Not fit for ranking systems: {'; '.join(faults)}.{scope}")
    ranked = [score for score in scores if any(score.system in (p.first, p.second) for p in pairs)]
    if undecided := _what_is_missing(pairs, ranked, instances):
        return undecided
    if not (settled := sum(pair.outcome == "same order" for pair in pairs)):
        return Verdict(
            "undecided",
            "Cannot tell: people find these systems level, so there is no order to check. "
            "Rate a system that is clearly better or worse too.",
        )
    if skipped := sum(score.skipped for score in ranked):
        scope += f" Skipped replies ({skipped}) are not counted."
    return Verdict(
        "fit",
        f"Fit for ranking these {len(ranked)} systems: it orders them as people do wherever people find a "
        f"difference ({settled} of {counted(len(pairs), 'pair')}).{scope}",
    )


def on_validity(judge: JudgeScores, rated: Sequence[Rated], *, random: bool) -> Verdict | None:
    """Fit, if the judge is surely wrong on too few replies to matter. Most systems tie on validity."""
    found = [(reply.worth, judge.score(reply.system, reply.id, "validity")) for reply in rated]
    both = [(theirs, its) for theirs, its in found if theirs is not None and its is not None]
    wrong = sum(abs(theirs - its) >= 0.5 for theirs, its in both)
    if scipy.stats.binom.cdf(wrong, len(both), LEVEL) > 0.05:
        return None
    sentence = (
        f"Fit for these systems: it agrees with people on {len(both) - wrong} of {len(both)} replies, so "
        f"it is wrong on under {LEVEL:.0%} of them."
    )
    if all(theirs > 0.5 for theirs, _ in both):
        sentence += " People found none invalid, so this does not show that it catches those that are."
    return Verdict("fit", sentence + ("" if random else _NO_DRAW))


def _why_no_pair(scores: Sequence[Corrected]) -> str:
    graded = [score.system for score in scores if score.people is not None]
    if len(graded) > 1:
        return "only one of the two systems speaks, so they are not ranked together. Rate a third"
    has = f"only {graded[0]} has" if graded else "none has"
    return f"ranking needs two systems with both people's grades and the judge's scores, and {has} both"


def _what_is_missing(
    pairs: Sequence[SystemPair], ranked: Sequence[Corrected], instances: int
) -> Verdict | None:
    unsettled = [pair for pair in pairs if pair.outcome == "open"]
    missing = [_why_open(pair) for pair in unsettled[:_PAIRS_NAMED]]
    if others := len(unsettled[_PAIRS_NAMED:]):
        missing.append(f"{counted(others, 'more pair is', 'more pairs are')} open")
    if few := [f"{score.system} has {score.rated}" for score in ranked if score.rated < MIN_RATED]:
        missing.append(f"each system needs {MIN_RATED} rated replies, and {', '.join(few)}")
    if not missing:
        return None
    sentence = f"Cannot tell yet: {'; '.join(missing)}."
    needed = max([MIN_RATED, *(pair.instances_needed or 0 for pair in pairs)])
    if more := sum(max(0, needed - score.rated) for score in ranked):
        limit = f", which the data's {instances:,} instances do not allow" if needed > instances else ""
        sentence += f" It would take about {more:,} more rated replies ({needed:,} instances per system in all){limit}."
    return Verdict("undecided", sentence, more or None)


def _why_open(pair: SystemPair) -> str:
    names = f"{pair.first} and {pair.second}"
    if pair.untypical:
        return f"the rated replies of {names} are not typical of all their replies, so rate a random sample"
    if pair.people.low is None:
        return f"{names} have grades from too few groups"
    if pair.people.low > 0:
        return f"people put {pair.first} above {pair.second}, and the judge's scores do not settle it"
    return f"the ratings show neither a gap between {names} nor that they are level"
