"""The embedded judge: `words` reads, `voice` listens, and each verdict is computed once."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, is_dataclass
from functools import cached_property
from typing import Any, TypeVar

from aeq_bench_dataset.instance import Instance

from ...runtime.cache import Cache, key_of
from ...runtime.records import parsed
from ...version import __version__
from ..protocol import Case, Exchange, ToneQuestion
from ..verdicts import Content, Delivery, Mark, Unscored, Validity
from . import voice, words

# Few enough that a kill loses seconds of work.
QUESTIONS_AT_ONCE = 32

Question = TypeVar("Question")
Verdict = TypeVar("Verdict")


class EmbeddedJudge:
    name = "embedded"

    def __init__(self, cache: Cache, *, fine_delivery: bool = False) -> None:
        self._cache = cache
        # The paper's other scales for one reply have no data to fit or check them on.
        self.scales = ("naturalness", "fine_delivery") if fine_delivery else ("naturalness",)

    @cached_property
    def revision(self) -> str:
        return f"words {words.revision()}, voice {voice.revision()}"

    def validity(self, exchanges: Sequence[Exchange]) -> Iterator[Validity]:
        return self._once("validity", Validity, exchanges, asdict, words.validity)

    def content(self, cases: Sequence[Case]) -> Iterator[Content | Unscored]:
        return self._once("content", Content, cases, _read, words.content)

    def delivery(self, cases: Sequence[Case]) -> Iterator[Delivery]:
        def judge(some: Sequence[Case]) -> Sequence[Delivery]:
            moods = words.moods(some)
            return voice.delivery(some, moods, words.feelings([case.instance for case in some]))

        return self._once("delivery", Delivery, cases, _heard, judge)

    def tone(self, questions: Sequence[ToneQuestion]) -> Iterator[tuple[float, ...] | Unscored]:
        return self._once(
            "tone", tuple, questions, lambda one: (_asked(one.instance), one.replies), words.tone
        )

    def discrimination(self, groups: Sequence[tuple[Case, ...]]) -> Iterator[Mark | Unscored]:
        return self._once("discrimination", Mark, groups, lambda g: list(map(_read, g)), words.discrimination)

    def mark(self, scale: str, cases: Sequence[Case]) -> Iterator[Mark | Unscored]:
        if scale == "fine_delivery":
            return map(voice.fine_delivery, self.delivery(cases))
        return self._once(scale, Mark, cases, _read, words.naturalness)

    def _once(
        self,
        stage: str,
        kind: type,
        questions: Sequence[Question],
        content_of: Callable[[Question], Any],
        judge: Callable[[Sequence[Question]], Sequence[Verdict]],
    ) -> Iterator[Verdict]:
        for start in range(0, len(questions), QUESTIONS_AT_ONCE):
            some = questions[start : start + QUESTIONS_AT_ONCE]
            keys = [key_of(__version__, self.revision, stage, content_of(question)) for question in some]
            known = {key: self._cache.get(key) for key in keys}
            new = {key: question for key, question in zip(keys, some, strict=True) if known[key] is None}
            fresh = dict(zip(new, judge(list(new.values())) if new else (), strict=True))
            for key, verdict in fresh.items():
                if not isinstance(verdict, Unscored):
                    self._cache.put(key, asdict(verdict) if is_dataclass(verdict) else verdict)  # type: ignore[arg-type]
            yield from (fresh[key] if key in fresh else parsed(kind, known[key]) for key in keys)


def _asked(instance: Instance) -> tuple[str | None, ...]:
    return instance.text, instance.emotion, instance.situation, instance.role


def _read(case: Case) -> Any:
    return _asked(case.instance), case.words


def _heard(case: Case) -> Any:
    return _read(case), asdict(case.hearing) if case.hearing else None
