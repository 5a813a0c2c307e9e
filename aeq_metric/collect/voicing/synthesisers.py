"""Who speaks the lines: a server, the user's own function, or Piper."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Any

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.files.audio import Clip

from ...backends.protocol import Connection, Failure, Message, Request
from ...backends.speech import SpeechModel
from ...runtime.concurrency import awaited
from ...runtime.user_code import imported
from ..function import failure_of, misfit
from ..piper import DEFAULT_VOICE, Piper
from .script import NEUTRAL, Line

PIPER = "piper"
# OpenAI has it, and its copies map it to one of their own.
SERVERS_VOICE = "alloy"
INSTRUCTION = (
    "You are a person talking to a voice assistant. Sound clearly {tone}, from the first word to the last."
)
NEUTRAL_INSTRUCTION = "You are a person talking to a voice assistant. Sound neutral and matter-of-fact."

Spoken = Iterator[tuple[int, Clip | Failure]]


@dataclass(frozen=True)
class Synthesiser:
    settings: dict[str, Any]  # what tells it from another; it is saved, so it holds no secret
    say: Callable[[Iterable[Line]], Spoken]  # each line's position and outcome, as they finish


def synthesiser(spec: str, connection: Connection) -> Synthesiser:
    if spec.startswith("openai:"):
        return _served(spec, connection)
    if spec != PIPER and not spec.startswith("python:"):
        raise InputError(
            f"unknown --tts {spec.split(',')[0]!r}; use openai:MODEL, python:module:function or {PIPER}"
        )
    if connection.base_url or connection.extra_body:
        raise InputError("--base-url and --extra-body go with --tts openai:MODEL")
    return _piper(connection.voice or DEFAULT_VOICE) if spec == PIPER else _function(spec, connection)


def _served(spec: str, connection: Connection) -> Synthesiser:
    voice = connection.voice or SERVERS_VOICE
    model = SpeechModel(spec, replace(connection, voice=voice))

    def request(line: Line) -> Request:
        manner = NEUTRAL_INSTRUCTION if line.tone == NEUTRAL else INSTRUCTION.format(tone=line.tone)
        return Request((Message("system", (manner,)), Message("user", (line.instance.text,))))

    def say(lines: Iterable[Line]) -> Spoken:
        for at, answer in model.answer(map(request, lines)):
            yield at, answer if isinstance(answer, Failure) else Clip.of(answer.audio)

    # Copies of OpenAI's server take its names for models and voices, and sound nothing like it.
    settings = {"tts": model.name, "host": model.endpoint.host, "voice": voice, **model.own_settings}
    return Synthesiser(settings, say)


def _piper(name: str) -> Synthesiser:
    if not find_spec("piper"):
        raise InputError('--tts piper needs Piper, which is under the GPL: pip install "piper-tts>=1.8"')
    voice = Piper(name)

    def say(lines: Iterable[Line]) -> Spoken:
        return enumerate(voice.say(line.instance.text) or Failure("it has no words to say") for line in lines)

    return Synthesiser({"tts": PIPER, "voice": voice.name}, say)


def _function(spec: str, connection: Connection) -> Synthesiser:
    function = imported(spec, "function")
    options = {"voice": connection.voice} if connection.voice else {}
    if problem := misfit(function, 2, **options):
        form = f"function(text, tone{', voice=NAME' if options else ''})"
        raise InputError(f"{spec} must be callable as {form}: {problem}")

    def outcome(line: Line) -> Clip | Failure:
        try:
            given: Any = function(line.instance.text, line.tone, **options)
            return Clip.of(awaited(given, connection.timeout) if inspect.iscoroutine(given) else given)
        except Exception as error:  # the user's code may raise anything; the other lines go on
            return failure_of(error, connection.timeout)

    return Synthesiser({"tts": spec, "voice": connection.voice}, lambda lines: enumerate(map(outcome, lines)))
