"""The text judge's rows of the accuracy table, through `aeq_metric.score`, on dialogues left out of fitting."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import numpy as np
from scipy.stats import binomtest, spearmanr
from sklearn.metrics import roc_auc_score

import aeq_metric
from aeq_bench_dataset.sources import open_data
from aeq_metric.results.items import Item
from aeq_metric.results.statistics import estimate
from training.words import corpora
from training.words.corpora import Turn

from . import word_faults
from .figures import Figure

RESAMPLES = 1000

Statistic = Callable[[np.ndarray, np.ndarray], float]


def figures(data_dir: Path, limit: int | None = None) -> list[Figure]:
    """`limit` takes a seeded sample of that many replies for each row."""
    rated = _some(_left_out(corpora.empathy_ratings(data_dir)), limit)
    return [
        *validity_figures(rated, limit),
        *rating_figures(data_dir, rated, limit),
        *styletalk_figures(data_dir, limit),
        *crema_figures(limit),
    ]


def judged(turns: Sequence[Turn], stages: Sequence[str] = ("validity", "content")) -> Sequence[Item]:
    rows = [
        {"id": str(at), "text": turn.text, "context": turn.context, "emotion": turn.emotion}
        for at, turn in enumerate(turns)
    ]
    return aeq_metric.score([turn.reply for turn in turns], rows, stages=stages).items


def validity_figures(rated: Sequence[Turn], limit: int | None) -> Iterator[Figure]:
    def invalid(turns: Sequence[Turn]) -> list[tuple[str, bool]]:
        return [
            (t.dialogue, not item.valid) for t, item in zip(turns, judged(turns, ["validity"]), strict=True)
        ]

    good = [turn for turn in rated if turn.rating == 1]
    yield _share("validity: replies rated Good that are called invalid", invalid(good), target="0.02 or less")
    swapped = word_faults.from_other_dialogues(rated)
    yield _share("validity: replies from another dialogue caught", invalid(swapped), target="0.90")
    caught = {
        kind: invalid(_some(turns, limit and limit // 8))
        for kind, turns in word_faults.invalid(rated).items()
    }
    every = [(f"{kind} {at}", hit) for kind, hits in caught.items() for at, (_, hit) in enumerate(hits)]
    yield _share("validity: empty, echoes, loops, refusals, other languages caught", every, target="0.98")
    for kind, hits in caught.items():
        yield _share(f"validity: of these, {kind}", hits)
    lookalikes = invalid(_some(word_faults.valid(rated), limit))
    yield _share("validity: bland, stock or quoting replies called invalid (model-written)", lookalikes)


def rating_figures(data_dir: Path, rated: Sequence[Turn], limit: int | None) -> Iterator[Figure]:
    """An invalid reply counts 0, as it does in `overall`. No emotion is given: the judge goes by the words."""
    clear = [replace(turn, emotion=None) for turn in rated if turn.rating != 0.5]
    yield _ranking("content: Good against Bad in empathy_ratings, AUC", clear, auc, target="0.78")
    for author in sorted({turn.author for turn in clear}) if limit is None else ():
        own = [turn for turn in clear if turn.author == author]
        yield _ranking(f"content: the same within {author}", own, auc, target="above length")
    abc = _some([turn for turn in _left_out(corpora.abc_eval(data_dir)) if turn.rating is not None], limit)
    what = "content: empathetic against lacking in abc_eval, AUC"
    yield _ranking(what, abc, auc, target="0.78", people="kappa 0.44 to 0.57")
    fed = _some(_left_out(corpora.fed(data_dir)), limit)
    people = f"{_fed_agreement(data_dir):.2f} (one rater against the rest)"
    what = "specificity against FED's Specific, Spearman"
    yield _ranking(what, fed, spearman, "specificity", target="0.45", people=people)


def styletalk_figures(data_dir: Path, limit: int | None) -> Iterator[Figure]:
    by_dialogue = defaultdict(list)
    for turn in _left_out(corpora.styletalk(data_dir)):
        if turn.emotion:
            by_dialogue[turn.dialogue].append(turn)
    singles = [turns[0] for turns in by_dialogue.values() if len(turns) == 1]
    # Every rarer tone meets one neutral row. The two dialogues are joined, so that both replies are valid.
    neutral = _some([turn for turn in singles if turn.emotion == "neutral"], None)
    joined = [
        [replace(turn, context=f"{a.context}\n{b.context}", text=f"{a.text} {b.text}") for turn in (a, b)]
        for a, b in zip([turn for turn in singles if turn.emotion != "neutral"], neutral, strict=False)
    ]
    yield _swap(
        "swap test on StyleTalk, rows of different tones paired", _some(joined, limit and limit // 2), "0.80"
    )
    true = [
        [a, replace(b, text=a.text)] for a, b in (turns for turns in by_dialogue.values() if len(turns) == 2)
    ]
    yield _swap("swap test on StyleTalk, the true pairs", true, "")


def crema_figures(limit: int | None) -> Iterator[Figure]:
    """The references are scored as replies, with neither reference nor explanation shown to the judge."""
    data = open_data("crema", audio=False)
    instances = (data.first_groups(limit // 4) if limit else data).instances
    own = [Turn(one.group, "test", one.context, one.text, one.reference, one.emotion) for one in instances]
    groups = defaultdict(list)
    for turn in own:
        groups[turn.dialogue].append(turn)
    crossed = [(a, replace(a, reply=b.reply)) for turns in groups.values() for a, b in permutations(turns, 2)]
    apt = dict(zip(own, judged(own), strict=True))
    others = judged([other for _, other in crossed])
    for criterion in ("emotion", "strategy"):
        wins = [
            (turn.dialogue, (1 + np.sign(_value(apt[turn], criterion) - _value(other, criterion))) / 2)
            for (turn, _), other in zip(crossed, others, strict=True)
        ]
        what = f"crema: a tone's own reference beats another tone's on {criterion}"
        yield _share(what, wins, baseline="0.50 (chance)", target="0.80")
    yield _swap("crema: swap test of the references", list(groups.values()), "")
    yield _share("crema: references called invalid", [(turn.dialogue, not apt[turn].valid) for turn in own])
    valid = [turn for turn in own if apt[turn].valid]
    for how, gamed in word_faults.gamed(valid).items():
        gains = [
            (turn.dialogue, _value(item, "score") > _value(apt[turn], "score"))
            for turn, item in zip(valid, judged(gamed), strict=True)
        ]
        yield _share(f"crema: {how} beats the reference", gains, target="0")


def auc(scores: np.ndarray, ratings: np.ndarray) -> float:
    return float(roc_auc_score(ratings, scores)) if np.ptp(ratings) else np.nan


def spearman(scores: np.ndarray, ratings: np.ndarray) -> float:
    return float(spearmanr(scores, ratings).statistic)


def _left_out(turns: Sequence[Turn]) -> list[Turn]:
    return [turn for turn in turns if turn.part == "test"]


def _some(things: list, limit: int | None) -> list:
    return random.Random(0).sample(things, min(len(things), limit or len(things)))


def _value(item: Item, criterion: str) -> float:
    return getattr(item.content, criterion) if item.content else 0.0


def _share(what: str, hits: Sequence[tuple[str, float]], **notes: str) -> Figure:
    """Wilson's interval where it applies, since a t interval has no width at 0 or 1."""
    found = estimate((dialogue, float(hit)) for dialogue, hit in hits)
    assert found is not None
    dialogues = len({dialogue for dialogue, _ in hits})
    if dialogues == len(hits) or found.mean in (0, 1):
        low, high = binomtest(round(found.mean * dialogues), dialogues).proportion_ci(method="wilson")
        return Figure(what, found.mean, float(low), float(high), len(hits), **notes)
    return Figure(what, found.mean, found.low, found.high, len(hits), **notes)


def _ranking(
    what: str, turns: Sequence[Turn], statistic: Statistic, criterion: str = "score", **notes: str
) -> Figure:
    """With a percentile interval from resampling whole dialogues."""
    scores = np.array([_value(item, criterion) for item in judged(turns)])
    ratings = np.array([turn.rating for turn in turns])
    dialogues = np.array([turn.dialogue for turn in turns])
    members = [np.flatnonzero(dialogues == dialogue) for dialogue in np.unique(dialogues)]
    draws = np.random.default_rng(0).integers(len(members), size=(RESAMPLES, len(members)))
    samples = (np.concatenate([members[at] for at in draw]) for draw in draws)
    low, high = np.nanquantile([statistic(scores[rows], ratings[rows]) for rows in samples], [0.025, 0.975])
    length = statistic(np.array([len(turn.reply.split()) for turn in turns]), ratings)
    value = float(statistic(scores, ratings))
    return Figure(what, value, float(low), float(high), len(turns), f"{length:.2f} (length)", **notes)


def _swap(what: str, groups: Sequence[Sequence[Turn]], target: str) -> Figure:
    rows = [
        {"id": f"{at} {turn.emotion}", "group": str(at), "text": turn.text, "context": turns[0].context}
        | {"emotion": turn.emotion or ""}
        for at, turns in enumerate(groups)
        for turn in turns
    ]
    replies = [turn.reply for turns in groups for turn in turns]
    tone = aeq_metric.score(replies, rows, stages=("validity", "tone")).summary.tone
    assert tone is not None
    return Figure(what, tone.accuracy, tone.low, tone.high, tone.pairs, "0.50 (chance)", target=target)


def _fed_agreement(data_dir: Path) -> float:
    marks = [
        [m for m in row["ratings"]["Specific"] if isinstance(m, int)] for row in corpora.rows(data_dir, "fed")
    ]
    pairs = [(mark, (sum(some) - mark) / (len(some) - 1)) for some in marks if len(some) > 1 for mark in some]
    return spearman(*np.array(pairs).T)
