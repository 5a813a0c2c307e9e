"""A system that is a Python function or generator, plain or `async`: `python:module:function`."""

from __future__ import annotations

import inspect
import random
import sys
import warnings
from collections.abc import AsyncIterable, Callable, Generator, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.files.audio import SPEECH_RATE, Clip
from aeq_bench_dataset.instance import Instance

from ..backends.protocol import Failure
from ..replies import Reply
from ..replies.predictions import reply_in
from ..runtime.concurrency import TimedOut, as_finished, awaited
from ..runtime.measures import Latency, Measures, Stopwatch
from ..runtime.user_code import described, imported, source_hash
from .pieces import Pieces
from .protocol import Answered, Turn

_MAY_OVERLAP = (inspect.iscoroutinefunction, inspect.isasyncgenfunction, inspect.isgeneratorfunction)


class FunctionSystem:
    def __init__(self, spec: str, concurrency: int, timeout: float) -> None:
        self._spec = spec
        self._function = function = imported(spec, "function")
        self._takes_history = misfit(function, 3, history=[]) is None
        if not self._takes_history and (problem := misfit(function, 3)):
            raise InputError(f"{spec} must be callable as function(context, audio, sampling_rate): {problem}")
        self._names_history = self._takes_history and "history" in inspect.signature(function).parameters
        called = (function, type(function).__call__)
        if concurrency > 1 and not any(test(one) for test in _MAY_OVERLAP for one in called):
            warnings.warn(
                "a plain function gets one call at a time; make it async or a generator for --concurrency",
                stacklevel=2,
            )
            concurrency = 1
        self._concurrency, self._timeout = concurrency, timeout

    def settings(self) -> dict[str, Any]:
        return {"model": self._spec, "source": source_hash(self._spec)}

    def check(self, instances: Sequence[Instance]) -> None:
        if not self._takes_history and any(instance.history for instance in instances):
            warnings.warn(f"{self._spec} takes no `history`, so it gets no earlier turns", stacklevel=2)

    def reply(self, turns: Iterable[Turn]) -> Iterator[tuple[int, Answered | Failure]]:
        if self._concurrency > 1:
            yield from as_finished(self._outcome, turns, self._concurrency)
            return
        for position, turn in enumerate(turns):
            _seed(turn.seed)
            yield position, self._outcome(turn)

    def _outcome(self, turn: Turn) -> Answered | Failure:
        # With `**options` alone it may pass on whatever it is given, so it gets no empty history.
        told = self._names_history or (self._takes_history and turn.history)
        options = {"history": _history(turn)} if told else {}
        try:
            watch = Stopwatch()
            given = self._function(turn.context, turn.samples, SPEECH_RATE, **options)
            if inspect.isawaitable(given) or isinstance(given, AsyncIterable):
                reply, latency = awaited(_taken_async(given, watch), self._timeout)
            else:
                reply, latency = _taken(given, watch)
        except Exception as error:  # the user's code may raise anything; the other turns go on
            return failure_of(error, self._timeout)
        return Answered(reply, Measures(latency, None, self._concurrency))


def failure_of(error: Exception, timeout: float) -> Failure:
    """Of one call to the user's function."""
    if isinstance(error, TimedOut):
        return Failure(f"it gave no whole reply within --timeout {timeout:g}")
    if isinstance(error, InputError):
        return Failure(f"the function's answer cannot be used: {error}")
    return Failure(described(error))


def _taken(given: Any, watch: Stopwatch) -> tuple[Reply, Latency]:
    if isinstance(given, Generator):
        pieces = Pieces(watch)
        for piece in given:
            pieces.add(piece)
        latency = watch.latency()
        return pieces.reply(), latency
    latency, reply = watch.latency(), reply_in(given, None) or Reply()
    # Read at once, since the next call may write over the same file.
    return Reply(reply.text, Clip(reply.audio.read()) if reply.audio else None), latency


async def _taken_async(given: Any, watch: Stopwatch) -> tuple[Reply, Latency]:
    given = await given if inspect.isawaitable(given) else given
    if not isinstance(given, AsyncIterable):
        return _taken(given, watch)
    pieces = Pieces(watch)
    async for piece in given:
        pieces.add(piece)
    latency = watch.latency()
    return pieces.reply(), latency


def misfit(function: Callable[..., Any], arguments: int, **options: Any) -> str | None:
    """What stops it from being called with so many arguments and these options, if anything."""
    try:
        inspect.signature(function).bind(*range(arguments), **options)
    except TypeError as error:
        return str(error)
    except ValueError as error:  # compiled functions may have no signature to check
        return str(error) if options else None
    return None


def _history(turn: Turn) -> list[dict[str, Any]]:
    return [
        {"role": one.role, "content": one.content, **({"audio": one.audio.samples()} if one.audio else {})}
        for one in turn.history
    ]


def _seed(seed: int) -> None:
    """Afresh for each turn, so that a resumed run samples what an unbroken one would."""
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
