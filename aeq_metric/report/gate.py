"""A gate's outcome as text and tables, and as Markdown and JSON."""

from __future__ import annotations

import json
import textwrap
from dataclasses import asdict

from ..comparison.differences import HARM
from ..comparison.gate import LEVEL, Change, Example, Gate, Limit
from ..results.items import Item
from ..runtime.english import counted
from .comparison import gap_of, p_text
from .table import Table, markdown_text

REPLY_CHARACTERS = 140


def headline(gate: Gate) -> str:
    against = f" against {gate.baseline}" if gate.baseline else ""
    if gate.passed:
        return f"Passed: {gate.name}{against}, {counted(len(gate.limits) + len(gate.changes), 'check')}."
    reasons = [
        *(
            f"{x.key} is {_figure(x)}, {'under' if x.is_minimum else 'over'} {x.bound:g}"
            for x in gate.limits
            if not x.passed
        ),
        *(
            f"{c.measure} {'rose' if c.measure == HARM else 'dropped'} by {abs(c.test.difference):.3f}"
            for c in gate.changes
            if not c.passed
        ),
    ]
    return f"Failed: {gate.name}{against}: {'; '.join(reasons)}."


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
            gap_of(c.test),
            p_text(c.p_corrected),
            _verdict(c),
        )
        for c in gate.changes
    )
    found = [
        Table("Limits", ("key", "value", "limit", "verdict"), limits),
        Table(
            "Against the baseline", ("measure", "baseline", "now", "change [95%]", "p", "verdict"), changes
        ),
        _examples(gate),
    ]
    return [table for table in found if table.rows]


def method(gate: Gate) -> list[str]:
    if not gate.changes:
        return []
    return [
        f"A measure fails where it is worse at p of {LEVEL} or less, by a paired test over groups that is corrected "
        "for all the measures. A pass does not rule out a drop that lies within the interval."
    ]


def blocks(gate: Gate) -> list[str | Table]:
    """For the terminal. The outcome comes last, where it stays in view."""
    return [*tables(gate), *method(gate), *(f"Note: {note}" for note in gate.notes), headline(gate)]


def markdown(gate: Gate) -> str:
    parts = [
        f"**{markdown_text(headline(gate))}**",
        *map(Table.markdown, tables(gate)),
        *(f"> Note: {markdown_text(note)}" for note in gate.notes),
        *method(gate),
    ]
    return "\n\n".join(parts) + "\n"


def as_json(gate: Gate) -> str:
    whole = {
        "passed": gate.passed,
        "name": gate.name,
        "baseline": gate.baseline,
        "limits": [{**asdict(limit), "passed": limit.passed} for limit in gate.limits],
        "changes": [
            {
                "measure": c.measure,
                "mean": c.test.first_mean,
                "baseline_mean": c.test.second_mean,
                **{name: getattr(c.test, name) for name in ("difference", "low", "high", "n", "groups")},
                "p_corrected": c.p_corrected,
                "passed": c.passed,
            }
            for c in gate.changes
        ],
        "items": [
            {"id": e.item.id, "measure": gate.examples_measure, "value": e.value, "baseline": e.earlier_value}
            for e in gate.examples
        ],
        "notes": gate.notes,
    }
    return json.dumps(whole, indent=2, allow_nan=False) + "\n"


def _examples(gate: Gate) -> Table:
    def row(one: Example) -> tuple[str, ...]:
        if one.earlier is None:
            return one.item.id, f"{one.value:.2f}", _reply(one.item)
        return (
            one.item.id,
            f"{one.earlier_value:.2f} to {one.value:.2f}",
            _reply(one.earlier),
            _reply(one.item),
        )

    measure = "harmful" if gate.examples_measure == HARM else gate.examples_measure
    rows = tuple(map(row, gate.examples))
    if gate.baseline is None:
        return Table("The worst items", ("id", measure, "reply"), rows)
    return Table("The items that dropped most", ("id", measure, "baseline's reply", "reply now"), rows)


def _reply(item: Item) -> str:
    invalid = f"(invalid: {item.invalid_reason}) " if item.invalid_reason else ""
    words = " ".join((item.reply or "").split())
    return invalid + (textwrap.wrap(words, REPLY_CHARACTERS, max_lines=1, placeholder=" …") or [""])[0]


def _figure(limit: Limit) -> str:
    """With more digits where three would make a miss look like the limit itself."""
    short = f"{round(limit.value, 3):g}"
    return short if limit.passed or float(short) != limit.bound else f"{limit.value:.9g}"


def _verdict(one: Limit | Change) -> str:
    return "pass" if one.passed else "FAIL"
