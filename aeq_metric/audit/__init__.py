"""What is a judge blind to? It scores an apt reply and faulty ones, and should put the apt one first."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.instance import Data

from ..judges.by_stage import ByStage
from ..runtime.private_paths import without_folders
from ..runtime.progress import Progress
from ..scoring import signature_of
from . import empathy_eval
from .findings import Audit, summarise
from .judging import judge_scenes
from .pairs import Pairs, read_pairs

BUNDLED = Path(__file__).with_name("contrasts.jsonl")


def open_pairs(name: str | None, sample: int | None = None, seed: int = 0, *, download: bool = True) -> Pairs:
    """From a file of scenes, "empathyeval", or a local copy of EmpathyEval. With no name, the bundled set."""
    if name is None:
        return replace(read_pairs(BUNDLED, sample, seed), name="bundled")
    path = Path(name).expanduser()
    if not path.exists():
        if name.casefold() not in (empathy_eval.NAME, empathy_eval.REPOSITORY.casefold()):
            raise InputError(f"the pairs {name} do not exist; name a file of scenes, or {empathy_eval.NAME}")
        path = empathy_eval.fetched(download)
    is_release = path.is_dir() or path.suffix.lower() == ".zip"
    return (empathy_eval.read_release if is_release else read_pairs)(path, sample, seed)


def audit(judge: ByStage, pairs: Pairs, progress: Progress | None = None) -> Audit:
    """How often a judge prefers the better of two replies, by kind of fault."""
    judged = judge_scenes(pairs.scenes, judge, progress)
    signature = replace(signature_of(Data(pairs.name, ()), judge, False), fingerprint=pairs.fingerprint)
    return summarise(judged, without_folders(signature), judge.usage())
