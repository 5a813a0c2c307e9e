"""What a reader must know before trusting the figures side by side."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import combinations
from typing import Any

from aeq_bench_dataset.sources import crema

from ..results import Result
from ..results.waiting import concurrency
from ..runtime.english import counted
from .differences import shared_ids

# Systems are expected to differ in this; any other setting could explain a difference between them.
UNDER_TEST = ("model", "source", "weights")
SCENE = ("context", "history", "explanation", "reference", "role")
IDS_SHOWN = 3


def notes(
    results: Sequence[Result], of: Callable[[Result], Iterable[str]] = lambda result: result.summary.notes
) -> list[str]:
    """Each note once, with the systems it is about unless that is all of them."""
    about: dict[str, list[str]] = {}
    for result in results:
        for note in dict.fromkeys(of(result)):
            about.setdefault(note, []).append(result.name)
    return [
        note if len(names) == len(results) else f"{', '.join(names)}: {note}" for note, names in about.items()
    ]


def cautions(results: Sequence[Result]) -> list[str]:
    signatures = {result.name: asdict(result.summary.signature) for result in results}
    runs = {result.name: result.summary.run for result in results if result.summary.run}
    found = []
    if differing := _differing(signatures):
        found.append(f"The signatures differ, so these scores were not made in the same way. {differing}")
    if differing := _differing({name: run | dict.fromkeys(UNDER_TEST) for name, run in runs.items()}):
        found.append(f"The replies were collected with different settings. {differing}")
    at_once = {r.name: {"concurrency": concurrency(r.summary.latency)} for r in results if r.summary.latency}
    if differing := _differing(at_once):
        found.append(f"Latency was measured under different loads. {differing}")
    if len({result.summary.speaks for result in results}) > 1:
        silent = ", ".join(result.name for result in results if not result.summary.speaks)
        found.append(
            f"Text only: {silent}. There, overall is content alone, and it is not ranked against an "
            "overall that includes delivery."
        )
    versions: dict[str, Result] = {}
    for result in results:
        versions.setdefault(result.data.fingerprint, result)
    for pair in combinations(versions.values(), 2):
        found += scene_changes(*pair)
    return [*found, *_overlaps(results)]


def scene_changes(first: Result, second: Result) -> list[str]:
    """Where the two have the same utterance in the same tone, but another scene around it."""
    changed: dict[str, list[str]] = {}
    for one in first.data.instances:
        other = second.data.by_id.get(one.id)
        if other and (one.text, one.emotion) == (other.text, other.emotion):
            ours, theirs = one.without_audio(), other.without_audio()
            if parts := [part for part in SCENE if ours.get(part) != theirs.get(part)]:
                changed[one.id] = parts
    if not changed:
        return []
    counts = {part: sum(part in parts for parts in changed.values()) for part in SCENE}
    where = ", ".join(f"the {part} in {count}" for part, count in counts.items() if count)
    ids = ", ".join(list(changed)[:IDS_SHOWN]) + (", …" if len(changed) > IDS_SHOWN else "")
    sentence = (
        f"The scenes of {first.name} and {second.name} differ in {counted(len(changed), 'instance')} ({ids}): "
        f"{where}."
    )
    revisions = [crema.revision_of(result.data) for result in (first, second)]
    if all(revisions) and revisions[0] != revisions[1]:
        sentence += (
            f" They are crema's revisions {' and '.join(map(str, revisions))}; `--revision` chooses one."
        )
    return [sentence]


def _differing(settings: Mapping[str, Mapping[str, Any]]) -> str:
    sentences = []
    for key in dict.fromkeys(key for own in settings.values() for key in own):
        users: dict[str, list[str]] = {}
        for name, own in settings.items():
            value = own.get(key)
            shown = "not set" if value is None else json.dumps(value, ensure_ascii=False, sort_keys=True)
            users.setdefault(shown, []).append(name)
        if len(users) > 1:
            values = " against ".join(f"{shown} ({', '.join(names)})" for shown, names in users.items())
            sentences.append(f"{key}: {values}.")
    return " ".join(sentences)


def _overlaps(results: Sequence[Result]) -> Iterator[str]:
    for first, second in combinations(results, 2):
        shared, sizes = len(shared_ids(first, second)), (len(first.items), len(second.items))
        if shared < max(sizes):
            yield (
                f"{first.name} and {second.name} share {shared} of their {sizes[0]} and {sizes[1]} "
                "instances; only shared ones are paired."
            )
