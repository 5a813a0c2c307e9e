"""Putting every instance to a system, writing each reply as it comes, and resuming."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any

from aeq_bench_dataset.errors import InputError, listing
from aeq_bench_dataset.files.audio import Clip
from aeq_bench_dataset.files.columns import as_text
from aeq_bench_dataset.files.text import parse_json, read_text
from aeq_bench_dataset.files.writing import (
    append_line,
    claimed,
    drop_torn_line,
    file_name,
    json_lines,
    write_whole,
)
from aeq_bench_dataset.instance import Data, Instance

from ..backends.protocol import Failure
from ..replies import Reply, run_record
from ..replies.run_record import REPLIES, Record, Source
from ..replies.stamps import STAMP, stamp_of
from ..runtime.cache import key_of
from ..runtime.processes import Processes
from ..runtime.progress import Progress
from .protocol import Answered, Sampling, System, Turn, context_of

# A system that has failed this often and not answered once is broken or down, not unlucky.
FAILURES_BEFORE_STOPPING = 20
# Several processes hand their replies to the first after this many turns each: what a kill can cost.
TURNS_A_ROUND = 16
IDS_SHOWN = 10
NO_AUDIO = (
    "Name each one's recording in a column `audio`. Or turn written situations into speech, and give that folder "
    "as --data:\n  aeq voice FILE --out DIR, with --record, --tts openai:MODEL or --tts piper"
)

Outcome = tuple[Instance, Answered | Failure]


@dataclass(frozen=True)
class Collected:
    answered: int
    resumed: int  # of those, how many an earlier run had left
    failures: dict[str, str]


def collect(
    system: System,
    data: Data,
    wanted: Data,
    source: Source,
    sampling: Sampling,
    role: str,
    folder: Path,
    processes: Processes,
    progress: Progress,
    *,
    overwrite: bool = False,
) -> Collected:
    """Fill `folder` with replies to `wanted`, which is all of `data` or some of its groups."""
    if mute := [instance.id for instance in wanted.instances if instance.audio is None]:
        raise listing(
            "A system must hear the user, and these instances have no audio",
            mute[:IDS_SHOWN] + ["…"] * (len(mute) > IDS_SHOWN),
            NO_AUDIO,
        )
    system.check(wanted.instances)
    settings = {**system.settings(), **asdict(sampling), "role": role}
    digests = [(one.id, *(clip.digest for clip in one.clips if clip)) for one in data.instances if one.audio]
    sounds = key_of(sorted(digests))[:16]
    run = Record(
        run_record.FORMAT, data.name, data.fingerprint, sounds, settings, False, source, tuple(wanted.by_id)
    )
    with ExitStack() as stack:

        def begin() -> tuple[Record, dict[str, Any]]:
            stack.enter_context(claimed(folder, "run", beside=("result",)))
            if overwrite:
                _clear(folder)
            return _resumed(folder, run, data)

        run, rows = processes.each(lambda: begin() if processes.leads else (run, {}))[0]
        left = [instance for instance in wanted.instances if instance.id not in rows]
        left.sort(key=lambda instance: key_of("order", sampling.seed, instance.id))
        total = len(wanted.instances)
        failures: dict[str, str] = {}
        answered = resumed = total - len(left)
        progress("replies", answered, total)

        def worth_going_on() -> bool:
            return len(failures) < FAILURES_BEFORE_STOPPING or answered > resumed

        for instance, outcome in _outcomes(system, left, sampling.seed, processes, worth_going_on):
            if isinstance(outcome, Failure):
                failures[instance.id] = outcome.reason
                continue
            answered += 1
            if processes.leads:
                rows[instance.id] = _saved(instance, outcome, folder)
                progress("replies", answered, total)
        if processes.leads:
            # In the data's order, so that the file does not show where a run was stopped.
            write_whole(
                folder / REPLIES, json_lines(rows[one.id] for one in data.instances if one.id in rows)
            )
            replace(run, complete=answered == total).save(folder)
    return Collected(answered, resumed, failures)


def _clear(folder: Path) -> None:
    """Of an earlier run's own files, and no others."""
    for name in (REPLIES, run_record.RECORD):
        (folder / name).unlink(missing_ok=True)
    for clip in (folder / "audio").glob("*"):
        id_, _, mark = clip.stem.rpartition("-")
        if clip.is_file() and (file_name(id_) == clip.stem if id_ else re.fullmatch("[0-9a-f]{10}", mark)):
            clip.unlink()


def _resumed(folder: Path, run: Record, data: Data) -> tuple[Record, dict[str, Any]]:
    """The record, and the finished replies that the folder holds, once it is sure that they are of this run."""
    path, earlier = folder / REPLIES, run_record.beside(folder)
    if earlier is None and path.exists():
        raise InputError(
            f"{path} has no {run_record.RECORD} to say how it was made; name another folder, or give --overwrite"
        )
    drop_torn_line(path)
    lines = read_text(path).split("\n") if path.exists() else []
    rows = {}
    for number, line in enumerate(lines, 1):
        try:
            if line.strip() and (
                (row := parse_json(line)).get("audio") is None or (folder / row["audio"]).is_file()
            ):
                rows[row["id"]] = row
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(
                f"{path}, line {number} is damaged; delete the line to ask for it again"
            ) from error
    # A run that got no reply at all, as with a mistyped model, leaves nothing to mix up.
    if earlier and rows and (differences := earlier.differences(run, data)):
        raise listing(
            f"{folder} holds another run, which this one cannot resume",
            differences,
            "Name another --out, or give --overwrite to replace its replies.",
        )
    if earlier and earlier.complete:
        run = replace(run, ids=tuple(dict.fromkeys([*(run.ids or ()), *rows])))
    for id_ in rows.keys() & data.by_id.keys():
        rows[id_].setdefault(STAMP, stamp_of(data.by_id[id_]))
    run.save(folder)
    write_whole(path, json_lines(rows.values()))
    return run, rows


def _outcomes(
    system: System, instances: Sequence[Instance], seed: int, processes: Processes, going: Callable[[], bool]
) -> Iterator[Outcome]:
    """Whatever ends the run, the answers that were already on their way are given first."""
    if processes.count == 1:
        yield from _asked(system, instances, seed, going)
        return
    size = TURNS_A_ROUND * processes.count
    for start in takewhile(lambda _: going(), range(0, len(instances), size)):
        share = processes.share(instances[start : start + size])
        parts = processes.each(partial(_until_error, _asked(system, share, seed, going)))
        for outcomes, _ in parts:
            yield from outcomes
        for _, error in parts:
            if error:
                raise error


def _until_error(asked: Iterator[Outcome]) -> tuple[list[Outcome], InputError | None]:
    outcomes: list[Outcome] = []
    try:
        outcomes += asked
    except InputError as error:
        return outcomes, error
    return outcomes, None


def _asked(
    system: System, instances: Sequence[Instance], seed: int, going: Callable[[], bool]
) -> Iterator[Outcome]:
    turns = (_turn(instance, seed) for instance in takewhile(lambda _: going(), instances))
    for position, outcome in system.reply(turns):
        yield instances[position], outcome if isinstance(outcome, Failure) else _checked(outcome)


def _turn(instance: Instance, seed: int) -> Turn:
    own_seed = int(key_of("turn", seed, instance.id)[:7], 16)
    return Turn(context_of(instance), Clip.of(instance.audio).samples(), own_seed, instance.history)


def _checked(answered: Answered) -> Answered | Failure:
    reply = answered.reply
    try:
        if reply.audio:
            reply.audio.decode()
        return replace(answered, reply=Reply(as_text(reply.text, "reply"), reply.audio))
    except InputError as error:
        return Failure(str(error))


def _saved(instance: Instance, answered: Answered, folder: Path) -> dict[str, Any]:
    id_, reply = instance.id, answered.reply
    row: dict[str, Any] = {"id": id_, "text": reply.text}
    if reply.audio:
        row["audio"] = f"audio/{file_name(id_)}{reply.audio.suffix}"
        write_whole(folder / row["audio"], reply.audio.read())
    row |= {**asdict(answered.measures), STAMP: stamp_of(instance)}
    append_line(folder / REPLIES, row)
    return row
