"""The official release's EmoV-DB subset. Its tree is not known, so files are found by name and shape."""

from __future__ import annotations

import json
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import InputError, listing
from ..files import archives
from ..files.audio import Clip, faults_of
from ..files.columns import as_text
from ..files.confinement import check_inside
from ..files.text import parse_json, read_text
from ..instance import TONES, Data, Instance

REPOSITORY = "gracehuggingface/AEQ-Bench"
GROUPS = 109
SCENES = "emotional_dialogues_bench_1context_gpt4.json"
PREFIXES = dict(zip(("anger", "disgust", "amused", "neutral"), TONES, strict=True))
_CLIP = re.compile(rf"({'|'.join(PREFIXES)})_(?:.*\D)?(\d+)\.wav", re.IGNORECASE)
_PREFIX_OF: dict[str | None, str] = {tone: prefix for prefix, tone in PREFIXES.items()}
_MAY_HOLD_CLIPS = re.compile(f"emov|audio|clip|wav|{'|'.join(PREFIXES)}", re.IGNORECASE)
CLIPS = "emov_db_bench"
# With clips for this share of the instances the recordings are here, and the rest are not in the release.
RECORDED = 0.5
# An archive of the repository may hold the archive of the clips.
ARCHIVE_DEPTH = 2


class Incomplete(InputError):
    """Files of the release are missing, which more of a download might mend."""


class NoScenes(Incomplete):
    """The folder may not be the release at all."""


def read(folder: Path, audio: bool) -> Data:
    """Where the release is irregular, it is read as its one public reader reads it, with a warning."""
    files = _files(folder, audio)
    instances, notes = _instances(*_find_scenes(folder, files))
    candidates = _candidates(instances, files)
    missing = [
        f"{one.id}: no clip is named {_PREFIX_OF[one.emotion]}_*{_number(one.group)}.wav"
        for one in instances
        if not candidates[one.id]
    ]
    if _recorded(candidates):
        instances = [one for one in instances if candidates[one.id]]
        notes += [f"{line}, so it is left out" for line in missing]
    elif audio:
        raise Incomplete(str(listing(f"{folder} lacks most of the release's clips", missing)))
    notes += [
        f"{id_}: chose {paths[0]} over {' and '.join(map(str, paths[1:]))}"
        for id_, paths in candidates.items()
        if len(paths) > 1
    ]
    clips = [Clip(paths[0].absolute()) if (paths := candidates[one.id]) else None for one in instances]
    faults = faults_of(clips)
    problems = [f"{one.id}: {fault}" for one, fault in zip(instances, faults, strict=True) if fault]
    if audio and problems:
        raise listing(f"Some clips in {folder} cannot be read", problems)
    if notes:
        warnings.warn(str(listing(f"Reading {len(instances)} instances from {folder}", notes)), stacklevel=2)
    if (groups := len({one.group for one in instances})) != GROUPS:
        warnings.warn(f"{folder} holds {groups} groups, and the benchmark has {GROUPS}", stacklevel=2)
    usable = (None if fault else clip for clip, fault in zip(clips, faults, strict=True))
    return Data("emov", tuple(replace(one, audio=clip) for one, clip in zip(instances, usable, strict=True)))


def _files(folder: Path, audio: bool) -> list[Path]:
    """Archives in the folder are opened only where the loose files do not suffice."""
    files = newest = archives.files_in(folder)
    for path in files:
        if _CLIP.fullmatch(path.name) or path.suffix.lower() == ".json" or archives.is_archive(path):
            check_inside(path, folder)
    for _ in range(ARCHIVE_DEPTH):
        if not (packed := [path for path in newest if archives.is_archive(path)]):
            break
        with suppress(Incomplete):
            candidates = _candidates(_instances(*_find_scenes(folder, files))[0], files)
            if all(candidates.values()) or not (audio or _recorded(candidates)):
                break
            if _recorded(candidates):
                # For a few clips, the large archives of the other subsets are not worth opening.
                packed = [path for path in packed if _MAY_HOLD_CLIPS.search(path.name)]
        newest = [path for archive in packed for path in archives.files_in(archives.unpacked(archive))]
        files = files + newest
    return files


def _candidates(instances: list[Instance], files: list[Path]) -> dict[str, list[Path]]:
    """Each instance's clips in sorted order, with those of the release's own folder first."""
    found: dict[tuple[str | None, str], dict[str, Path]] = {}
    for path in sorted(files, key=lambda path: (path.parent.name.lower() != CLIPS, path.name, str(path))):
        if match := _CLIP.fullmatch(path.name):
            # The same bytes in two places are one clip, not a choice.
            key = (PREFIXES[match[1].lower()], _number(match[2]))
            found.setdefault(key, {}).setdefault(Clip(path).digest, path)
    return {one.id: list(found.get((one.emotion, _number(one.group)), {}).values()) for one in instances}


def _recorded(candidates: dict[str, list[Path]]) -> bool:
    return sum(map(bool, candidates.values())) >= RECORDED * len(candidates)


def _number(id_: str) -> str:
    return id_[-4:].zfill(4)


def _find_scenes(folder: Path, files: list[Path]) -> tuple[Path, list[Any]]:
    named = [path for path in files if path.name.lower() == SCENES]
    found = [(path, _read_scenes(path)) for path in named] or list(_by_shape(files))
    if not found:
        raise NoScenes(
            f"{folder} is not an export, an audio folder with a metadata.csv or the official release: "
            f"it has no {SCENES}"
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


def _instances(path: Path, entries: list[Any]) -> tuple[list[Instance], list[str]]:
    """Also what the scenes lack."""
    instances, problems, notes = [], [], []
    group_of: dict[str, str] = {}
    for position, entry in enumerate(entries, 1):
        try:
            tones, absent = _tones(entry)
            group = tones[0].group
            if _number(group) in group_of:
                raise InputError(
                    f"{group} and {group_of[_number(group)]} are ambiguous: their clips share a name"
                )
            group_of[_number(group)] = group
            instances += tones
            if absent:
                left_out = "" if len(tones) == len(TONES) else ", and a tone with neither text is left out"
                notes.append(f"{group}: its scene has no {', '.join(absent)}{left_out}")
        except InputError as error:
            problems.append(f"{path}, entry {position}: {error}")
    if problems:
        raise listing("The release's scenes cannot be used", problems)
    return instances, notes


def _tones(entry: Any) -> tuple[list[Instance], list[str]]:
    if not isinstance(entry, dict) or not isinstance(entry.get("contexts"), dict):
        raise InputError("it has no `contexts` object")
    given = {key.strip().lower(): value for key, value in {**entry, **entry["contexts"]}.items()}
    per_tone = [f"{tone.title()}_{part}" for tone in TONES for part in ("explanation", "response")]
    texts = {key: as_text(given.get(key.lower()), key) for key in ("id", "text", "Context", *per_tone)}
    absent = [key for key, text in texts.items() if not text]
    if not set(absent) < set(per_tone):
        raise InputError(f"{texts['id'] or 'it'} is missing {', '.join(absent)}")
    four = [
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
    return [one for one in four if one.explanation or one.reference], absent
