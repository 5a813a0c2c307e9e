from __future__ import annotations

import warnings
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aeq_bench_dataset.errors import InputError

from ..backends.protocol import Connection
from ..collect.protocol import DEFAULT_PROMPT, Sampling, System
from . import options
from .options import DEFAULTS
from .output import complain, progress_shown, show

if TYPE_CHECKING:
    from ..collect.running import Collected

_CASCADE = "The cascade"
REASONS_SHOWN = 5


def run(
    model: Annotated[
        str, typer.Option(help="openai:MODEL, hf:REPO_OR_FOLDER, python:module:function or cascade.")
    ],
    out: Annotated[Path, typer.Option(help="The folder for the replies. Name it again to resume.")],
    prompt: Annotated[str, typer.Option(help="The system prompt.")] = DEFAULT_PROMPT,
    temperature: Annotated[float, typer.Option(min=0, max=10)] = Sampling.temperature,
    seed: Annotated[
        int, typer.Option(help="For sampling, and for the order of the instances.")
    ] = Sampling.seed,
    max_tokens: Annotated[int, typer.Option(min=1, help="In one reply.")] = Sampling.max_tokens,
    speak: Annotated[
        bool | None, typer.Option("--speak/--no-speak", help="By default, a model that can speak does.")
    ] = None,
    voice: Annotated[str | None, typer.Option(help="The voice. It makes an openai: model speak.")] = None,
    chat: Annotated[
        str | None,
        typer.Option(help="Its chat model; SmolLM2-135M-Instruct by default.", rich_help_panel=_CASCADE),
    ] = None,
    tell_tone: Annotated[
        bool, typer.Option(help="Tell its chat model the tone that was heard.", rich_help_panel=_CASCADE)
    ] = False,
    data: options.DataSpec = "emov",
    data_dir: options.DataDir = None,
    revision: options.Revision = None,
    role: options.Role = "",
    limit: options.Limit = None,
    base_url: options.BaseUrl = None,
    dialect: options.Dialect = None,
    stream: options.Stream = None,
    concurrency: options.Concurrency = DEFAULTS.concurrency,
    timeout: options.Timeout = DEFAULTS.timeout,
    retries: options.Retries = DEFAULTS.retries,
    batch_size: options.BatchSize = DEFAULTS.batch_size,
    trust_remote_code: options.TrustRemoteCode = False,
) -> None:
    """Play the instances to a system and collect its replies."""
    from aeq_bench_dataset.sources import open_data

    from ..collect.running import collect
    from ..replies.run_record import REPLIES
    from ..runtime.processes import launched

    connection = Connection(
        base_url, concurrency, timeout, retries, stream, dialect, voice, batch_size, trust_remote_code
    )
    sampling = Sampling(prompt, temperature, seed, max_tokens)
    with launched() as processes, progress_shown(processes.leads) as progress:
        system = _system(model, connection, sampling, speak, chat, tell_tone)
        instances = open_data(data, data_dir=data_dir, revision=revision).with_role(role)
        wanted = instances.first_groups(limit) if limit else instances
        collected = collect(system, instances, wanted, sampling, role, out, processes, progress)
    if processes.leads:
        resumed = f" ({collected.resumed} from before)" if collected.resumed else ""
        show(f"{collected.answered} of {len(wanted.instances)} replies{resumed} are in {out / REPLIES}")
        if collected.failures:
            _report_failures(collected)
            raise typer.Exit(1)


def _system(
    spec: str,
    connection: Connection,
    sampling: Sampling,
    speak: bool | None,
    chat: str | None,
    tell_tone: bool,
) -> System:
    from ..collect.cascade import DEFAULT_CHAT, Cascade
    from ..collect.chat import ChatSystem
    from ..collect.function import FunctionSystem

    if spec == "cascade":
        return Cascade(chat or DEFAULT_CHAT, connection, sampling, speak=speak, tell_tone=tell_tone)
    if chat or tell_tone:
        raise InputError("--chat and --tell-tone go with --model cascade")
    if spec.startswith(("openai:", "hf:")):
        return ChatSystem(spec, connection, sampling, speak)
    if not spec.startswith("python:"):
        raise InputError(
            f"unknown model {spec!r}; use openai:MODEL, hf:REPO_OR_FOLDER, python:module:function or cascade"
        )
    if sampling != Sampling(seed=sampling.seed):
        warnings.warn(
            "--prompt, --temperature and --max-tokens are saved, but not passed to a function", stacklevel=1
        )
    return FunctionSystem(spec)


def _report_failures(collected: Collected) -> None:
    example = {reason: id_ for id_, reason in reversed(collected.failures.items())}
    for reason, count in Counter(collected.failures.values()).most_common(REASONS_SHOWN):
        complain("failed", f"{count} times, first on {example[reason]}: {reason}")
    complain("incomplete", "repeat the command to ask for the missing replies")
