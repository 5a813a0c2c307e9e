"""A real small model behind a real server: SmolLM2-135M-Instruct under `transformers serve`."""

import re
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress

import numpy as np
import psutil
import pytest

import aeq_metric
from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.files.audio import Clip
from aeq_metric.backends import connect
from aeq_metric.backends.protocol import Connection, Message, Request
from aeq_metric.judges.choice import JudgeOptions, choose_judge
from aeq_metric.runtime.cache import Cache

REPO = "HuggingFaceTB/SmolLM2-135M-Instruct"
SPEC = f"openai:{REPO}"
START_SECONDS = 600


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    log = tmp_path_factory.mktemp("serve") / "log"
    where = ["--host", "127.0.0.1", "--port", str(port), "--device", "cpu", "--dtype", "float32"]
    with log.open("wb") as output:
        command = [sys.executable, "-m", "transformers.cli.transformers", "serve", REPO, *where]
        server = psutil.Popen(command, stdout=output, stderr=subprocess.STDOUT)
    try:
        deadline = time.monotonic() + START_SECONDS
        while not _is_up(port):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.5)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        with suppress(psutil.NoSuchProcess):
            for process in [*server.children(recursive=True), server]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        server.wait()


def _is_up(port):
    with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health", timeout=5):
        return True
    return False


def ask(url, *parts, spec=SPEC, stream=None):
    model = connect(spec, Connection(url, timeout=START_SECONDS, stream=stream))
    ((_, answer),) = model.answer([Request((Message("user", parts),), max_tokens=16)])
    return answer


def test_it_answers_the_same_streamed_and_whole(url):
    whole = ask(url, "What is the capital of France?")
    assert "Paris" in whole.text
    assert whole.prompt_tokens > 0
    assert ask(url, "What is the capital of France?", stream=True) == whole


def test_a_wrong_model_stops_with_the_servers_reason(url):
    with pytest.raises(InputError, match="pinned to"):
        ask(url, "Hi", spec="openai:another")


def test_a_server_that_drops_the_audio_without_a_word_is_caught(url):
    with pytest.raises(InputError, match="dropped the audio"):
        ask(url, "How does this sound?", Clip.from_array(np.sin(np.arange(16_000) / 10), 16_000))


def test_a_poor_judges_answers_are_counted_as_unscored_and_never_as_numbers(url):
    options = JudgeOptions((SPEC,), connection=Connection(url, timeout=START_SECONDS), max_tokens=48)
    result = aeq_metric.score(
        ["That is maddening. Shall I look for a bus?"],
        [{"id": "late", "text": "The train is late again.", "emotion": "angry"}],
        judge=choose_judge(options, Cache(None)),
    )
    (item,) = result.items
    assert item.content is None
    assert (item.valid, item.invalid_reason) == (None, None)
    # The low limit only saves time: there was no verdict in what it wrote.
    assert not re.search(r"validity: \w", item.raw_answers["validity"])
    assert (result.summary.n_unscored, result.summary.overall, result.summary.complete) == (1, None, False)
    assert result.summary.usage.completion_tokens > 0
