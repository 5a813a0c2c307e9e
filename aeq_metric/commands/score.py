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
from . import options
from .options import DEFAULTS
from .output import complain, progress_shown, show

if TYPE_CHECKING:
    from aeq_bench_dataset.instance import Data

    from ..results import Result

_JUDGES = "Judges"
REASONS_SHOWN = 3


def _judges(flag: str, help: str) -> Any:
    return typer.Option(flag, metavar="SPEC", help=help, rich_help_panel=_JUDGES, show_default=False)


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
    data: Annotated[
        str | None,
        typer.Option(
            help=f"{options.DATA_HELP} By default emov, or the named data of the run.", rich_help_panel="Data"
        ),
    ] = None,
    data_dir: options.DataDir = None,
    revision: options.Revision = None,
    role: options.Role = "",
    limit: options.Limit = None,
    judge: Annotated[
        list[str] | None,
        _judges(
            "--judge",
            "embedded (default), openai:MODEL, hf:REPO or python:module:name. Repeat it for a panel.",
        ),
    ] = None,
    validity_judge: Annotated[list[str] | None, _judges("--validity-judge", "For that stage alone.")] = None,
    content_judge: Annotated[list[str] | None, _judges("--content-judge", "For content and tone.")] = None,
    delivery_judge: Annotated[list[str] | None, _judges("--delivery-judge", "For that stage alone.")] = None,
    tone_judge: Annotated[list[str] | None, _judges("--tone-judge", "For that stage alone.")] = None,
    paper: Annotated[
        bool, _switch("--paper", "A model judge also marks the paper's scales.", _JUDGES)
    ] = False,
    fine_delivery: Annotated[
        bool, _switch("--fine-delivery", "Add the five-point delivery scale.", _JUDGES)
    ] = False,
    examples: Annotated[
        Path | None, _switch("--examples", "A folder of example clips per grade.", _JUDGES)
    ] = None,
    hear_user: Annotated[bool, _switch("--hear-user", "A model judge also hears the user.", _JUDGES)] = False,
    yardstick: Annotated[
        bool | None,
        _switch("--yardstick/--no-yardstick", "Swap-test the references; on where it is free.", _JUDGES),
    ] = None,
    judge_max_tokens: Annotated[
        int, typer.Option(min=1, help="In one answer.", rich_help_panel=_JUDGES)
    ] = 512,
    dry_run: Annotated[
        bool, _switch("--dry-run", "Count the calls and the audio; ask nothing.", _JUDGES)
    ] = False,
    base_url: options.BaseUrl = None,
    dialect: options.Dialect = None,
    stream: options.Stream = None,
    concurrency: options.Concurrency = DEFAULTS.concurrency,
    timeout: options.Timeout = DEFAULTS.timeout,
    retries: options.Retries = DEFAULTS.retries,
    batch_size: options.BatchSize = DEFAULTS.batch_size,
    trust_remote_code: options.TrustRemoteCode = False,
) -> None:
    """Judge replies: tone, validity, content and delivery."""
    from aeq_bench_dataset.files.writing import claimed
    from aeq_bench_dataset.instance import Data
    from aeq_bench_dataset.sources import NAMES, open_data

    from .. import report, results, scoring
    from ..judges.choice import JudgeOptions, choose_judge
    from ..replies import read_replies, run_record
    from ..runtime.cache import Cache
    from ..runtime.processes import launched
    from .summaries import show_result

    if out is None and not dry_run:
        raise InputError("name a folder for the result with --out")
    if not replies.exists():
        raise InputError(f"the replies {replies} do not exist")
    run = run_record.beside(replies)
    data = data or (run.data.split()[0] if run and run.data.split()[0] in NAMES else "emov")
    instances = open_data(data, data_dir=data_dir, revision=revision, audio=hear_user)
    instances = instances.with_role(role or (run.settings.get("role", "") if run else ""))
    given = read_replies(replies, instances, allow_bad_audio=allow_bad_audio)
    if subset:
        instances = Data(instances.name, tuple(one for one in instances.instances if one.id in given.by_id))
    instances = instances.first_groups(limit) if limit else instances
    connection = Connection(
        base_url, concurrency, timeout, retries, stream, dialect, None, batch_size, trust_remote_code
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
            _show_cost(result)
            return
        result = replace(result, name=name or Path(os.path.abspath(out)).name)
        results.save(result, out, report.render([result]))
    show_result(result)
    show(f"Wrote {results.SUMMARY}, {results.ITEMS} and {results.REPORT} to {out}")
    if not result.summary.complete:
        _report_failures(result)
        raise typer.Exit(1)


def _check_earlier(out: Path, data: Data, judge: str) -> None:
    """A result is replaced only by one of the same judge, on the same data or on more of it."""
    from .. import results

    if not (out / results.SUMMARY).exists():
        return
    earlier = results.load(out)
    differences = []
    if earlier.summary.signature.judge != judge:
        differences.append(f"the judge was {earlier.summary.signature.judge} and is now {judge}")
    same = replace(data, instances=tuple(one for one in data.instances if one.id in earlier.data.by_id))
    if same.fingerprint != earlier.data.fingerprint:
        differences.append(f"it is on other data: {len(earlier.items)} instances of {earlier.data.name}")
    if differences:
        raise listing(f"{out} holds another result, which is left alone", differences, "Name another --out.")


def _show_cost(result: Result) -> None:
    if used := result.summary.usage:
        show(
            f"Dry run: {used.new_calls:,} calls to make, with {used.new_audio_seconds:,.0f} seconds of audio; "
            f"{used.calls - used.new_calls:,} more are cached.\n"
            "Replies that turn out invalid need fewer calls, and an unreadable answer is asked for once more."
        )


def _report_failures(result: Result) -> None:
    reasons = Counter(item.reasons[stage] for item in result.items for stage in item.unscored)
    reasons.update(reason for tones in result.tones for reason in tones.reasons.values())
    for reason, count in reasons.most_common(REASONS_SHOWN):
        complain("incomplete", f"{count} times {reason}")
