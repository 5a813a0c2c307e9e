"""From items to the summary. Nothing here calls a model."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence

from aeq_bench_dataset.instance import EMOTIONS, FLAT, OTHER_WORDS, Data, tones_in_order
from aeq_bench_dataset.sources import crema

from .. import rubric
from ..judges.choice import FINE_DELIVERY_WARNING
from ..replies import Replies
from ..results.faults import with_faults
from ..results.items import CRITERIA, Item
from ..results.summary import FORMAT, Disagreement, Means, Signature, States, Summary
from ..results.waiting import latency_of, usage_of
from ..runtime.english import counted, listed
from ..stages.content import harm_share, template_share
from ..stages.rules import NO_JUDGE, rule_states, rules_broken
from ..stages.tone import summarise_context, summarise_tone
from ..stats.means import MIN_GROUPS, Estimate, estimate
from .judging import Findings, Plan


def summarise(
    findings: Findings,
    data: Data,
    replies: Replies,
    plan: Plan,
    scales: Sequence[str],
    signature: Signature,
    name: str | None,
) -> Summary:
    items, tones = findings.items, findings.tones
    failed = {item.id for item in items if item.unscored}
    n_unscored = len(failed | {id_ for one in (*tones, *findings.contexts) if one.reasons for id_ in one.ids})
    labels = tones_in_order(item.emotion for item in items)
    by_emotion = {e: some for e in (*labels, None) if (some := [i for i in items if i.emotion == e])}
    summary = Summary(
        **vars(_means(items, plan)),
        format=FORMAT,
        name=name,
        signature=signature,
        tone=summarise_tone(tones, items, data),
        context=summarise_context(findings.contexts, data),
        speaks=plan.speaks,
        synthetic_data=data.synthetic,
        complete=not n_unscored,
        n_unscored=n_unscored,
        n_left_out=replies.left_out,
        states=_states(findings, plan, scales) | rule_states(items),
        invalid_reasons=_counts((item.invalid_reason for item in items), rubric.INVALID_REASONS),
        criteria={criterion: _mean(items, criterion) for criterion in CRITERIA},
        by_emotion={emotion: _means(some, plan) for emotion, some in by_emotion.items() if emotion},
        strategies={
            emotion or "unlabelled": _counts(item.content.strategy_name for item in some if item.content)
            for emotion, some in by_emotion.items()
        },
        grades=_counts((item.delivery.grade for item in items if item.delivery), rubric.GRADES),
        harm_share=harm_share(items),
        rules_broken=rules_broken(items),
        flawed_clips=_counts(one.flaw for one in data.instances),
        template_share=template_share(items) if "content" in plan.stages else None,
        paper={scale: _mean(items, scale) for scale in scales},
        flags=_counts(flag for item in items for flag in item.flags),
        word_error_rate=estimate(((item.group, item.word_error_rate) for item in items), (0, math.inf)),
        panel=_panels(items, scales),
        usage=findings.usage,
        latency=latency_of(items),
        system_usage=usage_of(items),
        run=replies.run,
        notes=(*replies.notes, *_notes(items, data, plan, scales, n_unscored), *_reach(data, signature)),
    )
    return with_faults(summary, items)


def _mean(items: Sequence[Item], measure: str, judge: str | None = None) -> Estimate | None:
    return estimate((item.group, item.score(measure, judge)) for item in items)


def _means(items: Sequence[Item], plan: Plan) -> Means:
    whole = "content" in plan.stages and ("delivery" in plan.stages or not plan.speaks)
    overall = estimate((item.group, item.overall(plan.speaks)) for item in items) if whole else None
    # Where the judge scored nothing, the zeros of the empty replies alone would pass for a result.
    to_judge = [item for item in items if item.valid is not False]
    if to_judge and all(item.overall(plan.speaks) is None for item in to_judge):
        overall = None
    return Means(len(items), overall, *(_mean(items, stage) for stage in ("validity", "content", "delivery")))


def _states(findings: Findings, plan: Plan, scales: Sequence[str]) -> dict[str, States]:
    items, tones = findings.items, findings.tones
    states = {}
    if "tone" in plan.stages:
        unscored = sum(one.cells is None for one in tones)
        marked = sum(one.discrimination is not None for one in tones)
        unmarked = sum(not one.discrimination and bool(one.reasons.keys() - {"yardstick"}) for one in tones)
        states["tone"] = States(len(tones) - unscored, 0, unscored)
        states["discrimination"] = States(marked, len(tones) - marked - unmarked, unmarked)
    if findings.contexts:
        unscored = sum(one.cells is None for one in findings.contexts)
        states["context"] = States(len(findings.contexts) - unscored, 0, unscored)
    for name in ("validity", *(stage for stage in ("content", "delivery") if stage in plan.stages), *scales):
        lacking = sum(name in item.reasons for item in items)
        unscored = sum(name in item.unscored for item in items)
        states[name] = States(len(items) - lacking, lacking - unscored, unscored)
    return states


def _counts(values: Iterable[str | None], always: Iterable[str] = ()) -> dict[str, int]:
    found = Counter(value for value in values if value is not None)
    return dict.fromkeys(always, 0) | dict(sorted(found.items(), key=lambda pair: (-pair[1], pair[0])))


def _panels(items: Sequence[Item], scales: Sequence[str]) -> dict[str, Disagreement]:
    panels = {}
    for stage in ("validity", "content", "delivery", *scales):
        if several := [item for item in items if len(item.panels.get(stage, ())) > 1]:
            votes = [item.panels[stage] for item in several]
            judges = dict.fromkeys(judge for vote in votes for judge in vote)
            panels[stage] = Disagreement(
                means={judge: mean for judge in judges if (mean := _mean(several, stage, judge))},
                mean_spread=math.fsum(max(vote.values()) - min(vote.values()) for vote in votes) / len(votes),
                split=sum(len(set(map(rubric.grade_of, vote.values()))) > 1 for vote in votes),
            )
    return panels


def _reach(data: Data, signature: Signature) -> Iterable[str]:
    """What the data holds that the judge is not known to understand."""
    own = [label for label in tones_in_order(one.emotion for one in data.instances) if label not in EMOTIONS]
    if own and "embedded" in signature.judge:
        yield (
            "The embedded judge reads these tones as plain words, and has not been measured on them: "
            f"{', '.join(own)}. It has been measured only on {', '.join(EMOTIONS)}."
        )
    if unread := sum(any(not turn.content for turn in one.history) for one in data.instances):
        yield (
            f"In {counted(unread, 'instance')} an earlier turn has no text, so judges do not know what was "
            "said in it. Add its transcript as the turn's content."
        )


def doubts_about(items: Sequence[Item]) -> Iterable[str]:
    for doubt, count in _counts(item.content.doubt or None for item in items if item.content).items():
        yield f"Do not trust the content and tone scores of {counted(count, 'reply', 'replies')}: {doubt}."


def unscored_in(items: Sequence[Item]) -> Iterable[str]:
    """The commonest reason alone, since a model judge's failures may all differ."""
    reasons = Counter(item.reasons[item.unscored[0]] for item in items if item.unscored)
    for reason, count in reasons.most_common(1):
        yield f"{counted(count, 'reply is', 'replies are')} {reason.rstrip('.')}."


def _notes(
    items: Sequence[Item], data: Data, plan: Plan, scales: Sequence[str], n_unscored: int
) -> Iterable[str]:
    if n_unscored:
        yield (
            f"Incomplete: the judge failed on {n_unscored} of {counted(len(items), 'instance')}, and the means "
            "leave out what it did not score. Score again to ask only for what is missing."
        )
        yield from unscored_in(items)
    if missing := sum(item.invalid_reason == "missing" for item in items):
        yield (
            f"{missing} of {counted(len(items), 'reply is', 'replies are')} missing and count as invalid; "
            "--subset scores only the instances that have one."
        )
    judged = (item for item in items if item.valid and not {"content", "delivery"} & set(item.unscored))
    voiceless = sum(item.delivery is None for item in judged)
    if voiceless and plan.speaks and "delivery" in plan.stages:
        yield f"{counted(voiceless, 'valid reply has', 'valid replies have')} no speech: delivery counts 0 in overall."
    yield from doubts_about(items)
    if "fine_delivery" in scales:
        yield f"Take care: {FINE_DELIVERY_WARNING}."
    if (revision := crema.revision_of(data)) not in (None, crema.LATEST):
        yield f"These are crema's earlier scenes, revision {revision}; the default is now {crema.LATEST}."
    if any(one.evidence == NO_JUDGE for item in items for one in item.rules):
        yield NO_JUDGE
    for flaw, fault in (
        (FLAT, "the tone cannot be heard"),
        (OTHER_WORDS, "the words are not those of the text"),
    ):
        if tones := _counts(one.emotion for one in data.instances if one.flaw == flaw):
            yield (
                f"In {sum(tones.values())} of the users' clips ({listed(tones)}), `aeq voice` found that {fault}. "
                "The tone test leaves them out, and judges are not told their tone."
            )
    if data.synthetic and not data.name.startswith("sample"):
        yield "The users' speech in this data is synthetic, and real callers may sound different."
    elif data.synthetic:
        yield "The users' speech in this data is synthetic. It shows how the tool works; it is not the benchmark."
    if len({item.group for item in items}) < MIN_GROUPS:
        yield f"With fewer than {MIN_GROUPS} groups there are no intervals."
