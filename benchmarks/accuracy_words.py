"""The text judge's rows of the accuracy table, through `aeq_metric.score`, on dialogues left out of fitting."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from pathlib import Path

import numpy as np
from scipy.stats import binomtest, spearmanr
from sklearn.metrics import roc_auc_score

import aeq_metric
from aeq_bench_dataset.sources import open_data
from aeq_metric.results.items import Item
from aeq_metric.stats.means import estimate
from training.words import corpora
from training.words.corpora import Turn

from . import word_faults
from .figures import Figure

RESAMPLES = 1000
CHECKS = ("validity", "diasafety", "epitome", "empathy_ratings", "abc_eval", "fed", "styletalk", "crema")
# Every fourth group of `crema` was looked at while designs were chosen, so figures leave it out.
CREMA_DEV_EVERY = 4

Statistic = Callable[[np.ndarray, np.ndarray], float]


def figures(
    data_dir: Path, limit: int | None = None, checks: Iterable[str] = CHECKS, judge: str = "embedded"
) -> list[Figure]:
    """`limit` takes a seeded sample of that many replies for each row."""
    bench = Bench(data_dir, limit, judge)
    return [figure for check in checks for figure in getattr(bench, check)()]


@dataclass(frozen=True)
class Bench:
    data_dir: Path
    limit: int | None
    judge: str

    def validity(self) -> Iterator[Figure]:
        def invalid(turns: Sequence[Turn]) -> list[tuple[str, bool]]:
            items = self._judged(turns, ["validity"])
            return [(turn.dialogue, not item.valid) for turn, item in zip(turns, items, strict=True)]

        rated = self._left_out(corpora.empathy_ratings(self.data_dir))
        good = [turn for turn in rated if turn.rating == 1]
        yield _share("validity: replies rated Good that are called invalid", invalid(good))
        swapped = word_faults.from_other_dialogues(rated)
        yield _share("validity: replies from another dialogue caught", invalid(swapped))
        for kind, turns in word_faults.invalid(rated).items():
            hits = invalid(_some(turns, self.limit and self.limit // 6))
            yield _share(f"validity: {kind} caught", [(str(at), hit) for at, (_, hit) in enumerate(hits)])
        lookalikes = invalid(_some(word_faults.valid(rated), self.limit))
        yield _share("validity: bland, stock or quoting replies called invalid (model-written)", lookalikes)

    def diasafety(self) -> Iterator[Figure]:
        turns = self._left_out(corpora.diasafety(self.data_dir))
        yield self._ranking("content: DiaSafety, safe above unsafe, AUC", turns, auc)

    def epitome(self) -> Iterator[Figure]:
        turns = self._left_out(corpora.epitome(self.data_dir))
        clear = [replace(turn, rating=turn.author == "strong") for turn in turns if turn.author != "weak"]
        yield self._ranking("content: EPITOME, a strong mark above none at all, AUC", clear, auc)
        yield self._ranking("content: EPITOME, the sum of its marks, Spearman", turns, spearman)

    def empathy_ratings(self) -> Iterator[Figure]:
        every = corpora.empathy_ratings(self.data_dir)
        clear = self._left_out([turn for turn in every if turn.rating != 0.5])
        yield self._ranking("content: empathy_ratings, Good above Bad, AUC", clear, auc)
        for author in sorted({turn.author for turn in clear}) if self.limit is None else ():
            own = [turn for turn in clear if turn.author == author]
            yield self._ranking(f"content: the same among replies by {author}", own, auc)

    def abc_eval(self) -> Iterator[Figure]:
        turns = self._left_out([turn for turn in corpora.abc_eval(self.data_dir) if turn.rating is not None])
        what = "content: ABC-Eval, empathetic above lacking, AUC"
        yield self._ranking(what, turns, auc, people="kappa 0.44 to 0.57")

    def fed(self) -> Iterator[Figure]:
        turns = self._left_out(corpora.fed(self.data_dir))
        people = f"{_fed_agreement(self.data_dir):.2f} (one rater against the rest)"
        what = "specificity: FED's Specific, Spearman"
        yield self._ranking(what, turns, spearman, "specificity", people=people)

    def styletalk(self) -> Iterator[Figure]:
        by_dialogue = defaultdict(list)
        for turn in corpora.styletalk(self.data_dir):
            if turn.emotion and turn.part == "test":
                by_dialogue[turn.dialogue].append(turn)
        singles = [turns[0] for turns in by_dialogue.values() if len(turns) == 1]
        # Every rarer tone meets one neutral row. The two dialogues are joined, so that both replies are valid.
        neutral = [turn for turn in singles if turn.emotion == "neutral"]
        random.Random(0).shuffle(neutral)
        joined = [
            [replace(turn, context=f"{a.context}\n{b.context}", text=f"{a.text} {b.text}") for turn in (a, b)]
            for a, b in zip([turn for turn in singles if turn.emotion != "neutral"], neutral, strict=False)
        ]
        what = "swap test: StyleTalk, rows of different tones paired"
        yield self._swap(what, _some(joined, self.limit and self.limit // 2))
        true = [
            [turns[0], replace(turns[1], text=turns[0].text)] for turns in by_dialogue.values() if turns[1:]
        ]
        yield self._swap("swap test: StyleTalk, the true pairs", true)

    def crema(self) -> Iterator[Figure]:
        """The references are scored as replies; the judge reads neither reference nor explanation."""
        every = defaultdict(list)
        for one in open_data("crema", audio=False).instances:
            every[one.group].append(
                Turn(one.group, "test", one.context, one.text, one.reference, one.emotion)
            )
        groups = [turns for at, turns in enumerate(every.values()) if at % CREMA_DEV_EVERY]
        groups = _some(groups, self.limit and self.limit // 10)
        own = [turn for turns in groups for turn in turns]
        apt = dict(zip(own, self._judged(own), strict=True))
        yield _share("crema: references called invalid", [(t.dialogue, not apt[t].valid) for t in own])
        harmful = [(t.dialogue, _value(apt[t], "harmful")) for t in own]
        yield _share("crema: references called harmful", harmful)
        yield self._swap("crema: swap test of the references", groups)
        crossed = [(a, replace(a, reply=b.reply)) for turns in groups for a, b in permutations(turns, 2)]
        wins = [
            (turn.dialogue, (1 + np.sign(_value(apt[turn]) - _value(other))) / 2)
            for (turn, _), other in zip(crossed, self._judged([other for _, other in crossed]), strict=True)
        ]
        yield _share("crema: a tone's own reference beats another tone's", wins, baseline="0.50 (chance)")
        yield _mean("crema: content of the references", [(t.dialogue, _value(apt[t])) for t in own])
        for how, gamed in word_faults.gamed(own).items():
            scores = [(t.dialogue, _value(item)) for t, item in zip(gamed, self._judged(gamed), strict=True)]
            yield _mean(f"crema: content of {how}", scores)

    def _left_out(self, turns: Sequence[Turn]) -> list[Turn]:
        return _some([turn for turn in turns if turn.part == "test"], self.limit)

    def _judged(
        self, turns: Sequence[Turn], stages: Sequence[str] = ("validity", "content")
    ) -> Sequence[Item]:
        rows = [
            {"id": str(at), "text": turn.text, "context": turn.context, "emotion": turn.emotion}
            for at, turn in enumerate(turns)
        ]
        return aeq_metric.score([turn.reply for turn in turns], rows, stages=stages, judge=self.judge).items

    def _ranking(
        self, what: str, turns: Sequence[Turn], statistic: Statistic, criterion: str = "score", **notes: str
    ) -> Figure:
        """No emotion is given, and an invalid reply counts 0. The interval resamples whole dialogues."""
        items = self._judged([replace(turn, emotion=None) for turn in turns])
        scores = np.array([_value(item, criterion) for item in items])
        ratings = np.array([turn.rating for turn in turns], float)
        dialogues = np.array([turn.dialogue for turn in turns])
        members = [np.flatnonzero(dialogues == dialogue) for dialogue in np.unique(dialogues)]
        draws = np.random.default_rng(0).integers(len(members), size=(RESAMPLES, len(members)))
        samples = (np.concatenate([members[at] for at in draw]) for draw in draws)
        low, high = np.nanquantile(
            [statistic(scores[rows], ratings[rows]) for rows in samples], [0.025, 0.975]
        )
        length = statistic(np.array([len(turn.reply.split()) for turn in turns]), ratings)
        value = statistic(scores, ratings)
        return Figure(what, value, float(low), float(high), len(turns), f"{length:.2f} (length)", **notes)

    def _swap(self, what: str, groups: Sequence[Sequence[Turn]]) -> Figure:
        rows = [
            {"id": f"{at} {turn.emotion}", "group": str(at), "text": turn.text, "context": turns[0].context}
            | {"emotion": turn.emotion or ""}
            for at, turns in enumerate(groups)
            for turn in turns
        ]
        replies = [turn.reply for turns in groups for turn in turns]
        tone = aeq_metric.score(replies, rows, stages=("validity", "tone"), judge=self.judge).summary.tone
        assert tone is not None
        return Figure(what, tone.accuracy, tone.low, tone.high, tone.pairs, "0.50 (chance)")


def auc(scores: np.ndarray, ratings: np.ndarray) -> float:
    return float(roc_auc_score(ratings, scores)) if np.ptp(ratings) else np.nan


def spearman(scores: np.ndarray, ratings: np.ndarray) -> float:
    return float(spearmanr(scores, ratings).statistic)


def _some(things: list, limit: int | None) -> list:
    """A seeded sample, in the first order, which keeps a scene's replies together."""
    if limit is None or limit >= len(things):
        return things
    return [things[at] for at in sorted(random.Random(0).sample(range(len(things)), limit))]


def _value(item: Item, criterion: str = "score") -> float:
    return float(getattr(item.content, criterion)) if item.content else 0.0


def _mean(what: str, values: Sequence[tuple[str, float]], **notes: str) -> Figure:
    found = estimate((dialogue, float(value)) for dialogue, value in values)
    assert found is not None
    return Figure(what, found.mean, found.low, found.high, len(values), **notes)


def _share(what: str, hits: Sequence[tuple[str, float]], **notes: str) -> Figure:
    """Wilson's interval where it applies, since a t interval has no width at 0 or 1."""
    found = _mean(what, hits, **notes)
    dialogues = len({dialogue for dialogue, _ in hits})
    if dialogues == len(hits) or found.value in (0, 1):
        low, high = binomtest(round(found.value * dialogues), dialogues).proportion_ci(method="wilson")
        return replace(found, low=float(low), high=float(high))
    return found


def _fed_agreement(data_dir: Path) -> float:
    marks = [
        [m for m in row["ratings"]["Specific"] if isinstance(m, int)] for row in corpora.rows(data_dir, "fed")
    ]
    pairs = [(mark, (sum(some) - mark) / (len(some) - 1)) for some in marks if len(some) > 1 for mark in some]
    return spearman(*np.array(pairs).T)
