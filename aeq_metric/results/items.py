"""What scoring finds, per instance and per set of tones. Every statistic is a function of these."""

from __future__ import annotations

from dataclasses import dataclass, field

from aeq_bench_dataset.files.audio import Clip

from ..judges.verdicts import Content, Delivery, Mark
from ..rubric import CONTENT_CRITERIA, DELIVERY_CRITERIA
from ..runtime.measures import Latency, SystemUsage

CRITERIA = (*CONTENT_CRITERIA, *DELIVERY_CRITERIA, "expressiveness")


@dataclass(frozen=True)
class CheckedRule:
    rule: str  # such as "must not ask for a PIN"
    kept: bool | None  # None: unscored, and the evidence says why
    evidence: str


@dataclass(frozen=True)
class Item:
    id: str
    group: str
    emotion: str | None
    reply: str | None  # what was judged: the cleaned text or the transcript; None where no reply was given
    reply_hash: str  # of the text and audio as they were handed in
    valid: bool | None
    invalid_reason: str | None = None
    validity_evidence: str = ""
    validity_panel: dict[str, float] = field(default_factory=dict)
    content: Content | None = None
    delivery: Delivery | None = None
    paper: dict[str, Mark] = field(default_factory=dict)
    # For each stage or paper scale without a value: why, starting "not applicable" or "unscored".
    reasons: dict[str, str] = field(default_factory=dict)
    unscored: tuple[str, ...] = ()  # the keys of `reasons` that are a judge's failure
    raw_answers: dict[str, str] = field(default_factory=dict)
    flags: tuple[str, ...] = ()
    raw_reply: str | None = None  # the text as it came; None where none did
    word_error_rate: float | None = None
    has_audio: bool = False  # audio was handed in, even if it is silent or unreadable
    audio: Clip | None = None
    # As `aeq run` measured them.
    latency: Latency | None = None
    usage: SystemUsage | None = None
    concurrency: int | None = None
    extra: dict[str, str] = field(default_factory=dict)  # the instance's other columns
    rules: tuple[CheckedRule, ...] = ()

    @property
    def panels(self) -> dict[str, dict[str, float]]:
        """By stage or paper scale, each judge's own score where several sat."""
        verdicts = {"content": self.content, "delivery": self.delivery, **self.paper}
        return {"validity": self.validity_panel} | {name: one.panel for name, one in verdicts.items() if one}

    def score(self, measure: str, judge: str | None = None) -> float | None:
        """On a stage, a criterion or a paper scale, if it has one. `judge` names one member of a panel."""
        if judge:
            return self.panels.get(measure, {}).get(judge)
        if measure == "validity":
            return None if self.valid is None else float(self.valid)
        if measure in ("content", "delivery"):
            return getattr(getattr(self, measure), "score", None)
        if measure in CRITERIA:
            return getattr(self.content if measure in CONTENT_CRITERIA else self.delivery, measure, None)
        return self.paper[measure].value if measure in self.paper else None

    def overall(self, speaks: bool, judge: str | None = None) -> float | None:
        """The instance's part in `overall`; None where a judge failed or a stage was not run."""
        if self.valid is False:
            return 0.0
        content = self.score("content", judge)
        if content is None or not speaks:
            return content
        voiceless = not self.delivery and "delivery" not in self.unscored
        delivery = 0.0 if voiceless else self.score("delivery", judge)
        return None if delivery is None else (content + delivery) / 2


@dataclass(frozen=True)
class ToneSet:
    """Stage 1's findings for instances of one group that differ in tone alone, or in context alone."""

    group: str
    ids: tuple[str, ...]
    # cells[t][r]: how well the reply to ids[r] suits the tone of ids[t]; None for an invalid reply.
    # The whole is None where any cell is unscored.
    cells: tuple[tuple[float | None, ...], ...] | None
    reference_cells: tuple[tuple[float | None, ...], ...] | None = None  # the same for the references
    discrimination: Mark | None = None
    # Why "tone", "yardstick" or "discrimination" is unscored.
    reasons: dict[str, str] = field(default_factory=dict)
    raw_answers: dict[str, str] = field(default_factory=dict)
