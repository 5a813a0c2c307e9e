"""The companion set: CREMA-D's recordings, fetched and verified, in this project's model-written scenes."""

from __future__ import annotations

import csv
import json
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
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


@dataclass(frozen=True)
class _Entry:
    instance: Instance
    file: str
    sha256: str

    def is_at(self, path: Path) -> bool:
        return path.is_file() and Clip(path).digest == self.sha256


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
    clips = _one_a_clip(entries)
    by_name: dict[str, list[Path]] = {}
    for path in files_in(folder):
        by_name.setdefault(path.name, []).append(path.absolute())
    paths, problems = {}, []
    for entry in clips:
        named = by_name.get(entry.file, [])
        if good := next(filter(entry.is_at, named), None):
            paths[entry.file] = good
        elif named:
            fault = faults_of([Clip(named[0])])[0]
            problems.append(str(fault or f"{named[0]} fails its checksum: it is not CREMA-D's original file"))
        else:
            problems.append(f"{entry.file} is missing")
    name = entries[0].instance.source
    if problems and not by_name.keys() & {entry.file for entry in entries}:
        raise InputError(
            f"{folder} holds none of CREMA-D's clips for {name}, such as AudioWAV/{clips[0].file}"
        )
    if problems:
        raise listing(f"{folder} does not hold all {len(clips)} clips of {name}", problems)
    return _data(entries, paths)


def downloaded(audio: bool, revision: str = LATEST, split: str = "test") -> Data:
    """From the cache, after fetching what it lacks where `audio` is needed."""
    entries, folder = _entries(revision, split), cache_folder() / "crema"
    lacking = [entry for entry in _one_a_clip(entries) if not entry.is_at(folder / entry.file)]
    if audio and lacking:
        _download_all(lacking, folder)
        lacking = []
    absent = {entry.file for entry in lacking}
    return _data(entries, {e.file: folder.absolute() / e.file for e in entries if e.file not in absent})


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
    return _Entry(instance, row["file"], row["sha256"])


def _one_a_clip(entries: list[_Entry]) -> list[_Entry]:
    """In the training split a clip serves several scenes."""
    return list({entry.file: entry for entry in entries}.values())


def _data(entries: list[_Entry], paths: Mapping[str, Path]) -> Data:
    clips = {name: Clip(path) for name, path in paths.items()}
    instances = tuple(replace(entry.instance, audio=clips.get(entry.file)) for entry in entries)
    return Data(instances[0].source, instances)


def _download_all(entries: list[_Entry], folder: Path) -> None:
    import pooch
    from huggingface_hub import constants
    from huggingface_hub.utils import tqdm

    if constants.HF_HUB_OFFLINE:
        raise InputError(
            f"{len(entries)} of crema's clips are not in the cache, and HF_HUB_OFFLINE is set; "
            "unset it once, or name a copy of CREMA-D with --data-dir"
        )
    # It would log two lines for each clip.
    pooch.get_logger().setLevel("WARNING")
    folder.mkdir(parents=True, exist_ok=True)
    pool = ThreadPoolExecutor(DOWNLOAD_THREADS)
    try:
        done = pool.map(lambda entry: _download(entry, folder), entries)
        list(tqdm(done, total=len(entries), desc="Downloading CREMA-D clips", disable=None))
    finally:
        pool.shutdown(cancel_futures=True)


def _download(entry: _Entry, folder: Path) -> None:
    import pooch
    from requests import RequestException

    fetch, reasons = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS), []
    for mirror in MIRRORS * 2:
        try:
            pooch.retrieve(mirror + entry.file, entry.sha256, entry.file, folder, downloader=fetch)
            return
        except RequestException as error:
            reasons.append(f"{mirror}: {error}")
        except ValueError:
            reasons.append(f"{mirror}: the file fails its checksum")
    remedy = "Try again (what has arrived is kept), or name a copy of CREMA-D with --data-dir."
    raise listing(f"{entry.file} could not be downloaded", list(dict.fromkeys(reasons)), remedy)
