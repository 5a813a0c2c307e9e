"""Words and speech from a loaded model. Each answer depends on its own request's seed alone."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
import transformers

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.files.audio import Clip, pcm_wav

from .protocol import Answer, Request

# Of the speech of both Qwen-Omni models.
OMNI_RATE = 24_000
_SEEDS = 2**63


class SeededSampling(transformers.LogitsProcessor):
    """Gumbel noise from each row's own generator, which turns greedy search into exact sampling."""

    def __init__(self, requests: Sequence[Request]) -> None:
        self._requests = requests
        self._generators: list[Any] = []

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        # The largest is NaN if any is, and minus infinity only if all are.
        _check_finite(scores.amax(dim=-1), "logits are")
        self._generators = self._generators or [
            torch.Generator(scores.device).manual_seed(request.seed % _SEEDS) for request in self._requests
        ]
        scores = scores.float().clone()
        for row, (request, generator) in enumerate(zip(self._requests, self._generators, strict=True)):
            if request.temperature:
                noise = torch.empty_like(scores[row]).exponential_(generator=generator)
                scores[row] -= request.temperature * noise.clamp_min(torch.finfo().tiny).log()
        return scores


def write(model: Any, tokenizer: Any, inputs: Any, requests: Sequence[Request]) -> list[Answer]:
    """The requests share their `max_tokens`."""
    model = getattr(model, "thinker", model)
    settings = _settings(model, tokenizer, requests)
    with torch.inference_mode():
        sequences = model.generate(**_placed(inputs, model), **settings)
    return _answers(tokenizer, inputs, sequences, settings["eos_token_id"])


def speak(model: Any, tokenizer: Any, inputs: Any, request: Request, voice: str | None) -> Answer:
    """One request at a time: the talker and the vocoder can only draw on the global random state."""
    settings = _settings(model.thinker, tokenizer, [request])
    options = {f"thinker_{name}": value for name, value in settings.items()}
    if voice:
        options["speaker"] = _speaker(model, voice)
    with (
        torch.random.fork_rng(range(torch.cuda.device_count())),
        torch.inference_mode(),
        warnings.catch_warnings(),
    ):
        # transformers warns of its own way of calling Qwen3-Omni's talker.
        warnings.filterwarnings("ignore", "Passing `repetition_penalty` with `inputs_embeds`")
        torch.manual_seed(request.seed % _SEEDS)
        # Speech is the default of a model with a talker; the switch's name differs between versions.
        sequences, wave = model.generate(**_placed(inputs, model), **options)
    wave = wave[0] if isinstance(wave, list) else wave
    _check_finite(wave, "speech is")
    samples = wave.reshape(-1).float().cpu().numpy()
    (words,) = _answers(tokenizer, inputs, sequences, settings["eos_token_id"])
    return replace(words, audio=Clip(pcm_wav(samples, OMNI_RATE)))


def _check_finite(values: Any, what: str) -> None:
    """Greedy search would take NaN for the first token of the vocabulary, and write `!!!!`."""
    if not values.isfinite().all():
        raise ValueError(f"its {what} not finite; its weights are damaged, or overflow at this precision")


def _placed(inputs: Any, model: Any) -> dict[str, Any]:
    """Only the audio's features take the model's precision."""
    return dict(transformers.BatchFeature(dict(inputs)).to(model.device, model.dtype))


def _speaker(model: Any, voice: str) -> str:
    names = list(getattr(model, "speaker_map", None) or model.config.talker_config.speaker_id)
    for name in names:
        if name.lower() == voice.lower():
            return str(name)
    raise InputError(f"the model has no voice {voice!r}; use one of {', '.join(names)}")


def _settings(model: Any, tokenizer: Any, requests: Sequence[Request]) -> dict[str, Any]:
    own = model.generation_config.eos_token_id
    ends = {tokenizer.eos_token_id, *(own if isinstance(own, list) else [own])} - {None}
    return {
        "max_new_tokens": requests[0].max_tokens,
        "logits_processor": transformers.LogitsProcessorList([SeededSampling(requests)]),
        "eos_token_id": sorted(ends),
        "pad_token_id": tokenizer.pad_token_id,
        # A checkpoint's own sampling settings are off: its penalty would count a batch's padding.
        "do_sample": False,
        "num_beams": 1,
        "repetition_penalty": 1.0,
        **dict.fromkeys(("temperature", "top_k", "top_p")),
    }


def _answers(tokenizer: Any, inputs: Any, sequences: Any, ends: list[int]) -> list[Answer]:
    answers = []
    width = inputs["input_ids"].shape[1]
    for mask, tokens in zip(inputs["attention_mask"], sequences[:, width:].tolist(), strict=True):
        end = next((at for at, token in enumerate(tokens) if token in ends), None)
        answers.append(
            Answer(
                text=tokenizer.decode(tokens[:end], skip_special_tokens=True).strip(),
                prompt_tokens=int(mask.sum()),
                completion_tokens=len(tokens) if end is None else end + 1,
                cut_short=end is None,
            )
        )
    return answers
