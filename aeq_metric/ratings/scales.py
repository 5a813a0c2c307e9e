"""The rubric's scales as ordered grades, numbered from 0, and the ways in which people write them."""

from __future__ import annotations

import math
import re
from collections.abc import Collection
from functools import cache

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.files.columns import as_number

from ..rubric import CRITERIA, DISCRIMINATION, PAPER_SCALES, STAGES

SCALES = {**STAGES, **CRITERIA, **PAPER_SCALES, DISCRIMINATION.name: DISCRIMINATION}
SKIPPED = "Skipped"
INVALID = 0  # the grade of validity that makes the other questions void

_NO_GRADE = {"", "skip", "skipped", "na", "n/a", "-", "."}
_VALIDITY = {
    **dict.fromkeys(("no", "n", "false", "0", "poor", "not valid"), 0),
    **dict.fromkeys(("yes", "y", "true", "1", "good"), 1),
}
# The two ways to write Poor, Fair and Good as numbers. A 1 means another grade in each.
_NUMBERINGS = (("0", "0.5", "1"), ("1", "2", "3"))


@cache
def grades(criterion: str) -> tuple[str, ...]:
    """The labels, worst first. Levels of one value, as modality reliance has, are one grade."""
    by_value: dict[float, list[str]] = {}
    for level in SCALES[criterion].levels:
        by_value.setdefault(level.value, []).append(level.label)
    return tuple(" or ".join(labels) for labels in by_value.values())


def top(criterion: str) -> int:
    return len(grades(criterion)) - 1


def nearest_grade(criterion: str, score: float) -> int:
    return min(top(criterion), max(0, math.floor(score * top(criterion) + 0.5)))


def criterion_named(written: str) -> str:
    name = re.sub(r"[\W_]+", "_", written.casefold()).strip("_")
    if name not in SCALES:
        raise InputError(f"the criterion is {written!r}; use one of {', '.join(SCALES)}")
    return name


def plain(written: str) -> str:
    """A rating in lower case, with a number in its shortest form: "3,0" is "3"."""
    try:
        number = as_number(written, "rating")
    except InputError:
        number = None
    return " ".join(written.casefold().split()) if number is None else f"{number:g}"


def numbering(criterion: str, written: Collection[str]) -> tuple[str, ...]:
    """The numbers that stand for Poor, Fair and Good, where a file's `plain` ratings leave no doubt."""
    if grades(criterion) != grades("content"):
        return ()
    used = set(written) - _NO_GRADE
    matching = [numbers for numbers in _NUMBERINGS if used <= set(numbers)]
    return matching[0] if len(matching) == 1 else ()


def grade_named(criterion: str, written: str, numbers: tuple[str, ...] = ()) -> int | None:
    """The grade that a rating stands for; None where the rater gave none."""
    text, scale = plain(written), SCALES[criterion]
    if text in _NO_GRADE:
        return None
    if level := scale.level(text):
        return nearest_grade(criterion, level.value)
    if text in numbers:
        return numbers.index(text)
    if criterion == "validity" and text in _VALIDITY:
        return _VALIDITY[text]
    labels = ", ".join(level.label for level in scale.levels)
    raise InputError(f"the {criterion} rating is {written[:40]!r}; use one of {labels}, or leave it empty")


def is_grade(criterion: str, cell: object) -> bool:
    text = plain(str(cell))
    return bool(SCALES[criterion].level(text)) or any(text in numbers for numbers in _NUMBERINGS)
