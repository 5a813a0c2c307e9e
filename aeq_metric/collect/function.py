"""A system that is a Python function: `python:module:function`."""

from __future__ import annotations

import importlib
import inspect
import os
import random
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.files.audio import SPEECH_RATE

from ..backends.protocol import Failure
from ..replies import Reply
from ..replies.predictions import reply_in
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
                yield position, Failure(_described(error))
                continue
            try:
                yield position, reply_in(prediction, None) or Reply()
            except InputError as error:
                yield position, Failure(f"the function's answer cannot be used: {error}")


def _imported(spec: str) -> Callable[..., Any]:
    module, _, name = spec.removeprefix("python:").rpartition(":")
    if not module or not name:
        raise InputError(f"{spec!r} does not name a function; write python:module:function")
    folder = os.getcwd()
    if module.endswith(".py"):
        folder, module = str(Path(module).absolute().parent), Path(module).stem
    # A console script, unlike `python`, does not look in the working folder.
    sys.path.insert(0, folder)
    try:
        function: Any = reduce(getattr, name.split("."), importlib.import_module(module))
    except Exception as error:  # importing runs the user's code
        raise InputError(f"{spec} cannot be loaded: {_described(error)}") from error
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


def _described(error: Exception) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    theirs = frame.filename != __file__ and not frame.filename.startswith("<")
    where = f" ({Path(frame.filename).name}, line {frame.lineno})" if theirs else ""
    return f"{type(error).__name__}: {error}{where}"
