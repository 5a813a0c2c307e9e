"""What a reader must know before trusting the figures side by side."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import combinations
from typing import Any

from ..results import Result
from .differences import shared_ids

# Systems are expected to differ in this; any other setting could explain a difference between them.
UNDER_TEST = "model"


def notes(results: Sequence[Result]) -> list[str]:
    """Each note of the summaries once, with the systems it is about unless that is all of them."""
    about: dict[str, list[str]] = {}
    for result in results:
        for note in dict.fromkeys(result.summary.notes):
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
    if differing := _differing({name: {**run, UNDER_TEST: None} for name, run in runs.items()}):
        found.append(f"The replies were collected with different settings. {differing}")
    if len({result.summary.speaks for result in results}) > 1:
        silent = ", ".join(result.name for result in results if not result.summary.speaks)
        found.append(
            f"Text only: {silent}. There, overall is content alone, and it is not ranked against an "
            "overall that includes delivery."
        )
    return [*found, *_overlaps(results)]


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
