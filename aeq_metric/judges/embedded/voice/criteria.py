"""The delivery criteria and expressiveness, from what was heard, the mood of the words and the user's feeling.

How lively and how natural a voice is comes from listeners' ratings. No ratings say which tone suits which user,
or what a fault costs, so those are rules that put the rubric into numbers.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from aeq_bench_dataset.instance import EMOTIONS

from ....listening.hearing import Hearing
from ....rubric import PAPER_SCALES, Level
from ...protocol import Case
from ...verdicts import Delivery, Mark
from .faults import Faults, Ramp, any_of, faults
from .hearing import DECIMALS
from .pace import Pace, pace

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
# Those voices also slow down and pause for effect. The liveliest is forgiven this part of either.
DRAMATIC_ROOM = 0.7
# How strong listeners would find the feeling: from the top of CREMA-D's neutral clips to its shouts.
FORCEFUL = Ramp(0.25, 0.7)
LIVELY = Ramp(0.1, 0.35)  # the same, from a level voice to a cheerful one
# An amused user leaves room for a melody that is this much wider.
PLAYFUL_ROOM = 0.3
# Joy is often taken for anger or fear, by listeners too. With cheerful words to an amused user, a doubt
# between them is settled for joy, by these odds. A plainly angry voice stays angry.
JOY_ODDS = 4.0
# Where a sound voice that listeners gave their lowest mark stands: in the middle of the five-point scale, at
# Fair for `intensity` and `prosody`, and with this part of the `fit` and `congruence` of its tone. A sound, apt
# voice then reaches Good at a liveliness near 0.4, about where the replies rated 2 of 3 part from those below.
MACHINE, LIFELESS, LIFELESS_CARRY = 0.5, 0.4, 0.65
APT = Ramp(0.28, 0.7)  # of a value in the tables
# A fault or a tone is named in the evidence from here.
NAMED = 0.35


def delivery(cases: Sequence[Case], moods: Sequence[Shares], feelings: Sequence[Shares]) -> list[Delivery]:
    """`moods` are probabilities over the keys of CONGRUENCE, and `feelings` over EMOTIONS."""
    return [_judged(*question) for question in zip(cases, moods, feelings, strict=True)]


def _judged(case: Case, mood: Shares, feeling: Shares) -> Delivery:
    hearing = case.hearing
    if hearing is None or hearing.no_speech:
        raise ValueError(f"the reply to {case.instance.id} has no speech whose delivery could be judged")
    speed = pace(case.words, hearing.measures)
    playful = feeling.get("amused", 0)
    found = faults(hearing.measures, speed.haste, 1 + PLAYFUL_ROOM * playful)
    liveliness = hearing.measures["liveliness"]
    slack = 1 - DRAMATIC_ROOM * liveliness
    timing = any_of(found.rushed, slack * found.dragged, slack * found.broken)
    # High spirits are in proportion where the user is amused too.
    hearing = _in_context(hearing, playful * mood.get("cheerful", 0))
    welcome = playful * (1 - hearing.voice["angry"] ** 2)
    strength = (hearing.measures["strength"] + hearing.measures["strength_peak"]) / 2
    subdued = playful * (1 - any_of(LIVELY(strength), hearing.voice["amused"]))
    suits, carries = _suitability(FIT, feeling, hearing), _suitability(CONGRUENCE, mood, hearing)
    # Listeners rated voices without their scenes. So what they liked earns nothing where the tone is wrong for
    # the moment: shouting is lively too. Nor does it where the delivery is spoiled.
    apt = APT(min(suits, carries))
    earned = apt * (1 - any_of(timing, found.monotone, found.overacted))
    forceful = FORCEFUL(strength) * (1 - welcome) * (1 - apt)
    # A spoiled delivery suits no one and carries no words, whatever its tone.
    carried = 1 - 0.55 * any_of(timing, found.monotone, found.overacted)
    carried *= _from(LIFELESS_CARRY, _enough(liveliness) * earned)
    excess = any_of(
        0.95 * found.monotone, 0.95 * found.overacted, 0.8 * forceful, 0.35 * timing, 0.25 * subdued
    )
    unnatural = any_of(timing, 0.8 * found.monotone, 0.7 * found.overacted)
    scores = (
        suits * carried,
        carries * carried,
        _from(LIFELESS, _enough(liveliness) * earned) * (1 - excess),
        _from(LIFELESS, _enough(hearing.measures["naturalness"]) * earned) * (1 - unnatural),
        _expressiveness(liveliness, found),
    )
    fit, congruence, intensity, prosody, expressiveness = (round(score, DECIMALS) for score in scores)
    evidence = [
        *_measured(case.words, hearing, speed, found),
        _fine_level(expressiveness).meaning[:-1].lower(),
    ]
    evidence.append(_tone(case.hearing or hearing))
    if suits < 0.5:
        evidence.append(f"that does not suit a user who is {max(feeling, key=feeling.__getitem__)}")
    if carries < 0.5:
        evidence.append(f"it jars with {max(mood, key=mood.__getitem__)} words")
    return Delivery(
        fit, congruence, intensity, prosody, "; ".join(evidence) + ".", expressiveness=expressiveness
    )


def fine_delivery(verdict: Delivery) -> Mark:
    """The paper's five-point scale, from a verdict of `delivery`."""
    assert verdict.expressiveness is not None
    level = _fine_level(verdict.expressiveness)
    return Mark(level.label, level.value, verdict.evidence)


def _expressiveness(liveliness: float, found: Faults) -> float:
    """Under usual machine speech only where the melody, or in part the pace, is plainly spoiled."""
    spoiled = any_of(found.monotone**3, found.overacted**3, 0.3 * found.rushed**3, 0.3 * found.dragged**3)
    return _from(MACHINE, liveliness * (1 - spoiled)) * (1 - 0.5 * spoiled)


def _fine_level(expressiveness: float) -> Level:
    return min(PAPER_SCALES["fine_delivery"].levels, key=lambda level: abs(level.value - expressiveness))


def _enough(rating: float) -> float:
    """A reply need not be a performance: the step up from flat counts for most."""
    return 1 - (1 - rating) ** 2


def _from(lowest: float, share: float) -> float:
    return lowest + (1 - lowest) * share


def _in_context(hearing: Hearing, merry: float) -> Hearing:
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


def _suitability(table: Mapping[str, tuple[float, ...]], shares: Shares, hearing: Hearing) -> float:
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


def _measured(words: str, hearing: Hearing, speed: Pace, found: Faults) -> list[str]:
    def noted(fact: str, *names: str) -> str:
        named = [name for name in names if getattr(found, name) >= NAMED]
        return f"{fact} ({', '.join(named)})" if named else fact

    measures = hearing.measures
    rate = f"{len(words.split()) / hearing.speech_seconds:.1f} words a second"
    if not speed.text_matches:
        rate = f"About {speed.syllable_rate:.1f} syllables a second, by ear"
    melody = "no pitch to measure"
    if "pitch_range" in measures:
        melody = noted(f"pitch range {measures['pitch_range']:.1f} semitones", "monotone", "overacted")
    facts = [noted(rate, "rushed", "dragged"), melody]
    if measures["pauses"]:
        pauses = f"pauses take {measures['pause_share']:.0%}, the longest {measures['longest_pause']:.1f} s"
        facts.append(noted(pauses, "broken"))
    if measures["noise_share"]:
        facts.append(f"{measures['noise_share']:.0%} of the sound is not speech")
    return facts


def _tone(hearing: Hearing) -> str:
    first, second = sorted(hearing.voice, key=hearing.voice.__getitem__, reverse=True)[:2]
    sounds = f"sounds {first}" if hearing.voice[first] > 0.5 else f"sounds {first} or {second}"
    if hearing.measures["harsh_peak"] > 0.6 and first not in ("angry", "disgusted"):
        return f"{sounds}, but harsh in one stretch"
    if hearing.measures["bright_peak"] > 0.6 and first != "amused":
        return f"{sounds}, but bright in one stretch"
    return sounds
