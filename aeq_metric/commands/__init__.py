"""The commands: a file each. Exit status 0 is a complete result, 1 one to resume, 2 bad input, 3 a failed check."""

from __future__ import annotations

import io
import sys
import warnings
from importlib.metadata import entry_points
from typing import Annotated

import typer

from aeq_bench_dataset.errors import InputError

from ..report.terminal import complain
from ..version import __version__
from .agree import agree
from .audit import audit
from .check import check
from .compare import compare
from .demo import demo
from .export import export
from .pairs import pairs
from .run import run
from .score import score
from .voice import voice

app = typer.Typer(
    add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode="markdown"
)
for command in (demo, export, voice, run, score, compare, check, pairs, agree, audit):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"aeq-bench {__version__}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Does your voice assistant hear how the user spoke, and answer well in words and in voice?"""


def main() -> None:
    # Importing such a module adds its commands to `app`, so that this package need not know the web app.
    for plugin in entry_points(group="aeq.commands"):
        plugin.load()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    warnings.showwarning = lambda message, *_, **__: complain("warning", str(message))
    try:
        app(prog_name="aeq")
    except InputError as error:
        complain("error", str(error))
        sys.exit(2)
    except OSError as error:
        if isinstance(error, (PermissionError, NotADirectoryError, IsADirectoryError, FileExistsError)):
            complain("error", f"{error.filename}: {error.strerror}")
            sys.exit(2)
        complain("error", f"{error}\nWhat was finished is kept; repeat the command to go on.")
        sys.exit(1)
