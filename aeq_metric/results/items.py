"""What scoring finds, per instance and per set of tones. Every statistic is a function of these."""

from __future__ import annotations

from dataclasses import dataclass, field

from aeq_bench_dataset.files.audio import Clip

from ..judges.verdicts import Content, Delivery, Mark
from ..runtime.measures import Latency, SystemUsage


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

    def overall(self, speaks: bool) -> float | None:
        """The instance's part in `overall`; None where a judge failed or a stage was not run."""
        if self.valid is False:
            return 0.0
        if self.content is None or (speaks and "delivery" in self.unscored):
            return None
        if not speaks:
            return self.content.score
        return (self.content.score + (self.delivery.score if self.delivery else 0.0)) / 2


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
    reasons: dict[str, str] = field(
        default_factory=dict
    )  # for "tone", "yardstick", "discrimination": unscored
    raw_answers: dict[str, str] = field(default_factory=dict)
