from __future__ import annotations

import shlex
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aeq_bench_dataset.errors import InputError

from ..backends.protocol import Connection
from ..report.terminal import complain, show
from ..runtime.english import counted, listed
from .options import MODELS, ModelFlags, option
from .progress import progress_shown
from .run import report_failures

if TYPE_CHECKING:
    from ..workflows.voice import Voiced

CLIPS_SHOWN = 20


def voice(
    situations: Annotated[
        str,
        typer.Argument(help="A table with a column `text`, or `starter` for 30 customer-service situations."),
    ],
    out: Annotated[Path, option("The folder for the instances. Name it again to resume.")],
    tts: Annotated[
        str | None, option("openai:MODEL, python:module:function, or piper (neutral only).", metavar="SPEC")
    ] = None,
    record: Annotated[
        bool, option("Open a page on which a person reads the lines.", flag="--record")
    ] = False,
    tones: Annotated[
        str | None,
        option("By default a row's own emotion, or else angry,disgusted,amused,neutral.", metavar="A,B"),
    ] = None,
    voice: Annotated[
        str | None, option("The synthesiser's voice, or the reader's name.", metavar="NAME")
    ] = None,
    port: Annotated[int | None, option("For --record; by default a free one.", min=1, max=65535)] = None,
    base_url: Annotated[str | None, option("The speech server, as http(s)://…/v1.", MODELS)] = None,
    concurrency: Annotated[int, option("Requests at once.", MODELS, min=1)] = Connection.concurrency,
    timeout: Annotated[float, option("Seconds for one clip.", MODELS)] = Connection.timeout,
    retries: Annotated[
        int, option("How often to retry a failed request.", MODELS, min=0)
    ] = Connection.retries,
    extra_body: Annotated[str | None, option("The server's own options.", MODELS, metavar="JSON")] = None,
) -> None:
    """Turn written situations into spoken instances, in several tones, for `--data`."""
    from ..workflows.voice import lines_of, recorded, synthesised

    if record == bool(tts):
        raise InputError(
            "choose who speaks: either --record, or --tts with openai:MODEL, python:module:function or piper"
        )
    lines = lines_of(situations, tones, tts)
    flags = ModelFlags(
        base_url, concurrency=concurrency, timeout=timeout, retries=retries, extra_body=extra_body
    )
    with progress_shown() as progress:
        if tts:
            voiced = synthesised(lines, tts, flags.connection(voice), out, progress)
        else:
            voiced = recorded(lines, voice or "", out, port, typer.echo, progress)
    if voiced.failures:
        report_failures(voiced.failures, "clips")
        raise typer.Exit(1)
    if voiced.written:
        _report(voiced, out, record)
    if left := len(voiced.wanted) - len(voiced.written):
        complain(
            "incomplete",
            f"left out for a missing take in their group: {counted(left, 'line')}; repeat the command to go on",
        )
        raise typer.Exit(1)


def _report(voiced: Voiced, out: Path, recorded: bool) -> None:
    instances = [line.instance for line in voiced.written]
    tones = Counter(one.emotion or "" for one in instances)
    groups = counted(len({one.group for one in instances}), "group")
    show(f"Wrote {counted(len(instances), 'instance')} in {groups} to {out}: {listed(tones)}.")
    wrong = [line for line in voiced.written if line.file in voiced.misspoken]
    for line in wrong[:CLIPS_SHOWN]:
        heard = voiced.misspoken[line.file]
        complain(
            "warning", f"{line.instance.id} ({out / line.file}) should say “{line.instance.text}”; {heard}"
        )
    if wrong:
        again = "retake them" if recorded else "delete their files"
        complain(
            "warning",
            f"{counted(len(wrong), 'clip does not say its', 'clips do not say their')} words, and the tone test will "
            f"leave them out. To mend them, {again} and repeat the command.",
        )
    flat = Counter(line.instance.emotion or "" for line in voiced.written if line.file in voiced.flat)
    if flat:
        remedy = (
            "Retake them, acting more clearly"
            if recorded
            else "The synthesiser seems to ignore the tone: try another, or --record"
        )
        counts = listed(f"{tone} in {count} of {tones[tone]}" for tone, count in flat.items())
        complain(
            "warning",
            f"the tones do not differ in pitch, pace or effort: flat are {counts} clips. "
            f"The tone test will leave them out. {remedy}.",
        )
    if len({(one.text, one.emotion) for one in instances}) == len({one.text for one in instances}):
        unchecked = "" if set(tones) == {"neutral"} else ", and the clips' tones could not be checked"
        show(f"No sentence is in two tones, so there will be no tone test{unchecked}.")
    elif not flat and not wrong:
        show(
            "Each clip says its words, and the tones differ. Listen to a few, to be sure that they are the right ones."
        )
    show(f"Next: aeq run --model MODEL --data {shlex.quote(str(out))} --out runs/mine")
