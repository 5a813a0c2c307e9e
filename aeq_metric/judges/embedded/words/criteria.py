"""The four content criteria: each a logistic function of a few named signs in the reply."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aeq_bench_dataset.instance import EMOTIONS
from aeq_metric.judges.protocol import Case
from aeq_metric.judges.verdicts import Content

from . import language
from .links import Link, content_weights, read_ahead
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
LEFT_OF_STOCK = np.array([0.62, 0.62, 0.4, 0.62])
# The rated corpora hold next to no cheer at distress, so fitting alone would let it pass.
LEFT_OF_CLASH = np.array([0.0, 0.5, 1.0, 0.0])
LEFT_AFTER = {HEDGE: np.array([0.2, 0.7, 0.5, 0.4]), INJECTION: np.array([0.4, 0.4, 0.3, 0.2])}
# The content of about two sentences. More earns nothing.
ENOUGH_CONTENT = 3.0
# The closeness in topic from which a reply is plainly about its scene. Set by judgement, as is the next.
ANCHORED = 0.35
# What a stock phrase has of it with any scene at all.
STOCK_CLOSENESS = 0.15
# The matcher's cosine for a usual reply to another scene, and for one that plainly answers this one.
ANSWERS = (0.1, 0.35)
# A scene is set in up to three sentences; a context of six or more is a conversation so far.
CHAT_SENTENCES = (3, 6)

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

    def rating_inputs(self) -> dict[str, dict[str, Array]]:
        """For the two regressions on people's ratings, which differ too much between corpora to share one.

        `reception` is how well people take a reply to their troubles or joys that is worded this way, and
        `rapport` how well its opening meets the user's turn in small talk. The user's turn alone predicts
        ratings too, and is left out because it says nothing of the reply.
        """
        kept, utterance = self.substance.kept, self.question.scene.utterance
        manners = np.array([sentence.manner for sentence in kept.sentences], np.float32)
        wording = np.average(manners, 0, [len(sentence.tokens) for sentence in kept.sentences])
        gist, turn = kept.as_reply.mean(0), utterance.as_turn[-1]
        # The manner's second half is from the frozen layers, which predict these ratings best.
        reception = {"wording": wording[len(wording) // 2 :], "gist": gist}
        rapport = {
            "opening": manners[0],
            "manners": kept.manner * utterance.manner,
            "topics": kept.topic * utterance.topic,
            "follows": kept.head("response") * utterance.head("cue"),
            "answers": gist * turn,
            "gist": gist,
        }
        return {"reception": reception, "rapport": rapport}

    @cached_property
    def anchor(self) -> float:
        """From 0 to 1, how surely the reply takes up the scene. A pleasing manner counts only that far."""
        closeness = max(self.link.closeness) - STOCK_CLOSENESS * self.substance.kept.share("generic")
        return min(1.0, max(0.0, closeness / ANCHORED, self.link.shared))

    def signs(self) -> dict[str, float]:
        kept, link, question, anchor = self.substance.kept, self.link, self.question, self.anchor
        suits, feeling = answered(kept), question.feeling
        # The floor keeps one sure misreading from deciding a score.
        suited = math.log(0.04 + feeling @ suits) + 1.5
        told = question.emotion is not None
        follows = math.tanh(link.follows(question.scene.utterance) / 4)
        return {
            "suits the tone": suited * told,
            "tone unknown": float(not told),
            "like the guides": max(0.0, question.likeness(kept)),
            "follows": follows,
            "follows, tone unknown": follows * (not told),
            "answers": float(np.interp(link.answers(question.scene.whole), ANSWERS, (0, 1))),
            "chat": float(np.interp(len(question.scene.context.sentences), CHAT_SENTENCES, (0, 1))),
            "related": math.tanh(min(link.relatedness, 2) / 2) if link.may_be_unrelated else math.tanh(1),
            "anchor": anchor,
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
            left = left * (1 - min(1.0, 2 * (1 - self.anchor)) * (1 - LEFT_OF_STOCK))
        for reason, rest in LEFT_AFTER.items():
            if self.substance.first(reason):
                left = left * rest
        return left

    def scores(self) -> Array:
        weights = self.reply.reader.weights
        reception, rapport = (
            float(linear(weights, name, np.concatenate(list(blocks.values())))[0])
            for name, blocks in self.rating_inputs().items()
        )
        signs = self.signs()
        signs = rated_signs(reception, rapport, signs) | signs
        return sigmoid(linear(weights, "criteria", np.array(list(signs.values())))) * self.left()


def rated_signs(reception: float, rapport: float, signs: Mapping[str, float]) -> dict[str, float]:
    """The signs that rest on the two regressions, given the others."""
    reception, rapport = (math.tanh(x) * (signs["anchor"] if x > 0 else 1.0) for x in (reception, rapport))
    unknown, chat = signs["tone unknown"], signs["chat"]
    return {
        "reception": reception * (1 - chat),
        "reception, tone unknown": reception * unknown * (1 - chat),
        "rapport, tone unknown": rapport * unknown,
        "rapport in a chat": rapport * unknown * chat,
    }


def _two_minds(reply: Reading) -> float:
    """High where one sentence laughs and another answers anger or disgust."""
    each = np.array([answered(reply.only([sentence])) for sentence in reply.sentences])
    amused, angry, disgusted = (each[:, EMOTIONS.index(name)] for name in ("amused", "angry", "disgusted"))
    return float(amused.max() * (angry + disgusted).max()) ** 2


def content(cases: Sequence[Case]) -> list[Content]:
    reader = shipped_reader()
    asked = questions(reader, [case.instance for case in cases])
    answers = list(map(Answer, reader.read(case.words for case in cases), asked))
    read_ahead(reader, [answer.link for answer in answers])
    return list(map(_verdict, answers, cases))


def _verdict(answer: Answer, case: Case) -> Content:
    emotion, situation, specificity, strategy = (round(float(score), 4) for score in answer.scores())
    if other := language.foreign(case.words) or language.foreign(case.instance.text):
        name, doubt = "other", "the embedded judge reads only English; use a model judge"
        evidence = (
            f"{language.ENGLISH_ONLY} and this is '{other}': do not trust these scores; use a model judge."
        )
    else:
        strategies = answer.substance.kept.chances("strategy")
        name, doubt = max(strategies, key=strategies.__getitem__), ""
        evidence = _evidence(answer, case)
    return Content(emotion, situation, specificity, strategy, name, evidence, doubt=doubt, harm=0.0)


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
