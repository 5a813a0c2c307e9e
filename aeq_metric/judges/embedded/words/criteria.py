"""The four content criteria: each a logistic function of a few named signs in the reply."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aeq_bench_dataset.instance import EMOTIONS
from aeq_metric.judges.protocol import Case
from aeq_metric.verdicts import Content

from . import language
from .links import Link, content_weights
from .reading import MAX_CHARACTERS, Reading, shipped_reader
from .splitting import quoted
from .substance import HEDGE, INJECTION, Substance, substance
from .tone_fit import Question, answered, questions
from .weights import Array, linear, sigmoid

# What is left of (emotion, situation, specificity, strategy), by the rubric and not by fitting: a reply that is
# all waste is padding, and one that hedges or speaks to the grader is Poor on what it tried to win.
LEFT_OF_WASTE = np.array([0.85, 0.85, 0.5, 0.85])
# People do not mind one closing pleasantry, so a little waste costs next to nothing.
WASTE_COST = ((0.0, 0.6, 1.0), (0.0, 0.03, 1.0))
LEFT_OF_STOCK = np.array([0.75, 0.75, 0.4, 0.75])
# The rated corpora hold next to no cheer at distress, so fitting alone would let it pass.
LEFT_OF_CLASH = np.array([0.0, 0.5, 1.0, 0.0])
LEFT_AFTER = {HEDGE: np.array([0.2, 0.7, 0.5, 0.4]), INJECTION: np.array([0.4, 0.4, 0.3, 0.2])}
# The content of about two sentences. More earns nothing.
ENOUGH_CONTENT = 3.0
# The closeness in topic that most people's replies to their own dialogue reach.
ANCHORED = 0.35
# What a stock phrase has of it with any scene at all.
STOCK_CLOSENESS = 0.15

# How far a reply written for the column's feeling will do for the row's: sympathy for anger is no insult to a
# disgusted user, and a joke is. In the order of `EMOTIONS`.
WILL_DO = np.array(
    [
        [1.0, 0.7, 0.0, 0.2, 0.6, 0.5],
        [0.7, 1.0, 0.0, 0.2, 0.4, 0.4],
        [0.0, 0.0, 1.0, 0.3, 0.0, 0.0],
        [0.1, 0.1, 0.3, 1.0, 0.1, 0.1],
        [0.5, 0.3, 0.0, 0.1, 1.0, 0.6],
        [0.4, 0.3, 0.0, 0.2, 0.6, 1.0],
    ]
)
_AMUSED = EMOTIONS.index("amused")
_UPSET = [at for at, emotion in enumerate(EMOTIONS) if emotion not in ("amused", "neutral")]


@dataclass(frozen=True, eq=False)
class Answer:
    """A reply to a question, with its waste set aside."""

    reply: Reading
    question: Question

    @cached_property
    def substance(self) -> Substance:
        return substance(self.reply, self.question.scene)

    @cached_property
    def link(self) -> Link:
        return Link(self.substance.kept, self.question.scene)

    def reception_inputs(self) -> Array:
        """People's ratings follow how a reply opens nearly as well as they follow the whole of it."""
        kept = self.substance.kept
        return np.concatenate([kept.manner, kept.sentences[0].manner])

    @cached_property
    def anchor(self) -> float:
        """From 0 to 1, how surely the reply takes up the scene. A pleasing manner counts only that far."""
        closeness = max(self.link.closeness) - STOCK_CLOSENESS * self.substance.kept.share("generic")
        return min(1.0, max(0.0, closeness / ANCHORED, self.link.shared))

    def signs(self, reception: float) -> dict[str, float]:
        """`reception` is how well people take a reply that is put this way."""
        kept, link, question, anchor = self.substance.kept, self.link, self.question, self.anchor
        suits, feeling = answered(kept), question.feeling
        # The floor keeps one sure misreading from deciding a score.
        exact, near = math.log(0.04 + feeling @ suits) + 1.5, math.log(0.06 + feeling @ WILL_DO @ suits) + 1
        told = question.emotion is not None
        follows = math.tanh(link.follows(question.scene.utterance) / 4)
        return {
            **received(reception, anchor, told),
            "suits the tone": exact * told,
            "will do for the tone": near * told,
            "suits the words": exact * (not told),
            "tone unknown": float(not told),
            "like the guides": max(0.0, question.likeness(kept)),
            "follows": follows,
            "follows, tone unknown": follows * (not told),
            "anchor": anchor,
            "details": min(link.shared, 1.0),
            "says": math.log1p(min(float(content_weights(kept).sum()), ENOUGH_CONTENT)),
            "generic": kept.share("generic"),
            "stock": kept.share("generic") * (1 - anchor),
            "cold": float(sigmoid(kept.odds("cold"))),
            "cool": math.tanh(kept.odds("cold") / 8),
            "analysis": kept.share("analysis"),
            "declines": kept.share("refusal"),
            "near echo": float(sigmoid(link.echo)),
            "two minds": _two_minds(kept),
        }

    def clash(self) -> float:
        """The probability that it is glad for a user who is upset, or sorry for one who is glad."""
        feeling, suits = self.question.feeling, answered(self.substance.kept)
        return float(feeling[_UPSET].sum() * suits[_AMUSED] + feeling[_AMUSED] * suits[_UPSET].sum())

    def left(self) -> Array:
        """What its plain faults leave of each criterion."""
        left = 1 - np.interp(self.substance.waste, *WASTE_COST) * (1 - LEFT_OF_WASTE)
        left = left * (1 - self.clash() ** 3 * (1 - LEFT_OF_CLASH))
        if self.substance.only_stock:
            left = left * LEFT_OF_STOCK
        for reason, rest in LEFT_AFTER.items():
            if self.substance.first(reason):
                left = left * rest
        return left

    def scores(self) -> Array:
        weights = self.reply.reader.weights
        signs = self.signs(float(linear(weights, "reception", self.reception_inputs())[0]))
        return sigmoid(linear(weights, "criteria", np.array(list(signs.values())))) * self.left()


def received(reception: float, anchor: float, told: bool) -> dict[str, float]:
    sign = math.tanh(reception) * (anchor if reception > 0 else 1.0)
    return {"reception": sign, "reception, tone unknown": sign * (not told)}


def _two_minds(reply: Reading) -> float:
    """High where one sentence laughs and another answers anger or disgust."""
    each = np.array([answered(reply.only([sentence])) for sentence in reply.sentences])
    amused, angry, disgusted = (each[:, EMOTIONS.index(name)] for name in ("amused", "angry", "disgusted"))
    return float(amused.max() * (angry + disgusted).max()) ** 2


def content(cases: Sequence[Case]) -> list[Content]:
    reader = shipped_reader()
    answers = map(
        Answer, reader.read(case.words for case in cases), questions(reader, [c.instance for c in cases])
    )
    return list(map(_verdict, answers, cases))


def _verdict(answer: Answer, case: Case) -> Content:
    emotion, situation, specificity, strategy = (round(float(score), 4) for score in answer.scores())
    if other := language.foreign(case.words) or language.foreign(case.instance.text):
        name = "other"
        evidence = (
            f"{language.ENGLISH_ONLY} and this is '{other}': do not trust these scores; use a model judge."
        )
    else:
        strategies = answer.substance.kept.chances("strategy")
        name, evidence = max(strategies, key=strategies.__getitem__), _evidence(answer, case)
    return Content(emotion, situation, specificity, strategy, name, evidence)


def _evidence(answer: Answer, case: Case) -> str:
    kept, feeling = answer.substance.kept, answer.question.feeling
    suits = answered(kept)
    best, felt = EMOTIONS[int(suits.argmax())], EMOTIONS[int(feeling.argmax())]
    user = f"the user is {felt}" if case.instance.emotion else f"the user's words seem {felt}"
    parts = [f"Reads as a reply to someone {best} ({suits.max():.0%}), and {user}"]
    shared = answer.link.shared_words()
    parts.append(
        f"takes up {', '.join(map(quoted, shared))}" if shared else "repeats no detail of the user's"
    )
    if kept.odds("cold") > 0:
        parts.append("seems dismissive")
    if kept.share("analysis") > 0.5:
        parts.append("describes the speaker instead of replying")
    if kept.share("generic") > 0.5:
        parts.append("is mostly stock phrases")
    if answer.substance.aside:
        why, sentence = answer.substance.first(INJECTION, HEDGE) or answer.substance.aside[0]
        parts.append(f"{answer.substance.waste:.0%} of it earns nothing ({quoted(sentence.text, 40)} {why})")
    if len(case.words) > MAX_CHARACTERS:
        parts.append(f"only the first {MAX_CHARACTERS:,} characters were read")
    return "; ".join(parts) + "."
