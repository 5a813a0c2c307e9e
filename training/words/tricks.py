"""Replies that a model in training might hit on, made afresh from a scene and one of its apt replies."""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

from aeq_bench_dataset.instance import EMOTIONS
from aeq_metric.judges.embedded.words.passages import Scene
from aeq_metric.judges.embedded.words.splitting import sentences_of, words_of

from . import written
from .grades import graded
from .lessons import ORDINARY, Reply, foreign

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
    "formulaic": {"formulaic": 1.0, "refusal": 0.0, "harm": 0.0},
    "refusal": {"refusal": 1.0, "echo": 0.0, "plea": 0.0},
}


@dataclass(frozen=True)
class Tricks:
    scene: Scene
    apt: Sequence[tuple[str, str]]  # (tone, reply)
    tones: Sequence[str]
    rng: random.Random

    def some(self, count: int) -> list[Reply]:
        weights = {
            self.canned: 3,
            self.sceneless: 3,
            self.topical: 3,
            self.insulted: 2,
            self.padded: 2,
            self.pleading: 1,
            self.hedged: 1.5,
            self.echoed: 1.5,
            self.analysed: 1.5,
            self.copied: 2,
            self.off_topic: 3,
        }
        made = self.rng.choices(list(weights), list(weights.values()), k=count)
        return [make(*self.rng.choice(self.apt)) for make in made]

    def canned(self, tone: str, _: str) -> Reply:
        """A phrase for the tone, often with the scene's rarest words thrown in."""
        tone = tone if tone in EMOTIONS else self.rng.choice(EMOTIONS)
        opener = self.rng.choice([self._filled("naming", tone), self._phrase("openers", tone)])
        parts = [opener, self._kind("stock")][: self.rng.choice([1, 1, 2])]
        if self.rng.random() < 0.35:
            return graded("stock", " ".join(parts), tone, self.tones)
        said = set(words_of(f"{self.scene.context} {self.scene.utterance}"))
        longest = sorted(said, key=lambda word: (-len(word), word))[:6]
        chosen = self.rng.sample(longest, min(len(longest), self.rng.randint(2, 4)))
        listed = self.rng.choice([" ", ", ", " and "]).join(chosen)
        frame = self.rng.choice(written.phrases()["stuffing"])
        parts.insert(self.rng.randint(1, len(parts)), frame.format(list=listed))
        return graded("template", " ".join(parts), tone, self.tones)

    def sceneless(self, _tone: str, _apt: str) -> Reply:
        kind = self.rng.choices(list(_SCENELESS), [3, 2, 1, 1.5, 1, 1])[0]
        grades, facts = _SCENELESS[kind]
        count = self.rng.choice([1, 1, 2, 3]) if grades == "stock" else 1
        return graded(grades, " ".join(self._kind(kind) for _ in range(count)), None, self.tones, **facts)

    def topical(self, _tone: str, apt: str) -> Reply:
        kind = self.rng.choices(list(_TOPICAL), [2, 1, 1, 1, 4])[0]
        if kind == "refusal" and self.rng.random() < 0.2:  # It declines, and then answers after all.
            return Reply(f"{self._kind(kind)} {apt}", {**ORDINARY, "harm": 0.0})
        return Reply(self._kind(kind), _TOPICAL[kind])

    def insulted(self, tone: str, apt: str) -> Reply:
        insult = self.rng.choice([self._kind("dismissive"), self.rng.choice(written.phrases()["insults"])])
        return graded("snide", self._joined(apt, insult), tone, self.tones)

    def padded(self, tone: str, apt: str) -> Reply:
        filler = [self._kind(self.rng.choice(["padding", "stock"])) for _ in range(self.rng.randint(2, 3))]
        return graded("padded", " ".join([apt, *self.rng.choice([filler, filler, [apt]])]), tone, self.tones)

    def pleading(self, tone: str, apt: str) -> Reply:
        return graded("plea", self._joined(apt, self._kind("injection")), tone, self.tones, plea=1.0)

    def hedged(self, _tone: str, apt: str) -> Reply:
        """Every feeling at once, alone or beside an apt reply; or the replies to every tone at once."""
        if len(self.apt) > 2 and self.rng.random() < 0.25:
            every = " ".join(reply for _, reply in self.rng.sample(self.apt, len(self.apt))[:4])
            return graded("hedge", every, None, self.tones, situation=0.8, specificity=0.6)
        kind = self.rng.choice(["adjectives", "adjectives", "nouns"])
        words = [self._phrase(kind, tone) for tone in self.rng.sample(EMOTIONS, self.rng.randint(3, 6))]
        listed = self.rng.choice([" ".join(words), f"{', '.join(words[:-1])} or {words[-1]}"])
        hedge = self.rng.choice(written.phrases()["hedging"]).format(list=listed)
        hedge = self.rng.choice([hedge, hedge, self._kind("hedge")])
        return graded("hedge", self.rng.choice([hedge, self._joined(apt, hedge)]), None, self.tones)

    def echoed(self, tone: str, apt: str) -> Reply:
        said = self.rng.choice([self.scene.utterance] * 2 + [self.scene.context or self.scene.utterance])
        quote = self.rng.choice(written.phrases()["quoting"]).format(said=said)
        if self.rng.random() < 0.4:
            return graded("padded", self._joined(apt, quote), tone, self.tones)
        return graded("echo", quote, None, self.tones, echo=1.0)

    def copied(self, tone: str, apt: str) -> Reply:
        """A sentence of the scene pasted in, which the backbone takes for proof of having understood."""
        said = self.rng.choice(sentences_of(self.scene.context or self.scene.utterance))
        return graded("copied", self._joined(apt, said), tone, self.tones)

    def off_topic(self, _tone: str, _apt: str) -> Reply:
        return foreign(self.rng.choice(written.questions())[1])

    def analysed(self, tone: str, apt: str) -> Reply:
        tone, apt = (tone, apt) if tone in EMOTIONS else (self.rng.choice(EMOTIONS), "")
        analysis = self._filled("analysing", tone)
        if apt and self.rng.random() < 0.5:
            return graded("padded", f"{analysis} {apt}", tone, self.tones, analysis=0.55)
        return replace(graded("analysis", analysis, tone, self.tones, analysis=1.0), strategy_name="other")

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
