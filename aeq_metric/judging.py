"""Stages 1 to 4 in turn, for any set of whole groups. No statistic is computed here."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from aeq_bench_dataset.instance import Instance

from .cache import Cache
from .items import Item, ToneSet
from .judges.protocol import Case, Judge
from .replies import Reply
from .rubric import PAPER_SCALES
from .stages.content import judge_content, mark_paper_scale
from .stages.delivery import judge_delivery
from .stages.progress import Progress, answers
from .stages.tone import judge_tone
from .stages.validity import judge_validity
from .stages.words import Said, said
from .verdicts import Content, Delivery, Mark, Unscored, Usage, Validity

STAGES = ("tone", "validity", "content", "delivery")
Verdict = Content | Delivery | Mark | Unscored


@dataclass(frozen=True)
class Plan:
    """What is to be judged. Validity always is, since it guards the other stages."""

    stages: tuple[str, ...]
    speaks: bool
    transcribe: bool
    yardstick: bool

    def scales(self, judge: Judge) -> list[str]:
        """The judge's paper scales that go with these stages."""
        return [
            s for s in judge.scales if ("delivery" if PAPER_SCALES[s].heard else "content") in self.stages
        ]


@dataclass(frozen=True)
class Findings:
    items: tuple[Item, ...]
    tones: tuple[ToneSet, ...]
    usage: Usage | None


def judge_all(
    instances: Sequence[Instance],
    replies: Mapping[str, Reply],
    judge: Judge,
    plan: Plan,
    cache: Cache,
    progress: Progress | None = None,
) -> Findings:
    given = {one.id: replies[one.id] for one in instances if one.id in replies}
    hear = partial(
        said, cache=cache, voice=plan.speaks and "delivery" in plan.stages, transcribe=plan.transcribe
    )
    spoken = answers("listening", hear, given, progress if any(r.audio for r in given.values()) else None)
    validity = judge_validity(instances, spoken, judge, progress)
    valid = {
        id_
        for id_, verdict in validity.items()
        if isinstance(verdict, Validity) and not verdict.invalid_reason
    }
    cases = {one.id: _case(one, given[one.id], spoken[one.id], plan) for one in instances if one.id in valid}
    verdicts: dict[str, Mapping[str, Verdict]] = {}
    if "content" in plan.stages:
        verdicts["content"] = judge_content(cases, judge, progress)
    if "delivery" in plan.stages:
        verdicts["delivery"] = judge_delivery(cases, judge, progress)
    for scale in plan.scales(judge):
        verdicts[scale] = mark_paper_scale(scale, cases, judge, progress)
    undecided = {id_ for id_, verdict in validity.items() if isinstance(verdict, Unscored)}
    tones = (
        judge_tone(instances, cases, undecided, judge, plan.yardstick, progress)
        if "tone" in plan.stages
        else []
    )
    items = [
        _item(
            one,
            given.get(one.id, Reply()),
            spoken.get(one.id),
            validity[one.id],
            {name: found.get(one.id) for name, found in verdicts.items()},
            plan,
        )
        for one in instances
    ]
    return Findings(tuple(items), tuple(tones), judge.usage())


def _case(instance: Instance, reply: Reply, spoken: Said, plan: Plan) -> Case:
    if spoken.hearing is None or not plan.speaks:
        return Case(instance, spoken.words)
    return Case(instance, spoken.words, reply.audio, spoken.hearing)


def _item(
    instance: Instance,
    reply: Reply,
    spoken: Said | None,
    validity: Validity | Unscored,
    verdicts: Mapping[str, Verdict | None],
    plan: Plan,
) -> Item:
    reasons = {
        stage: "not applicable: the stage was not run"
        for stage in ("content", "delivery")
        if stage not in verdicts
    }
    failures = {"validity": validity} if isinstance(validity, Unscored) else {}
    for name, verdict in verdicts.items():
        heard = name == "delivery" or (name in PAPER_SCALES and PAPER_SCALES[name].heard)
        if isinstance(verdict, Unscored):
            failures[name] = verdict
        elif isinstance(validity, Validity) and validity.invalid_reason:
            reasons[name] = f"not applicable: the reply is invalid ({validity.invalid_reason})"
        elif heard and reply.has_audio and not plan.speaks:
            reasons[name] = "not applicable: the system is scored as text-only"
        elif heard and spoken and spoken.hearing is None:
            reasons[name] = f"not applicable: {spoken.no_speech}"
        elif verdict is None:
            failures[name] = Unscored("the reply's validity is unscored")
    content, delivery = verdicts.get("content"), verdicts.get("delivery")
    decided = validity if isinstance(validity, Validity) else None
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
        paper={name: verdict for name, verdict in verdicts.items() if isinstance(verdict, Mark)},
        reasons=reasons | {name: f"unscored: {failure.reason}" for name, failure in failures.items()},
        unscored=tuple(failures),
        raw_answers={name: f.raw_answer for name, f in failures.items() if f.raw_answer is not None},
        flags=spoken.flags if spoken else (),
        word_error_rate=spoken.word_error_rate if spoken else None,
        has_audio=reply.has_audio,
        audio=reply.audio,
    )
