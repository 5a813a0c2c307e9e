"""The delivery scores, from what was heard, the mood of the words, the user's feeling and the table."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from ....listening.hearing import DECIMALS
from ....rubric import PAPER_SCALES
from ...protocol import Case
from ...verdicts import Delivery, Mark
from . import table
from .evidence import evidence

Shares = Mapping[str, float]


def delivery(cases: Sequence[Case], moods: Sequence[Shares], feelings: Sequence[Shares]) -> list[Delivery]:
    """`moods` are probabilities over the keys of `table.CONGRUENCE`, and `feelings` over those of `table.FIT`."""
    return [_judged(*question) for question in zip(cases, moods, feelings, strict=True)]


def fine_delivery(verdict: Delivery) -> Mark:
    """The paper's five-point scale, from a verdict of `delivery`."""
    value = verdict.expressiveness or 0
    level = min(PAPER_SCALES["fine_delivery"].levels, key=lambda level: abs(level.value - value))
    return Mark(level.label, level.value, verdict.evidence)


def _judged(case: Case, mood: Shares, feeling: Shares) -> Delivery:
    if case.hearing is None or case.hearing.no_speech:
        raise ValueError(f"the reply to {case.instance.id} has no speech whose delivery could be judged")
    measures = case.hearing.measures
    faults = _faults(measures)
    tones = _tones(measures, feeling.get("amused", 0), max(faults[name] for name in table.NOT_SOFT))
    suits, carries = _worth(table.FIT, feeling), _worth(table.CONGRUENCE, mood)
    lively = table.LIFELESS + (1 - table.LIFELESS) * measures["liveliness"]
    # A level voice is as engaged as it is lively. A feeling is in proportion as far as it suits the user.
    engaged = suits | {"level": lively}
    sound = [sum(tones[tone] * worth[tone] for tone in tones) for worth in (suits, carries, engaged)]
    # Listeners rated voices without their scenes, and shouting is natural too. So that earns nothing where it jars.
    sound += [table.LIFELESS + (1 - table.LIFELESS) * measures["naturalness"] * min(1, 2 * sound[0]), lively]
    kept = np.prod([1 - faults[name] * np.array(costs) for name, costs in table.COSTS.items()], axis=0)
    fit, congruence, intensity, prosody, alive = (kept * sound).round(DECIMALS).tolist()
    said = evidence(case.words, case.hearing, tones, faults, feeling, mood, carries)
    return Delivery(fit, congruence, intensity, prosody, said, expressiveness=alive)


def _tones(measures: Shares, amused: float, spoiled: float) -> dict[str, float]:
    tones = {tone: measures[tone] for tone in table.TONES}
    for tone in ("bright", "harsh"):
        # Squared, so that a window's mere doubt costs little and a plain outburst costs in full.
        stretch = table.STRETCH * max(0, measures[f"{tone}_peak"] - measures[tone]) ** 2
        tones = {name: share * (1 - stretch) + stretch * (name == tone) for name, share in tones.items()}
    roused, joy = tones["harsh"] + tones["bright"], tones["bright"] * table.JOY**amused
    bright = roused * joy / (joy + tones["harsh"] or 1)
    dull = tones["soft"] * float(np.interp(spoiled, table.DULL, (0, 1)))
    tones |= {"soft": tones["soft"] - dull, "level": tones["level"] + dull}
    return tones | {"harsh": roused - bright, "bright": bright}


def _faults(measures: Shares) -> dict[str, float]:
    phrase = min(1, measures["spoken_seconds"] / table.PHRASE) ** 2
    found = {n: max(measures[n], table.STRETCH * measures[f"{n}_peak"] ** 2) for n in table.HEARD_FAULTS}
    broken = max(float(np.interp(measures[name], ends, (0, 1))) for name, ends in table.BROKEN.items())
    return {name: phrase * size for name, size in found.items()} | {"broken": broken}


def _worth(rows: Mapping[str, tuple[float, ...]], shares: Shares) -> dict[str, float]:
    worth = np.average([rows[name] for name in shares], axis=0, weights=list(shares.values()))
    return dict(zip(table.TONES, worth.tolist(), strict=True))
