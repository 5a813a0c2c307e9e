"""The companion set: CREMA-D's recordings, fetched and verified, in this project's model-written scenes."""

from __future__ import annotations

import csv
import json
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import InputError, listing
from ..files.archives import files_in
from ..files.audio import Clip, faults_of
from ..files.writing import cache_folder
from ..instance import Data, Instance
from . import crema_train

FOLDER = Path(__file__).parent.parent / "crema"
# The newest first. A published revision never changes: runs are matched to theirs by its fingerprint.
REVISIONS = {"2": "scenes.jsonl", "1": "scenes-1.jsonl"}
LATEST = next(iter(REVISIONS))
MIRRORS = (
    "https://media.githubusercontent.com/media/CheyneyComputerScience/CREMA-D/"
    "1658cd342dff90010aa843eaeebd53610a08b1dc/AudioWAV/",
    "https://gitlab.com/cs-cooper-lab/crema-d-mirror/-/raw/main/AudioWAV/",
)
DOWNLOAD_THREADS = 8
TIMEOUT_SECONDS = 30

# An instance, and the row that names its clip's `file` and `sha256`.
_Entry = tuple[Instance, Mapping[str, str]]


def revision_named(name: str | None) -> str:
    revision = LATEST if name in (None, "", "main") else str(name).removeprefix("v")
    if revision not in REVISIONS:
        raise InputError(f"crema has no revision {name!r}; use {' or '.join(sorted(REVISIONS))}")
    return revision


def scenes(revision: str) -> Data:
    """The instances without their audio."""
    return _data(_entries(revision), {})


def revision_of(data: Data) -> str | None:
    """The revision whose scenes these instances have, if they are crema's."""
    if data.name != "crema":
        return None
    return next((one for one in REVISIONS if in_scenes(data, one).fingerprint == data.fingerprint), None)


def in_scenes(data: Data, revision: str) -> Data:
    """A copy of crema, such as an export, with that revision's texts."""
    written = scenes(revision).by_id
    changed = (
        replace(one, context=new.context, explanation=new.explanation, reference=new.reference)
        if (new := written.get(one.id))
        else one
        for one in data.instances
    )
    return Data(data.name, tuple(changed))


def read(folder: Path, revision: str = LATEST, split: str = "test") -> Data:
    """From a local copy of CREMA-D, or any folder that holds the selected clips."""
    entries = _entries(revision, split)
    checksums, name = _checksums(entries), entries[0][0].source
    copies: dict[str, list[Path]] = {}
    for path in files_in(folder):
        copies.setdefault(path.name, []).append(path.absolute())
    if not copies.keys() & checksums.keys():
        raise InputError(
            f"{folder} holds none of CREMA-D's clips for {name}, such as AudioWAV/{min(checksums)}"
        )
    paths, problems = {}, []
    for file, sha256 in checksums.items():
        if file not in copies:
            problems.append(f"{file} is missing")
        elif good := next((path for path in copies[file] if _is_whole(path, sha256)), None):
            paths[file] = good
        else:
            (fault,) = faults_of([Clip(path := copies[file][0])])
            problems.append(str(fault or f"{path} fails its checksum: it is not CREMA-D's original file"))
    if problems:
        raise listing(f"{folder} does not hold all {len(checksums)} clips of {name}", problems)
    return _data(entries, paths)


def downloaded(audio: bool, revision: str, split: str) -> Data:
    """From the cache, after fetching what it lacks where `audio` is needed."""
    entries, folder = _entries(revision, split), cache_folder().absolute() / "crema"
    checksums = _checksums(entries)
    lacking = {file: sha256 for file, sha256 in checksums.items() if not _is_whole(folder / file, sha256)}
    if audio and lacking:
        _download_all(lacking, folder)
    return _data(entries, {file: folder / file for file in checksums if audio or file not in lacking})


def _is_whole(path: Path, sha256: str) -> bool:
    return path.is_file() and Clip(path).digest == sha256


def _entries(revision: str, split: str = "test") -> list[_Entry]:
    """The revisions are those of the test's scenes alone."""
    if split == "train":
        return [_entry(row, **written) for row, written in crema_train.castings()]
    with (FOLDER / REVISIONS[revision]).open(encoding="utf-8") as file:
        by_group = {scene["group"]: scene for scene in map(json.loads, file)}
    with (FOLDER / "selection.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    entries = []
    for row in rows:
        scene = by_group[row["group"]]
        written = {name: scene["tones"][row["emotion"]][name] for name in ("explanation", "reference")}
        entries.append(_entry(row, {}, source="crema", context=scene["context"], **written))
    return entries


def _entry(row: Mapping[str, str], extra: Mapping[str, str], **written: Any) -> _Entry:
    instance = Instance(
        id=f"{row['group']}_{row['emotion']}",
        group=row["group"],
        text=row["text"],
        emotion=row["emotion"],
        speaker=row["speaker"],
        listener_share=float(row["listener_share"]),
        extra={"sex": row["sex"], "age": row["age"], "age_band": f"{int(row['age']) // 10 * 10}s", **extra},
        **written,
    )
    return instance, row


def _checksums(entries: list[_Entry]) -> dict[str, str]:
    """By file, since in the training split a clip serves several scenes."""
    return {row["file"]: row["sha256"] for _, row in entries}


def _data(entries: list[_Entry], paths: Mapping[str, Path]) -> Data:
    clips = {name: Clip(path) for name, path in paths.items()}
    instances = tuple(replace(instance, audio=clips.get(row["file"])) for instance, row in entries)
    return Data(instances[0].source, instances)


def _download_all(checksums: Mapping[str, str], folder: Path) -> None:
    import pooch
    from huggingface_hub import constants
    from huggingface_hub.utils import tqdm

    if constants.HF_HUB_OFFLINE:
        raise InputError(
            f"{len(checksums)} of crema's clips are not in the cache, and HF_HUB_OFFLINE is set; "
            "unset it once, or name a copy of CREMA-D with --data-dir"
        )
    # It would log two lines for each clip.
    pooch.get_logger().setLevel("WARNING")
    folder.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(DOWNLOAD_THREADS) as pool:
        done = pool.map(lambda file: _download(file, checksums[file], folder), checksums)
        list(tqdm(done, total=len(checksums), desc="Downloading CREMA-D clips", disable=None))


def _download(file: str, sha256: str, folder: Path) -> None:
    import pooch
    from requests import RequestException

    fetch, reasons = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS), []
    for mirror in MIRRORS * 2:
        try:
            pooch.retrieve(mirror + file, sha256, file, folder, downloader=fetch)
            return
        except RequestException as error:
            reasons.append(f"{mirror}: {error}")
        except ValueError:
            reasons.append(f"{mirror}: the file fails its checksum")
    remedy = "Try again (what has arrived is kept), or name a copy of CREMA-D with --data-dir."
    raise listing(f"{file} could not be downloaded", list(dict.fromkeys(reasons)), remedy)
