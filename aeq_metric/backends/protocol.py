"""How anything here talks to a chat model, be it a system under test or a judge."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.files.audio import Clip

from ..runtime.measures import Latency, SystemUsage


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    # A back end sends a clip's samples alone: its file name and tags can give the tone away.
    parts: tuple[str | Clip, ...]


@dataclass(frozen=True)
class Request:
    messages: tuple[Message, ...]
    temperature: float | None = 0.0  # None: the service's own
    seed: int = 0  # a local model's answer depends on this, and not on its batch or process
    max_tokens: int = 512
    speak: bool = False  # ask for speech too, from a model that has it


@dataclass(frozen=True)
class Answer:
    text: str
    audio: Clip | None = None
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cut_short: bool = False  # it ran into `max_tokens`, or a full-duplex model into its time limit
    only_reasoning: bool = False  # the server took all that was written for reasoning
    seconds: float | None = None  # billed, where a session is paid for by its length
    latency: Latency | None = field(default=None, compare=False)
    served_by: str = field(default="", compare=False)  # what the answer itself says of its model

    @property
    def usage(self) -> SystemUsage | None:
        if self.prompt_tokens or self.completion_tokens:
            return SystemUsage(self.prompt_tokens, self.completion_tokens, self.seconds)
        return None if self.seconds is None else SystemUsage(seconds=self.seconds)


@dataclass(frozen=True)
class Failure:
    """One request that got no answer, after any retries. It can be tried again."""

    reason: str


@dataclass(frozen=True)
class Connection:
    """How to reach or load a model. Each back end reads the fields that concern it."""

    base_url: str | None = None
    concurrency: int = 8
    timeout: float = 120.0
    retries: int = 5
    stream: bool | None = None  # None: as the server's dialect needs
    dialect: str | None = None  # None: known from the address
    voice: str | None = None
    batch_size: int = 8
    trust_remote_code: bool = False
    extra_body: dict[str, Any] | None = None  # the server's own options, merged into each request or session

    def __post_init__(self) -> None:
        if not self.timeout > 0:
            raise InputError(f"the timeout is {self.timeout:g} seconds; it must be above 0")


class ChatModel(ABC):
    name: str  # the spec, such as `openai:MODEL`
    revision: str  # what tells it from another of that name: a commit, a hash of the weights, or a server
    concurrency: int
    speaks = True
    hears: bool | None = True  # None: not known until it has been given audio
    hears_history = True  # earlier turns may be audio
    own_settings: Mapping[str, Any] = {}  # whatever else shapes its replies, to be saved with them

    def self_report(self) -> dict[str, Any] | None:
        """What its server says of it now, at no cost. None where there is no server, or it does not say."""
        return None

    @abstractmethod
    def answer(self, requests: Iterable[Request]) -> Iterator[tuple[int, Answer | Failure]]:
        """Each request's position and outcome, as they finish. Requests are drawn as they are needed.

        What would fail every request (a wrong key or model) raises `InputError`, after the answers in flight.
        """
