"""Fits the four criteria: their mean to people's ratings, and each to the rubric on written examples."""

from __future__ import annotations

import logging
import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from pathlib import Path

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression, Ridge
from torch.nn import functional

from aeq_bench_dataset.instance import TONES, Instance
from aeq_metric.judges.embedded.words.criteria import Answer, received
from aeq_metric.judges.embedded.words.reading import Reader
from aeq_metric.judges.embedded.words.tone_fit import answered, questions
from aeq_metric.judges.embedded.words.weights import Array
from aeq_metric.rubric import CONTENT_CRITERIA

from . import corpora
from .corpora import Turn
from .splits import bucket_of
from .trials import TARGETS, Trial, written_trials

FOLDS = 5
RECEPTION_DECAY = 3000.0
# Likeness to a reference repeats much of what the reply shows by itself, so its odds count in part. Fitted
# jointly they would count for nothing on the written scenes, whose style the reader knows too well.
GUIDES_PART = 0.5
# For the same reason the criteria are given this much of it by decision.
LEAST_FOR_GUIDES = 0.8
RECEIVED = ("empathy_ratings", "abc_eval")
# Which way each sign may move each criterion (emotion, situation, specificity, strategy); 0 is not at all,
# and 2 either way. So a criterion means what its name says, whatever else would predict the ratings.
DIRECTIONS = {
    "reception": (1, 0, 0, 1),
    "reception, tone unknown": (1, 1, 0, 1),
    "suits the tone": (1, 0, 0, 1),
    "will do for the tone": (1, 0, 0, 1),
    "suits the words": (1, 0, 0, 1),
    "tone unknown": (2, 2, 0, 2),
    "like the guides": (1, 1, 0, 1),
    "follows": (1, 1, 0, 1),
    "follows, tone unknown": (1, 1, 0, 1),
    "anchor": (0, 1, 1, 0),
    "details": (0, 1, 1, 0),
    "says": (0, 0, 1, 0),
    "generic": (0, 0, -1, 0),
    "stock": (-1, -1, -1, -1),
    "cold": (-1, -1, 0, -1),
    "cool": (-1, 0, 0, -1),
    "analysis": (0, 0, -1, -1),
    "declines": (-1, 0, 0, -1),
    "near echo": (-1, 0, -1, -1),
    "two minds": (-1, 0, 0, -1),
}
# Apt replies are few among the written kinds, and would otherwise be pulled down to their neighbours. A wrong
# detail is mostly beyond this judge, so those kinds would only lower every score.
IMPORTANCE = {
    "apt": 8.0,
    "stock": 2.0,
    "cold": 2.0,
    "dismissive": 3.0,
    "wrong tone": 2.0,
    "misread": 0.4,
    "elsewhere": 0.4,
}
WEIGHT_DECAY = 1e-3
LOSS_WEIGHTS = {"empathy_ratings": 3.0, "abc_eval": 1.0, "fed": 0.6, "rubric": 4.0, "order": 0.7}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Table:
    """Replies as the criteria see them. `signs` has a column for each of `DIRECTIONS`."""

    trials: Sequence[Trial]
    manners: Array
    signs: Array
    left: Array

    @property
    def ratings(self) -> Array:
        return np.array([trial.turn.rating for trial in self.trials], float)

    @property
    def folds(self) -> Array:
        return np.array([bucket_of(trial.turn.dialogue) % FOLDS for trial in self.trials])

    def part(self, chosen: Array) -> Table:
        trials = [trial for trial, keep in zip(self.trials, chosen, strict=True) if keep]
        return Table(trials, self.manners[chosen], self.signs[chosen], self.left[chosen])

    def received(self, reception: Array) -> Table:
        signs = self.signs.copy()
        anchors = signs[:, list(DIRECTIONS).index("anchor")]
        told = [trial.turn.emotion is not None for trial in self.trials]
        signs[:, :2] = [list(received(*one).values()) for one in zip(reception, anchors, told, strict=True)]
        return replace(self, signs=signs)


def _answers(reader: Reader, trials: Sequence[Trial]) -> Iterator[Answer]:
    instances = [
        Instance("", "", one.turn.text, one.turn.emotion, one.turn.context, reference=one.reference)
        for one in trials
    ]
    replies = reader.read(trial.turn.reply for trial in trials)
    return (Answer(replies.pop(0), question) for question in questions(reader, instances))


def table(reader: Reader, trials: Sequence[Trial]) -> Table:
    rows = []
    for answer in _answers(reader, trials):
        signs = answer.signs(0.0)
        assert list(signs) == list(DIRECTIONS)
        rows.append((answer.reception_inputs(), list(signs.values()), answer.left()))
    return Table(trials, *(np.array(column, np.float32) for column in zip(*rows, strict=True)))


def tables(reader: Reader, data_dir: Path, share: float, rng: random.Random) -> dict[str, Table]:
    def rated(turns: Sequence[Turn]) -> Table:
        usable = [turn for turn in turns if turn.part != "test" and turn.rating is not None]
        # Users' data comes with and without labels, so half the dialogues lose theirs.
        usable = [replace(turn, emotion=None) if bucket_of(turn.text) % 2 else turn for turn in usable]
        return table(reader, [Trial(turn) for turn in usable[: max(100, int(share * len(usable)))]])

    return {
        "empathy_ratings": rated(corpora.empathy_ratings(data_dir)),
        "abc_eval": rated(corpora.abc_eval(data_dir)),
        "fed": rated(corpora.fed(data_dir)),
        "written": table(reader, written_trials(share, rng)),
    }


def fit_guides(reader: Reader) -> dict[str, Array]:
    """The log-odds that likeness to a reference gives, even when the reference takes another strategy."""
    rows = []
    for scene in corpora.scenes(held_out=True):
        first = {tone: reply for tone, _, reply in reversed(scene["replies"]) if tone in TONES}
        last = {tone: reply for tone, _, reply in scene["replies"] if tone in TONES}
        turn = Turn("", "dev", scene["context"], scene["text"], "")
        for replies, references in ((first, last), (last, first)):
            cells = [(tone, other) for tone in replies for other in replies]
            trials = [Trial(replace(turn, reply=replies[b], emotion=a), references[a]) for a, b in cells]
            evidence = {
                cell: np.array(
                    [one.question.feeling @ np.log(answered(one.reply)), one.question.likeness(one.reply)]
                )
                for cell, one in zip(cells, _answers(reader, trials), strict=True)
            }
            rows += [evidence[a, a] - evidence[b, a] for a, b in permutations(replies, 2)]
    gaps = np.array(rows)
    both = np.r_[gaps, -gaps][:, 1:]
    model = LogisticRegression(fit_intercept=False).fit(both, np.arange(len(both)) < len(gaps))
    weight = GUIDES_PART * np.maximum(model.coef_[0], 0)
    log.info(
        "own tone first: %.3f alone, %.3f with a reference, at %s",
        *(np.mean(gaps[:, 0] > 0), np.mean(gaps @ [1, *weight] > 0), weight.round(2)),
    )
    return {"guides.weight": weight}


def fit_reception(rated: Sequence[Table]) -> tuple[Array, float]:
    """Ridge regression of ratings, standardised within each corpus, on the reply's manner."""
    manners = np.concatenate([one.manners - one.manners.mean(0) for one in rated])
    ratings = np.concatenate([(one.ratings - one.ratings.mean()) / one.ratings.std() for one in rated])
    weight = Ridge(RECEPTION_DECAY).fit(manners, ratings).coef_
    # Scaled so that nearly all replies fall on the straight part of the tanh that follows.
    weight = weight * 0.5 / (manners @ weight).std()
    return weight, -float(np.mean([one.manners.mean(0) @ weight for one in rated]))


def with_reception(found: Mapping[str, Table], fitted_on: Sequence[str]) -> dict[str, Table]:
    """Every row gets the reception of a model that has not seen its dialogue."""
    receptions = {name: np.zeros(len(one.trials)) for name, one in found.items()}
    for fold in range(FOLDS):
        weight, bias = fit_reception([found[name].part(found[name].folds != fold) for name in fitted_on])
        for name, one in found.items():
            receptions[name][one.folds == fold] = one.manners[one.folds == fold] @ weight + bias
    return {name: one.received(receptions[name]) for name, one in found.items()}


def _ordered_pairs(written: Table) -> torch.Tensor:
    """Rows of an apt reply and of one that must not beat it, for the same question."""
    by_question = defaultdict(list)
    for at, trial in enumerate(written.trials):
        by_question[trial.turn.dialogue, trial.turn.emotion, trial.reference].append(at)
    kinds = [trial.kind for trial in written.trials]
    pairs = [(a, b) for rows in by_question.values() for a, b in permutations(rows, 2)]
    return torch.tensor(
        [(a, b) for a, b in pairs if kinds[a] == "apt" and kinds[b] not in ("apt", "helpful")]
    )


def fit_weights(found: Mapping[str, Table]) -> tuple[Array, Array]:
    directions = torch.tensor(list(DIRECTIONS.values())).T
    low = torch.where((directions == -1) | (directions == 2), -torch.inf, 0.0)
    guides = list(DIRECTIONS).index("like the guides")
    low[:, guides] = LEAST_FOR_GUIDES * directions[:, guides]
    high = torch.where(directions > 0, torch.inf, 0.0)
    weight = (0.1 * directions.clamp(max=1)).requires_grad_()
    bias = torch.zeros(len(CONTENT_CRITERIA), requires_grad=True)
    written = found["written"]
    targets = torch.tensor([TARGETS[trial.kind] for trial in written.trials])
    importance = torch.tensor([[IMPORTANCE.get(trial.kind, 1.0)] for trial in written.trials])
    better, worse = _ordered_pairs(written).T
    ratings = {name: torch.tensor(one.ratings).float() for name, one in found.items() if name != "written"}
    optimiser = torch.optim.Adam([weight, bias], lr=0.08)
    for _ in range(250):
        scores = {
            name: torch.sigmoid(torch.from_numpy(one.signs) @ weight.T + bias) * torch.from_numpy(one.left)
            for name, one in found.items()
        }
        means = scores["written"].mean(1)
        known = ~targets.isnan()
        errors = functional.binary_cross_entropy(scores["written"], targets.nan_to_num(), reduction="none")
        losses = {
            "rubric": (errors * importance * known).sum() / (importance * known).sum(),
            "order": functional.softplus(15 * (means[worse] - means[better])).mean(),
        }
        # A correlation, because any loss with a scale would answer noisy ratings by squeezing the scores.
        for name, rated in ratings.items():
            specificity = scores[name][:, CONTENT_CRITERIA.index("specificity")]
            judged = specificity if name == "fed" else scores[name].mean(1)
            losses[name] = -torch.corrcoef(torch.stack([judged, rated]))[0, 1]
        total = (
            sum(LOSS_WEIGHTS[name] * loss for name, loss in losses.items())
            + WEIGHT_DECAY * weight.square().sum()
        )
        optimiser.zero_grad()
        total.backward()
        optimiser.step()
        with torch.no_grad():
            weight.clamp_(low, high)
    return weight.detach().numpy(), bias.detach().numpy()


def fit_criteria(found: Mapping[str, Table]) -> dict[str, Array]:
    reception, offset = fit_reception([found[name] for name in RECEIVED])
    weight, bias = fit_weights(with_reception(found, RECEIVED))
    for name, column in zip(DIRECTIONS, weight.T, strict=True):
        log.info("  %-22s %s", name, column.round(2))
    return {
        "reception.weight": reception[None],
        "reception.bias": np.array([offset]),
        "criteria.weight": weight,
        "criteria.bias": bias,
    }
