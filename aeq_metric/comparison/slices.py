"""One result's scores for each value of a column, and the values that are really worse than the rest."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.files.columns import same_header
from aeq_bench_dataset.instance import Data, Instance, tones_in_order

from ..results import Result
from ..results.items import Item
from ..results.summary import Slice, Slices
from ..stats.means import Estimate, estimate
from ..stats.multiplicity import ALPHA
from ..stats.shortfalls import shortfalls
from .differences import Difference, corrected, difference, has_measure, main_measure, shared_ids, value_of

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
    measure = main_measure(result)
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


def differences_by(pairs: Sequence[tuple[Result, Result]], column: str) -> tuple[Difference, ...]:
    """Each pair's difference within each slice, corrected for the number of all of these."""
    found = []
    for first, second in pairs:
        name, shared = column_named(first.data, column), set(shared_ids(first, second))
        for value, ids in members(first.data, name).items():
            within = difference(first, second, main_measure(first), [id_ for id_ in ids if id_ in shared])
            found.append(replace(within, column=name, value=value))
    return corrected(found)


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
