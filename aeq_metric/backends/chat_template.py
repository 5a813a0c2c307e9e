"""Conversations as a local model's input tensors, by its own chat template."""

from __future__ import annotations

import base64
import math
from collections.abc import Sequence
from typing import Any

import jinja2
import numpy as np

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.files.audio import SPEECH_RATE, Clip, Samples, pcm_wav

from .checkpoint import QWEN3_OMNI, VOXTRAL, Checkpoint, first_line
from .conversation import clips_in, text_of, without_system_turn
from .protocol import Message

# What an audio encoder takes at once where its processor does not say: Whisper's window.
WINDOW_SECONDS = 30
# A clip ends on a whole step of silence, so that its last frames are the same whatever a batch pads it with.
# The step is a multiple of Whisper's 10 ms hop, and longer than its 25 ms frame.
STEP_SECONDS = 0.04
# Qwen3-Omni hears a clip shorter than its chunk of one second differently in a batch than alone.
SHORTEST_SECONDS = 1


def encode(checkpoint: Checkpoint, processor: Any, conversations: Sequence[Sequence[Message]]) -> Any:
    """A `ValueError` is about one conversation's words, and an `InputError` about every conversation."""
    try:
        inputs = _by_template(checkpoint, processor, conversations)
    except InputError:
        raise
    except (ValueError, TypeError, jinja2.TemplateError):
        try:
            _by_template(checkpoint, processor, [_with_plain_words(messages) for messages in conversations])
        except (ValueError, TypeError, jinja2.TemplateError) as error:
            raise InputError(
                f"the processor or chat template of {checkpoint.source} cannot take these messages: "
                f"{first_line(error)}"
            ) from error
        raise
    token = getattr(processor, "audio_token_id", None)
    has_features = any(getattr(value, "is_floating_point", bool)() for value in inputs.values())
    for messages, ids in zip(conversations, inputs["input_ids"], strict=True):
        if clips_in(messages) and not (has_features and (token is None or token in ids)):
            raise InputError(
                f"the processor of {checkpoint.source} dropped the audio, so the model would hear nothing; "
                'its chat template must place parts of the type "audio"'
            )
    return inputs


def _with_plain_words(messages: Sequence[Message]) -> list[Message]:
    return [
        Message(m.role, tuple("Hi" if isinstance(part, str) else part for part in m.parts)) for m in messages
    ]


def _by_template(checkpoint: Checkpoint, processor: Any, conversations: Sequence[Sequence[Message]]) -> Any:
    try:
        return _encode(checkpoint, processor, conversations)
    except jinja2.TemplateError:  # some templates know no system turn
        return _encode(checkpoint, processor, [without_system_turn(messages) for messages in conversations])


def _encode(checkpoint: Checkpoint, processor: Any, conversations: Sequence[Sequence[Message]]) -> Any:
    options = {"add_generation_prompt": True, "tokenize": True, "return_dict": True, "return_tensors": "pt"}
    if not checkpoint.hears:
        chats = [[{"role": m.role, "content": text_of(m)} for m in messages] for messages in conversations]
        return processor.apply_chat_template(chats, padding=True, enable_thinking=False, **options)
    if checkpoint.family == VOXTRAL:  # it refuses a system turn beside audio
        conversations = [without_system_turn(messages) for messages in conversations]
    else:
        options["processor_kwargs"] = {"text_kwargs": {"padding": True, "padding_side": "left"}}
    parted = [
        [{"role": m.role, "content": _content(m, checkpoint, processor)} for m in messages]
        for messages in conversations
    ]
    return processor.apply_chat_template(parted, **options)


def _content(message: Message, checkpoint: Checkpoint, processor: Any) -> list[dict[str, Any]]:
    content: list[dict[str, Any]] = []
    for part in message.parts:
        if isinstance(part, Clip) and checkpoint.family == VOXTRAL:  # it takes files only, of any length
            wav = pcm_wav(part.samples(), SPEECH_RATE)
            content.append({"type": "audio", "base64": base64.b64encode(wav).decode()})
        elif isinstance(part, Clip):
            content += [{"type": "audio", "audio": piece} for piece in _pieces(part, checkpoint, processor)]
        elif content and content[-1]["type"] == "text":
            content[-1]["text"] = f"{content[-1]['text']}\n\n{part}"
        else:
            content.append({"type": "text", "text": part})
    return content


def _pieces(clip: Clip, checkpoint: Checkpoint, processor: Any) -> list[Samples]:
    """The clip in as many parts as it takes, since a processor cuts what overruns its window unasked."""
    extractor = getattr(processor, "feature_extractor", None) or getattr(processor, "audio_processor", None)
    rate = getattr(extractor, "sampling_rate", SPEECH_RATE)
    window = getattr(processor, "max_audio_len", None) or getattr(extractor, "chunk_length", WINDOW_SECONDS)
    step = round(STEP_SECONDS * rate)
    samples = np.nan_to_num(clip.samples(rate))
    count = 1 if checkpoint.omni == QWEN3_OMNI else math.ceil(len(samples) / (window * rate - 2 * step))
    return [
        np.pad(piece, (0, max(-len(piece) % step + step, SHORTEST_SECONDS * rate - len(piece))))
        for piece in np.array_split(samples, max(count, 1))
    ]
