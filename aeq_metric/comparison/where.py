"""The part of a result that `--where` names, summarised as if it had been scored alone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from aeq_bench_dataset.errors import InputError

from ..replies import Replies
from ..results import Result
from ..scoring.judging import STAGES, Findings, Plan
from ..scoring.summarising import summarise
from .slices import column_named, members


def ids_where(result: Result, conditions: Sequence[str]) -> set[str]:
    """Each is COLUMN=VALUE. An instance needs one of the values given for each column."""
    by_column: dict[str, set[str]] = {}
    for condition in conditions:
        name, _, value = (part.strip() for part in condition.partition("="))
        if not name or not value:
            raise InputError(f"--where {condition!r} is not COLUMN=VALUE, as in --where emotion=angry")
        column = column_named(result.data, name, result.name)
        by_value = members(result.data, column)
        ids = [id_ for one, ids in by_value.items() if one.casefold() == value.casefold() for id_ in ids]
        if not ids:
            raise InputError(f"--where {condition}: no instance has that {column}; use {', '.join(by_value)}")
        by_column.setdefault(column, set()).update(ids)
    if not (found := set.intersection(*by_column.values())):
        raise InputError(f"no instance meets all of --where {', '.join(conditions)}")
    return found


def narrowed(result: Result, ids: set[str]) -> Result:
    """A swap test keeps the sets that lie wholly inside. The notes stay those of the whole."""
    summary, data = result.summary, result.data.only(ids)
    items = tuple(item for item in result.items if item.id in ids)
    tones, contexts = (
        tuple(one for one in sets if ids.issuperset(one.ids)) for sets in (result.tones, result.contexts)
    )
    stages = tuple(stage for stage in STAGES if stage in summary.states)
    plan = Plan(stages, speaks=summary.speaks, transcribe=False, yardstick=False)
    findings, replies = Findings(items, tones, None, contexts), Replies({}, summary.run)
    part = summarise(findings, data, replies, plan, tuple(summary.paper), summary.signature, summary.name)
    part = replace(part, notes=summary.notes, voice_baseline=summary.voice_baseline)
    return Result(result.name, data, items, tones, part, contexts)
