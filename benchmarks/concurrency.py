"""How near `aeq run` and `aeq score` come to the rate that a server's latency allows.

python -m benchmarks.concurrency
"""

from __future__ import annotations

import argparse
import base64
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np

from aeq_bench_dataset.files.audio import SPEECH_RATE, pcm_wav, to_array
from aeq_bench_dataset.instance import TONES
from aeq_bench_dataset.sources import open_data

TARGET = 0.85
HUM = (np.sin(np.arange(10 * 24_000) / 20) / 4).astype(np.float32)
SPEECH = base64.b64encode(pcm_wav(HUM, 24_000))


class SlowServer(ThreadingHTTPServer):
    """Speaks for ten seconds when asked to, and otherwise gives a judge's first choice on each line."""

    request_queue_size = 128

    def __init__(self, latency: float) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.latency = latency
        self.spans: list[tuple[float, float]] = []


class Handler(BaseHTTPRequestHandler):
    server: SlowServer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        start = time.monotonic()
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=436)
    parser.add_argument("--concurrency", type=int, default=16)
    parser.add_argument("--latency", type=float, default=0.5, help="in seconds")
    options = parser.parse_args()

    with SlowServer(options.latency) as server, tempfile.TemporaryDirectory() as scratch:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        folder = Path(scratch)
        shared = [
            *("--data", str(write_instances(folder, options.items))),
            *("--base-url", f"http://127.0.0.1:{server.server_port}/v1"),
            *("--concurrency", str(options.concurrency)),
        ]
        environment = {**os.environ, "AEQ_CACHE": str(folder / "cache"), "OPENAI_API_KEY": ""}

        def measure(*arguments: str) -> float:
            server.spans.clear()
            start = time.monotonic()
            command = [sys.executable, "-m", "aeq_metric", *arguments, *shared]
            subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, check=True)
            whole = time.monotonic() - start
            asking = max(end for _, end in server.spans) - min(begin for begin, _ in server.spans)
            ideal = len(server.spans) * options.latency / options.concurrency
            print(
                f"| `aeq {arguments[0]}` | {len(server.spans):,} | {ideal:.1f} s "
                f"| {asking:.1f} s ({ideal / asking:.0%}) | {whole:.1f} s ({ideal / whole:.0%}) |"
            )
            return ideal / asking

        print("| command | requests | ideal | first request to last answer | whole command |")
        print("|---|---|---|---|---|")
        shares = [measure("run", "--model", "openai:slow", "--voice", "any", "--out", "run")]
        # Without their audio, since listening to it is this machine's work and not the server's.
        rows = map(json.loads, (folder / "run" / "replies.jsonl").read_text(encoding="utf-8").splitlines())
        words = [json.dumps({"id": row["id"], "text": row["text"]}) for row in rows]
        (folder / "words.jsonl").write_text("\n".join(words), encoding="utf-8")
        shares.append(measure("score", "words.jsonl", "--judge", "openai:slow", "--out", "result"))
        server.shutdown()
    if min(shares) < TARGET:
        sys.exit(f"below the target of {TARGET:.0%} of the ideal rate")


if __name__ == "__main__":
    main()
