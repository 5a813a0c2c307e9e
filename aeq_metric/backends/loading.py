"""A checkpoint's weights and processor, placed on this machine's hardware."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

import transformers

from aeq_bench_dataset.errors import InputError

from ..runtime import devices
from ..runtime.quiet import quiet
from .checkpoint import QWEN2_5_OMNI, QWEN3_OMNI, VOXTRAL, Checkpoint, first_line

_OMNI_CLASSES = {QWEN2_5_OMNI: "Qwen2_5Omni", QWEN3_OMNI: "Qwen3OmniMoe"}


def load_processor(checkpoint: Checkpoint, trust_remote_code: bool) -> Any:
    """The processor of a model that hears, and the tokenizer of one that does not."""
    checkpoint.check_packages()
    where = {"revision": checkpoint.commit, "trust_remote_code": trust_remote_code}
    with _loading(checkpoint):
        if checkpoint.omni:
            processor = _omni_processor(checkpoint.source, _OMNI_CLASSES[checkpoint.omni], where)
        else:
            loader = transformers.AutoProcessor if checkpoint.hears else transformers.AutoTokenizer
            processor = loader.from_pretrained(checkpoint.source, **where)
    # Voxtral's is code, in mistral-common.
    if not getattr(processor, "chat_template", None) and checkpoint.family != VOXTRAL:
        raise InputError(f"{checkpoint.source} has no chat template; use an instruction-tuned chat model")
    tokenizer = tokenizer_of(processor)
    tokenizer.padding_side = "left"
    if tokenizer.pad_token is None:
        tokenizer.pad_token = tokenizer.eos_token
    return processor


def tokenizer_of(processor: Any) -> Any:
    return getattr(processor, "tokenizer", processor)


def load_model(checkpoint: Checkpoint, trust_remote_code: bool, *, speech: bool, dtype: Any = None) -> Any:
    """Without `speech`, an Omni model is its thinker alone. `dtype` is by default the device's fastest."""
    with _loading(checkpoint):
        model, report = _loader(checkpoint, speech).from_pretrained(
            checkpoint.source,
            revision=checkpoint.commit,
            trust_remote_code=trust_remote_code,
            dtype=dtype or devices.dtype(),
            device_map="auto" if devices.has_every_gpu() else {"": devices.device()},
            output_loading_info=True,
        )
        if speech and checkpoint.omni == QWEN2_5_OMNI:
            voices = transformers.utils.cached_file(
                checkpoint.source, "spk_dict.pt", revision=checkpoint.commit
            )
            model.load_speakers(voices)
    # transformers fills what is missing with random numbers, and the model then answers all the same.
    if missing := sorted(report["missing_keys"]):
        raise InputError(
            f"{checkpoint.source} lacks {len(missing)} of the weights of {type(model).__name__}, "
            f"such as {missing[0]}; save or download it again"
        )
    return model.eval()


def _loader(checkpoint: Checkpoint, speech: bool) -> Any:
    if checkpoint.omni:
        part = "" if speech else "Thinker"
        loader = getattr(transformers, f"{_OMNI_CLASSES[checkpoint.omni]}{part}ForConditionalGeneration")
        # Qwen2.5-Omni's own from_pretrained cannot say which weights were missing.
        return super(loader, loader) if speech and checkpoint.omni == QWEN2_5_OMNI else loader
    own_code = [name for name in checkpoint.config.get("auto_map", ()) if name.startswith("AutoModel")]
    if not checkpoint.hears or "AutoModelForCausalLM" in own_code:
        return transformers.AutoModelForCausalLM
    if own_code:
        return getattr(transformers, own_code[-1])
    # No one Auto class covers the audio chat models, but a checkpoint names its own class.
    named = next(iter(checkpoint.config.get("architectures") or ()), "")
    return getattr(transformers, named, None) or transformers.AutoModelForMultimodalLM


def _omni_processor(source: str, family: str, where: dict[str, Any]) -> Any:
    """Without its image and video parts, which need torchvision and are never used here."""
    whole = getattr(transformers, f"{family}Processor")
    listening = type(whole.__name__, (whole,), {"check_argument_for_proper_class": lambda *_: None})
    tokenizer = transformers.AutoTokenizer.from_pretrained(source, **where)
    processor = listening(
        feature_extractor=transformers.WhisperFeatureExtractor.from_pretrained(source, **where),
        tokenizer=tokenizer,
        chat_template=whole.get_processor_dict(source, **where)[0].get("chat_template")
        or tokenizer.chat_template,
    )
    # transformers 5.20 reads this size even where there is no picture.
    processor.image_processor = processor.video_processor = SimpleNamespace(merge_size=1)
    return processor


@contextmanager
def _loading(checkpoint: Checkpoint) -> Iterator[None]:
    """Quiet, since a thinker leaves thousands of weights unused; and any failure is one message."""
    try:
        with quiet():
            yield
    except Exception as error:  # of transformers, safetensors, the Hub and the model's own code
        if "trust_remote_code" in str(error):
            raise InputError(
                f"{checkpoint.source} needs to run code of its own; if you trust it, add --trust-remote-code"
            ) from error
        raise InputError(f"{checkpoint.source} cannot be loaded: {first_line(error)}") from error
