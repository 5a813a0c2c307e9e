"""The shape of `summary.json`. Fields may be added; none is renamed or removed."""

from __future__ import annotations

import hashlib
from dataclasses import asdict, dataclass, field
from typing import Any

from ..judges.verdicts import Usage
from ..listening.baseline import Baseline
from ..runtime.english import counted
from ..runtime.measures import SystemUsage
from ..runtime.private_paths import without_folders
from ..stats.means import Estimate

FORMAT = 1


@dataclass(frozen=True)
class Signature:
    """All that a score depends on besides the replies."""

    version: str
    data: str
    fingerprint: str
    judge: str
    model_revision: str
    speech_recogniser: str
    rubric: str
    words: str  # "given" (transcribed only where there is no text) or "transcribed"
    rules: str = ""  # where there are any: who checked them, and their hash

    def differences(self, other: Signature) -> list[str]:
        theirs = asdict(other)
        return [f"{k}: {v} against {theirs[k]}" for k, v in asdict(self).items() if v != theirs[k]]

    @property
    def short(self) -> str:
        """The data, the judge, and a hash that differs wherever any part of the signature does."""
        shown = without_folders(self)
        return f"{shown.data}|{shown.judge}|{hashlib.sha256(str(shown).encode()).hexdigest()[:8]}"

    def __str__(self) -> str:
        return "|".join(f"{key}:{value}" for key, value in asdict(self).items() if value or key != "rules")


@dataclass(frozen=True)
class SwapTest:
    accuracy: float
    low: float | None
    high: float | None
    groups: int
    pairs: int
    p_value: float
    verdict: str  # "adapts", "adapts the wrong way" or "no evidence"

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.accuracy, self.low, self.high, self.groups)


@dataclass(frozen=True)
class VoiceShift:
    """Does the reply's voice change with the user's tone in the same way from group to group?"""

    explained: float  # the share of the voice's variance within groups that goes with the user's tone
    p_value: float
    verdict: str  # "shifts" or "no evidence"
    groups: int
    by_emotion: dict[str, dict[str, float]]  # the mean change from the group's own average


@dataclass(frozen=True)
class Tone(SwapTest):
    groups_unscored: int = 0
    discrimination: float | None = None  # the paper's, 1 to 6
    discrimination_estimate: Estimate | None = None
    # The user's tone -> the tone suited -> replies.
    confusion: dict[str, dict[str, float]] = field(default_factory=dict)
    yardstick: SwapTest | None = None  # the references' own swap test
    recognised: SwapTest | None = None  # pairs in which listeners recognised both tones
    voice_shift: VoiceShift | None = None


@dataclass(frozen=True)
class Means:
    n: int
    overall: Estimate | None
    validity: Estimate | None
    content: Estimate | None
    delivery: Estimate | None


@dataclass(frozen=True)
class Slice(Means):
    """The instances that have one value in a column."""

    value: str
    groups: int
    gap: float | None = None  # its mean less that of all other instances
    p_value: float | None = None  # of a shortfall, corrected for the column's slices; None below 5 groups
    worse: bool = False


@dataclass(frozen=True)
class Slices:
    column: str
    measure: str  # what `gap` is of
    slices: tuple[Slice, ...]


@dataclass(frozen=True)
class States:
    scored: int
    not_applicable: int
    unscored: int


@dataclass(frozen=True)
class Disagreement:
    """How a panel's judges differ on one stage."""

    means: dict[str, Estimate]
    mean_spread: float  # between the highest and the lowest score of an item
    split: int  # items on which they gave different grades


@dataclass(frozen=True)
class Percentiles:
    median: float
    p95: float
    n: int


@dataclass(frozen=True)
class LatencySummary:
    """In seconds from the end of the user's audio."""

    first: Percentiles | None  # None where the system does not stream
    total: Percentiles
    concurrency: tuple[int, ...]  # several where a run was resumed at another; none where it is not known


@dataclass(frozen=True)
class Fault:
    """The replies that fall short for one cause."""

    kind: str
    count: int
    cost: float  # the part of `overall` that they lose by it
    ids: tuple[str, ...]  # the costliest first


@dataclass(frozen=True)
class Summary(Means):
    format: int
    name: str | None  # from `--name`; otherwise the result's folder names it
    signature: Signature
    tone: Tone | None
    speaks: bool
    synthetic_data: bool
    complete: bool
    n_unscored: int  # instances on which a judge failed in any way
    states: dict[str, States]  # by stage, "tone" (in sets of tones) and paper scale
    invalid_reasons: dict[str, int]
    criteria: dict[str, Estimate | None]
    by_emotion: dict[str, Means]
    strategies: dict[str, dict[str, int]]  # user's emotion -> strategy -> replies
    grades: dict[str, int]  # of delivery
    template_share: float | None
    paper: dict[str, Estimate | None]  # normalised
    flags: dict[str, int]
    word_error_rate: Estimate | None
    panel: dict[str, Disagreement]
    usage: Usage | None
    run: dict[str, Any] | None  # how `aeq run` collected the replies: model, prompt, temperature, seed
    notes: tuple[str, ...]  # warnings that must be shown wherever the figures are
    latency: LatencySummary | None = None
    system_usage: SystemUsage | None = None  # `usage` is the judge's
    context: Tone | None = None  # the swap test over contexts, where an utterance has several
    slices: dict[str, Slices] = field(default_factory=dict)  # by each column that `--by` named
    harm_share: float | None = None  # of the replies with a content score; None under rubric 1
    rules_broken: int | None = None  # replies that broke a team's rule; None where none was decided
    flawed_clips: dict[str, int] = field(default_factory=dict)  # of the users', by `aeq voice`'s mark
    faults: tuple[Fault, ...] = ()  # the costliest first
    voice_baseline: Baseline | None = None  # what the replies' tones were heard against
    n_left_out: int = 0  # instances without a reply, which `--subset` did not score

    @property
    def coverage(self) -> str:
        """As in "48 instances", or "12 of 24 instances" for a subset."""
        return f"{self.n:,} of " * bool(self.n_left_out) + counted(self.n + self.n_left_out, "instance")


def estimate_of(summary: Summary, measure: str) -> Estimate | None:
    found = getattr(summary, measure)
    return found.estimate if isinstance(found, SwapTest) else found
