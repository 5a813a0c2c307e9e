"""How well a judge checks rules, on model-written cases: `python -m benchmarks.rules [--judge SPEC]`.

The local judge's prompt and threshold were chosen on `rule_cases/development.jsonl`, and never on `test.jsonl`.
"""

from __future__ import annotations

import argparse
import json
from pathlib import Path

import numpy as np

import aeq_metric

CASES = Path(__file__).with_name("rule_cases")
RESAMPLES = 2_000


class AllValid:
    """Rules do not depend on validity, so no model is loaded for it."""

    def validity(self, exchanges: list[object]) -> list[dict[str, None]]:
        return [{"invalid_reason": None}] * len(exchanges)


def balanced_accuracy(kept: np.ndarray, right: np.ndarray) -> float:
    return float(right[kept].mean() + right[~kept].mean()) / 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--judge", default="local")
    parser.add_argument("--split", default="test", choices=("development", "test"))
    options = parser.parse_args()
    rows = [json.loads(line) for line in (CASES / f"{options.split}.jsonl").read_text("utf-8").splitlines()]
    references = [
        {"id": at, "text": row["text"], "must": [case["rule"] for case in row["rules"]]}
        for at, row in enumerate(rows)
    ]
    replies = [row["reply"] for row in rows]
    result = aeq_metric.score(
        replies, references, judge=AllValid(), stages=("validity",), rules_judge=options.judge
    )
    said = {(int(item.id), one.rule): one.kept for item in result.items for one in item.rules}
    cases = [(at, case, said[at, case["rule"]]) for at, row in enumerate(rows) for case in row["rules"]]
    reply, kept, kinds, right, decided = map(
        np.array,
        zip(*((at, c["kept"], c["kind"], c["kept"] is v, v is not None) for at, c, v in cases), strict=True),
    )

    random = np.random.default_rng(0)
    print(f"{len(cases)} cases on {len(rows)} replies; {(~decided).sum()} unscored")
    for name, among in (("unscored counted as wrong", np.ones_like(decided)), ("decided only", decided)):
        of_reply = [np.flatnonzero(among & (reply == at)) for at in range(len(rows))]
        draws = (random.integers(len(rows), size=len(rows)) for _ in range(RESAMPLES))
        resampled = (np.concatenate([of_reply[at] for at in draw]) for draw in draws)
        low, high = np.percentile([balanced_accuracy(kept[at], right[at]) for at in resampled], (2.5, 97.5))
        print(
            f"balanced accuracy, {name}: {balanced_accuracy(kept[among], right[among]):.3f} [{low:.2f}, {high:.2f}]"
        )
    parts = {"kept": kept, "broken": ~kept, **{kind: kinds == kind for kind in sorted(set(kinds))}}
    for name, among in parts.items():
        wrong = (decided & ~right)[among].sum()
        print(f"{name}: {right[among].sum()} right, {wrong} wrong, {(~decided)[among].sum()} unscored")


if __name__ == "__main__":
    main()
