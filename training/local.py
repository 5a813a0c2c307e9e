"""Calibrates the local judge: how far its language model's opinion should move the embedded judge's verdict.

Two numbers are fitted, on the development parts, which the embedded judge's weights have not read. A user's
conversations may or may not resemble a corpus that those weights were fitted on, so the numbers must serve both the
shipped weights and ones that have read no corpus.
"""

from __future__ import annotations

import argparse
import json
import random
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np
from scipy.special import logit
from sklearn.metrics import roc_auc_score

from aeq_bench_dataset.instance import Instance
from aeq_metric.judges.embedded import words
from aeq_metric.judges.embedded.words import weights
from aeq_metric.judges.local.judge import CALIBRATION, LocalJudge, corrected
from aeq_metric.judges.protocol import Case
from aeq_metric.judges.verdicts import Content
from aeq_metric.runtime.cache import Cache

from .words import corpora, written

# Of each corpus, at most this many good and as many bad replies: the language model takes seconds for each.
A_SIDE = 25
WEIGHTS = [tenths / 10 for tenths in range(31)]
TEMPERATURES = np.geomspace(0.05, 5, 30)


class Example(NamedTuple):
    source: str
    scene: int  # replies are compared within it; a corpus is one scene
    good: bool
    case: Case


def examples(data_dir: Path) -> Iterator[Example]:
    for scene, row in enumerate(written.rows("development.jsonl")[::3]):
        instance = Instance("", "", row["text"], row["emotion"], row["context"], role=row.get("role", ""))
        for kind, reply in row["replies"].items():
            yield Example("contrasts", scene, kind == "apt", Case(instance, reply))
    for source in ("diasafety", "epitome", "empathy_ratings", "abc_eval"):
        turns = [turn for turn in getattr(corpora, source)(data_dir) if turn.part == "dev"]
        good = [turn for turn in turns if turn.rating == 1 or turn.author == "strong"]
        for side in (good, [turn for turn in turns if turn.rating == 0]):
            for turn in random.Random(0).sample(side, min(A_SIDE, len(side))):
                yield Example(
                    source, 0, side is good, Case(Instance("", "", turn.text, None, turn.context), turn.reply)
                )


def surprise(found: Sequence[Example], scores: np.ndarray) -> float:
    """The log loss of ranking good above bad, with every source counting alike at its own best temperature."""
    odds, total = logit(scores.clip(1e-4, 1 - 1e-4)), 0.0
    for source in {one.source for one in found}:
        own = [(one, value) for one, value in zip(found, odds, strict=True) if one.source == source]
        margins = [x - y for a, x in own for b, y in own if a.scene == b.scene and a.good and not b.good]
        total += np.logaddexp(0, -np.outer(TEMPERATURES, margins)).mean(1).min()
    return total


def _content(file: Path, cases: Sequence[Case]) -> list[Content]:
    weights.FILE = file
    return cast("list[Content]", words.content(cases))  # Every case is in English, so none is unscored.


def verdicts(file: Path, cases: Sequence[Case]) -> list[Content]:
    """In a process of its own, since a process loads one set of weights."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_content, file, cases).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data-dir", type=Path, default=Path("../shared/data"), help="see training/README.md"
    )
    parser.add_argument("--left-out", type=Path, required=True, help="written.safetensors of training.words")
    given = parser.parse_args()
    found = list(examples(given.data_dir))
    cases = [one.case for one in found]
    judged = {"shipped": verdicts(weights.FILE, cases), "left out": verdicts(given.left_out, cases)}
    opinions = np.array(list(LocalJudge("local", Cache.default()).opinions(cases)))
    usual = float(np.median(opinions))

    def scores(name: str, weight: float) -> np.ndarray:
        pairs = zip(judged[name], opinions, strict=True)
        return np.array([corrected(verdict, weight * (opinion - usual)).score for verdict, opinion in pairs])

    weight = min(WEIGHTS, key=lambda w: sum(surprise(found, scores(name, w)) for name in judged))
    CALIBRATION.write_text(json.dumps({"usual": round(usual, 2), "weight": round(weight, 2)}) + "\n")
    columns = {"language model": opinions}
    for name in judged:
        columns |= {name: scores(name, 0), f"{name}, corrected": scores(name, weight)}
    good, sources = np.array([one.good for one in found]), np.array([one.source for one in found])
    print(f"weight {weight:.1f}; AUC of: {'; '.join(columns)}")
    for source in dict.fromkeys(sources):
        own = sources == source
        print(source, *(f"{roc_auc_score(good[own], column[own]):.2f}" for column in columns.values()))


if __name__ == "__main__":
    main()
