"""Options that several commands take."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from ..backends.protocol import Connection

DEFAULTS = Connection()
DATA_HELP = "emov, crema, sample, a folder, an archive, a Hub id, or a file of your own instances."
_DATA, _MODELS = "Data", "Reaching a model"

DataSpec = Annotated[str, typer.Option("--data", help=DATA_HELP, rich_help_panel=_DATA)]
DataDir = Annotated[
    Path | None,
    typer.Option(help="A local copy of emov or crema, in place of the download.", rich_help_panel=_DATA),
]
Revision = Annotated[
    str | None, typer.Option(help="The Hub dataset's branch, tag or commit.", rich_help_panel=_DATA)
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

BaseUrl = Annotated[str | None, typer.Option(help="The server of an openai: model.", rich_help_panel=_MODELS)]
Dialect = Annotated[
    str | None,
    typer.Option(help="The kind of server, where its address does not tell.", rich_help_panel=_MODELS),
]
Stream = Annotated[
    bool | None,
    typer.Option("--stream/--no-stream", help="By default, as the server needs.", rich_help_panel=_MODELS),
]
Concurrency = Annotated[int, typer.Option(min=1, help="Requests at once.", rich_help_panel=_MODELS)]
Timeout = Annotated[float, typer.Option(help="Seconds to wait for one answer.", rich_help_panel=_MODELS)]
Retries = Annotated[int, typer.Option(min=0, help="Tries after the first.", rich_help_panel=_MODELS)]
BatchSize = Annotated[int, typer.Option(min=1, help="For an hf: model.", rich_help_panel=_MODELS)]
TrustRemoteCode = Annotated[
    bool,
    typer.Option("--trust-remote-code", help="Let an hf: model run its own code.", rich_help_panel=_MODELS),
]
