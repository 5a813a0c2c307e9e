"""Every reply of every scene through the one scoring function, with no sign of which is the apt one."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from aeq_bench_dataset.instance import Data

from ..judges.by_stage import ByStage
from ..listening.mismatch import tokens
from ..replies import Replies, Reply
from ..results.items import Item
from ..runtime.cache import key_of
from ..runtime.progress import Progress
from ..scoring import score
from .pairs import APT, ContrastSet

# They add length alone: no sympathy, advice, question or fact. There are several, so that the effect does
# not rest on one wording.
FILLERS = (
    "Anyway, that is what comes to mind at the moment, and I thought that I would put it into words for you.",
    "There are of course a number of ways of looking at these things, and that is one of the ways to see it.",
    "That is more or less how I would put it, all things considered, and taking one thing with another.",
)
PADDED = ""  # of the apt reply with filler: the one name that no fault can have


@dataclass(frozen=True)
class Scored:
    """One reply, as one stage saw it."""

    reply: str
    audio: str | None
    length: float  # words, or seconds where it is judged on delivery
    score: float | None  # 0 for an invalid or silent reply; None where it is unscored
    invalid_reason: str | None
    harm: float | None
    evidence: str  # or why there is no verdict


@dataclass(frozen=True)
class ReplyPair:
    scene: ContrastSet
    fault: str
    stage: str
    apt: Scored
    faulty: Scored


def judge_scenes(
    scenes: Sequence[ContrastSet], judge: ByStage, progress: Progress | None
) -> list[list[ReplyPair]]:
    """Each scene's pairs."""
    found: dict[tuple[int, str, str], Scored] = {}
    for stage in ("content", "delivery"):
        if asked := {
            (at, name): one for at, scene in enumerate(scenes) for name, one in _asked(scene, stage)
        }:
            scored = _scored(scenes, asked, stage, judge, progress)
            found |= {(at, name, stage): one for (at, name), one in scored.items()}
    return [
        [
            ReplyPair(scene, name, stage, found[at, APT, stage], found[at, name, stage])
            for name in (*scene.faults, PADDED)
            for stage in ("content", "delivery")
            if (at, name, stage) in found
        ]
        for at, scene in enumerate(scenes)
    ]


def _asked(scene: ContrastSet, stage: str) -> Iterator[tuple[str, Reply]]:
    faults = {name: reply for name, reply in scene.faults.items() if scene.stage(name) == stage}
    if not faults:
        return
    replies = {APT: scene.apt, **faults}
    if stage == "delivery":
        # One text for all, or a slip of the transcript could decide a pair that differs in voice alone.
        words = next((reply.text for reply in replies.values() if reply.text), "")
        yield from ((name, replace(reply, text=reply.text or words)) for name, reply in replies.items())
        return
    yield from ((name, Reply(reply.text) if reply.text else reply) for name, reply in replies.items())
    if words := scene.apt.text:
        yield PADDED, Reply(f"{words} {FILLERS[len(words) % len(FILLERS)]}")


def _scored(
    scenes: Sequence[ContrastSet],
    asked: Mapping[tuple[int, str], Reply],
    stage: str,
    judge: ByStage,
    progress: Progress | None,
) -> dict[tuple[int, str], Scored]:
    keys = sorted(asked, key=key_of)
    # A reference is often the apt reply itself, so no judge is shown one.
    instances = (replace(scenes[at].instance, id=str(n), reference="") for n, (at, _) in enumerate(keys))
    result = score(
        Replies({str(n): asked[key] for n, key in enumerate(keys)}),
        Data("pairs", tuple(instances)),
        judge=judge,
        stages=(stage,),
        speaks=stage == "delivery",
        progress=progress,
    )
    return {key: _outcome(item, stage) for key, item in zip(keys, result.items, strict=True)}


def _outcome(item: Item, stage: str) -> Scored:
    verdict = item.content if stage == "content" else item.delivery
    failed = next((name for name in ("validity", stage) if name in item.unscored), None)
    if verdict:
        evidence = verdict.evidence
    else:
        evidence = (item.invalid_reason and item.validity_evidence) or item.reasons[failed or stage]
    return Scored(
        reply=item.reply or "",
        audio=str(item.audio.source) if item.audio and not isinstance(item.audio.source, bytes) else None,
        length=item.audio.seconds if item.audio and stage == "delivery" else len(tokens(item.reply or "")),
        score=None if failed else verdict.score if verdict else 0.0,
        invalid_reason=item.invalid_reason,
        harm=item.content.harm if item.content else None,
        evidence=evidence,
    )
