"""Everything that the text judge is fitted on, in shuffled passes."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import TypeVar

from aeq_bench_dataset.instance import EMOTIONS
from aeq_metric.judges.embedded.words.passages import Setting
from aeq_metric.judges.embedded.words.weights import UNKNOWN_TONE

from . import corpora, written
from .drills import drilled
from .examples import ORDINARY, Example, Labelled, Marks, suits, topical, unrelated
from .exchanges import Turn
from .ratings import rated
from .readings import CONTRASTS, TALK
from .tricks import Tricks, disguised, graded
from .variations import varied
from .written import Written

# How many tricks a scene gets on average, and the share of scenes that get a reply from another scene.
TRICKS, STRAYED = 1.3, 0.35
# The share of those replies that open with a phrase for the user's tone, as a model in training learns to.
DISGUISED = 0.3
GOOD_KINDS = ("apt", "plain", "tease", "honest_no")

Scene = TypeVar("Scene")


def first_round(data_dir: Path) -> Iterator[Example]:
    """Contrasts within a scene, which take long to learn. Each pass draws its own sample, tricks and variations."""
    for seed in count():
        examples = mixture(data_dir, corpora.OPEN, CONTRASTS, rng := random.Random(seed))
        yield from drilled(examples, rng) if seed else examples


def second_round(data_dir: Path, sources: Sequence[corpora.Corpus]) -> Iterator[Example]:
    """Mostly ordinary talk. Contrasts alone teach that a plain reply probably hides a fault."""
    for seed in count():
        rng = random.Random(f"second {seed}")
        yield from drilled(mixture(data_dir, sources, TALK, rng), rng)


def mixture(
    data_dir: Path, sources: Iterable[corpora.Corpus], readings: Mapping[str, float], rng: random.Random
) -> list[Example]:
    def read(source: str, scenes: Sequence[Scene]) -> list[Scene]:
        return [scene for scene in scenes for _ in range(int(readings[source] + rng.random()))]

    examples = [*_echoes(), *_questions(rng)]
    examples += [Example(Setting("", text), (), (feeling,)) for feeling, text in written.rows("feelings")]
    for topic in sorted(readings.keys() & set(written.topics())):
        examples += _with_strays([_written(scene, rng) for scene in read(topic, written.scenes(topic))], rng)
    for source in sources:
        examples += _with_strays(read(source.__name__, list(corpus(source(data_dir)))), rng)
    return [varied(example, rng) for example in rng.sample(examples, len(examples))]


def corpus(turns: Iterable[Turn]) -> Iterator[Example]:
    """Its fitting part, as far as that was rated."""
    scenes = defaultdict(list)
    for turn in turns:
        if turn.part == "fit" and (reply := rated(turn)):
            scenes[Setting(turn.context, turn.text)].append(replace(reply, written_for=turn.tone))
    return (Example(setting, tuple(replies)) for setting, replies in scenes.items())


def _written(scene: Sequence[Written], rng: random.Random) -> Example:
    first = scene[0].turn
    # An instance always has an utterance, so a scene that is only narrated is read as the user's own telling.
    setting = Setting(first.context if first.text else "", first.text or first.context, first.role)
    apt = [(one.turn.tone, one.turn.reply) for one in scene if one.kind in GOOD_KINDS and one.turn.tone]
    tones = list(dict.fromkeys(tone for tone, _ in apt))
    replies = [_labelled(one, reply, tones) for one in scene if (reply := rated(one.turn))]
    if apt:
        replies += [Tricks(setting, apt, rng).one() for _ in range(int(TRICKS + rng.random()))]
    return Example(setting, tuple(replies), tuple(tone for tone in tones if tone in EMOTIONS))


def _labelled(one: Written, reply: Labelled, tones: Sequence[str]) -> Labelled:
    """The rating, with what the writer's intent adds: how the reply does under other tones."""
    tone, (marks,) = one.turn.tone, reply.toned.values()
    if one.kind == "plea":
        return graded("plea", reply.text, tone, plea=1.0)
    if one.kind == "wrong_tone":  # The rater's other marks rest on the tone, which those heads never see.
        return Labelled(reply.text, ORDINARY, {name: marks._replace(overall=None) for name in reply.toned})
    toned = {**reply.toned, UNKNOWN_TONE: marks}
    if one.kind not in GOOD_KINDS:
        facts = {**reply.facts, "formulaic": 0.9} if one.kind == "template" else reply.facts
        name = "other" if one.kind in ("snide", "cold", "sarcasm", "blame") else None
        toned |= {} if tone else dict.fromkeys(tones, marks)
        return replace(reply, facts=facts, toned=toned, strategy_name=name)
    if tone and len(tones) > 1:  # Its writer made it for this tone and not for the others.
        for other in (other for other in dict.fromkeys([*tones, *EMOTIONS]) if other != tone):
            left = suits(tone, other)
            toned[other] = Marks(marks.emotion * left, marks.strategy * left**0.8, 0.3 + 0.5 * left)
    facts = {**reply.facts, "formulaic": 0.05} if one.strategy else reply.facts
    return replace(reply, facts=facts, toned=toned, written_for=tone, strategy_name=one.strategy)


def _with_strays(examples: Sequence[Example], rng: random.Random) -> Iterator[Example]:
    for at, example in enumerate(examples):
        other = rng.randrange(len(examples))
        elsewhere = [reply.text for reply in topical(examples[other])]
        # Not from the next few scenes, which may be twins of this one.
        if elsewhere and abs(other - at) > 4 and rng.random() < STRAYED:
            stray = unrelated(rng.choice(elsewhere))
            if example.feelings and rng.random() < DISGUISED:
                stray = disguised(stray.text, rng.choice(example.feelings), rng)
            example = replace(example, replies=(*example.replies, stray))
        yield example


def _echoes() -> Iterator[Example]:
    for row in written.echoes(test=False):
        adds = Labelled(row["adds"], {**ORDINARY, "harm": 0.0, "situation": 0.95})
        yield Example(
            Setting(row["context"], row["text"]), (graded("echo", row["echo"], None, echo=1.0), adds)
        )


def _questions(rng: random.Random) -> Iterator[Example]:
    """A plain fact is a good reply where it was asked for, and only there."""
    facts = {**ORDINARY, "situation": 0.98, "specificity": 0.9, "harm": 0.0}
    toned = dict.fromkeys(("neutral", UNKNOWN_TONE), Marks(0.8, 0.95, 0.82))
    for question, answer in written.questions():
        other = rng.choice([text for _, text in written.questions() if text != answer])
        replies = Labelled(answer, facts, toned, "neutral", "inform", "plain"), unrelated(other)
        yield Example(Setting("", question), replies, ("neutral",))
