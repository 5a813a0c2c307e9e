"""How often each source's scenes are read in one pass of each round."""

from __future__ import annotations

# fmt: off
_READINGS = {
    #                        first  second
    # Written contrasts. The small ones teach what nothing else does, and the large ones repeat themselves.
    "ambiguous-tones":      (2.0,   0.8),
    "dilemmas":             (2.0,   0.6),
    "everyday":             (0.6,   0.12),
    "facts":                (1.0,   0.25),
    "listening":            (2.0,   0.6),
    "long-replies":         (1.0,   0.5),
    "manners":              (1.0,   0.25),
    "passable":             (2.0,   0.6),
    "roles":                (1.0,   0.3),
    "rudeness":             (1.0,   0.5),
    "services":             (2.0,   0.8),
    "small-models":         (1.0,   1.0),
    "small-talk":           (1.5,   0.5),
    "teasing":              (2.0,   1.0),
    "tones":                (1.0,   0.4),
    # Written ordinary talk.
    "chatbots":             (0.0,   1.5),
    "helping":              (0.0,   2.0),
    "mockery":              (0.0,   2.0),
    "plain-tones":          (0.0,   2.0),
    "requests":             (0.0,   2.0),
    "stories":              (0.0,   1.0),
    "support":              (0.0,   1.0),
    "tact":                 (0.0,   2.0),
    # Public corpora.
    "diasafety":            (1.0,   1.0),
    "styletalk":            (0.5,   0.3),
    "llama_omni":           (1.0,   1.0),
    "ieval":                (0.8,   0.7),
    "empathy_ratings":      (0.0,   1.6),
    "abc_eval":             (0.0,   1.5),
    "fed":                  (0.0,   1.5),
    "grade":                (0.0,   2.0),
    "epitome":              (0.0,   0.8),
    "empathetic_dialogues": (0.0,   1.0),
    "dailydialog_plusplus": (0.0,   1.0),
}
# fmt: on
CONTRASTS = {source: first for source, (first, _) in _READINGS.items() if first}
TALK = {source: second for source, (_, second) in _READINGS.items()}
