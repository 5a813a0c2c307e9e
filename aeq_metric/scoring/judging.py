"""Stages 1 to 4 in turn, for any set of whole groups. No statistic is computed here."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from aeq_bench_dataset.instance import Instance

from ..judges.by_stage import ByStage
from ..judges.embedded import voice
from ..judges.verdicts import Content, Delivery, Mark, NotApplicable, Unscored, Usage, Validity
from ..listening.words import Said, said
from ..replies import Reply
from ..results.items import Item, ToneSet
from ..runtime.cache import Cache
from ..runtime.progress import Progress, answers
from ..stages.delivery import judge_delivery
from ..stages.paper_scales import mark_scale, scales_for
from ..stages.rules import Rulings, checked, judge_rules
from ..stages.tone import judge_contexts, judge_tone
from ..stages.validity import Screened, ask_about_valid, judge_validity

STAGES = ("tone", "validity", "content", "delivery")
Outcome = Content | Delivery | Mark | Unscored | NotApplicable
NOT_RUN = NotApplicable("the stage was not run")


@dataclass(frozen=True)
class Plan:
    """What is to be judged. Validity always is, since it guards the other stages."""

    stages: tuple[str, ...]
    speaks: bool
    transcribe: bool
    yardstick: bool


@dataclass(frozen=True)
class Findings:
    items: tuple[Item, ...]
    tones: tuple[ToneSet, ...]
    usage: Usage | None
    contexts: tuple[ToneSet, ...] = ()


def judge_all(
    instances: Sequence[Instance],
    replies: Mapping[str, Reply],
    spoken: Mapping[str, Said],
    judge: ByStage,
    plan: Plan,
    progress: Progress | None = None,
) -> Findings:
    instances = [replace(one, emotion=one.audible_emotion) for one in instances]
    screened = judge_validity(instances, replies, spoken, judge, progress)
    rulings = judge_rules(screened, judge.rules_judge, progress)
    outcomes: dict[str, Mapping[str, Outcome]] = {}
    if "content" in plan.stages:
        outcomes["content"] = ask_about_valid("content", judge.content, screened, progress)
    if "delivery" in plan.stages:
        outcomes["delivery"] = judge_delivery(screened, judge, plan.speaks, progress)
    for scale in scales_for(plan.stages, judge):
        outcomes[scale] = mark_scale(scale, screened, judge, plan.speaks, progress)
    tones = judge_tone(screened, judge, plan.yardstick, progress) if "tone" in plan.stages else []
    contexts = judge_contexts(screened, judge, plan.yardstick, progress) if "tone" in plan.stages else []
    items = [_item(one, outcomes, rulings[one.instance.id]) for one in screened]
    return Findings(tuple(items), tuple(tones), judge.usage(), tuple(contexts))


def hear_all(
    replies: Mapping[str, Reply], plan: Plan, cache: Cache, progress: Progress | None
) -> dict[str, Said]:
    hear = partial(said, cache=cache, voice=voice, speaks=plan.speaks, transcribe=plan.transcribe)
    spoken = answers("listening", hear, replies, progress if any(r.audio for r in replies.values()) else None)
    # No judge hears a system that is scored as text-only, even where its words came from its audio.
    return spoken if plan.speaks else {id_: replace(one, hearing=None) for id_, one in spoken.items()}


def _item(screened: Screened, by_stage: Mapping[str, Mapping[str, Outcome]], rulings: Rulings) -> Item:
    instance, reply, spoken, validity = screened.instance, screened.reply, screened.said, screened.validity
    outcomes = {name: found[instance.id] for name, found in by_stage.items()}
    content, delivery = (outcomes.get(stage, NOT_RUN) for stage in ("content", "delivery"))
    every = {"validity": validity, "content": content, "delivery": delivery, **outcomes}
    # A judge's failure on a rule makes the item incomplete. A rule that it could not decide does not.
    if failed := [one for one in rulings.values() if isinstance(one, Unscored)]:
        every["rules"] = failed[-1]
    reasons = {
        name: f"not applicable: {o.reason}" for name, o in every.items() if isinstance(o, NotApplicable)
    }
    failures = {name: outcome for name, outcome in every.items() if isinstance(outcome, Unscored)}
    decided = validity if isinstance(validity, Validity) else None
    flagged = reply, spoken, decided, content if isinstance(content, Content) else None
    return Item(
        id=instance.id,
        group=instance.group,
        emotion=instance.emotion,
        reply=spoken.words if spoken else None,
        reply_hash=reply.hash,
        valid=decided.invalid_reason is None if decided else None,
        invalid_reason=decided.invalid_reason if decided else None,
        validity_evidence=decided.evidence if decided else "",
        validity_panel=decided.panel if decided else {},
        content=content if isinstance(content, Content) else None,
        delivery=delivery if isinstance(delivery, Delivery) else None,
        paper={name: verdict for name, verdict in outcomes.items() if isinstance(verdict, Mark)},
        reasons=reasons | {name: f"unscored: {failure.reason}" for name, failure in failures.items()},
        unscored=tuple(failures),
        raw_answers={name: f.raw_answer for name, f in failures.items() if f.raw_answer is not None},
        raw_reply=reply.raw_text or None,
        flags=tuple(dict.fromkeys(flag for one in flagged if one for flag in one.flags)),
        word_error_rate=spoken.word_error_rate if spoken else None,
        has_audio=reply.has_audio,
        audio=reply.audio,
        extra=instance.extra,
        rules=checked(rulings),
    )
