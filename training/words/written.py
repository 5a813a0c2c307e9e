"""Reads the model-written examples in `training/written/`."""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path
from typing import Any

from .splits import part_of

FOLDER = Path(__file__).parents[1] / "written"


def rows(pattern: str) -> list[Any]:
    files = sorted(FOLDER.glob(pattern))
    return [json.loads(line) for file in files for line in file.read_text("utf-8").splitlines()]


@cache
def phrases() -> dict[str, Any]:
    return json.loads((FOLDER / "phrases.json").read_text("utf-8"))


@cache
def kinds(*, test: bool) -> dict[str, list[str]]:
    """Replies that need no scene, by kind."""
    found = {} if test else {kind: list(replies) for kind, replies in phrases()["kinds"].items()}
    for kind, reply in rows("kinds.jsonl"):
        if (part_of(reply) == "test") == test:
            found.setdefault(kind, []).append(reply)
    return found


@cache
def questions() -> list[list[str]]:
    return rows("questions.jsonl")


def echoes(*, test: bool) -> list[dict[str, str]]:
    return [echo for echo in rows("echoes.jsonl") if (part_of(echo["text"]) == "test") == test]
