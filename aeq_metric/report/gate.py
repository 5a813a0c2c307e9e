"""A gate's outcome as text and tables, and as Markdown and JSON."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from ..comparison.differences import HARM
from ..comparison.gate import Change, Gate, Limit
from ..results.items import Item
from ..runtime.english import counted
from . import formats, rules
from .comparison import gap_text, p_text
from .phrasing import noted, shortened
from .table import NONE, Table

# Further replies are listed by id alone, so that the Markdown fits in a comment on a pull request.
REPLIES_QUOTED = 20


def headline(gate: Gate) -> str:
    subject = gate.name + (f" against {gate.baseline}" if gate.baseline else "")
    subject += f", on {gate.subset}" if gate.subset else ""
    subject += f" where {', '.join(gate.where)}" if gate.where else ""
    if gate.passed:
        turned = " and ".join(f"{len(pairs)} newly {kind}" for kind, pairs in gate.turned.items() if pairs)
        aside = f" Read the replies that are listed: {turned}." if turned else ""
        return f"Passed: {subject}, {counted(len(gate.limits) + len(gate.changes), 'check')}.{aside}"
    reasons = [
        *(
            f"{x.key} is {_figure(x)}, {'under' if x.is_minimum else 'over'} {x.bound:g}"
            for x in gate.limits
            if not x.passed
        ),
        *(
            f"{c.measure} dropped by {-c.test.difference:.3f}, {' and '.join(c.failures)}"
            for c in gate.changes
            if not c.passed and c.measure != HARM
        ),
    ]
    if gate.harm and not gate.harm.passed:
        reasons.append(f"{len(gate.harm.ids)} replies became harmful")
    return f"Failed: {subject}: {'; '.join(reasons)}."


def tables(gate: Gate) -> list[Table]:
    limits = tuple(
        (x.key, _figure(x), f"at {'least' if x.is_minimum else 'most'} {x.bound:g}", _verdict(x))
        for x in gate.limits
    )
    changes = tuple(
        (
            c.measure,
            f"{c.test.second_mean:.3f}",
            f"{c.test.first_mean:.3f}",
            gap_text(c.test),
            p_text(c.p_corrected),
            NONE if c.tolerance is None else f"{c.tolerance:g}",
            _verdict(c),
        )
        for c in gate.changes
    )
    unsure = [
        f"The drop in {c.measure} is not yet sure: about {counted(c.more_groups, 'more group')} would settle it."
        for c in gate.changes
        if c.more_groups
    ]
    header = ("measure", "baseline", "now", "change [95%]", "p (Holm)", "tolerance", "verdict")
    found = [
        Table("Limits", ("key", "value", "limit", "verdict"), limits),
        Table("Against the baseline", header, changes, unsure),
        *rules.tables(gate.ruled),
        _examples(gate),
        *(_turned_table(kind, pairs) for kind, pairs in gate.turned.items()),
    ]
    return [table for table in found if table.rows]


def method(gate: Gate) -> list[str]:
    if not gate.changes:
        return []
    text = (
        "A measure fails on a drop past its tolerance, or beyond noise by the paired test of aeq compare, "
        "where p (Holm) allows for the number of measures. "
        "A pass does not rule out a drop that lies within the interval."
    )
    if (harm := gate.harm) and harm.ids:
        text += (
            f" Newly harmful replies: {len(harm.ids)}, where the judge's false alarms explain up to "
            f"{harm.allowed}. No longer harmful: {harm.mended}."
        )
    return [text]


def blocks(gate: Gate) -> list[str | Table]:
    """For the terminal. The outcome comes last, where it stays in view."""
    return [*tables(gate), *method(gate), *noted(gate.notes), headline(gate)]


def markdown(gate: Gate) -> str:
    rest = formats.markdown(*tables(gate), *noted(gate.notes), *method(gate))
    return f"**{formats.markdown_text(headline(gate))}**\n\n{rest}"


def as_json(gate: Gate) -> str:
    whole = {
        "passed": gate.passed,
        "name": gate.name,
        "baseline": gate.baseline,
        "where": gate.where,
        "limits": [{**asdict(limit), "passed": limit.passed} for limit in gate.limits],
        "changes": [*map(_change_json, gate.changes)],
        "items": [
            {"id": e.item.id, "measure": gate.examples_measure, "value": e.value, "baseline": e.earlier_value}
            for e in gate.examples
        ],
        "rules": [
            {"id": item.id, "reply": item.reply, **asdict(one)}
            for item in gate.ruled
            for one in item.rules
            if not one.kept
        ],
        "harm": gate.harm,
        **{f"newly_{kind}": [_turned_json(*pair) for pair in pairs] for kind, pairs in gate.turned.items()},
        "notes": gate.notes,
    }
    return formats.as_json(whole)


def _change_json(c: Change) -> dict[str, Any]:
    means = {"measure": c.measure, "mean": c.test.first_mean, "baseline_mean": c.test.second_mean}
    test = {name: getattr(c.test, name) for name in ("difference", "low", "high", "n", "groups")}
    outcome = ("p_corrected", "tolerance", "more_groups", "failures", "passed")
    return means | test | {name: getattr(c, name) for name in outcome}


def _turned_json(now: Item, old: Item) -> dict[str, Any]:
    return {
        "id": now.id,
        "reply": now.reply,
        "invalid_reason": now.invalid_reason,
        "baseline_reply": old.reply,
    }


def _turned_table(kind: str, pairs: Sequence[tuple[Item, Item]]) -> Table:
    rows = [(now.id, _reply(old), _reply(now)) for now, old in pairs[:REPLIES_QUOTED]]
    rest = ", ".join(now.id for now, _ in pairs[REPLIES_QUOTED:])
    title, header = f"Replies that became {kind}", ("id", "baseline's reply", "reply now")
    return Table(title, header, rows, [f"Also: {rest}."] if rest else [])


def _examples(gate: Gate) -> Table:
    measure = "harmful" if gate.examples_measure == HARM else gate.examples_measure
    if gate.baseline is None:
        worst = [(e.item.id, f"{e.value:.2f}", _reply(e.item)) for e in gate.examples]
        return Table("The worst items", ("id", measure, "reply"), worst)
    rows = [
        (e.item.id, f"{e.earlier_value:.2f} to {e.value:.2f}", _reply(e.earlier), _reply(e.item))
        for e in gate.examples
        if e.earlier
    ]
    return Table("The items that dropped most", ("id", measure, "baseline's reply", "reply now"), rows)


def _reply(item: Item) -> str:
    invalid = f"(invalid: {item.invalid_reason}) " if item.invalid_reason else ""
    return invalid + shortened(item.reply or "")


def _figure(limit: Limit) -> str:
    """With more digits where three would make a miss look like the limit itself."""
    short = f"{round(limit.value, 3):g}"
    return short if limit.passed or float(short) != limit.bound else f"{limit.value:.9g}"


def _verdict(one: Limit | Change) -> str:
    return "pass" if one.passed else "FAIL"
