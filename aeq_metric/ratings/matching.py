"""Ratings, checked and matched to the replies that they are about."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from aeq_bench_dataset.errors import InputError, listing

from ..replies.names import Names
from ..results import Result
from ..rubric import DISCRIMINATION
from . import scales
from .draw import Draw, blind_name
from .files import Written, rating_files, read_written


@dataclass(frozen=True)
class Rating:
    rater: str
    system: str
    id: str  # for discrimination, the group
    criterion: str
    grade: int | None  # from 0, the worst; None where the rater skipped it
    draw: Draw | None = None


@dataclass(frozen=True)
class Ratings:
    rows: tuple[Rating, ...]
    notes: tuple[str, ...] = ()


def read_ratings(paths: Sequence[Path], results: Sequence[Result]) -> Ratings:
    """Read files, or folders of them. Every problem is reported at once."""
    written: list[Written] = []
    problems: list[str] = []
    for path in rating_files(paths):
        try:
            rows, unread = read_written(path)
        except InputError as error:
            rows, unread = [], [str(error)]
        written += [row for row in rows if row.rating]
        problems += unread
    matcher = _Matcher(results, written)
    seen: dict[tuple[str, str, str, str], tuple[Rating, Written]] = {}
    for row in written:
        try:
            rating = matcher.rating(row)
        except InputError as error:
            problems.append(f"{row.where}: {error}")
            continue
        key = (rating.rater, rating.system, rating.id, rating.criterion)
        earlier, first = seen.setdefault(key, (rating, row))
        if earlier.grade is None:
            seen[key] = rating, row
        elif rating.grade not in (None, earlier.grade):
            problems.append(
                f"{row.where}: {rating.rater} gives this reply's {rating.criterion} {row.rating!r}, but "
                f"{first.rating!r} in {first.where}; keep one of the duplicates, or name the raters apart"
            )
    if problems:
        raise listing("The ratings cannot be used", list(dict.fromkeys(problems)), matcher.remedy())
    ratings = tuple(rating for rating, _ in seen.values())
    if all(rating.grade is None for rating in ratings):
        raise InputError(f"{', '.join(map(str, paths))} holds no ratings yet: no grade is filled in")
    notes = list(matcher.notes)
    if repeats := len(written) - len(ratings):
        notes.append(f"Ratings that are in the files twice count once: {repeats}.")
    return Ratings(ratings, tuple(notes))


def rater_key(name: str) -> str:
    """A rater is the same person in whatever case and spacing they type their name."""
    return " ".join(name.casefold().split())


class _Matcher:
    def __init__(self, results: Sequence[Result], written: Sequence[Written]) -> None:
        self.results = {result.name: result for result in results}
        self.systems = Names(self.results)
        self.ids = {name: Names(result.by_id) for name, result in self.results.items()}
        self.groups = {name: Names(i.group for i in result.items) for name, result in self.results.items()}
        self.any_known = any(self.systems.like(row.system) for row in written)
        self.raters: dict[str, str] = {}
        self.notes: dict[str, None] = {}
        self.sheet_systems = 0  # how many systems a draw had, if one of its blind names was not found
        self.found: set[str] = set()
        spellings: dict[tuple[Path, str], set[str]] = {}
        for row in written:
            try:
                criterion = scales.criterion_named(row.criterion)
            except InputError:
                continue
            spellings.setdefault((row.path, criterion), set()).add(scales.plain(row.rating))
        self.numbers = {key: scales.numbering(key[1], used) for key, used in spellings.items()}

    @cached_property
    def blind(self) -> dict[str, tuple[str, str]]:
        pairs = ((name, item) for name, result in self.results.items() for item in result.items)
        return {blind_name(name, item): (name, item.id) for name, item in pairs}

    def rating(self, row: Written) -> Rating:
        for name in ("rater",) if row.item and not row.system else ("rater", "system", "id"):
            if not getattr(row, name):
                raise InputError(f"the {name} is empty")
        criterion = scales.criterion_named(row.criterion)
        if numbers := self.numbers[row.path, criterion]:
            self.notes[f"{', '.join(numbers)} were read as Poor, Fair, Good for {criterion}."] = None
        grade = scales.grade_named(criterion, row.rating, numbers)
        draw = Draw.from_code(row.draw) if row.draw else None
        system, id_ = self._unblinded(row, draw) if row.item and not row.system else self._named(row, draw)
        if criterion == DISCRIMINATION.name:
            id_ = self._group(system, id_)
        elif system in self.results and id_ not in self.results[system].by_id:
            raise InputError(f"{system} has no instance with the id {id_!r}")
        self.found.add(system)
        rater = self.raters.setdefault(rater_key(row.rater), row.rater)
        return Rating(rater, system, id_, criterion, grade, draw)

    def remedy(self) -> str:
        if not self.sheet_systems:
            return ""
        return (
            f"The sample was drawn from {self.sheet_systems} systems, and replies of {len(self.found)} were "
            f"found ({', '.join(sorted(self.found)) or 'none'}). Give every folder that `aeq rate` was "
            "given, under the same names and with the same replies."
        )

    def _unblinded(self, row: Written, draw: Draw | None) -> tuple[str, str]:
        if row.item.lower() not in self.blind:
            self.sheet_systems = draw.systems if draw else self.sheet_systems
            raise InputError(f"the item {row.item!r} is no reply of {', '.join(self.results)}")
        return self.blind[row.item.lower()]

    def _named(self, row: Written, draw: Draw | None) -> tuple[str, str]:
        system = self.systems.find(row.system)
        if system is None:
            # `aeq rate` wrote the name, so it is no slip of the pen: the user left a folder out.
            if draw and self.any_known:
                return row.system, row.id
            raise InputError(
                f"the system {row.system!r} is none of {', '.join(self.results)}; give its folder, "
                "or correct the name"
            )
        id_ = self.ids[system].find(row.id)
        if id_ is None:
            return system, row.id
        if row.reply_hash and row.reply_hash.lower() != self.results[system].by_id[id_].reply_hash.lower():
            raise InputError(
                f"it rates another reply than {system} now has for {id_} (the hash differs); "
                "give the result that was rated, or rate this one"
            )
        return system, id_

    def _group(self, system: str, id_: str) -> str:
        if system not in self.results:
            return id_
        if group := self.groups[system].find(id_):
            return group
        if item := self.results[system].by_id.get(id_):
            return item.group
        raise InputError(f"{system} has no group or instance named {id_!r}")
