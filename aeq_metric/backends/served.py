"""`openai:MODEL`: a model behind an OpenAI-compatible server."""

from __future__ import annotations

import json
import os
import threading
import warnings
from contextvars import ContextVar
from dataclasses import replace
from functools import cached_property
from typing import Any

from aeq_bench_dataset.errors import InputError

from ..runtime.measures import Stopwatch
from .completions import Completion, read_stream, read_whole
from .conversation import clips_in, text_of
from .dialects import Dialect, body_of, dialect_for, mended
from .endpoint import Endpoint
from .faults import TEXT_ONLY, Fault, fault_of
from .model_list import entry_for
from .protocol import Answer, Connection, Message, Request
from .remote import RemoteModel

# An address that takes no connection in this long is wrong or down, and is not waited for like an answer.
CONNECT_SECONDS = 15.0
# For the list of models, without which all else still works.
LIST_SECONDS = 10.0

_stopwatch: ContextVar[Stopwatch] = ContextVar("stopwatch")


class ServedModel(RemoteModel):
    def __init__(self, endpoint: Endpoint, connection: Connection, *, text_only: bool = False) -> None:
        super().__init__(endpoint, connection)
        self._dialect = dialect_for(connection.dialect, endpoint.host)
        if connection.stream is not None:
            self._dialect = replace(self._dialect, stream=connection.stream)
        if connection.voice and not self._dialect.can_speak:
            raise InputError(f"a {self._dialect.name} server gives no speech; leave out --voice")
        self.speaks = bool(connection.voice)
        self.hears = False if text_only else None
        self._mending, self._probing = threading.Lock(), threading.Lock()

    def _check(self, request: Request) -> None:
        if request.speak and not self.speaks:
            raise InputError(
                f"{self.name} needs a voice to speak with; name one of the server's with --voice"
            )
        if self.hears is False and clips_in(request.messages):
            raise InputError(f"{self.name} is text-only, so it cannot be given audio")
        _ = self._completions  # a slow import, which must not count against a request's deadline

    @cached_property
    def _client(self) -> Any:
        _ = self._endpoint.key  # a missing key is reported before the slow import
        import openai

        return self._endpoint.openai_client(
            timeout=openai.Timeout(None, connect=CONNECT_SECONDS),
            before_request=[_time_from_sending],
        )

    @cached_property
    def _completions(self) -> Any:
        return self._client.chat.completions.with_streaming_response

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
        # As `extra_body` it goes out as it is. The client's walk over typed arguments costs milliseconds a call.
        async with self._completions.create(model=body["model"], messages=[], extra_body=body) as response:
            if "event-stream" in response.headers.get("content-type", ""):
                return await read_stream(response.iter_lines(), watch, speech="audio" in body)
            return read_whole(await response.read(), watch.latency())

    def _fault_of(self, error: Exception) -> Fault:
        return fault_of(error, dashscope=self._dialect.name == "dashscope")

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
                warnings.warn(f"{self.name} takes no temperature, so it samples at its own", stacklevel=2)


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
