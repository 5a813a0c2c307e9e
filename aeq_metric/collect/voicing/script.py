"""What is to be spoken: each situation in each tone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import aeq_bench_dataset
from aeq_bench_dataset.errors import InputError, listing
from aeq_bench_dataset.files.audio import faults_of
from aeq_bench_dataset.files.columns import as_text
from aeq_bench_dataset.files.tables import read_table
from aeq_bench_dataset.instance import Instance, emotion_named
from aeq_bench_dataset.sources import own

from ...runtime.cache import key_of

STARTER = "starter"
STARTER_FILE = Path(aeq_bench_dataset.__file__).parent / "starter" / "customer-service.csv"
NEUTRAL = "neutral"


@dataclass(frozen=True)
class Line:
    """A situation in one tone."""

    instance: Instance
    tone: str  # in the user's own word, such as "frustrated", where the instance has "angry"

    @property
    def file(self) -> str:
        """Named by what is spoken, so that an edit costs only its own clips, and contexts share theirs."""
        return f"audio/{key_of(self.instance.text, self.tone)[:16]}.wav"


def situations_in(path: Path) -> list[Line]:
    """Each with its own tone, or with none. A row without an id is numbered."""
    table = read_table(path, replace(own.COLUMNS, required=("text",)))
    problems, first_at, lines = table.problems, dict[str, str](), []
    for number, row in enumerate(table.rows, 1):
        try:
            id_ = as_text(row.values.get("id"), "id") or f"row{number}"
            instance = own.instance_of({**row.values, "id": id_, "audio": None}, path.parent)
        except InputError as error:
            problems.append(f"{row.where}: {error}")
            continue
        if first_at.setdefault(id_, row.where) != row.where:
            problems.append(f"{row.where}: duplicate id {id_!r}, first at {first_at[id_]}")
        problems += [f"{row.where}: {fault}" for fault in faults_of(instance.clips) if fault]
        lines.append(Line(instance, as_text(row.values.get("emotion"), "emotion").lower()))
    if problems:
        raise listing("The situations cannot be used", problems)
    return lines


def tones_named(written: str) -> list[str]:
    tones = list(dict.fromkeys(filter(None, (tone.strip().lower() for tone in written.split(",")))))
    if not tones:
        raise InputError("--tones names no tone; write it like angry,sad,neutral")
    first_as: dict[str, str] = {}
    for tone in tones:
        if (first := first_as.setdefault(emotion_named(tone), tone)) != tone:
            raise InputError(f"--tones: {first} and {tone} are read as one tone; keep one, or reword one")
    return tones


def script_of(situations: Sequence[Line], tones: Sequence[str], default: Sequence[str]) -> list[Line]:
    """Every situation in each of `tones`. With none, in its own tone, or else in each of `default`."""
    lines: dict[tuple[object, ...], Line] = {}
    for situation in situations:
        given = situation.instance
        for tone in tones or ([situation.tone] if situation.tone else default):
            emotion = emotion_named(tone)
            spoken = replace(
                given, id=f"{given.id}_{emotion.replace(' ', '_')}", emotion=emotion, listener_share=None
            )
            if given.emotion not in (None, emotion):  # these two were written for another tone
                spoken = replace(spoken, explanation="", reference="")
            # Rows that differ in tone alone are one situation, and each gives its own tone's line.
            key = (given.group, given.text, given.situation, given.role, emotion)
            if key not in lines or given.emotion == emotion:
                lines[key] = Line(spoken, tone)
    ids = [line.instance.id for line in lines.values()]
    if len(set(ids)) < len(ids):
        raise InputError(f"two situations would get the id {max(ids, key=ids.count)!r}; rename one")
    return list(lines.values())
