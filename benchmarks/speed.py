"""How fast the embedded judge scores spoken replies, beside a stock Whisper that only transcribes them.

It needs piper-tts, Linux or macOS, and an otherwise idle machine.
"""

from __future__ import annotations

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from aeq_bench_dataset.files.audio import Clip
from aeq_bench_dataset.files.writing import cache_folder, json_lines, write_whole
from aeq_bench_dataset.instance import Instance
from aeq_bench_dataset.sources import open_data
from aeq_metric import results
from aeq_metric.collect.piper import DEFAULT_VOICE, Piper
from aeq_metric.listening.mismatch import word_error_rate
from aeq_metric.listening.whisper.checkpoint import REPO, REVISION

Reply = dict[str, str]
# The stock pipeline is slow, so it is timed on so many of the replies.
STOCK_REPLIES = 16
# With it a reply lasts as long as an assistant's does, and the yardstick cannot reuse its reading.
CLOSING = (
    "Take your time with it, and tell me what you would like to do next. I can help with any part of that."
)


@dataclass(frozen=True)
class Run:
    seconds: float
    gigabytes: float
    result: results.Result


def spoken(instances: Sequence[Instance], folder: Path) -> list[Reply]:
    """Each instance's reference and `CLOSING` in Piper's voice. No two are alike, so the cache saves no work."""
    piper, replies = Piper(DEFAULT_VOICE), []
    for instance in instances:
        path = folder / f"{instance.id}.wav"
        text = f"{instance.reference} {CLOSING}"
        if not path.exists() and (clip := piper.say(text)):
            write_whole(path, clip.read())
        replies.append({"id": instance.id, "text": text, "audio": str(path.absolute())})
    return replies


def timed(replies: Sequence[Reply], data: str, folder: Path) -> Run:
    """`aeq score` in a process of its own, start-up included, with the cache that is in `folder`."""
    write_whole(folder / "replies.jsonl", json_lines(replies))
    command = [sys.executable, "-m", "aeq_metric", "score", str(folder / "replies.jsonl"), "--subset"]
    command += ["--data", data, "--out", str(folder / "result")]
    environment = {**os.environ, "AEQ_CACHE": str(folder / "cache")}
    start = time.perf_counter()
    child = os.posix_spawn(sys.executable, command, environment, file_actions=[(os.POSIX_SPAWN_DUP2, 2, 1)])
    _, status, usage = os.wait4(child, 0)
    seconds = time.perf_counter() - start
    if status:
        raise SystemExit("aeq score failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Run(seconds, peak / 1e9, results.load(folder / "result"))


def stock_rate(replies: Sequence[Reply]) -> float:
    """Replies a second of transformers' pipeline with one beam, once it is loaded and warm."""
    from transformers import pipeline

    recognise = pipeline("automatic-speech-recognition", REPO, revision=REVISION, device="cpu")
    clips = [Clip.of(reply["audio"]).samples() for reply in replies]
    recognise(clips[0], generate_kwargs={"num_beams": 1})
    start = time.perf_counter()
    for samples in clips:
        recognise(samples, generate_kwargs={"num_beams": 1})
    return len(clips) / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("--replies", type=int, default=436, help="score only the first so many")
    count = max(1, parser.parse_args().replies)
    instances = open_data("crema", audio=False).instances[:count]
    # A child's peak memory starts from its parent's, so no model is loaded here before the timed runs.
    with ProcessPoolExecutor(1) as pool:
        replies = pool.submit(spoken, instances, cache_folder() / "speed").result()

    def only(key: str) -> list[Reply]:
        return [{"id": reply["id"], key: reply[key]} for reply in replies]

    with tempfile.TemporaryDirectory() as scratch:
        runs = {
            "text only": timed(only("text"), "crema", Path(scratch, "text")),
            "text and audio": timed(replies, "crema", Path(scratch, "both")),
            "the same again": timed(replies, "crema", Path(scratch, "both")),
            "audio only": timed(only("audio"), "crema", Path(scratch, "audio")),
        }
    stock = stock_rate(replies[:: max(1, len(replies) // STOCK_REPLIES)])
    heard = runs["audio only"].result.by_id
    errors = fmean(word_error_rate(reply["text"], heard[reply["id"]].reply or "") for reply in replies)
    length = fmean(Clip.of(reply["audio"]).seconds for reply in replies)
    print(f"{len(replies)} replies of {length:.1f} s on average; word error rate {errors:.1%}.\n")
    print("| work | time | replies a second | peak memory |\n|---|---|---|---|")
    for name, run in runs.items():
        print(f"| {name} | {run.seconds:.0f} s | {len(replies) / run.seconds:.2f} | {run.gigabytes:.2f} GB |")
    print(f"| stock Whisper, transcription alone | | {stock:.2f} | |")


if __name__ == "__main__":
    main()
