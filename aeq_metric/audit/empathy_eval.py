"""EmpathyEval's training part: each reply spoken well and badly. Its layout is known second hand."""

from __future__ import annotations

import io
import re
import warnings
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from aeq_bench_dataset.errors import InputError, listing
from aeq_bench_dataset.files.archives import DAMAGE, files_in
from aeq_bench_dataset.files.audio import Clip
from aeq_bench_dataset.files.columns import Columns, as_text
from aeq_bench_dataset.files.tables import read_table
from aeq_bench_dataset.files.text import MAX_FILE_BYTES
from aeq_bench_dataset.instance import Instance, emotion_named
from aeq_bench_dataset.sources.hub import download

from ..replies import Reply
from ..runtime.english import counted
from .pairs import ContrastSet, Pairs, sampled, unreadable

NAME = "empathyeval"
REPOSITORY = "gracehuggingface/EmpathyEval"
# Each part's name in the release, and what the audit calls its faulty replies.
PARTS = {
    "empatheticDialogue_n_multi-emotion": "poor_voice_multi_emotion",
    "empatheticDialogue_t_multi-context": "poor_voice_multi_context",
}
_SIZE = "EmpathyEval is 9.3 GB, and the audit needs its two largest archives, also for a --sample"
_COLUMNS = Columns(dict.fromkeys(("id", "text", "emotion", "contexts"), ()), ("id", "text", "contexts"))

_Key = tuple[str, ...]


@dataclass(frozen=True)
class _ZippedClip(Clip):
    """Read from the archive whenever it is needed, so that neither disk nor memory holds a second copy."""

    archive: zipfile.ZipFile = field(compare=False, repr=False)
    member: zipfile.ZipInfo = field(compare=False, repr=False)

    def open(self) -> IO[bytes]:
        if self.member.file_size > MAX_FILE_BYTES:
            raise InputError(f"{self.source!s} unpacks to over the limit of {MAX_FILE_BYTES >> 20} MiB")
        try:
            return io.BytesIO(self.archive.read(self.member))
        except DAMAGE as error:
            raise InputError(f"{self.source!s} is damaged or encrypted: {error}") from error


def fetched(may_download: bool) -> Path:
    """The folder of the training part in the Hub's cache."""
    remedy = "Give --pairs the folder of a local copy."
    if may_download:
        warnings.warn(f"{_SIZE}; they are downloaded now, unless they are cached", stacklevel=2)
    else:
        remedy = f"{_SIZE}; a dry run does not download them. {remedy}"
    patterns = [f"*{part}.zip" for part in PARTS] + ["*_flat.json*"]
    return download(REPOSITORY, remedy, allow_patterns=patterns, local_files_only=not may_download)


def read_release(path: Path, sample: int | None, seed: int) -> Pairs:
    """From a folder with the archives, packed or not, or from one archive. The tables lie beside them."""
    files = files_in(path) if path.is_dir() else [path, *sorted(path.parent.glob("*_flat.json*"))]
    parts = [part for part in PARTS if path.is_dir() or _is_of(part, path)]
    tables = {part: file for part in parts for file in files if _is_of(part, file, "flat")}
    if not tables:
        wanted = " or ".join(f"{part}_flat.jsonl" for part in parts or PARTS)
        raise InputError(
            f"{path} is not a copy of EmpathyEval, which has {wanted} beside the zip of that name; "
            "for pairs of your own, name their file"
        )
    clips = {_key(file.name): Clip(file.absolute()) for file in files if file.suffix.lower() == ".wav"}
    for file in files:
        if file.suffix.lower() == ".zip" and any(_is_of(part, file) for part in tables):
            clips = {**_clips_in(file), **clips}
    listed = [scene for part, table in tables.items() for scene in _scenes(table, PARTS[part], clips)]
    return Pairs(NAME, tuple(_usable(path, listed, sample, seed)))


def _key(name: str) -> _Key:
    """A name's words and numbers. Ids hold colons, for which tools on Windows write something else."""
    return tuple(re.findall(r"[a-z]+|[0-9]+", name.lower()))


def _is_of(part: str, file: Path, ending: str = "") -> bool:
    return _key(file.stem) == _key(f"{part} {ending}")


def _clips_in(file: Path) -> dict[_Key, Clip]:
    try:
        archive = zipfile.ZipFile(file)  # it closes with the last of its clips
    except DAMAGE as error:
        raise InputError(f"{file} is damaged, unfinished or not a zip archive: {error}") from error
    names = {member: re.split(r"[/\\]", member.filename)[-1] for member in archive.infolist()}
    return {
        _key(name): _ZippedClip(file / member.filename.lstrip("/"), archive, member)
        for member, name in names.items()
        if not name.startswith(".")
    }


def _scenes(path: Path, fault: str, clips: Mapping[_Key, Clip]) -> list[ContrastSet]:
    table = read_table(path, _COLUMNS)
    scenes, problems = [], table.problems
    for row in table.rows:
        try:
            id_, text = (_needed(row.values, name) for name in ("id", "text"))
            for mark, user_mark, emotion, context, words in _variants(row.values):
                user = clips.get(_key(f"{id_}_{user_mark}.wav"))
                instance = Instance(f"{id_}_{mark}", id_, text, emotion_named(emotion), context, audio=user)
                good, bad = (clips.get(_key(f"{instance.id}_{how}Para.wav")) for how in ("good", "bad"))
                where = f"{row.where} ({instance.id})"
                scenes.append(ContrastSet(where, instance, Reply(words, good), {fault: Reply(words, bad)}))
        except InputError as error:
            problems.append(f"{row.where}: {error}")
    if problems:
        raise listing("This is not the layout in which EmpathyEval is known", problems)
    return scenes


def _variants(row: Mapping[str, Any]) -> Iterator[tuple[str, str, str, str, str]]:
    """What follows the id in the names of the reply's and the user's clips; then emotion, context and reply."""
    contexts = row.get("contexts")
    if isinstance(contexts, list) and contexts and all(isinstance(one, Mapping) for one in contexts):
        emotion = _needed(row, "emotion")
        for at, one in enumerate(contexts, 1):
            context, words = as_text(one.get("context"), "context"), as_text(one.get("response"), "response")
            yield str(at), f"{at}_{emotion}", emotion, context, words
    elif isinstance(contexts, Mapping) and any(key.lower().endswith("_response") for key in contexts):
        given = {key.lower(): value for key, value in contexts.items()}
        for key, words in given.items():
            if (emotion := key.removesuffix("_response")) != key:
                yield emotion, emotion, emotion, as_text(given.get("context"), "context"), as_text(words, key)
    else:
        raise InputError(
            "`contexts` is neither a list of {context, response} nor {Context, <emotion>_response}"
        )


def _needed(row: Mapping[str, Any], name: str) -> str:
    if text := as_text(row.get(name), name):
        return text
    raise InputError(f"the row has no {name}")


def _usable(path: Path, listed: Sequence[ContrastSet], sample: int | None, seed: int) -> list[ContrastSet]:
    """The user cannot mend the release, so a pair without two readable clips is left out, with a warning."""
    whole = [scene for scene in listed if all(reply.audio for reply in scene.replies.values())]
    if not whole:
        raise InputError(
            f"{path} has no pair of clips such as {listed[0].instance.id}_goodPara.wav and …_badPara.wav; "
            "put EmpathyEval's zip archives beside its tables"
        )
    if lacking := len(listed) - len(whole):
        warnings.warn(f"{lacking:,} of {len(listed):,} pairs lack a clip, and are left out", stacklevel=2)
    scenes = sampled(whole, sample, seed)
    faults = {scene.where: str(why) for scene, why in unreadable(scenes)}
    if len(faults) == len(scenes):
        raise listing("No pair's clips can be read", list(faults.values()))
    if faults:
        first = next(iter(faults.values()))
        warnings.warn(
            f"left out {counted(len(faults), 'pair')} with an unreadable clip; {first}", stacklevel=2
        )
    return [scene for scene in scenes if scene.where not in faults]
