"""A language model's opinion of a reply: its logit for Yes less that for No, from one pass with no generation."""

from __future__ import annotations

import copy
from datetime import date
from functools import lru_cache, partial
from inspect import signature
from typing import Any

import torch
from torch import Tensor, nn

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.instance import Instance
from aeq_metric.backends.checkpoint import Checkpoint
from aeq_metric.backends.loading import load_model, load_processor
from aeq_metric.runtime import devices

from . import prompt

_SLOT = "\x00"
# Some chat templates print today's date, which would change the scores from day to day.
_DATE, _DATE_FORMS = date(2026, 1, 1), ("%d %B %Y", "%d %b %Y", "%Y-%m-%d")


class Opinion:
    def __init__(self, checkpoint: Checkpoint, trust_remote_code: bool = False) -> None:
        self._tokenizer = load_processor(checkpoint, trust_remote_code)
        emulated = devices.dtype() == torch.float32
        model = load_model(
            checkpoint, trust_remote_code, speech=False, dtype=torch.bfloat16 if emulated else None
        )
        yes, no = (self._tokens(answer)[0] for answer in ("Yes", "No"))
        if yes == no:
            raise InputError(f"{checkpoint.source} starts Yes and No with one token; choose another model")
        rows = model.get_output_embeddings().weight.detach()
        self._direction = (rows[yes].float() - rows[no].float()).cpu()
        self._body = model.base_model
        if emulated:
            _compute_in_float32(self._body)
        framed = self._tokenizer.apply_chat_template(
            [{"role": "user", "content": prompt.OPENING + _SLOT}],
            tokenize=False,
            add_generation_prompt=True,
            enable_thinking=False,
        )
        for form in _DATE_FORMS:
            framed = framed.replace(date.today().strftime(form), _DATE.strftime(form))
        opening, self._closing = (self._tokens(part, marks=True) for part in framed.split(_SLOT))
        # transformers renamed this argument within the range of versions that we allow.
        self._past = "cache" if "cache" in signature(self._body.forward).parameters else "past_key_values"
        shared = self._read(opening, None)[self._past]
        self._scene = lru_cache(1)(lambda scene: self._read(self._tokens(scene), shared)[self._past])

    def of(self, instance: Instance, words: str) -> float:
        tokens = self._tokens(prompt.question(instance, words)) + self._closing
        last = self._read(tokens, self._scene(prompt.scene(instance))).last_hidden_state[0, -1]
        return float(last.float().cpu() @ self._direction)

    def _tokens(self, text: str, *, marks: bool = False) -> list[int]:
        """Only the chat template may hold special tokens; in a reply they are text."""
        return list(self._tokenizer.encode(text, add_special_tokens=False, split_special_tokens=not marks))

    def _read(self, tokens: list[int], past: Any) -> Any:
        with devices.inference():
            ids = torch.tensor([tokens], device=self._body.device)
            return self._body(input_ids=ids, use_cache=True, **{self._past: copy.deepcopy(past)})


def _compute_in_float32(body: nn.Module) -> None:
    """For processors without bfloat16: each matrix is widened as it is used, which halves the memory."""
    for module in body.modules():
        if isinstance(module, nn.Linear):
            module.forward = partial(_widened, module)  # type: ignore[method-assign]
        elif isinstance(module, nn.Embedding):
            module.register_forward_hook(lambda _module, _tokens, vectors: vectors.float())
        elif not list(module.children()):
            module.float()


def _widened(linear: nn.Linear, states: Tensor) -> Tensor:
    return nn.functional.linear(
        states, linear.weight.float(), None if linear.bias is None else linear.bias.float()
    )
