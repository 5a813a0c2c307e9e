"""Stage 5: all that ratings say about the judges of some results."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...ratings import scales
from ...ratings.matching import Rating, Ratings
from ...results import Result
from . import bias, concordance, correction, ranking, verdict
from .bias import Bias
from .concordance import Concordance
from .correction import Corrected
from .ranking import SystemPair
from .rated import OVERALL, JudgeScores, Rated, ids_on, in_force, judges_of, parts_of_overall, rated_replies
from .verdict import Verdict


@dataclass(frozen=True)
class Standing:
    """The systems' scores and order under one judge."""

    systems: list[Corrected]
    pairs: list[SystemPair]
    verdict: Verdict


@dataclass(frozen=True)
class JudgeFindings:
    concordance: Concordance
    without_score: int  # replies that people graded, and that the judge found invalid or failed on
    bias: list[Bias]
    standing: Standing


@dataclass(frozen=True)
class CriterionFindings:
    grades: tuple[str, ...]
    ratings: int
    replies: int
    people: Concordance
    constant_grade: str
    constant: Concordance
    judges: dict[str, JudgeFindings]


@dataclass(frozen=True)
class Agreement:
    raters: list[str]
    ratings: int  # grades: a rater gives one for each question about a reply
    replies: int  # that have any
    skips: int
    criteria: dict[str, CriterionFindings]
    overall: dict[str, Standing]  # by judge
    warnings: list[str]
    notes: list[str]


def analyse(ratings: Ratings, results: Sequence[Result]) -> Agreement:
    rows = in_force(ratings.rows)
    graded = [rating for rating in rows if rating.grade is not None]
    judges = judges_of(results, (rating.system for rating in graded))
    asked = [name for name in scales.SCALES if any(rating.criterion == name for rating in graded)]
    study = _Study(rows, results, asked)
    found: dict[str, dict[str, JudgeFindings]] = {criterion: {} for criterion in asked}
    for judge in judges:
        own = {
            name: study.findings(judge, name) for name in asked if judge.systems_on(name) or not judge.member
        }
        tables = bias.flagged([findings.bias for findings in own.values()])
        for (criterion, findings), table in zip(own.items(), tables, strict=True):
            found[criterion][judge.name] = replace(findings, bias=table)
    criteria = {name: _criterion(name, study.rated[name], found[name]) for name in asked}
    # Without voices or invalid replies, overall is content over again.
    differs = any(r.summary.speaks or any(item.valid is False for item in r.items) for r in results) or any(
        (rating.criterion, rating.grade) == ("validity", scales.INVALID) for rating in graded
    )
    overall = {j.name: study.standing(j, OVERALL) for j in judges if differs and study.systems(j, OVERALL)}
    return Agreement(
        raters=sorted({rating.rater for rating in graded}),
        ratings=len(graded),
        replies=len({(rating.system, rating.id) for rating in graded}),
        skips=len(rows) - len(graded),
        criteria=criteria,
        overall=overall,
        warnings=_warnings(criteria, overall),
        notes=[*ratings.notes, *_notes(graded, results, judges)],
    )


class _Study:
    def __init__(self, ratings: Sequence[Rating], results: Sequence[Result], asked: Sequence[str]) -> None:
        drawn, criteria = [rating for rating in ratings if rating.draw], [*asked, OVERALL]
        self.asked = set(asked)
        self.rated = {name: rated_replies(ratings, results, name) for name in criteria}
        self.drawn = {name: rated_replies(drawn, results, name) for name in criteria}
        self.samples = {result.name: correction.reached(drawn, result.name, result) for result in results}

    def systems(self, judge: JudgeScores, criterion: str) -> list[str]:
        """Those that the judge scored; on overall, only where people were asked all of its parts."""
        return [
            system
            for system in judge.systems_on(criterion)
            if criterion != OVERALL or self.asked.issuperset(parts_of_overall(judge.results[system]))
        ]

    def findings(self, judge: JudgeScores, criterion: str) -> JudgeFindings:
        graded = [reply for reply in self.rated[criterion] if reply.grades and reply.system in judge.results]
        scores = [(reply, judge.score(reply.system, reply.id, criterion)) for reply in graded]
        scored = [(reply, score) for reply, score in scores if score is not None]
        return JudgeFindings(
            concordance.with_judge(scored, criterion),
            len(graded) - len(scored),
            bias.measure(judge, scored, criterion),
            self.standing(judge, criterion),
        )

    def standing(self, judge: JudgeScores, criterion: str) -> Standing:
        rated, drawn, systems = self.rated[criterion], self.drawn[criterion], self.systems(judge, criterion)
        if not systems:
            why = f"Cannot tell: this judge did not score {criterion} in these results."
            return Standing([], [], Verdict("undecided", why))
        scores = [correction.correct(judge, s, criterion, rated, drawn, self.samples[s]) for s in systems]
        random = bool(drawn) and not any(isinstance(self.samples[system], str) for system in systems)
        sample = [reply for reply in (drawn if random else rated) if reply.system in systems]
        pairs = ranking.pairs_of(judge, criterion, sample, random=random)
        instances = min(len(ids_on(judge.results[system], criterion)) for system in systems)
        found = verdict.on_order(pairs, scores, instances, random=random)
        if criterion == "validity" and found.outcome == "undecided" and not any(p.untypical for p in pairs):
            found = verdict.on_validity(judge, sample, random=random) or found
        return Standing(scores, pairs, found)


def _criterion(name: str, rated: Sequence[Rated], judges: dict[str, JudgeFindings]) -> CriterionFindings:
    graded = [reply for reply in rated if reply.grades]
    return CriterionFindings(
        scales.grades(name),
        sum(len(reply.grades) for reply in graded),
        len(graded),
        concordance.among_people(graded, name),
        *concordance.with_constant(graded, name),
        judges,
    )


def _warnings(criteria: dict[str, CriterionFindings], overall: dict[str, Standing]) -> list[str]:
    judged = [(name, judge, found) for name, c in criteria.items() for judge, found in c.judges.items()]
    standings = [(OVERALL, *entry) for entry in overall.items()] + [(c, j, f.standing) for c, j, f in judged]
    warnings = [
        f"On {criterion}, {judge} and people rank the systems differently: {'; '.join(swaps)}."
        for criterion, judge, standing in standings
        if (swaps := ranking.disorder(standing.pairs))
    ]
    for criterion, judge, found in judged:
        rows = [row for row in found.bias if row.flagged]
        for row in rows:
            tangled = row.by == "length" and any(other.by == "system" for other in rows)
            caveat = " Systems differ in length, so these two biases may be one." if tangled else ""
            warnings.append(f"On {criterion}, {judge} {_biased(row)}.{caveat}")
    return warnings


def _biased(row: Bias) -> str:
    if row.by == bias.EVERYTHING:
        gap = row.gap.value or 0.0
        return f"scores {abs(gap):.2f} {'higher' if gap > 0 else 'lower'} than people on average"
    gap = row.beyond_others or 0.0
    replies = {
        "system": "{}",
        "emotion": "replies to {} users",
        "length": "replies of {}",
        "speaker": "replies to the speaker {}",
    }[row.by].format(row.level)
    return (
        f"is biased by {row.by}: measured against people, it scores {replies} {abs(gap):.2f} "
        f"{'higher' if gap > 0 else 'lower'} than the rest"
    )


def _notes(graded: Sequence[Rating], results: Sequence[Result], judges: Sequence[JudgeScores]) -> list[str]:
    notes = []
    if absent := sorted({rating.system for rating in graded} - {result.name for result in results}):
        notes.append(f"No result was given for {', '.join(absent)}: those ratings only compare the raters.")
    used = {result.name: system for judge in judges for system, result in judge.results.items()}
    if unused := [result.name for result in results if result.name not in used]:
        notes.append(f"Left out, since nobody rated them: {', '.join(unused)}.")
    notes += [
        f"{name} has the same replies as {system}, so it shares those ratings and is shown under that name."
        for name, system in used.items()
        if name != system
    ]
    notes += [f"{r.name} was scored on {r.summary.coverage}." for r in results if r.summary.n_left_out]
    if len({result.data.fingerprint for result in results if result.name in used}) > 1:
        notes.append("The results were scored on different data, so their scores may not be comparable.")
    return notes
