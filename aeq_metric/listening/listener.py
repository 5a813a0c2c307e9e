"""Clips to hearings: one clip on each core, in order, and nothing computed twice."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from functools import cache as once
from functools import partial
from itertools import repeat
from typing import Any

from aeq_bench_dataset.files.audio import Clip

from ..runtime.cache import Cache, key_of
from ..runtime.concurrency import workers
from .forcing import seems_to_say
from .hearing import Hearing, VoiceModel
from .transcription import recogniser, words_of
from .whisper import PRECISION


def listen(
    clips: Sequence[Clip],
    transcribe: Sequence[bool],
    cache: Cache,
    voice: VoiceModel,
    texts: Sequence[str] = (),
) -> Iterator[Hearing]:
    """A hearing for each clip, with its transcript where `transcribe` asks for one or it may not say its text."""
    pool = ThreadPoolExecutor(workers(), thread_name_prefix="aeq-listen")
    try:
        yield from pool.map(partial(_listen_to, cache, voice), clips, transcribe, texts or repeat(""))
    finally:
        pool.shutdown(cancel_futures=True)


def transcribe(clip: Clip, voice: VoiceModel) -> str:
    """The clip's words; the empty string where it holds no speech."""
    return _listen_to(Cache(None), voice, clip, True, "").transcript or ""


def _listen_to(cache: Cache, voice: VoiceModel, clip: Clip, transcribe: bool, text: str) -> Hearing:
    samples = once(clip.samples)

    def kept(compute: Callable[[], Any], what: str, *depends_on: str) -> Any:
        key = key_of(what, clip.digest, *depends_on)
        if (value := cache.get(key)) is None:
            cache.put(key, value := compute())
        return value

    hearing = Hearing(**kept(lambda: asdict(voice.hear(samples())), "hearing", voice.revision(), PRECISION))
    if hearing.no_speech:
        return replace(hearing, transcript="") if transcribe else hearing
    if transcribe or (text and not kept(lambda: seems_to_say(samples(), text), "says", recogniser(), text)):
        return replace(
            hearing, transcript=kept(lambda: words_of(samples(), voice), "transcript", recogniser())
        )
    return hearing
