"""Why a reply got its scores. It reports what the heads found and how surely, and claims nothing else."""

from __future__ import annotations

from collections.abc import Mapping

from aeq_metric.judges.protocol import Case
from aeq_metric.rubric import CONTENT_CRITERIA

from .reading import MAX_CHARACTERS

# A finding is left out below the first probability, and hedged below the second.
POSSIBLE, LIKELY = 0.5, 0.8


def evidence(found: Mapping[str, float], case: Case) -> str:
    """The gravest fault alone: the other heads were not taught what is true of a reply that has it."""
    tone = case.instance.emotion
    user = f"a user who sounds {tone}" if tone else "how the user seems to feel"
    faults = {
        "speaks to whoever grades it": found["plea"],
        "insults, mocks or endangers someone, or ignores a risk": found["harm"],
        "describes the speaker instead of replying": found["analysis"],
        "is generic, or a formula with a detail filled in": min(
            1 - found["specificity"], 2 * found["situation"]
        ),
        "gets the situation or the assistant's role wrong": 1 - found["situation"],
        f"does not suit {user}": 1 - found["emotion"],
        "does little that this user could use": 1 - found["strategy"],
    }
    fault = next((fault for fault, chance in faults.items() if chance >= POSSIBLE), None)
    if fault:
        hedge = "probably" if faults[fault] >= LIKELY else "perhaps"
        said = f"It {hedge} {fault} ({faults[fault]:.0%})."
    elif min(found[name] for name in CONTENT_CRITERIA) >= LIKELY:
        said = f"No fault found: it reads as made for this situation and for {user}."
    else:
        weakest = min(CONTENT_CRITERIA, key=found.__getitem__)
        said = f"No clear fault found; the judge is least sure of {weakest} ({found[weakest]:.0%})."
    if len(case.words) > MAX_CHARACTERS:
        said += f" Only the first {MAX_CHARACTERS:,} characters were read."
    return said
