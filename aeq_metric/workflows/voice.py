"""`aeq voice`: from written situations to a folder that `--data` takes."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.instance import FLAT, OTHER_WORDS, TONES, emotion_named

from ..backends.protocol import Connection
from ..collect.voicing import checks, folder, recording, script
from ..collect.voicing.script import NEUTRAL, Line
from ..collect.voicing.synthesisers import PIPER, synthesiser
from ..runtime.cache import Cache
from ..runtime.progress import Progress


@dataclass(frozen=True)
class Voiced:
    wanted: Sequence[Line]
    written: Sequence[Line] = ()  # those in the folder's table
    failures: dict[str, str] = field(default_factory=dict)  # by id
    misspoken: dict[str, str] = field(default_factory=dict)  # by file: what was heard
    flat: frozenset[str] = frozenset()  # files


def lines_of(situations: str, tones: str | None, tts: str | None) -> list[Line]:
    path = script.STARTER_FILE if situations == script.STARTER else Path(situations).expanduser()
    written, named = script.situations_in(path), [] if tones is None else script.tones_named(tones)
    if tts != PIPER:
        return script.script_of(written, named, TONES)
    if any(emotion_named(tone) != NEUTRAL for tone in named):
        raise InputError(
            "Piper speaks only in a neutral tone. Leave out --tones to test content, rules and context; "
            "for the tone test use --record or --tts openai:MODEL"
        )
    if any(line.instance.emotion not in (None, NEUTRAL) for line in written):
        warnings.warn(
            "Piper speaks only in a neutral tone, so every situation is labelled neutral", stacklevel=1
        )
    return script.script_of(written, [NEUTRAL], ())


def synthesised(
    lines: Sequence[Line], tts: str, connection: Connection, out: Path, progress: Progress
) -> Voiced:
    speaker = synthesiser(tts, connection)
    with folder.held(out, speaker.settings):
        # A table from before an edit must not pass for this one, and a part must not pass for the whole.
        (out / folder.TABLE).unlink(missing_ok=True)
        if failures := folder.synthesise(lines, speaker, out, progress):
            return Voiced(lines, failures=failures)
        return _finished(lines, lines, "voiced (synthetic)", speaker.settings["voice"] or "", out, progress)


def recorded(
    lines: Sequence[Line],
    speaker: str,
    out: Path,
    port: int | None,
    announce: Callable[[str], None],
    progress: Progress,
) -> Voiced:
    """A person may stop early, so the table holds the groups that are whole."""
    with folder.held(out, {"tts": "--record", "voice": speaker or None}):
        recording.record(lines, out, port, announce)
        (out / folder.TABLE).unlink(missing_ok=True)
        lacking = {line.instance.group for line in lines if not (out / line.file).exists()}
        whole = [line for line in lines if line.instance.group not in lacking]
        return _finished(lines, whole, "recorded", speaker, out, progress) if whole else Voiced(lines)


def _finished(
    wanted: Sequence[Line], lines: Sequence[Line], source: str, speaker: str, out: Path, progress: Progress
) -> Voiced:
    misspoken = checks.misspoken(folder.distinct(lines), out, Cache.default(), progress)
    flat = checks.flat([line for line in folder.distinct(lines) if line.file not in misspoken], out)
    marks = dict.fromkeys(flat, FLAT) | dict.fromkeys(misspoken, OTHER_WORDS)
    folder.write_table(lines, marks, source, speaker, out)
    return Voiced(wanted, lines, {}, misspoken, frozenset(flat))
