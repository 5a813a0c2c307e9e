"""The official release's EmoV-DB subset. Its tree is not known, so files are found by name and shape."""

from __future__ import annotations

import json
import re
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import InputError, listing
from ..files import archives
from ..files.audio import Clip, faults_of
from ..files.columns import as_text
from ..files.text import parse_json, read_text
from ..instance import TONES, Data, Instance

REPOSITORY = "gracehuggingface/AEQ-Bench"
GROUPS = 109
SCENES = "emotional_dialogues_bench_1context_gpt4.json"
PREFIXES = dict(zip(("anger", "disgust", "amused", "neutral"), TONES, strict=True))
_CLIP = re.compile(rf"({'|'.join(PREFIXES)})_\d+[-_]\d+_(\d+)\.wav", re.IGNORECASE)
# An archive of the repository may hold the archive of the clips.
ARCHIVE_DEPTH = 2


class Incomplete(InputError):
    """Files of the release are missing, which more of a download might mend."""


def read(folder: Path, audio: bool) -> Data:
    """Archives in the folder are opened only where the loose files do not suffice."""
    files = newest = archives.files_in(folder)
    for _ in range(ARCHIVE_DEPTH):
        packed = [path for path in newest if archives.is_archive(path)]
        try:
            return _assemble(folder, files, audio)
        except Incomplete:
            if not packed:
                raise
        newest = [path for archive in packed for path in archives.files_in(archives.unpacked(archive))]
        files = files + newest
    return _assemble(folder, files, audio)


def _assemble(folder: Path, files: list[Path], audio: bool) -> Data:
    instances = _instances(*_find_scenes(folder, files))
    candidates: dict[tuple[str | None, str], dict[str, Path]] = {}
    for path in files:
        if match := _CLIP.fullmatch(path.name):
            # The same bytes in two places are one clip, not a choice.
            key = (PREFIXES[match[1].lower()], _number(match[2]))
            candidates.setdefault(key, {}).setdefault(Clip(path).digest, path)
    missing, problems, clips = [], [], []
    for instance in instances:
        paths = list(candidates.get((instance.emotion, _number(instance.group)), {}).values())
        if not paths:
            prefix = next(prefix for prefix, tone in PREFIXES.items() if tone == instance.emotion)
            missing.append(
                f"{instance.id}: missing, no clip is named {prefix}_*_{_number(instance.group)}.wav"
            )
        elif len(paths) > 1:
            problems.append(f"{instance.id}: ambiguous, keep one of {' and '.join(map(str, paths))}")
        clips.append(Clip(paths[0].absolute()) if len(paths) == 1 else None)
    faults = faults_of(clips)
    problems += [f"{one.id}: {fault}" for one, fault in zip(instances, faults, strict=True) if fault]
    if audio and (missing or problems):
        error = listing(f"Not every group in {folder} has its four tones", problems + missing)
        raise error if problems else Incomplete(str(error))
    if len(instances) != GROUPS * len(TONES):
        groups = len(instances) // len(TONES)
        warnings.warn(f"{folder} holds {groups} groups, and the benchmark has {GROUPS}", stacklevel=2)
    usable = (None if fault else clip for clip, fault in zip(clips, faults, strict=True))
    return Data("emov", tuple(replace(one, audio=clip) for one, clip in zip(instances, usable, strict=True)))


def _number(id_: str) -> str:
    return id_[-4:].zfill(4)


def _find_scenes(folder: Path, files: list[Path]) -> tuple[Path, list[Any]]:
    named = [path for path in files if path.name.lower() == SCENES]
    found = [(path, _read_scenes(path)) for path in named] or list(_by_shape(files))
    if not found:
        raise Incomplete(
            f"{folder} is neither an exported folder nor the official release: it has no {SCENES}"
        )
    if any(entries != found[0][1] for _, entries in found):
        raise listing("The scenes are ambiguous; keep one of", [str(path) for path, _ in found])
    return found[0]


def _by_shape(files: list[Path]) -> Iterator[tuple[Path, list[Any]]]:
    for path in files:
        try:
            if path.suffix.lower() == ".json" and "angry_response" in read_text(path).lower():
                yield path, _read_scenes(path)
        except InputError:
            continue


def _read_scenes(path: Path) -> list[Any]:
    try:
        entries = parse_json(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not valid JSON ({error.msg})") from error
    if not isinstance(entries, list) or not entries:
        raise InputError(f"{path} is not a list of scenes")
    return entries


def _instances(path: Path, entries: list[Any]) -> list[Instance]:
    instances, problems = [], []
    group_of: dict[str, str] = {}
    for position, entry in enumerate(entries, 1):
        try:
            four = _four_tones(entry)
            group = four[0].group
            if _number(group) in group_of:
                raise InputError(
                    f"{group} and {group_of[_number(group)]} are ambiguous: their clips share a name"
                )
            group_of[_number(group)] = group
            instances += four
        except InputError as error:
            problems.append(f"{path}, entry {position}: {error}")
    if problems:
        raise listing("The release's scenes cannot be used", problems)
    return instances


def _four_tones(entry: Any) -> list[Instance]:
    if not isinstance(entry, dict) or not isinstance(entry.get("contexts"), dict):
        raise InputError("it has no `contexts` object")
    given = {key.strip().lower(): value for key, value in {**entry, **entry["contexts"]}.items()}
    per_tone = [f"{tone.title()}_{part}" for tone in TONES for part in ("explanation", "response")]
    texts = {key: as_text(given.get(key.lower()), key) for key in ("id", "text", "Context", *per_tone)}
    if absent := [key for key, text in texts.items() if not text]:
        raise InputError(f"{texts['id'] or 'it'} is missing {', '.join(absent)}")
    return [
        Instance(
            id=f"{texts['id']}_{tone}",
            group=texts["id"],
            text=texts["text"],
            emotion=tone,
            context=texts["Context"],
            explanation=texts[f"{tone.title()}_explanation"],
            reference=texts[f"{tone.title()}_response"],
            source="emov",
        )
        for tone in TONES
    ]
