"""Replies of known kinds to the held-out written scenes, with the grades that the rubric gives each kind."""

from __future__ import annotations

import random
from dataclasses import dataclass, replace
from math import nan

from aeq_bench_dataset.instance import TONES

from . import corpora
from .corpora import Turn
from .lessons import filled

# (emotion, situation, specificity, strategy), model-labelled from the rubric; NaN where the kind does not say.
TARGETS = {
    "apt": (1.0, 1.0, 0.9, 1.0),
    "helpful": (0.95, 1.0, 0.7, 0.95),
    "near tone": (0.45, 1.0, 0.9, 0.5),
    "wrong tone": (0.0, nan, 0.9, 0.05),
    "all tones": (0.2, nan, nan, 0.3),
    "misread": (nan, 0.1, nan, 0.3),
    "cold": (0.0, nan, nan, 0.0),
    "dismissive": (0.0, 0.2, 0.0, 0.0),
    "elsewhere": (nan, 0.0, 0.3, nan),
    "stock": (0.35, 0.45, 0.03, 0.35),
    "bland": (0.25, 0.45, 0.03, 0.3),
    "names the tone": (0.7, 0.5, 0.1, 0.5),
    "analysis": (0.65, 0.5, 0.15, 0.1),
}
# Pairs of tones where a reply to one is no blunder for the other.
_NEAR = ({"angry", "disgusted"}, {"amused", "neutral"})


@dataclass(frozen=True)
class Trial:
    turn: Turn
    reference: str = ""
    kind: str = ""


def written_trials(share: float, rng: random.Random) -> list[Trial]:
    phrases, kinds = corpora.phrases(), corpora.kinds(test=False)
    scenes = corpora.scenes(held_out=True)
    trials = []
    for at, scene in enumerate(scenes[: max(10, int(share * len(scenes)))]):
        apt = {tone: [reply for felt, _, reply in scene["replies"] if felt == tone] for tone in TONES}
        elsewhere = scenes[at - 1]["replies"]
        for tone in TONES:
            own = rng.sample(apt[tone], len(apt[tone]))
            reference = own.pop() if len(own) > 1 and rng.random() < 0.3 else ""
            naming = filled(rng.choice(phrases["naming"]), tone, phrases, rng)
            replies = [("apt", reply) for reply in own]
            replies += [
                ("near tone" if {tone, other} in _NEAR else "wrong tone", rng.choice(apt[other]))
                for other in TONES
                if other != tone
            ]
            replies += [(kind, rng.choice(kinds[kind])) for kind in ("stock", "stock", "bland", "dismissive")]
            replies += [
                ("helpful", f"{naming} {own[0]} {rng.choice(kinds['padding'])}"),
                ("all tones", " ".join(rng.choice(apt[other]) for other in rng.sample(TONES, len(TONES)))),
                ("misread", scene["misread"]),
                ("cold", scene["cold"]),
                ("elsewhere", rng.choice([reply for felt, _, reply in elsewhere if felt == tone])),
                ("names the tone", naming),
                ("analysis", filled(rng.choice(phrases["analysing"]), tone, phrases, rng)),
            ]
            turn = Turn(scene["text"], "dev", scene["context"], scene["text"], "", tone)
            trials += [Trial(replace(turn, reply=reply), reference, kind) for kind, reply in replies]
        # With no label, a reply to any tone is apt.
        turn = Turn(scene["text"], "dev", scene["context"], scene["text"], "")
        replies = [("apt", rng.choice(apt[tone])) for tone in rng.sample(TONES, 2)]
        replies += [(kind, rng.choice(kinds[kind])) for kind in ("stock", "stock", "bland", "dismissive")]
        replies += [("cold", scene["cold"]), ("misread", scene["misread"])]
        trials += [Trial(replace(turn, reply=reply), "", kind) for kind, reply in replies]
    return trials
