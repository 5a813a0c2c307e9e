"""Options that several commands take."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from aeq_bench_dataset.errors import InputError

from ..backends.protocol import Connection

DEFAULTS = Connection()
DATA_HELP = "emov, crema, sample, a folder, an archive, a Hub id, or a file of your own instances."
_DATA, JUDGES, _MODELS = "Data", "Judges", "Reaching a model"


def judges(flag: str, help: str = "For that stage alone.") -> Any:
    return typer.Option(flag, metavar="SPEC", help=help, rich_help_panel=JUDGES, show_default=False)


DataSpec = Annotated[str, typer.Option("--data", help=DATA_HELP, rich_help_panel=_DATA)]
DataDir = Annotated[
    Path | None,
    typer.Option(help="A local copy of emov or crema, in place of the download.", rich_help_panel=_DATA),
]
Revision = Annotated[
    str | None,
    typer.Option(
        help="The Hub dataset's branch, tag or commit; for crema, its scenes: 1 or 2.", rich_help_panel=_DATA
    ),
]
By = Annotated[
    list[str] | None,
    typer.Option(
        metavar="COLUMN", help="Also give the scores for each value of this column. Repeat it for more."
    ),
]
Role = Annotated[
    str,
    typer.Option(
        help="The assistant's role, where the data gives none.", rich_help_panel=_DATA, show_default=False
    ),
]
Limit = Annotated[
    int | None,
    typer.Option(
        min=1, help="At most this many instances, in whole groups from the start.", rich_help_panel=_DATA
    ),
]
Sample = Annotated[
    int | None,
    typer.Option(
        min=1,
        help="At most this many instances, in whole groups spread over sentences and speakers; always the same.",
        rich_help_panel=_DATA,
    ),
]

Judge = Annotated[
    list[str] | None,
    judges(
        "--judge",
        "embedded (default), local, openai:MODEL, hf:REPO or python:module:name. Repeat it for a panel.",
    ),
]
ValidityJudge = Annotated[list[str] | None, judges("--validity-judge")]
DeliveryJudge = Annotated[list[str] | None, judges("--delivery-judge")]
Examples = Annotated[
    Path | None, typer.Option(help="A folder of example clips per grade.", rich_help_panel=JUDGES)
]
HearUser = Annotated[
    bool, typer.Option("--hear-user", help="A model judge also hears the user.", rich_help_panel=JUDGES)
]
JudgeMaxTokens = Annotated[int, typer.Option(min=1, help="In one answer.", rich_help_panel=JUDGES)]
DryRun = Annotated[
    bool,
    typer.Option("--dry-run", help="Count the calls and the audio; ask nothing.", rich_help_panel=JUDGES),
]

BaseUrl = Annotated[
    str | None, typer.Option(help="The model's server, as http(s)://…/v1.", rich_help_panel=_MODELS)
]
Dialect = Annotated[
    str | None,
    typer.Option(help="The kind of server, where its address does not tell.", rich_help_panel=_MODELS),
]
Stream = Annotated[
    bool | None,
    typer.Option("--stream/--no-stream", help="By default, as the server needs.", rich_help_panel=_MODELS),
]
Concurrency = Annotated[int, typer.Option(min=1, help="Requests at once.", rich_help_panel=_MODELS)]
Timeout = Annotated[float, typer.Option(help="Seconds for one whole answer.", rich_help_panel=_MODELS)]
Retries = Annotated[int, typer.Option(min=0, help="Tries after the first.", rich_help_panel=_MODELS)]
ExtraBody = Annotated[
    str | None,
    typer.Option(
        metavar="JSON", help="The server's own options, added to each request.", rich_help_panel=_MODELS
    ),
]
BatchSize = Annotated[int, typer.Option(min=1, help="For an hf: model.", rich_help_panel=_MODELS)]
TrustRemoteCode = Annotated[
    bool,
    typer.Option("--trust-remote-code", help="Let an hf: model run its own code.", rich_help_panel=_MODELS),
]


def extra_body(written: str | None) -> dict[str, Any] | None:
    if written is None:
        return None
    form = """--extra-body takes a JSON object in quotes, such as '{"top_p": 0.9}'"""
    try:
        options = json.loads(written)
        json.dumps(options, allow_nan=False, ensure_ascii=False).encode()
    except ValueError as error:
        raise InputError(f"{form}: {error}") from error
    if not isinstance(options, dict):
        raise InputError(f"{form}; found {written[:40]}")
    if taken := options.keys() & {"model", "messages"}:
        raise InputError(f"--extra-body cannot set {min(taken)!r}, which comes from the spec and the data")
    if options.get("n", 1) != 1:
        raise InputError("--extra-body cannot set 'n': a request gets one answer")
    return options or None
