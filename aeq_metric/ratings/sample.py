"""The blind sample that people rate, on the page or on a sheet."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.files.audio import Clip, pcm_wav
from aeq_bench_dataset.instance import Data, Instance

from ..results import Result
from ..results.items import Item
from ..rubric import CONTENT_CRITERIA, CRITERIA, DELIVERY_CRITERIA, HARM, PAPER_SCALES, STAGES, Scale
from .draw import Draw, blind_name, frame_of

_POINTS = {
    "content": (*(CRITERIA[name] for name in CONTENT_CRITERIA), HARM),
    "delivery": tuple(CRITERIA[name] for name in DELIVERY_CRITERIA),
}


@dataclass(frozen=True)
class Task:
    """One reply to rate. Of these fields, a rater may see the name, the instance and the reply itself."""

    name: str
    system: str
    instance: Instance
    item: Item
    scales: tuple[Scale, ...]

    @property
    def tone_in_words(self) -> str:
        """The user's tone, where there is no recording to hear it from."""
        return "" if self.instance.audio else self.instance.emotion or ""


@dataclass(frozen=True)
class Sample:
    draw: Draw
    results: tuple[Result, ...]
    ids: tuple[str, ...]
    scales: tuple[Scale, ...]

    @cached_property
    def replies(self) -> dict[str, tuple[str, Item]]:
        """Every reply that a sample of any size could hold, with its system, by blind name."""
        return {blind_name(r.name, item): (r.name, item) for r in self.results for item in r.items}

    def tasks(self, rater: str = "") -> list[Task]:
        """All systems' replies to one instance after another. The systems' order differs by rater."""
        by_name = {result.name: result for result in self.results}
        tasks = []
        for id_ in self.ids:
            for system in self.draw.shuffled(list(by_name), id_, rater):
                item = by_name[system].by_id[id_]
                asked = tuple(scale for scale in self.scales if item.has_audio or not scale.heard)
                tasks.append(Task(blind_name(system, item), system, self._instances[id_], item, asked))
        return tasks

    @cached_property
    def _instances(self) -> dict[str, Instance]:
        """The same for every system, with the user's recording if any result has it."""
        return {
            id_: max((result.data.by_id[id_] for result in self.results), key=lambda i: i.audio is not None)
            for id_ in self.ids
        }


def draw_sample(results: Sequence[Result], size: int, seed: int = 0, scales: Sequence[str] = ()) -> Sample:
    """`size` instances, or all if there are fewer. `scales` are the paper's, asked after the three stages."""
    if unknown := [name for name in scales if name not in PAPER_SCALES]:
        raise InputError(f"there is no scale {unknown[0]!r}; use {', '.join(PAPER_SCALES)}")
    systems: list[Result] = []
    for result in results:
        if frame_of(result.data) != frame_of(results[0].data):
            raise InputError(
                f"{result.name} and {results[0].name} were scored on different instances, and a sample needs "
                "every system's reply to each; score them on the same data"
            )
        if any(item.delivery and not item.audio for item in result.items):
            raise InputError(
                f"{result.name} lacks its replies' audio; copy its clips folder, or score it again"
            )
        # The same replies under a second judge are rated once.
        if not any(
            same_replies(result, s) and result.summary.signature != s.summary.signature for s in systems
        ):
            systems.append(result)
    draw = Draw.of(systems, seed)
    asked = (*STAGES.values(), *(PAPER_SCALES[name] for name in dict.fromkeys(scales)))
    speaks = any(item.has_audio for result in systems for item in result.items)
    ids = tuple(draw.order(results[0].data)[:size])
    return Sample(draw, tuple(systems), ids, tuple(scale for scale in asked if speaks or not scale.heard))


def with_recordings(result: Result, data: Data) -> Result:
    """Scoring needs no recordings of the users, so a result may lack them; `data` is where they are."""
    instances = []
    for instance in result.data.instances:
        found = data.by_id.get(instance.id)
        if found is None or (found.text, found.emotion) != (instance.text, instance.emotion):
            raise InputError(f"{result.name} was scored on other data: {data.name} has no such {instance.id}")
        instances.append(replace(instance, audio=found.audio or instance.audio))
    return replace(result, data=Data(result.data.name, tuple(instances)))


def points_of(scale: Scale) -> list[Scale]:
    """What a model judge is asked under this question, for a rater to weigh too."""
    return list(_POINTS.get(scale.name, ()))


def blind_wav(clip: Clip | None) -> bytes | None:
    """The sound at its own level, without the format and tags that can tell whose it is. None if empty."""
    try:
        samples, rate = clip.decode() if clip else (np.zeros(0, np.float32), 0)
    except InputError:
        return None
    samples = np.nan_to_num(samples, posinf=0, neginf=0)
    return pcm_wav(samples / max(1.0, float(np.abs(samples).max())), rate) if len(samples) else None


def same_replies(one: Result, other: Result) -> bool:
    hashes = [{item.id: item.reply_hash for item in result.items} for result in (one, other)]
    return hashes[0] == hashes[1]
