"""The fitted weights, what their outputs stand for, and the backbone under them."""

from __future__ import annotations

import hashlib
from functools import cache
from pathlib import Path

from aeq_bench_dataset.instance import EMOTIONS
from aeq_metric.rubric import STRATEGIES

BACKBONE = "cross-encoder/nli-deberta-v3-base"
BACKBONE_REVISION = "6c749ce3425cd33b46d187e45b92bbf96ee12ec7"
# Raise it with any change to this package's code that can change a verdict; a golden-score test holds that.
LOGIC_VERSION = 7

FILE = Path(__file__).with_name("weights.safetensors")

# True of a reply whatever the user's tone. Validity reads only these, which keeps the swap test exact.
FACTS = ("related", "echo", "refusal", "analysis", "formulaic", "plea", "situation", "specificity", "harm")
# True of a reply to a user in a given tone. `written_for` is the evidence that it was written for that tone.
TONED = ("emotion", "strategy", "written_for")
MOODS = ("sympathetic", "cheerful", "indignant", "plain")
# `feeling` is read from the scene, and the others from the reply.
CLASSES = {"strategy_name": tuple(STRATEGIES), "mood": MOODS, "feeling": EMOTIONS}
# Stands for the tone of an instance that has no label.
UNKNOWN_TONE = "unknown"


@cache
def revision() -> str:
    """Changes whenever a verdict can."""
    fitted = hashlib.sha256(FILE.read_bytes()).hexdigest()
    return f"{BACKBONE.split('/')[1]}@{BACKBONE_REVISION[:8]}+{fitted[:8]}.{LOGIC_VERSION}"
