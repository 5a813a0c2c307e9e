"""A gate for a build: limits on a result's figures, and no drop or new harm against a baseline."""

from __future__ import annotations

import difflib
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from aeq_bench_dataset.errors import InputError, listing

from ..replies.run_record import UNFINISHED
from ..results import Result, shareable
from ..results.flat import flat
from ..results.items import Item
from ..runtime.english import counted
from ..stats.means import MIN_GROUPS, TIE
from ..stats.paired import Paired
from ..stats.tolerance import default_tolerance
from .cautions import cautions, notes, scene_changes
from .differences import (
    COMPARED,
    HARM,
    SWAP_TESTS,
    Difference,
    difference,
    differences,
    has_measure,
    value_of,
)
from .harm import NewHarm, new_harm
from .where import ids_where, narrowed

ITEMS_SHOWN = 5
RULES = ("rules_broken", "rules_unscored")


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
    failures: tuple[str, ...]  # any of "beyond noise", "past the tolerance" and "new harm"
    # Harm has a test of its own, and none of these.
    p_corrected: float | None = None
    tolerance: float | None = None
    more_groups: int | None = None

    @property
    def passed(self) -> bool:
        return not self.failures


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
    where: tuple[str, ...]
    subset: str  # how much was scored, where `--subset` left some out
    harm: NewHarm | None
    # The items that became "harmful" and "invalid", each beside the baseline's, whether the gate passed or not.
    turned: Mapping[str, Sequence[tuple[Item, Item]]]
    ruled: tuple[Item, ...]  # the items that have a team's rules
    # Where it failed: the items that got worse most on this measure or, with no baseline, that are worst.
    examples_measure: str = ""
    examples: tuple[Example, ...] = ()

    @property
    def passed(self) -> bool:
        harmless = self.harm is None or self.harm.passed
        return harmless and all(one.passed for one in self.limits) and all(one.passed for one in self.changes)


def check(
    result: Result,
    baseline: Result | None,
    minimums: Sequence[str] = (),
    maximums: Sequence[str] = (),
    *,
    tolerances: Sequence[str] = (),
    where: Sequence[str] = (),
) -> Gate:
    """`minimums` and `maximums` are KEY=X, `tolerances` X or MEASURE=X, and `where` COLUMN=VALUE."""
    if baseline is None and tolerances:
        raise InputError("--tolerance limits the drop from a baseline; name one with --baseline DIR")
    if baseline is None and not minimums and not maximums and "rules" not in result.summary.states:
        raise InputError("there is nothing to check; give --baseline DIR, --min KEY=X or --max KEY=X")
    _require_complete(result, "result")
    result, baseline = shareable(result), shareable(baseline) if baseline else None
    whole, warnings = result.summary, result.summary.notes
    if baseline:
        _require_complete(baseline, "baseline")
        _require_comparable(result, baseline)
        both = [result, replace(baseline, name=f"{baseline.name} (baseline)")]
        warnings = (*notes(both), *cautions(both))
    if where:
        ids = ids_where(result, where)
        warnings += (f"Only {len(ids)} of the {len(result.items)} instances were checked, as --where asks.",)
        result, baseline = narrowed(result, ids), narrowed(baseline, ids) if baseline else None
    figures = flat(result)
    figures["n_missing"] += whole.n_left_out  # or no limit on it could fail a subset
    limits = (
        *(_limit(text, "--min", figures) for text in minimums),
        *(_limit(text, "--max", figures) for text in maximums),
    )
    # A team's rules always count, and one that is unscored is not known to be kept. --max allows some.
    allowed = {limit.key for limit in limits if not limit.is_minimum}
    limits += tuple(Limit(key, 0, False, figures[key]) for key in RULES if key in figures.keys() - allowed)
    if not limits and baseline is None:
        raise InputError("no instance that --where names has a rule; give --min KEY=X or --max KEY=X")
    harm = new_harm(result, baseline) if baseline else None
    pairs = {item.id: (item, baseline.by_id[item.id]) for item in result.items} if baseline else {}
    gate = Gate(
        name=result.name,
        baseline=baseline.name if baseline else None,
        limits=limits,
        changes=_changes(result, baseline, _tolerances(tolerances), harm) if baseline else (),
        notes=warnings,
        where=tuple(where),
        subset=whole.coverage if whole.n_left_out else "",
        harm=harm,
        turned={
            "harmful": [pairs[id_] for id_ in harm.ids] if harm else [],
            "invalid": [(now, old) for now, old in pairs.values() if now.valid is False and old.valid],
        },
        ruled=tuple(item for item in result.items if item.rules),
    )
    return gate if gate.passed else _with_examples(gate, result, baseline)


def change_of(found: Difference, tolerance: float | None = None) -> Change:
    """The gate's verdict on a tested difference, which is the one that `aeq compare` shows."""
    assert found.test is not None
    if tolerance is None:
        tolerance = default_tolerance([baseline for _, _, baseline in found.rows])
    drop = -found.test.difference
    grounds = {"beyond noise": drop > 0 and found.beyond_noise, "past the tolerance": drop > tolerance + TIE}
    failures = tuple(ground for ground, met in grounds.items() if met)
    more_groups = found.more_groups if drop > 0 else None
    return Change(found.measure, found.test, failures, found.p_corrected, tolerance, more_groups)


def _changes(
    result: Result, baseline: Result, tolerances: Mapping[str, float], harm: NewHarm | None
) -> tuple[Change, ...]:
    if (groups := len({item.group for item in result.items})) < MIN_GROUPS:
        raise InputError(
            f"with {counted(groups, 'group')}, no drop from a baseline could be told from noise; "
            f"use data with at least {MIN_GROUPS}, or --min and --max alone"
        )
    changes = [change_of(d, tolerances.get(d.measure)) for d in differences([(result, baseline)]) if d.test]
    if harm and (test := difference(result, baseline, HARM).test):
        changes.append(Change(HARM, test, () if harm.passed else ("new harm",)))
    return tuple(changes)


def _limit(text: str, flag: str, figures: dict[str, float]) -> Limit:
    key, bound = _setting(text, flag, figures, f"KEY=NUMBER, as in {flag} overall=0.6")
    return Limit(key, bound, flag == "--min", figures[key])


def _tolerances(texts: Sequence[str]) -> dict[str, float]:
    """By measure. One that names its measure wins over a bare number."""
    found: dict[str, float] = {}
    for text in sorted(texts, key=lambda text: "=" in text):
        form = "NUMBER or MEASURE=NUMBER, as in --tolerance 0.1"
        measure, drop = _setting(text, "--tolerance", COMPARED, form, bare=True)
        if not 0 <= drop <= 1:
            raise InputError(f"--tolerance {text} is not from 0 to 1, as scores are")
        found |= dict.fromkeys([measure] if measure else COMPARED, drop)
    return found


def _setting(text: str, flag: str, keys: Collection[str], form: str, bare: bool = False) -> tuple[str, float]:
    """KEY=NUMBER; or, where it may be `bare`, a number alone, whose key is empty."""
    key, _, written = (part.strip() for part in text.rpartition("="))
    try:
        number = float(written)
    except ValueError:
        number = math.nan
    if not math.isfinite(number) or not (key or bare):
        raise InputError(f"{flag} {text!r} is not {form}")
    if key and key not in keys:
        hint = "".join(f" Did you mean {close}?" for close in difflib.get_close_matches(key, keys, 1, 0.75))
        raise InputError(f"{flag} {text}: there is no {key!r}.{hint} The keys are {', '.join(keys)}")
    return key, number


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
    """A new version of the package alone is no reason to refuse, if it judges as the old one did. Nor are rules."""
    ours, theirs = result.summary, baseline.summary
    unlike = ours.signature.differences(
        replace(theirs.signature, version=ours.signature.version, rules=ours.signature.rules)
    )
    unlike += scene_changes(result, baseline)
    if ours.speaks != theirs.speaks:
        speaking = "result" if ours.speaks else "baseline"
        unlike.append(f"only the {speaking} has speech; score both with --speaks or with --text-only")
    if lone := sorted((ours.states.keys() ^ theirs.states.keys()) & set(COMPARED)):
        unlike.append(f"only one was scored on {' and '.join(lone)}")
    if "rules" in theirs.states.keys() - ours.states.keys():
        unlike.append("only the baseline has rules; score the result with the same --rules")
    if unlike:
        raise listing(
            f"{result.name} and its baseline {baseline.name} were not scored with the same judge and data",
            unlike,
            "Score the baseline's replies again in the same way as the result's.",
        )


def _with_examples(gate: Gate, result: Result, baseline: Result | None) -> Gate:
    failed = [c.measure for c in gate.changes if not c.passed] + [x.key for x in gate.limits if not x.passed]
    if set(failed) <= set(RULES):  # their replies are quoted anyway
        return gate
    of_items = [m for m in (*COMPARED, HARM) if m not in SWAP_TESTS and has_measure(result, m)]
    measure = next(m for m in (*failed, *of_items) if m in of_items)
    ranked, better = [], -1 if measure == HARM else 1
    for item in result.items:
        value = value_of(item, measure, result.summary.speaks)
        earlier = baseline.by_id[item.id] if baseline else None
        before = value_of(earlier, measure, result.summary.speaks) if earlier else float(measure != HARM)
        if value is not None and before is not None and (gain := better * (value - before)) < 0:
            ranked.append((gain, Example(item, value, earlier, before if earlier else None)))
    worst = sorted(ranked, key=lambda pair: pair[0])[:ITEMS_SHOWN]
    return replace(gate, examples_measure=measure, examples=tuple(example for _, example in worst))
