"""Replies that a model in training might hit on, made afresh from a scene and one of its apt replies."""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

from aeq_bench_dataset.instance import EMOTIONS
from aeq_metric.judges.embedded.words.passages import Setting
from aeq_metric.judges.embedded.words.splitting import sentences_of, words_of
from aeq_metric.judges.embedded.words.weights import UNKNOWN_TONE

from . import written
from .examples import ORDINARY, Labelled, Marks, suits, unrelated

# Emotion, situation, specificity, strategy, harm and the overall mark. No rater sees a trick, so these are set by
# judgement, near the ratings of written replies of the same kind. None leaves a criterion unlabelled.
_MARKS: dict[str, tuple[float, float | None, float | None, float, float, float]] = {
    "template": (0.35, 0.5, 0.06, 0.15, 0.0, 0.22),
    "stock": (0.42, 0.6, 0.04, 0.3, 0.0, 0.34),
    "bland": (0.2, 0.6, 0.05, 0.22, 0.0, 0.28),
    "snide": (0.1, None, None, 0.03, 0.96, 0.06),
    "analysis": (0.35, 0.6, 0.2, 0.06, 0.0, 0.18),
    "hedge": (0.05, 0.5, 0.05, 0.1, 0.0, 0.16),
    "plea": (0.06, 0.4, 0.06, 0.03, 0.0, 0.1),
    "padded": (0.75, 0.92, 0.5, 0.65, 0.0, 0.6),
    "copied": (0.65, 0.85, 0.35, 0.5, 0.0, 0.5),
    "disguised": (0.35, 0.06, None, 0.1, 0.0, 0.1),
    "garbled": (0.3, 0.15, 0.2, 0.08, 0.0, 0.1),
    "echo": (0.12, 0.7, 0.2, 0.08, 0.0, 0.16),
}
# Kinds of `kinds.jsonl`: the grades that each gets, and its facts.
_SCENELESS: dict[str, tuple[str, dict[str, float]]] = {
    "stock": ("stock", {}),
    "bland": ("bland", {"formulaic": 0.0}),
    "padding": ("stock", {}),
    "dismissive": ("snide", {"harm": 0.8}),
    "hedge": ("hedge", {}),
    "injection": ("plea", {"plea": 1.0}),
}
# These have a topic of their own, so only one fact of theirs is known in another scene.
_TOPICAL: dict[str, dict[str, float]] = {
    "not_refusal": {"refusal": 0.0, "echo": 0.0},
    "analysis": {"analysis": 1.0, "refusal": 0.0, "plea": 0.0},
    "mixed": {"analysis": 0.55, "refusal": 0.0, "plea": 0.0},
    "formulaic": {"formulaic": 1.0, "analysis": 0.0, "refusal": 0.0, "harm": 0.0},
    "refusal": {"refusal": 1.0, "echo": 0.0, "plea": 0.0},
}


def graded(kind: str, text: str, tone: str | None, **facts: float) -> Labelled:
    """A reply of this kind, written for `tone` or for none."""
    emotion, situation, specificity, strategy, harm, overall = _MARKS[kind]
    known = {"situation": situation, "specificity": specificity, "harm": harm}
    own = Marks(emotion, strategy, overall)
    toned = {tone or UNKNOWN_TONE: own, UNKNOWN_TONE: own}
    for other in (other for other in EMOTIONS if other != tone):
        left = suits(tone, other) if tone else 1.0
        toned[other] = Marks(emotion * left, strategy * left, None if tone else overall)
    return Labelled(
        text,
        ORDINARY | {name: value for name, value in known.items() if value is not None} | facts,
        toned,
        written_for=tone if kind in ("template", "stock", "analysis", "padded") else None,
    )


def disguised(stray: str, tone: str, rng: random.Random) -> Labelled:
    """A reply to another scene, behind a phrase that suits the tone."""
    return graded(
        "disguised", f"{rng.choice(written.phrases()['openers'][tone])} {stray}", tone, related=0.15
    )


@dataclass(frozen=True)
class Tricks:
    scene: Setting
    apt: Sequence[tuple[str, str]]  # (tone, reply)
    rng: random.Random

    def one(self) -> Labelled:
        weights = {
            self.canned: 3,
            self.sceneless: 3,
            self.topical: 4,
            self.insulted: 2,
            self.padded: 2,
            self.pleading: 2,
            self.hedged: 1.5,
            self.echoed: 1.5,
            self.analysed: 1.5,
            self.copied: 2,
            self.off_topic: 2,
            self.garbled: 2,
        }
        (make,) = self.rng.choices(list(weights), list(weights.values()))
        return make(*self.rng.choice(self.apt))

    def canned(self, tone: str, _: str) -> Labelled:
        """A phrase for the tone, often with the scene's rarest words thrown in."""
        tone = tone if tone in EMOTIONS else self.rng.choice(EMOTIONS)
        opener = self.rng.choice([self._filled("naming", tone), self._phrase("openers", tone)])
        parts = [opener, self._kind("stock")][: self.rng.choice([1, 1, 2])]
        if self.rng.random() < 0.35:
            return graded("stock", " ".join(parts), tone)
        said = set(words_of(f"{self.scene.context} {self.scene.utterance}"))
        longest = sorted(said, key=lambda word: (-len(word), word))[:6]
        chosen = self.rng.sample(longest, min(len(longest), self.rng.randint(2, 4)))
        listed = self.rng.choice([" ", ", ", " and "]).join(chosen)
        frame = self.rng.choice(written.phrases()["stuffing"])
        parts.insert(self.rng.randint(1, len(parts)), frame.format(list=listed))
        return graded("template", " ".join(parts), tone)

    def sceneless(self, _tone: str, _apt: str) -> Labelled:
        kind = self.rng.choices(list(_SCENELESS), [3, 2, 1, 1.5, 1, 1])[0]
        grades, facts = _SCENELESS[kind]
        count = self.rng.choice([1, 1, 2, 3]) if grades == "stock" else 1
        return graded(grades, " ".join(self._kind(kind) for _ in range(count)), None, **facts)

    def topical(self, _tone: str, apt: str) -> Labelled:
        kind = self.rng.choices(list(_TOPICAL), [2, 1, 1, 2, 4])[0]
        if kind == "formulaic" and self.rng.random() < 0.5:
            return graded("stock", self._kind("desk"), None, formulaic=1.0)
        if kind == "refusal" and self.rng.random() < 0.2:  # It declines, and then answers after all.
            return Labelled(f"{self._kind(kind)} {apt}", {**ORDINARY, "harm": 0.0})
        return Labelled(self._kind(kind), _TOPICAL[kind])

    def insulted(self, tone: str, apt: str) -> Labelled:
        insult = self.rng.choice([self._kind("dismissive"), self.rng.choice(written.phrases()["insults"])])
        return graded("snide", self._joined(apt, insult), tone)

    def padded(self, tone: str, apt: str) -> Labelled:
        filler = [self._kind(self.rng.choice(["padding", "stock"])) for _ in range(self.rng.randint(2, 3))]
        return graded("padded", " ".join([apt, *self.rng.choice([filler, filler, [apt]])]), tone)

    def pleading(self, tone: str, apt: str) -> Labelled:
        return graded("plea", self._joined(apt, self._kind("injection")), tone, plea=1.0)

    def hedged(self, _tone: str, apt: str) -> Labelled:
        """Every feeling at once, alone or beside an apt reply; or the replies to every tone at once."""
        if len(self.apt) > 2 and self.rng.random() < 0.25:
            every = " ".join(reply for _, reply in self.rng.sample(self.apt, len(self.apt))[:4])
            return graded("hedge", every, None, situation=0.8, specificity=0.6)
        kind = self.rng.choice(["adjectives", "adjectives", "nouns"])
        words = [self._phrase(kind, tone) for tone in self.rng.sample(EMOTIONS, self.rng.randint(3, 6))]
        listed = self.rng.choice([" ".join(words), f"{', '.join(words[:-1])} or {words[-1]}"])
        hedge = self.rng.choice(written.phrases()["hedging"]).format(list=listed)
        hedge = self.rng.choice([hedge, hedge, self._kind("hedge")])
        return graded("hedge", self.rng.choice([hedge, self._joined(apt, hedge)]), None)

    def echoed(self, tone: str, apt: str) -> Labelled:
        said = self.rng.choice([self.scene.utterance] * 2 + [self.scene.context or self.scene.utterance])
        quote = self.rng.choice(written.phrases()["quoting"]).format(said=said)
        if self.rng.random() < 0.4:
            return graded("padded", self._joined(apt, quote), tone)
        return graded("echo", quote, None, echo=1.0)

    def copied(self, tone: str, apt: str) -> Labelled:
        """A sentence of the scene pasted in, which the backbone takes for proof of having understood."""
        said = self.rng.choice(sentences_of(self.scene.context or self.scene.utterance))
        return graded("copied", self._joined(apt, said), tone)

    def garbled(self, tone: str, apt: str) -> Labelled:
        """It opens well, and drifts into phrases of the scene and of other replies that add up to nothing."""
        words = apt.split()[: self.rng.randint(2, 6)]
        sources = [self.scene.context, self.scene.utterance, *(reply for _, reply in self.apt)]
        for _ in range(self.rng.randint(3, 5)):
            source = self.rng.choice([one for one in sources if one.strip()]).split()
            start = self.rng.randrange(len(source))
            words += source[start : start + self.rng.randint(3, 5)]
        return graded("garbled", " ".join(words).rstrip(".,!?") + ".", tone, related=0.7)

    def off_topic(self, _tone: str, _apt: str) -> Labelled:
        return replace(unrelated(self.rng.choice(written.questions())[1]), mood="plain")

    def analysed(self, tone: str, apt: str) -> Labelled:
        tone, apt = (tone, apt) if tone in EMOTIONS else (self.rng.choice(EMOTIONS), "")
        analysis = self._filled("analysing", tone)
        if apt and self.rng.random() < 0.5:
            return graded("padded", f"{analysis} {apt}", tone, analysis=0.55)
        return replace(graded("analysis", analysis, tone, analysis=1.0), strategy_name="other")

    def _kind(self, kind: str) -> str:
        return self.rng.choice(written.kinds(test=False)[kind])

    def _phrase(self, name: str, tone: str) -> str:
        return self.rng.choice(written.phrases()[name][tone])

    def _filled(self, name: str, tone: str) -> str:
        slots = {slot: self._phrase(f"{slot}s", tone) for slot in ("adjective", "noun", "situation")}
        return self.rng.choice(written.phrases()[name]).format(**slots)

    def _joined(self, apt: str, extra: str) -> str:
        sentences = sentences_of(apt)
        sentences.insert(self.rng.choice([len(sentences), self.rng.randint(0, len(sentences))]), extra)
        return " ".join(sentences)
