"""What every model behind a server shares: requests at once, a deadline for each, and retries."""

from __future__ import annotations

import threading
from abc import ABC, abstractmethod
from collections.abc import Coroutine, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, TypeVar

from aeq_bench_dataset.errors import InputError

from ..runtime.cache import key_of
from ..runtime.concurrency import as_finished, awaited
from .endpoint import Endpoint
from .faults import Fault, fault_of
from .protocol import Answer, Connection, Failure, Request
from .retries import Retries

Outcome = TypeVar("Outcome")


class RemoteModel(ABC):
    speaks = True
    hears: bool | None = True
    hears_history = True  # earlier turns may be audio

    def __init__(self, endpoint: Endpoint, connection: Connection) -> None:
        self._endpoint = endpoint
        self._connection = connection
        self._retries = Retries(endpoint, connection.retries)
        self._spoken = False
        self.name = endpoint.model
        self._model = self.name.partition(":")[2]
        # A server's own options change its answers, so cached ones must not outlive them.
        options = f"+{key_of(connection.extra_body)[:8]}" if connection.extra_body else ""
        self.revision = endpoint.address + options
        self.concurrency = connection.concurrency
        # Whatever else shapes its replies, to be saved with them.
        self.own_settings: dict[str, Any] = {"extra_body": connection.extra_body} if options else {}

    def self_report(self) -> dict[str, Any] | None:
        return None

    def answer(self, requests: Iterable[Request]) -> Iterator[tuple[int, Answer | Failure]]:
        stop = threading.Event()

        def checked() -> Iterator[Request]:
            for request in requests:
                self._check(request)
                _ = self._client  # made once, before the threads that share it
                yield request

        def outcome(request: Request) -> Answer | Failure:
            try:
                return self._retries.outcome(lambda: self._voiced(request, self._attempt(request)), stop)
            except Exception:
                stop.set()
                raise

        try:
            yield from as_finished(outcome, checked(), self.concurrency)
        finally:
            stop.set()

    @cached_property
    def _client(self) -> Any:
        return self._endpoint.openai_client()

    def _check(self, request: Request) -> None:  # noqa: B027
        """Raise `InputError` for a request that this model cannot take."""

    @abstractmethod
    def _attempt(self, request: Request) -> Answer:
        """One try, in a thread of its own. It raises a `Fault`."""

    def _awaited(self, exchange: Coroutine[Any, Any, Outcome], seconds: float | None = None) -> Outcome:
        try:
            return awaited(exchange, seconds or self._connection.timeout)
        except InputError:
            raise
        except Exception as error:
            raise self._fault_of(error) from None

    def _fault_of(self, error: Exception) -> Fault:
        return fault_of(error)

    def _voiced(self, request: Request, answer: Answer) -> Answer:
        self._spoken |= answer.audio is not None
        if request.speak and answer.audio is None:
            kind: Any = "unfit" if self._spoken else "refused"
            raise Fault(kind, "it answered without speech", "use --no-speak if it has none")
        return answer

    def _with_extras(self, body: Mapping[str, Any]) -> dict[str, Any]:
        return _merged(body, self._connection.extra_body or {})


def _merged(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> dict[str, Any]:
    nested = {
        key: _merged(ours[key], value)
        for key, value in theirs.items()
        if isinstance(value, dict)
        and isinstance(ours.get(key), dict)
        # An object of another type has other fields, as G.711 has no rate.
        and value.get("type") in (None, ours[key].get("type"))
    }
    return {**ours, **theirs, **nested}
