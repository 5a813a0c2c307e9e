"""`aeq score`: from a file of replies to a result's folder."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.files.writing import claimed
from aeq_bench_dataset.instance import Data

from .. import results
from ..comparison import compare
from ..replies import Replies, read_replies, run_record
from ..report.html import render
from ..report.html.sections import sections_of
from ..results import Result
from ..runtime.processes import Processes
from .replacing import Newcomer, make_way
from .selection import Selection, asked_in


def replies_and_data(
    path: Path,
    selection: Selection,
    *,
    subset: bool,
    hear_user: bool,
    allow_bad_audio: bool,
    channel: int | None,
) -> tuple[Replies, Data]:
    """The replies, and the instances that they are to be scored on."""
    if not path.exists():
        raise InputError(f"the replies {path} do not exist")
    run = run_record.beside(path)
    role = selection.role or (run.settings.get("role", "") if run else "")
    whole = selection.data_for(path, run, hear_user).with_role(role)
    replies = read_replies(path, whole, allow_bad_audio=allow_bad_audio, channel=channel)
    data = asked_in(run, whole, replies.by_id)
    if (asked := len(data.instances)) < len(whole.instances):
        note = f"The run asked {asked} of the {len(whole.instances)} instances, and is scored on those."
        replies = replace(replies, notes=(*replies.notes, note))
    if subset:
        replies, data = replies.subset(data)
    part = selection.part_of(data)
    if len(part.instances) < len(data.instances):
        flag = "--limit" if selection.limit else "--sample"
        note = f"Scored on {len(part.instances)} of {len(data.instances)} instances, as {flag} asks."
        replies = replace(replies, notes=(*replies.notes, note))
    return replies, part


@contextmanager
def reserved(out: Path | None, new: Newcomer, processes: Processes, *, overwrite: bool) -> Iterator[None]:
    """Hold the result's folder, if there is one, from before the judging. A refusal stops every process."""
    with ExitStack() as stack:

        def claim() -> None:
            if out and processes.leads:
                stack.enter_context(claimed(out, "result", beside=("run",)))
                make_way(out, new, overwrite=overwrite)

        processes.each(claim)
        yield


def saved(result: Result, out: Path, columns: Sequence[str]) -> Result:
    """The result as it is written to `out`: named, and sliced by the columns."""
    result = replace(result, name=result.summary.name or Path(os.path.abspath(out)).name)
    sliced = compare([result], columns)
    result = replace(
        result, summary=replace(result.summary, slices={one.column: one for _, one in sliced.slices})
    )
    results.save(result, out, render([result], sections_of(sliced)))
    return result
