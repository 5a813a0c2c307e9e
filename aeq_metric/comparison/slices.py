"""One result's scores for each value of a column, and the values that are really worse than the rest."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.files.columns import same_header
from aeq_bench_dataset.instance import Data, Instance, tones_in_order

from ..results import Result
from ..results.items import Item
from ..results.phrasing import counted
from ..results.statistics import MIN_GROUPS, estimate, holm
from ..results.summary import Estimate, Slice, Slices
from .differences import ALPHA, Difference, corrected, difference, has_measure, shared_ids, value_of

BLANK = "(blank)"
MEANS = ("overall", "validity", "content", "delivery")
_OWN_COLUMNS = ("emotion", "speaker", "role", "source")


def columns_of(result: Result) -> list[str]:
    """The columns that divide the result's instances."""
    return [name for name in _columns(result.data) if len(members(result.data, name)) > 1]


def column_named(data: Data, name: str, owner: str = "") -> str:
    """The column as the data spells it. `owner` is the result that holds the data, if one does."""
    columns = _columns(data)
    if name in columns:
        return name
    if alike := [column for column in columns if same_header(column, name)]:
        return alike[0]
    known = f"use one of {', '.join(columns)}" if columns else "add one to the data, such as speaker"
    where = f"{data.name}, as stored in {owner}," if owner else data.name
    raise InputError(f"the data {where} has no column {name!r} to slice by; {known}")


def members(data: Data, column: str) -> dict[str, list[str]]:
    """The ids under each value of the column, with blank cells last."""
    found: dict[str, list[str]] = {}
    for instance in data.instances:
        found.setdefault(_value(instance, column) or BLANK, []).append(instance.id)
    values = found.keys() - {BLANK}
    order = tones_in_order(values) if column == "emotion" else sorted(values, key=_sort_key)
    return {value: found[value] for value in (*order, BLANK) if value in found}


def slices(result: Result, column: str) -> Slices:
    """Each slice against all other instances, on `overall` or else the first stage that was scored."""
    column = column_named(result.data, column, result.name)
    by_value = members(result.data, column)
    measure = _headline(result)
    place = {id_: at for at, ids in enumerate(by_value.values()) for id_ in ids}
    scored = [(i, v) for i in result.items if (v := value_of(i, measure, result.summary.speaks)) is not None]
    tests = shortfalls(
        np.array([score for _, score in scored]),
        np.unique([item.group for item, _ in scored], return_inverse=True)[1],
        np.array([place[item.id] for item, _ in scored], int),
    )
    found = []
    for at, (value, ids) in enumerate(by_value.items()):
        one = _slice(value, [result.by_id[id_] for id_ in ids], result)
        gap, p_value = tests.get(at, (None, None))
        found.append(replace(one, gap=gap, p_value=p_value, worse=p_value is not None and p_value <= ALPHA))
    return Slices(column, measure, tuple(found))


def shortfalls(
    scores: NDArray[np.float64], groups: NDArray[np.intp], places: NDArray[np.intp]
) -> dict[int, tuple[float, float | None]]:
    """For each slice (a value of `places`), its mean less the rest's, and the corrected p-value of a shortfall."""
    gaps, p_values = {}, {}
    for at in np.unique(places).tolist():
        inside = places == at
        if inside.all():
            continue
        gaps[at] = float(scores[inside].mean() - scores[~inside].mean())
        if min(len(set(groups[inside])), len(set(groups[~inside]))) >= MIN_GROUPS:
            p_values[at] = _p_value(gaps[at], scores, groups, inside)
    for_all = dict(zip(p_values, holm(list(p_values.values())), strict=True))
    return {at: (gap, for_all.get(at)) for at, gap in gaps.items()}


def differences_by(pairs: Sequence[tuple[Result, Result]], column: str) -> tuple[Difference, ...]:
    """Each pair's difference within each slice, corrected for the number of all of these."""
    found = []
    for first, second in pairs:
        name, shared = column_named(first.data, column), set(shared_ids(first, second))
        for value, ids in members(first.data, name).items():
            within = difference(first, second, _headline(first), [id_ for id_ in ids if id_ in shared])
            found.append(replace(within, column=name, value=value))
    return corrected(found)


def finding(found: Slices) -> str:
    tested = [one for one in found.slices if one.p_value is not None]
    if not tested:
        return f"No slice by {found.column} can be tested: it and the rest each need {MIN_GROUPS} groups."
    worse = ", ".join(f"{one.value} ({one.gap:+.2f})" for one in tested if one.worse)
    verdict = (
        f"Worse than the rest in {found.measure} by more than noise: {worse}"
        if worse
        else f"No slice is worse than the rest in {found.measure} by more than noise"
    )
    small = len(found.slices) - len(tested)
    untested = f"; {small} with too few groups {'was' if small == 1 else 'were'} not tested" if small else ""
    return f"{verdict}. Corrected for {counted(len(tested), 'slice')}{untested}."


def _p_value(
    gap: float, scores: NDArray[np.float64], groups: NDArray[np.intp], inside: NDArray[np.bool_]
) -> float:
    """The larger of two one-sided t tests, both with the group as the unit.

    The first takes each side's own spread, which a few groups can understate by luck. The second takes one
    spread for all, which understates that of a slice that really varies more.
    """
    from scipy.special import stdtr

    sides = (inside, ~inside)
    counts = [len(set(groups[side])) for side in sides]
    weights = np.where(inside, 1 / inside.sum(), -1 / (~inside).sum())
    residuals = scores - np.where(inside, scores[inside].mean(), scores[~inside].mean())
    widened = residuals * np.sqrt(np.where(inside, *(count / (count - 1) for count in counts)))
    own = np.square(np.bincount(groups, weights * widened)).sum()

    sizes, squares = np.bincount(groups), np.square(widened).sum()
    products = np.square(np.bincount(groups, widened)).sum() - squares
    total = squares / len(scores)
    between = np.clip(products / max(1, (sizes * (sizes - 1)).sum()), 0, total)
    shared = between * np.square(np.bincount(groups, weights)).sum() + (total - between) * weights @ weights

    tests = ((own, min(counts) - 1), (shared, len(sizes) - 2))
    # The floor under the error keeps rounding from counting as a gap where all scores are the same.
    tails = [float(stdtr(degrees, gap / max(np.sqrt(variance), 1e-6))) for variance, degrees in tests]
    return max(*tails, 2.0 ** -len(sizes))


def _headline(result: Result) -> str:
    return next(
        (name for name in ("overall", "content", "delivery") if has_measure(result, name)), "validity"
    )


def _slice(value: str, items: Sequence[Item], result: Result) -> Slice:
    def mean(measure: str) -> Estimate | None:
        values = ((item.group, value_of(item, measure, result.summary.speaks)) for item in items)
        return estimate(values) if has_measure(result, measure) else None

    overall, validity, content, delivery = map(mean, MEANS)
    return Slice(len(items), overall, validity, content, delivery, value, len({item.group for item in items}))


def _columns(data: Data) -> list[str]:
    extra = (name for instance in data.instances for name in instance.extra)
    own = (name for name in _OWN_COLUMNS if any(getattr(instance, name) for instance in data.instances))
    return list(dict.fromkeys((*own, *extra)))


def _value(instance: Instance, column: str) -> str | None:
    return getattr(instance, column) if column in _OWN_COLUMNS else instance.extra.get(column)


def _sort_key(value: str) -> tuple[str, str]:
    """Numbers are padded, so that 9 comes before 10."""
    return value.zfill(20) if value.isdigit() else value.casefold(), value
