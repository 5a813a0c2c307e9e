"""An open language model that reads a question in one pass, and generates nothing."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from datetime import date
from functools import lru_cache
from inspect import signature
from typing import Any

import torch
from torch import Tensor

from aeq_bench_dataset.errors import InputError
from aeq_metric.backends.checkpoint import Checkpoint
from aeq_metric.backends.loading import load_model, load_processor
from aeq_metric.runtime import devices
from aeq_metric.runtime.concurrency import MOST_WORKERS
from aeq_metric.runtime.quantized import quantize

_SLOT = "\x00"
# Some chat templates print today's date, which would change the scores from day to day.
_DATE, _DATE_FORMS = date(2026, 1, 1), ("%d %B %Y", "%d %b %Y", "%Y-%m-%d")


class LanguageModel:
    """A prompt is `opening`, a scene and a question. The first two are read once for the questions that follow."""

    def __init__(
        self, checkpoint: Checkpoint, opening: str, trust_remote_code: bool = False, depth: int | None = None
    ) -> None:
        """With `depth`, later layers are dropped, and only `states` can be asked for."""
        self._tokenizer = load_processor(checkpoint, trust_remote_code)
        # A processor without bfloat16 gets 8-bit layers, since float32 would double the memory.
        quantized = devices.dtype() == torch.float32
        model = load_model(
            checkpoint, trust_remote_code, speech=False, dtype=torch.bfloat16 if quantized else None
        )
        yes, no = (self._tokens(answer)[0] for answer in ("Yes", "No"))
        if yes == no:
            raise InputError(f"{checkpoint.source} starts Yes and No with one token; choose another model")
        rows = model.get_output_embeddings().weight.detach()
        self._direction = (rows[yes].float() - rows[no].float()).cpu()
        self._body = model.base_model
        if depth:
            self._body.layers = self._body.layers[:depth]
        if quantized:
            quantize(self._body)
        framed = self._tokenizer.apply_chat_template(
            [{"role": "user", "content": opening + _SLOT}],
            tokenize=False,
            add_generation_prompt=True,
            enable_thinking=False,
        )
        for form in _DATE_FORMS:
            framed = framed.replace(date.today().strftime(form), _DATE.strftime(form))
        start, self._closing = (self._tokens(part, marks=True) for part in framed.split(_SLOT))
        # transformers renamed this argument within the range of versions that we allow.
        self._past = "cache" if "cache" in signature(self._body.forward).parameters else "past_key_values"
        shared = self._read(start, None)[self._past]
        self._scene = lru_cache(MOST_WORKERS)(
            lambda scene: self._read(self._tokens(scene), shared)[self._past] if scene else shared
        )

    def log_odds(self, scene: str, question: str) -> float:
        """logit(Yes) − logit(No) for the answer's first token."""
        return float(self._answer(scene, question).last_hidden_state[0, -1].float().cpu() @ self._direction)

    def states(self, scene: str, question: str, layers: Sequence[int]) -> Tensor:
        """For each layer, the state at the prompt's last token and the mean over the question, at unit length."""
        every = self._answer(scene, question, output_hidden_states=True).hidden_states
        states = torch.stack([every[layer][0] for layer in layers]).float().cpu()
        pooled = torch.stack([states[:, -1], states[:, : -len(self._closing)].mean(1)], 1)
        return torch.nn.functional.normalize(pooled, dim=-1).flatten()

    def _answer(self, scene: str, question: str, **options: bool) -> Any:
        return self._read(self._tokens(question) + self._closing, self._scene(scene), **options)

    def _tokens(self, text: str, *, marks: bool = False) -> list[int]:
        """Only the chat template may hold special tokens; in a reply they are text."""
        return list(self._tokenizer.encode(text, add_special_tokens=False, split_special_tokens=not marks))

    def _read(self, tokens: list[int], past: Any, **options: bool) -> Any:
        with devices.inference():
            ids = torch.tensor([tokens], device=self._body.device)
            return self._body(input_ids=ids, use_cache=True, **{self._past: copy.deepcopy(past)}, **options)
