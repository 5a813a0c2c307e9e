from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from aeq_bench_dataset.errors import InputError

from ..report.terminal import show
from .options import JUDGES, By, DataFlags, JudgeFlags, ModelFlags, judges, option, with_flags
from .progress import progress_shown


@with_flags
def score(
    replies: Annotated[
        Path, typer.Argument(help="A replies file, a run's folder, or a folder of audio named by id.")
    ],
    out: Annotated[Path | None, option("The folder for the result; needed unless --dry-run.")] = None,
    name: Annotated[str | None, option("The system's name; by default the result folder's.")] = None,
    overwrite: Annotated[
        bool, option("Replace another system's result in --out.", flag="--overwrite")
    ] = False,
    subset: Annotated[bool, option("Score only the instances that have a reply.", flag="--subset")] = False,
    transcribe: Annotated[
        bool, option("Judge the spoken words, not the given text.", flag="--transcribe")
    ] = False,
    speaks: Annotated[
        bool | None,
        option("By default, a system speaks if any reply has audio.", flag="--speaks/--text-only"),
    ] = None,
    voice_baseline: Annotated[
        Path | None,
        option("Clips of the system's everyday voice; by default its own replies.", metavar="DIR"),
    ] = None,
    allow_bad_audio: Annotated[
        bool, option("Count unreadable audio as silence.", flag="--allow-bad-audio")
    ] = False,
    channel: Annotated[
        int | None, option("The assistant's channel in recorded calls: 0 is left, 1 right.", min=0)
    ] = None,
    by: By = None,
    *,
    data: DataFlags,
    judging: JudgeFlags,
    tone_judge: Annotated[list[str] | None, judges()] = None,
    rules: Annotated[
        Path | None,
        option('Rules for every reply, in lines such as "must not ask for a PIN".', metavar="FILE"),
    ] = None,
    rules_judge: Annotated[
        list[str] | None, judges("Who checks the rules; the embedded judge cannot.")
    ] = None,
    paper: Annotated[
        bool, option("A model judge also marks the paper's scales.", JUDGES, flag="--paper")
    ] = False,
    fine_delivery: Annotated[
        bool, option("Add the five-point delivery scale.", JUDGES, flag="--fine-delivery")
    ] = False,
    yardstick: Annotated[
        bool | None,
        option(
            "Also run the tone test on the reference replies; by default, only with the embedded judge.",
            JUDGES,
        ),
    ] = None,
    reaching: ModelFlags,
) -> None:
    """Judge replies: tone, validity, content and delivery."""
    from .. import results, scoring
    from ..comparison.slices import column_named
    from ..judges.choice import choose_judge
    from ..report.summary import failures_of, show_cost, show_failures, show_result
    from ..runtime.cache import Cache
    from ..runtime.processes import launched
    from ..workflows.replacing import Newcomer
    from ..workflows.score import replies_and_data, reserved, saved
    from ..workflows.selection import Selection

    if judging.dry_run:
        out = None
    elif out is None:
        raise InputError("name a folder for the result with --out")
    given, instances = replies_and_data(
        replies,
        Selection(**vars(data)),
        subset=subset,
        hear_user=judging.hear_user,
        allow_bad_audio=allow_bad_audio,
        channel=channel,
    )
    columns = list(dict.fromkeys(column_named(instances, column) for column in by or ()))
    if rules_judge and not rules and not any(one.rules for one in instances.instances):
        raise InputError(
            "--rules-judge has nothing to check; give --rules FILE, or the columns must and must_not"
        )
    chosen = judging.options(
        reaching.connection(),
        tone=tuple(tone_judge or ()),
        rules=tuple(rules_judge or ()),
        paper=paper,
        fine_delivery=fine_delivery,
    )
    judge = choose_judge(chosen, Cache.default())
    if judging.dry_run and judge.usage() is None:
        show_cost(None)
        return
    new = Newcomer(replies, given, instances, judge.name, name)
    with launched() as processes, reserved(out, new, processes, overwrite=overwrite):
        with progress_shown(processes.leads) as progress:
            result = scoring.score(
                given,
                instances,
                judge=judge,
                rules=rules,
                speaks=speaks,
                transcribe=transcribe,
                voice_baseline=voice_baseline,
                yardstick=yardstick,
                paper=paper,
                name=name,
                progress=progress,
                _processes=processes,
            )
        if not processes.leads:
            return
        if out is None:
            show_cost(result.summary.usage)
            return
        result = saved(result, out, columns)
    show_result(result)
    show(f"Wrote {results.SUMMARY}, {results.ITEMS} and {results.REPORT} to {out}")
    if not result.summary.complete:
        show_failures(failures_of(result))
        raise typer.Exit(1)
