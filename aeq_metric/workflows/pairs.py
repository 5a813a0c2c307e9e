"""`aeq pairs`: from results' folders to a file in the conversational form of TRL's `DPOTrainer`."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.files.writing import json_lines, write_whole
from aeq_bench_dataset.history import UNTRANSCRIBED
from aeq_bench_dataset.instance import Instance

from .. import results
from ..backends.conversation import text_of
from ..collect.chat import in_writing
from ..collect.protocol import DEFAULT_PROMPT, context_of
from ..comparison.preferences import Preference, preferences
from ..runtime.english import counted

COLUMNS = ("prompt", "chosen", "rejected", "id", "audio", "chosen_score", "rejected_score")
TEST_SOURCES = ("emov", "crema", "sample (synthetic)")


def write_pairs(folders: Sequence[Path], out: Path, margin: float, *, tell_tone: bool) -> list[Preference]:
    if len(folders) < 2:
        raise InputError("name two or more result folders; a pair takes a reply from each")
    if not 0 <= margin < 1:
        raise InputError(f"--margin is {margin:g}; scores run from 0 to 1, so it must be from 0 to under 1")
    _require_replaceable(out)
    systems = [results.load(folder) for folder in folders]
    found = preferences(systems, margin)
    if not found:
        raise InputError(
            f"no reply that is fit to learn from is more than {margin:g} above another, so nothing was "
            "written; lower --margin, or add a better system's result"
        )
    if tested := sum(_is_test(pair.instance) for pair in found):
        warnings.warn(
            f"a test split gave {tested:,} of the {counted(len(found), 'pair')}. A model trained on them can "
            "no longer be measured on that test; make pairs from a training split or your own instances",
            stacklevel=2,
        )
    prompt = (systems[0].summary.run or {}).get("prompt", DEFAULT_PROMPT)
    write_whole(out, json_lines(_row(pair, prompt, tell_tone) for pair in found))
    return found


def _require_replaceable(out: Path) -> None:
    """Only earlier pairs are written over."""
    if out.is_dir():
        raise InputError(f"{out} is a folder; name a file for the pairs, such as pairs.jsonl")
    if out.exists() and out.stat().st_size:
        with out.open("rb") as file, suppress(ValueError, TypeError):
            if tuple(json.loads(file.readline())) == COLUMNS:
                return
        raise InputError(f"{out} holds something else, which is left alone; name another --out")


def _is_test(instance: Instance) -> bool:
    return instance.source in TEST_SOURCES or instance.extra.get("split") == "test"


def _row(pair: Preference, prompt: str, tell_tone: bool) -> dict[str, Any]:
    clip = pair.instance.audio
    values = (
        _messages(pair.instance, prompt, tell_tone),
        [{"role": "assistant", "content": pair.chosen.text}],
        [{"role": "assistant", "content": pair.rejected.text}],
        pair.instance.id,
        os.path.abspath(clip.source) if clip and isinstance(clip.source, Path) else None,
        pair.chosen.score,
        pair.rejected.score,
    )
    return dict(zip(COLUMNS, values, strict=True))


def _messages(instance: Instance, prompt: str, tell_tone: bool) -> list[dict[str, str]]:
    """As the cascade asks its chat model.

    The trainer reads no audio. Without the tone in words, a group's instances would be one prompt with
    preferences that contradict each other.
    """
    tone = instance.audible_emotion if tell_tone else None
    history = [replace(turn, content=turn.content or UNTRANSCRIBED) for turn in instance.history]
    messages = in_writing(prompt, context_of(instance), tone, history, instance.text)
    return [{"role": one.role, "content": text_of(one)} for one in messages]
