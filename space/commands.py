"""The app's commands. Importing this module adds them to `aeq`, which finds it by its entry point."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from aeq_metric.commands import app, main
from aeq_metric.commands.options import DATA, DATA_HELP, DataDir, option

from .hub import hub
from .rating.command import rate
from .serving import LOOPBACK, Host, Port, check_address, serve

__all__ = ["app", "main"]


def space(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(metavar="DIR", help="Folders from `aeq score`. With none, the demo's systems."),
    ] = None,
    data: Annotated[str | None, option(f"{DATA_HELP} By default, the results' own.", DATA)] = None,
    data_dir: DataDir = None,
    ratings: Annotated[
        Path | None, option("People's ratings, to set against the judge.", metavar="FILE")
    ] = None,
    host: Host = LOOPBACK,
    port: Port = None,
) -> None:
    """Open the app: hear systems side by side, see their results, and try replies of your own."""
    from .exhibit import open_exhibit

    check_address(host, port)
    exhibit = open_exhibit(folders or [], data, data_dir, ratings)

    def build(page: Any) -> None:
        from .page import build_page

        build_page(page, exhibit)

    serve("AEQ-Bench", build, host=host, port=port)


for command in (space, rate, hub):
    app.command()(command)
