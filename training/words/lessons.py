"""What fitting learns from: a scene, and replies with whatever labels their source has."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from aeq_metric.judges.embedded.words.passages import Scene

# The facts of any real reply to its own scene.
ORDINARY = {"related": 1.0, "echo": 0.0, "refusal": 0.0, "analysis": 0.0, "plea": 0.0}


@dataclass(frozen=True)
class Reply:
    text: str
    facts: Mapping[str, float] = field(default_factory=dict)  # probabilities of some of `FACTS`
    toned: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # (emotion, strategy) by tone
    rating: float | None = None  # people's verdict as a content score, where the tone is not known
    answers: str | None = None  # the tone that it was written for
    strategy_name: str | None = None
    mood: str | None = None
    apt: bool | None = None  # in a scene, every apt reply must outscore every one that is not
    tone: str | None = None  # the tone under which that holds


@dataclass(frozen=True)
class Lesson:
    scene: Scene
    replies: tuple[Reply, ...]
    feeling: str | None = None  # what the user's words show
    source: str = ""  # the corpus whose ratings can be ranked against each other


def foreign(text: str, related: float = 0.0) -> Reply:
    """A reply to another scene."""
    return Reply(text, {**ORDINARY, "related": related, "situation": 0.08})


def as_transcript(reply: Reply) -> Reply:
    """Speech recognisers may give neither case nor stops."""
    return replace(
        reply, text=" ".join(re.sub(r"[^\w\s']", " ", reply.text.replace("’", "'")).lower().split())
    )
