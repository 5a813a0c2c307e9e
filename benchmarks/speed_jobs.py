"""What the speed benchmark runs in a process of its own, apart from `aeq score`.

    python -m benchmarks.speed_jobs JOB FOLDER REPLIES CORES

Each job loads and warms up its model first, times only the work, and prints one line of JSON.
"""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from aeq_bench_dataset.files.audio import SPEECH_RATE, Clip, Samples
from aeq_metric.listening.whisper.checkpoint import REPO, REVISION

from .speed_replies import Row, prepare, rows_of

WINDOW_SAMPLES = 30 * SPEECH_RATE
# A lone reply has no tone test, so it is left out on both sides.
TEXT_STAGES = ("validity", "content")


def stock(folder: Path, replies: list[Row], cores: int, **settings: Any) -> Row:
    from transformers import pipeline

    recognise = pipeline("automatic-speech-recognition", REPO, revision=REVISION, device="cpu")

    def transcribe(samples: Samples) -> str:
        # Without timestamps the pipeline refuses a clip of over 30 s.
        extra = {"return_timestamps": True} if len(samples) > WINDOW_SAMPLES else {}
        return str(recognise(samples, **extra, **settings)["text"])

    return _timed(transcribe, map, replies)


def faster_whisper(folder: Path, replies: list[Row], cores: int) -> Row:
    """Its fastest setting: a clip on each core, greedy, told the language, no timestamps, no second tries."""
    from faster_whisper import WhisperModel

    model = WhisperModel(
        str(_converted(folder)), "cpu", compute_type="int8", cpu_threads=1, num_workers=cores
    )

    def transcribe(samples: Samples) -> str:
        segments, _ = model.transcribe(
            samples,
            "en",
            beam_size=1,
            temperature=0,
            without_timestamps=True,
            condition_on_previous_text=False,
        )
        return " ".join(segment.text for segment in segments)

    with ThreadPoolExecutor(cores) as pool:
        # Long clips first, so that no core idles at the end of a small sample.
        return _timed(transcribe, pool.map, sorted(replies, key=lambda reply: -reply["seconds"]))


def text(folder: Path, replies: list[Row], cores: int, *, together: bool) -> Row:
    from aeq_metric import score

    instances = {row["id"]: row for row in rows_of(folder / "instances.jsonl")}
    predictions, references = (
        [reply["text"] for reply in replies],
        [instances[reply["id"]] for reply in replies],
    )
    warm_up = {"id": "warm-up", "text": "The train is late again.", "emotion": "angry"}
    score(["How annoying. Shall I look for a bus instead of that train?"], [warm_up], cache=False)
    size = len(replies) if together else 1
    start = time.perf_counter()
    for at in range(0, len(replies), size):
        score(predictions[at : at + size], references[at : at + size], stages=TEXT_STAGES, cache=False)
    return {"seconds": time.perf_counter() - start}


def _timed(
    transcribe: Callable[[Samples], str], each: Callable[..., Iterable[str]], replies: list[Row]
) -> Row:
    def read(reply: Row) -> str:
        return transcribe(Clip.of(reply["audio"]).samples())

    read(min(replies, key=lambda reply: reply["seconds"]))
    start = time.perf_counter()
    transcripts = dict(zip((reply["id"] for reply in replies), each(read, replies), strict=True))
    return {"seconds": time.perf_counter() - start, "transcripts": transcripts}


def _converted(folder: Path) -> Path:
    """The same weights in CTranslate2's format."""
    converted = folder / "faster-whisper"
    if not converted.exists():
        from ctranslate2.converters import TransformersConverter

        unfinished = folder / "faster-whisper.partial"
        converter = TransformersConverter(REPO, copy_files=["tokenizer.json"], revision=REVISION)
        converter.convert(str(unfinished), quantization="int8", force=True)
        unfinished.rename(converted)
    return converted


JOBS: dict[str, Callable[[Path, list[Row], int], Row]] = {
    "stock": stock,
    "stock-greedy": partial(stock, generate_kwargs={"num_beams": 1}),
    "faster-whisper": faster_whisper,
    "text-together": partial(text, together=True),
    "text-singly": partial(text, together=False),
}

if __name__ == "__main__":
    if sys.argv[1] == "prepare":
        prepare(Path(sys.argv[2]))
    else:
        print(json.dumps(JOBS[sys.argv[1]](Path(sys.argv[2]), rows_of(Path(sys.argv[3])), int(sys.argv[4]))))
