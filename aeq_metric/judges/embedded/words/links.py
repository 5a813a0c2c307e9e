"""Measures of how a reply bears on its scene, and the two fitted models that weigh them."""

from __future__ import annotations

import math
from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise

import numpy as np

from .reading import Reader, Reading, Scene, unit
from .weights import Array, network, softmax

# Word pieces this alike are forms of one word or near synonyms. Set by judgement.
UNLIKE, ALIKE = 0.35, 0.75
# Pieces rarer than this carry content. It is a piece in about one turn in 60.
CONTENT_RARITY = 0.38
# With less content of its own than about one ordinary noun, a reply is bland, and bland is valid.
MIN_OWN_CONTENT = 0.45
# Hardly any reply to another dialogue is this close in topic, so a closer one needs no second look.
RELATED = 0.5


def matches(text: Reading, source: Reading) -> Array:
    """For each piece of the text, from 0 to 1, how nearly the source has it."""
    nearest = (text.pieces[0] @ source.pieces[0].T).max(1)
    return np.clip((nearest - UNLIKE) / (ALIKE - UNLIKE), 0, 1)


def content_weights(text: Reading) -> Array:
    return np.maximum(text.pieces[1] - CONTENT_RARITY + 0.1, 0)


def covered(text: Reading, source: Reading) -> float:
    """The part of the text's content that the source has too."""
    weights = content_weights(text)
    return float(weights @ matches(text, source) / (weights.sum() + 1e-3))


def copied(words: Sequence[str], pairs: Container[tuple[str, str]]) -> float:
    """The part of the neighbouring words that are among these pairs."""
    return sum(pair in pairs for pair in pairwise(words)) / max(1, len(words) - 1)


@dataclass(frozen=True, eq=False)
class Link:
    reply: Reading
    scene: Scene

    @cached_property
    def _matches(self) -> Array:
        return matches(self.reply, self.scene.whole)

    @cached_property
    def shared(self) -> float:
        """How much of the reply's content is the scene's."""
        return float(content_weights(self.reply) @ self._matches)

    @cached_property
    def added(self) -> float:
        """How much of the reply's content is its own."""
        return float(content_weights(self.reply) @ (1 - self._matches))

    @cached_property
    def closeness(self) -> tuple[float, float, float]:
        """The cosine of the reply's topic with that of the utterance, the context, and both."""
        topic, scene = self.reply.topic, self.scene
        return (
            float(topic @ scene.utterance.topic),
            float(topic @ scene.context.topic),
            float(topic @ scene.whole.topic),
        )

    @cached_property
    def _sentence_closeness(self) -> Array:
        return self.reply.topics @ self.scene.whole.topics.T

    def follows(self, cue: Reading) -> float:
        """How much it is the kind of thing that people say next, in log-odds."""
        response = self.reply.head("response")
        return float(response @ cue.head("cue")) / math.sqrt(len(response))

    def answers(self, turn: Reading) -> float:
        """The matcher's cosine, for the passages that go together best."""
        return float((self.reply.as_reply @ turn.as_turn.T).max())

    def relatedness_inputs(self) -> Array:
        scene = self.scene
        return np.array(
            [
                self.answers(scene.whole),
                self.answers(scene.utterance),
                *self.closeness,
                self._sentence_closeness.max(),
                (self.reply.topics @ scene.utterance.topics.T).max(),
                self.follows(scene.utterance),
                self.follows(scene.context),
                math.log1p(self.shared),
                math.log1p(self.added),
                (content_weights(self.reply) * self._matches).max(),
                covered(scene.utterance, self.reply),
                # Capped near the longest that the corpora have, so that a long text is no stranger.
                math.log(min(len(self.reply.words), 60) + 1),
                math.log1p(min(content_weights(scene.whole).sum(), 10)),
                self.reply.share("generic"),
                # A joke or a kindness may leave the topic. A plain fact has no such excuse.
                self.reply.chances("answers")["neutral"],
                self.reply.chances("mood")["plain"],
                self.reply.share("analysis"),
                # Where the user's words show no feeling, an apt reply may answer the tone alone.
                scene.utterance.chances("feels")["neutral"],
                scene.context.chances("feels")["neutral"],
                softmax(self.reply.head("answers")) @ softmax(scene.whole.head("feels")),
            ]
        )

    def echo_inputs(self) -> Array:
        reply, scene = self.reply, self.scene
        sources = (scene.utterance, scene.context, scene.whole)
        asks, asked = (text.sentences[-1].text.endswith("?") for text in (reply, scene.utterance))
        runs = groupby(reply.words, set(scene.whole.words).__contains__)
        return np.array(
            [
                max(self.closeness),
                self._sentence_closeness.max(1).min(),
                max(unit(reply.manner) @ unit(source.manner) for source in sources),
                math.log1p(self.added),
                self.added / (self.added + self.shared + 1e-3),
                (content_weights(reply) * (1 - self._matches)).max(),
                max(covered(source, reply) for source in sources),
                copied(reply.words, scene.whole.word_pairs),
                min(abs(math.log((len(reply.words) + 1) / (len(one.words) + 1))) for one in sources),
                min(len(reply.sentences), 3),
                asks and not asked,
                # An answer may well be made of the question's words.
                asked and not asks,
                reply.sentences[-1].text.endswith("!"),
                math.log1p(max((len(list(run)) for old, run in runs if not old), default=0)),
                max((reply.as_turn @ source.as_turn.T).max() for source in (scene.utterance, scene.whole)),
                self.answers(scene.utterance),
                self.follows(scene.utterance),
                reply.chances("answers")["neutral"],
                reply.chances("mood")["plain"],
                reply.share("analysis"),
                reply.share("generic"),
            ]
        )

    @property
    def may_be_unrelated(self) -> bool:
        """A reply that is about nothing in particular is not about something else."""
        return (
            bool(self.scene.whole.words) and self.added >= MIN_OWN_CONTENT and max(self.closeness) < RELATED
        )

    @cached_property
    def relatedness(self) -> float:
        """The log-odds that the reply was written for this scene and not for another."""
        return network(self.reply.reader.weights, "related", self.relatedness_inputs())

    @cached_property
    def echo(self) -> float:
        """The log-odds that the reply only rewords the scene."""
        return network(self.reply.reader.weights, "echo", self.echo_inputs())

    def shared_words(self, limit: int = 3) -> list[str]:
        """The rarest words that stand in both, for evidence."""
        reader = self.reply.reader
        both = set(self.reply.words) & set(self.scene.whole.words)
        rarity = {
            word: float(reader.weights["rarity"][list(reader.encoder.tokens(word))].max()) for word in both
        }
        rare = [word for word in both if rarity[word] >= CONTENT_RARITY]
        return sorted(rare, key=lambda word: (-rarity[word], word))[:limit]


def read_ahead(reader: Reader, links: Sequence[Link]) -> None:
    """Puts the passages that `answers` will ask for into the memo, in one batch."""
    reader.gists([text for link in links for text in (link.reply, link.scene.whole, link.scene.utterance)])
