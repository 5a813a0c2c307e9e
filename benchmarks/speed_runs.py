"""The speed benchmark's measurements. Each is a fresh process, and is made once however many rows cite it."""

from __future__ import annotations

import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from aeq_bench_dataset.files.writing import json_lines

from .speed_replies import TIMES, Row, rows_of, spread, unrepeated

ROOT = Path(__file__).parent.parent
THREAD_LIMITS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
BOTH, AUDIO = ("text", "audio"), ("audio",)


@dataclass(frozen=True)
class Process:
    seconds: float  # start-up included
    gigabytes: float  # peak resident memory
    output: str
    errors: str


@dataclass(frozen=True)
class Scoring:
    seconds: float
    gigabytes: float
    computed: int  # hearings, transcripts and verdicts written to the cache
    items: dict[str, Row]


class Runs:
    def __init__(
        self, folder: Path, scratch: Path, count: int, sample: int, base: int, threads: int | None
    ) -> None:
        self._folder, self._scratch, self._base = folder, scratch, min(base, count)
        available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self.cores = threads or available
        self._environment = {name: value for name, value in os.environ.items() if name not in THREAD_LIMITS}
        self._environment |= dict.fromkeys(THREAD_LIMITS, str(threads)) if threads else {}
        self._environment |= {"AEQ_DEVICE": "cpu", "AEQ_PRECISION": "int8"}
        self._scorings: dict[str, Scoring] = {}
        self._jobs: dict[str, Row] = {}
        self.python("-m", "benchmarks.speed_jobs", "prepare", str(folder))
        self.replies = self._located("replies.jsonl")[:count]
        self.sample = spread(self.replies, sample)

    def spoken(self, keys: tuple[str, ...]) -> Scoring:
        return self._score("+".join(keys), self.replies, keys)

    def again(self, *, changed: bool) -> Scoring:
        """With the cache that scoring text and audio left."""
        replies = list(self.replies)
        self.spoken(BOTH)
        if changed:
            other = self._located("many.jsonl")[0]
            replies[0] = {**replies[0], "text": other["text"], "audio": other["audio"]}
        return self._score(f"again-{changed}", replies, BOTH, cache="+".join(BOTH))

    def in_float32(self, keys: tuple[str, ...]) -> Scoring:
        replies = spread(self.replies, 2 * len(self.sample))
        return self._score("float32-" + "+".join(keys), replies, keys, precision="float32")

    def short(self, *, many: bool) -> Scoring:
        replies = self._located("many.jsonl")[: TIMES * self._base]
        if not many:
            replies = [reply for reply in replies if reply["id"].endswith("_0")]
        return self._score(f"short-{many}", replies, BOTH, instances="many-instances.jsonl")

    def job(self, name: str) -> Row:
        """One of `speed_jobs.JOBS`: the text jobs on every reply, the peers on the sample."""
        if name not in self._jobs:
            replies = self._written(name, self.replies if name.startswith("text") else self.sample)
            done = self.python(
                "-m", "benchmarks.speed_jobs", name, str(self._folder), replies, str(self.cores)
            )
            self._jobs[name] = json.loads(done.output.splitlines()[-1])
            print(f"{name}: {self._jobs[name]['seconds']:.1f} s", file=sys.stderr)
        return self._jobs[name]

    def python(self, *arguments: str, **environment: str) -> Process:
        with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
            start = time.perf_counter()
            child = subprocess.Popen(
                [sys.executable, *arguments],
                cwd=ROOT,
                env=self._environment | environment,
                stdout=output,
                stderr=errors,
            )
            _, status, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - start
            child.returncode = os.waitstatus_to_exitcode(status)
            output.seek(0)
            errors.seek(0)
            if child.returncode:
                raise SystemExit(f"python {' '.join(arguments)} failed:\n{errors.read()}")
            unit = 1 if sys.platform == "darwin" else 1024
            return Process(seconds, usage.ru_maxrss * unit / 1e9, output.read(), errors.read())

    def _score(
        self,
        name: str,
        replies: list[Row],
        keys: tuple[str, ...],
        *,
        instances: str = "instances.jsonl",
        cache: str | None = None,
        precision: str = "int8",
    ) -> Scoring:
        if name not in self._scorings:
            ids = {reply["id"] for reply in replies}
            data = self._written(
                f"{name}-data", [row for row in rows_of(self._folder / instances) if row["id"] in ids]
            )
            given = self._written(name, [{key: reply[key] for key in ("id", *keys)} for reply in replies])
            out, store = self._scratch / name, self._scratch / f"{cache or name}-cache"
            before = _writes(store)
            command = ("-m", "aeq_metric", "score", given, "--data", data, "--out", str(out))
            done = self.python(*command, AEQ_CACHE=str(store), AEQ_PRECISION=precision)
            items = {item["id"]: item for item in rows_of(out / "items.jsonl")}
            self._scorings[name] = Scoring(done.seconds, done.gigabytes, _writes(store) - before, items)
            print(f"{name}: {done.seconds:.1f} s, {done.gigabytes:.2f} GB", file=sys.stderr)
        return self._scorings[name]

    def _located(self, name: str) -> list[Row]:
        rows = unrepeated(rows_of(self._folder / name))
        return [{**row, "audio": str(self._folder / row["audio"])} for row in rows]

    def _written(self, name: str, rows: list[Row]) -> str:
        path = self._scratch / f"{name}.jsonl"
        path.write_text(json_lines(rows), encoding="utf-8")
        return str(path)


def _writes(cache: Path) -> int:
    """SQLite gives a replaced row a new number too, so this counts what was computed twice."""
    total = 0
    for path in cache.glob("*.sqlite"):
        with closing(sqlite3.connect(path)) as connection:
            total += connection.execute("SELECT max(rowid) FROM verdicts").fetchone()[0] or 0
    return total
