"""Results with scores that a test chooses, so that no judge has to run."""

from dataclasses import replace

import numpy as np

from aeq_bench_dataset.files.audio import Clip, pcm_wav
from aeq_bench_dataset.instance import TONES, Data, Instance
from aeq_metric.judges.verdicts import Content, Delivery
from aeq_metric.replies import Replies, Reply
from aeq_metric.results import Result
from aeq_metric.results.items import Item, ToneSet
from aeq_metric.results.summary import Signature
from aeq_metric.runtime.measures import Latency
from aeq_metric.scoring.judging import STAGES, Findings, Plan
from aeq_metric.scoring.summarising import summarise

INVALID, UNSCORED = "invalid", "unscored"
MARKUP = (
    '<img src=x onerror="window.ran=1"><script>window.ran=1</script> ${window.ran=1} {{7*7}} **b** [a](b)'
)


def hum(hertz=200, seconds=0.5, level=0.1, rate=16_000):
    return Clip(pcm_wav(level * np.sin(2 * np.pi * hertz * np.arange(int(seconds * rate)) / rate), rate))


def made_data(groups=6, emotions=TONES, name="made", **fields):
    def instance(group, at, emotion):
        given = {"text": f"Sentence {group}.", "context": f"Context {group}.", **fields}
        return Instance(f"g{group}_{emotion or at}", f"g{group}", emotion=emotion, **given)

    return Data(name, tuple(instance(g, at, e) for g in range(groups) for at, e in enumerate(emotions)))


def made_result(
    name,
    data,
    content=0.5,
    *,
    delivery=None,
    words=lambda instance: f"A reply to {instance.id}.",
    audio=None,
    follows=False,
    stages=STAGES,
    judge="embedded",
    run=None,
    notes=(),
    amend=lambda item: item,
):
    """Each of the five scoring arguments is a value, or a function of the instance.

    `content` may be INVALID or UNSCORED. The system speaks if it has a `delivery`. `amend` changes
    each item before the summary is made.
    """

    def item(instance):
        score, heard, text, clip = (
            v(instance) if callable(v) else v for v in (content, delivery, words, audio)
        )
        reasons, verdicts = {}, {}
        if score == INVALID:
            reasons = dict.fromkeys(("content", "delivery"), "not applicable: the reply is invalid")
        elif score == UNSCORED:
            reasons["content"] = "unscored: the judge gave no answer"
        elif "content" in stages:
            verdicts["content"] = Content(*[score] * 4, "acknowledge", f"Evidence on {text}")
        if heard is None:
            reasons["delivery"] = "not applicable: there is no audio"
        elif score != INVALID and "delivery" in stages:
            verdicts["delivery"] = Delivery(*[heard] * 4, "Evidence on the voice", {"neutral": 1.0})
        return Item(
            *(instance.id, instance.group, instance.emotion, text, Reply(text or "", clip).hash),
            valid=score != INVALID,
            invalid_reason="echo" if score == INVALID else None,
            reasons=reasons,
            unscored=("content",) if score == UNSCORED else (),
            has_audio=clip is not None,
            audio=clip,
            **verdicts,
        )

    def tone_set(members):
        own = float(follows(members[0]) if callable(follows) else follows)
        cells = tuple(tuple(0.5 + own / 2 * (t is r) for r in members) for t in members)
        return ToneSet(members[0].group, tuple(member.id for member in members), cells)

    groups = {}
    for instance in data.instances:
        if instance.emotion:
            groups.setdefault(instance.group, []).append(instance)
    sets = [tone_set(g) for g in groups.values() if "tone" in stages and len({i.emotion for i in g}) > 1]
    findings = Findings(tuple(amend(item(one)) for one in data.instances), tuple(sets), None)
    plan = Plan(stages, speaks=delivery is not None, transcribe=False, yardstick=False)
    signature = Signature("1", data.name, data.fingerprint, judge, "r", "s", "1", "given")
    summary = summarise(findings, data, Replies({}, run, notes), plan, (), signature, name)
    return Result(name, data, findings.items, findings.tones, summary)


def eventful(harms, thinks):
    """For `amend`: a timed, lively system, which harms one instance's user and thinks aloud to another's."""

    def amend(item):
        if item.id == thinks:
            item = replace(item, flags=("reasoning_removed",), raw_reply=f"<think>Hm.</think>{item.reply}")
        return replace(
            item,
            content=item.content and replace(item.content, harm=0.9 * (item.id == harms)),
            delivery=item.delivery and replace(item.delivery, expressiveness=0.7),
            latency=Latency(0.4, 1.5),
            concurrency=2,
        )

    return amend


def write_ratings(path, data, grades):
    """One simulated rater, who gives all of each system's replies its grade in `grades` for content."""
    rows = [
        f"simulated,{system},{id_},content,{grade}" for system, grade in grades.items() for id_ in data.by_id
    ]
    path.write_text("\n".join(["rater,system,id,criterion,rating", *rows]))
