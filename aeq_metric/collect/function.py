"""A system that is a Python function: `python:module:function`."""

from __future__ import annotations

import inspect
import random
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.files.audio import SPEECH_RATE

from ..backends.protocol import Failure
from ..replies import Reply
from ..replies.predictions import reply_in
from ..runtime.user_code import described, imported
from .protocol import Turn


class FunctionSystem:
    def __init__(self, spec: str) -> None:
        self._spec = spec
        self._function = _imported(spec)

    def settings(self) -> dict[str, Any]:
        return {"model": self._spec}

    def reply(self, turns: Iterable[Turn]) -> Iterator[tuple[int, Reply | Failure]]:
        for position, turn in enumerate(turns):
            _seed(turn.seed)
            try:
                prediction = self._function(turn.context, turn.samples, SPEECH_RATE)
            except Exception as error:  # the user's code may raise anything; the other turns go on
                yield position, Failure(described(error))
                continue
            try:
                yield position, reply_in(prediction, None) or Reply()
            except InputError as error:
                yield position, Failure(f"the function's answer cannot be used: {error}")


def _imported(spec: str) -> Callable[..., Any]:
    function = imported(spec, "function")
    try:
        inspect.signature(function).bind("context", "audio", "sampling_rate")
    except TypeError as error:
        raise InputError(
            f"{spec} must be callable as function(context, audio, sampling_rate): {error}"
        ) from error
    except ValueError:
        pass  # compiled functions may have no signature to check
    return function


def _seed(seed: int) -> None:
    """Afresh for each turn, so that a resumed run samples what an unbroken one would."""
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
