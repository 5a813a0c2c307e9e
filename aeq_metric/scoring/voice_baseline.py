"""The baseline that a system's replies are heard against: from given clips, from the replies, or none."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from aeq_bench_dataset.errors import InputError, listing
from aeq_bench_dataset.files.audio import Clip, faults_of

from ..judges.embedded import voice
from ..listening import listen
from ..listening.baseline import FEWEST_REPLIES, Baseline, baseline_of
from ..listening.words import Said
from ..replies.folders import recordings_in
from ..results.summary import Summary
from ..runtime.cache import Cache
from ..runtime.english import counted

# Under this many clips a baseline depends much on which they happen to be.
FEW_CLIPS = 10


def given_baseline(given: Any) -> Baseline | None:
    """From `score`'s argument. None leaves it to the replies."""
    if given is None or given is False:
        return None if given is None else Baseline("none")
    several = isinstance(given, Iterable) and not isinstance(given, (str, bytes, bytearray, Mapping))
    try:
        clips = {clip.digest: clip for one in (given if several else [given]) for clip in _clips_in(one)}
    except InputError as error:
        raise InputError(f"the voice baseline cannot be read: {error}") from error
    return _heard(tuple(clips.items()))


def own_baseline(said: Iterable[Said]) -> Baseline | None:
    """None where no reply holds speech."""
    hearings = [one.hearing for one in said if one.hearing]
    return baseline_of(hearings, "replies", voice.voice_of) if hearings else None


def against(said: Said, baseline: Baseline | None) -> Said:
    if said.hearing is None or baseline is None:
        return said
    return replace(said, hearing=voice.against(said.hearing, baseline.voice_in(said.hearing)))


def recorded(summary: Summary, baseline: Baseline | None, said: Iterable[Said]) -> Summary:
    """With the baseline. Where the embedded judge scored by it, the signature and the notes tell of it too."""
    if baseline is None or summary.delivery is None:
        return summary
    summary, signature = replace(summary, voice_baseline=baseline), summary.signature
    if voice.revision() not in signature.model_revision:
        return summary
    if baseline.source != "replies":
        signature = replace(
            signature, model_revision=f"{signature.model_revision}, voice baseline {baseline.source}"
        )
    return replace(summary, signature=signature, notes=(*summary.notes, *_notes(baseline, said)))


def _notes(baseline: Baseline, said: Iterable[Said]) -> Iterator[str]:
    """What was done where the replies are not all in one voice with a sound baseline."""
    voices = [baseline.voice_in(one.hearing) for one in said if one.hearing]
    if len(baseline.voices) > 1:
        sizes = ", ".join(str(one.clips) for one in baseline.voices)
        yield f"The baseline has {len(baseline.voices)} voices ({sizes} clips); each reply is heard against its own."
    if baseline.source != "none" and (alone := voices.count(None)):
        why = f"fewer than {FEWEST_REPLIES} replies share the voice"
        yield (
            f"Delivery heard {counted(alone, 'reply', 'replies')} with no baseline, since "
            f"{'the given clips are in another voice' if baseline.source == 'given' else why}, so only a strong "
            "tone shows. Give clips of that voice as the voice baseline."
        )
    if (fewest := min((one.clips for one in voices if one), default=FEW_CLIPS)) < FEW_CLIPS:
        yield f"A voice's baseline rests on {counted(fewest, 'clip')}; its tones are surer from {FEW_CLIPS}."


def _clips_in(given: Any) -> list[Clip]:
    if not isinstance(given, (str, os.PathLike)):
        return [Clip.of(given)]
    if not (path := Path(given).expanduser()).exists():
        raise InputError(f"{path} does not exist")
    return list(map(Clip.of, recordings_in(path) if path.is_dir() else [path]))


@lru_cache(maxsize=4)
def _heard(by_digest: tuple[tuple[str, Clip], ...]) -> Baseline:
    """Kept, since a reward is given the same clips at every step."""
    clips = [clip for _, clip in by_digest]
    if faults := [str(fault) for fault in faults_of(clips) if fault]:
        raise listing("The voice baseline cannot be read", faults)
    hearings = [one for one in listen(clips, [False] * len(clips), Cache(None), voice) if not one.no_speech]
    if not hearings:
        found = f"none of its {counted(len(clips), 'clip')} holds speech" if clips else "it holds no audio"
        raise InputError(
            f"the voice baseline cannot be used: {found}; give clips of the system's everyday voice"
        )
    return baseline_of(hearings, "given", voice.voice_of)
