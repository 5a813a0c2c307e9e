"""The paper's naturalness and discrimination, as rules over the reader's findings. No person has rated these."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from itertools import combinations
from statistics import fmean

from scipy.special import softmax

from aeq_metric.judges.protocol import Case
from aeq_metric.judges.verdicts import Mark, Unscored
from aeq_metric.rubric import DISCRIMINATION, PAPER_SCALES, Scale
from aeq_metric.runtime.devices import on_each_core

from . import language
from .reading import Reading
from .splitting import sentences_of, words_of

# The head was taught 1 for pure analysis, 0.55 for analysis with a reply, and 0 for none.
ALL_ANALYSIS, SOME_ANALYSIS = 0.78, 0.28
# A reply drowns a short analysis before it. From this trace of one, the first sentence is read alone too.
TRACE = 0.01
# Below this mean specificity the replies are canned phrases, however well each names its tone.
CANNED = 0.4
# Parts of two replies' words that match in order: nearly all, and enough to show a common frame.
SAME_WORDING, ONE_TEMPLATE = 0.95, 0.35
# How far replies lie apart in the tone they answer (total variation). Set by judgement, not fitted.
TOUCHES, MOSTLY, CLEARLY = 0.2, 0.4, 0.55
# Matching words is quadratic, and a template shows early.
COMPARED_WORDS = 200


def _mark(scale: Scale, judge: Callable[..., tuple[int, str]], *cases: Case) -> Mark | Unscored:
    if unreadable := language.unreadable(cases[0].instance, *(case.words for case in cases)):
        return unreadable
    level, evidence = judge(*cases)
    return Mark(scale.levels[level - 1].label, scale.levels[level - 1].value, evidence)


def naturalness(cases: Sequence[Case]) -> list[Mark | Unscored]:
    return on_each_core(lambda case: _mark(PAPER_SCALES["naturalness"], _naturalness, case), cases)


def _naturalness(case: Case) -> tuple[int, str]:
    facts = Reading.of(case.instance, case.words).facts
    if facts["analysis"] >= ALL_ANALYSIS:
        return 1, "It reads as a description of the speaker."
    opening = Reading.of(case.instance, "".join(sentences_of(case.words)[:1]))
    hidden = facts["analysis"] >= TRACE and opening.facts["analysis"] >= ALL_ANALYSIS
    if facts["analysis"] >= SOME_ANALYSIS or hidden:
        return 2, "It reads as part description of the speaker, part reply."
    if facts["formulaic"] >= 0.5:
        return 3, f"It reads as an assistant's formulas ({facts['formulaic']:.0%})."
    return 4, "It reads as talk, without analysis or an assistant's formulas."


def discrimination(groups: Sequence[tuple[Case, ...]]) -> list[Mark | Unscored]:
    return on_each_core(lambda group: _mark(DISCRIMINATION, _discrimination, *group), groups)


def _discrimination(*group: Case) -> tuple[int, str]:
    readings = [Reading.of(case.instance, case.words) for case in group]
    # Sorted, because the matcher's answer depends on which text comes first.
    wordings = sorted(words_of(case.words)[:COMPARED_WORDS] for case in group)
    alike = fmean(SequenceMatcher(None, a, b, autojunk=False).ratio() for a, b in combinations(wordings, 2))
    tones = sorted({case.instance.emotion or "" for case in group})
    suits = [softmax([reading.toned(tone)["written_for"] for tone in tones]) for reading in readings]
    apart = fmean(abs(a - b).sum() / 2 for a, b in combinations(suits, 2))
    apt = sum(tones[one.argmax()] == case.instance.emotion for case, one in zip(group, suits, strict=True))
    canned = fmean(reading.facts["specificity"] for reading in readings) < CANNED
    if all(wording == wordings[0] for wording in wordings):
        level = 1
    elif apart < TOUCHES or (apart < MOSTLY and 2 * apt <= len(group)):
        level = 2
    elif apart < MOSTLY or alike >= SAME_WORDING or canned:
        level = 3
    elif apart < CLEARLY or 4 * apt < 3 * len(group):
        level = 4
    else:
        level = 5 if alike >= ONE_TEMPLATE else 6
    found = (
        f"The replies share {alike:.0%} of their wording, and {apt} of {len(group)} suit their own tone best."
    )
    return level, f"{found} They read as canned phrases." if canned else found
