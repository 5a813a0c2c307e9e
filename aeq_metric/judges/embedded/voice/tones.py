"""A reply's tone, as a change from its voice's baseline, and the tone of that baseline itself.

Replies that are all alike may be all level or all angry, and varied ones have a mean that is neither. So every mix
of tones is weighed by how well it explains both the clips' differences and their mean as heard with no baseline.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np

from aeq_bench_dataset.instance import EMOTIONS

from ....listening.acoustics.spectrum import Floats
from ....listening.baseline import Voice, pitch_shift
from ....listening.hearing import DECIMALS, Hearing, rounded
from . import table, weights

# These were chosen on the development voices. As a part of what actors make of a tone: a synthesiser's change from
# its baseline, and a tone that is kept up throughout, which must be stronger to be told from the voice's timbre.
CHANGE, THROUGHOUT = 0.45, 0.8
SHARPNESS = 2.0  # of the log-odds of a change, whose fit was held back by its penalty
# One voice's clips share their errors, so no more than this many count as separate evidence of its mix.
MOST_EVIDENCE = 24
# Log-odds before listening, in the order of EMOTIONS. Assistants are seldom angry, and hardly disgusted or afraid.
PRIOR = np.array([-0.5, -2.5, 0, 0, 0, -2.5])
# Every way to deal six parts to the four common tones. Softness throughout cannot be told from a breathy timbre, and
# earns nothing: at most half of a mix is soft, and only its angry and amused parts need to be heard in the mean.
MIXES = np.eye(len(EMOTIONS))[list(combinations_with_replacement(np.flatnonzero(PRIOR > -1), 6))].mean(axis=1)
MIXES = MIXES[MIXES[:, EMOTIONS.index("sad")] <= 0.5]
IS_ROUSED = np.isin(EMOTIONS, ("angry", "amused"))
ROUSED = MIXES * IS_ROUSED


def voice_of(hearings: Sequence[Hearing]) -> Voice:
    """The baseline of clips in one voice. Each mix's log-likelihood is that of linear discriminant analysis."""
    from scipy.special import logsumexp, softmax

    scores = np.array([np.mean(one.tone_scores, axis=0) for one in hearings])
    count, mean = len(scores), scores.mean(axis=0)
    centres, roused = (np.einsum("mt,ts->ms", mixes, weights.shipped()["acted"]) for mixes in (MIXES, ROUSED))
    changes = SHARPNESS * _log_odds(scores - mean + CHANGE * centres[:, None], CHANGE)
    by_clip = logsumexp(changes, axis=2, b=0.97 * MIXES[:, None] + 0.005)  # any mix allows a stray clip
    per_clip = by_clip.mean(axis=1) - SHARPNESS * CHANGE**2 * (MIXES * centres).sum(axis=1) / 2
    of_differences = per_clip * min(count - 1, MOST_EVIDENCE)
    of_mean = (ROUSED * (THROUGHOUT * mean - THROUGHOUT**2 * roused / 2)).sum(axis=1)
    belief = softmax(of_differences + of_mean + (MIXES * PRIOR).sum(axis=1))[:, None]
    excess = (THROUGHOUT - CHANGE) * ROUSED.max(axis=1, keepdims=True) ** 2 * roused
    # The mean of very few clips is partly an accident of their words, and is trusted a little less.
    level = (mean - (belief * (CHANGE * centres + excess)).sum(axis=0)) * count / (count + 0.25)
    return Voice.of(hearings, _named((belief * MIXES).sum(axis=0)), level.round(DECIMALS).tolist())


def against(hearing: Hearing, voice: Voice | None, prior: Floats | float = PRIOR) -> Hearing:
    """A clip as heard by someone who knows this baseline of its voice. With none, a tone must be an actor's."""
    from scipy.special import softmax

    windows = np.array(hearing.tone_scores) - (voice.level if voice else 0)
    log_odds = _log_odds(mean := np.mean(hearing.tone_scores, axis=0))
    if voice:  # it never explains away anger or cheer that shows without it
        change = SHARPNESS * _log_odds(mean - voice.level, CHANGE)
        log_odds = np.where(IS_ROUSED, np.maximum(change, log_odds), change)
    heard = _named(softmax(log_odds + prior))
    # One window is heard less surely than a clip, so there too a tone must be an actor's.
    stretches = [table.readings(_named(shares)) for shares in softmax(_log_odds(windows) + prior, axis=1)]
    peaks = {f"{tone}_peak": max(one[tone] for one in stretches) for tone in ("harsh", "bright")}
    measures = hearing.measures | rounded(table.readings(heard) | peaks) | pitch_shift(hearing, voice)
    return replace(hearing, voice=heard, measures=measures, usual=voice.tones if voice else {})


def _log_odds(scores: Floats, size: float = 1.0) -> Floats:
    """Of each tone against neutral, where a tone is `size` times what actors make of it."""
    return np.asarray(size * scores - size**2 * np.diag(weights.shipped()["acted"]) / 2)


def _named(shares: Floats) -> dict[str, float]:
    return rounded(dict(zip(EMOTIONS, shares, strict=True)))
