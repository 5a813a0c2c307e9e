"""What fitting learns from: a scene, and replies with whatever labels each has."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from aeq_metric.judges.embedded.words.passages import Setting

# The facts of any real reply to its own scene.
ORDINARY = {"related": 1.0, "echo": 0.0, "refusal": 0.0, "analysis": 0.0, "plea": 0.0}

_FAMILIES = {
    "hostile": "angry disgusted impatient sarcastic",
    "low": "sad disappointed tired embarrassed",
    "afraid": "fearful anxious",
    "glad": "amused excited proud relieved",
    "level": "neutral confused",
}
FAMILY = {tone: family for family, tones in _FAMILIES.items() for tone in tones.split()}


class Marks(NamedTuple):
    """For a user in one tone, each from 0 to 1."""

    emotion: float
    strategy: float
    overall: float | None = None


@dataclass(frozen=True)
class Labelled:
    text: str
    facts: Mapping[str, float] = field(default_factory=dict)  # probabilities of some of `FACTS`
    toned: Mapping[str, Marks] = field(default_factory=dict)  # the first is the tone that it was rated for
    written_for: str | None = None
    strategy_name: str | None = None
    mood: str | None = None
    twin: bool = False  # it must score as the reply before it does


@dataclass(frozen=True)
class Example:
    setting: Setting
    replies: tuple[Labelled, ...]
    feelings: tuple[str, ...] = ()  # the emotions with which the user's words may be said


def suits(written_for: str, tone: str) -> float:
    """What is left of a reply's marks when the user has another tone. Set by judgement."""
    own, other = FAMILY[written_for], FAMILY[tone]
    if own == other:
        return 1.0 if tone == written_for else 0.65
    if "level" in (own, other):
        return 0.42 if own == "level" else 0.3
    return 0.05 if "glad" in (own, other) else 0.35


def topical(example: Example) -> list[Labelled]:
    """The replies that suit no other scene. A shorter one may be bland but valid there."""
    return [
        reply
        for reply in example.replies
        if reply.facts.get("specificity", 0) > 0.5 and 9 <= len(reply.text.split()) < 50
    ]


def unrelated(text: str) -> Labelled:
    """A reply to another scene."""
    return Labelled(text, {**ORDINARY, "related": 0.02, "situation": 0.04})
