"""How well the tone of a voice suits the user and carries the words. These are rules: no ratings of it exist."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from aeq_bench_dataset.instance import EMOTIONS

from ....listening.hearing import Hearing
from .faults import Ramp, any_of

Shares = Mapping[str, float]

# How well a voice suits a user's feeling. A soft, low voice is heard as sad, and comforts.
# fmt: off
FIT = {
    # voice:      angry  disgusted  amused  neutral  sad   fearful
    "angry":     (0.02,  0.25,      0.10,   0.92,    0.80, 0.35),
    "disgusted": (0.05,  0.45,      0.15,   0.92,    0.75, 0.35),
    "amused":    (0.05,  0.30,      1.00,   0.60,    0.40, 0.55),
    "neutral":   (0.05,  0.45,      0.90,   0.94,    0.75, 0.60),
    "sad":       (0.00,  0.15,      0.05,   0.88,    0.90, 0.40),
    "fearful":   (0.00,  0.15,      0.15,   0.94,    0.75, 0.20),
}
# How well a voice carries words of each mood.
CONGRUENCE = {
    "sympathetic": (0.02, 0.20,     0.05,   0.90,    0.90, 0.45),
    "cheerful":    (0.05, 0.25,     1.00,   0.62,    0.30, 0.50),
    "indignant":   (0.55, 0.70,     0.20,   0.80,    0.60, 0.45),
    "plain":       (0.10, 0.50,     0.88,   0.94,    0.75, 0.60),
}
# fmt: on
# The part of the voice's reading that is taken from its harshest or brightest window, where that is worse.
PEAK_WEIGHT = 0.5
# The soft, breathy or creaky voices that listeners liked best are read as a little of each of these tones. So
# they count against a reply only as far as they are plainly heard.
DOUBTFUL = ("disgusted", "sad", "fearful")
# Joy is often taken for anger or fear, by listeners too. With cheerful words to an amused user, a doubt
# between them is settled for joy, by these odds. A plainly angry voice stays angry.
JOY_ODDS = 4.0
ROUSED, PLAINLY = Ramp(0.08, 0.45), Ramp(0.45, 0.75)  # probabilities of tones


def in_context(hearing: Hearing, merry: float) -> Hearing:
    odds = {tone: hearing.voice[tone] for tone in ("amused", "angry", "disgusted", "fearful")}
    roused = sum(odds.values())
    odds["amused"] *= JOY_ODDS**merry
    voice = hearing.voice | {tone: roused * share / (sum(odds.values()) or 1) for tone, share in odds.items()}
    settled = sum(hearing.voice[tone] - voice[tone] for tone in ("angry", "disgusted"))
    peaks = {
        "harsh_peak": hearing.measures["harsh_peak"] - settled,
        "bright_peak": max(hearing.measures["bright_peak"], voice["amused"]),
    }
    return replace(hearing, voice=voice, measures=hearing.measures | peaks)


def suitability(table: Mapping[str, tuple[float, ...]], shares: Shares, hearing: Hearing) -> float:
    total = sum(shares.values())
    worth = {
        tone: sum(table[name][at] * share for name, share in shares.items()) / total
        for at, tone in enumerate(EMOTIONS)
    }
    usual = sum(worth[tone] * share for tone, share in hearing.voice.items())
    excused = sum(
        hearing.voice[tone] * (1 - hearing.voice[tone] ** 2) * max(0.0, worth["neutral"] - worth[tone])
        for tone in DOUBTFUL
    )
    drops = [0.0]
    for peak, tones in (("harsh_peak", ("angry", "disgusted")), ("bright_peak", ("amused",))):
        mean = sum(hearing.voice[tone] for tone in tones)
        if 0 < mean < 1:
            own = sum(worth[tone] * hearing.voice[tone] for tone in tones)
            rest = (usual - own) / (1 - mean)
            # Squared, so that a window's mere doubt costs little and a plain outburst costs in full.
            drops.append(
                ((hearing.measures[peak] - mean) / (1 - mean)) ** 2 * (1 - mean) * (rest - own / mean)
            )
    return min(1.0, max(0.0, usual + excused - PEAK_WEIGHT * max(drops)))


def unwelcome(voice: Shares, feeling: Shares) -> float:
    """Plain disgust or fear for anyone, and even a little anger or cheer for a user who is upset."""
    upset = 1 - feeling.get("amused", 0) - feeling.get("neutral", 0)
    return any_of(
        PLAINLY(max(voice["disgusted"], voice["fearful"])), upset * ROUSED(voice["angry"] + voice["amused"])
    )
