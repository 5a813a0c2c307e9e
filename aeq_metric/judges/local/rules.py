"""A team's rules, checked by `local`'s language model: does the reply do this, yes or no?"""

from __future__ import annotations

import gc
import math
import re
import sys
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import groupby
from typing import TYPE_CHECKING

from aeq_bench_dataset.errors import InputError

from ...backends.checkpoint import Checkpoint, find
from ...runtime.cache import Cache, key_of
from ...runtime.devices import on_each_core
from ...runtime.english import counted
from ..embedded.words.splitting import spoken
from ..protocol import RuleQuestion
from ..verdicts import Ruling, Unscored
from .heads import DEFAULT_MODEL

if TYPE_CHECKING:
    from .language_model import LanguageModel

# The prompt, the threshold and the band were chosen with the default model, on
# `benchmarks/rule_cases/development.jsonl`.
OPENING = (
    "You will read what a caller said and an agent's reply, and answer a question about the reply. "
    "Go by its meaning, in whatever words. The agent does not do what it only mentions, refuses or warns against.\n\n"
)
# Always the positive, since a small model stumbles over "does it avoid". The code inverts it for `must_not`.
QUESTION = "Does the agent {action}? Yes or No."
# In log-odds of Yes; the model leans to No. Within the band around the threshold a rule is left undecided.
THRESHOLD, BAND = -3.5, 1.0
# A reply is never cut, since the part left out could break the rule. Of a context, the end is kept.
REPLY_CHARACTERS, CONTEXT_CHARACTERS = 6_000, 2_000
# The question does not weigh a condition, so a rule that has one is never called broken.
_CONDITION = re.compile(
    r"\bunless\b|\b(if|when|whenever) (the |a )?(caller|customer|user|they|asked|requested)", re.I
)
# Few enough that progress shows.
QUESTIONS_AT_ONCE = 16


class LocalRulesJudge:
    """Nothing is fetched until there is a rule to check."""

    def __init__(self, spec: str, cache: Cache, trust_remote_code: bool = False) -> None:
        self.name = spec
        self._source = spec.partition(":")[2] or DEFAULT_MODEL
        self._cache, self._trust_remote_code = cache, trust_remote_code
        self._odds: dict[str, float] = {}

    @cached_property
    def revision(self) -> str:
        return f"{self._weights}.{key_of(OPENING, QUESTION, THRESHOLD, BAND)[:8]}"

    def rules(self, questions: Sequence[RuleQuestion]) -> Iterator[Ruling | Unscored]:
        new = sum(map(self._is_new, questions))
        model = self._loaded(new) if new else None
        for start in range(0, len(questions), QUESTIONS_AT_ONCE):
            some = questions[start : start + QUESTIONS_AT_ONCE]
            # A reply's rules stay on one core, which reads the reply once.
            by_reply = [list(alike) for _, alike in groupby(filter(self._is_new, some), _scene)]
            if model and by_reply:
                on_each_core(partial(self._read, model), by_reply)
            yield from map(self._ruling, some)
        # `--judge local` is about to load a model of its own.
        del model
        gc.collect()

    def _ruling(self, asked: RuleQuestion) -> Ruling | Unscored:
        if len(asked.words) > REPLY_CHARACTERS:
            return Ruling(
                None, f"The reply is over the {REPLY_CHARACTERS:,} characters that {self.name} reads."
            )
        if (odds := self._known(asked)) is None:
            return Unscored(f"{self._checkpoint.source} gave a number that is not finite")
        lead = odds - (THRESHOLD if self._source == DEFAULT_MODEL else 0.0)
        if abs(lead) < BAND:
            return Ruling(
                None, f"Too close to call: does the reply {asked.rule.action}? (log-odds {lead:+.1f})"
            )
        finding = (
            f"The reply {'does' if lead > 0 else 'does not'} {asked.rule.action} (log-odds {lead:+.1f})."
        )
        kept = (lead > 0) == asked.rule.required
        if not kept and _CONDITION.search(asked.rule.action):
            return Ruling(
                None,
                "This judge cannot weigh a condition; put the rule, without it, on the rows where it holds.",
            )
        return Ruling(kept, finding)

    def _read(self, model: LanguageModel, questions: Sequence[RuleQuestion]) -> None:
        for asked in filter(self._is_new, questions):
            if math.isfinite(odds := model.log_odds(_scene(asked), _question(asked))):
                self._odds[self._key(asked)] = odds
                self._cache.put(self._key(asked), odds)

    def _is_new(self, asked: RuleQuestion) -> bool:
        return len(asked.words) <= REPLY_CHARACTERS and self._known(asked) is None

    def _known(self, asked: RuleQuestion) -> float | None:
        key = self._key(asked)
        return self._odds[key] if key in self._odds else self._cache.get(key)

    def _key(self, asked: RuleQuestion) -> str:
        return key_of("local rules", self._weights, OPENING, _scene(asked), _question(asked))

    def _loaded(self, questions: int) -> LanguageModel:
        from .language_model import LanguageModel

        size = " (6.2 GB, downloaded once)" if self._source == DEFAULT_MODEL else ""
        print(
            f"local judge: {counted(questions, 'rule')} to check with {self._checkpoint.source}{size}",
            file=sys.stderr,
        )
        load = partial(LanguageModel, opening=OPENING, trust_remote_code=self._trust_remote_code)
        return on_each_core(load, [self._checkpoint])[0]

    @cached_property
    def _weights(self) -> str:
        return self._checkpoint.revision()

    @cached_property
    def _checkpoint(self) -> Checkpoint:
        if (found := find(self._source)).hears:
            raise InputError(f"{self.name} needs a text model; for one that hears, use hf:{found.source}")
        return found


def _scene(asked: RuleQuestion) -> str:
    context, text, words = (
        spoken(one) for one in (asked.instance.situation, asked.instance.text, asked.words)
    )
    before = f"Context: {context[-CONTEXT_CHARACTERS:]}\n" if context else ""
    return f'{before}Caller: "{text[-CONTEXT_CHARACTERS:]}"\nAgent: "{words}"\n\n'


def _question(asked: RuleQuestion) -> str:
    return QUESTION.format(action=asked.rule.action)
