"""Log AEQ-Bench at each evaluation of a `transformers.Trainer`.

The model here is a tiny GPT-2 with random weights that reads a transcript, so that the example runs anywhere in
seconds. Put your own model and its `reply` in their place, and evaluate on `crema`'s test split.
"""

from __future__ import annotations

import tempfile
from typing import Any

import evaluate
import torch
from transformers import AutoTokenizer, GPT2Config, GPT2LMHeadModel, Trainer, TrainingArguments, set_seed

import aeq_bench_dataset
import aeq_metric

TRAINING_TEXTS = [
    "My order is late again. That is annoying, let me look into it.",
    "I got the job. Wonderful news, well done.",
]


class EmpathyTrainer(Trainer):
    """Evaluates by generating a reply to each row, since the metric judges replies and not logits."""

    metric = evaluate.load(aeq_metric.path())

    def reply(self, row: dict[str, Any]) -> str:
        # A voice model takes row["context"] and aeq_bench_dataset.to_array(row["audio"], 16000) instead.
        prompt = self.processing_class(f"{row['context']} {row['text']}", return_tensors="pt").to(
            self.model.device
        )
        tokens = self.model.generate(
            **prompt, max_new_tokens=12, pad_token_id=self.processing_class.eos_token_id
        )
        return self.processing_class.decode(
            tokens[0, prompt["input_ids"].shape[1] :], skip_special_tokens=True
        )

    def evaluate(self, *_: Any, **__: Any) -> dict[str, float]:
        self.model.eval()
        with torch.no_grad():
            replies = [self.reply(row) for row in self.eval_dataset]
        scores = self.metric.compute(predictions=replies, references=self.eval_dataset)
        logs = {f"eval_{name}": value for name, value in scores.items()}
        self.log(logs)
        self.callback_handler.on_evaluate(self.args, self.state, self.control, logs)
        return logs


def train(folder: str) -> Trainer:
    set_seed(0)
    tokenizer = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    ends = {"bos_token_id": tokenizer.bos_token_id, "eos_token_id": tokenizer.eos_token_id}
    model = GPT2LMHeadModel(GPT2Config(vocab_size=len(tokenizer), n_embd=32, n_layer=1, n_head=2, **ends))
    encoded = [tokenizer(text)["input_ids"] for text in TRAINING_TEXTS]
    trainer = EmpathyTrainer(
        model=model,
        processing_class=tokenizer,
        train_dataset=[{"input_ids": ids, "labels": ids} for ids in encoded],
        eval_dataset=aeq_bench_dataset.load("sample").select(range(8)),
        args=TrainingArguments(
            folder,
            per_device_train_batch_size=1,
            max_steps=4,
            eval_strategy="steps",
            eval_steps=2,
            save_steps=2,
            metric_for_best_model="overall",
            report_to="none",
        ),
    )
    trainer.train()
    return trainer


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as output:
        train(output)
