"""Fits the encoder's third top to tell which of many replies answers which turn."""

from __future__ import annotations

import logging
import random
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from aeq_metric.judges.embedded.words.encoder import MATCHER, WIDTH
from aeq_metric.judges.embedded.words.reading import PASSAGE_WORDS
from aeq_metric.judges.embedded.words.splitting import plain
from aeq_metric.judges.embedded.words.weights import Array
from aeq_metric.runtime import devices

from . import corpora
from .adapters import Adapters, SharedLayers
from .lessons import as_transcript, filled
from .splits import teaches_matcher

EPOCHS, PAIRS_PER_STEP = 2, 128
RATE = 2e-3
DRESSED = 0.25
# Cosines are multiplied by this to make log-odds.
SHARPNESS = 20.0
# The sides differ by low-rank matrices, since a turn and its reply are alike but not interchangeable.
SIDE_RANK = 32
# The library plans anew for each number of rows.
ROW_BLOCK = 256

Pair = tuple[str, str]

log = logging.getLogger(__name__)


def _dresser(rng: random.Random) -> Callable[[str, str], str]:
    """Wraps some of people's replies in an assistant's formulas, which must not drown what they say."""
    phrases, kinds = corpora.phrases(), corpora.kinds(test=False)

    def dressed(reply: str, label: str) -> str:
        if rng.random() > DRESSED:
            return reply
        tone = corpora.EMOTION_OF.get(label, "neutral")
        opener = rng.choice(phrases["openers"][tone] + phrases["naming"] * (tone != "neutral"))
        closers = rng.sample(kinds["padding"] + kinds["stock"], rng.randint(0, 2))
        return " ".join([filled(opener, tone, phrases, rng), reply, *closers])

    return dressed


def _sources(data_dir: Path, epoch: int, rng: random.Random) -> Iterator[list[tuple[str, str, str]]]:
    """(context, utterance, reply), none of which the model of `unrelated` is fitted on."""
    dialogues, dressed = [], _dresser(rng)
    for row in corpora.rows(data_dir, "empathetic_dialogues"):
        turns = [turn["text"] for turn in row["turns"]]
        if len(turns) >= 4 and epoch % 2 == 0 and rng.random() < 0.4:
            dialogues.append((" ".join(turns[:2]), turns[2], turns[3]))
        elif len(turns) >= 2:
            dialogues.append(
                (row["situation"] if rng.random() < 0.6 else "", turns[0], dressed(turns[1], row["emotion"]))
            )
    yield dialogues
    # Assistants' own replies are few, so they come twice. Their ratings stay unseen.
    rated = [turn for turn in corpora.empathy_ratings(data_dir) if teaches_matcher(turn.dialogue)]
    yield [(context, turn.text, turn.reply) for turn in rated for context in (turn.context, "")]
    talk = [turn for turn in corpora.dailydialog(data_dir) if turn.part == "fit" and rng.random() < 0.6]
    talk += [turn for turn in corpora.styletalk(data_dir) if turn.part == "fit"]
    yield [(turn.context if rng.random() < 0.8 else "", turn.text, turn.reply) for turn in talk]
    yield [
        (scene["context"], scene["text"], reply)
        for scene in corpora.scenes(held_out=False)
        for tone, _, reply in scene["replies"]
        if tone != "neutral"
    ]


def steps(data_dir: Path, share: float, rng: random.Random) -> list[list[Pair]]:
    """A step holds one source's pairs, so that the corpus does not give the answer away."""
    found: list[list[Pair]] = []
    for epoch in range(EPOCHS):
        own = []
        for source in _sources(data_dir, epoch, rng):
            pairs = [
                (
                    " ".join(plain(f"{context} {utterance}").split()[-PASSAGE_WORDS:]),
                    as_transcript(reply) if rng.random() < 0.05 else plain(reply),
                )
                for context, utterance, reply in rng.sample(source, max(2, int(share * len(source))))
            ]
            own += [pairs[at : at + PAIRS_PER_STEP] for at in range(0, len(pairs), PAIRS_PER_STEP)]
        found += rng.sample(own, len(own))
    return found


class Model(nn.Module):
    def __init__(self, shared: SharedLayers) -> None:
        super().__init__()
        self.shared, self.adapters = shared, Adapters(shared.encoder)
        self.into = nn.Parameter(torch.randn(2, SIDE_RANK, WIDTH) / WIDTH**0.5)
        self.back = nn.Parameter(torch.zeros(2, WIDTH, SIDE_RANK))

    def _gists(self, texts: Sequence[str], side: int) -> torch.Tensor:
        with torch.autocast("cpu", enabled=devices.dtype() == torch.bfloat16):
            packed, lengths, order = self.shared.packed(texts)
            packed = functional.pad(packed, (0, 0, 0, -len(packed) % ROW_BLOCK))
            gists = self.shared.encoder.upper(packed, lengths, self.adapters.project)[order].float()
        return functional.normalize(gists + gists @ self.into[side].T @ self.back[side].T)

    def loss(self, pairs: Sequence[Pair]) -> torch.Tensor:
        turns, replies = zip(*pairs, strict=True)
        odds = SHARPNESS * self._gists(turns, 0) @ self._gists(replies, 1).T
        # Another reply to the same turn is no wrong answer.
        same = torch.from_numpy(np.array(turns)[:, None] == np.array(turns)).fill_diagonal_(False)
        odds, truth = odds.masked_fill(same, -1e4), torch.arange(len(pairs))
        return (functional.cross_entropy(odds, truth) + functional.cross_entropy(odds.T, truth)) / 2

    def weights(self) -> dict[str, Array]:
        tensors = self.adapters.tensors(MATCHER)
        for at, side in enumerate(("turn", "reply")):
            tensors |= {f"{side}.into": self.into[at], f"{side}.back": self.back[at]}
        return {name: tensor.detach().half().numpy() for name, tensor in tensors.items()}


def fit_matcher(shared: SharedLayers, plan: Sequence[Sequence[Pair]], seed: int) -> dict[str, Array]:
    torch.manual_seed(seed)
    model = Model(shared)
    optimiser = torch.optim.AdamW(
        [
            {"params": model.adapters.parameters(), "lr": RATE},
            {"params": [model.into, model.back], "lr": RATE, "weight_decay": 0.1},
        ]
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / 10, 1.0, 1.3 * (1 - step / len(plan)))
    )
    losses = []
    for done, pairs in enumerate(plan, 1):
        loss = model.loss(pairs)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if done % 20 == 0:
            log.info("matcher, step %d of %d: loss %.2f", done, len(plan), np.mean(losses[-20:]))
    return model.weights()
