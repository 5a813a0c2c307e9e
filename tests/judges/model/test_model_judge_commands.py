"""`aeq run` and `aeq score` with served models, as a user runs them."""

import json
import os
import re
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from command_line import untimed
from fake_servers import (
    MODEL,
    VOICE,
    WORDS,
    DashScope,
    OpenAI,
    Refusal,
    Vllm,
    clips_in,
    text_in,
    verdict,
)

from aeq_metric import demo

KEY = "sk-test-5f2c9a7e1b"
SPEC = f"openai:{MODEL}"
SPOKEN = Path(demo.__file__).parent / "attentive"
SOME = ["--data", "sample", "--limit", "8"]
# Validity, content and tone for each of 8 replies, and discrimination for their 2 groups.
TEXT_CALLS = 26


@pytest.fixture(autouse=True)
def _in_a_folder_with_a_key(tmp_path, empty_cache, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)


@pytest.fixture
def written(tmp_path):
    """Replies without audio."""
    rows = [json.dumps({"id": row["id"], "text": row["text"]}) for row in lines_of(SPOKEN / "replies.jsonl")]
    (tmp_path / "written.jsonl").write_text("\n".join(rows))
    return "written.jsonl"


def started(server, *arguments):
    command = [sys.executable, "-m", "aeq_metric", *arguments, *SOME, "--base-url", server.url]
    environment = {**os.environ, "OPENAI_BASE_URL": server.url}
    return subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def aeq(server, *arguments, status=0):
    with started(server, *arguments) as process:
        output = process.stdout.read()
    assert process.returncode == status, output
    assert "Traceback" not in output
    assert KEY not in output
    return " ".join(output.split())


def killed_at(count, server, *arguments):
    """Kill the command while it waits for its answer after `count` of them."""
    reply, waiting = server.reply, threading.Event()

    def stalling(body):
        if len(server.answered) < count:
            return reply(body)
        waiting.set()
        server.closing.wait()

    server.reply = stalling
    with started(server, *arguments, "--concurrency", "1") as process:
        while process.poll() is None and not waiting.wait(0.2):
            pass
        process.kill()
    assert waiting.is_set()
    server.reply = reply


def lines_of(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def files_in(folder):
    return {file.relative_to(folder): untimed(file) for file in folder.rglob("*") if file.is_file()}


def test_a_speaking_model_is_run_through_faults_and_told_nothing_of_the_tone(tmp_path):
    faults = ["cut", Refusal(429, "Slow down", headers={"Retry-After": "0"}), Refusal(500, KEY), "drop"]
    with DashScope(key=KEY, faults=faults) as server:
        aeq(server, "run", "--model", SPEC, "--dialect", "dashscope", "--voice", VOICE, "--out", "run")
    replies = lines_of(tmp_path / "run" / "replies.jsonl")
    assert [reply["text"] for reply in replies] == [WORDS] * 8
    assert all((tmp_path / "run" / reply["audio"]).is_file() for reply in replies)
    assert len(server.requests) == 8 + len(faults)
    assert all(len(clips_in(body)) == 1 for body in server.requests)
    assert len({text_in(body) for body in server.requests}) == 2
    assert not any(KEY.encode() in content for content in files_in(tmp_path).values())


def test_a_wrong_key_stops_either_command_with_the_servers_reason(written):
    with OpenAI(key="another") as server:
        for arguments in (
            ["run", "--model", SPEC, "--out", "run"],
            ["score", written, "--judge", SPEC, "--out", "r"],
        ):
            assert "Incorrect API key provided" in aeq(server, *arguments, "--concurrency", "1", status=2)
    assert len(server.requests) == 2


def test_a_killed_run_asks_only_for_the_missing_replies(tmp_path):
    with Vllm(lambda body: f"Seed {body['seed']}") as server:
        killed_at(3, server, "run", "--model", SPEC, "--out", "resumed")
        aeq(server, "run", "--model", SPEC, "--out", "resumed", "--concurrency", "1")
        assert len(server.answered) == 8
        aeq(server, "run", "--model", SPEC, "--out", "whole", "--concurrency", "1")
    assert files_in(tmp_path / "resumed") == files_in(tmp_path / "whole")


def test_a_killed_score_pays_only_for_what_is_missing_and_ends_the_same(written, tmp_path, monkeypatch):
    command = ["score", written, "--judge", SPEC, "--name", "mine", "--out"]
    with Vllm(verdict) as server:
        killed_at(11, server, *command, "resumed")
        assert f"{TEXT_CALLS - 11} calls to make" in aeq(server, *command, "resumed", "--dry-run")
        assert "11 verdicts reused" in aeq(server, *command, "resumed")
        assert json.loads((tmp_path / "resumed/summary.json").read_bytes())["usage"]["reused_verdicts"] == 11
        assert len(server.answered) == TEXT_CALLS
        monkeypatch.setenv("AEQ_CACHE", str(tmp_path / "another-cache"))
        aeq(server, *command, "whole")
    assert files_in(tmp_path / "resumed") == files_in(tmp_path / "whole")


def test_a_dry_run_counts_the_calls_and_audio_of_the_real_one_which_names_no_system(tmp_path):
    command = ["score", SPOKEN, "--judge", SPEC, "--paper", "--name", "secret-system", "--out", "result"]
    with Vllm(verdict, key=KEY) as server:
        forecast = re.search(r"(\d+) calls to make, with (\d+) seconds", aeq(server, *command, "--dry-run"))
        assert not server.requests
        aeq(server, *command)
    seconds = sum(len(samples) / rate for body in server.requests for samples, rate in clips_in(body))
    assert (int(forecast[1]), int(forecast[2])) == (len(server.requests), pytest.approx(seconds, abs=0.6))
    summary = json.loads((tmp_path / "result" / "summary.json").read_text(encoding="utf-8"))
    assert summary["usage"]["prompt_tokens"] == sum(len(text_in(body)) // 4 for body in server.requests)
    assert (summary["overall"]["mean"], summary["tone"]["discrimination"], len(summary["paper"])) == (1, 6, 5)
    assert not any(re.search("secret-system|attentive", text_in(body)) for body in server.requests)
    assert not any(KEY.encode() in content for content in files_in(tmp_path).values())


def test_a_judges_failures_are_counted_never_scored_and_mended_by_a_rerun(written, tmp_path):
    def reply(body):
        return (
            "emotion: 11/10"
            if "specificity" in text_in(body) and '"angry"' in text_in(body)
            else verdict(body)
        )

    command = ["score", written, "--judge", SPEC, "--out", "result"]
    with Vllm(reply, faults=[Refusal(500, f"Failed for {KEY}")]) as server:
        aeq(server, *command, "--retries", "0", "--concurrency", "1", status=1)
        items = lines_of(tmp_path / "result" / "items.jsonl")
        assert items[0]["valid"] is None
        angry = [item for item in items[1:] if item["emotion"] == "angry"]
        assert angry
        assert all(item["content"] is None and "11/10" in item["raw_answers"]["content"] for item in angry)
        summary = json.loads((tmp_path / "result" / "summary.json").read_text(encoding="utf-8"))
        assert (summary["content"]["mean"], summary["content"]["n"]) == (1, 7 - len(angry))
        assert not any(KEY.encode() in content for content in files_in(tmp_path).values())
        server.reply = verdict
        aeq(server, *command)
    assert len(server.answered) == TEXT_CALLS + 2 * len(angry)


def test_a_panels_disagreement_is_in_the_summary(written, tmp_path):
    with Vllm(verdict) as kind, Vllm(lambda body: verdict(body, emotion="Poor", strategy="Poor")) as harsh:
        aeq(kind, "score", written, "--judge", SPEC, "--judge", f"{SPEC},url={harsh.url}", "--out", "result")
    panel = json.loads((tmp_path / "result" / "summary.json").read_text(encoding="utf-8"))["panel"]["content"]
    assert ([judge["mean"] for judge in panel["means"].values()], panel["split"]) == ([1, 0.5], 8)
