"""Reads texts sentence by sentence, each distinct sentence once.

Only the encoder works on batches. All that follows is computed for one text at a time, so no value can depend
on what else was asked.
"""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TypeVar

import numpy as np

from .splitting import sentences_of, words_of
from .weights import (
    CLASSES,
    FILES,
    FLAGS,
    FOLDER,
    Array,
    Weights,
    linear,
    load,
    sigmoid,
    softmax,
)

# About 160 MB when full, and enough for 5,000 long replies with their scenes.
MEMO_SENTENCES = 40_000
# Characters read of a text: an hour of speech. It bounds the time that one reply can take.
MAX_CHARACTERS = 50_000
# Of a long conversation or story, a reply bears on the end.
CONTEXT_CHARACTERS = 1_500
# About what the encoder's 128 tokens hold.
PASSAGE_WORDS = 90

Kept = TypeVar("Kept")


def unit(vectors: Array) -> Array:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


@dataclass(frozen=True, eq=False)
class Sentence:
    text: str
    tokens: Array
    topic: Array  # of unit length: what it is about
    manner: Array  # how it is put
    attention: float  # the log of its weight in a text's manner
    flags: dict[str, float]  # probabilities of `FLAGS`

    @property
    def words(self) -> list[str]:
        return words_of(self.text)


@dataclass(frozen=True, eq=False)
class Reading:
    """One or more sentences, taken together."""

    sentences: tuple[Sentence, ...]
    reader: Reader

    def only(self, sentences: Iterable[Sentence]) -> Reading:
        return Reading(tuple(sentences), self.reader)

    @cached_property
    def words(self) -> list[str]:
        return [word for sentence in self.sentences for word in sentence.words]

    @cached_property
    def word_pairs(self) -> frozenset[tuple[str, str]]:
        return frozenset(pairwise(self.words))

    @cached_property
    def topics(self) -> Array:
        return np.array([sentence.topic for sentence in self.sentences], np.float32)

    @cached_property
    def topic(self) -> Array:
        """Sentences count by how much they say."""
        rarity = self.reader.weights["rarity"]
        return unit(np.array([rarity[one.tokens].sum() + 0.01 for one in self.sentences]) @ self.topics)

    @cached_property
    def manner(self) -> Array:
        shares = softmax(np.array([sentence.attention for sentence in self.sentences], np.float32))
        return shares @ np.array([sentence.manner for sentence in self.sentences], np.float32)

    @cached_property
    def pieces(self) -> tuple[Array, Array]:
        """Its distinct word pieces: their vectors out of context, and how rare each is."""
        tokens = np.unique(np.concatenate([sentence.tokens for sentence in self.sentences]))
        return unit(self.reader.encoder.pieces[tokens]), self.reader.weights["rarity"][tokens]

    def passages(self) -> list[str]:
        """Its sentences, joined into runs of like length that the encoder can take whole."""
        split = [sentence.text.split() for sentence in self.sentences]
        total = sum(map(len, split))
        even = total / -(-total // PASSAGE_WORDS)
        runs: list[list[str]] = [[]]
        for words in split:
            if len(runs[-1]) >= even or len(runs[-1]) + len(words) > PASSAGE_WORDS:
                runs.append([])
            runs[-1] += words
        return [" ".join(run) for run in runs]

    @cached_property
    def as_turn(self) -> Array:
        """A unit vector for each passage, near the `as_reply` of what would answer it."""
        return self._side("turn")

    @cached_property
    def as_reply(self) -> Array:
        return self._side("reply")

    def _side(self, name: str) -> Array:
        (gists,), weights = self.reader.gists([self]), self.reader.weights
        return unit(gists + gists @ weights[f"{name}.into"].T @ weights[f"{name}.back"].T)

    def head(self, name: str) -> Array:
        return linear(self.reader.weights, name, self.manner)

    def odds(self, name: str) -> float:
        """The log-odds of a yes-or-no head."""
        no, yes = self.head(name)
        return float(yes - no)

    def chances(self, name: str) -> dict[str, float]:
        return dict(zip(CLASSES[name], softmax(self.head(name)).tolist(), strict=True))

    def share(self, flag: str) -> float:
        """The part of its words that lie in sentences of this kind."""
        sizes = [len(sentence.tokens) - 2 + 1e-6 for sentence in self.sentences]
        return float(np.average([sentence.flags[flag] for sentence in self.sentences], weights=sizes))


@dataclass(frozen=True, eq=False)
class Scene:
    """What a reply answers. Where one of the two has no words, the other stands in."""

    utterance: Reading
    context: Reading

    @cached_property
    def whole(self) -> Reading:
        return self.context.only(dict.fromkeys(self.context.sentences + self.utterance.sentences))


class Reader:
    def __init__(self, weights: Weights, device: str = "cpu") -> None:
        from .encoder import Encoder

        self.weights = weights
        self.encoder = Encoder(weights, device)
        self.memo: OrderedDict[str, Sentence] = OrderedDict()
        self.gist_memo: OrderedDict[str, Array] = OrderedDict()
        self._lock = threading.Lock()

    def read(self, texts: Iterable[str]) -> list[Reading]:
        """A text without a word reads as a full stop, so that every reading has a sentence."""
        split = [sentences_of(text[:MAX_CHARACTERS]) or ["."] for text in texts]
        known = self._recalled(self.memo, [one for many in split for one in many], self._sentences)
        return [Reading(tuple(known[one] for one in many), self) for many in split]

    def scenes(self, pairs: Sequence[tuple[str, str]]) -> list[Scene]:
        """From (context, utterance) pairs."""
        distinct = list(dict.fromkeys(pairs))
        texts = []
        for context, utterance in distinct:
            recent = context[-CONTEXT_CHARACTERS:]
            texts += [utterance if words_of(utterance) else recent, recent if words_of(recent) else utterance]
        read = self.read(texts)
        scenes = dict(zip(distinct, map(Scene, read[::2], read[1::2]), strict=True))
        return [scenes[pair] for pair in pairs]

    def gists(self, readings: Sequence[Reading]) -> list[Array]:
        """The matcher's vector for each passage of each reading. It costs a second pass."""
        split = [reading.passages() for reading in readings]
        known = self._recalled(self.gist_memo, [one for many in split for one in many], self._gists)
        return [np.array([known[one] for one in many], np.float32) for many in split]

    def _recalled(
        self, memo: OrderedDict[str, Kept], texts: Sequence[str], make: Callable[[list[str]], Iterable[Kept]]
    ) -> dict[str, Kept]:
        with self._lock:
            new = [text for text in dict.fromkeys(texts) if text not in memo]
            memo.update(zip(new, make(new) if new else (), strict=True))
            known = {text: memo[text] for text in texts}
            for text in known:
                memo.move_to_end(text)
            while len(memo) > MEMO_SENTENCES:
                memo.popitem(last=False)
            return known

    def _gists(self, texts: list[str]) -> Iterator[Array]:
        for gist in self.encoder.gists([self.encoder.tokens(text) for text in texts]):
            yield gist.astype(np.float16)

    def _sentences(self, texts: list[str]) -> Iterator[Sentence]:
        tokens = [self.encoder.tokens(text) for text in texts]
        for text, ids, topic, manner in zip(texts, tokens, *self.encoder.encode(tokens), strict=True):
            yield self._sentence(text, np.array(ids, np.int32), topic, manner)

    def _sentence(self, text: str, tokens: Array, topic: Array, manner: Array) -> Sentence:
        manner = (manner - self.weights["manner.centre"]) / self.weights["manner.scale"]
        flags = dict(zip(FLAGS, sigmoid(linear(self.weights, "flags", manner)).tolist(), strict=True))
        attention = float(linear(self.weights, "attention", manner)[0])
        return Sentence(
            text, tokens, unit(topic).astype(np.float16), manner.astype(np.float16), attention, flags
        )


_loaded: list[Reader] = []
_loading = threading.Lock()


def shipped_reader() -> Reader:
    """The process's one reader, loaded on first use."""
    from aeq_metric.runtime import devices

    with _loading:
        if not _loaded:
            _loaded.append(Reader(load(*(FOLDER / name for name in FILES)), devices.device()))
        return _loaded[0]
