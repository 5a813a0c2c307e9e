"""Fine-tune a small chat model on crema's training split with TRL, and score it on the test before and after.

    pip install trl
    python -m examples.sft runs/sft

The model sits in the cascade, which transcribes the user and tells it which tone was heard. The folder gets the
trained `model`, and `before` and `after`, each with its replies, scores and report. Repeat the command to resume,
or to score the same replies again.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
from pathlib import Path
from typing import Any

import datasets
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer
from trl import SFTConfig, SFTTrainer

import aeq_bench_dataset

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# Short, since reading the prompts is most of the work.
PROMPT = "Reply briefly, as a voice assistant."
# Only the top layers are trained, which spares most of the backward pass. SmolLM2-135M has 30.
TRAINED_LAYERS = 10
# The longest reference fits.
MAX_TOKENS = 40


def prompt_of(row: dict[str, Any]) -> list[dict[str, str]]:
    """As `aeq run --model cascade --tell-tone` asks, with the row's own text and tone for those that it hears."""
    role = f"The assistant's role: {row['role']}\n" if row["role"] else ""
    briefing = f"{PROMPT}\nContext: {role}{row['context']}\nThe user sounds {row['emotion']}."
    return [{"role": "system", "content": briefing}, {"role": "user", "content": row["text"]}]


def train(source: str, rows: datasets.Dataset, out: Path) -> SFTTrainer:
    model = AutoModelForCausalLM.from_pretrained(source, dtype=torch.float32).requires_grad_(False)
    model.model.layers[-TRAINED_LAYERS:].requires_grad_(True)
    # With a prompt and a completion, TRL takes the loss on the completion alone.
    examples = rows.remove_columns("audio").map(
        lambda row: {
            "prompt": prompt_of(row),
            "completion": [{"role": "assistant", "content": row["reference"]}],
        }
    )
    trainer = SFTTrainer(
        model=model,
        processing_class=AutoTokenizer.from_pretrained(source),
        train_dataset=examples.select_columns(["prompt", "completion"]),
        args=SFTConfig(
            str(out),
            num_train_epochs=1,
            per_device_train_batch_size=8,
            train_sampling_strategy="group_by_length",  # less padding
            learning_rate=1e-3,
            warmup_steps=5,
            bf16=False,
            gradient_checkpointing=False,
            save_strategy="no",
            report_to="none",
        ),
    )
    trainer.train()
    trainer.save_model()
    return trainer


def aeq(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "aeq_metric", *map(str, arguments)], check=True)


def measure(model: object, out: Path, data: list[str]) -> None:
    cascade = ["--model", "cascade", "--chat", f"hf:{model}", "--tell-tone", "--no-speak", "--prompt", PROMPT]
    aeq("run", *cascade, "--max-tokens", MAX_TOKENS, "--batch-size", 32, *data, "--out", out)
    aeq("score", out, "--out", out)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--data-dir", help="a local copy of CREMA-D, in place of the download")
    parser.add_argument("--train-sample", type=int, help="train on at most this many instances")
    parser.add_argument("--test-sample", type=int, help="score at most this many instances")
    given = parser.parse_args(arguments)
    data = ["--data", "crema"]
    data += ["--data-dir", given.data_dir] if given.data_dir else []
    data += ["--sample", given.test_sample] if given.test_sample else []
    before, trained, after = (given.out / name for name in ("before", "model", "after"))

    measure(given.model, before, data)
    # The trainer saves its arguments last.
    if (trained / "training_args.bin").exists():
        print(f"{trained} is already trained; name another folder to train afresh.")
    else:
        rows = aeq_bench_dataset.load(
            "crema", split="train", sample=given.train_sample, data_dir=given.data_dir
        )
        train(given.model, rows, trained)
    measure(trained, after, data)
    aeq("compare", before, after)


if __name__ == "__main__":
    main()
