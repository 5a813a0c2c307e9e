from __future__ import annotations

import shlex
from pathlib import Path
from typing import Annotated

import typer

from aeq_metric.commands.options import DATA, DataDir, option

from ..serving import LOOPBACK, Host, Port, serve

# The correction needs 30 per system; the rest is room for skips.
DEFAULT_SIZE = 32


def rate(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="Results of `aeq score`.")],
    size: Annotated[
        int, option("Instances to draw. Every system's reply to each is rated.", min=1)
    ] = DEFAULT_SIZE,
    seed: Annotated[int, option("Picks the sample.", min=0, max=2**63)] = 0,
    ratings: Annotated[Path, option("Where ratings are kept. An existing file is resumed.")] = Path(
        "ratings.jsonl"
    ),
    scale: Annotated[
        list[str] | None, option("Also ask one of the paper's scales, such as naturalness. Repeatable.")
    ] = None,
    sheet: Annotated[
        Path | None, option("Open no page: write the sample to this folder, as a sheet with audio.")
    ] = None,
    data: Annotated[
        str | None, option("Where the users' recordings are, if the results lack them.", DATA)
    ] = None,
    data_dir: DataDir = None,
    host: Host = LOOPBACK,
    port: Port = None,
) -> None:
    """Let people rate a blind random sample of replies, for `aeq agree`."""
    from aeq_bench_dataset.sources import open_data
    from aeq_metric.ratings.sample import draw_sample, with_recordings
    from aeq_metric.ratings.sheet import WORKBOOK, write_sheet
    from aeq_metric.results import load_all
    from aeq_metric.runtime.english import counted
    from aeq_metric.runtime.escaping import terminal
    from aeq_metric.stages.agreement.correction import MIN_RATED

    from .ledger import Ledger
    from .page import owners_route, rating_page

    results = load_all(folders)
    if data or data_dir:
        recordings = open_data(data or results[0].data.name, data_dir=data_dir)
        results = [with_recordings(result, recordings) for result in results]
    sample = draw_sample(results, size, seed, scale or ())
    instances, systems = len(sample.ids), len(sample.results)
    lines = [
        f"{counted(instances * systems, 'reply', 'replies')} to rate: "
        f"{counted(instances, 'instance')}, answered by {counted(systems, 'system')}."
    ]
    if instances < MIN_RATED:
        lines.append(
            f"Correcting the systems' scores needs {MIN_RATED} instances; all else works with fewer."
        )
    if unheard := len({task.instance.id for task in sample.tasks() if task.tone_in_words}):
        lines.append(
            f"The user's recording is missing for {counted(unheard, 'instance')}, so raters are told the tone "
            "instead; --data says where the recordings are."
        )
    following = shlex.join(map(str, [sheet / WORKBOOK if sheet else ratings, *folders]))
    lines.append(f"Afterwards: aeq agree {following}")
    if sheet:
        write_sheet(sample, sheet)
        typer.echo(terminal("\n".join([f"Wrote {sheet}. Give each rater a copy of the folder.", *lines])))
        return
    ledger = Ledger(ratings, sample)
    typer.echo(terminal("\n".join(lines)))
    serve(
        "Rate replies",
        lambda _: rating_page(sample, ledger),
        host=host,
        port=port,
        private=owners_route(ledger),
    )
