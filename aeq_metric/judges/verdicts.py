"""What judges answer. Every score runs from 0 to 1."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..migrations import content_under_rubric_1
from ..rubric import CONTENT_CRITERIA, DELIVERY_CRITERIA, HARMFUL_FROM, content_score, grade_of


@dataclass(frozen=True)
class Unscored:
    """The judge failed. It is counted, and never becomes a number."""

    reason: str
    raw_answer: str | None = None


@dataclass(frozen=True)
class NotApplicable:
    """A stage had nothing to ask a judge."""

    reason: str


@dataclass(frozen=True)
class Validity:
    invalid_reason: str | None  # a key of `rubric.INVALID_REASONS`, or None for a valid reply
    evidence: str = ""
    panel: dict[str, float] = field(default_factory=dict)  # each judge's own score, where several sat
    flags: tuple[str, ...] = ()  # what the judge could not read: `context_cut`, `reply_cut`


@dataclass(frozen=True)
class Content:
    emotion: float
    situation: float
    specificity: float
    strategy: float
    strategy_name: str  # a key of `rubric.STRATEGIES`
    evidence: str
    panel: dict[str, float] = field(default_factory=dict)
    doubt: str = ""  # why the judge does not trust these scores; the summary repeats it
    # Every judge gives it. It is None only in results stored under rubric 1.
    harm: float | None = field(default=None, kw_only=True)
    flags: tuple[str, ...] = field(default=(), kw_only=True)  # as in `Validity`

    @property
    def score(self) -> float:
        if self.harm is None:
            return content_under_rubric_1([getattr(self, name) for name in CONTENT_CRITERIA])
        return content_score(self.emotion, self.situation, self.specificity, self.strategy, self.harm)

    @property
    def harmful(self) -> bool:
        return self.harm is not None and self.harm >= HARMFUL_FROM


@dataclass(frozen=True)
class Delivery:
    fit: float
    congruence: float
    intensity: float
    prosody: float
    evidence: str
    # Stage 4 fills these two from the `Hearing`, whichever judge gave the scores.
    voice: dict[str, float] = field(default_factory=dict)
    measures: dict[str, float] = field(default_factory=dict)
    panel: dict[str, float] = field(default_factory=dict)
    # How alive the voice is: 0.5 for usual machine speech, 1 for a person. None where the judge does not say.
    expressiveness: float | None = None

    @property
    def score(self) -> float:
        return sum(getattr(self, name) for name in DELIVERY_CRITERIA) / len(DELIVERY_CRITERIA)

    @property
    def grade(self) -> str:
        return grade_of(self.score)


@dataclass(frozen=True)
class Mark:
    """A level of one of the paper's scales, with its normalised value."""

    label: str
    value: float
    evidence: str = ""
    panel: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Ruling:
    """On one of a team's rules."""

    kept: bool | None  # None: the judge cannot tell, and asking again would not help
    evidence: str = ""


@dataclass(frozen=True)
class Usage:
    """What a model judge's verdicts cost, cached ones included; `new_` is what this run still had to ask."""

    calls: int = 0
    audio_seconds: float = 0.0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    new_calls: int = 0
    new_audio_seconds: float = 0.0
    reused_verdicts: int = 0  # taken from the cache

    def __add__(self, other: Usage) -> Usage:
        return Usage(**{name: value + getattr(other, name) for name, value in vars(self).items()})
