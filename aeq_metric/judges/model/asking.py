"""Questions put to a model: once each, once more if the answer cannot be read, and never if it is cached."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np

from aeq_bench_dataset.files.audio import SPEECH_RATE, Clip, pcm_wav
from aeq_bench_dataset.files.text import whole_characters

from ... import rubric
from ...backends.protocol import Answer, ChatModel, Failure, Message, Request
from ...runtime.cache import Cache, key_of
from ..verdicts import Unscored, Usage
from . import prompts
from .parsing import ParsedAnswer, Unreadable, read, without_thinking
from .questions import Question, form

NOT_ASKED = Unscored("not asked in a dry run")
# A model that spent its whole limit on thinking gets this many times the limit at its second try.
THINKING_ALLOWANCE = 8
# Every clip is played at this RMS (-26 dBFS, the usual level of speech tests), or as near as its peak allows.
LEVEL = 0.05


@dataclass(frozen=True)
class Cost:
    calls: int = 0
    audio_seconds: float = 0.0
    prompt_tokens: int = 0
    completion_tokens: int = 0

    def __add__(self, other: Cost) -> Cost:
        return Cost(**{name: value + getattr(other, name) for name, value in vars(self).items()})


@dataclass(frozen=True)
class _Try:
    key: str
    question: Question
    earlier: Answer | None = None  # the first answer, which could not be read
    problem: str = ""


class Asker:
    def __init__(self, model: ChatModel, cache: Cache, *, max_tokens: int, dry_run: bool) -> None:
        self._model = model
        self._cache = cache
        self._max_tokens = max_tokens
        self._dry_run = dry_run
        self._costs: dict[str, Cost] = {}  # by question, so that one that comes up twice counts once
        self._new = Cost()

    def usage(self) -> Usage:
        # In a fixed order: a sum of floats must not depend on which answer came first.
        total = sum((self._costs[key] for key in sorted(self._costs)), Cost())
        return Usage(**asdict(total), new_calls=self._new.calls, new_audio_seconds=self._new.audio_seconds)

    def ask(self, questions: Sequence[Question]) -> Iterator[ParsedAnswer | Unscored]:
        keys = [self._key(question) for question in questions]
        outcomes: dict[str, ParsedAnswer | Unscored] = {}
        waiting: deque[_Try] = deque()
        for key, question in dict(zip(keys, questions, strict=True)).items():
            if kept := self._cache.get(key):
                outcomes[key] = ParsedAnswer(
                    kept["reading"]["values"], whole_characters(kept["reading"]["reasoning"])
                )
                self._costs[key] = Cost(**kept["cost"])
            elif self._dry_run:
                if key not in self._costs:
                    self._spend(key, Cost(1, _seconds(question)))
                outcomes[key] = NOT_ASKED
            else:
                self._costs[key] = Cost()
                waiting.append(_Try(key, question))
        arriving = self._arrivals(waiting)
        for key in keys:
            while key not in outcomes:
                outcomes.update([next(arriving)])
            yield outcomes[key]

    def _key(self, question: Question) -> str:
        parts = [part if isinstance(part, str) else {"clip": part.digest} for part in question.parts]
        return key_of(
            "model", self._model.name, self._model.revision, rubric.VERSION, self._max_tokens, parts
        )

    def _arrivals(self, waiting: deque[_Try]) -> Iterator[tuple[str, ParsedAnswer | Unscored]]:
        def drawn(sent: list[_Try]) -> Iterator[Request]:
            while waiting:
                sent.append(waiting.popleft())
                yield self._request(sent[-1])

        # Second tries jump the queue; those that come up after it has run dry need another round.
        while waiting:
            sent: list[_Try] = []
            for at, answer in self._model.answer(drawn(sent)):
                outcome = self._settle(sent[at], answer)
                if isinstance(outcome, _Try):
                    waiting.appendleft(outcome)
                else:
                    yield sent[at].key, outcome

    def _request(self, attempt: _Try) -> Request:
        parts = tuple(part if isinstance(part, str) else _levelled(part) for part in attempt.question.parts)
        request = Request((Message("user", parts),), max_tokens=self._max_tokens)
        if attempt.earlier is None:
            return request
        said = without_thinking(attempt.earlier.text).strip()
        reminder = f"{prompts.ASK_AGAIN.format(problem=attempt.problem)}\n{form(attempt.question.fields)}"
        turns = (Message("assistant", (said or "…",)), Message("user", (reminder,)))
        allowance = THINKING_ALLOWANCE if attempt.earlier.cut_short and not said else 1
        return replace(request, messages=request.messages + turns, max_tokens=self._max_tokens * allowance)

    def _settle(self, attempt: _Try, answer: Answer | Failure) -> ParsedAnswer | Unscored | _Try:
        key, question, earlier = attempt.key, attempt.question, attempt.earlier
        if isinstance(answer, Failure):
            return Unscored(whole_characters(answer.reason), earlier.text if earlier else None)
        answer = replace(answer, text=whole_characters(answer.text))
        self._spend(key, Cost(1, _seconds(question), answer.prompt_tokens, answer.completion_tokens))
        try:
            if answer.cut_short:
                raise Unreadable("it ran into the limit on tokens before it ended")
            reading = read(answer.text, question.fields, question.judged)
        except Unreadable as problem:
            if earlier is None:
                return _Try(key, question, answer, str(problem))
            both = f"{earlier.text}\n\n[asked again]\n\n{answer.text}"
            return Unscored(f"the judge's answer could not be read, twice: {problem}", both)
        # With nothing before the verdict, the reasons are among its lines, or in the first answer.
        reasons = " ".join(without_thinking((earlier or answer).text).split())
        reading = replace(reading, reasoning=reading.reasoning or reasons)
        self._cache.put(key, {"reading": asdict(reading), "cost": asdict(self._costs[key])})
        return reading

    def _spend(self, key: str, cost: Cost) -> None:
        self._costs[key] = self._costs.get(key, Cost()) + cost
        self._new += cost


def _seconds(question: Question) -> float:
    return sum(part.seconds for part in question.parts if isinstance(part, Clip))


def _levelled(clip: Clip) -> Clip:
    """Loudness is not judged, and a model cannot be trusted to ignore it."""
    samples = np.nan_to_num(clip.samples(), posinf=0, neginf=0)
    if samples.any():
        samples = samples / np.abs(samples).max()
        samples *= min(LEVEL / np.sqrt(np.mean(np.square(samples))), 1.0)
    return Clip(pcm_wav(samples, SPEECH_RATE))
