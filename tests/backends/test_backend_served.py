"""`openai:` against a strict server of each dialect, on loopback."""

import asyncio
import base64
import threading
import time
import traceback
from email.utils import formatdate

import numpy as np
import pytest
import soundfile
from fake_servers import (
    MODEL,
    SERVERS,
    SPEECH,
    VOICE,
    WORDS,
    DashScope,
    LlamaCpp,
    OpenAI,
    Refusal,
    Vllm,
    VllmOmni,
    clips_in,
    text_in,
)

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.files.audio import Clip
from aeq_metric.backends import connect, retries
from aeq_metric.backends.completions import read_stream, read_whole
from aeq_metric.backends.conversation import QWEN_SPEAKING_PROMPT
from aeq_metric.backends.dialects import DIALECTS, body_of, dialect_for
from aeq_metric.backends.faults import retry_after
from aeq_metric.backends.protocol import Answer, Connection, Failure, Message, Request
from aeq_metric.runtime.measures import Stopwatch

KEY = "sk-test-5f2c9a7e1b"
CLIP = Clip.from_array(0.3 * np.sin(np.arange(44_100) / 20), 44_100)
SPEAKING = [(OpenAI, False), (OpenAI, True), (VllmOmni, False), (VllmOmni, True), (DashScope, None)]


@pytest.fixture(autouse=True)
def _own_key_and_short_waits(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setattr(retries, "FIRST_WAIT", 0.001)


def request(*parts, **settings):
    return Request((Message("system", ("Be kind.",)), Message("user", parts or ("Hi", CLIP))), **settings)


def model_at(server, spec=f"openai:{MODEL},key-env=OPENAI_API_KEY", **connection):
    return connect(spec, Connection(**{"base_url": server.url, "dialect": server.dialect, **connection}))


def ask(server, requests, **connection):
    outcomes = dict(model_at(server, **connection).answer(requests))
    return [outcomes[at] for at in range(len(requests))]


@pytest.mark.parametrize("stream", [None, True])
@pytest.mark.parametrize("kind", SERVERS)
def test_each_dialect_hears_audio_and_answers_in_words(kind, stream):
    with kind(key=KEY) as server:
        (answer,) = ask(server, [request(seed=2**40)], stream=stream)
    assert answer == Answer(WORDS, None, prompt_tokens=2, completion_tokens=7)
    (body,) = server.requests
    ((samples, rate),) = clips_in(body)
    assert rate == 16_000
    assert np.allclose(samples, CLIP.samples(), atol=1e-4)


@pytest.mark.parametrize(("kind", "stream"), SPEAKING)
def test_speech_arrives_whole_with_its_words(kind, stream):
    with kind() as server:
        (answer,) = ask(server, [request(speak=True)], stream=stream, voice=VOICE)
    samples, rate = answer.audio.decode()
    assert (answer.text, rate, len(server.requests)) == (WORDS, 24_000, 1)
    assert np.allclose(samples, SPEECH / 2**15, atol=1e-4)


@pytest.mark.parametrize("kind", [OpenAI, VllmOmni, DashScope])
def test_a_speaking_server_at_an_unknown_address_works_without_naming_its_dialect(kind):
    with kind() as server:
        answers = ask(server, [request(speak=True)] * 4, dialect=None, voice=VOICE)
    assert [(answer.text, answer.audio.seconds) for answer in answers] == [(WORDS, 1.0)] * 4


def test_the_dialect_is_known_from_the_host():
    hosts = ["api.openai.com", "dashscope-intl.aliyuncs.com", "localhost", "api.openai.com.example"]
    assert [dialect_for(None, host).name for host in hosts] == ["openai", "dashscope", "generic", "generic"]


def test_a_clip_goes_out_without_its_name_or_tags(tmp_path):
    with soundfile.SoundFile(tmp_path / "angry.flac", "w", 16_000, 1) as file:
        file.title = "angry"
        file.write(CLIP.samples())
    body = body_of(DIALECTS["generic"], MODEL, request(Clip(tmp_path / "angry.flac")), None)
    assert "angry" not in str(body)
    assert b"angry" not in base64.b64decode(body["messages"][1]["content"][0]["input_audio"]["data"])


def test_a_served_qwen2_5_omni_speaks_under_its_own_system_prompt():
    body = body_of(DIALECTS["vllm-omni"], "Qwen/Qwen2.5-Omni-7B", request(speak=True), VOICE)
    assert body["messages"][0] == {"role": "system", "content": QWEN_SPEAKING_PROMPT}
    assert "Be kind." in text_in(body)


def test_an_audio_model_that_refuses_bare_text_gets_silence_with_it():
    with OpenAI() as server:
        answers = ask(server, [request("Hi")] * 3, concurrency=1)
    assert [answer.text for answer in answers] == [WORDS] * 3
    assert len(server.requests) == 4
    assert not any(samples.any() for body in server.answered for samples, _ in clips_in(body))


def test_a_reasoning_model_gets_the_parameters_it_takes_with_a_warning():
    with OpenAI(hears=False) as server, pytest.warns(UserWarning, match="no temperature"):
        assert ask(server, [request("Hi")], dialect=None)[0].text == WORDS


@pytest.mark.parametrize(
    "fault", ["cut", "drop", "html", Refusal(500, "Oops"), Refusal(429, "Slow down")], ids=str
)
@pytest.mark.parametrize("kind", SERVERS)
def test_a_passing_fault_is_retried(kind, fault):
    with kind(faults=[fault] * 2) as server:
        assert ask(server, [request()])[0].text == WORDS
    assert len(server.requests) == 3


@pytest.mark.parametrize("fault", ["cut", "cut cleanly", "error event"])
@pytest.mark.parametrize("kind", SERVERS)
def test_a_broken_stream_never_passes_for_an_answer(kind, fault):
    voice = VOICE if kind.can_speak else None
    with kind(faults=[fault] * 3) as server:
        failed, whole = ask(
            server, [request(speak=kind.can_speak)] * 2, stream=True, voice=voice, retries=1, concurrency=1
        )
    assert isinstance(failed, Failure)
    assert whole.text == WORDS
    assert not voice or whole.audio.seconds == 1


def test_a_stalled_request_times_out():
    with Vllm(faults=["stall"] * 2) as server:
        (outcome,) = ask(server, [request()], timeout=0.5, retries=1)
    assert outcome == Failure(f"openai:{MODEL}: it timed out (tried 2 times)")


def test_no_request_is_sent_before_retry_after_is_over():
    times = []

    def reply(body):
        times.append(time.monotonic())
        if len(times) == 1:
            raise Refusal(429, "Slow down", headers={"Retry-After": "0.4"})
        return WORDS

    with Vllm(reply) as server:
        first, second = ask(server, [request()] * 2, concurrency=1, retries=0)
    assert (type(first), type(second)) == (Failure, Answer)
    assert times[1] - times[0] >= 0.4


def test_retry_after_is_read_in_each_of_its_forms():
    assert retry_after({"retry-after": "7"}) == 7
    assert retry_after({"retry-after-ms": "250", "retry-after": "1"}) == 0.25
    assert 3000 < retry_after({"retry-after": formatdate(time.time() + 3600, usegmt=True)}) <= 3600
    assert [retry_after({"retry-after": value}) for value in ("soon", "nan", "-3")] == [None, None, 0]


def test_a_wait_of_hours_fails_the_request_instead():
    with Vllm(faults=[Refusal(429, "Daily limit", headers={"Retry-After": "86400"})]) as server:
        assert "Daily limit" in ask(server, [request()])[0].reason


def test_a_dead_server_is_not_retried_for_every_request():
    with Vllm(faults=[Refusal(503, "Down")] * 1000) as server:
        outcomes = ask(server, [request("Hi")] * 30, concurrency=1, retries=2)
    assert {type(outcome) for outcome in outcomes} == {Failure}
    assert len(server.requests) == 30 + 2 * retries.FAILURES_TO_STOP_RETRYING


def test_requests_run_together_up_to_the_limit_and_are_drawn_as_needed():
    barrier, drawn = threading.Barrier(4, timeout=60), []

    def reply(body):
        barrier.wait()
        return text_in(body).split()[-1]

    def requests():
        for at in range(12):
            drawn.append(at)
            yield request(str(at))

    with Vllm(reply) as server:
        answers = model_at(server, concurrency=4).answer(requests())
        first = next(answers)
        assert len(drawn) == 5
        assert {at: answer.text for at, answer in [first, *answers]} == {at: str(at) for at in range(12)}
    assert server.most_at_once == 4


@pytest.mark.parametrize(
    ("server", "settings", "message"),
    [
        (OpenAI(key="another"), {}, "Incorrect API key provided"),
        (Vllm(), {"spec": "openai:retired"}, "`retired` does not exist"),
        (OpenAI(faults=[Refusal(429, "No credit", "insufficient_quota")] * 9), {}, "No credit"),
        (OpenAI(hears=False), {}, "text-only"),
        (Vllm(hears=False), {}, "text-only"),
        (LlamaCpp(hears=False), {}, "mmproj.*text-only"),
        (OpenAI(), {"voice": "bob"}, "Supported values.*--voice"),
        (VllmOmni(), {"voice": "bob"}, "Invalid speaker.*--voice"),
    ],
)
def test_what_would_fail_every_request_stops_at_once_with_the_servers_reason(server, settings, message):
    with server, pytest.raises(InputError, match=message) as raised:
        ask(server, [request(speak="voice" in settings)] * 20, concurrency=2, **settings)
    assert len(server.requests) <= 2
    assert KEY not in "".join(traceback.format_exception(raised.value))


def test_a_server_that_refuses_everything_stops_the_run():
    with (
        Vllm(faults=[Refusal(400, "Odd field")] * 20) as server,
        pytest.raises(InputError, match="Odd field"),
    ):
        ask(server, [request()] * 20, concurrency=1)
    assert len(server.requests) == retries.REFUSALS_TO_STOP


def test_requests_that_are_too_long_fail_alone_and_are_not_retried():
    with Vllm(faults=[Refusal(400, "This model's maximum context length is 8192 tokens.")] * 5) as server:
        outcomes = ask(server, [request()] * 6, concurrency=1)
    assert [type(outcome) for outcome in outcomes] == [Failure] * 5 + [Answer]


def test_asking_a_server_without_speech_to_speak_is_an_input_error():
    with Vllm() as server:
        with pytest.raises(InputError, match="gives no speech"):
            model_at(server, voice=VOICE)
        with pytest.raises(InputError, match="answered without speech"):
            ask(server, [request(speak=True)] * 9, voice=VOICE, dialect=None)
        with pytest.raises(InputError, match="needs a voice"):
            ask(server, [request(speak=True)])


def test_a_wrong_address_says_what_to_check():
    with Vllm() as server, pytest.raises(InputError, match="ends in /v1"):
        ask(server, [request()], base_url=server.url.removesuffix("/v1"))
    with pytest.raises(InputError, match=r"no connection.*server runs"):
        ask(server, [request()])


def test_no_secret_reaches_a_name_a_revision_or_a_failure():
    with Vllm(faults=[Refusal(500, f"Upstream failed for Bearer {KEY}")]) as server:
        model = model_at(
            server,
            f"openai:{MODEL},key-env=OPENAI_API_KEY,url={server.url.replace('//', '//me:hunter2@')}?token=abc",
            retries=0,
        )
        ((_, failure),) = model.answer([request()])
    assert (model.name, model.revision) == (f"openai:{MODEL}", server.url.removeprefix("http://"))
    assert failure.reason.endswith("Upstream failed for Bearer [key]")


def test_a_token_of_the_query_is_hidden_where_a_server_repeats_it_alone():
    with Vllm(faults=[Refusal(500, "Node 1 lost the session of t0ken/5f2c9a")]) as server:
        (failure,) = ask(server, [request()], base_url=f"{server.url}?v=1&token=t0ken%2F5f2c9a", retries=0)
    assert failure.reason.endswith("Node 1 lost the session of [key]")


def test_a_spec_can_name_its_own_server_dialect_and_key(monkeypatch):
    monkeypatch.setenv("OTHER_KEY", "other-key\n")
    with Vllm() as shared, DashScope(key="other-key") as own:
        spec = f"openai:{MODEL},url={own.url},dialect=dashscope,key-env=OTHER_KEY"
        assert ask(shared, [request()], spec=spec)[0].text == WORDS
    assert (len(shared.requests), len(own.requests)) == (0, 1)


def test_a_local_server_needs_no_key(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    with LlamaCpp() as server:
        assert ask(server, [request()])[0].text == WORDS


@pytest.mark.parametrize(
    ("spec", "settings", "message"),
    [
        ("gpt", {}, "openai:MODEL or hf:"),
        ("openai:", {}, "does not name a model"),
        (f"openai:m,key={KEY}", {}, "key-env=VARIABLE"),
        (f"openai:m,key-env={KEY}", {}, "is not set"),
        ("openai:m,text-only", {}, "text-only"),
        ("openai:m", {"dialect": "klingon"}, "vllm-omni"),
        ("openai:m", {"base_url": "127.0.0.1:1"}, "not an address"),
        ("openai:m", {"timeout": 0}, "above 0"),
    ],
)
def test_a_bad_spec_or_setting_is_refused_before_any_request(spec, settings, message):
    with Vllm() as server, pytest.raises(InputError, match=message) as raised:
        ask(server, [request()], spec=spec, **settings)
    assert not server.requests
    assert KEY not in str(raised.value)


def test_an_answer_says_when_it_ran_into_the_limit_or_was_a_refusal():
    cut = read_whole(b'{"choices": [{"message": {"content": "I am"}, "finish_reason": "length"}]}')
    refused = read_whole(b'{"choices": [{"message": {"content": null, "refusal": "No."}}]}')
    assert (cut.answer(), refused.answer()) == (Answer("I am", cut_short=True), Answer("No."))


def test_a_stream_of_words_may_end_without_done():
    async def lines():
        yield 'data: {"choices": [{"delta": {"content": "Hi"}, "finish_reason": "stop"}]}'

    assert asyncio.run(read_stream(lines(), Stopwatch(), speech=False)).answer() == Answer("Hi")
