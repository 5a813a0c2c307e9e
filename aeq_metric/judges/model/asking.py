"""Questions put to a model: once each, once more if the answer cannot be read, and never if it is cached."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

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
# An answer that ran into the limit gets this many times the limit at its second try: thinking counts against
# it, also where the server hides the thinking and returns the fragment that was left.
THINKING_ALLOWANCE = 8
# Every clip is played at this RMS (-26 dBFS, the usual level of speech tests), or as near as its peak allows.
LEVEL = 0.05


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
        self._costs: dict[str, Usage] = {}  # by question, so that one that comes up twice counts once
        self._this_run = Usage()  # its new calls and reused verdicts
        self._report: dict[str, Any] | None = None
        self._served_by: str | None = None  # what its answers say of their model, once one has come

    def self_report(self, *, afresh: bool = False) -> dict[str, Any]:
        """What the server says of its model. In a dry run, or while it is down, what it said last."""
        key = key_of("self-report", self._model.name, self._model.revision)
        if self._report is None and afresh and not self._dry_run:
            if (report := self._model.self_report()) is not None:
                self._cache.put(key, report)
            self._report = (self._cache.get(key) or {}) if report is None else report
        return (self._cache.get(key) or {}) if self._report is None else self._report

    def usage(self) -> Usage:
        # In a fixed order: a sum of floats must not depend on which answer came first.
        return sum((self._costs[key] for key in sorted(self._costs)), self._this_run)

    def ask(self, questions: Sequence[Question]) -> Iterator[ParsedAnswer | Unscored]:
        report = self.self_report(afresh=bool(questions))
        keys = [self._key(question, report) for question in questions]
        distinct = dict(zip(keys, questions, strict=True))
        cached = {key: kept for key in distinct if (kept := self._cache.get(key))}
        outcomes: dict[str, ParsedAnswer | Unscored] = {}
        new = next((key for key in distinct if key not in cached), None)
        if new and cached and self._served_by is None and not self._dry_run:
            # A name may now stand for another snapshot, which only an answer tells. So one is waited for.
            outcomes.update(self._arrivals(deque([_Try(new, distinct.pop(new))])))
        waiting: deque[_Try] = deque()
        for key, question in distinct.items():
            if (kept := cached.get(key)) and self._is_current(key, kept):
                self._this_run += Usage(reused_verdicts=int(key not in self._costs))
                outcomes[key] = ParsedAnswer(
                    kept["reading"]["values"], whole_characters(kept["reading"]["reasoning"])
                )
                self._costs[key] = Usage(**kept["cost"])
            elif self._dry_run:
                if key not in self._costs:
                    self._spend(key, Usage(1, _seconds(question)))
                outcomes[key] = NOT_ASKED
            else:
                self._costs[key] = Usage()
                waiting.append(_Try(key, question))
        arriving = self._arrivals(waiting)
        for key in keys:
            while key not in outcomes:
                outcomes.update([next(arriving)])
            yield outcomes[key]

    def _is_current(self, key: str, kept: dict[str, Any]) -> bool:
        """Whether the model that gave a cached verdict is the one that answers now, as far as is known."""
        return key in self._costs or not self._served_by or kept.get("served_by") in (None, self._served_by)

    def _key(self, question: Question, report: dict[str, Any]) -> str:
        parts = [part if isinstance(part, str) else {"clip": part.digest} for part in question.parts]
        return key_of(
            "model", self._model.name, self._model.revision, report, rubric.VERSION, self._max_tokens, parts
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
        allowance = THINKING_ALLOWANCE if attempt.earlier.cut_short else 1
        return replace(request, messages=request.messages + turns, max_tokens=self._max_tokens * allowance)

    def _settle(self, attempt: _Try, answer: Answer | Failure) -> ParsedAnswer | Unscored | _Try:
        key, question, earlier = attempt.key, attempt.question, attempt.earlier
        if isinstance(answer, Failure):
            return Unscored(whole_characters(answer.reason), earlier.text if earlier else None)
        self._served_by = answer.served_by
        answer = replace(answer, text=whole_characters(answer.text))
        self._spend(key, Usage(1, _seconds(question), answer.prompt_tokens, answer.completion_tokens))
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
        cost = asdict(self._costs[key])
        self._cache.put(key, {"reading": asdict(reading), "cost": cost, "served_by": answer.served_by})
        return reading

    def _spend(self, key: str, cost: Usage) -> None:
        self._costs[key] = self._costs.get(key, Usage()) + cost
        self._this_run += Usage(new_calls=cost.calls, new_audio_seconds=cost.audio_seconds)


def _seconds(question: Question) -> float:
    return sum(part.seconds for part in question.parts if isinstance(part, Clip))


def _levelled(clip: Clip) -> Clip:
    """Loudness is not judged, and a model cannot be trusted to ignore it."""
    samples = np.nan_to_num(clip.samples(), posinf=0, neginf=0)
    if samples.any():
        samples = samples / np.abs(samples).max()
        samples *= min(LEVEL / np.sqrt(np.mean(np.square(samples))), 1.0)
    return Clip(pcm_wav(samples, SPEECH_RATE))
