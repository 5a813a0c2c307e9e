"""Scenes, each with an apt reply and faulty ones, read from a file and checked in full before any judging."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from aeq_bench_dataset.errors import InputError, listing
from aeq_bench_dataset.files.audio import faults_of
from aeq_bench_dataset.files.columns import as_text, is_blank
from aeq_bench_dataset.files.tables import read_table
from aeq_bench_dataset.instance import Data, Instance
from aeq_bench_dataset.sources import own

from ..listening.mismatch import tokens
from ..replies import reading
from ..replies.reading import Reply
from ..runtime.cache import key_of

APT = "apt"
COLUMNS = replace(own.COLUMNS, aliases={**own.COLUMNS.aliases, "replies": ()}, required=("text", "replies"))
_FORM = f'write them as {{"{APT}": "…", "any name of a fault": "…"}}'


@dataclass(frozen=True)
class ContrastSet:
    where: str
    instance: Instance
    apt: Reply
    faults: Mapping[str, Reply]

    @property
    def replies(self) -> dict[str, Reply]:
        return {APT: self.apt, **self.faults}

    def stage(self, fault: str) -> str:
        """Two recordings are compared on delivery, unless their texts differ."""
        other = self.faults[fault]
        differ = self.apt.text and other.text and tokens(self.apt.text) != tokens(other.text)
        return "delivery" if self.apt.audio and other.audio and not differ else "content"


@dataclass(frozen=True)
class Pairs:
    name: str
    scenes: tuple[ContrastSet, ...]

    @property
    def fingerprint(self) -> str:
        """A hash of all that a judge reads or hears of them. Their order and ids do not change it."""
        return key_of(sorted(map(_content_of, self.scenes)))[:16]


def read_pairs(path: Path, sample: int | None, seed: int) -> Pairs:
    table = read_table(path, COLUMNS)
    scenes, problems = [], table.problems
    for number, row in enumerate(table.rows, 1):
        try:
            values = {**row.values, "id": as_text(row.values.get("id"), "id") or str(number)}
            replies = _replies(values.get("replies"), path.parent)
            scenes.append(
                ContrastSet(row.where, own.instance_of(values, path.parent), replies.pop(APT), replies)
            )
        except InputError as error:
            problems.append(f"{row.where}: {error}")
    scenes = scenes if problems else sampled(scenes, sample, seed)
    if problems := problems + [f"{scene.where}: {why}" for scene, why in unreadable(scenes)]:
        raise listing("The pairs cannot be used", problems)
    return Pairs(path.name, tuple(scenes))


def sampled(scenes: Sequence[ContrastSet], size: int | None, seed: int) -> list[ContrastSet]:
    """Ranked by a hash, so that a larger sample holds the smaller one and pays only for the rest."""
    ranked = sorted(range(len(scenes)), key=lambda at: key_of(seed, scenes[at].instance.id))
    return [scenes[at] for at in sorted(ranked[:size])]


def unreadable(scenes: Sequence[ContrastSet]) -> list[tuple[ContrastSet, InputError]]:
    clips = [(scene, reply.audio) for scene in scenes for reply in scene.replies.values() if reply.audio]
    faults = faults_of([clip for _, clip in clips])
    return [(scene, fault) for (scene, _), fault in zip(clips, faults, strict=True) if fault]


def _replies(cell: Any, folder: Path) -> dict[str, Reply]:
    """A blank reply is one that the scene lacks: as a fault it would be a pair won for nothing."""
    if not isinstance(cell, Mapping):
        found = "missing" if is_blank(cell) else f"a {type(cell).__name__}"
        raise InputError(f"the replies are {found}; {_FORM}")
    replies = {}
    for written, given in cell.items():
        name = as_text(written, "name of a fault").casefold()
        reply = _reply(name, given, folder)
        if not (reply.text or reply.audio):
            continue
        if not name or name in replies:
            raise InputError(f"the reply {written!r} needs a name of its own")
        replies[name] = reply
    if APT not in replies or len(replies) < 2:
        raise InputError(
            f"there is no {'faulty' if APT in replies else APT} reply among the replies; {_FORM}"
        )
    apt = replies[APT]
    for name, reply in replies.items():
        if bool(reply.audio) != bool(apt.audio) and tokens(reply.text) == tokens(apt.text):
            raise InputError(
                f"{APT} and {name} have the same words, and only one has audio; give it for both"
            )
    return replies


def _reply(name: str, given: Any, folder: Path) -> Reply:
    if not isinstance(given, Mapping):
        return Reply(as_text(given, f"{name} reply"))
    values = reading.COLUMNS.pick(given.items())
    if not values.keys() & {"text", "audio"}:
        raise InputError(f'the {name} reply has no "text" or "audio"; found {", ".join(map(repr, given))}')
    return reading.reply_of(values, folder)


def _content_of(scene: ContrastSet) -> str:
    asked = Data("", (replace(scene.instance, id="", group="", reference=""),))
    return key_of(asked.fingerprint, sorted((name, reply.hash) for name, reply in scene.replies.items()))
