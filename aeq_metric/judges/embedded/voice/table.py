"""All that no ratings can teach: which tone suits which user and words, and what a fault costs.

The numbers put the rubric's levels into a table: 1 is what the moment calls for, 0.5 neither helps nor hurts, and 0
jars. They are hashed into the judge's revision.
"""

from collections.abc import Mapping

# The tones of a reply, and the actors' tones that each is learnt from.
TONES = {
    "harsh": ("angry", "disgusted"),
    "bright": ("amused",),
    "level": ("neutral",),
    "soft": ("sad",),
    "tense": ("fearful",),
}
HEARD_FAULTS = ("rushed", "dragged", "monotone", "overacted")
# These faults pass for softness. Between these amounts of one, a soft tone comes to count as level.
NOT_SOFT, DULL = ("dragged", "monotone", "overacted"), (0.12, 0.35)
# fmt: off
FIT = {  # by the user's feeling
    #               harsh bright level soft  tense
    "angry":       (0.0,  0.05,  0.55, 1.0,  0.2),
    "disgusted":   (0.1,  0.1,   0.55, 1.0,  0.2),
    "sad":         (0.0,  0.0,   0.5,  1.0,  0.2),
    "fearful":     (0.0,  0.1,   0.6,  1.0,  0.1),
    "amused":      (0.0,  1.0,   0.45, 0.15, 0.4),
    "neutral":     (0.0,  0.85,  0.8,  0.65, 0.4),
}
CONGRUENCE = {  # by the mood of the words
    "sympathetic": (0.0,  0.0,   0.55, 1.0,  0.4),
    "cheerful":    (0.0,  1.0,   0.45, 0.15, 0.4),
    "indignant":   (0.5,  0.1,   0.65, 0.7,  0.4),
    "plain":       (0.1,  0.75,  0.8,  0.75, 0.4),
}
COSTS = {  # the part of each score that a plain fault takes
    #               fit   congruence intensity prosody expressiveness
    "rushed":      (0.5,  0.5,       0.5,      1.0,    0.0),
    "dragged":     (0.6,  0.6,       0.6,      1.0,    0.0),
    "monotone":    (0.5,  0.5,       1.0,      0.8,    0.5),
    "overacted":   (0.4,  0.4,       0.9,      0.7,    0.3),
    "broken":      (0.4,  0.4,       0.4,      1.0,    0.0),
}
# fmt: on
# A reply is broken up as far as any of these has gone from the first value to the second.
BROKEN = {"longest_pause": (1.4, 3.0), "long_pause_share": (0.07, 0.25), "noise_share": (0.05, 0.5)}
# `intensity`, `prosody` and `expressiveness` of a sound, level voice that listeners give their lowest mark.
LIFELESS = 0.5
STRETCH = 0.6  # what a fault or a wrong tone in one stretch costs, of the same throughout
PHRASE = 0.8  # seconds. A word or two has no pace or melody, so their faults count in full only from here.
JOY = 4.0  # Joy is often taken for anger. To an amused user the doubt is settled for joy, by these odds.


def readings(voice: Mapping[str, float]) -> dict[str, float]:
    return {tone: sum(voice[name] for name in names) for tone, names in TONES.items()}
