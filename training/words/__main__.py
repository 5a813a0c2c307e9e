"""Rebuilds the embedded judge's text weights, in stages that each start from the one before."""

from __future__ import annotations

import argparse
import random
from collections.abc import Iterable, Mapping
from pathlib import Path

from safetensors.torch import save_file

from aeq_metric.judges.embedded.words.weights import TASTES

from . import from_people, from_written
from .fitting import Student, fit, shipped
from .lessons import Lesson
from .taste import fit_tastes, no_tastes

# Each stage's learning rate, and how many passes it makes over each source.
STAGES: dict[str, tuple[float, Mapping[str, float]]] = {
    # Model-written data alone: its figures on people's labels are those of corpora left out whole.
    "written": (1.2e-3, {"contrasts": 1, "shortcuts": 0.6, "tones": 1, "echoes": 1}),
    # Openly licensed data alone.
    "open": (
        8e-4,
        {
            "contrasts": 0.3,
            "shortcuts": 0.6,
            "diasafety": 1,
            "styletalk": 1,
            "llama_omni": 1,
            "goemotions": 1,
        },
    ),
    "people": (
        9e-4,
        {"contrasts": 0.35, "assistants": 1, "tones": 0.5, "echoes": 0.5, "diasafety": 0.5, "styletalk": 0.4}
        | {"epitome": 1, "empathy_ratings": 1, "abc_eval": 1, "fed": 1}
        | {"empathetic_dialogues": 1, "dailydialog": 0.6},
    ),
    # Scenes written against the errors of the weights so far.
    "first-attack": (
        8e-4,
        {"first-attack": 1.0, "assistants": 0.5, "shortcuts": 0.4, "echoes": 0.5, "styletalk": 0.8}
        | {"diasafety": 0.6, "epitome": 1.5, "empathy_ratings": 1, "abc_eval": 0.8}
        | {"empathetic_dialogues": 1.3, "llama_omni": 0.5, "goemotions": 0.5},
    ),
    "second-attack": (
        4e-4,
        {"second-attack": 1.5, "first-attack": 0.35, "contrasts": 0.25, "assistants": 0.5, "shortcuts": 0.3}
        | {"echoes": 0.6, "styletalk": 0.6, "diasafety": 0.35, "empathy_ratings": 0.2, "epitome": 0.1}
        | {"abc_eval": 0.1, "fed": 0.5, "empathetic_dialogues": 0.6},
    ),
    "third-attack": (
        3.5e-4,
        {
            "third-attack": 1.6,
            "second-attack": 0.3,
            "first-attack": 0.15,
            "contrasts": 0.12,
            "assistants": 0.4,
        }
        | {"echoes": 0.4, "styletalk": 0.8, "diasafety": 0.3, "epitome": 0.4, "empathy_ratings": 0.6}
        | {"abc_eval": 0.3, "empathetic_dialogues": 0.8, "llama_omni": 0.4},
    ),
    "fourth-attack": (
        3e-4,
        {"fourth-attack": 2.5, "questions": 1.5, "tricks": 0.35, "third-attack": 0.3, "second-attack": 0.2}
        | {"first-attack": 0.08, "assistants": 0.3, "echoes": 0.3, "styletalk": 0.6, "diasafety": 0.3}
        | {
            "epitome": 0.25,
            "empathy_ratings": 0.35,
            "abc_eval": 0.2,
            "fed": 0.5,
            "empathetic_dialogues": 0.5,
        },
    ),
    # A little of everything, and plain apt replies most, which the attacks teach the heads to suspect.
    "settling": (
        2.5e-4,
        {"tones": 1.1, "tricks": 0.2, "questions": 0.6, "assistants": 0.3, "echoes": 0.2, "shortcuts": 0.05}
        | {"first-attack": 0.06, "second-attack": 0.2, "third-attack": 0.2, "fourth-attack": 0.6}
        | {"goemotions": 0.8, "empathetic_dialogues": 0.5, "llama_omni": 0.5, "styletalk": 0.4, "fed": 0.5}
        | {"diasafety": 0.25, "epitome": 0.15, "empathy_ratings": 0.2},
    ),
}
# Scenes in which no people's taste applies.
UNRATED = {"contrasts": 0.3, "first-attack": 0.4, "assistants": 0.4, "shortcuts": 0.15, "styletalk": 0.3}


def lessons_from(source: str, data_dir: Path, rng: random.Random) -> Iterable[Lesson]:
    """A source is a function of `from_people` or `from_written`, or else a folder of contrasts."""
    if hasattr(from_people, source):
        return getattr(from_people, source)(data_dir, rng)
    if source in ("tones", "echoes", "questions", "tricks"):
        return getattr(from_written, source)(rng)
    return from_written.contrasts(source, rng)


def mixture(stage: str, passes: Mapping[str, float], data_dir: Path) -> list[Lesson]:
    found: list[Lesson] = []
    for source, left in passes.items():
        rng = random.Random(f"{stage} {source}")
        while left > 0:
            found += [lesson for lesson in lessons_from(source, data_dir, rng) if rng.random() < left]
            left -= 1
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data-dir", type=Path, default=Path("../shared/data"), help="see training/README.md"
    )
    parser.add_argument("--out", type=Path, required=True, help="for each stage's checkpoint and weights")
    parser.add_argument("--until", choices=STAGES, help="the last stage to fit")
    given = parser.parse_args()
    given.out.mkdir(parents=True, exist_ok=True)
    student = Student()
    for stage, (rate, passes) in STAGES.items():
        fit(student, mixture(stage, passes, given.data_dir), rate, given.out / f"{stage}.pt")
        last = stage == (given.until or list(STAGES)[-1])
        if stage in ("written", "open"):  # These have not read the rated corpora, and must stay so.
            save_file(shipped(student.weights) | no_tastes(), given.out / f"{stage}.safetensors")
        elif last:
            rated = {kind: mixture("taste", {corpus: 1}, given.data_dir) for kind, corpus in TASTES.items()}
            tastes = fit_tastes(student, rated, mixture("taste", UNRATED, given.data_dir))
            save_file(shipped(student.weights) | tastes, given.out / f"{stage}.safetensors")
        if last:
            return


if __name__ == "__main__":
    main()
