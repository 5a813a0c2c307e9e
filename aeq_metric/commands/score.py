from __future__ import annotations

import os
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from aeq_bench_dataset.errors import InputError, listing

from ..backends.protocol import Connection
from ..report.terminal import show
from . import options
from .options import DEFAULTS, JUDGES
from .progress import progress_shown

if TYPE_CHECKING:
    from aeq_bench_dataset.instance import Data

    from ..results import Result


def _switch(flag: str, help: str, panel: str | None = None) -> Any:
    return typer.Option(flag, help=help, rich_help_panel=panel)


def score(
    replies: Annotated[
        Path, typer.Argument(help="A replies file, a run's folder, or a folder of audio named by id.")
    ],
    out: Annotated[
        Path | None, typer.Option(help="The folder for the result; needed unless --dry-run.")
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="The system's name; by default the result folder's.")
    ] = None,
    subset: Annotated[bool, _switch("--subset", "Score only the instances that have a reply.")] = False,
    transcribe: Annotated[
        bool, _switch("--transcribe", "Judge the spoken words, not the given text.")
    ] = False,
    speaks: Annotated[
        bool | None, _switch("--speaks/--text-only", "By default, a system speaks if any reply has audio.")
    ] = None,
    allow_bad_audio: Annotated[
        bool, _switch("--allow-bad-audio", "Count unreadable audio as silence.")
    ] = False,
    by: options.By = None,
    data: Annotated[
        str | None,
        typer.Option(help=f"{options.DATA_HELP} By default emov, or the run's.", rich_help_panel="Data"),
    ] = None,
    data_dir: options.DataDir = None,
    revision: options.Revision = None,
    role: options.Role = "",
    limit: options.Limit = None,
    sample: options.Sample = None,
    judge: options.Judge = None,
    validity_judge: options.ValidityJudge = None,
    content_judge: Annotated[
        list[str] | None, options.judges("--content-judge", "For content and tone.")
    ] = None,
    delivery_judge: options.DeliveryJudge = None,
    tone_judge: Annotated[list[str] | None, options.judges("--tone-judge")] = None,
    paper: Annotated[
        bool, _switch("--paper", "A model judge also marks the paper's scales.", JUDGES)
    ] = False,
    fine_delivery: Annotated[
        bool, _switch("--fine-delivery", "Add the five-point delivery scale.", JUDGES)
    ] = False,
    examples: options.Examples = None,
    hear_user: options.HearUser = False,
    yardstick: Annotated[
        bool | None,
        _switch("--yardstick/--no-yardstick", "Swap-test the references; on where it is free.", JUDGES),
    ] = None,
    judge_max_tokens: options.JudgeMaxTokens = 512,
    dry_run: options.DryRun = False,
    base_url: options.BaseUrl = None,
    dialect: options.Dialect = None,
    stream: options.Stream = None,
    concurrency: options.Concurrency = DEFAULTS.concurrency,
    timeout: options.Timeout = DEFAULTS.timeout,
    retries: options.Retries = DEFAULTS.retries,
    extra_body: options.ExtraBody = None,
    batch_size: options.BatchSize = DEFAULTS.batch_size,
    trust_remote_code: options.TrustRemoteCode = False,
) -> None:
    """Judge replies: tone, validity, content and delivery."""
    from aeq_bench_dataset.files.writing import claimed

    from .. import results, scoring
    from ..comparison import compare
    from ..comparison.slices import column_named
    from ..judges.choice import JudgeOptions, choose_judge
    from ..judges.verdicts import Usage
    from ..replies import read_replies, run_record
    from ..report.html import render
    from ..report.html.sections import sections_of
    from ..report.summary import show_cost, show_failures, show_result
    from ..runtime.cache import Cache
    from ..runtime.processes import launched
    from .selection import asked_in, data_for, part_of

    if out is None and not dry_run:
        raise InputError("name a folder for the result with --out")
    if not replies.exists():
        raise InputError(f"the replies {replies} do not exist")
    run = run_record.beside(replies)
    instances = data_for(replies, run, data, data_dir, revision, hear_user)
    instances = instances.with_role(role or (run.settings.get("role", "") if run else ""))
    given = read_replies(replies, instances, allow_bad_audio=allow_bad_audio)
    whole, instances = len(instances.instances), asked_in(run, instances, given.by_id)
    if len(instances.instances) < whole:
        note = f"The run asked {len(instances.instances)} of the {whole} instances, and is scored on those."
        given = replace(given, notes=(*given.notes, note))
    instances = part_of(instances.only(given.by_id) if subset else instances, limit, sample)
    columns = list(dict.fromkeys(column_named(instances, column) for column in by or ()))
    connection = Connection(
        base_url,
        concurrency,
        timeout,
        retries,
        stream,
        dialect,
        None,
        batch_size,
        trust_remote_code,
        options.extra_body(extra_body),
    )
    chosen = JudgeOptions(
        judges=tuple(judge or ("embedded",)),
        validity=tuple(validity_judge or ()),
        content=tuple(content_judge or ()),
        delivery=tuple(delivery_judge or ()),
        tone=tuple(tone_judge or ()),
        connection=connection,
        paper=paper,
        fine_delivery=fine_delivery,
        examples=examples,
        hear_user=hear_user,
        max_tokens=judge_max_tokens,
        dry_run=dry_run,
    )
    bench = choose_judge(chosen, Cache.default())
    if dry_run and bench.usage() is None:
        show(f"Dry run: the embedded judge makes no calls for these {len(instances.instances)} instances.")
        return
    with launched() as processes, ExitStack() as stack:

        def claim() -> None:
            if out and processes.leads and not dry_run:
                stack.enter_context(claimed(out, "result", beside=("run",)))
                _check_earlier(out, instances, bench.name)

        processes.each(claim)
        with progress_shown(processes.leads) as progress:
            result = scoring.score(
                given,
                instances,
                judge=bench,
                speaks=speaks,
                transcribe=transcribe,
                yardstick=yardstick,
                name=name,
                progress=progress,
                _processes=processes,
            )
        if not processes.leads:
            return
        if dry_run or out is None:
            show_cost(result.summary.usage or Usage())
            return
        result = replace(result, name=name or Path(os.path.abspath(out)).name)
        sliced = compare([result], columns)
        summary = replace(result.summary, slices={one.column: one for _, one in sliced.slices})
        result = replace(result, summary=summary)
        results.save(result, out, render([result], sections_of(sliced)))
    show_result(result)
    show(f"Wrote {results.SUMMARY}, {results.ITEMS} and {results.REPORT} to {out}")
    if not result.summary.complete:
        show_failures(_failures(result))
        raise typer.Exit(1)


def _check_earlier(out: Path, data: Data, judge: str) -> None:
    """A result is replaced only by one of the same judge, on the same data or on more of it."""
    from aeq_bench_dataset.sources import crema

    from .. import results

    if not (out / results.SUMMARY).exists():
        return
    earlier = results.load(out)
    differences = []
    if earlier.summary.signature.judge != judge:
        differences.append(f"the judge was {earlier.summary.signature.judge} and is now {judge}")
    same = replace(data, instances=tuple(one for one in data.instances if one.id in earlier.data.by_id))
    if not same.has_fingerprint(earlier.data.fingerprint):
        differences.append(f"it is on other data: {len(earlier.items)} instances of {earlier.data.name}")
        if (revision := crema.revision_of(earlier.data)) not in (None, crema.revision_of(data)):
            differences.append(f"its scenes are those of --revision {revision}")
    if differences:
        raise listing(f"{out} holds another result, which is left alone", differences, "Name another --out.")


def _failures(result: Result) -> Counter[str]:
    reasons = Counter(item.reasons[stage] for item in result.items for stage in item.unscored)
    reasons.update(reason for tones in (*result.tones, *result.contexts) for reason in tones.reasons.values())
    return reasons
