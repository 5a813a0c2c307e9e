"""`aeq run` on a few short clips of one's own."""

import numpy as np
from command_line import aeq, read_lines, write_lines

from aeq_bench_dataset.files.audio import pcm_wav

HERTZ, SECONDS = 300, 0.4
HISTORY = [
    {"role": "system", "content": "You work for a railway."},
    {"role": "user", "content": "Is my train on time?", "audio": "user.wav"},
    {"role": "assistant", "content": "It is cancelled."},
]


def collect(folder, model, *more, server=None, count=1, **columns):
    """What the command did, and the replies that are on disk."""
    hum = 0.3 * np.sin(2 * np.pi * HERTZ * np.arange(round(SECONDS * 16_000)) / 16_000)
    (folder / "user.wav").write_bytes(pcm_wav(hum, 16_000))
    row = {"text": "The secret words.", "context": "At the station.", "audio": "user.wav", **columns}
    data = write_lines(folder / "data.jsonl", [{"id": f"n{at}", **row} for at in range(count)])
    where = ("--base-url", server.url) if server else ()
    ran = aeq("run", "--model", model, "--data", data, "--out", folder / "run", *where, *more)
    replies = folder / "run" / "replies.jsonl"
    return ran, read_lines(replies) if replies.exists() else []
