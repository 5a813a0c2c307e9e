"""The one scoring function. The command line, the evaluate modules and the app are shells over it."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import astuple, replace
from typing import Any

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.instance import Data
from aeq_bench_dataset.rules import read_rules

from .. import listening, rubric
from ..backends.protocol import Connection
from ..judges.by_stage import ByStage
from ..judges.choice import Choice, JudgeOptions, choose_judge
from ..judges.custom import CustomJudge
from ..judges.verdicts import Usage
from ..replies.predictions import paired
from ..results import Result
from ..results.summary import Signature
from ..runtime.cache import Cache, key_of
from ..runtime.english import counted
from ..runtime.measures import Measures
from ..runtime.processes import ALONE, Processes
from ..runtime.progress import Progress
from ..stages.paper_scales import scales_for, unmarked
from ..stages.rules import NO_JUDGE
from ..version import __version__
from .judging import STAGES, Findings, Plan, hear_all, judge_all
from .summarising import summarise
from .voice_baseline import against, given_baseline, own_baseline, recorded


def score(
    predictions: Any,
    references: Any,
    *,
    judge: Any = "embedded",
    base_url: str | None = None,
    rules: Any = None,
    rules_judge: Any = None,
    stages: Sequence[str] = STAGES,
    speaks: bool | None = None,
    transcribe: bool = False,
    yardstick: bool | None = None,
    paper: bool = False,
    voice_baseline: Any = None,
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
        rules: Rules for every reply, beside the columns `must` and `must_not`: a file, or a list such as
            `["must not ask for a PIN"]`.
        rules_judge: Who checks the rules, as for `judge`. By default `judge`; the embedded judge cannot.
        stages: Some of "tone", "validity", "content" and "delivery". Validity always runs.
        speaks: Whether delivery counts in `overall`. By default, if any reply has audio.
        transcribe: Judge the spoken words, not the given text.
        yardstick: Swap-test the references too. By default, unless a model judge would make calls for it.
        paper: Also mark the paper's scales. Those that the judge cannot mark are named in a warning.
        voice_baseline: Clips of the system's everyday voice, which its tones are heard against: a folder, or a list
            of audio. By default its own replies serve. With False each reply is heard by itself.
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
    judge = judge_from(judge, base_url, store, paper=paper, rules=rules_judge)
    replies, data = paired(predictions, references, allow_bad_audio=allow_bad_audio)
    data = _with_rules(data, rules, judge)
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
        yardstick=judge.usage("tone", "validity", "content") is None if yardstick is None else yardstick,
    )
    (baseline, *_) = _processes.each(lambda: given_baseline(voice_baseline))
    own = set(_processes.share(sorted({instance.group for instance in data.instances})))
    instances = [instance for instance in data.instances if instance.group in own]
    given = {one.id: replies.by_id[one.id].cleaned_for(one) for one in instances if one.id in replies.by_id}
    heard = _processes.each(lambda: hear_all(given, plan, store, progress))
    everything = [one for part in heard for one in part.values()]
    baseline = baseline or own_baseline(everything)
    spoken = {id_: against(one, baseline) for id_, one in heard[_processes.rank].items()}
    parts = _processes.each(lambda: judge_all(instances, given, spoken, judge, plan, progress))
    findings = _joined(parts, data, replies.measures)
    signature = signature_of(data, judge, transcribe)
    summary = summarise(findings, data, replies, plan, scales_for(stages, judge), signature, name)
    summary = recorded(summary, baseline, everything)
    return Result(name or "system", data, findings.items, findings.tones, summary, findings.contexts)


def judge_from(
    given: Any, base_url: str | None, cache: Cache, *, paper: bool = False, rules: Any = None
) -> ByStage:
    """The judge that `score`'s argument stands for."""
    if isinstance(given, ByStage):
        return given
    checkers = () if rules is None else _choices(rules)
    return choose_judge(
        JudgeOptions(
            judges=_choices(given), rules=checkers, connection=Connection(base_url=base_url), paper=paper
        ),
        cache,
    )


def _choices(given: Any) -> tuple[Choice, ...]:
    members = given if isinstance(given, Sequence) and not isinstance(given, str) else [given]
    return tuple(one if isinstance(one, str) else CustomJudge(one) for one in members)


def _with_rules(data: Data, rules: Any, judge: ByStage) -> Data:
    """Rules that were asked for must be checked. With those that the data brings, the other scores go ahead."""
    if rules is not None:
        data = data.with_rules(read_rules(rules))
    if judge.rules_judge is None and any(one.rules for one in data.instances):
        if rules is not None:
            raise InputError(NO_JUDGE)
        warnings.warn(f"the data's rules are left unscored. {NO_JUDGE}", stacklevel=3)
    return data


def _rules_signature(data: Data, judge: ByStage) -> str:
    if not (rules := sorted((one.id, str(rule)) for one in data.instances for rule in one.rules)):
        return ""
    checker = f"{judge.rules_judge.name} {judge.rules_judge.revision}" if judge.rules_judge else "unchecked"
    return f"{checker} on {key_of(rules)[:8]}"


def signature_of(data: Data, judge: ByStage, transcribe: bool) -> Signature:
    return Signature(
        version=__version__,
        data=data.name,
        fingerprint=data.fingerprint,
        judge=judge.name,
        model_revision=judge.revision,
        speech_recogniser=listening.recogniser(),
        rubric=rubric.VERSION,
        words="transcribed" if transcribe else "given",
        rules=_rules_signature(data, judge),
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
