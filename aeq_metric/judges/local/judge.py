"""`local` and `local:REPO`. It judges content only; the other stages stay with the embedded judge."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import groupby
from statistics import fmean, pstdev
from typing import TYPE_CHECKING

import numpy as np

from aeq_bench_dataset.errors import InputError
from aeq_metric.backends.checkpoint import find
from aeq_metric.runtime.cache import Cache, key_of
from aeq_metric.runtime.devices import on_each_core

from ..embedded import words
from ..embedded.judge import QUESTIONS_AT_ONCE
from ..embedded.words import criteria, language
from ..embedded.words.reading import Reading
from ..protocol import Case
from ..verdicts import Content, Unscored
from . import heads, prompt

if TYPE_CHECKING:
    from .language_model import LanguageModel

_ANCHORS = tuple(Case(prompt.ANCHOR, reply) for reply in prompt.ANCHOR_REPLIES)


class LocalJudge:
    def __init__(self, spec: str, cache: Cache, trust_remote_code: bool = False) -> None:
        self.name = spec
        self._checkpoint = find(spec.partition(":")[2] or heads.DEFAULT_MODEL)
        if self._checkpoint.hears:
            raise InputError(
                f"{spec} needs a text model; for one that hears, use hf:{self._checkpoint.source}"
            )
        self._cache, self._trust_remote_code = cache, trust_remote_code
        self._has_heads = f"{self._checkpoint.source}@{self._checkpoint.commit}" == heads.DEFAULT_MODEL
        self._outputs: dict[str, list[float]] = {}

    @cached_property
    def revision(self) -> str:
        return f"{self._model_revision}, with words {words.revision()}"

    def content(self, cases: Sequence[Case]) -> Iterator[Content | Unscored]:
        unreadable = [language.unreadable(case.instance, case.words) for case in cases]
        anchors = () if self._has_heads else _ANCHORS
        self._forecast([*anchors, *(case for case, why in zip(cases, unreadable, strict=True) if not why)])
        self._read(anchors)
        for start in range(0, len(cases), QUESTIONS_AT_ONCE):
            some = list(zip(cases, unreadable, strict=True))[start : start + QUESTIONS_AT_ONCE]
            self._read([case for case, why in some if not why])
            yield from on_each_core(lambda one: one[1] or self._verdict(one[0]), some)

    def _verdict(self, case: Case) -> Content | Unscored:
        if (output := self._known(case)) is None:
            return Unscored(f"{self._checkpoint.source} gave numbers that are not finite")
        reading = Reading.of(case.instance, case.words)
        found = reading.findings(case.instance.emotion)
        if self._has_heads:
            return criteria.verdict(case, reading, found | heads.blended(found, output))
        scale = [known[0] for known in map(self._known, _ANCHORS) if known]
        if len(set(scale)) < 2:
            raise InputError(f"{self._checkpoint.source} does not tell good replies from bad; choose another")
        found |= heads.shifted(found, (output[0] - fmean(scale)) / pstdev(scale))
        doubt = "the local judge is unmeasured with any model but its default"
        return replace(criteria.verdict(case, reading, found), doubt=doubt)

    def _read(self, cases: Sequence[Case]) -> None:
        """Those that are not known yet. Replies to one scene stay on one core, which reads the scene once."""

        def read(case: Case) -> None:
            asked = prompt.scene(case.instance), prompt.question(case.instance, case.words)
            if self._has_heads:
                output = heads.log_odds(model.states(*asked, heads.LAYERS).numpy())
            else:
                output = [model.log_odds(*asked)]
            if np.isfinite(output).all():
                self._outputs[self._key(case)] = output
                self._cache.put(self._key(case), output)

        if new := [case for case in cases if self._known(case) is None]:
            model = self._model
            scenes = [list(some) for _, some in groupby(new, lambda case: prompt.scene(case.instance))]
            on_each_core(lambda some: list(map(read, some)), scenes)

    def _forecast(self, cases: Sequence[Case]) -> None:
        if new := [case for case in cases if self._known(case) is None]:
            from .forecast import forecast

            texts = [
                *{prompt.scene(c.instance) for c in new},
                *(prompt.question(c.instance, c.words) for c in new),
            ]
            replies = sum(case.instance is not prompt.ANCHOR for case in new)
            print(
                forecast(self._checkpoint, texts, replies, self._depth, self._trust_remote_code),
                file=sys.stderr,
            )

    def _known(self, case: Case) -> list[float] | None:
        return self._outputs.get(self._key(case)) or self._cache.get(self._key(case))

    def _key(self, case: Case) -> str:
        asked = prompt.scene(case.instance), prompt.question(case.instance, case.words)
        return key_of("local", self._model_revision, *asked)

    @cached_property
    def _model_revision(self) -> str:
        fitted = f"+{heads.revision()}" if self._has_heads else ""
        return f"{self._checkpoint.revision()}{fitted}.{prompt.VERSION}"

    @property
    def _depth(self) -> int | None:
        return max(heads.LAYERS) if self._has_heads else None

    @cached_property
    def _model(self) -> LanguageModel:
        from .language_model import LanguageModel

        load = partial(LanguageModel, self._checkpoint, prompt.OPENING, self._trust_remote_code)
        return on_each_core(load, [self._depth])[0]
