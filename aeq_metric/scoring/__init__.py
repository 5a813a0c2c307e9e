"""The one scoring function. The command line, the evaluate modules and the app are shells over it."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import astuple, replace
from typing import Any

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.instance import Data

from .. import listening, rubric
from ..backends.protocol import Connection
from ..judges.by_stage import ByStage
from ..judges.choice import JudgeOptions, choose_judge
from ..judges.custom import CustomJudge
from ..judges.protocol import Judge
from ..judges.verdicts import Usage
from ..replies.predictions import paired
from ..results import Result
from ..results.summary import Signature
from ..runtime.cache import Cache
from ..runtime.english import counted
from ..runtime.measures import Measures
from ..runtime.processes import ALONE, Processes
from ..runtime.progress import Progress
from ..stages.paper_scales import scales_for, unmarked
from ..version import __version__
from .judging import STAGES, Findings, Plan, judge_all
from .summarising import summarise


def score(
    predictions: Any,
    references: Any,
    *,
    judge: Any = "embedded",
    base_url: str | None = None,
    stages: Sequence[str] = STAGES,
    speaks: bool | None = None,
    transcribe: bool = False,
    yardstick: bool | None = None,
    paper: bool = False,
    allow_bad_audio: bool = False,
    cache: bool = True,
    name: str | None = None,
    progress: Progress | None = None,
    _processes: Processes = ALONE,
) -> Result:
    """Score one prediction for each reference row.

    Args:
        predictions: For each row a string, a dict with `text`, `audio` or both, or None for a missing reply.
            Audio is a path, bytes, `{"bytes", "path"}` or `{"array", "sampling_rate"}`.
        references: A dataset split, a list of rows, a batch of columns or a data frame, with at least `id`
            and `text`.
        judge: "embedded", "local", "openai:MODEL", "hf:REPO_OR_FOLDER", "python:module:name", or an object with any
            of the methods `validity`, `content`, `delivery` and `tone` (see docs/judges.md). A list is a panel.
        base_url: The server of an "openai:" judge.
        stages: Some of "tone", "validity", "content" and "delivery". Validity always runs.
        speaks: Whether delivery counts in `overall`. By default, if any reply has audio.
        transcribe: Judge the spoken words, not the given text.
        yardstick: Swap-test the references too. By default, unless a model judge would make calls for it.
        paper: Also mark the paper's scales. Those that the judge cannot mark are named in a warning.
        allow_bad_audio: Count audio that cannot be read as silence.
        cache: Keep verdicts on disk, so that only what changed is computed.
        name: The system's name in the result.
        progress: Called with the stage, how many of its questions are answered, and how many there are.

    Returns:
        A result whose `summary` and `items` have the fields of `summary.json` and `items.jsonl`. Where a judge
        failed, values are None and counted in `summary.n_unscored`.

    Raises:
        InputError: For bad input, before any judging; or for a judge that cannot be used.
    """
    stages = (stages,) if isinstance(stages, str) else tuple(stages)
    if unknown := [stage for stage in stages if stage not in STAGES]:
        raise InputError(f"unknown stage {unknown[0]!r}; the stages are {', '.join(STAGES)}")
    store = Cache.default() if cache else Cache(None)
    judge = judge_from(judge, base_url, store, paper=paper)
    replies, data = paired(predictions, references, allow_bad_audio=allow_bad_audio)
    if missing := sum(instance.id not in replies.by_id for instance in data.instances):
        warnings.warn(
            f"{counted(missing, 'missing reply counts', 'missing replies count')} as invalid", stacklevel=2
        )
    for note in unmarked(judge.scales, stages) if paper else ():
        warnings.warn(note, stacklevel=2)
        replies = replace(replies, notes=(*replies.notes, note))
    plan = Plan(
        stages=stages,
        speaks=any(reply.has_audio for reply in replies.by_id.values()) if speaks is None else bool(speaks),
        transcribe=transcribe,
        yardstick=judge.usage() is None if yardstick is None else yardstick,
    )
    own = set(_processes.share(sorted({instance.group for instance in data.instances})))
    instances = [instance for instance in data.instances if instance.group in own]
    parts = _processes.each(lambda: judge_all(instances, replies.by_id, judge, plan, store, progress))
    findings = _joined(parts, data, replies.measures)
    signature = signature_of(data, judge, transcribe)
    summary = summarise(findings, data, replies, plan, scales_for(stages, judge), signature, name)
    return Result(name or "system", data, findings.items, findings.tones, summary, findings.contexts)


def judge_from(given: Any, base_url: str | None, cache: Cache, *, paper: bool = False) -> ByStage:
    """The judge that `score`'s argument stands for."""
    if isinstance(given, ByStage):
        return given
    members = given if isinstance(given, Sequence) and not isinstance(given, str) else [given]
    choices = tuple(one if isinstance(one, str) else CustomJudge(one) for one in members)
    return choose_judge(
        JudgeOptions(judges=choices, connection=Connection(base_url=base_url), paper=paper), cache
    )


def signature_of(data: Data, judge: Judge, transcribe: bool) -> Signature:
    return Signature(
        version=__version__,
        data=data.name,
        fingerprint=data.fingerprint,
        judge=judge.name,
        model_revision=judge.revision,
        speech_recogniser=listening.recogniser(),
        rubric=rubric.VERSION,
        words="transcribed" if transcribe else "given",
    )


def _joined(parts: Sequence[Findings], data: Data, measures: Mapping[str, Measures]) -> Findings:
    items = {item.id: item for part in parts for item in part.items}
    items |= {id_: replace(items[id_], **vars(one)) for id_, one in measures.items() if id_ in items}
    tones = sorted((one for part in parts for one in part.tones), key=lambda one: (one.group, one.ids))
    contexts = sorted((one for part in parts for one in part.contexts), key=lambda one: (one.group, one.ids))
    used = [astuple(part.usage) for part in parts if part.usage]
    usage = Usage(*(round(sum(column), 2) for column in zip(*used, strict=True))) if used else None
    return Findings(
        tuple(items[instance.id] for instance in data.instances), tuple(tones), usage, tuple(contexts)
    )
