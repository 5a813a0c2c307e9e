"""`realtime:`, `live:` and `gemini-live:` through `aeq run`, against loopback servers."""

import io
import json

import numpy as np
import pytest
import soundfile
from collecting import HERTZ, HISTORY, SECONDS, collect
from fake_servers import MODEL, SPEECH, WORDS, b64
from fake_sockets import GeminiLive, Live, Realtime, RealtimeBeta

from aeq_bench_dataset.files.audio import Clip
from aeq_metric.backends import limits, retries
from aeq_metric.backends.sockets.duplex import PATIENCE_SECONDS, Heard

KEY = "sk-test-5f2c9a7e1b"
SPECS = {
    Realtime: f"realtime:{MODEL}",
    RealtimeBeta: f"realtime:{MODEL}",
    Live: f"live:{MODEL},quiet=0.2,limit=3",
    GeminiLive: f"gemini-live:{MODEL}",
}
ERROR = {"type": "server_error", "code": "oops", "message": "The engine died."}
NO_CREDIT = {"type": "insufficient_quota", "code": "credit_balance_exhausted", "message": "Add credit."}


@pytest.fixture(autouse=True)
def _keys_trust_and_short_waits(monkeypatch, tmp_path):
    GeminiLive.authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("GEMINI_API_KEY", KEY)
    monkeypatch.setenv("SERVER_KEY", KEY)
    monkeypatch.setattr(retries, "FIRST_WAIT", 0.001)


def run(folder, server, *more, **options):
    return collect(folder, f"{SPECS[type(server)]},key-env=SERVER_KEY", *more, server=server, **options)


@pytest.mark.parametrize("kind", SPECS)
def test_each_instance_gets_a_session_and_its_speech_words_and_wait_are_kept(kind, tmp_path):
    with kind(key=KEY, delay=0.1) as server:
        ran, rows = run(tmp_path, server, "--voice", "alloy", count=2)
    assert (ran.status, len(rows), len(server.sessions)) == (0, 2, 2), ran.err
    for row, session in zip(rows, server.sessions, strict=True):
        samples, rate = Clip(tmp_path / "run" / row["audio"]).decode()
        sound = np.trim_zeros(samples)
        assert (row["text"], rate, row["concurrency"]) == (WORDS, 24_000, 8)
        # A busy machine may hold a frame back, which a live reply keeps as a pause.
        assert np.allclose(sound[sound != 0], SPEECH[SPEECH != 0] / 2**15, atol=1e-4)
        assert 0.1 <= row["latency"]["first"] <= row["latency"]["total"] >= 0.2
        assert list(row["usage"].values()) == ([None, None, 3] if kind is Live else [30, 20, None])

        heard = np.frombuffer(session["pcm"], "<i2")[
            : round(SECONDS * (16_000 if kind is GeminiLive else 24_000))
        ]
        assert np.abs(np.fft.rfft(heard)).argmax() / SECONDS == HERTZ
        told = str(session["settings"])
        assert ("At the station." in told, "alloy" in told, "secret" in str(session)) == (True, True, False)
    assert json.loads((tmp_path / "run/run.json").read_bytes())["settings"]["temperature"] is None


def test_turn_detection_is_off_and_the_servers_own_options_are_merged_in(tmp_path):
    settings = []
    for kind, extra in (
        (Realtime, {"audio": {"output": {"speed": 1.2}}}),
        (RealtimeBeta, {"speed": 1.2}),
        (GeminiLive, {"enable_affective_dialog": True}),
    ):
        (tmp_path / kind.__name__).mkdir()
        with kind() as server:
            assert run(tmp_path / kind.__name__, server, "--extra-body", json.dumps(extra))[0].status == 0
        settings.append(server.sessions[0]["settings"])
    released, beta, gemini = settings
    assert released["audio"]["output"] == {"format": {"type": "audio/pcm", "rate": 24_000}, "speed": 1.2}
    assert (released["audio"]["input"]["turn_detection"], beta["turn_detection"]) == (None, None)
    assert gemini["realtimeInputConfig"] == {"automatic_activity_detection": {"disabled": True}}
    assert gemini["generationConfig"]["enableAffectiveDialog"]
    assert gemini["outputAudioTranscription"] == {}


def test_a_realtime_model_can_be_asked_for_words_alone(tmp_path):
    with Realtime() as server:
        _, (row,) = run(tmp_path, server, "--no-speak")
    assert (row["text"], "audio" in row) == (WORDS, False)


@pytest.mark.parametrize(
    ("kind", "fault", "reason"),
    [
        (Realtime, "drop", "socket was closed"),
        (Realtime, "mute", "without speech"),
        (Realtime, ERROR, "The engine died"),
        (Realtime, ("failed", {"error": {"type": "server_error"}}), "ended as failed"),
        (Realtime, ("cancelled", {"reason": "turn_detected"}), "ended as cancelled"),
        (Realtime, ("incomplete", {"reason": "max_output_tokens"}), "raise --max-tokens"),
        (Live, "drop", "socket was closed"),
        (Live, ERROR, "The engine died"),
        (Live, "content", "(content)"),
        (GeminiLive, (1011, "Internal error."), "Internal error"),
        (GeminiLive, (1000, ""), "failed: 1 time,"),
        (GeminiLive, {"interrupted": True}, "interrupted"),
        (GeminiLive, {"turnCompleteReason": "GENERATED_AUDIO_SAFETY"}, "GENERATED_AUDIO_SAFETY"),
    ],
)
def test_a_reply_that_broke_off_is_a_failure_to_resume_and_never_a_short_reply(kind, fault, reason, tmp_path):
    with kind(faults=[fault]) as server:
        ran, rows = run(tmp_path, server, "--retries", 0)
        assert (ran.status, rows, reason in ran.err) == (1, [], True), ran.err
        if kind is not Live:  # which takes real time
            ran, rows = run(tmp_path, server)
            assert (ran.status, [row["text"] for row in rows]) == (0, [WORDS])


def test_a_dropped_or_stalled_socket_is_tried_again_and_only_the_last_try_is_timed(tmp_path):
    with Realtime(faults=["drop", "stall"]) as server:
        ran, (row,) = run(tmp_path, server, "--timeout", 1)
    assert (ran.status, row["text"], row["latency"]["total"] < 1) == (0, WORDS, True)
    assert len(server.sessions) >= 3


@pytest.mark.parametrize(
    ("server", "cause"),
    [
        (Realtime(key="another"), "Incorrect API key: [key]; check the key"),
        (Live(key="another"), "check the key"),
        (GeminiLive(key="another"), "check the key"),
        (Realtime(faults=[NO_CREDIT]), "credit"),
        (Realtime(faults=[("failed", {"error": NO_CREDIT})]), "credit"),
        (GeminiLive(faults=[(1007, "API key not valid. Please pass a valid API key.")]), "check the key"),
        (GeminiLive(faults=[(1008, "models/x is not found for API version v1")]), "model's name"),
    ],
)
def test_what_would_fail_every_session_stops_the_run_with_the_reason(server, cause, tmp_path):
    with server:
        ran, _ = run(tmp_path, server, "--concurrency", 1, count=4)
    assert (ran.status, cause in ran.err, KEY in ran.err) == (2, True, False), ran.err
    assert len(server.sessions) <= 1


@pytest.mark.parametrize("kind", [Realtime, Live, GeminiLive])
def test_a_socket_gets_the_vendors_key_only_at_the_address_in_the_vendors_variable(
    kind, tmp_path, monkeypatch
):
    with kind(key=KEY) as server:
        ran, _ = collect(tmp_path, SPECS[kind], server=server)
        assert (ran.status, "API key: none" in ran.err, "key-env=VARIABLE" in ran.err) == (2, True, True)
        monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL" if kind is GeminiLive else "OPENAI_BASE_URL", server.url)
        assert collect(tmp_path, SPECS[kind])[0].status == 0


def test_a_socket_server_that_is_down_is_named(tmp_path):
    with Realtime() as server:
        pass
    ran, _ = run(tmp_path, server)
    assert (ran.status, "no connection" in ran.err) == (2, True)


@pytest.mark.parametrize(
    ("spec", "more", "cause"),
    [
        ("live:", (), "does not name a model"),
        ("live:m,quiet=soon", (), "seconds above 0"),
        ("live:m", ("--no-speak",), "always speaks"),
        ("realtime:m,quiet=1", (), "url=ADDRESS"),
        ("realtime:m", ("--dialect", "vllm"), "go with openai:MODEL"),
        ("gemini-live:m", (), "https://"),
    ],
)
def test_a_bad_socket_spec_is_refused_before_any_session(spec, more, cause, tmp_path):
    with Realtime() as server:
        ran, _ = collect(tmp_path, spec, *more, server=server)
    assert (ran.status, cause in ran.err, server.sessions) == (2, True, [])


@pytest.mark.parametrize("kind", SPECS)
def test_earlier_turns_reach_a_socket_as_turns(kind, tmp_path):
    with kind() as server:
        assert run(tmp_path, server, history=HISTORY)[0].status == 0
    (session,) = server.sessions
    if kind is GeminiLive:
        user, assistant = session["events"][1]["client_content"]["turns"]
    else:
        user, assistant = session["settings"].get("input") or [e["item"] for e in session["events"][1:3]]
    assert "railway" in str(session["settings"])
    assert (user["role"], "cancelled" in str(assistant)) == ("user", True)
    assert ("on time" in str(user), "audio" in str(user)) == (kind is Live, kind is not Live)


def test_a_live_model_hears_the_clip_at_its_real_pace_and_is_stopped_at_the_limit(tmp_path):
    with Live(faults=["endless"]) as server:
        ran, (row,) = collect(tmp_path, f"live:{MODEL},limit=0.6", server=server)
    (session,) = server.sessions
    assert session["user_end"] - session["started"] >= SECONDS
    assert not any(session["pcm"][-4800:])
    assert (ran.status, row["text"], "time limit cut 1 reply" in ran.err) == (0, WORDS, True)


def test_a_live_model_that_sends_only_silence_has_not_replied(tmp_path):
    with Live(faults=["mute"]) as server:
        ran, rows = collect(tmp_path, f"live:{MODEL},limit=0.2", server=server)
    assert (ran.status, rows, "no speech" in ran.err) == (1, [], True)


SOUND, SILENCE = SPEECH[:12_000].tobytes(), bytes(24_000)  # half a second each


def test_a_live_reply_ends_after_the_quiet_gap_and_keeps_its_pauses():
    heard = Heard(quiet=2, limit=60)
    heard.user_finished(10)
    heard.audio(SILENCE + SOUND, 10.5)
    assert not heard.is_over(13.4)
    heard.audio(SOUND, 13)
    heard.audio(SILENCE, 13.5)
    assert (heard.is_over(15.4), heard.is_over(15.6), heard.cut_short) == (False, True, False)
    assert len(heard.speech()) / 48_000 == pytest.approx(0.1 + 0.5 + 1.5 + 0.5 + 0.1)
    assert (heard.latency().first, heard.latency().total) == (1.0, 3.0)


def test_a_sound_made_while_listening_does_not_end_a_live_reply_or_count_as_its_start():
    heard = Heard(quiet=2, limit=60)
    heard.audio(SOUND, 5)
    heard.user_finished(10)
    assert (heard.is_over(14), heard.is_over(10 + PATIENCE_SECONDS)) == (False, True)
    heard.audio(SOUND, 14)
    assert (heard.latency().first, heard.is_over(16.6)) == (4.0, True)


def test_a_greeting_that_ended_before_the_user_did_is_no_part_of_a_live_reply():
    heard = Heard(quiet=2, limit=60)
    heard.words("Hello!", 5)
    heard.audio(SOUND, 5)
    heard.user_finished(10, silence=1)
    assert (heard.text, heard.speech()) == ("", b"")
    # It begins in the silence at the clip's end.
    for words, now in (("Oh no.", 9.1), (" Again?", 10.2)):
        heard.words(words, now)
        heard.audio(SOUND, now)
    assert (heard.text, 1.2 < len(heard.speech()) / 48_000 < 1.6) == ("Oh no. Again?", True)


def test_a_live_reply_waits_for_a_delegation_that_the_server_answers():
    heard = Heard(quiet=2, limit=60)
    heard.user_finished(10)
    heard.audio(SOUND, 10.5)
    heard.delegated()
    assert (heard.is_over(40), heard.is_over(70), heard.on_hold) == (False, True, True)
    heard.result_came(40)
    assert (heard.is_over(45), heard.on_hold) == (False, True)
    heard.audio(SOUND, 45)
    assert (heard.is_over(48), heard.on_hold) == (True, False)


def rewriting(kind, rewrite):
    """A server that sends `rewrite(event)`, a list of events, in place of each."""

    class Rewritten(kind):
        def converse(self, socket, send, *rest):
            def rewritten(**event):
                for one in rewrite(event):
                    socket.send(json.dumps(one))

            super().converse(socket, rewritten, *rest)

    return Rewritten()


def after(kind, *more):
    return lambda event: [event, *more] if event["type"] == kind else [event]


CALL = {"type": "function_call", "name": "look"}
DELEGATION = {"type": "session.delegation.created", "delegation": {"target": "client"}}
DONE = {"type": "response.done", "response": {"status": "completed"}}


@pytest.mark.parametrize(
    ("kind", "rewrite", "cause"),
    [
        (
            Realtime,
            lambda e: [
                {**DONE, "response": {"status": "completed", "output": [CALL]}} if "response" in e else e
            ],
            "called a tool (look)",
        ),
        (Live, after("session.output_transcript.delta", DELEGATION), "delegated the question"),
        (Realtime, lambda e: [e] * (99 if "delta" in e else 1), "over the limit"),
        (GeminiLive, lambda e: [e] * (99 if "modelTurn" in str(e) else 1), "over the limit"),
    ],
)
def test_a_holding_phrase_or_a_flood_is_a_failure_that_names_its_cause(
    kind, rewrite, cause, tmp_path, monkeypatch
):
    monkeypatch.setattr(limits, "MOST_BYTES", 2**19)
    with rewriting(kind, rewrite) as server:
        ran, rows = collect(tmp_path, SPECS[kind], server=server)
    assert (ran.status, rows, cause in ran.err, len(server.sessions)) == (1, [], True, 1), ran.err


def test_a_realtime_greeting_is_not_taken_for_the_reply(tmp_path):
    hello = {"type": "response.output_audio_transcript.delta", "delta": "Hello!"}
    with rewriting(
        Realtime, lambda e: [hello, e, hello, DONE] if e["type"] == "session.updated" else [e]
    ) as server:
        _, (row,) = collect(tmp_path, SPECS[Realtime], server=server)
    assert row["text"] == WORDS


def pitch(samples, rate):
    return np.abs(np.fft.rfft(samples, rate)).argmax()


@pytest.mark.parametrize(
    ("kind", "session", "law"),
    [
        (
            Realtime,
            {"audio": {side: {"format": {"type": "audio/pcmu"}} for side in ("input", "output")}},
            "ULAW",
        ),
        (RealtimeBeta, {"input_audio_format": "g711_alaw", "output_audio_format": "g711_alaw"}, "ALAW"),
        (Live, {"audio": {"format": {"type": "audio/pcmu", "rate": 8_000}}}, "ULAW"),
    ],
)
def test_audio_goes_both_ways_in_the_format_that_the_server_confirms(kind, session, law, tmp_path):
    layout = {"samplerate": 8_000, "subtype": law, "format": "RAW"}
    soundfile.write(speech := io.BytesIO(), SPEECH[::3], **layout)

    def rewrite(event):
        if event["type"] in ("session.updated", "session.started"):
            return [{**event, "session": session}]
        if event["type"].endswith("transcript.delta"):
            return [
                event,
                {
                    "type": event["type"]
                    .replace("audio_transcript", "transcript")
                    .replace("transcript", "audio"),
                    "delta": b64(speech.getvalue()),
                },
            ]
        return [] if event["type"].endswith("audio.delta") else [event]

    with rewriting(kind, rewrite) as server:
        server.silence = b"\xff"
        ran, (row,) = collect(tmp_path, SPECS[kind], server=server)
    samples, rate = Clip(tmp_path / "run" / row["audio"]).decode()
    assert (ran.status, rate) == (0, 8_000)
    assert np.allclose(samples, SPEECH[::3] / 2**15, atol=0.01)
    assert pitch(*soundfile.read(io.BytesIO(server.sessions[0]["pcm"]), channels=1, **layout)) == HERTZ


def test_a_format_that_cannot_be_decoded_stops_the_run(tmp_path):
    opus = {"type": "session.updated", "session": {"output_audio_format": "opus"}}
    with rewriting(RealtimeBeta, lambda e: [opus if e["type"] == opus["type"] else e]) as server:
        ran, rows = collect(tmp_path, SPECS[RealtimeBeta], server=server)
    assert (ran.status, rows, "'opus'" in ran.err) == (2, [], True)


@pytest.mark.parametrize(("output", "setting"), [("pcm24", ""), ("pcm", ",dialect=dashscope")])
def test_dashscope_hears_16_khz_and_speaks_24(output, setting, tmp_path):
    session = {"input_audio_format": "pcm16", "output_audio_format": output}
    with rewriting(RealtimeBeta, lambda e: [{**e, "session": session} if "session" in e else e]) as server:
        _, (row,) = collect(tmp_path, SPECS[RealtimeBeta] + setting, server=server)
    assert pitch(np.frombuffer(server.sessions[0]["pcm"], "<i2"), 16_000) == HERTZ
    assert Clip(tmp_path / "run" / row["audio"]).decode()[1] == 24_000


def test_a_gemini_model_that_must_speak_is_asked_for_text_only_once(tmp_path):
    with GeminiLive(faults=[(1007, "Cannot extract voices from a non-audio request.")] * 9) as server:
        ran, _ = run(tmp_path, server, "--no-speak", "--concurrency", 1, count=3)
    assert (ran.status, "leave out --no-speak" in ran.err, len(server.sessions)) == (2, True, 1)
