"""How near `aeq run` and `aeq score` come to the rate that a server's latency allows, how true the recorded
latency is, and how many paid answers a kill loses.

python -m benchmarks.concurrency
"""

from __future__ import annotations

import argparse
import base64
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import numpy as np
from websockets import ConnectionClosed
from websockets.sync.server import ServerConnection, serve

from aeq_bench_dataset.files.audio import SPEECH_RATE, pcm_wav, to_array
from aeq_bench_dataset.instance import TONES
from aeq_bench_dataset.sources import open_data

HUM = (np.sin(np.arange(10 * 24_000) / 20) / 4).astype(np.float32)
SPEECH = base64.b64encode(pcm_wav(HUM, 24_000))
# The same ten seconds, as a socket's events.
DELTAS = [
    json.dumps({"type": "response.output_audio.delta", "delta": base64.b64encode(piece.tobytes()).decode()})
    for piece in np.split((HUM * 2**15).astype("<i2"), 20)
]


class SlowServer(ThreadingHTTPServer):
    """Speaks for ten seconds when asked to, and otherwise gives a judge's first choice on each line."""

    request_queue_size = 128

    def __init__(self, latency: float) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.latency = latency
        self.clear()

    def clear(self) -> None:
        self.starts: list[float] = []
        self.spans: list[tuple[float, float]] = []

    def handle_error(self, *_: object) -> None:
        """A killed client hangs up."""


def converse(server: SlowServer, socket: ServerConnection) -> None:
    """A Realtime session on the server's clock, with the speech spread over its latency."""
    with suppress(ConnectionClosed):
        socket.send('{"type": "session.created"}')
        for message in socket:
            kind = json.loads(message)["type"]
            if kind == "session.update":
                socket.send('{"type": "session.updated"}')
            elif kind == "response.create":
                server.starts.append(start := time.monotonic())
                for at, delta in enumerate(DELTAS, 1):
                    time.sleep(max(0.0, start + server.latency * at / len(DELTAS) - time.monotonic()))
                    socket.send(delta)
                socket.send('{"type": "response.done", "response": {"status": "completed"}}')
                server.spans.append((start, time.monotonic()))


class Handler(BaseHTTPRequestHandler):
    server: SlowServer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        self.server.starts.append(start := time.monotonic())
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        message: dict[str, object]
        if "audio" in body:
            message = {"audio": {"data": "SPEECH", "transcript": f"That is reply number {body['seed']}."}}
        else:
            lines = re.findall(r"^(.+): <one of: ([^,]+)", body["messages"][0]["content"], re.MULTILINE)
            message = {"content": "\n".join(f"{label}: {choice}" for label, choice in lines)}
        answer = json.dumps({"choices": [{"message": message, "finish_reason": "stop"}]}).encode()
        # Put in as bytes, since this server shares the processor with what it measures.
        answer = answer.replace(b"SPEECH", SPEECH)
        time.sleep(max(0.0, start + self.server.latency - time.monotonic()))
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)
        self.server.spans.append((start, time.monotonic()))

    def log_message(self, *_: object) -> None:
        pass


def write_instances(folder: Path, count: int) -> Path:
    """The sample's clips over and over, under contexts that differ so that no question is asked twice."""
    sample = open_data("sample").instances
    # As WAV, like the clips of emov and crema.
    for at, one in enumerate(sample):
        (folder / f"{at}.wav").write_bytes(pcm_wav(to_array(one.audio), SPEECH_RATE))
    rows = []
    for at in range(count):
        one, group = sample[at % len(sample)], at // len(TONES)
        clip = f"{at % len(sample)}.wav"
        scene = {"text": one.text, "emotion": one.emotion, "context": f"{one.context} Day {group}."}
        rows.append(json.dumps({"id": str(at), "group": str(group), "audio": clip, **scene}))
    (folder / "instances.jsonl").write_text("\n".join(rows), encoding="utf-8")
    return folder / "instances.jsonl"


def rows_in(run: Path) -> list[dict[str, Any]]:
    """Without a last line that a kill tore."""
    return [json.loads(line) for line in (run / "replies.jsonl").read_bytes().split(b"\n")[:-1]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=436)
    parser.add_argument("--concurrency", type=int, default=8)
    parser.add_argument("--latency", type=float, default=0.5, help="in seconds")
    parser.add_argument("--kills", type=int, default=5)
    options = parser.parse_args()

    with (
        SlowServer(options.latency) as server,
        serve(partial(converse, server), "127.0.0.1", 0, compression=None) as sockets,
        tempfile.TemporaryDirectory() as scratch,
    ):
        for one in (server, sockets):
            threading.Thread(target=one.serve_forever, daemon=True).start()
        folder = Path(scratch)
        data = write_instances(folder, options.items)
        environment = {**os.environ, "AEQ_CACHE": str(folder / "cache"), "OPENAI_API_KEY": ""}

        def started(command: str) -> subprocess.Popen[bytes]:
            server.clear()
            port = (sockets if "realtime:" in command else server).socket.getsockname()[1]
            where = f"--base-url http://127.0.0.1:{port}/v1 --concurrency {options.concurrency}"
            arguments = [
                sys.executable,
                "-m",
                "aeq_metric",
                *f"{command} {where}".split(),
                "--data",
                str(data),
            ]
            return subprocess.Popen(arguments, cwd=folder, env=environment, stdout=subprocess.DEVNULL)

        def rate(command: str) -> str:
            if started(command).wait():
                sys.exit(f"aeq {command} failed")
            asking = max(end for _, end in server.spans) - min(begin for begin, _ in server.spans)
            ideal = len(server.spans) * options.latency / options.concurrency
            return f"{len(server.spans):,} | {ideal / asking:.0%}"

        def lost(command: str, run: Path, seconds: float) -> int:
            with started(command) as process:
                while not server.spans and process.poll() is None:
                    time.sleep(0.05)
                time.sleep(seconds)
                process.kill()
            time.sleep(2 * options.latency)
            return len(server.starts) - len(rows_in(run))

        print(
            "| command | requests | of the ideal rate | latency's error: median, 95th, most | most lost to a kill |"
        )
        print("|---|---|---|---|---|")
        moments = random.Random(0)
        for kind in ("openai", "realtime"):
            command = f"run --model {kind}:slow --voice any --out {kind}"
            reached = rate(command)
            errors = [abs(row["latency"]["total"] - options.latency) for row in rows_in(folder / kind)]
            error = ", ".join(f"{1000 * one:.0f}" for one in np.percentile(errors, (50, 95, 100)))
            losses = [
                lost(f"{command}{at}", folder / f"{kind}{at}", moments.uniform(0, 3 * options.latency))
                for at in range(options.kills)
            ]
            print(
                f"| `aeq run`, `{kind}:` | {reached} | {error} ms | {max(losses, default='')} |", flush=True
            )
        # Without their audio, since listening to it is this machine's work and not the server's.
        words = [json.dumps({"id": row["id"], "text": row["text"]}) for row in rows_in(folder / "openai")]
        (folder / "words.jsonl").write_text("\n".join(words), encoding="utf-8")
        print(f"| `aeq score` | {rate('score words.jsonl --judge openai:slow --out result')} | | |")
        server.shutdown()


if __name__ == "__main__":
    main()
