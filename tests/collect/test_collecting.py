"""`aeq run` with functions that stream, with hosted services' ways, and with earlier turns."""

import json
import threading
import time

import numpy as np
import pytest
import systems
from collecting import HISTORY, collect
from command_line import aeq, read_lines, write_lines
from fake_servers import MODEL, VOICE, WORDS, DashScope, Flood, Gemini, OpenAI, Refusal, Vllm, VllmOmni
from scripted_judge import ScriptedJudge

import aeq_metric
from aeq_bench_dataset.files.audio import Clip
from aeq_bench_dataset.sources import open_data
from aeq_metric import results
from aeq_metric.backends import connect, limits, retries
from aeq_metric.backends.dialects import DIALECTS, body_of, dialect_for
from aeq_metric.backends.protocol import Connection, Message, Request
from aeq_metric.collect.cascade import Cascade
from aeq_metric.collect.protocol import Sampling
from aeq_metric.replies import read_replies
from aeq_metric.report.summary import show_result
from aeq_metric.runtime.concurrency import as_finished

SPEC = f"openai:{MODEL}"
QUOTA = {"message": "You exceeded your current quota.", "type": "insufficient_quota"}
NO_CREDIT = (429, {"error": {**QUOTA, "code": "credit_balance_exhausted"}})


@pytest.fixture(autouse=True)
def _no_key_and_short_waits(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setattr(retries, "FIRST_WAIT", 0.001)


def choice(finish_reason, **message):
    return 200, {"choices": [{"message": message, "finish_reason": finish_reason}]}


@pytest.mark.parametrize("at_once", [None, 3])
@pytest.mark.parametrize("name", ["streaming", "streaming_async", "whole_async"])
def test_a_function_may_be_async_or_stream_and_overlaps_only_on_request(name, at_once, tmp_path):
    systems.calls["most"] = 0
    more = ("--concurrency", at_once) if at_once else ()
    ran, rows = collect(tmp_path, f"python:systems:{name}", *more, count=4 if at_once else 2)
    assert ran.status == 0, ran.err
    assert 1 < systems.calls["most"] <= at_once if at_once else systems.calls["most"] == 1
    for row in rows:
        assert (row["text"], row["concurrency"], row["usage"]) == ("Oh no.", at_once or 1, None)
        assert np.array_equal(Clip(tmp_path / "run" / row["audio"]).samples(), np.repeat([0.25, -0.5], 6400))
        first, total = row["latency"].values()
        assert total >= 0.15
        assert first is None if name == "whole_async" else 0.035 <= first <= total - 0.11


def test_a_plain_function_still_gets_one_call_at_a_time(tmp_path):
    ran, (row,) = collect(tmp_path, "python:systems:chatty", "--concurrency", 4)
    assert (row["concurrency"], "one call at a time" in ran.err) == (1, True)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("breaks_off", "the pipeline died"),
        ("hangs", "--timeout 0.1"),
        ("bare_samples", "sampling_rate"),
        ("never_stops", "over the limit"),
        ("hums_for_ever", "over the limit"),
    ],
)
def test_a_stream_that_does_not_end_well_is_a_failure(name, cause, tmp_path):
    ran, rows = collect(tmp_path, f"python:systems:{name}", "--timeout", 0.1)
    assert (ran.status, rows, cause in ran.err) == (1, [], True)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (choice("error", content="I am so"), "finish reason 'error'"),
        (choice("abort", content="I am so"), "finish reason 'abort'"),
        (choice(None, content=""), "empty answer with no finish reason"),
        (choice("stop", content=None, reasoning_content="Oh no."), "reasoning_content"),
        (choice("length", content="", reasoning="The user"), "used up --max-tokens"),
        (choice("tool_calls", content=None), "called a tool"),
        (choice("stop", content="One moment.", tool_calls=[{"function": {"name": "look"}}]), "a tool (look)"),
        (choice("stop", content="One moment.", function_call={"name": "look"}), "a tool (look)"),
        (choice("stop", content='One moment. <tool_call>{"name": "look"}</tool_call>'), "called a tool"),
        (Flood(200, "application/json", b"a"), "over the limit"),
        (Flood(500, "application/json", b"a"), "over the limit"),
        (
            Flood(200, "text/event-stream", b'data: {"choices": [{"delta": {"content": "a"}}]}\n\n'),
            "over the limit",
        ),
        ("trickle", "timed out"),
    ],
)
def test_what_only_looks_like_a_reply_is_a_failure_to_resume(fault, cause, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MOST_BYTES", 2**17)
    with Vllm(faults=[fault]) as server:
        timeout = 0.5 if fault == "trickle" else 60
        ran, rows = collect(tmp_path, SPEC, "--retries", 0, "--timeout", timeout, server=server)
        assert (ran.status, rows, cause in ran.err) == (1, [], True), ran.err
        ran, rows = collect(tmp_path, SPEC, server=server)
    assert (ran.status, [row["text"] for row in rows]) == (0, [WORDS])


def test_a_model_that_chose_to_say_nothing_has_replied(tmp_path):
    with Vllm(faults=[choice("stop", content="")]) as server:
        ran, (row,) = collect(tmp_path, SPEC, server=server)
    assert (ran.status, row["text"]) == (0, "")


def test_a_reply_without_the_speech_asked_for_is_a_failure_also_after_spoken_ones(tmp_path):
    with OpenAI(faults=[None, choice("stop", content=WORDS)]) as server:
        ran, rows = collect(tmp_path, SPEC, "--voice", VOICE, "--concurrency", 1, server=server, count=3)
    assert (ran.status, ["audio" in row for row in rows], "without speech" in ran.err) == (
        1,
        [True] * 2,
        True,
    )


def test_no_credit_ends_the_run_at_once_and_the_answers_in_flight_are_kept(tmp_path):
    all_sent, turn = threading.Barrier(4, timeout=60), iter(range(100))

    def reply(body):
        all_sent.wait()
        if next(turn) == 0:
            raise Refusal(429, "No credit.", "credit_balance_exhausted")
        time.sleep(0.5)
        return WORDS

    with Vllm(reply) as server:
        ran, rows = collect(tmp_path, SPEC, "--concurrency", 4, server=server, count=12)
    assert (ran.status, "credit" in ran.err, len(server.requests), len(rows)) == (2, True, 4, 3)


def test_no_more_work_is_unsaved_than_may_run_at_once():
    begun = []
    for saved, _ in enumerate(as_finished(begun.append, range(12), 4)):
        time.sleep(0.005)
        assert len(begun) - saved <= 4


@pytest.mark.parametrize(
    ("server", "dialect", "status"),
    [
        (OpenAI(faults=[NO_CREDIT]), "openai", 2),
        (Vllm(faults=[(200, {"error": {"code": 402, "message": "Insufficient credits"}})]), "openrouter", 2),
        (DashScope(faults=[(429, {"error": {**QUOTA, "code": "insufficient_quota"}})]), "dashscope", 0),
        (DashScope(faults=[(400, {"error": {"code": "Arrearage", "message": "Denied."}})]), "dashscope", 2),
        (
            Gemini(faults=[Refusal(429, "You exceeded your current quota. Please retry in 0.01s.")]),
            "gemini",
            0,
        ),
    ],
)
def test_a_throttle_is_waited_out_and_an_empty_account_is_not(server, dialect, status, tmp_path):
    with server:
        ran, _ = collect(tmp_path, SPEC, "--dialect", dialect, server=server)
    assert (ran.status, len(server.requests)) == (status, 1 if status else 2)


def test_the_retries_of_a_throttled_request_outlast_a_minute(tmp_path, monkeypatch):
    waits = []
    monkeypatch.undo()
    monkeypatch.setattr(retries.tenacity, "sleep_using_event", lambda _: waits.append)
    with Vllm(faults=[Refusal(429, "Slow down")] * 5) as server:
        ran, _ = collect(tmp_path, SPEC, server=server)
    assert (ran.status, 60 < sum(waits) < 70) == (0, True)


@pytest.mark.parametrize(("dialect", "requests"), [("gemini", 1), ("generic", 2)])
def test_gemini_gets_no_seed_and_its_errors_are_unwrapped(dialect, requests, tmp_path):
    with Gemini() as server:
        ran, _ = collect(tmp_path, "openai:retired", "--dialect", dialect, server=server)
        assert "HTTP 404: The model `retired` does not exist; check" in ran.err
        assert collect(tmp_path, SPEC, "--dialect", dialect, server=server)[0].status == 0
    assert len(server.requests) == 1 + requests


def test_openrouters_real_error_is_shown(tmp_path):
    raw = json.dumps({"error": {"message": "Invalid voice 'bob'."}})
    body = {"error": {"message": "Provider returned error", "code": 400, "metadata": {"raw": raw}}}
    with OpenAI(faults=[(400, body)]) as server:
        ran, _ = collect(tmp_path, SPEC, server=server)
    assert (ran.status, "Invalid voice 'bob'; check --voice" in ran.err) == (2, True)


@pytest.mark.parametrize("host", ["openrouter.ai", "mine.services.ai.azure.com"])
def test_speech_has_room_at_every_host_of_openais_models(host):
    body = body_of(dialect_for(None, host), MODEL, Request((Message("user", ("Hi",)),), speak=True), VOICE)
    assert body.get("max_tokens", body.get("max_completion_tokens")) == 4096
    assert body.get("stream", False) == (host == "openrouter.ai")
    assert dialect_for(None, "generativelanguage.googleapis.com") == DIALECTS["gemini"]


@pytest.mark.parametrize(
    ("more", "sent"), [((), 0), (("--voice", VOICE), None), (("--voice", VOICE, "--temperature", 0), 0)]
)
def test_speech_is_sampled_at_the_services_own_temperature_unless_one_is_given(more, sent, tmp_path):
    with OpenAI() as server:
        collect(tmp_path, SPEC, *more, server=server)
    assert server.requests[0].get("temperature") == sent


def test_a_spoken_run_begun_at_temperature_0_resumes_at_it(tmp_path):
    with OpenAI(faults=[None, Refusal(500, "Oops")]) as server:
        options = ("--voice", VOICE, "--retries", 0)
        assert collect(tmp_path, SPEC, *options, "--temperature", 0, server=server, count=2)[0].status == 1
        ran, rows = collect(tmp_path, SPEC, *options, server=server, count=2)
    assert (ran.status, len(rows), [body["temperature"] for body in server.requests]) == (0, 2, [0] * 3)


def test_a_servers_own_options_are_sent_saved_and_part_of_what_is_resumed_or_cached(tmp_path):
    extra = {"chat_template_kwargs": {"enable_thinking": False}, "audio": {"format": "flac"}}
    with VllmOmni() as server:
        collect(tmp_path, SPEC, "--voice", VOICE, "--extra-body", json.dumps(extra), server=server)
        ran, _ = collect(tmp_path, SPEC, "--voice", VOICE, server=server)
    (body,) = server.requests
    assert body.items() >= {**extra, "audio": {"voice": VOICE, "format": "flac"}}.items()
    assert (ran.status, "extra_body was" in ran.err) == (2, True)
    assert len({connect(SPEC, Connection(server.url, extra_body=one)).revision for one in (None, extra)}) == 2


@pytest.mark.parametrize(
    ("model", "written", "cause"),
    [
        (SPEC, "{top_p: 1}", "JSON object"),
        (SPEC, "[1]", "JSON object"),
        (SPEC, '{"top_p": NaN}', "JSON object"),
        (SPEC, '{"messages": []}', "cannot set 'messages'"),
        (SPEC, '{"n": 2}', "cannot set 'n'"),
        ("python:systems:chatty", '{"top_p": 1}', "behind a server"),
    ],
)
def test_a_bad_extra_body_is_refused(model, written, cause, tmp_path):
    with Vllm() as server:
        ran, _ = collect(tmp_path, model, "--extra-body", written, server=server)
    assert (ran.status, cause in ran.err, server.requests) == (2, True, [])


@pytest.mark.parametrize("stream", ["--stream", "--no-stream"])
def test_the_wait_is_the_servers_without_retries_or_our_queue(stream, tmp_path):
    faults = [Refusal(429, "Slow down", headers={"Retry-After": "1"})]
    with Vllm(lambda body: time.sleep(0.05) or WORDS, faults=faults) as server:
        _, rows = collect(tmp_path, SPEC, stream, "--concurrency", 1, server=server, count=2)
    assert len(rows) == 2
    for row in rows:
        assert 0.05 <= row["latency"]["total"] < 1
        assert row["latency"]["first"] >= 0.05 if stream == "--stream" else row["latency"]["first"] is None
        assert (row["usage"]["completion_tokens"], row["concurrency"]) == (7, 1)


def scored(folder, name, measures):
    data = open_data(write_lines(folder / "data.jsonl", [{"id": at, "text": "Hi."} for at in range(21)]))
    path = write_lines(
        folder / f"{name}.jsonl", [{"id": at, "text": "Oh.", **measures(at)} for at in range(21)]
    )
    result = aeq_metric.score(
        read_replies(path, data), data, judge=ScriptedJudge(), stages=["content"], name=name
    )
    results.save(result, folder / name)
    return results.load(folder / name)


def test_latency_and_usage_are_summed_up_shown_and_never_scored(tmp_path, capsys):
    usage = {"prompt_tokens": 100, "completion_tokens": 2}
    slow = scored(
        tmp_path,
        "slow",
        lambda at: {"latency": {"first": at / 10, "total": at}, "usage": usage, "concurrency": 8},
    )
    quick = scored(tmp_path, "quick", lambda at: {"latency": {"first": None, "total": 1}, "concurrency": 1})
    foreign = scored(tmp_path, "foreign", lambda at: {"latency": "120 ms", "usage": {"prompt_tokens": -1}})
    assert slow.summary.overall == quick.summary.overall == foreign.summary.overall
    assert (foreign.summary.latency, foreign.summary.system_usage, quick.summary.latency.first) == (None,) * 3
    assert json.loads((tmp_path / "slow/summary.json").read_bytes())["latency"] == {
        "first": {"median": 1.0, "p95": 1.9, "n": 21},
        "total": {"median": 10.0, "p95": 19.0, "n": 21},
        "concurrency": [8],
    }
    assert read_lines(tmp_path / "slow/items.jsonl")[3]["latency"] == {"first": 0.3, "total": 3}
    show_result(slow)
    shown = capsys.readouterr().out
    assert all(
        part in shown for part in ("10.00 s (95th percentile 19.00 s), at concurrency 8", "2,100 prompt")
    )
    compared = aeq("compare", tmp_path / "slow", tmp_path / "quick", "--format", "markdown").out
    compared = " ".join(compared.split())
    assert (
        "| slow | 1.00 / 1.90 | 10.00 / 19.00 | 8 | 2,100 prompt tokens, 42 completion tokens |" in compared
    )
    assert "different loads" in compared


def test_a_chat_model_gets_earlier_turns_as_turns_and_hears_the_users(tmp_path):
    with OpenAI() as server:
        assert collect(tmp_path, SPEC, server=server, history=HISTORY)[0].status == 0
    system, earlier, assistant, user = server.requests[0]["messages"]
    assert (system["role"], system["content"].endswith("You work for a railway.")) == ("system", True)
    assert [part["type"] for part in earlier["content"]] == ["input_audio"]
    assert assistant == {"role": "assistant", "content": "It is cancelled."}
    assert [part["type"] for part in user["content"]] == ["text", "input_audio"]


def test_the_cascades_voice_is_not_asked_of_its_chat_server():
    with Vllm() as server:
        connection = Connection(server.url, dialect="vllm", voice="en_US-amy-medium")
        settings = Cascade(SPEC, connection, Sampling(), speak=True, tell_tone=False).settings()
    assert (settings["chat"], settings["voice"]) == (SPEC, "en_US-amy-medium")


def test_a_turn_that_the_model_cannot_be_played_is_named_before_any_request(tmp_path):
    with OpenAI() as server:
        ran, _ = collect(tmp_path, SPEC, server=server, history=[{"role": "assistant", "audio": "user.wav"}])
    assert (ran.status, "n0: turn 1 (assistant)" in ran.err, server.requests) == (2, True, [])


def test_a_function_gets_history_only_if_it_takes_it(tmp_path):
    assert collect(tmp_path, "python:systems:remembering", history=HISTORY)[0].status == 0
    _, user, assistant = systems.heard[-1]
    assert (user["content"], user["audio"].shape, assistant) == (HISTORY[1]["content"], (6400,), HISTORY[2])
    ran, _ = collect(tmp_path, "python:systems:remembering", history=[{**HISTORY[1], "audio": None}])
    assert (ran.status, "another run" in ran.err) == (2, True)

    (tmp_path / "other").mkdir()
    ran, _ = collect(tmp_path / "other", "python:systems:chatty", history=HISTORY)
    assert (ran.status, "takes no `history`" in ran.err) == (0, True)
