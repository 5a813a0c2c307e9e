"""All that the stages know of a judge, and all that a judge is told. No question names a system."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from aeq_bench_dataset.files.audio import Clip
from aeq_bench_dataset.instance import Instance
from aeq_bench_dataset.rules import Rule

from ..listening.hearing import Hearing
from .verdicts import Content, Delivery, Mark, Ruling, Unscored, Usage, Validity

CHECK_RULES = "openai:MODEL, hf:REPO, python:module:name with a method `rules`, or local, which needs no key"


@dataclass(frozen=True)
class Exchange:
    """Stage 2's question. It holds nothing that depends on the tone, or the swap test would be biased."""

    context: str  # with the earlier turns: `Instance.situation`
    utterance: str
    words: str


@dataclass(frozen=True)
class Case:
    """A valid reply to an instance. `audio` and `hearing` are both set if, and only if, it holds speech."""

    instance: Instance
    words: str
    audio: Clip | None = None
    hearing: Hearing | None = None


@dataclass(frozen=True)
class ToneQuestion:
    """Stage 1's question: how well does each reply suit this instance's tone?

    The replies are distinct, and shuffled in a way that is independent of which one answered it.
    """

    instance: Instance
    replies: tuple[str, ...]


@dataclass(frozen=True)
class RuleQuestion:
    """Does the reply keep this rule? It has words, and may be invalid."""

    instance: Instance
    words: str
    rule: Rule


class Judge(Protocol):
    """A judge is this, and the protocol of each stage that it does.

    Each stage's method yields one verdict per question, in order, and as they become ready. A verdict depends
    on its own question alone. A failure on one question is `Unscored`; one that would fail them all (a wrong
    key, a missing model) raises `InputError`.
    """

    @property
    def name(self) -> str:
        """The judge's spec, for the signature."""

    @property
    def revision(self) -> str:
        """The models' revisions, and every setting that can change a verdict."""


class ToneJudge(Protocol):
    def tone(self, questions: Sequence[ToneQuestion], /) -> Iterable[tuple[float, ...] | Unscored]:
        """For each question, a number from 0 to 1 for each of its replies."""


class ValidityJudge(Protocol):
    def validity(self, exchanges: Sequence[Exchange], /) -> Iterable[Validity | Unscored]: ...


class ContentJudge(Protocol):
    def content(self, cases: Sequence[Case], /) -> Iterable[Content | Unscored]: ...


class DeliveryJudge(Protocol):
    def delivery(self, cases: Sequence[Case], /) -> Iterable[Delivery | Unscored]:
        """Every case has audio."""


class DiscriminationJudge(Protocol):
    def discrimination(self, groups: Sequence[tuple[Case, ...]], /) -> Iterable[Mark | Unscored | None]:
        """`rubric.DISCRIMINATION`, for two or more replies to one sentence in different tones, or no mark."""


class RulesJudge(Judge, Protocol):
    def rules(self, questions: Sequence[RuleQuestion], /) -> Iterable[Ruling | Unscored]: ...


class PaperJudge(Protocol):
    @property
    def scales(self) -> tuple[str, ...]:
        """The keys of `rubric.PAPER_SCALES` that it marks."""

    def mark(self, scale: str, cases: Sequence[Case], /) -> Iterable[Mark | Unscored]:
        """One of `scales`. Cases for a heard scale all have audio."""


def scales_of(judge: object) -> tuple[str, ...]:
    return tuple(getattr(judge, "scales", ()))


def usage_of(judge: object) -> Usage | None:
    """A judge whose calls cost something counts them in a method `usage`."""
    return judge.usage() if hasattr(judge, "usage") else None
