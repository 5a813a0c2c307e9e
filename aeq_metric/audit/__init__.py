"""What is a judge blind to? It scores an apt reply and faulty ones, and should put the apt one first."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.instance import Data

from ..runtime.cache import Cache
from ..runtime.progress import Progress
from ..scoring import judge_from, signature_of
from . import empathy_eval
from .findings import Audit, summarise
from .judging import judge_scenes
from .pairs import Pairs, read_pairs

__all__ = ["Audit", "audit"]

BUNDLED = Path(__file__).with_name("contrasts.jsonl")


def audit(
    judge: Any = "embedded",
    pairs: str | os.PathLike[str] | None = None,
    *,
    sample: int | None = None,
    seed: int = 0,
    base_url: str | None = None,
    download: bool = True,
    cache: bool = True,
    progress: Progress | None = None,
) -> Audit:
    """How often a judge prefers the better of two replies, by kind of fault.

    Args:
        judge: As for `aeq_metric.score`: a spec, an object, or a list of them for a panel.
        pairs: A file of scenes, "empathyeval", or a local copy of EmpathyEval. By default the bundled set.
        sample: Judge only this many scenes. A larger sample of the same `seed` holds the smaller one.
        seed: Picks the sample.
        base_url: The server of an "openai:" judge.
        download: Whether "empathyeval" may be fetched from the Hub.
        cache: Keep verdicts on disk, so that only what changed is computed.
        progress: Called with the stage, how many of its questions are answered, and how many there are.

    Returns:
        The findings, with the fields of `aeq audit --json`.

    Raises:
        InputError: For pairs that cannot be read, before any judging; or for a judge that cannot be used.
    """
    if sample is not None and sample < 1:
        raise InputError(f"a sample of {sample} scenes is empty; give at least 1")
    bench = judge_from(judge, base_url, Cache.default() if cache else Cache(None))
    with _opened(pairs, sample, seed, download) as given:
        judged = judge_scenes(given.scenes, bench, cache, progress)
        signature = replace(signature_of(Data(given.name, ()), bench, False), fingerprint=given.fingerprint)
    return summarise(judged, signature, bench.usage())


@contextmanager
def _opened(
    pairs: str | os.PathLike[str] | None, sample: int | None, seed: int, download: bool
) -> Iterator[Pairs]:
    if pairs is None:
        yield replace(read_pairs(BUNDLED, sample, seed), name="bundled")
        return
    path = Path(pairs).expanduser()
    if not path.exists():
        if os.fspath(pairs).casefold() not in (empathy_eval.NAME, empathy_eval.REPOSITORY.casefold()):
            raise InputError(f"the pairs {pairs} do not exist; name a file of scenes, or {empathy_eval.NAME}")
        path = empathy_eval.fetched(download)
    if path.is_dir() or path.suffix.lower() == ".zip":
        with empathy_eval.opened(path, sample, seed) as found:
            yield found
    else:
        yield read_pairs(path, sample, seed)
