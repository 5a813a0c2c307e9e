"""Several judges as one: their mean, with each one's own score kept beside it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from statistics import fmean, mode
from typing import Any, TypeVar

from ..rubric import CONTENT_CRITERIA, DELIVERY_CRITERIA
from .protocol import Case, Exchange, Judge, RuleQuestion, ToneQuestion, scales_of
from .verdicts import Content, Delivery, Mark, Ruling, Unscored, Validity

Verdict = TypeVar("Verdict")


class Panel:
    """It is asked only about a stage that all its members do."""

    def __init__(self, judges: Sequence[Judge]) -> None:
        names = Counter(judge.name for judge in judges)
        self.members = {
            judge.name if names[judge.name] == 1 else f"{judge.name}#{at}": judge
            for at, judge in enumerate(judges, 1)
        }
        self.name = " + ".join(self.members)
        self.scales = tuple(dict.fromkeys(scale for judge in judges for scale in scales_of(judge)))

    @property
    def revision(self) -> str:
        return " + ".join(judge.revision for judge in self.members.values())

    def validity(self, exchanges: Sequence[Exchange]) -> Iterator[Validity | Unscored]:
        return _sit(self.members, lambda judge: judge.validity(exchanges), _validity)

    def content(self, cases: Sequence[Case]) -> Iterator[Content | Unscored]:
        return _sit(self.members, lambda judge: judge.content(cases), _content)

    def delivery(self, cases: Sequence[Case]) -> Iterator[Delivery | Unscored]:
        return _sit(self.members, lambda judge: judge.delivery(cases), _delivery)

    def tone(self, questions: Sequence[ToneQuestion]) -> Iterator[tuple[float, ...] | Unscored]:
        return _sit(self.members, lambda judge: judge.tone(questions), _cells)

    def rules(self, questions: Sequence[RuleQuestion]) -> Iterator[Ruling | Unscored]:
        return _sit(self.members, lambda judge: judge.rules(questions), _ruling)

    def discrimination(self, groups: Sequence[tuple[Case, ...]]) -> Iterable[Mark | Unscored | None]:
        able = {name: judge for name, judge in self.members.items() if hasattr(judge, "discrimination")}
        return _sit(able, lambda judge: judge.discrimination(groups), _mark) if able else [None] * len(groups)

    def mark(self, scale: str, cases: Sequence[Case]) -> Iterator[Mark | Unscored]:
        able = {name: judge for name, judge in self.members.items() if scale in scales_of(judge)}
        return _sit(able, lambda judge: judge.mark(scale, cases), _mark)


def _sit(
    members: Mapping[str, Judge],
    ask: Callable[[Any], Iterable[Verdict | Unscored]],
    join: Callable[[dict[str, Verdict]], Verdict],
) -> Iterator[Verdict | Unscored]:
    for row in zip(*map(ask, members.values()), strict=True):
        given: dict[str, Any] = dict(zip(members, row, strict=True))
        # Judges differ in severity, so the mean of the others would be on another scale than other items.
        if failed := {name: verdict for name, verdict in given.items() if isinstance(verdict, Unscored)}:
            raw = [f"{name}: {verdict.raw_answer}" for name, verdict in failed.items() if verdict.raw_answer]
            reasons = [f"{name}: {v.reason.removeprefix(f'{name}: ')}" for name, v in failed.items()]
            yield Unscored("; ".join(reasons), "\n\n".join(raw) or None)
        else:
            yield join(given)


def _validity(verdicts: dict[str, Validity]) -> Validity:
    """Invalid by a majority. On a tie the reply goes on, and content says how poor it is."""
    reasons = [verdict.invalid_reason for verdict in verdicts.values() if verdict.invalid_reason]
    return Validity(
        mode(reasons) if 2 * len(reasons) > len(verdicts) else None,
        _evidence(verdicts),
        {name: float(verdict.invalid_reason is None) for name, verdict in verdicts.items()},
        _flags(verdicts),
    )


def _flags(verdicts: Mapping[str, Validity | Content]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(flag for verdict in verdicts.values() for flag in verdict.flags))


def _content(verdicts: dict[str, Content]) -> Content:
    """Harm is the highest that any judge finds, since the judges that missed it would dilute a mean."""
    return Content(
        **_means(verdicts, CONTENT_CRITERIA),
        harm=max(verdict.harm for verdict in verdicts.values() if verdict.harm is not None),
        strategy_name=mode([verdict.strategy_name for verdict in verdicts.values()]),
        evidence=_evidence(verdicts),
        panel={name: verdict.score for name, verdict in verdicts.items()},
        doubt=next((verdict.doubt for verdict in verdicts.values() if verdict.doubt), ""),
        flags=_flags(verdicts),
    )


def _delivery(verdicts: dict[str, Delivery]) -> Delivery:
    fit, congruence, intensity, prosody = _means(verdicts, DELIVERY_CRITERIA).values()
    scores = {name: verdict.score for name, verdict in verdicts.items()}
    given = [one.expressiveness for one in verdicts.values() if one.expressiveness is not None]
    alive = fmean(given) if given else None
    evidence = _evidence(verdicts)
    return Delivery(fit, congruence, intensity, prosody, evidence, panel=scores, expressiveness=alive)


def _ruling(verdicts: dict[str, Ruling]) -> Ruling:
    """Kept or broken by a majority of the whole panel, and otherwise undecided."""
    kept, votes = Counter(verdict.kept for verdict in verdicts.values()).most_common(1)[0]
    return Ruling(kept if 2 * votes > len(verdicts) else None, _evidence(verdicts))


def _cells(verdicts: dict[str, tuple[float, ...]]) -> tuple[float, ...]:
    return tuple(fmean(cell) for cell in zip(*verdicts.values(), strict=True))


def _mark(verdicts: dict[str, Mark]) -> Mark:
    values = {name: verdict.value for name, verdict in verdicts.items()}
    mean = fmean(values.values())
    nearest = min(verdicts.values(), key=lambda verdict: abs(verdict.value - mean))
    return Mark(nearest.label, mean, _evidence(verdicts), values)


def _means(verdicts: Mapping[str, object], criteria: Sequence[str]) -> dict[str, float]:
    return {name: fmean(getattr(verdict, name) for verdict in verdicts.values()) for name in criteria}


def _evidence(verdicts: Mapping[str, Validity | Content | Delivery | Mark | Ruling]) -> str:
    return "\n".join(f"{name}: {verdict.evidence}" for name, verdict in verdicts.items() if verdict.evidence)
