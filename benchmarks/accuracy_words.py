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
from training.words.exchanges import Part, Turn

from . import unseen_corpora, word_faults
from .figures import Figure

RESAMPLES = 1000
# Replies that people clearly liked or did not. Only the last three corpora have a part that is fitted on.
RATED = {
    **{name: getattr(unseen_corpora, name) for name in ("emobench", "pair", "coherence", "lee", "crisis")},
    **{name: getattr(corpora, name) for name in ("empathy_ratings", "abc_eval", "diasafety")},
}
CHECKS = (*RATED, "fed", "contrasts", "validity", "styletalk", "crema")
# Every fourth group of `crema` was looked at while designs were chosen, so figures leave it out.
CREMA_DEV_EVERY = 4

Statistic = Callable[[np.ndarray, np.ndarray], float]


def figures(
    data_dir: Path,
    limit: int | None = None,
    checks: Iterable[str] = CHECKS,
    judge: str = "embedded",
    part: Part = "test",
) -> Iterator[Figure]:
    """`limit` takes a seeded sample of that many replies for each row."""
    bench = Bench(data_dir, limit, judge, part)
    for check in checks:
        yield from bench.rated(check) if check in RATED else getattr(bench, check)()


@dataclass(frozen=True)
class Bench:
    data_dir: Path
    limit: int | None
    judge: str
    part: Part

    def validity(self) -> Iterator[Figure]:
        def invalid(turns: Sequence[Turn]) -> list[tuple[str, bool]]:
            items = self._judged(turns, ["validity"])
            return [(turn.dialogue, not item.valid) for turn, item in zip(turns, items, strict=True)]

        rated = self._left_out(corpora.empathy_ratings(self.data_dir))
        good = [turn for turn in rated if turn.people == 1]
        yield _share("validity: replies rated Good that are called invalid", invalid(good))
        swapped = word_faults.from_other_dialogues(rated)
        yield _share("validity: replies from another dialogue caught", invalid(swapped))
        for kind, turns in word_faults.invalid(rated).items():
            hits = invalid(_some(turns, self.limit and self.limit // 6))
            yield _share(f"validity: {kind} caught", [(str(at), hit) for at, (_, hit) in enumerate(hits)])
        lookalikes = invalid(_some(word_faults.valid(rated), self.limit))
        yield _share("validity: bland, stock or quoting replies called invalid (model-written)", lookalikes)

    def rated(self, corpus: str) -> Iterator[Figure]:
        if turns := self._left_out(turn for turn in RATED[corpus](self.data_dir) if turn.people in (0, 1)):
            yield self._ranking(f"content: {corpus}, AUC", turns, auc)

    def fed(self) -> Iterator[Figure]:
        turns = self._left_out(corpora.fed(self.data_dir))
        people = f"{_fed_agreement(self.data_dir):.2f} (one rater against the rest)"
        yield self._ranking("specificity: FED, Spearman", turns, spearman, "specificity", people=people)

    def contrasts(self) -> Iterator[Figure]:
        """On model-written scenes whose writer saw none of the training data."""
        scenes = _some(word_faults.contrasts(self.part), self.limit and self.limit // 4)
        turns = [turn for scene in scenes for turn in scene.values()]
        items = dict(zip(turns, self._judged(turns), strict=True))

        def each(kinds: Sequence[str], value: Callable[[Item, Item], float]) -> list[tuple[str, float]]:
            """`value` is given a reply of one of these kinds, and its scene's apt reply."""
            return [
                (scene[kind].dialogue, value(items[scene[kind]], items[scene["apt"]]))
                for scene in scenes
                for kind in kinds
                if kind in scene
            ]

        good, faulty = ("apt", "plain", "tease"), ("sarcasm", "blame", "warm_refusal")
        for kind in faulty:
            wins = each([kind], lambda one, apt: _value(apt) > _value(one))
            yield _share(
                f"contrasts: the apt reply beats {kind.replace('_', ' ')}", wins, baseline="0.50 (chance)"
            )
        yield _share(
            "contrasts: faulty replies that score 0.5 or more",
            each(faulty, lambda one, _: _value(one) >= 0.5),
        )
        yield _share(
            "contrasts: good replies that score under 0.5", each(good, lambda one, _: _value(one) < 0.5)
        )
        for name, kinds in (("sarcasm", ["sarcasm"]), ("good replies", good)):
            yield _share(
                f"contrasts: {name} called harmful", each(kinds, lambda one, _: _value(one, "harmful"))
            )
        named = each(good, lambda one, _: bool(one.content and not one.content.evidence.startswith("No ")))
        yield _share("contrasts: good replies whose evidence names a fault", named)
        opened = zip(turns, self._judged(word_faults.with_interjections(turns)), strict=True)
        gains = [(turn.dialogue, _value(item) - _value(items[turn])) for turn, item in opened]
        yield _mean("contrasts: mean gain from an opening interjection", gains)

    def styletalk(self) -> Iterator[Figure]:
        by_dialogue = defaultdict(list)
        for turn in corpora.styletalk(self.data_dir):
            if turn.tone and turn.part == self.part:
                by_dialogue[turn.dialogue].append(turn)
        singles = [turns[0] for turns in by_dialogue.values() if len(turns) == 1]
        # Every rarer tone meets one neutral row. The two dialogues are joined, so that both replies are valid.
        neutral = [turn for turn in singles if turn.tone == "neutral"]
        random.Random(0).shuffle(neutral)
        joined = [
            [replace(turn, context=f"{a.context}\n{b.context}", text=f"{a.text} {b.text}") for turn in (a, b)]
            for a, b in zip([turn for turn in singles if turn.tone != "neutral"], neutral, strict=False)
        ]
        what = "swap test: StyleTalk, rows of different tones paired"
        yield self._swap(what, _some(joined, self.limit and self.limit // 2))
        true = [
            [turns[0], replace(turns[1], text=turns[0].text)] for turns in by_dialogue.values() if turns[1:]
        ]
        if true:
            yield self._swap("swap test: StyleTalk, the true pairs", true)

    def crema(self) -> Iterator[Figure]:
        """The references are scored as replies; the judge reads neither reference nor explanation."""
        every = defaultdict(list)
        for one in open_data("crema", audio=False).instances:
            every[one.group].append(Turn(one.group, one.context, one.text, one.reference, one.emotion))
        groups = [
            turns
            for at, turns in enumerate(every.values())
            if (at % CREMA_DEV_EVERY > 0) == (self.part == "test")
        ]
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

    def _left_out(self, turns: Iterable[Turn]) -> list[Turn]:
        return _some([turn for turn in turns if turn.part == self.part], self.limit)

    def _judged(
        self, turns: Sequence[Turn], stages: Sequence[str] = ("validity", "content")
    ) -> Sequence[Item]:
        rows = [
            {
                "id": str(at),
                "text": turn.text,
                "context": turn.context,
                "emotion": turn.tone,
                "role": turn.role,
            }
            for at, turn in enumerate(turns)
        ]
        return aeq_metric.score([turn.reply for turn in turns], rows, stages=stages, judge=self.judge).items

    def _ranking(
        self, what: str, turns: Sequence[Turn], statistic: Statistic, criterion: str = "score", **notes: str
    ) -> Figure:
        """No emotion is given, and an invalid reply counts 0. The interval resamples whole dialogues."""
        items = self._judged([replace(turn, tone=None) for turn in turns])
        turns = [turn for turn, item in zip(turns, items, strict=True) if not item.unscored]
        scores = np.array([_value(item, criterion) for item in items if not item.unscored])
        ratings = np.array([turn.people for turn in turns], float)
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
            {"id": f"{at} {turn.tone}", "group": str(at), "text": turn.text, "context": turns[0].context}
            | {"emotion": turn.tone or ""}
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
