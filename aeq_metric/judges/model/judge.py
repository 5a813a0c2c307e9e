"""The judge protocol, answered by a chat model."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from ... import rubric
from ...backends.model_list import weights_in
from ...backends.protocol import ChatModel
from ...rubric import Scale
from ...runtime.cache import Cache, key_of
from ..protocol import Case, Exchange, RuleQuestion, ToneQuestion
from ..verdicts import Content, Delivery, Mark, Ruling, Unscored, Usage, Validity
from . import prompts, questions
from .asking import NOT_ASKED, Asker
from .parsing import ParsedAnswer
from .questions import Question, Recordings

# Five sentences of reasons and a verdict take under half of this.
MAX_TOKENS = 512

Verdict = TypeVar("Verdict")


class ModelJudge:
    def __init__(
        self,
        model: ChatModel,
        cache: Cache,
        *,
        scales: Sequence[str] = (),
        recordings: Recordings | None = None,
        max_tokens: int = MAX_TOKENS,
        dry_run: bool = False,
    ) -> None:
        self._model = model
        self._recordings = recordings or Recordings()
        self._max_tokens = max_tokens
        self._asker = Asker(model, cache, max_tokens=max_tokens, dry_run=dry_run)
        self.name = model.name
        self.scales = tuple(scales)

    @property
    def revision(self) -> str:
        settings = [self._model.revision]
        if weights := weights_in(self._asker.self_report()):
            settings.append(f"weights={weights}")
        if examples := self._recordings.examples:
            digests = {grade: [clip.digest for clip in clips] for grade, clips in examples.items()}
            settings.append(f"examples={key_of(digests)[:8]}")
        if self._recordings.user:
            settings.append("hears-user")
        if self._max_tokens != MAX_TOKENS:
            settings.append(f"max-tokens={self._max_tokens}")
        return ",".join(settings)

    def usage(self) -> Usage:
        return self._asker.usage()

    def validity(self, exchanges: Sequence[Exchange]) -> Iterator[Validity | Unscored]:
        def verdict(reading: ParsedAnswer) -> Validity:
            (choice,) = reading.values.values()
            return Validity(None if choice == questions.VALID else choice, reading.reasoning)

        for outcome in self._ask([questions.validity(exchange) for exchange in exchanges], verdict):
            # A dry run takes the reply as valid, so that the later stages' calls are counted too.
            yield Validity(None, NOT_ASKED.reason) if outcome is NOT_ASKED else outcome

    def content(self, cases: Sequence[Case]) -> Iterator[Content | Unscored]:
        def verdict(reading: ParsedAnswer) -> Content:
            emotion, situation, specificity, strategy = _grades(reading, rubric.CONTENT_CRITERIA)
            name = reading.values[questions.STRATEGY_NAME]
            harm = _value(rubric.HARM, reading.values[rubric.HARM.name])
            return Content(emotion, situation, specificity, strategy, name, reading.reasoning, harm=harm)

        return self._ask([questions.content(case, self._recordings) for case in cases], verdict)

    def delivery(self, cases: Sequence[Case]) -> Iterator[Delivery | Unscored]:
        def verdict(reading: ParsedAnswer) -> Delivery:
            fit, congruence, intensity, prosody = _grades(reading, rubric.DELIVERY_CRITERIA)
            return Delivery(fit, congruence, intensity, prosody, reading.reasoning)

        scales = [rubric.CRITERIA[name] for name in rubric.DELIVERY_CRITERIA]
        asked = [questions.on_scales(case, scales, self._recordings, examples=True) for case in cases]
        return self._ask(asked, verdict)

    def tone(self, asked: Sequence[ToneQuestion]) -> Iterator[tuple[float, ...] | Unscored]:
        def verdict(reading: ParsedAnswer) -> tuple[float, ...]:
            return tuple(_value(prompts.TONE_SUITABILITY, label) for label in reading.values.values())

        return self._ask([questions.tone(one, self._recordings) for one in asked], verdict)

    def rules(self, asked: Sequence[RuleQuestion]) -> Iterator[Ruling | Unscored]:
        def verdict(reading: ParsedAnswer) -> Ruling:
            (outcome,) = reading.values.values()
            return Ruling({"kept": True, "broken": False}.get(outcome), reading.reasoning)

        return self._ask([questions.rule(one) for one in asked], verdict)

    def discrimination(self, groups: Sequence[tuple[Case, ...]]) -> Iterator[Mark | Unscored]:
        return self._marks(rubric.DISCRIMINATION, [questions.discrimination(cases) for cases in groups])

    def mark(self, scale: str, cases: Sequence[Case]) -> Iterator[Mark | Unscored]:
        asked, examples = rubric.PAPER_SCALES[scale], scale == "paper_delivery"
        return self._marks(
            asked, [questions.on_scales(case, [asked], self._recordings, examples=examples) for case in cases]
        )

    def _marks(self, scale: Scale, asked: Sequence[Question]) -> Iterator[Mark | Unscored]:
        def verdict(reading: ParsedAnswer) -> Mark:
            label = reading.values[scale.name]
            return Mark(label, _value(scale, label), reading.reasoning)

        return self._ask(asked, verdict)

    def _ask(
        self, asked: Sequence[Question], verdict: Callable[[ParsedAnswer], Verdict]
    ) -> Iterator[Verdict | Unscored]:
        for outcome in self._asker.ask(asked):
            yield outcome if isinstance(outcome, Unscored) else verdict(outcome)


def _grades(reading: ParsedAnswer, criteria: Sequence[str]) -> list[float]:
    return [_value(rubric.CRITERIA[name], reading.values[name]) for name in criteria]


def _value(scale: Scale, label: str) -> float:
    return next(float(level.value) for level in scale.levels if level.label == label)
