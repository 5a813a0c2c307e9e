"""`openai:MODEL`: a model behind an OpenAI-compatible server."""

from __future__ import annotations

import json
import os
import threading
from contextvars import ContextVar
from dataclasses import replace
from functools import cached_property
from typing import Any

from aeq_bench_dataset.errors import InputError

from ..runtime.measures import Stopwatch
from .completions import Completion, read_stream, read_whole
from .conversation import clips_in, text_of
from .dialects import Dialect, body_of, mended
from .faults import TEXT_ONLY, Fault
from .model_list import entry_for
from .protocol import Answer, Connection, Message, Request
from .remote import RemoteModel

# For the list of models, without which all else still works.
LIST_SECONDS = 10.0

_stopwatch: ContextVar[Stopwatch] = ContextVar("stopwatch")


class ServedModel(RemoteModel):
    own_forms = ("dialect=NAME", "text-only")

    def __init__(self, spec: str, connection: Connection) -> None:
        super().__init__(spec, connection)
        if connection.stream is not None:
            self._dialect = replace(self._dialect, stream=connection.stream)
        if connection.voice and not self._dialect.can_speak:
            raise InputError(f"a {self._dialect.name} server gives no speech; leave out --voice")
        self.speaks = bool(connection.voice)
        self.hears = False if "text-only" in self._settings else None
        self._mending, self._probing = threading.Lock(), threading.Lock()

    def _check(self, request: Request) -> None:
        if request.speak and not self.speaks:
            raise InputError(
                f"{self.name} needs a voice to speak with; name one of the server's with --voice"
            )
        if self.hears is False and clips_in(request.messages):
            raise InputError(f"{self.name} is text-only, so it cannot be given audio")

    @cached_property
    def _client(self) -> Any:
        client = self.endpoint.openai_client(_time_from_sending)
        _ = client.chat.completions  # a slow import, which must not count against a request's deadline
        return client

    def self_report(self) -> dict[str, Any] | None:
        models = self._client.models.with_streaming_response

        async def listed() -> dict[str, Any]:
            _stopwatch.set(Stopwatch())
            async with models.list() as response:
                return entry_for(self._model, json.loads(await response.read())["data"], response.headers)

        try:
            return self._awaited(listed(), min(LIST_SECONDS, self._connection.timeout))
        except Fault:
            return None

    def _attempt(self, request: Request) -> Answer:
        tried = set()
        while True:
            tried.add(dialect := self._dialect)
            try:
                completion, answer = self._completed(dialect, request)
                break
            except Fault as fault:
                if fault.kind != "refused" or mended(dialect, fault.reason) in tried:
                    raise
                self._mend(fault.reason)
        if self.hears is None and clips_in(request.messages) and _may_drop_audio(completion):
            self._check_hearing(request, answer)
        fingerprint = completion.fingerprint if dialect.steady_fingerprint else ""
        return replace(answer, served_by=f"{completion.model} {fingerprint}".strip())

    def _completed(self, dialect: Dialect, request: Request) -> tuple[Completion, Answer]:
        body = self._with_extras(body_of(dialect, self._model, request, self._connection.voice))
        completion = self._awaited(self._sent(body))
        try:
            return completion, completion.answer()
        except (ValueError, TypeError, AttributeError) as error:
            raise self._fault_of(error) from None

    async def _sent(self, body: dict[str, Any]) -> Completion:
        _stopwatch.set(watch := Stopwatch())
        completions = self._client.chat.completions.with_streaming_response
        # As `extra_body` it goes out as it is. The client's walk over typed arguments costs milliseconds a call.
        async with completions.create(model=body["model"], messages=[], extra_body=body) as response:
            if "event-stream" in response.headers.get("content-type", ""):
                return await read_stream(response.iter_lines(), watch, speech="audio" in body)
            return read_whole(await response.read(), watch.latency())

    def _check_hearing(self, request: Request, answer: Answer) -> None:
        """Audio that reached the model makes the prompt longer than its words alone."""
        words = Request(tuple(Message(m.role, (text_of(m),)) for m in request.messages), max_tokens=1)
        with self._probing:
            if not self.hears:
                _, probe = self._completed(self._dialect, words)
                if 0 < answer.prompt_tokens <= probe.prompt_tokens:
                    raise Fault("fatal", "it dropped the audio and answered from the text", TEXT_ONLY)
                self.hears = True

    def _mend(self, refusal: str) -> None:
        with self._mending:
            before, self._dialect = self._dialect, mended(self._dialect, refusal)
            if before.takes_temperature and not self._dialect.takes_temperature:
                self._warn_of_temperature()


async def _time_from_sending(request: Any) -> None:
    """Connecting and the client's own work are no part of the user's wait."""
    watch = _stopwatch.get()

    async def trace(event: str, _: Any) -> None:
        if event.endswith("send_request_body.started"):
            watch.restart()

    request.extensions["trace"] = trace


def _may_drop_audio(completion: Completion) -> bool:
    """`transformers serve` does so for a text model. It names a model REPO@REVISION, or by its path."""
    return "@" in completion.model or completion.model.startswith("/") or os.path.isdir(completion.model)
