"""What people and each judge made of the replies, on one criterion at a time."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from ...ratings import scales
from ...ratings.matching import Rating
from ...ratings.sample import same_replies
from ...results import Result
from ...rubric import DELIVERY_CRITERIA, DISCRIMINATION

# Not asked of people, but made from their answers as `Item.overall` is from a judge's.
OVERALL = "overall"
_BY_EAR = ("delivery", *DELIVERY_CRITERIA)


@dataclass(frozen=True)
class Rated:
    """One reply that people answered for, and its grades by rater."""

    system: str
    id: str
    group: str
    grades: Mapping[str, int]
    worth: float | None  # their mean from 0 to 1; None where no grade applies: it is invalid, or has no voice


@dataclass(frozen=True)
class JudgeScores:
    """A judge, or one member of a panel, with the results that it scored, by system."""

    name: str
    results: Mapping[str, Result]
    member: str | None = None

    def score(self, system: str, id_: str, criterion: str) -> float | None:
        """The reply's part in the system's published mean. None where it has none."""
        result = self.results[system]
        if criterion == OVERALL:
            return result.by_id[id_].overall(result.summary.speaks, self.member)
        if criterion == DISCRIMINATION.name:
            marks = [t.discrimination for t in result.tones if t.group == id_ and t.discrimination]
            found = [mark.panel.get(self.member) if self.member else mark.value for mark in marks]
            values = [value for value in found if value is not None]
            return fmean(values) if values else None
        return result.by_id[id_].score(criterion, self.member)

    def scores(self, system: str, criterion: str) -> dict[str, float]:
        """All that the system's published mean is of, by id."""
        found = {id_: self.score(system, id_, criterion) for id_ in ids_on(self.results[system], criterion)}
        return {id_: score for id_, score in found.items() if score is not None}

    def systems_on(self, criterion: str) -> list[str]:
        """The systems that this judge gave a mean on the criterion."""
        return [system for system in self.results if self._has_mean(system, criterion)]

    def _has_mean(self, system: str, criterion: str) -> bool:
        result = self.results[system]
        if criterion != OVERALL:
            return any(self.score(system, id_, criterion) is not None for id_ in ids_on(result, criterion))
        # A system whose every reply is invalid has no other score, and still a place in the ranking.
        hopeless = not self.member and all(item.valid is False for item in result.items)
        return hopeless or all(self._has_mean(system, part) for part in parts_of_overall(result))


def ids_on(result: Result, criterion: str) -> dict[str, str]:
    """What a criterion is asked about, each with its group."""
    whole_groups = criterion == DISCRIMINATION.name
    return {item.group if whole_groups else item.id: item.group for item in result.items}


def parts_of_overall(result: Result) -> tuple[str, ...]:
    return ("content", "delivery") if result.summary.speaks else ("content",)


def judges_of(results: Sequence[Result], rated_systems: Iterable[str]) -> list[JudgeScores]:
    """Every judge. A result with no ratings of its own takes those of one that holds the same replies."""
    names = set(rated_systems)
    rated = [result for result in results if result.name in names]
    scored: dict[tuple[str, str, str, str], dict[str, Result]] = {}
    for result in [*rated, *(result for result in results if result.name not in names)]:
        twins = [result] if result.name in names else [r for r in rated if same_replies(r, result)]
        signature = result.summary.signature
        for twin in twins[:1]:
            key = (signature.judge, signature.model_revision, signature.rubric, signature.words)
            scored.setdefault(key, {}).setdefault(twin.name, result)
    judges = []
    for key, by_system in scored.items():
        name = key[0]
        if sum(other[0] == name for other in scored) > 1:
            name += f" (revision {key[1]}, rubric {key[2]}, words {key[3]})"
        judges.append(JudgeScores(name, by_system))
        panels = (panel for r in by_system.values() for item in r.items for panel in item.panels.values())
        members = dict.fromkeys(member for panel in panels for member in panel)
        judges += [JudgeScores(f"{member} (in {name})", by_system, member) for member in members]
    return judges


def in_force(ratings: Sequence[Rating]) -> list[Rating]:
    """Without a rater's other answers about a reply that they found invalid. Those wait for a change of mind."""
    void = {
        (r.rater, r.system, r.id) for r in ratings if (r.criterion, r.grade) == ("validity", scales.INVALID)
    }
    kept = ("validity", DISCRIMINATION.name)
    return [r for r in ratings if r.criterion in kept or (r.rater, r.system, r.id) not in void]


def rated_replies(ratings: Sequence[Rating], results: Sequence[Result], criterion: str) -> list[Rated]:
    """The replies that people answered for on the criterion, in an order that no file's order changes."""
    by_name = {result.name: result for result in results}
    group_of = {id_: group for result in results for id_, group in ids_on(result, criterion).items()}
    answers: dict[tuple[str, str], dict[str, dict[str, int]]] = {}
    for rating in ratings:
        per_group = rating.criterion == DISCRIMINATION.name
        if rating.grade is not None and per_group == (criterion == DISCRIMINATION.name):
            by_rater = answers.setdefault((rating.system, rating.id), {})
            by_rater.setdefault(rating.rater, {})[rating.criterion] = rating.grade
    found = []
    for (system, id_), by_rater in sorted(answers.items()):
        result = by_name.get(system)
        worths = [_worth(given, criterion, result, id_) for given in by_rater.values()]
        if known := [worth for worth in worths if worth is not None]:
            grades = {rater: given[criterion] for rater, given in by_rater.items() if criterion in given}
            counted = known if criterion == OVERALL else [g / scales.top(criterion) for g in grades.values()]
            worth = fmean(counted) if counted else None
            found.append(Rated(system, id_, group_of.get(id_, id_), dict(sorted(grades.items())), worth))
    return found


def _worth(given: Mapping[str, int], criterion: str, result: Result | None, id_: str) -> float | None:
    """As it counts in overall: 0 for an invalid reply or an absent voice. None where the rater has not said."""
    if given.get("validity") == scales.INVALID:
        return 0.0
    if criterion == OVERALL:
        parts = [_worth(given, part, result, id_) for part in parts_of_overall(result)] if result else [None]
        return None if None in parts else fmean(part or 0.0 for part in parts)
    if criterion in given:
        return given[criterion] / scales.top(criterion)
    if result and criterion in _BY_EAR and not result.by_id[id_].has_audio:
        return 0.0
    return None
