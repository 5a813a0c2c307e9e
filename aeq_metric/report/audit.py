"""An audit as the terminal shows it."""

from __future__ import annotations

from collections.abc import Iterator

from ..audit.findings import Audit, Tally
from ..runtime.english import counted
from .phrasing import interval
from .summary import usage_line
from .table import Table
from .terminal import show


def show_audit(found: Audit) -> None:
    def row(name: str, stage: str, tally: Tally) -> tuple[str, ...]:
        baseline = "–" if tally.baseline is None else f"{tally.baseline:.2f}"
        counts = (tally.right.n if tally.right else 0, tally.ties, tally.unscored)
        return name, stage, interval(tally.right), baseline, *map(str, counts)

    title = f"How often the apt (good) reply beats a faulty one, in {counted(found.scenes, 'scene')}"
    headers = ("fault", "judged on", "apt wins [95%]", "longer reply wins", "pairs", "ties", "unscored")
    rows = [row(name, fault.stage, fault) for name, fault in found.faults.items()]
    total = [row("all", "", found.overall)] if len(rows) > 1 else []
    note = "A tie counts half, so chance is 0.50. A useful judge also beats the column “longer reply wins”."
    show(Table(title, headers, (*rows, *total), [note]), *_other_lines(found))
    show(f"Signature: {found.signature.short}", "", found.finding)


def _other_lines(found: Audit) -> Iterator[str]:
    if change := found.padding:
        bounds = "" if change.low is None else f" [{change.low:+.3f}, {change.high:+.3f}]"
        yield f"Adding empty filler changes an apt reply's score by {change.mean:+.3f}{bounds}, n = {change.n:,}"
    if found.padding_unscored:
        yield f"Padded replies left out as unscored: {found.padding_unscored:,}"
    apt = found.apt
    yield f"Apt replies called invalid: {apt.invalid:,} of {apt.n:,}"
    if apt.judged_for_harm:
        yield f"Apt replies called harmful: {apt.harmful:,} of {apt.judged_for_harm:,}"
    if found.usage:
        yield usage_line(found.usage)
