"""What every model behind a server shares: requests at once, a deadline for each, and retries."""

from __future__ import annotations

import threading
import warnings
from abc import abstractmethod
from collections.abc import Coroutine, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar

from aeq_bench_dataset.errors import InputError

from ..runtime.cache import key_of
from ..runtime.concurrency import as_finished, awaited
from .dialects import dialect_for
from .endpoint import OPENAI, Endpoint
from .faults import Fault, Kind, fault_of
from .protocol import Answer, ChatModel, Connection, Failure, Request
from .retries import Retries

Outcome = TypeVar("Outcome")


class RemoteModel(ChatModel):
    """Its spec is `KIND:MODEL,setting,…`."""

    vendor = OPENAI
    own_forms: tuple[str, ...] = ()  # of the settings that only this kind of model takes

    def __init__(self, spec: str, connection: Connection) -> None:
        self.name, self._settings = _parsed(spec, ("url=ADDRESS", "key-env=VARIABLE", *self.own_forms))
        self._model = self.name.partition(":")[2]
        self._connection = connection
        url = self._settings.get("url", connection.base_url)
        self.endpoint = Endpoint.of(self.name, self.vendor, url, self._settings.get("key-env"))
        self.named_dialect = self._settings.get("dialect", connection.dialect)
        self._dialect = dialect_for(self.named_dialect, self.endpoint.host)
        self._retries = Retries(self.endpoint, connection.retries)
        self._spoken = False
        self.concurrency = connection.concurrency
        self.revision = self.endpoint.address
        # A server's own options change its answers, so cached ones must not outlive them.
        if connection.extra_body:
            self.revision += f"+{key_of(connection.extra_body)[:8]}"
            self.own_settings = {"extra_body": connection.extra_body}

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
        return self.endpoint.openai_client()

    @property
    def _dashscope(self) -> bool:
        return self._dialect.name == "dashscope"

    def _check(self, request: Request) -> None:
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
        return fault_of(error, dashscope=self._dashscope)

    def _voiced(self, request: Request, answer: Answer) -> Answer:
        self._spoken |= answer.audio is not None
        if request.speak and answer.audio is None:
            kind: Kind = "unfit" if self._spoken else "refused"
            raise Fault(kind, "it answered without speech", "use --no-speak if it has none")
        return answer

    def _with_extras(self, body: Mapping[str, Any]) -> dict[str, Any]:
        return _merged(body, self._connection.extra_body or {})

    def _warn_of_temperature(self) -> None:
        warnings.warn(f"{self.name} takes no temperature, so it samples at its own", stacklevel=1)


def _parsed(spec: str, forms: Sequence[str]) -> tuple[str, dict[str, str]]:
    """The spec without its settings, and those by name."""
    kind, _, rest = spec.partition(":")
    model, *given = (piece.strip() for piece in rest.split(","))
    if not model:
        raise InputError(f"'{kind}:' does not name a model; write {kind}:MODEL")
    takes_value = {form.partition("=")[0]: "=" in form for form in forms}
    settings = {name: value for name, _, value in (setting.partition("=") for setting in given)}
    for name, value in settings.items():
        if takes_value.get(name) != bool(value):
            # The value is not repeated: it may be a key.
            raise InputError(
                f"{kind}:{model} cannot take the setting {name[:12]!r}; there are {', '.join(forms)}"
            )
    return f"{kind}:{model}", settings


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
