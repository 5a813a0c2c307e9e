"""`aeq score`: from a file of replies to a result's folder."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from aeq_bench_dataset.errors import InputError, listing
from aeq_bench_dataset.files.writing import claimed
from aeq_bench_dataset.instance import Data
from aeq_bench_dataset.sources import crema

from .. import results
from ..comparison import compare
from ..migrations import has_fingerprint
from ..replies import Replies, read_replies, run_record
from ..report.html import render
from ..report.html.sections import sections_of
from ..results import Result
from ..runtime.processes import Processes
from .selection import Selection, asked_in


def replies_and_data(
    path: Path, selection: Selection, *, subset: bool, hear_user: bool, allow_bad_audio: bool
) -> tuple[Replies, Data]:
    """The replies, and the instances that they are to be scored on."""
    if not path.exists():
        raise InputError(f"the replies {path} do not exist")
    run = run_record.beside(path)
    role = selection.role or (run.settings.get("role", "") if run else "")
    whole = selection.data_for(path, run, hear_user).with_role(role)
    replies = read_replies(path, whole, allow_bad_audio=allow_bad_audio)
    data = asked_in(run, whole, replies.by_id)
    if (asked := len(data.instances)) < len(whole.instances):
        note = f"The run asked {asked} of the {len(whole.instances)} instances, and is scored on those."
        replies = replace(replies, notes=(*replies.notes, note))
    return replies, selection.part_of(data.only(replies.by_id) if subset else data)


@contextmanager
def reserved(out: Path | None, data: Data, judge: str, processes: Processes) -> Iterator[None]:
    """Hold the result's folder, if there is one, from before the judging. A refusal stops every process."""
    with ExitStack() as stack:

        def claim() -> None:
            if out and processes.leads:
                stack.enter_context(claimed(out, "result", beside=("run",)))
                _check_earlier(out, data, judge)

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


def _check_earlier(out: Path, data: Data, judge: str) -> None:
    """A result is replaced only by one of the same judge, on the same data or on more of it."""
    if not (out / results.SUMMARY).exists():
        return
    earlier = results.load(out)
    differences = []
    if earlier.summary.signature.judge != judge:
        differences.append(f"the judge was {earlier.summary.signature.judge} and is now {judge}")
    same = replace(data, instances=tuple(one for one in data.instances if one.id in earlier.data.by_id))
    if not has_fingerprint(same, earlier.data.fingerprint):
        differences.append(f"it is on other data: {len(earlier.items)} instances of {earlier.data.name}")
        if (revision := crema.revision_of(earlier.data)) not in (None, crema.revision_of(data)):
            differences.append(f"its scenes are those of --revision {revision}")
    if differences:
        raise listing(f"{out} holds another result, which is left alone", differences, "Name another --out.")
