"""`aeq_metric.reward` as a reward function: `GRPOTrainer(..., reward_funcs=aeq_metric.reward)`.

TRL calls it as below: the prompts, the completions, and every other column of the training set by name.
Train on your own instances. A model that was rewarded on the benchmark's can no longer be measured by them.
"""

from __future__ import annotations

from typing import Any

import aeq_metric

ROW = {
    "context": "The user has been waiting at home for a boiler repair since eight.",
    "text": "The engineer has just moved the visit to Friday.",
    "emotion": "angry",
}
REPLIES = [
    "After you waited in all morning, that's not fair. Shall I ring them and press for an engineer today?",
    "Ha, Friday it is! What a fun surprise.",
    "The engineer has just moved the visit to Friday.",
]


def rewards() -> list[float | None]:
    columns: dict[str, Any] = {column: [value] * len(REPLIES) for column, value in ROW.items()}
    return aeq_metric.reward(
        prompts=[[{"role": "user", "content": ROW["text"]}] for _ in REPLIES],
        completions=[[{"role": "assistant", "content": reply}] for reply in REPLIES],
        **columns,
    )


if __name__ == "__main__":
    for value, text in zip(rewards(), REPLIES, strict=True):
        print(f"{value:.2f}  {text}")
