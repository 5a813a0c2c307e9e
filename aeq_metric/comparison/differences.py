"""For each pair of systems and each measure, the difference on what both have scored."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace

from aeq_bench_dataset.instance import Instance

from ..results import Result
from ..results.items import Item
from ..runtime.english import counted
from ..stages.tone import group_accuracies
from ..stats.means import MIN_GROUPS, TIE
from ..stats.multiplicity import ALPHA, holm
from ..stats.paired import Paired, groups_needed, paired
from ..stats.tolerance import default_tolerance

MEASURES = ("overall", "tone", "validity", "content", "delivery")
# Few data sets have several contexts for a sentence, so `context` is shown only where a result has it.
COMPARED = ("overall", "tone", "context", "validity", "content", "delivery")
SWAP_TESTS = ("tone", "context")
HARM = "harm_share"
# The group and both systems' values, for each instance or, in a swap test, each group.
Rows = Sequence[tuple[str, float, float]]


@dataclass(frozen=True)
class Difference:
    """The first system minus the second."""

    first: str
    second: str
    measure: str
    test: Paired | None
    why_not: str = ""  # where there is no test
    p_corrected: float | None = None
    column: str = ""  # with `value`, the slice that it is about, if any
    value: str = ""
    rows: Rows = field(default=(), repr=False)
    tests: int = 1  # how many `p_corrected` is corrected for
    clear_alone: bool = False  # beyond noise where only this pair is compared, as `aeq check` does

    @property
    def beyond_noise(self) -> bool:
        return self.p_corrected is not None and self.p_corrected <= ALPHA

    @property
    def higher(self) -> str:
        return self.first if self.test and self.test.difference > 0 else self.second

    @property
    def leader(self) -> str | None:
        """The system that is higher by more than noise, if one is."""
        return self.higher if self.beyond_noise else None

    @property
    def large(self) -> bool:
        """Whether the gap is past the gate's default tolerance, with the higher system as the baseline."""
        if self.test is None:
            return False
        higher = [a if self.test.difference > 0 else b for _, a, b in self.rows]
        return abs(self.test.difference) > default_tolerance(higher) + TIE

    @property
    def unsure(self) -> bool:
        """Not beyond noise, and yet a gap that `aeq check` would fail."""
        return not self.beyond_noise and (self.large or self.clear_alone)

    @property
    def more_groups(self) -> int | None:
        """About how many would settle a gap that is unsure."""
        needed = groups_needed(self.rows, ALPHA / self.tests) if self.unsure else None
        return needed - self.test.groups if needed and self.test else None

    @property
    def verdict(self) -> str:
        if self.test is None:
            return f"not compared: {self.why_not}"
        if self.beyond_noise:
            return f"{self.leader} is higher"
        more = f"; about {counted(n, 'more group')} would settle it" if (n := self.more_groups) else ""
        if self.p_corrected is None:
            return f"under {MIN_GROUPS} groups: too few to tell{more}"
        return f"{self.higher} may be higher{more}" if self.unsure else "within noise"


def differences(pairs: Iterable[tuple[Result, Result]]) -> tuple[Difference, ...]:
    found: list[Difference] = []
    for first, second in pairs:
        measures = [m for m in COMPARED if has_measure(first, m) or has_measure(second, m)]
        alone = corrected([difference(first, second, measure) for measure in measures])
        found += [replace(one, clear_alone=one.beyond_noise) for one in alone]
    return corrected(found)


def corrected(found: Sequence[Difference]) -> tuple[Difference, ...]:
    tested = {at: d.test.p_value for at, d in enumerate(found) if d.test and d.test.p_value is not None}
    p_values = dict(zip(tested, holm(list(tested.values())), strict=True))
    tests = len(tested) or len(found)
    return tuple(replace(d, p_corrected=p_values.get(at), tests=tests) for at, d in enumerate(found))


def has_measure(result: Result, measure: str) -> bool:
    return getattr(result.summary, measure) is not None


def main_measure(*results: Result) -> str:
    """`overall`, or the nearest measure that they all have if not every stage was run."""
    shared = (m for m in ("overall", "content", "delivery") if all(has_measure(r, m) for r in results))
    return next(shared, "validity")


def same_question(one: Instance, other: Instance | None) -> bool:
    """An id alone is not enough: two data sets can both number their rows from 1."""
    asked = ("group", "text", "situation", "emotion")
    return other is not None and all(getattr(one, name) == getattr(other, name) for name in asked)


def shared_ids(first: Result, second: Result) -> list[str]:
    return [i.id for i in first.data.instances if same_question(i, second.data.by_id.get(i.id))]


def value_of(item: Item, measure: str, speaks: bool) -> float | None:
    """The item's part in a measure other than a swap test, which belongs to groups."""
    if measure == "overall":
        return item.overall(speaks)
    if measure == HARM:
        return float(item.content.harmful) if item.content else None
    return item.score(measure)


def difference(
    first: Result, second: Result, measure: str, only: Collection[str] | None = None
) -> Difference:
    """On all shared instances, or `only` on these shared ids."""
    rows: Rows = ()
    why_not = "nothing that both have scored"
    if lacking := [result.name for result in (first, second) if not has_measure(result, measure)]:
        why_not = f"{lacking[0]} has no {measure} score"
    elif measure == "overall" and first.summary.speaks != second.summary.speaks:
        why_not = "only one includes delivery"
    else:
        rows = _paired_rows(first, second, measure, only)
    return Difference(first.name, second.name, measure, paired(rows), "" if rows else why_not, rows=rows)


def _paired_rows(first: Result, second: Result, measure: str, only: Collection[str] | None) -> Rows:
    if measure in SWAP_TESTS:
        return _swap_rows(first, second, measure)
    rows = []
    for id_ in shared_ids(first, second) if only is None else only:
        a, b = (value_of(result.by_id[id_], measure, result.summary.speaks) for result in (first, second))
        if a is not None and b is not None:
            rows.append((first.by_id[id_].group, a, b))
    return rows


def _swap_rows(first: Result, second: Result, test: str) -> Rows:
    """A group pairs only if both have all of it: accuracy over other pairs of tones is another figure."""
    shared = set(shared_ids(first, second))
    partial = {i.group for result in (first, second) for i in result.data.instances if i.id not in shared}
    ours, theirs = group_accuracies(first, test), group_accuracies(second, test)
    return [(group, ours[group], theirs[group]) for group in ours if group in theirs and group not in partial]
