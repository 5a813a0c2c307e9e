from __future__ import annotations

import warnings
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aeq_bench_dataset.errors import InputError

from ..backends import sockets
from ..backends.protocol import Connection
from ..collect.protocol import DEFAULT_PROMPT, Sampling, System
from ..report.terminal import complain, show
from . import options
from .options import DEFAULTS
from .progress import progress_shown

if TYPE_CHECKING:
    from ..collect.running import Collected
    from ..runtime.processes import Processes

_SPECS = (
    "openai:MODEL, realtime:MODEL, live:MODEL, gemini-live:MODEL, hf:REPO_OR_FOLDER, "
    "python:module:function or cascade"
)
_CASCADE = "The cascade"
REASONS_SHOWN = 5


def run(
    model: Annotated[str, typer.Option(help=f"{_SPECS}.")],
    out: Annotated[Path, typer.Option(help="The folder for the replies. Name it again to resume.")],
    prompt: Annotated[str, typer.Option(help="The system prompt.")] = DEFAULT_PROMPT,
    temperature: Annotated[
        float | None,
        typer.Option(min=0, max=10, help="By default 0; for a server's speech, the server's own."),
    ] = None,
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
    sample: options.Sample = None,
    base_url: options.BaseUrl = None,
    dialect: options.Dialect = None,
    stream: options.Stream = None,
    concurrency: Annotated[
        int | None,
        typer.Option(
            min=1,
            help=f"Requests at once: {DEFAULTS.concurrency}, or 1 for a function.",
            rich_help_panel="Reaching a model",
        ),
    ] = None,
    timeout: options.Timeout = DEFAULTS.timeout,
    retries: options.Retries = DEFAULTS.retries,
    extra_body: options.ExtraBody = None,
    batch_size: options.BatchSize = DEFAULTS.batch_size,
    trust_remote_code: options.TrustRemoteCode = False,
) -> None:
    """Play the instances to a system and collect its replies."""
    from aeq_bench_dataset.sources import open_data

    from ..collect.running import collect
    from ..replies.run_record import REPLIES, Source, beside, revision_of
    from ..runtime.processes import launched
    from .selection import part_of

    at_once = concurrency or (1 if model.startswith("python:") else DEFAULTS.concurrency)
    connection = Connection(
        base_url,
        at_once,
        timeout,
        retries,
        stream,
        dialect,
        voice,
        batch_size,
        trust_remote_code,
        options.extra_body(extra_body),
    )
    with launched() as processes, progress_shown(processes.leads) as progress:
        if temperature is None:
            temperature = _default_temperature(model, bool(voice) if speak is None else speak, out, processes)
        sampling = Sampling(prompt, temperature, seed, max_tokens)
        system = _system(model, connection, sampling, speak, chat, tell_tone)
        revision = revision or revision_of(beside(out), data)
        instances = open_data(data, data_dir=data_dir, revision=revision).with_role(role)
        wanted, source = part_of(instances, limit, sample), Source.of(data, data_dir, revision, out)
        collected = collect(system, instances, wanted, source, sampling, role, out, processes, progress)
    if processes.leads:
        resumed = f" ({collected.resumed} from before)" if collected.resumed else ""
        show(f"{collected.answered} of {len(wanted.instances)} replies{resumed} are in {out / REPLIES}")
        if collected.failures:
            _report_failures(collected)
            raise typer.Exit(1)


def _default_temperature(spec: str, speaks: bool, out: Path, processes: Processes) -> float | None:
    """Hosted speech models are reported to give noise or endless silence at 0, so they keep their own."""
    from ..collect.running import begun_at_zero

    kind = spec.partition(":")[0]
    if kind not in sockets.KINDS and not (kind == "openai" and speaks):
        return Sampling.temperature
    if processes.each(lambda: processes.leads and begun_at_zero(out))[0]:
        warnings.warn(f"{out} was begun at temperature 0, and goes on at it", stacklevel=1)
        return 0.0
    return None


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

    kind = spec.partition(":")[0]
    if connection.extra_body and (chat or DEFAULT_CHAT if spec == "cascade" else spec).startswith(
        ("hf:", "python:")
    ):
        raise InputError("--extra-body goes with a model behind a server")
    if spec == "cascade":
        return Cascade(chat or DEFAULT_CHAT, connection, sampling, speak=speak, tell_tone=tell_tone)
    if chat or tell_tone:
        raise InputError("--chat and --tell-tone go with --model cascade")
    if kind in ("live", "gemini-live") and sampling.max_tokens != Sampling.max_tokens:
        warnings.warn(f"--max-tokens is saved, but not passed to a {kind}: model", stacklevel=1)
    if ":" in spec and kind in ("openai", "hf", *sockets.KINDS):
        return ChatSystem(spec, connection, sampling, speak)
    if not spec.startswith("python:"):
        raise InputError(f"unknown model {spec!r}; use {_SPECS}")
    if sampling != Sampling(seed=sampling.seed):
        warnings.warn(
            "--prompt, --temperature and --max-tokens are saved, but not passed to a function", stacklevel=1
        )
    connection.check()
    return FunctionSystem(spec, connection.concurrency, connection.timeout)


def _report_failures(collected: Collected) -> None:
    example = {reason: id_ for id_, reason in reversed(collected.failures.items())}
    for reason, count in Counter(collected.failures.values()).most_common(REASONS_SHOWN):
        complain("failed", f"{count} times, first on {example[reason]}: {reason}")
    complain("incomplete", "repeat the command to ask for the missing replies")
