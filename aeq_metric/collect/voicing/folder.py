"""The folder that `aeq voice` fills: clips as they come, and last the table that makes them instances."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any

from aeq_bench_dataset.errors import InputError, listing
from aeq_bench_dataset.files.audio import Clip, pcm_wav
from aeq_bench_dataset.files.text import parse_json, read_text
from aeq_bench_dataset.files.writing import claimed, json_lines, write_whole
from aeq_bench_dataset.instance import VOICE_CHECK

from ...backends.protocol import Failure
from ...migrations import require_known
from ...runtime.progress import Progress
from ..running import FAILURES_BEFORE_STOPPING
from .script import Line
from .synthesisers import Synthesiser

FORMAT = 1
RECORD, TABLE = "voice.json", "metadata.jsonl"


@contextmanager
def held(folder: Path, settings: Mapping[str, Any]) -> Iterator[None]:
    """Hold the folder, unless its clips were made in another way: a group must have one voice."""
    with claimed(folder, "voice"):
        if (folder / RECORD).exists() and any(folder.glob("audio/*")):
            try:
                record = parse_json(read_text(folder / RECORD))
                found, earlier = float(record["format"]), dict(record["settings"])
            except (ValueError, KeyError, TypeError) as error:
                raise InputError(
                    f"{folder / RECORD} is damaged; restore it, or name another --out"
                ) from error
            require_known(found, FORMAT, folder / RECORD)
            if changed := [key for key in {**earlier, **settings} if earlier.get(key) != settings.get(key)]:
                differences = [
                    f"{key} was {earlier.get(key)!r} and is now {settings.get(key)!r}" for key in changed
                ]
                raise listing(
                    f"{folder} holds another voice, which is left alone", differences, "Name another --out."
                )
        write_whole(folder / RECORD, json.dumps({"format": FORMAT, "settings": settings}, indent=2) + "\n")
        yield


def distinct(lines: Sequence[Line]) -> list[Line]:
    """One for each clip."""
    return list({line.file: line for line in lines}.values())


def keep(clip: Clip, line: Line, folder: Path) -> None:
    samples, rate = clip.decode()
    if not len(samples):
        raise InputError("the audio is empty")
    write_whole(folder / line.file, pcm_wav(samples, rate))


def synthesise(
    lines: Sequence[Line], speaker: Synthesiser, folder: Path, progress: Progress
) -> dict[str, str]:
    """Make the clips that the folder lacks. Returns why, for each line that failed."""
    wanted = distinct(lines)
    left = [line for line in wanted if not (folder / line.file).exists()]
    failures: dict[str, str] = {}
    made = 0

    def worth_going_on(_: Line) -> bool:
        return made > 0 or len(failures) < FAILURES_BEFORE_STOPPING

    for at, outcome in speaker.say(takewhile(worth_going_on, left)):
        try:
            if isinstance(outcome, Failure):
                raise InputError(outcome.reason)
            keep(outcome, left[at], folder)
        except InputError as error:
            failures[left[at].instance.id] = str(error)
        else:
            made += 1
            progress("voicing", len(wanted) - len(left) + made, len(wanted))
    return failures


def write_table(
    lines: Sequence[Line], marks: Mapping[str, str], source: str, speaker: str, folder: Path
) -> None:
    """`marks` are what the checks found, by file."""

    def row(line: Line) -> dict[str, Any]:
        cells = replace(line.instance, source=source, speaker=speaker, extra={}).without_audio()
        for stored, turn in zip(cells.get("history", ()), line.instance.history, strict=True):
            if turn.audio:
                stored["audio"] = f"history/{turn.audio.digest[:16]}{turn.audio.suffix}"
                write_whole(folder / stored["audio"], turn.audio.read())
        # The other columns stay apart, where none can be taken for one of these.
        extra = {**line.instance.extra, VOICE_CHECK: marks.get(line.file, "passed")}
        return {
            **{name: cell for name, cell in cells.items() if cell},
            "file_name": line.file,
            "extra": extra,
        }

    write_whole(folder / TABLE, json_lines(map(row, lines)))
