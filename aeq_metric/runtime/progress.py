"""Asking a judge, while telling whoever is watching how far it has got."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

# Called with the stage, how many of its questions are answered, and how many there are.
Progress = Callable[[str, int, int], None]

Key = TypeVar("Key")
Question = TypeVar("Question")
Answer = TypeVar("Answer")


def answers(
    stage: str,
    ask: Callable[[Sequence[Question]], Iterable[Answer]],
    questions: Mapping[Key, Question],
    progress: Progress | None,
) -> dict[Key, Answer]:
    """The answers under their questions' keys. With no questions, nothing is asked or loaded."""
    found: dict[Key, Answer] = {}
    if not questions:
        return found
    report = progress or (lambda *_: None)
    report(stage, 0, len(questions))
    for key, answer in zip(questions, ask(list(questions.values())), strict=True):
        found[key] = answer
        report(stage, len(found), len(questions))
    return found
