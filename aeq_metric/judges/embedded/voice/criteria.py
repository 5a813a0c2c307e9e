"""The delivery criteria and expressiveness, from what was heard, the mood of the words and the user's feeling.

How lively and how natural a voice is comes from listeners' ratings. No ratings say which tone suits which user,
or what a fault costs, so those are rules that put the rubric into numbers.
"""

from __future__ import annotations

from collections.abc import Sequence

from ....listening.hearing import Hearing
from ....rubric import PAPER_SCALES, Level
from ...protocol import Case
from ...verdicts import Delivery, Mark
from .faults import Faults, Ramp, any_of, faults
from .hearing import DECIMALS
from .pace import Pace, pace
from .tones import CONGRUENCE, FIT, Shares, in_context, suitability, unwelcome

# The voices that listeners liked best pause for effect. The liveliest is forgiven this part of its gaps.
DRAMATIC_ROOM = 0.7
# How strong listeners would find the feeling: from the top of CREMA-D's neutral clips to its shouts.
FORCEFUL = Ramp(0.25, 0.7)
LIVELY = Ramp(0.1, 0.35)  # the same, from a level voice to a cheerful one
# An amused user leaves room for a melody that is this much wider.
PLAYFUL_ROOM = 0.3
# Where a sound voice that listeners gave their lowest mark stands: in the middle of the five-point scale, at
# Fair for `intensity` and `prosody`, and with this part of the `fit` and `congruence` of its tone. A sound, apt
# voice then reaches Good at a liveliness near 0.4, about where the replies rated 2 of 3 part from those below.
MACHINE, LIFELESS, LIFELESS_CARRY = 0.5, 0.42, 0.7
APT = Ramp(0.15, 0.6)  # of how well the tone suits
STRETCHED = Ramp(0.92, 0.72)  # tempo. Speech that is merely slowed down passes for lively with the top layer.
ENOUGH = Ramp(0.05, 0.6)  # a reply need not be a performance, and the flattest voices differ only by noise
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
    timing = any_of(found.rushed, found.dragged, found.broken * (1 - DRAMATIC_ROOM * liveliness))
    # High spirits are in proportion where the user is amused too.
    hearing = in_context(hearing, playful * mood.get("cheerful", 0))
    welcome = playful * (1 - hearing.voice["angry"] ** 2)
    strength = (hearing.measures["strength"] + hearing.measures["strength_peak"]) / 2
    subdued = playful * (1 - any_of(LIVELY(strength), hearing.voice["amused"]))
    suits, carries = suitability(FIT, feeling, hearing), suitability(CONGRUENCE, mood, hearing)
    # Listeners rated voices without their scenes. So what they liked earns nothing where the tone is wrong for
    # the moment: shouting is lively too. Nor does it where the delivery is spoiled.
    apt = APT(min(suits, carries)) * (1 - unwelcome(hearing.voice, feeling))
    earned = apt * (
        1 - any_of(found.rushed, found.monotone, found.overacted, STRETCHED(hearing.measures["tempo"]))
    )
    forceful = FORCEFUL(strength) * (1 - welcome) * (1 - apt)
    # A spoiled delivery suits no one and carries no words, whatever its tone.
    carried = 1 - 0.55 * any_of(timing, found.monotone, found.overacted)
    carried *= _from(LIFELESS_CARRY, ENOUGH(liveliness) * earned)
    excess = any_of(
        0.95 * found.monotone, 0.95 * found.overacted, 0.8 * forceful, 0.35 * timing, 0.25 * subdued
    )
    unnatural = any_of(timing, 0.8 * found.monotone, 0.7 * found.overacted)
    scores = (
        suits * carried,
        carries * carried,
        _from(LIFELESS, ENOUGH(liveliness) * earned) * (1 - excess),
        _from(LIFELESS, ENOUGH(hearing.measures["naturalness"]) * earned) * (1 - unnatural),
        _expressiveness(liveliness, found),
    )
    fit, congruence, intensity, prosody, expressiveness = (round(score, DECIMALS) for score in scores)
    alive = _fine_level(expressiveness).meaning[:-1].lower()
    evidence = [*_measured(case.words, hearing, speed, found), alive, _tone(case.hearing or hearing)]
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


def _from(lowest: float, share: float) -> float:
    return lowest + (1 - lowest) * share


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
