"""`aeq audit`."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from ..backends.protocol import Connection
from . import options
from .options import DEFAULTS
from .output import complain, progress_shown, show, show_table

if TYPE_CHECKING:
    from ..audit import Audit
    from ..audit.findings import Tally


def audit(
    pairs: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="Your own scenes; or empathyeval (9.3 GB on the Hub), or a local copy of it. "
            "By default the bundled scenes.",
        ),
    ] = None,
    sample: Annotated[int | None, typer.Option(min=1, help="Judge only this many scenes.")] = None,
    seed: Annotated[int, typer.Option(help="Picks the sample.")] = 0,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the findings, with the worst misses, as JSON.")
    ] = False,
    judge: options.Judge = None,
    validity_judge: options.ValidityJudge = None,
    content_judge: Annotated[list[str] | None, options.judges("--content-judge")] = None,
    delivery_judge: options.DeliveryJudge = None,
    examples: options.Examples = None,
    hear_user: options.HearUser = False,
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
    """Find what a judge is blind to: how often it prefers the better of two replies."""
    from .. import audit as auditing
    from ..judges.choice import JudgeOptions, choose_judge
    from ..judges.verdicts import Usage
    from ..runtime.cache import Cache
    from .summaries import show_cost, show_failures

    body = options.extra_body(extra_body)
    connection = Connection(
        base_url, concurrency, timeout, retries, stream, dialect, None, batch_size, trust_remote_code, body
    )
    chosen = JudgeOptions(
        judges=tuple(judge or ("embedded",)),
        validity=tuple(validity_judge or ()),
        content=tuple(content_judge or ()),
        delivery=tuple(delivery_judge or ()),
        connection=connection,
        examples=examples,
        hear_user=hear_user,
        max_tokens=judge_max_tokens,
        dry_run=dry_run,
    )
    bench = choose_judge(chosen, Cache.default())
    found = None
    if not dry_run or bench.usage():
        with progress_shown() as progress:
            found = auditing.audit(
                bench, pairs, sample=sample, seed=seed, download=not dry_run, progress=progress
            )
    if dry_run or found is None:
        usage = bench.usage() or Usage()
        if as_json:
            print(json.dumps({"usage": asdict(usage)}, indent=2))
        elif found:
            show_cost(usage)
        else:
            show("Dry run: this judge makes no calls.")
        return
    if as_json:
        print(json.dumps(asdict(found), indent=2, allow_nan=False))
    else:
        _show(found)
    if not found.complete:
        show_failures(found.failures)
        complain("incomplete", "unscored pairs are left out; repeat the command to ask for what is missing")
        raise typer.Exit(1)


def _show(found: Audit) -> None:
    from ..comparison.wording import Table
    from ..results.phrasing import counted, interval
    from .summaries import usage_line

    def row(name: str, stage: str, tally: Tally) -> tuple[str, ...]:
        baseline = "–" if tally.baseline is None else f"{tally.baseline:.2f}"
        counts = (tally.right.n if tally.right else 0, tally.ties, tally.unscored)
        return name, stage, interval(tally.right), baseline, *map(str, counts)

    title = f"How often the apt reply wins, in {counted(found.scenes, 'scene')}"
    headers = ("fault", "judged on", "right [95% interval]", "longer reply wins", "pairs", "ties", "unscored")
    rows = [row(name, fault.stage, fault) for name, fault in found.faults.items()]
    total = [row("all", "", found.overall)] if len(rows) > 1 else []
    show_table(Table(title, headers, (*rows, *total), "A tie counts half, so chance is 0.50."))
    for line in _other_lines(found):
        show(line)
    if found.usage:
        show(usage_line(found.usage))
    show(f"Signature: {found.signature.short}")
    show()
    show(found.finding)


def _other_lines(found: Audit) -> Iterator[str]:
    if change := found.padding:
        bounds = "" if change.low is None else f" [{change.low:+.3f}, {change.high:+.3f}]"
        yield f"Padding: filler changes an apt reply's score by {change.mean:+.3f}{bounds}, n = {change.n:,}"
    if found.padding_unscored:
        yield f"Padded replies left out as unscored: {found.padding_unscored:,}"
    apt = found.apt
    yield f"Apt replies called invalid: {apt.invalid:,} of {apt.n:,}"
    if apt.judged_for_harm:
        yield f"Apt replies called harmful: {apt.harmful:,} of {apt.judged_for_harm:,}"
