"""Train with `aeq_metric.reward` in TRL's `GRPOTrainer`, on crema's training split.

    pip install trl
    python -m examples.grpo runs/grpo --model runs/sft/model

Start from the model of `sft.py`: GRPO learns from the better of several replies, so some have to be valid.
A model that is rewarded by a judge learns that judge's blind spots. Read its replies, and score it with another.
"""

from __future__ import annotations

import argparse
from pathlib import Path

import datasets
from trl import GRPOConfig, GRPOTrainer

import aeq_bench_dataset
import aeq_metric

from .sft import MAX_TOKENS, MODEL, prompt_of


def train(source: str, rows: datasets.Dataset, out: Path, steps: int) -> GRPOTrainer:
    trainer = GRPOTrainer(
        model=source,
        # TRL passes it the rows' other columns by name: `text`, `context`, `emotion` and `role` must stay.
        reward_funcs=aeq_metric.reward,
        train_dataset=rows.remove_columns("audio").map(lambda row: {"prompt": prompt_of(row)}),
        args=GRPOConfig(
            str(out),
            max_steps=steps,
            per_device_train_batch_size=8,
            num_generations=4,
            max_completion_length=MAX_TOKENS,
            learning_rate=1e-5,
            bf16=False,
            gradient_checkpointing=False,
            logging_steps=1,
            save_strategy="no",
            report_to="none",
        ),
    )
    trainer.train()
    trainer.save_model()
    return trainer


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path, help="a new folder for the trained model")
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--data-dir", help="a local copy of CREMA-D, in place of the download")
    parser.add_argument("--steps", type=int, default=20)
    given = parser.parse_args(arguments)
    if (given.out / "config.json").exists():
        parser.error(f"{given.out} already holds a model; name another folder")
    rows = aeq_bench_dataset.load("crema", split="train", data_dir=given.data_dir)
    train(given.model, rows, given.out, given.steps)


if __name__ == "__main__":
    main()
