"""`aeq run`: from a spec to a folder of replies."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, replace
from pathlib import Path

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.sources import open_data

from ..backends import sockets
from ..backends.protocol import Connection
from ..collect.cascade import DEFAULT_CHAT, Cascade
from ..collect.chat import ChatSystem
from ..collect.function import FunctionSystem
from ..collect.protocol import Sampling, System
from ..collect.running import Collected, collect
from ..migrations import begun_at_zero
from ..replies.run_record import REPLIES, Record, Source, beside, revision_of
from ..runtime.processes import Processes
from ..runtime.progress import Progress
from . import SPECS
from .selection import DEFAULT_DATA, Selection


@dataclass(frozen=True)
class UnderTest:
    spec: str
    connection: Connection
    speak: bool | None = None  # None: a model that can speak does
    # For the cascade.
    chat: str | None = None
    tell_tone: bool = False


def run_into(
    out: Path,
    under_test: UnderTest,
    sampling: Sampling,
    selection: Selection,
    processes: Processes,
    progress: Progress,
    *,
    overwrite: bool = False,
) -> tuple[Collected, int]:
    """What was collected, and how many instances were wanted. A temperature of None asks for the default."""
    earlier = None if overwrite else beside(out)
    if sampling.temperature is None:
        sampling = replace(sampling, temperature=_default_temperature(under_test, earlier, out, processes))
    system, spec = _system(under_test, sampling), selection.data or DEFAULT_DATA
    revision = selection.revision or revision_of(earlier, spec)
    data = open_data(spec, data_dir=selection.data_dir, revision=revision, split=selection.split)
    data = data.with_role(selection.role)
    wanted = selection.part_of(data)
    source = Source.of(spec, selection.data_dir, revision, selection.split, out)
    collected = collect(
        system, data, wanted, source, sampling, selection.role, out, processes, progress, overwrite=overwrite
    )
    return collected, len(wanted.instances)


def _default_temperature(
    under_test: UnderTest, earlier: Record | None, out: Path, processes: Processes
) -> float | None:
    """Hosted speech models are reported to give noise or endless silence at 0, so they keep their own."""
    kind = under_test.spec.partition(":")[0]
    speaks = bool(under_test.connection.voice) if under_test.speak is None else under_test.speak
    if kind not in sockets.KINDS and not (kind == "openai" and speaks):
        return Sampling.temperature
    if processes.each(lambda: earlier and begun_at_zero(earlier.settings, out / REPLIES))[0]:
        warnings.warn(f"{out} was begun at temperature 0, and goes on at it", stacklevel=1)
        return 0.0
    return None


def _system(under_test: UnderTest, sampling: Sampling) -> System:
    spec, connection, speak = under_test.spec, under_test.connection, under_test.speak
    chat, tell_tone = under_test.chat, under_test.tell_tone
    kind = spec.partition(":")[0]
    asked = (chat or DEFAULT_CHAT) if spec == "cascade" else spec
    if connection.extra_body and asked.startswith(("hf:", "python:")):
        raise InputError("--extra-body goes with a model behind a server")
    if spec == "cascade":
        return Cascade(asked, connection, sampling, speak=speak, tell_tone=tell_tone)
    if chat or tell_tone:
        raise InputError("--chat and --tell-tone go with --model cascade")
    if kind in ("live", "gemini-live") and sampling.max_tokens != Sampling.max_tokens:
        warnings.warn(f"--max-tokens is saved, but not passed to a {kind}: model", stacklevel=1)
    if ":" in spec and kind in ("openai", "hf", *sockets.KINDS):
        return ChatSystem(spec, connection, sampling, speak)
    if not spec.startswith("python:"):
        raise InputError(f"unknown model {spec!r}; use {SPECS}")
    if sampling != Sampling(seed=sampling.seed):
        warnings.warn(
            "--prompt, --temperature and --max-tokens are saved, but not passed to a function", stacklevel=1
        )
    return FunctionSystem(spec, connection.concurrency, connection.timeout)
