"""A reply that a generator yields in pieces, put together."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.files.audio import Clip
from aeq_bench_dataset.files.columns import MAX_CHARACTERS
from aeq_bench_dataset.files.decoding import check_length

from ..replies import Reply
from ..runtime.measures import Stopwatch

_FORMS = 'a string, {"array", "sampling_rate"}, or a dict with "text", "audio" or both'


class Pieces:
    def __init__(self, watch: Stopwatch) -> None:
        self._watch = watch
        self._text = ""
        self._clips: list[Clip] = []
        self._seconds = 0.0

    def add(self, piece: Any) -> None:
        text, audio = _parts_of(piece)
        array = audio.get("array") if isinstance(audio, Mapping) else None
        if array is not None and not len(array):
            audio = None
        if text.strip() or audio is not None:
            self._watch.output()
        self._text += text
        if len(self._text) > MAX_CHARACTERS:
            raise InputError(f"it runs over the limit of {MAX_CHARACTERS:,} characters")
        if audio is not None:
            if array is not None:  # only the whole reply shows whether its channels hold different voices
                audio = Clip.from_array(array, audio.get("sampling_rate"), keep_channels=True)
            # Read at once, since a generator may fill the same buffer or file again.
            self._clips.append(Clip(Clip.of(audio).read()))
            self._seconds += self._clips[-1].seconds
            check_length(self._seconds)

    def reply(self) -> Reply:
        if len(self._clips) < 2:
            return Reply(self._text, next(iter(self._clips), None))
        _, rate = self._clips[0].decode()
        count = min(clip.channels for clip in self._clips)
        channels = range(count) if count > 1 else [None]
        joined = [np.concatenate([clip.samples(rate, one) for clip in self._clips]) for one in channels]
        return Reply(self._text, Clip.from_array(np.stack(joined, 1), rate))


def _parts_of(piece: Any) -> tuple[str, Any]:
    if piece is None or isinstance(piece, str):
        return piece or "", None
    if isinstance(piece, Mapping) and "array" in piece:
        return "", piece
    if isinstance(piece, Mapping) and piece.keys() & {"text", "audio"}:
        if isinstance(text := piece.get("text") or "", str):
            return text, piece.get("audio")
        raise InputError(f"a piece's text is a {type(text).__name__}, not a string")
    found = (
        f"a dict with {', '.join(map(repr, piece))}" if isinstance(piece, Mapping) else type(piece).__name__
    )
    raise InputError(f"a piece is {_FORMS}; found {found}")
