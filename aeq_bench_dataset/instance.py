"""One question of the benchmark, and a set of them."""

from __future__ import annotations

import hashlib
import json
import unicodedata
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

from .errors import InputError
from .files.audio import Clip
from .history import EarlierTurn
from .rules import Rule

TONES = ("angry", "disgusted", "amused", "neutral")
EMOTIONS = (*TONES, "sad", "fearful")
SPLITS = ("test", "train")

# The column in which `aeq voice` marks a clip, and the marks of one that is unfit to test tone with.
VOICE_CHECK, FLAT, OTHER_WORDS = "voice_check", "flat", "other words"

_OPTIONAL = ("history", "extra", "must", "must_not")
_SYNONYMS = {
    "angry": "anger ang mad furious annoyed annoyance irritated frustrated frustration unfriendly",
    "disgusted": "disgust dis disgusting contempt",
    "amused": "amusement happy happiness hap joy joyful cheerful excited",
    "neutral": "neu calm",
    "sad": "sadness unhappy",
    "fearful": "fear fea afraid scared",
}
_EMOTION_OF = {word: emotion for emotion, words in _SYNONYMS.items() for word in (emotion, *words.split())}


def emotion_named(label: str) -> str:
    """The one of `EMOTIONS` that a usual synonym stands for. Any other label is itself, in lower case."""
    words = " ".join(unicodedata.normalize("NFKC", label).lower().split()).rstrip(".!,; ")
    if not any(map(str.isalpha, words)):
        raise InputError(
            f"the emotion is {label!r}; name the tone in words, such as angry, or leave it empty"
        )
    return _EMOTION_OF.get(words, words)


def tones_in_order(labels: Iterable[str | None]) -> list[str]:
    """The distinct labels: those of `EMOTIONS` in its order, then the rest alphabetically."""
    present = {label for label in labels if label}
    return [*(emotion for emotion in EMOTIONS if emotion in present), *sorted(present - set(EMOTIONS))]


@dataclass(frozen=True)
class Rejected:
    """A bad reply to train against, and what is wrong with it."""

    fault: str
    text: str


@dataclass(frozen=True)
class Instance:
    """An utterance in a context. Text that the data does not have is the empty string."""

    id: str
    group: str
    text: str
    emotion: str | None = None
    context: str = ""
    explanation: str = ""
    reference: str = ""
    audio: Clip | None = None
    speaker: str = ""
    source: str = ""
    role: str = ""
    listener_share: float | None = None
    history: tuple[EarlierTurn, ...] = ()  # the turns before the utterance, oldest first
    extra: dict[str, str] = field(
        default_factory=dict, hash=False
    )  # the row's other columns, where not blank
    # A team's rules: what the reply has to do, and may not. No system under test sees them.
    must: tuple[str, ...] = ()
    must_not: tuple[str, ...] = ()
    rejected: tuple[Rejected, ...] = ()  # for training alone: no judge reads them, and no result keeps them

    @property
    def flaw(self) -> str | None:
        """What `aeq voice` found wrong with the clip."""
        return mark if (mark := self.extra.get(VOICE_CHECK)) in (FLAT, OTHER_WORDS) else None

    @property
    def audible_emotion(self) -> str | None:
        """What judges are told. No system is held to a tone that it could not hear."""
        return None if self.flaw else self.emotion

    @property
    def rules(self) -> tuple[Rule, ...]:
        return (*(Rule(one, True) for one in self.must), *(Rule(one, False) for one in self.must_not))

    def with_rules(self, more: Iterable[Rule]) -> Instance:
        """Each rule once."""
        every = dict.fromkeys((*self.rules, *more))
        must, must_not = (tuple(r.action for r in every if r.required is kind) for kind in (True, False))
        if both := {one.casefold() for one in must} & {one.casefold() for one in must_not}:
            raise InputError(f"the reply to {self.id} both must and must not {min(both)}; keep one rule")
        return replace(self, must=must, must_not=must_not)

    @property
    def situation(self) -> str:
        """The context, then a line for each earlier turn: what a judge reads of all that came before."""
        return "\n".join(filter(None, (self.context, *map(str, self.history))))

    @property
    def clips(self) -> tuple[Clip | None, ...]:
        """The utterance's audio, then each earlier turn's."""
        return (self.audio, *(turn.audio for turn in self.history))

    def without_audio(self) -> dict[str, Any]:
        """As JSON holds it. The history, other columns and rules are there only where there are any."""
        row = {
            one.name: getattr(self, one.name) for one in fields(self) if one.name not in ("audio", "rejected")
        }
        row["history"] = [{"role": turn.role, "content": turn.content} for turn in self.history]
        return {name: value for name, value in row.items() if value or name not in _OPTIONAL}


@dataclass(frozen=True)
class Data:
    """Instances with unique ids, under the name by which results cite them."""

    name: str
    instances: tuple[Instance, ...]

    @cached_property
    def by_id(self) -> dict[str, Instance]:
        return {instance.id: instance for instance in self.instances}

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that a score depends on. Row order, rules and the presence of audio do not change it."""
        rows = sorted(
            (i.id, i.group, i.audible_emotion or "", i.text, i.situation, i.explanation, i.reference, i.role)
            for i in self.instances
        )
        return hashlib.sha256(json.dumps(rows).encode()).hexdigest()[:16]

    @property
    def synthetic(self) -> bool:
        return any("synthetic" in instance.source for instance in self.instances)

    def with_role(self, role: str) -> Data:
        """With `role` as the assistant's, wherever an instance has none of its own."""
        return Data(self.name, tuple(replace(one, role=one.role or role.strip()) for one in self.instances))

    def with_rules(self, rules: Sequence[Rule]) -> Data:
        return Data(self.name, tuple(one.with_rules(rules) for one in self.instances))

    @property
    def groups(self) -> dict[str, list[Instance]]:
        members: dict[str, list[Instance]] = {}
        for instance in self.instances:
            members.setdefault(instance.group, []).append(instance)
        return members

    def only(self, ids: Container[str]) -> Data:
        return Data(self.name, tuple(one for one in self.instances if one.id in ids))

    def first_groups(self, limit: int) -> Data:
        """The first whole groups that hold at most `limit` instances, and always at least one group."""
        return Data(self.name, filled(self.groups.values(), limit))


def filled(groups: Iterable[list[Instance]], limit: int) -> tuple[Instance, ...]:
    kept: list[Instance] = []
    for group in groups:
        if kept and len(kept) + len(group) > limit:
            break
        kept += group
    return tuple(kept)
