"""What people and each judge made of the replies, on one criterion at a time."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from ...ratings import scales
from ...ratings.matching import Rating
from ...ratings.sample import same_replies
from ...results import Result
from ...results.items import Item
from ...rubric import CONTENT_CRITERIA, DELIVERY_CRITERIA, DISCRIMINATION

# Not asked of people, but made from their answers as `Item.overall` is from a judge's.
OVERALL = "overall"
_BY_EAR = ("delivery", *DELIVERY_CRITERIA)


@dataclass(frozen=True)
class Rated:
    """One reply and its grades by rater. `worth` is their mean from 0 to 1, in which invalid counts 0."""

    system: str
    id: str
    group: str
    grades: Mapping[str, int]
    worth: float
    raters: int  # behind `worth`


@dataclass(frozen=True)
class JudgeScores:
    """A judge, or one member of a panel, with the results that it scored, by system."""

    name: str
    results: Mapping[str, Result]
    member: str | None = None

    def score(self, system: str, id_: str, criterion: str) -> float | None:
        """None where the criterion does not apply, or the judge failed."""
        result = self.results[system]
        if criterion == DISCRIMINATION.name:
            marks = [t.discrimination for t in result.tones if t.group == id_ and t.discrimination]
            found = [mark.panel.get(self.member) if self.member else mark.value for mark in marks]
            values = [value for value in found if value is not None]
            return fmean(values) if values else None
        own, panel = _verdict(result.by_id[id_], criterion)
        return panel.get(self.member) if self.member else own

    def worth(self, system: str, id_: str, criterion: str) -> float | None:
        """The score as it counts towards a system's mean: 0 for an invalid reply or an absent voice."""
        result = self.results[system]
        if criterion == OVERALL:
            parts = [self.worth(system, id_, part) for part in parts_of_overall(result)]
            return None if None in parts else fmean(part or 0.0 for part in parts)
        score = self.score(system, id_, criterion)
        if score is not None or criterion in ("validity", DISCRIMINATION.name):
            return score
        item = result.by_id[id_]
        voiceless = criterion in _BY_EAR and item.valid and not item.delivery
        return 0.0 if item.valid is False or (voiceless and "delivery" not in item.unscored) else None

    def systems_on(self, criterion: str) -> list[str]:
        """The systems to which the criterion applies, and which this judge scored on it."""
        asked = "content" if criterion == OVERALL else criterion
        found = []
        for system, result in self.results.items():
            ids = ids_on(result, criterion)
            if criterion in _BY_EAR and not result.summary.speaks:
                continue
            # A system whose every reply is invalid has no scores, and still a place in the ranking.
            hopeless = not self.member and all(item.valid is False for item in result.items)
            if hopeless or any(self.score(system, id_, asked) is not None for id_ in ids):
                found.append(system)
        return found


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
        judges += [JudgeScores(f"{m} (in {name})", by_system, m) for m in _members(by_system.values())]
    return judges


def rated_replies(ratings: Sequence[Rating], results: Sequence[Result], criterion: str) -> list[Rated]:
    """The replies that have a grade or a worth on the criterion, in an order that no file's order changes."""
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
            group = group_of.get(id_, id_)
            found.append(Rated(system, id_, group, dict(sorted(grades.items())), fmean(known), len(known)))
    return found


def _worth(given: Mapping[str, int], criterion: str, result: Result | None, id_: str) -> float | None:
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


def _verdict(item: Item, criterion: str) -> tuple[float | None, Mapping[str, float]]:
    if criterion == "validity":
        return (None if item.valid is None else float(item.valid)), item.validity_panel
    if criterion in ("content", "delivery"):
        stage = getattr(item, criterion)
        return (stage.score, stage.panel) if stage else (None, {})
    if criterion in (*CONTENT_CRITERIA, *DELIVERY_CRITERIA):
        return getattr(item.content if criterion in CONTENT_CRITERIA else item.delivery, criterion, None), {}
    mark = item.paper.get(criterion)
    return (mark.value, mark.panel) if mark else (None, {})


def _members(results: Iterable[Result]) -> list[str]:
    names: dict[str, float] = {}
    for item in (item for result in results for item in result.items):
        for criterion in ("validity", "content", "delivery", *item.paper):
            names.update(_verdict(item, criterion)[1])
    return list(names)
