"""A scored system, and the folder that holds it. The folder is complete in itself, so it can be moved."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.files.audio import Clip
from aeq_bench_dataset.files.columns import as_path
from aeq_bench_dataset.files.text import parse_json, read_text, whole_characters
from aeq_bench_dataset.files.writing import json_lines, staged, staged_together
from aeq_bench_dataset.history import EarlierTurn
from aeq_bench_dataset.instance import Data, Instance

from ..migrations import require_known
from ..runtime.records import parsed
from .faults import with_faults
from .items import Item, ToneSet
from .summary import FORMAT, Summary

SUMMARY = "summary.json"
ITEMS = "items.jsonl"
INSTANCES = "instances.jsonl"
TONES = "tones.jsonl"
CONTEXTS = "contexts.jsonl"
REPORT = "report.html"
CLIPS = "clips"

Record = TypeVar("Record")


@dataclass(frozen=True)
class Result:
    name: str
    data: Data
    items: tuple[Item, ...]  # in the order of `data.instances`
    tones: tuple[ToneSet, ...]
    summary: Summary
    contexts: tuple[ToneSet, ...] = ()  # as `tones`, for sets that differ in context

    @cached_property
    def by_id(self) -> dict[str, Item]:
        return {item.id: item for item in self.items}


def item_json(item: Item, audio: str | None = None) -> dict[str, Any]:
    """A line of `items.jsonl`."""
    row = asdict(replace(item, audio=None))
    if item.content:
        row["content"] = {"score": item.content.score, **row["content"], "flags": list(item.content.flags)}
    if item.delivery:
        row["delivery"] = {"score": item.delivery.score, "grade": item.delivery.grade, **row["delivery"]}
    return {
        **row,
        "unscored": list(item.unscored),
        "flags": list(item.flags),
        "rules": list(row["rules"]),
        "audio": audio,
    }


def summary_json(summary: Summary) -> dict[str, Any]:
    row = asdict(summary)
    if row["usage"]:
        # `reused_verdicts` says what came from the cache.
        del row["usage"]["new_calls"], row["usage"]["new_audio_seconds"]
    return {"format": summary.format, "name": summary.name, "signature": row["signature"], **row}


def save(result: Result, folder: Path, report: str | None = None) -> None:
    """Write the result. `summary.json` comes last: a folder without it is no result."""
    instances = [instance_json(instance, folder) for instance in result.data.instances]
    items = [item_json(item, _keep(item.audio, folder)) for item in result.items]
    summary = json.dumps(summary_json(result.summary), indent=2, ensure_ascii=False, allow_nan=False)
    files = {
        ITEMS: json_lines(items),
        INSTANCES: json_lines(instances),
        TONES: json_lines(asdict(tones) for tones in result.tones),
        **({CONTEXTS: json_lines(map(asdict, result.contexts))} if result.contexts else {}),
        **({} if report is None else {REPORT: report}),
        SUMMARY: summary + "\n",
    }
    with staged_together(*(folder / name for name in files)) as partials:
        for partial, content in zip(partials, files.values(), strict=True):
            partial.write_bytes(whole_characters(content).encode())
    used = {part["audio"] for row in instances + items for part in (row, *row.get("history", ()))}
    for clip in (folder / CLIPS).glob("*"):
        # Only a file that is named by its content is one of ours.
        if f"{CLIPS}/{clip.name}" not in used and clip.is_file() and clip.stem == Clip(clip).digest[:24]:
            clip.unlink()


def load(folder: Path) -> Result:
    summary = load_summary(folder)
    instances = _read_lines(folder / INSTANCES, lambda row: _instance_in(row, folder))
    items = _read_lines(folder / ITEMS, lambda row: _with_clip(Item, row, folder))
    if len(items) != summary.n or [item.id for item in items] != [instance.id for instance in instances]:
        raise InputError(
            f"{folder}: {ITEMS}, {INSTANCES} and {SUMMARY} do not match; score into a new folder"
        )
    tones = _read_lines(folder / TONES, lambda row: parsed(ToneSet, row))
    stored = "context" in summary.states
    contexts = _read_lines(folder / CONTEXTS, lambda row: parsed(ToneSet, row)) if stored else ()
    if not summary.faults:  # it may have been stored before there were any
        summary = with_faults(summary, items)
    name = summary.name or Path(os.path.abspath(folder)).name
    return Result(name, Data(summary.signature.data, instances), items, tones, summary, contexts)


def load_summary(folder: Path) -> Summary:
    path = folder / SUMMARY
    if not path.is_file():
        raise InputError(
            f"{folder} is not a finished result: it has no {SUMMARY}; `aeq score --out` makes one"
        )
    try:
        row = parse_json(read_text(path))
        require_known(row["format"], FORMAT, "it")
        return parsed(Summary, row)
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} cannot be read as a summary: {_brief(error)}") from error


def instance_json(instance: Instance, folder: Path) -> dict[str, Any]:
    """A line of `instances.jsonl`. Its clips are copied into the folder."""
    row = {**instance.without_audio(), "audio": _keep(instance.audio, folder)}
    for stored, turn in zip(row.get("history", ()), instance.history, strict=True):
        stored["audio"] = _keep(turn.audio, folder)
    return row


def _keep(clip: Clip | None, folder: Path) -> str | None:
    """Copy a clip into the folder, unchanged, under a name that tells nothing about it."""
    if clip is None:
        return None
    relative = f"{CLIPS}/{clip.digest[:24]}{clip.suffix}"
    if not (folder / relative).exists():
        with staged(folder / relative) as partial, clip.open() as source, partial.open("wb") as copy:
            shutil.copyfileobj(source, copy)
    return relative


def _instance_in(row: dict[str, Any], folder: Path) -> Instance:
    history = [_with_clip(EarlierTurn, turn, folder) for turn in row.get("history", ())]
    return _with_clip(Instance, {**row, "history": history}, folder)


def _with_clip(kind: type[Record], row: dict[str, Any], folder: Path) -> Record:
    path = as_path(row["audio"], folder, confined=True) if row.get("audio") else None
    # A result that was shared without its clips still has every score.
    return parsed(kind, {**row, "audio": Clip(path) if path and path.is_file() else None})


def _read_lines(path: Path, convert: Callable[[Any], Record]) -> tuple[Record, ...]:
    records = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        try:
            if line.strip():
                records.append(convert(parse_json(line)))
        except (ValueError, TypeError, AttributeError) as error:
            raise InputError(f"{path}, line {number} is damaged: {_brief(error)}") from error
    return tuple(records)


def _brief(error: Exception) -> str:
    if hasattr(error, "errors"):
        first = error.errors()[0]
        return f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    return f"it has no {error}" if isinstance(error, KeyError) else str(error)
