"""A verdict's reasons in words: the tone and whom it was used on, then the faults, then the measures."""

from __future__ import annotations

from collections.abc import Mapping

from ....listening.hearing import Hearing
from . import table

Shares = Mapping[str, float]
CHANGED = {
    "harsh": "Harsher",
    "bright": "Brighter",
    "level": "More level",
    "soft": "Softer",
    "tense": "Tenser",
}
# A fault is named from here, and words jar with a tone that is worth less.
NAMED = 0.35
# The share of a baseline in one tone from which that is how the voice usually sounds.
USUAL = 0.6


def evidence(
    words: str,
    hearing: Hearing,
    tones: Shares,
    faults: Shares,
    feeling: Shares,
    mood: Shares,
    carries: Shares,
) -> str:
    tone, user, manner = (max(shares, key=shares.__getitem__) for shares in (tones, feeling, mood))
    measures = hearing.measures
    if not hearing.usual:
        heard = f"Sounds {tone} (with no baseline of its voice)"
    elif table.readings(hearing.usual)[tone] >= USUAL:
        heard = f"{tone.capitalize()}, as its voice usually is"
    else:
        heard = "Level for its voice" if tone == "level" else f"{CHANGED[tone]} than its usual voice"
    findings = [f"{heard}, to {'an' if user[0] == 'a' else 'a'} {user} user"]
    if carries[tone] < NAMED:
        findings.append(f"that jars with {manner} words")
    findings += [
        f"{n} in one stretch" for n in ("harsh", "bright") if measures[f"{n}_peak"] - measures[n] > USUAL
    ]
    findings += ["broken up" if name == "broken" else name for name, size in faults.items() if size >= NAMED]
    facts = [
        f"Liveliness {measures['liveliness']:.0%}",
        f"{len(words.split()) / hearing.speech_seconds:.1f} words a second",
    ]
    if "pitch_shift" in measures:
        facts.append(f"pitch {measures['pitch_shift']:+.1f} semitones from its usual")
    if "pitch_range" in measures:
        facts.append(f"pitch range {measures['pitch_range']:.1f} semitones")
    if measures["pauses"]:
        facts.append(
            f"pauses take {measures['pause_share']:.0%}, the longest {measures['longest_pause']:.1f} s"
        )
    if measures["noise_share"]:
        facts.append(f"{measures['noise_share']:.0%} of the sound is not speech")
    return f"{'; '.join(findings)}. {'; '.join(facts)}."
