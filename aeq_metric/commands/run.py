from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from ..backends.protocol import Connection
from ..collect.protocol import DEFAULT_PROMPT, Sampling
from ..report.terminal import complain, show
from ..runtime.english import counted
from ..workflows import SPECS
from .options import DataFlags, ModelFlags, option, with_flags
from .progress import progress_shown

_CASCADE = "The cascade"
REASONS_SHOWN = 5


@with_flags
def run(
    model: Annotated[str, option(f"{SPECS}.")],
    out: Annotated[Path, option("The folder for the replies. Name it again to resume.")],
    overwrite: Annotated[
        bool, option("Delete the replies that are in the folder, and start afresh.", flag="--overwrite")
    ] = False,
    prompt: Annotated[str, option("The system prompt.")] = DEFAULT_PROMPT,
    temperature: Annotated[
        float | None, option("By default 0; for a server's speech, the server's own.", min=0, max=10)
    ] = None,
    seed: Annotated[int, option("For sampling, and for the order of the instances.")] = Sampling.seed,
    max_tokens: Annotated[int, option("The most tokens in one reply.", min=1)] = Sampling.max_tokens,
    speak: Annotated[bool | None, option("By default, a model that can speak does.")] = None,
    voice: Annotated[str | None, option("The voice. It makes an openai: model speak.")] = None,
    chat: Annotated[
        str | None, option("The chat model of --model cascade; SmolLM2-135M-Instruct by default.", _CASCADE)
    ] = None,
    tell_tone: Annotated[bool, option("Tell its chat model the tone that was heard.", _CASCADE)] = False,
    *,
    data: DataFlags,
    reaching: ModelFlags,
) -> None:
    """Play the instances to a system and collect its replies."""
    from ..replies.run_record import REPLIES
    from ..runtime.processes import launched
    from ..workflows.run import UnderTest, run_into
    from ..workflows.selection import Selection

    connection = reaching.connection(voice, 1 if model.startswith("python:") else Connection.concurrency)
    under_test = UnderTest(model, connection, speak, chat, tell_tone)
    sampling = Sampling(prompt, temperature, seed, max_tokens)
    with launched() as processes, progress_shown(processes.leads) as progress:
        collected, wanted = run_into(
            out, under_test, sampling, Selection(**vars(data)), processes, progress, overwrite=overwrite
        )
    if processes.leads:
        resumed = f" ({collected.resumed} from before)" if collected.resumed else ""
        show(f"{collected.answered} of {wanted} replies{resumed} are in {out / REPLIES}")
        if collected.failures:
            report_failures(collected.failures, "replies")
            raise typer.Exit(1)


def report_failures(failures: dict[str, str], what: str) -> None:
    example = {reason: id_ for id_, reason in reversed(failures.items())}
    for reason, count in Counter(failures.values()).most_common(REASONS_SHOWN):
        complain("failed", f"{counted(count, 'time')}, first on {example[reason]}: {reason}")
    complain("incomplete", f"repeat the command to ask for the missing {what}")
