"""The embedded judge against real people: the ratings of Welivita and Pu (2024), with three authors as systems.

python -m benchmarks.agreement_example [--data-dir ../shared/data]

Only dialogues that the judge was not fitted on are used. One person rated each reply for empathy, as Bad,
Okay or Good, which stand for Poor, Fair and Good content here.
"""

from __future__ import annotations

import argparse
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from aeq_bench_dataset.instance import Data, Instance
from aeq_metric import score
from aeq_metric.ratings.draw import Draw
from aeq_metric.ratings.matching import Rating, Ratings
from aeq_metric.report.agreement import figure, show_agreement
from aeq_metric.results import Result
from aeq_metric.stages.agreement.analysis import JudgeFindings, analyse
from training.words.corpora import empathy_ratings

DRAWN = 32
DRAWS = 200


def scored(data_dir: Path) -> tuple[list[Rating], list[Result]]:
    turns = [turn for turn in empathy_ratings(data_dir) if turn.part == "test"]
    instances = {t.dialogue: Instance(t.dialogue, t.dialogue, t.text, t.tone, t.context) for t in turns}
    data = Data("empathy_ratings", tuple(instances.values()))
    replies = {(turn.author, turn.dialogue): turn.reply for turn in turns}
    results = [
        score([replies[author, id_] for id_ in instances], data, stages=("validity", "content"), name=author)
        for author in sorted({turn.author for turn in turns})
    ]
    # The data does not say who rated what.
    ratings = [
        Rating("a participant", t.author, t.dialogue, "content", round(2 * (t.people or 0))) for t in turns
    ]
    return ratings, results


def from_a_draw(ratings: Sequence[Rating], results: Sequence[Result], seed: int) -> JudgeFindings:
    """What `aeq agree` would find if people had rated only the sample of `aeq rate --seed`."""
    draw = Draw.of(results, seed)
    ids = set(draw.order(results[0].data)[:DRAWN])
    sample = Ratings(tuple(replace(rating, draw=draw) for rating in ratings if rating.id in ids))
    return next(iter(analyse(sample, results).criteria["content"].judges.values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-dir", type=Path, default=Path("../shared/data"))
    ratings, results = scored(parser.parse_args().data_dir)
    show_agreement(analyse(Ratings(tuple(ratings)), results))
    truth = {r.name: fmean((x.grade or 0) / 2 for x in ratings if x.system == r.name) for r in results}
    draws = [from_a_draw(ratings, results, seed).standing for seed in range(DRAWS)]
    print(f"\n| author | judge | corrected from {DRAWN} | people, all rated | covered in {DRAWS} draws |")
    print("|---" * 5 + "|")
    for at, first in enumerate(draws[0].systems):
        bounds = [draw.systems[at].corrected for draw in draws]
        covered = fmean((b.low or 0) <= truth[first.system] <= (b.high or 0) for b in bounds)
        cells = (first.system, f"{first.judge:.2f}", figure(first.corrected), f"{truth[first.system]:.2f}")
        print(f"| {' | '.join(cells)} | {covered:.1%} |")
    print(f"\nVerdicts of the draws: {dict(Counter(draw.verdict.outcome for draw in draws))}")


if __name__ == "__main__":
    main()
