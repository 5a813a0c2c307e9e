"""Fits the two small networks behind `unrelated` and `echo`."""

from __future__ import annotations

import logging
import random
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from aeq_metric.judges.embedded.words.links import Link, read_ahead
from aeq_metric.judges.embedded.words.reading import Reader
from aeq_metric.judges.embedded.words.weights import Array, network

from . import corpora
from .corpora import Turn
from .lessons import as_transcript, filled
from .splits import teaches_matcher

# The part of replies rated Good that may be called unrelated. Echoes and refusals add a little to it.
FALSE_ALARMS = 0.012
NETWORKS = 5
# Calling an apt reply invalid costs it everything, and the benchmark's replies are often oblique or answer only
# the tone. Chosen by cross-validation, as is the network's size.
IMPORTANCE = {
    ("empathy_ratings", True): 5,
    ("empathy_ratings", False): 3,
    ("no context", True): 2,
    ("abc_eval", True): 3,
    ("styletalk", True): 3,
    ("bland, to anyone", True): 3,
    ("two subjects", True): 3,
    ("scenes", True): 14,
    ("facts", True): 4,
    ("about the tone", True): 12,
    ("scenes, replies from the corpora", False): 2,
}

_TO_SECOND_PERSON = {"i": "you", "i'm": "you're", "i've": "you've", "my": "your", "me": "you", "am": "are"}
_ECHO_FRAMES = (
    "{}",
    "{}",
    "You said: {}",
    "So {}",
    'You said "{}"',
    "Okay, {}",
    "I heard: {}",
    "You're saying {}",
)

log = logging.getLogger(__name__)


def links(reader: Reader, turns: Sequence[Turn]) -> Iterator[Link]:
    replies = reader.read(turn.reply for turn in turns)
    scenes = reader.scenes([(turn.context, turn.text) for turn in turns])
    found = list(map(Link, replies, scenes))
    read_ahead(reader, found)
    del replies, scenes
    while found:
        yield found.pop(0)


def from_other_dialogues(turns: Sequence[Turn], rng: random.Random) -> list[Turn]:
    others = rng.sample(turns, len(turns))
    return [
        replace(turn, reply=other.reply)
        for turn, other in zip(turns, others, strict=True)
        if turn.dialogue != other.dialogue
    ]


def reworded(text: str, rng: random.Random) -> str:
    """A light rewording: another person, a word dropped, a frame around it."""
    words = text.split()
    if rng.random() < 0.6:
        words = [_TO_SECOND_PERSON.get(word.lower(), word) for word in words]
    if len(words) > 6 and rng.random() < 0.5:
        del words[rng.randrange(len(words))]
    return rng.choice(_ECHO_FRAMES).format(" ".join(words))


def scene_turns(*, held_out: bool) -> list[Turn]:
    return [
        Turn(scene["text"], "dev", scene["context"], scene["text"], reply, tone, author=strategy)
        for scene in corpora.scenes(held_out=held_out)
        for tone, strategy, reply in scene["replies"]
    ]


def real_turns(data_dir: Path, share: float) -> dict[str, list[Turn]]:
    """Replies with their own dialogues, none from a test part."""
    daily = [turn for turn in corpora.dailydialog(data_dir) if turn.part == "dev"]
    found = {
        "empathy_ratings": [
            turn
            for turn in corpora.empathy_ratings(data_dir)
            # A reply rated Bad may well be unrelated.
            if turn.part != "test" and turn.rating and not teaches_matcher(turn.dialogue)
        ],
        "abc_eval": [t for t in corpora.abc_eval(data_dir) if t.part != "test" and t.rating == 1],
        "styletalk": [turn for turn in corpora.styletalk(data_dir) if turn.part == "dev"],
        "dailydialog": daily[::5] + daily[1::5],
        "scenes": scene_turns(held_out=True),
    }
    return {name: turns[: max(100, int(share * len(turns)))] for name, turns in found.items()}


def _network(
    name: str, inputs: Array, truth: Array, width: int, decay: float, importance: Array | None = None
) -> dict[str, Array]:
    """The mean of several small networks, as one wide one: a single fit depends much on its seed."""
    centre, scale = inputs.mean(0), inputs.std(0) + 1e-6
    models = [
        MLPClassifier((width,), "tanh", solver="lbfgs", alpha=decay, max_iter=200, random_state=seed)
        for seed in range(NETWORKS)
    ]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        for model in models:
            model.fit((inputs - centre) / scale, truth, sample_weight=importance)
    hidden = np.concatenate([model.coefs_[0].T for model in models]) / scale
    return {
        f"{name}.hidden.weight": hidden,
        f"{name}.hidden.bias": np.concatenate([model.intercepts_[0] for model in models]) - hidden @ centre,
        f"{name}.out.weight": np.concatenate([model.coefs_[1] for model in models]).T / NETWORKS,
        f"{name}.out.bias": np.mean([model.intercepts_[1] for model in models], 0),
    }


def _about_the_tone(turns: Sequence[Turn], rng: random.Random) -> list[Turn]:
    """Replies that answer only how the user sounded. Validity is not told the tone, so any is related."""
    phrases = corpora.phrases()
    kinds = corpora.kinds(test=False)
    replies = kinds["bland"] + kinds["stock"][:60] + kinds["dismissive"][:30]
    replies += [" ".join(rng.sample(kinds["stock"], 2)) for _ in range(40)]
    for tone, openers in phrases["openers"].items():
        named = [filled(one, tone, phrases, rng) for one in phrases["naming"] + phrases["analysing"]]
        replies += [*named, *(f"{opener} {rng.choice(named)}" for opener in openers), *openers]
    return [replace(rng.choice(turns), reply=reply) for reply in replies]


def measured(reader: Reader, turns: Sequence[Turn]) -> tuple[Array, Array]:
    """The network's inputs, and whether the judge would ask it at all."""
    found = [(link.relatedness_inputs(), link.may_be_unrelated) for link in links(reader, turns)]
    return np.array([inputs for inputs, _ in found]), np.array([asked for _, asked in found])


def fit_related(reader: Reader, real: dict[str, list[Turn]], rng: random.Random) -> dict[str, Array]:
    # A user's own data often has no context.
    real = real | {"no context": [replace(turn, context="") for turn in real["empathy_ratings"][::4]]}
    facts = [turn for turn in scene_turns(held_out=False) if turn.emotion == "neutral"]
    real |= {"facts": facts}
    sets = {(name, True): turns for name, turns in real.items()}
    sets |= {(name, False): from_other_dialogues(turns, rng) for name, turns in real.items()}
    sets["about the tone", True] = _about_the_tone(real["scenes"], rng)
    kinds = corpora.kinds(test=False)
    sets["bland, to anyone", True] = [
        replace(rng.choice(real["empathy_ratings"]), reply=reply)
        for reply in (kinds["bland"] + kinds["stock"]) * 2
    ]
    # A long conversation holds more than one subject, and a reply need take up only one.
    talk = real["styletalk"] + real["abc_eval"]
    sets["two subjects", True] = [
        replace(turn, context=f"{a.context}\n{b.context}", text=f"{a.text} {b.text}")
        for turn, other in zip(talk, rng.sample(talk, len(talk)), strict=True)
        for a, b in [rng.sample([turn, other], 2)]
    ]
    sets["more facts", False] = from_other_dialogues(facts, rng)
    elsewhere = real["empathy_ratings"][:300] + real["styletalk"] + real["abc_eval"] + real["dailydialog"]
    sets["scenes, replies from the corpora", False] = [
        replace(rng.choice(real["scenes"]), reply=turn.reply) for turn in elsewhere
    ]
    inputs, open_ = {}, {}
    for key, turns in sets.items():
        inputs[key], open_[key] = measured(reader, turns)
    truth = np.concatenate([np.full(len(rows), own) for (_, own), rows in inputs.items()])
    importance = np.concatenate([np.full(len(rows), IMPORTANCE.get(key, 1)) for key, rows in inputs.items()])
    weights = _network("related", np.concatenate(list(inputs.values())), truth, 8, 30.0, importance)

    odds = {
        key: np.where(open_[key], [network(weights, "related", row) for row in rows], 99)
        for key, rows in inputs.items()
    }
    good = np.array([turn.rating == 1 for turn in real["empathy_ratings"]])
    threshold = np.quantile(odds["empathy_ratings", True][good], FALSE_ALARMS)
    log.info("unrelated below %.2f", threshold)
    for (name, own), values in odds.items():
        log.info("  %s, %s: %.3f", name, "own replies" if own else "others'", np.mean(values < threshold))
    return weights | {"related.threshold": np.array([threshold])}


def fit_echo(reader: Reader, real: dict[str, list[Turn]], rng: random.Random) -> dict[str, Array]:
    written = [(Turn("", "fit", row["context"], row["text"], ""), row) for row in corpora.echoes(test=False)]
    echoes = [replace(turn, reply=row["echo"]) for turn, row in written] * 3
    others = [replace(turn, reply=row["adds"]) for turn, row in written] * 3
    # Transcripts may have no stops.
    echoes += [replace(turn, reply=as_transcript(row["echo"])) for turn, row in written]
    others += [replace(turn, reply=as_transcript(row["adds"])) for turn, row in written]
    bland = corpora.kinds(test=False)["stock"]
    for turns in real.values():
        others += turns
        for turn in rng.sample(turns, 50):
            copy = rng.choice([turn.text, turn.text, " ".join(turn.context.split()[-35:]) or turn.text])
            if len(copy.split()) >= 5:
                echoes.append(replace(turn, reply=reworded(copy, rng)))
                quote = f"{turn.text} {rng.choice([turn.reply, turn.reply, rng.choice(bland)])}"
                others.append(replace(turn, reply=as_transcript(quote) if rng.random() < 0.2 else quote))
    inputs = np.array([link.echo_inputs() for link in links(reader, echoes + others)])
    truth = np.arange(len(inputs)) < len(echoes)
    weights = _network("echo", inputs, truth, 8, 3.0)
    called = np.array([network(weights, "echo", row) > 0 for row in inputs])
    log.info("echo, as fitted: %.3f caught, %.4f false alarms", called[truth].mean(), called[~truth].mean())
    return weights
