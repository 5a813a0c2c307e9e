"""Example clips of each grade of delivery, from a folder."""

from __future__ import annotations

from pathlib import Path

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.files.audio import Clip

from ...replies.folders import recordings_in
from ...rubric import GRADES

_LAYOUT = "name the clips good.wav, fair.wav and poor.wav, or put them in folders good, fair and poor"


def read_examples(folder: Path) -> dict[str, list[Clip]]:
    """Every grade needs a clip: examples of some grades alone would pull the judge towards those."""
    if not folder.is_dir():
        raise InputError(f"there is no folder of example clips {folder}")
    examples: dict[str, list[Clip]] = {grade: [] for grade in GRADES}
    for file in recordings_in(folder):
        name = file.relative_to(folder).parts[0].lower()
        grade = next((grade for grade in GRADES if name.startswith(grade)), None)
        if grade is None:
            raise InputError(f"the example {file} has no grade; {_LAYOUT}")
        if not (clip := Clip.of(file)).seconds:
            raise InputError(f"the example {file} is empty")
        examples[grade].append(clip)
    if lacking := [grade for grade, clips in examples.items() if not clips]:
        raise InputError(f"{folder} has no example of {' or '.join(lacking)} delivery; {_LAYOUT}")
    return examples
