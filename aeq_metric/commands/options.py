"""Options that several commands take."""

from __future__ import annotations

import inspect
import json
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from aeq_bench_dataset.errors import InputError

from ..backends.protocol import Connection

if TYPE_CHECKING:
    from ..judges.choice import JudgeOptions


DATA_HELP = "emov, crema, sample, a folder, an archive, a Hub id, or a file of your own instances."
DATA, JUDGES, MODELS = "Data", "Judges", "Reaching a model"


def option(help: str, panel: str | None = None, *, flag: str = "", **more: Any) -> Any:
    """`panel` is its heading in --help. A switch whose `flag` is spelt out gets no --no-… twin."""
    return typer.Option(*[flag] if flag else [], help=help, rich_help_panel=panel, **more)


def judges(help: str = "Another judge, for this stage alone.") -> Any:
    return option(help, JUDGES, metavar="SPEC", show_default=False)


DataSpec = Annotated[str, option(DATA_HELP, DATA, flag="--data")]
DataDir = Annotated[Path | None, option("A local copy of emov or crema, in place of the download.", DATA)]
Revision = Annotated[
    str | None, option("The Hub dataset's branch, tag or commit; for crema, its scenes: 1 or 2.", DATA)
]
Split = Annotated[str | None, option("test, or train, which crema and its exports have.", DATA)]
By = Annotated[
    list[str] | None,
    option("Also give the scores for each value of this column. Repeat it for more.", metavar="COLUMN"),
]


@dataclass(frozen=True)
class DataFlags:
    data: Annotated[
        str | None, option(f"{DATA_HELP} By default emov, or the data that the scored run was made on.", DATA)
    ] = None
    data_dir: DataDir = None
    revision: Revision = None
    split: Split = None
    role: Annotated[
        str, option("The assistant's role, where the data gives none.", DATA, show_default=False)
    ] = ""
    limit: Annotated[
        int | None, option("At most this many instances, in whole groups from the start.", DATA, min=1)
    ] = None
    sample: Annotated[
        int | None,
        option(
            "At most this many instances, in whole groups spread over sentences and speakers; always the same.",
            DATA,
            min=1,
        ),
    ] = None


@dataclass(frozen=True)
class JudgeFlags:
    judge: Annotated[
        list[str] | None,
        judges(
            "embedded (default), local, openai:MODEL, hf:REPO or python:module:name. Repeat it for a panel."
        ),
    ] = None
    validity_judge: Annotated[list[str] | None, judges()] = None
    content_judge: Annotated[list[str] | None, judges("Another judge, for content and tone.")] = None
    delivery_judge: Annotated[list[str] | None, judges()] = None
    examples: Annotated[Path | None, option("A folder of clips that show each grade.", JUDGES)] = None
    hear_user: Annotated[bool, option("A model judge also hears the user.", JUDGES, flag="--hear-user")] = (
        False
    )
    judge_max_tokens: Annotated[int, option("The most tokens in one answer.", JUDGES, min=1)] = 512
    dry_run: Annotated[
        bool, option("Only count the calls and the audio that judging would take.", JUDGES, flag="--dry-run")
    ] = False

    def options(self, connection: Connection, **more: Any) -> JudgeOptions:
        from ..judges.choice import EMBEDDED, JudgeOptions

        return JudgeOptions(
            judges=tuple(self.judge or (EMBEDDED,)),
            validity=tuple(self.validity_judge or ()),
            content=tuple(self.content_judge or ()),
            delivery=tuple(self.delivery_judge or ()),
            connection=connection,
            examples=self.examples,
            hear_user=self.hear_user,
            max_tokens=self.judge_max_tokens,
            dry_run=self.dry_run,
            **more,
        )


@dataclass(frozen=True)
class ModelFlags:
    """Each is named as the field of `Connection` that it sets."""

    base_url: Annotated[str | None, option("The model's server, as http(s)://…/v1.", MODELS)] = None
    dialect: Annotated[str | None, option("The kind of server, if its address does not show it.", MODELS)] = (
        None
    )
    stream: Annotated[bool | None, option("Stream answers; by default, if the server needs it.", MODELS)] = (
        None
    )
    concurrency: Annotated[
        int | None,
        option(f"Requests at once: {Connection.concurrency}, or 1 for a function under test.", MODELS, min=1),
    ] = None
    timeout: Annotated[float, option("Seconds for one whole answer.", MODELS)] = Connection.timeout
    retries: Annotated[int, option("How often to retry a failed request.", MODELS, min=0)] = (
        Connection.retries
    )
    extra_body: Annotated[
        str | None, option("The server's own options, added to each request.", MODELS, metavar="JSON")
    ] = None
    batch_size: Annotated[int, option("Inputs at once, for an hf: model.", MODELS, min=1)] = (
        Connection.batch_size
    )
    trust_remote_code: Annotated[
        bool, option("Let an hf: model run its own code.", MODELS, flag="--trust-remote-code")
    ] = False

    def connection(self, voice: str | None = None, concurrency: int = Connection.concurrency) -> Connection:
        """`concurrency` holds where the flag was not given."""
        given = Connection(**vars(self), voice=voice)
        return replace(
            given, concurrency=self.concurrency or concurrency, extra_body=_extra_body(self.extra_body)
        )


_GROUPS = (DataFlags, JudgeFlags, ModelFlags)


def with_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Typer has no groups of options. A parameter that is one of `_GROUPS` becomes a flag per field."""
    parameters = inspect.signature(command, eval_str=True).parameters
    groups = {name: one.annotation for name, one in parameters.items() if one.annotation in _GROUPS}
    flags: dict[str, inspect.Parameter] = {}
    for name, one in parameters.items():
        flags |= inspect.signature(groups[name], eval_str=True).parameters if name in groups else {name: one}

    @wraps(command)
    def expanded(**given: Any) -> None:
        made = {name: kind(*(given.pop(one.name) for one in fields(kind))) for name, kind in groups.items()}
        command(**given, **made)

    named = [one.replace(kind=inspect.Parameter.KEYWORD_ONLY) for one in flags.values()]
    expanded.__signature__ = inspect.Signature(named)  # type: ignore[attr-defined]
    expanded.__annotations__ = {one.name: one.annotation for one in named}
    return expanded


def _extra_body(written: str | None) -> dict[str, Any] | None:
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
