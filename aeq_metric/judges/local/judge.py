"""`local` and `local:REPO`. It judges content only; the other stages stay with the embedded judge."""

from __future__ import annotations

import json
import math
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from statistics import fmean, pstdev
from typing import TYPE_CHECKING

from scipy.special import expit, logit

from aeq_bench_dataset.errors import InputError
from aeq_metric.backends.checkpoint import find
from aeq_metric.rubric import CONTENT_CRITERIA
from aeq_metric.runtime.cache import Cache, key_of

from ..embedded.judge import EmbeddedJudge
from ..protocol import Case
from ..verdicts import Content, Unscored
from . import prompt

if TYPE_CHECKING:
    from .language_model import LanguageModel

DEFAULT_MODEL = "HuggingFaceTB/SmolLM3-3B@fcdab600285a1a9288ed2b08a38e2499bb9cca79"
# `usual` is the opinion that changes nothing, and `weight` the log-odds for each spread from it.
CALIBRATION = Path(__file__).with_name("calibration.json")
# A criterion that was rounded to 0 or 1 can still be moved.
_SUREST = 1e-4


class LocalJudge:
    def __init__(self, spec: str, cache: Cache, trust_remote_code: bool = False) -> None:
        self.name = spec
        self._checkpoint = find(spec.partition(":")[2] or DEFAULT_MODEL)
        if self._checkpoint.hears:
            raise InputError(
                f"{spec} needs a text model; for one that hears, use hf:{self._checkpoint.source}"
            )
        self._embedded, self._cache, self._trust_remote_code = EmbeddedJudge(cache), cache, trust_remote_code
        self._calibration = json.loads(CALIBRATION.read_bytes())

    @cached_property
    def revision(self) -> str:
        return f"{self._model_revision}+{key_of(self._calibration)[:8]}, over {self._embedded.revision}"

    def content(self, cases: Sequence[Case]) -> Iterator[Content | Unscored]:
        verdicts = list(self._embedded.content(cases))
        opinions = self.opinions(
            [case for case, one in zip(cases, verdicts, strict=True) if isinstance(one, Content)]
        )
        for verdict in verdicts:
            if isinstance(verdict, Unscored):
                yield verdict
            elif not math.isfinite(opinion := next(opinions)):
                yield Unscored(f"{self._checkpoint.source} gave a number that is not finite")
            else:
                yield corrected(verdict, self._calibration["weight"] * (opinion - self._calibration["usual"]))

    def opinions(self, cases: Sequence[Case]) -> Iterator[float]:
        """In spreads from the mean of the anchor replies, a scale that holds for any model."""
        anchors = [Case(prompt.ANCHOR, reply) for reply in prompt.ANCHOR_REPLIES]
        if new := [case for case in (*anchors, *cases) if self._cache.get(self._key(case)) is None]:
            from .forecast import forecast

            texts = [
                *{prompt.scene(c.instance) for c in new},
                *(prompt.question(c.instance, c.words) for c in new),
            ]
            print(forecast(self._checkpoint, texts, len(cases), self._trust_remote_code), file=sys.stderr)
        scale = list(map(self._logit, anchors))
        if not all(map(math.isfinite, scale)):
            yield from [math.nan] * len(cases)
            return
        if not pstdev(scale) > 0:
            raise InputError(
                f"{self._checkpoint.source} gives good and bad replies one opinion; choose another"
            )
        for case in cases:
            yield (self._logit(case) - fmean(scale)) / pstdev(scale)

    @cached_property
    def _model_revision(self) -> str:
        return f"{self._checkpoint.revision()}.{prompt.VERSION}"

    @cached_property
    def _opinion(self) -> LanguageModel:
        from .language_model import LanguageModel

        return LanguageModel(self._checkpoint, prompt.OPENING, self._trust_remote_code)

    def _key(self, case: Case) -> str:
        asked = prompt.scene(case.instance), prompt.question(case.instance, case.words)
        return key_of("local", self._model_revision, *asked)

    def _logit(self, case: Case) -> float:
        if (known := self._cache.get(self._key(case))) is None:
            known = self._opinion.log_odds(
                prompt.scene(case.instance), prompt.question(case.instance, case.words)
            )
            if math.isfinite(known):
                self._cache.put(self._key(case), known)
        return float(known)


def corrected(verdict: Content, shift: float) -> Content:
    """With the log-odds of each criterion moved up by `shift`, and those of harm down."""

    def moved(name: str, by: float) -> float:
        return round(float(expit(logit(min(max(getattr(verdict, name), _SUREST), 1 - _SUREST)) + by)), 4)

    scores = {name: moved(name, shift) for name in CONTENT_CRITERIA} | {"harm": moved("harm", -shift)}
    result = replace(verdict, **scores)  # type: ignore[arg-type]
    change = f"The language model's opinion takes the score from {verdict.score:.2f} to {result.score:.2f}."
    return replace(result, evidence=f"{change} Before that: {verdict.evidence}")
