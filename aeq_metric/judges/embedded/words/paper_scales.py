"""The paper's naturalness and discrimination, as rules over the reader's findings. No person has rated these."""

from __future__ import annotations

from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import combinations
from statistics import fmean

from aeq_bench_dataset.instance import EMOTIONS
from aeq_metric.judges.protocol import Case
from aeq_metric.judges.verdicts import Mark
from aeq_metric.rubric import DISCRIMINATION, PAPER_SCALES, Scale

from . import language
from .reading import Reading, shipped_reader
from .splitting import quoted
from .substance import LIKELY
from .tone_fit import answered

# A reply with this part of analysis has no more than a word of anything else.
ALL_ANALYSIS = 0.85
# Parts of two replies' words that match in order: nearly all, and enough to show a common frame.
SAME_WORDING, ONE_TEMPLATE = 0.95, 0.35
# How far replies lie apart in the tone they answer (total variation). Set by judgement, not fitted.
TOUCHES, MOSTLY, CLEARLY = 0.2, 0.4, 0.55
# Matching words is quadratic, and a template shows early.
COMPARED_WORDS = 200


def _mark(scale: Scale, level: int, evidence: str, texts: Sequence[str]) -> Mark:
    if any(map(language.foreign, texts)):
        evidence = f"{language.ENGLISH_ONLY}: do not trust this mark."
    return Mark(scale.levels[level - 1].label, scale.levels[level - 1].value, evidence)


def naturalness(cases: Sequence[Case]) -> list[Mark]:
    replies = shipped_reader().read(case.words for case in cases)
    return [
        _mark(PAPER_SCALES["naturalness"], *_naturalness(reply), [case.words])
        for case, reply in zip(cases, replies, strict=True)
    ]


def _naturalness(reply: Reading) -> tuple[int, str]:
    analysis = [sentence for sentence in reply.sentences if sentence.flags["analysis"] >= LIKELY]
    if analysis:
        part = sum(len(sentence.words) for sentence in analysis) / max(1, len(reply.words))
        return (
            1 if part >= ALL_ANALYSIS else 2,
            f"{part:.0%} of it describes the speaker: {quoted(analysis[0].text)}",
        )
    if reply.odds("formulaic") > 0:
        worst = max(reply.sentences, key=lambda sentence: reply.only([sentence]).odds("formulaic"))
        return 3, f"It speaks in an assistant's formulas: {quoted(worst.text)}"
    return 4, "It speaks to the user, without analysis or an assistant's formulas."


def discrimination(groups: Sequence[tuple[Case, ...]]) -> list[Mark]:
    read = iter(shipped_reader().read(case.words for group in groups for case in group))
    return [
        _mark(DISCRIMINATION, *_discrimination(group, [next(read) for _ in group]), [c.words for c in group])
        for group in groups
    ]


def _discrimination(group: Sequence[Case], replies: Sequence[Reading]) -> tuple[int, str]:
    # Sorted, because the matcher's answer depends on which text comes first.
    wordings = sorted(reply.words[:COMPARED_WORDS] for reply in replies)
    alike = fmean(SequenceMatcher(None, a, b, autojunk=False).ratio() for a, b in combinations(wordings, 2))
    suits = [answered(reply) for reply in replies]
    apart = fmean(abs(a - b).sum() / 2 for a, b in combinations(suits, 2))
    tones = sorted(
        {EMOTIONS.index(case.instance.emotion) for case in group if case.instance.emotion in EMOTIONS}
    )
    apt = sum(
        EMOTIONS[max(tones, key=chances.__getitem__, default=0)] == case.instance.emotion
        for case, chances in zip(group, suits, strict=True)
    )
    if all(reply.words == replies[0].words for reply in replies):
        level = 1
    elif apart < TOUCHES or (apart < MOSTLY and 2 * apt <= len(group)):
        level = 2
    elif apart < MOSTLY or alike >= SAME_WORDING:
        level = 3
    elif apart < CLEARLY or 4 * apt < 3 * len(group):
        level = 4
    else:
        level = 5 if alike >= ONE_TEMPLATE else 6
    return (
        level,
        f"The replies share {alike:.0%} of their wording, and {apt} of {len(group)} suit their own tone best.",
    )
