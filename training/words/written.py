"""Reads the model-written examples in `training/written/`."""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from .exchanges import Turn, part_of

FOLDER = Path(__file__).parents[1] / "written"


@dataclass(frozen=True)
class Written:
    """A reply, and what its writer meant it to be. Raters never saw that."""

    turn: Turn
    kind: str
    strategy: str | None = None


def rows(name: str) -> list[Any]:
    return [json.loads(line) for line in (FOLDER / f"{name}.jsonl").read_text("utf-8").splitlines()]


def topics() -> list[str]:
    return sorted(file.stem for file in FOLDER.glob("scenes/*.jsonl"))


def scenes(topic: str) -> list[list[Written]]:
    def written(row: dict[str, Any], kind: str, tone: str | None, reply: str, *strategy: str) -> Written:
        context, text, role = (row.get(name, "") for name in ("context", "text", "role"))
        return Written(Turn(text or context, context, text, reply, tone, role), kind, *strategy)

    return [[written(row, *reply) for reply in row["replies"]] for row in rows(f"scenes/{topic}")]


@cache
def phrases() -> dict[str, Any]:
    return json.loads((FOLDER / "phrases.json").read_text("utf-8"))


@cache
def kinds(*, test: bool) -> dict[str, list[str]]:
    """Replies that need no scene, by kind."""
    found = {} if test else {kind: list(replies) for kind, replies in phrases()["kinds"].items()}
    for kind, reply in rows("kinds"):
        if (part_of(reply) == "test") == test:
            found.setdefault(kind, []).append(reply)
    return found


@cache
def questions() -> list[list[str]]:
    return rows("questions")


def echoes(*, test: bool) -> list[dict[str, str]]:
    return [echo for echo in rows("echoes") if (part_of(echo["text"]) == "test") == test]
