"""`openai:MODEL`: a model behind an OpenAI-compatible server."""

from __future__ import annotations

import os
import queue
import random
import re
import threading
import time
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from aeq_bench_dataset.errors import InputError

from .completions import Completion, read_stream, read_whole
from .conversation import clips_in, text_of
from .dialects import body_of, dialect_for, mended
from .protocol import Answer, Connection, Failure, Message, Request
from .retries import TEXT_ONLY, Setback, setback_of

KEY_VARIABLE = "OPENAI_API_KEY"
OPENAI_URL = "https://api.openai.com/v1"
# Seconds before the first retry, which double up to the longest: five retries span about 15 seconds.
FIRST_WAIT, LONGEST_WAIT = 0.5, 30.0
# A longer Retry-After is a spent daily quota. The request fails, and a later run resumes it.
LONGEST_RETRY_AFTER = 600.0
# This many refusals before any answer are about the set-up, and not about the requests.
REFUSALS_TO_STOP = 3
# After this many requests in a row ran out of retries, each gets one try until the server answers again.
FAILURES_TO_STOP_RETRYING = 16
# An error page can be long, and its reason is kept with every item.
REASON_CHARACTERS = 400


class ServedModel:
    def __init__(
        self, model: str, connection: Connection, *, key_variable: str = KEY_VARIABLE, text_only: bool = False
    ) -> None:
        self._model = model
        self._connection = connection
        self._key_variable = key_variable
        self._url = connection.base_url or os.environ.get("OPENAI_BASE_URL") or OPENAI_URL
        host, self._address = _host_and_address(self._url)
        self._dialect = dialect_for(connection.dialect, host)
        if connection.stream is not None:
            self._dialect = replace(self._dialect, stream=connection.stream)
        if connection.voice and not self._dialect.can_speak:
            raise InputError(f"a {self._dialect.name} server gives no speech; leave out --voice")
        self.name = f"openai:{model}"
        self.revision = self._address
        self.speaks = bool(connection.voice)
        self.hears: bool | None = False if text_only else None

        self._lock, self._probing = threading.Lock(), threading.Lock()
        self._jitter = random.Random()
        self._not_before = 0.0
        self._reached = self._answered = self._spoken = False
        self._refusals = self._failures_in_a_row = 0

    def answer(self, requests: Iterable[Request]) -> Iterator[tuple[int, Answer | Failure]]:
        numbered = enumerate(requests)
        waiting: queue.SimpleQueue[tuple[Any, int, Request] | None] = queue.SimpleQueue()
        finished: queue.SimpleQueue[tuple[int, Answer | Failure | Exception]] = queue.SimpleQueue()
        stop = threading.Event()

        def work() -> None:
            for client, at, request in iter(waiting.get, None):
                try:
                    finished.put((at, self._ask(client, request, stop)))
                except Exception as error:
                    finished.put((at, error))
                    stop.set()

        def send(count: int) -> int:
            drawn = list(islice(numbered, count))
            for at, request in drawn:
                self._check(request)
                waiting.put((self._client, at, request))
            return len(drawn)

        # Half as many again stand ready, so that the server does not wait while the caller saves an answer.
        running = send(self._connection.concurrency * 3 // 2)
        workers = min(running, self._connection.concurrency)
        try:
            # An executor's threads are joined at exit, so a stalled request would hold up Ctrl-C.
            for _ in range(workers):
                threading.Thread(target=work, daemon=True).start()
            while running:
                at, outcome = finished.get()
                if isinstance(outcome, Exception):
                    raise outcome
                yield at, outcome
                running += send(1) - 1
        finally:
            stop.set()
            for _ in range(workers):
                waiting.put(None)

    def _check(self, request: Request) -> None:
        if request.speak and not self.speaks:
            raise InputError(
                f"{self.name} needs a voice to speak with; name one of the server's with --voice"
            )
        if self.hears is False and clips_in(request.messages):
            raise InputError(f"{self.name} is text-only, so it cannot be given audio")

    @cached_property
    def _key(self) -> str:
        key = os.environ.get(self._key_variable, "").strip()
        if not key and self._key_variable != KEY_VARIABLE:
            raise InputError(
                f"the variable that key-env names for {self.name} is not set; export the key in it"
            )
        if not key and self._url == OPENAI_URL:
            raise InputError(f"{self.name} needs a key in {KEY_VARIABLE}, or another server's --base-url")
        if not (key.isascii() and key.isprintable()):
            raise InputError(
                f"the key in {self._key_variable} holds characters that no key has; copy it again"
            )
        return key

    @cached_property
    def _client(self) -> Any:
        key = self._key
        import openai

        url, _, query = self._url.partition("?")
        client = openai.OpenAI(
            api_key=key or "none",  # the client insists on one, and a local server ignores it
            base_url=url,
            default_query=dict(parse_qsl(query)),
            timeout=self._connection.timeout,
            max_retries=0,  # its own retries do not cover a stream that breaks
        )
        return client.chat.completions.with_streaming_response

    def _ask(self, client: Any, request: Request, stop: threading.Event) -> Answer | Failure:
        retries, tried = 0, set()
        while not self._waited(stop):
            tried.add(dialect := self._dialect)
            body = body_of(dialect, self._model, request, self._connection.voice)
            try:
                completion = _send(client, body)
                answer = completion.answer()
            except Exception as error:
                setback = setback_of(error)
            else:
                if (flaw := self._flaw(client, request, completion, answer)) is None:
                    self._reached = self._answered = True
                    self._failures_in_a_row = 0
                    return answer
                setback = flaw
            self._reached |= setback.kind != "unreachable"
            if setback.kind == "refused" and mended(dialect, setback.reason) not in tried:
                self._mend(setback.reason)
            elif (wait := self._wait_after(setback, retries)) is None:
                return self._give_up(setback, retries + 1)
            else:
                retries += 1
                stop.wait(wait)
        return Failure("stopped")

    def _waited(self, stop: threading.Event) -> bool:
        """Sit out any Retry-After. True if the answer is no longer wanted."""
        while (left := self._not_before - time.monotonic()) > 0 and not stop.wait(left):
            pass
        return stop.is_set()

    def _flaw(self, client: Any, request: Request, completion: Completion, answer: Answer) -> Setback | None:
        if "content_filter" in completion.finish_reasons:
            return Setback("unfit", "its content filter withheld the answer")
        self._spoken |= answer.audio is not None
        if request.speak and not self._spoken:
            return Setback("refused", "it answered without speech", "leave out --voice if it has none")
        if self.hears is None and clips_in(request.messages) and _may_drop_audio(completion):
            return self._check_hearing(client, request, answer)
        return None

    def _check_hearing(self, client: Any, request: Request, answer: Answer) -> Setback | None:
        """Audio that reached the model makes the prompt longer than its words alone."""
        words = Request(tuple(Message(m.role, (text_of(m),)) for m in request.messages), max_tokens=1)
        with self._probing:
            if self.hears:
                return None
            try:
                probe = _send(client, body_of(self._dialect, self._model, words, None)).answer()
            except Exception as error:
                return setback_of(error)
            if 0 < answer.prompt_tokens <= probe.prompt_tokens:
                return Setback("fatal", "it dropped the audio and answered from the text", TEXT_ONLY)
            self.hears = True
            return None

    def _mend(self, refusal: str) -> None:
        with self._lock:
            before, self._dialect = self._dialect, mended(self._dialect, refusal)
            if before.takes_temperature and not self._dialect.takes_temperature:
                warnings.warn(f"{self.name} takes no temperature, so it samples at its own", stacklevel=2)

    def _wait_after(self, setback: Setback, retries: int) -> float | None:
        """Seconds until this request's next try, or None if it gets none."""
        if setback.kind not in ("passing", "unreachable") or (setback.wait or 0) > LONGEST_RETRY_AFTER:
            return None
        if setback.wait is not None:
            with self._lock:  # the limit is the account's, so every request waits
                self._not_before = max(self._not_before, time.monotonic() + setback.wait)
        allowed = self._connection.retries if self._reached else min(self._connection.retries, 1)
        if retries >= allowed or self._failures_in_a_row >= FAILURES_TO_STOP_RETRYING:
            return None
        return min(FIRST_WAIT * 2**retries, LONGEST_WAIT) * self._jitter.uniform(0.75, 1.25)

    def _give_up(self, setback: Setback, tries: int) -> Failure:
        reason, url = setback.reason, urlsplit(self._url)
        for secret in filter(None, (self._key, url.password, url.query)):
            reason = re.sub(rf"(?<![A-Za-z0-9]){re.escape(secret)}(?![A-Za-z0-9])", "[key]", reason)
        reason = reason[:REASON_CHARACTERS].rstrip(".")
        with self._lock:
            self._refusals += setback.kind == "refused"
            self._failures_in_a_row += setback.kind in ("passing", "unreachable")
            never_works = not self._answered and self._refusals >= REFUSALS_TO_STOP
        if setback.kind == "fatal" or not self._reached or (setback.kind == "refused" and never_works):
            raise InputError(f"{self.name} at {self._address}: {reason}; {setback.remedy}")
        return Failure(f"{self.name}: {reason}" + (f" (tried {tries} times)" if tries > 1 else ""))


def _may_drop_audio(completion: Completion) -> bool:
    """`transformers serve` does so for a text model. It names a model REPO@REVISION, or by its path."""
    return "@" in completion.model or completion.model.startswith("/") or os.path.isdir(completion.model)


def _send(client: Any, body: dict[str, Any]) -> Completion:
    # As `extra_body` it goes out as it is. The client's walk over typed arguments costs milliseconds a call.
    with client.create(model=body["model"], messages=[], extra_body=body) as response:
        if "event-stream" in response.headers.get("content-type", ""):
            return read_stream(response.iter_lines(), speech="audio" in body)
        return read_whole(response.read())


def _host_and_address(url: str) -> tuple[str, str]:
    """The address leaves out what may be secret: a user, a password and a query."""
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts.hostname, parts.netloc.rpartition("@")[2] + parts.path.rstrip("/")
    except ValueError:
        pass
    raise InputError("the base URL is not an address; write it like http://localhost:8000/v1")
