"""A gate for a build: limits on a result's figures, and no significant drop from a baseline."""

from __future__ import annotations

import difflib
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from aeq_bench_dataset.errors import InputError, listing

from ..replies.run_record import UNFINISHED
from ..results import Result
from ..results.flat import flat
from ..results.items import Item
from ..runtime.english import counted
from ..stats.means import MIN_GROUPS
from ..stats.paired import Paired, paired
from ..stats.permutation import drop_p_values
from .cautions import cautions, notes, scene_changes
from .differences import COMPARED, HARM, SWAP_TESTS, has_measure, paired_rows, value_of

# The promise is 5% of false alarms. The rest is a margin for groups that are not quite independent.
LEVEL = 0.04
ITEMS_SHOWN = 5


@dataclass(frozen=True)
class Limit:
    key: str
    bound: float
    is_minimum: bool
    value: float

    @property
    def passed(self) -> bool:
        # A mean of equal values can miss its own value by rounding.
        met = math.isclose(self.value, self.bound, abs_tol=1e-9)
        return met or (self.value > self.bound) == self.is_minimum


@dataclass(frozen=True)
class Change:
    """The result minus its baseline."""

    measure: str
    test: Paired
    p_corrected: float  # of a change for the worse, over all measures

    @property
    def passed(self) -> bool:
        return self.p_corrected > LEVEL


@dataclass(frozen=True)
class Example:
    item: Item
    value: float
    earlier: Item | None = None
    earlier_value: float | None = None


@dataclass(frozen=True)
class Gate:
    name: str
    baseline: str | None
    limits: tuple[Limit, ...]
    changes: tuple[Change, ...]
    notes: tuple[str, ...]
    # Where it failed: the items that got worse most on this measure or, with no baseline, that are worst.
    examples_measure: str = ""
    examples: tuple[Example, ...] = ()

    @property
    def passed(self) -> bool:
        return all(one.passed for one in self.limits) and all(one.passed for one in self.changes)


def check(result: Result, baseline: Result | None, minimums: Sequence[str], maximums: Sequence[str]) -> Gate:
    """`minimums` and `maximums` are KEY=X."""
    if baseline is None and not minimums and not maximums:
        raise InputError("there is nothing to check; give --baseline DIR, --min KEY=X or --max KEY=X")
    _require_complete(result, "result")
    figures = flat(result)
    limits = (
        *(_limit(text, "--min", figures) for text in minimums),
        *(_limit(text, "--max", figures) for text in maximums),
    )
    if baseline is None:
        gate = Gate(result.name, None, limits, (), result.summary.notes)
    else:
        _require_complete(baseline, "baseline")
        _require_comparable(result, baseline)
        both = [result, replace(baseline, name=f"{baseline.name} (baseline)")]
        gate = Gate(
            result.name, baseline.name, limits, _changes(result, baseline), (*notes(both), *cautions(both))
        )
    return gate if gate.passed else _with_examples(gate, result, baseline)


def _limit(text: str, flag: str, figures: dict[str, float]) -> Limit:
    key, _, number = (part.strip() for part in text.partition("="))
    try:
        bound = float(number)
    except ValueError:
        bound = math.nan
    if not math.isfinite(bound):
        raise InputError(f"{flag} {text!r} is not KEY=NUMBER, as in {flag} overall=0.6")
    if key not in figures:
        hint = "".join(
            f" Did you mean {close}?" for close in difflib.get_close_matches(key, figures, 1, 0.75)
        )
        raise InputError(f"{flag} {text}: the result has no {key!r}.{hint} Its keys are {', '.join(figures)}")
    return Limit(key, bound, flag == "--min", figures[key])


def _require_complete(result: Result, role: str) -> None:
    if not result.summary.complete:
        raise InputError(
            f"the {role} {result.name} is incomplete: the judge failed on "
            f"{counted(result.summary.n_unscored, 'instance')}; repeat `aeq score` to finish it"
        )
    if UNFINISHED in result.summary.notes:
        raise InputError(
            f"the {role} {result.name} is incomplete: its run did not finish; repeat `aeq run`, then `aeq score`"
        )


def _require_comparable(result: Result, baseline: Result) -> None:
    """A new version of the package alone is no reason to refuse, if it judges as the old one did."""
    ours, theirs = result.summary, baseline.summary
    differences = ours.signature.differences(replace(theirs.signature, version=ours.signature.version))
    differences += scene_changes(result, baseline)
    if ours.speaks != theirs.speaks:
        speaking = "result" if ours.speaks else "baseline"
        differences.append(f"only the {speaking} has speech; score both with --speaks or with --text-only")
    if lone := sorted((ours.states.keys() ^ theirs.states.keys()) & set(COMPARED)):
        differences.append(f"only one was scored on {' and '.join(lone)}")
    if differences:
        raise listing(
            f"{result.name} and its baseline {baseline.name} were not scored with the same judge and data",
            differences,
            "Score the baseline's replies again in the same way as the result's.",
        )
    if (groups := len({item.group for item in result.items})) < MIN_GROUPS:
        raise InputError(
            f"with {counted(groups, 'group')}, no drop from a baseline could be told from noise; "
            f"use data with at least {MIN_GROUPS}, or --min and --max alone"
        )


def _changes(result: Result, baseline: Result) -> tuple[Change, ...]:
    measures = [m for m in (*COMPARED, HARM) if has_measure(result, m) and has_measure(baseline, m)]
    rows = {measure: paired_rows(result, baseline, measure) for measure in measures}
    p_values = drop_p_values(
        {
            measure: [(group, _better(measure) * (a - b)) for group, a, b in rows[measure]]
            for measure in measures
        }
    )
    return tuple(Change(m, test, p_values[m]) for m in measures if (test := paired(rows[m])))


def _better(measure: str) -> int:
    return -1 if measure == HARM else 1


def _with_examples(gate: Gate, result: Result, baseline: Result | None) -> Gate:
    failed = [
        *(c.measure for c in gate.changes if not c.passed),
        *(x.key for x in gate.limits if not x.passed),
    ]
    of_items = [m for m in (*COMPARED, HARM) if m not in SWAP_TESTS and has_measure(result, m)]
    measure = next(m for m in (*failed, *of_items) if m in of_items)
    ranked = []
    for item in result.items:
        value = value_of(item, measure, result.summary.speaks)
        earlier = baseline.by_id[item.id] if baseline else None
        before = value_of(earlier, measure, result.summary.speaks) if earlier else float(measure != HARM)
        if value is not None and before is not None and (gain := _better(measure) * (value - before)) < 0:
            ranked.append((gain, Example(item, value, earlier, before if earlier else None)))
    worst = sorted(ranked, key=lambda pair: pair[0])[:ITEMS_SHOWN]
    return replace(gate, examples_measure=measure, examples=tuple(example for _, example in worst))
