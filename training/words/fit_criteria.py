"""Fits the four criteria: their mean to people's ratings, and each to the rubric on written examples."""

from __future__ import annotations

import logging
import math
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
from aeq_metric.judges.embedded.words.criteria import Answer, rated_signs
from aeq_metric.judges.embedded.words.links import Link, read_ahead
from aeq_metric.judges.embedded.words.reading import Reader
from aeq_metric.judges.embedded.words.tone_fit import answered, questions
from aeq_metric.judges.embedded.words.valid_reply import by_reading
from aeq_metric.judges.embedded.words.weights import Array
from aeq_metric.rubric import CONTENT_CRITERIA

from . import corpora
from .corpora import Turn
from .splits import bucket_of
from .trials import TARGETS, Trial, written_trials

FOLDS = 5
# The table that each is fitted on, and its ridge penalty as a multiple of the inputs' spread (cross-validated).
REGRESSIONS = {"reception": ("empathy_ratings", 20.0), "rapport": ("abc_eval, graded", 3.0)}
# Each block of inputs is brought to a spread of 1, or to this.
SPREADS = {"gist": 0.6}
# Likeness to a reference repeats much of what the reply shows by itself, so its odds count in part. Fitted
# jointly they would count for nothing on the written scenes, whose style the reader knows too well.
GUIDES_PART = 0.5
# Weights that are held to at least this by decision: the guides' for the same reason, and the matcher's because
# the fit would spare the written scenes' oblique replies, and let any subject pass for the situation.
LEAST = {"like the guides": 0.8, "answers": 1.5}
# Which way each sign may move each criterion (emotion, situation, specificity, strategy); 0 is not at all,
# and 2 either way. So a criterion means what its name says, whatever else would predict the ratings.
DIRECTIONS = {
    "reception": (1, 0, 0, 1),
    "reception, tone unknown": (1, 1, 0, 1),
    "rapport, tone unknown": (1, 1, 0, 1),
    "rapport in a chat": (1, 1, 0, 1),
    "suits the tone": (1, 0, 0, 1),
    "tone unknown": (2, 2, 0, 2),
    "like the guides": (1, 1, 0, 1),
    "follows": (1, 1, 0, 1),
    "follows, tone unknown": (1, 1, 0, 1),
    "answers": (0, 1, 0, 0),
    "chat": (0, 0, 0, 0),
    "related": (0, 1, 1, 0),
    "anchor": (0, 1, 1, 0),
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
# detail is mostly beyond this judge, so that kind would only lower every score.
IMPORTANCE = {
    "apt": 8.0,
    "stock": 3.0,
    "cold": 2.0,
    "dismissive": 3.0,
    "wrong tone": 2.0,
    "misread": 0.4,
    "elsewhere": 3.0,
}
WEIGHT_DECAY = 5e-4
# The gap between two scores, in standard deviations, within which their order counts only in part.
RANK_SOFTNESS = 0.2
LOSS_WEIGHTS = {
    "empathy_ratings": 6.0,
    "empathy_ratings, labelled": 2.0,
    "abc_eval": 2.0,
    "abc_eval, graded": 1.0,
    "fed": 0.8,
    "rubric": 4.0,
    "order": 1.0,
}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Table:
    """Replies as the criteria see them. `signs` has a column for each of `DIRECTIONS`."""

    trials: Sequence[Trial]
    inputs: Mapping[str, Mapping[str, Array]]  # the blocks of each of `REGRESSIONS`
    signs: Array
    left: Array

    @property
    def ratings(self) -> Array:
        return np.array([trial.turn.rating for trial in self.trials], float)

    @property
    def folds(self) -> Array:
        return np.array([bucket_of(trial.turn.dialogue) % FOLDS for trial in self.trials])

    def joined(self, regression: str) -> Array:
        return np.hstack(list(self.inputs[regression].values()))

    def part(self, chosen: Array) -> Table:
        trials = [trial for trial, keep in zip(self.trials, chosen, strict=True) if keep]
        inputs = {
            name: {block: rows[chosen] for block, rows in blocks.items()}
            for name, blocks in self.inputs.items()
        }
        return Table(trials, inputs, self.signs[chosen], self.left[chosen])

    def rated(self, reception: Array, rapport: Array) -> Table:
        named = (dict(zip(DIRECTIONS, row, strict=True)) for row in self.signs)
        rows = [
            signs | rated_signs(a, b, signs) for a, b, signs in zip(reception, rapport, named, strict=True)
        ]
        return replace(self, signs=np.array([list(row.values()) for row in rows], np.float32))


def _answers(reader: Reader, trials: Sequence[Trial]) -> Iterator[Answer]:
    instances = [
        Instance("", "", one.turn.text, one.turn.emotion, one.turn.context, reference=one.reference)
        for one in trials
    ]
    replies = reader.read(trial.turn.reply for trial in trials)
    answers = list(map(Answer, replies, questions(reader, instances)))
    read_ahead(reader, [answer.link for answer in answers])
    reader.gists(replies)
    del replies
    while answers:
        yield answers.pop(0)


def table(reader: Reader, trials: Sequence[Trial]) -> Table:
    rows, inputs = [], []
    for trial, answer in zip(trials, _answers(reader, trials), strict=True):
        # Against people's ratings an invalid reply counts 0, as it does in `overall`.
        lost = not trial.kind and by_reading(Link(answer.reply, answer.question.scene)).invalid_reason
        signs = answer.signs()
        signs = rated_signs(0.0, 0.0, signs) | signs
        assert list(signs) == list(DIRECTIONS)
        rows.append((list(signs.values()), answer.left() * (not lost)))
        inputs.append(answer.rating_inputs())
    stacked = {
        name: {block: np.array([one[name][block] for one in inputs], np.float32) for block in blocks}
        for name, blocks in inputs[0].items()
    }
    return Table(trials, stacked, *(np.array(column, np.float32) for column in zip(*rows, strict=True)))


def tables(reader: Reader, data_dir: Path, share: float, rng: random.Random) -> dict[str, Table]:
    def rated(turns: Sequence[Turn]) -> Table:
        usable = [turn for turn in turns if turn.part != "test" and turn.rating is not None]
        return table(reader, [Trial(turn) for turn in usable[: max(100, int(share * len(usable)))]])

    ratings = corpora.empathy_ratings(data_dir)
    return {
        # Users' data comes with and without labels.
        "empathy_ratings": rated([replace(turn, emotion=None) for turn in ratings]),
        "empathy_ratings, labelled": rated([turn for turn in ratings if turn.emotion]),
        "abc_eval": rated(corpora.abc_eval(data_dir)),
        "abc_eval, graded": rated(corpora.abc_eval(data_dir, graded=True)),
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


def fit_regression(name: str, rated: Table) -> tuple[Array, float]:
    inputs = rated.joined(name)
    scales = np.concatenate(
        [
            SPREADS.get(block, 1.0) / math.sqrt(rows.shape[1]) / (rows.std(0) + 1e-6)
            for block, rows in rated.inputs[name].items()
        ]
    )
    centred = (inputs - inputs.mean(0)) * scales
    decay = REGRESSIONS[name][1] * np.square(centred).sum(1).mean()
    weight = Ridge(decay).fit(centred, rated.ratings).coef_
    # Scaled so that nearly all replies fall on the straight part of the tanh that follows.
    weight = scales * weight * 0.5 / (centred @ weight).std()
    return weight, -float(inputs.mean(0) @ weight)


def with_regressions(found: Mapping[str, Table], without: str = "") -> dict[str, Table]:
    """Each row gets the outputs of regressions that have not seen its dialogue; 0 from one fitted on `without`."""
    outputs = {corpus: np.zeros((len(REGRESSIONS), len(one.trials))) for corpus, one in found.items()}
    folds = {corpus: one.folds for corpus, one in found.items()}
    for at, (name, (source, _)) in enumerate(REGRESSIONS.items()):
        for fold in range(FOLDS) if corpus_of(source) != without else ():
            weight, bias = fit_regression(name, found[source].part(folds[source] != fold))
            for corpus, one in found.items():
                unseen = folds[corpus] == fold
                outputs[corpus][at, unseen] = one.joined(name)[unseen] @ weight + bias
    return {corpus: one.rated(*outputs[corpus]) for corpus, one in found.items()}


def corpus_of(table_name: str) -> str:
    return table_name.partition(",")[0]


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


def _rated_pairs(rated: Table) -> tuple[torch.Tensor, ...]:
    """A seeded draw of rows that people rated higher, of rows that they rated lower, and by how much."""
    ratings = torch.tensor(rated.ratings).float()
    a, b = torch.randint(len(ratings), (2, 40_000), generator=torch.Generator().manual_seed(0))
    gaps = ratings[a] - ratings[b]
    return a[gaps > 0], b[gaps > 0], gaps[gaps > 0]


def fit_weights(found: Mapping[str, Table]) -> tuple[Array, Array]:
    directions = torch.tensor(list(DIRECTIONS.values())).T
    low = torch.where((directions == -1) | (directions == 2), -torch.inf, 0.0)
    for sign, least in LEAST.items():
        low[:, list(DIRECTIONS).index(sign)] = least * torch.tensor(DIRECTIONS[sign])
    high = torch.where(directions > 0, torch.inf, 0.0)
    weight = (0.1 * directions.clamp(max=1)).requires_grad_()
    bias = torch.zeros(len(CONTENT_CRITERIA), requires_grad=True)
    written = found["written"]
    targets = torch.tensor([TARGETS[trial.kind] for trial in written.trials])
    importance = torch.tensor([[IMPORTANCE.get(trial.kind, 1.0)] for trial in written.trials])
    better, worse = _ordered_pairs(written).T
    rated_pairs = {name: _rated_pairs(one) for name, one in found.items() if name != "written"}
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
        # Free of scale, or the fit would answer noisy ratings by squeezing the scores.
        for name, (higher, lower, gaps) in rated_pairs.items():
            specificity = scores[name][:, CONTENT_CRITERIA.index("specificity")]
            if name == "fed":
                rated = torch.tensor(found[name].ratings).float()
                losses[name] = -torch.corrcoef(torch.stack([specificity, rated]))[0, 1]
            else:
                judged = scores[name].mean(1)
                swapped = torch.sigmoid((judged[lower] - judged[higher]) / (RANK_SOFTNESS * judged.std()))
                losses[name] = 2 * (gaps * swapped).sum() / gaps.sum()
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
    weight, bias = fit_weights(with_regressions(found))
    for name, column in zip(DIRECTIONS, weight.T, strict=True):
        log.info("  %-24s %s", name, column.round(2))
    fitted = {"criteria.weight": weight, "criteria.bias": bias}
    for name, (source, _) in REGRESSIONS.items():
        slopes, offset = fit_regression(name, found[source])
        fitted |= {f"{name}.weight": slopes[None], f"{name}.bias": np.array([offset])}
    return fitted
