"""`aeq voice`. Real speech comes from the sample, whose group `parcel` has one sentence in four tones."""

import json
import sys
import threading
import urllib.error
import urllib.request
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pydantic
import pytest
from browser import aeq_server, launched, visit
from command_line import aeq, read_lines, write_lines
from made_results import MARKUP, hum
from openai.types.audio import SpeechCreateParams
from playwright.sync_api import expect
from scripted_judge import ScriptedJudge

import aeq_metric
from aeq_bench_dataset import InputError
from aeq_bench_dataset.files.audio import pcm_wav
from aeq_bench_dataset.sources import open_data
from aeq_metric.backends import retries
from aeq_metric.collect.voicing import checks, folder, recording
from aeq_metric.report.phrasing import tone_sentence
from aeq_metric.workflows.voice import lines_of

SAMPLE = open_data("sample").by_id
PARCEL, DOG = (SAMPLE[f"{group}_neutral"] for group in ("parcel", "dog"))
SPEECH_REQUEST = pydantic.TypeAdapter(SpeechCreateParams)


def spoken(body, heeds=True):
    """Asked for anger, it speaks a fifth higher and faster."""
    clip = {one.text: one.audio for one in (PARCEL, DOG)}.get(body["input"], DOG.audio)
    return pcm_wav(clip.samples(), 19_200 if heeds and "angry" in body["instructions"] else 16_000)


@contextmanager
def speech_server(answer=spoken):
    """`answer` gives the audio or a status. It refuses a request that the SDK's own types would not allow."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            seen.append({**body, "key": self.headers["Authorization"]})
            well_formed = self.path == "/v1/audio/speech" and SPEECH_REQUEST.validate_python(body) == body
            given = answer(body) if well_formed else 400
            self.send_response(given if isinstance(given, int) else 200)
            self.end_headers()
            self.wfile.write(b'{"error": "no"}' if isinstance(given, int) else given)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1", seen
        finally:
            server.shutdown()


@pytest.fixture
def situations(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(retries, "FIRST_WAIT", 0.001)
    rows = [{"id": one.group, "text": one.text, "topic": "home"} for one in (PARCEL, DOG)]
    return write_lines(tmp_path / "situations.jsonl", rows)


def voiced(url, *more, spec="openai:tts"):
    options = ("--tts", spec, "--base-url", url, "--tones", "angry,neutral", "--out", "calls")
    return aeq("voice", "situations.jsonl", *options, *more)


def scored():
    data, judge = open_data("calls"), ScriptedJudge(tone=lambda asked: [0.5] * len(asked.replies))
    return aeq_metric.score([one.id for one in data.instances], data, judge=judge), judge


def test_a_server_voices_each_situation_in_each_tone_and_gets_only_its_own_key(situations, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-vendors")
    monkeypatch.setenv("OWN_KEY", "sk-own")
    with speech_server() as (url, seen):
        ran = voiced(url, "--voice", "coral")
        assert ran.status == 0 and "the tones differ" in ran.out, ran.err
        assert {(one["voice"], one["key"]) for one in seen} == {("coral", "Bearer none")}
        assert voiced(url, "--out", "keyed", spec="openai:tts,key-env=OWN_KEY").status == 0
        assert (
            seen[-1]["key"] == "Bearer sk-own"
            and "sk-" not in (situations.parent / "keyed/voice.json").read_text()
        )
    data = open_data("calls")
    assert {group: [one.emotion for one in members] for group, members in data.groups.items()} == {
        "parcel": ["angry", "neutral"],
        "dog": ["angry", "neutral"],
    }
    assert data.synthetic and data.instances[0].extra == {"topic": "home", "voice_check": "passed"}
    assert scored()[0].summary.tone.groups == 2


def test_it_retries_resumes_and_never_leaves_a_part_that_passes_for_the_whole(situations):
    failing = {DOG.text}
    with speech_server(lambda body: b"<html>" if body["input"] in failing else spoken(body)) as (url, seen):
        ran = voiced(url, "--retries", "1")
        assert ran.status == 1 and "tried 2 times" in ran.err
        with pytest.raises(InputError, match="`aeq voice` did not finish"):
            open_data("calls")
        failing.clear(), seen.clear()
        assert voiced(url).status == 0 and [one["input"] for one in seen] == [DOG.text] * 2
        other = voiced(url, "--voice", "echo")
        assert other.status == 2 and "voice was 'alloy' and is now 'echo'" in other.err
    assert len(open_data("calls").instances) == 4
    with speech_server(lambda _: 401) as (url, _):
        assert "key-env=VARIABLE" in voiced(url, "--out", "locked").err


def test_a_folder_is_not_finished_by_another_host_with_the_same_names(situations):
    with speech_server(lambda body: 500 if body["input"] == DOG.text else spoken(body)) as (url, seen):
        assert voiced(url, "--retries", "0").status == 1
        seen.clear()
        ran = voiced(url.replace("127.0.0.1", "localhost"))
    assert (ran.status, "host was '127.0.0.1'" in ran.err, seen) == (2, True, [])


def test_a_second_reader_does_not_take_over_the_first_ones_folder(situations, monkeypatch):
    monkeypatch.setattr(recording, "record", lambda lines, out, *_: folder.keep(hum(), lines[0], out))
    first, second = (aeq("voice", situations, "--record", "--voice", name, "--out", "calls") for name in "AB")
    assert (first.status, second.status, "voice was 'A' and is now 'B'" in second.err) == (1, 2, True)


def test_a_compiled_function_is_called_though_it_has_no_signature(situations):
    ran = aeq("voice", situations, "--tts", "python:builtins:getattr", "--tones", "sad", "--out", "calls")
    assert (ran.status, "AttributeError" in ran.err) == (1, True)


def test_a_server_that_ignores_the_tone_is_found_out_and_the_system_is_not_blamed(situations):
    with speech_server(lambda body: spoken(body, heeds=False)) as (url, _):
        assert "flat are angry in 2 of 2 clips" in voiced(url).err
    result, judge = scored()
    assert result.summary.tone is None and "test audio is flat" in tone_sentence(result.summary)
    assert {case.instance.emotion for case in judge.asked["content"]} == {None, "neutral"}
    assert any("the tone cannot be heard" in note for note in result.summary.notes)


def test_a_clip_with_other_words_is_named_and_left_out_of_the_tone_test(situations):
    write_lines(
        situations, [{"text": PARCEL.text}, {"text": "Could you tell me what my balance is this month?"}]
    )
    with speech_server() as (url, _):
        ran = voiced(url)
    assert "row2_neutral" in ran.err and "heard “" in ran.err and "row1" not in ran.err
    summary = scored()[0].summary
    assert summary.tone.groups == 1 and "leaves out 2 flat or misspoken" in tone_sentence(summary)


def test_takes_that_vary_by_chance_are_flat_and_so_is_one_repeated_reading():
    random = np.random.default_rng(0)

    def takes(shift):
        noise = random.normal(size=(30, 2, 4)) * checks.LEAST_CHANGE
        return {
            str(at): {"neutral": a, "sad": b + shift * checks.LEAST_CHANGE} for at, (a, b) in enumerate(noise)
        }

    assert len(list(checks.flat_takes(takes(0)))) == 30
    shifted = takes(np.array([0, 0, 2, 0]))
    shifted["7"]["sad"] = shifted["7"]["neutral"]
    assert list(checks.flat_takes(shifted)) == [("7", "sad")]


def test_a_function_is_given_the_users_own_word_and_contexts_share_a_clip(situations, tmp_path):
    (tmp_path / "line.wav").write_bytes(pcm_wav(PARCEL.audio.samples(), 16_000))
    (tmp_path / "my_tts.py").write_text(
        "asked = []\nasync def say(text, tone):\n    asked.append(tone)\n    return 'line.wav'"
    )
    history = [{"role": "user", "content": "Hello", "audio": "line.wav"}]
    row = {"group": "g", "text": PARCEL.text, "emotion": "Frustrated", "must_not": "swear"}
    write_lines(situations, [{**row, "context": "Rain."}, {**row, "history": history}])
    ran = aeq("voice", situations, "--tts", "python:my_tts:say", "--out", "calls")
    assert ran.status == 0 and sys.modules["my_tts"].asked == ["frustrated"]
    (tmp_path / "line.wav").unlink()
    first, second = open_data("calls").groups["g"]
    assert (first.emotion, first.must_not) == ("angry", ("swear",))
    assert first.audio == second.audio and second.history[0].audio.seconds


def test_a_function_that_fails_is_named_and_nothing_passes_for_done(situations, tmp_path):
    (tmp_path / "bad_tts.py").write_text("def say(text, tone):\n    return {'angry': 7}[tone]")
    ran = aeq("voice", situations, "--tts", "python:bad_tts:say", "--tones", "angry,sad", "--out", "calls")
    assert (
        ran.status == 1
        and "audio of type int" in ran.err
        and "KeyError: 'sad' (bad_tts.py, line 2)" in ran.err
    )
    assert not (tmp_path / "calls/metadata.jsonl").exists()


def test_piper_speaks_only_in_neutral(situations):
    refused = aeq("voice", situations, "--tts", "piper", "--tones", "angry,neutral", "--out", "calls")
    assert refused.status == 2 and "only in a neutral tone" in refused.err
    write_lines(situations, [{"group": "g", "text": PARCEL.text, "emotion": e} for e in ("angry", "sad")])
    ran = aeq("voice", situations, "--tts", "piper", "--out", "calls")
    assert ran.status == 0 and "labelled neutral" in ran.err and "no tone test" in ran.out
    assert [(one.emotion, one.flaw) for one in open_data("calls").instances] == [("neutral", None)]


def test_the_starter_has_thirty_situations_with_rules():
    lines = lines_of("starter", "angry,neutral", None)
    assert len(lines) == 60 and len({line.instance.group for line in lines}) == 30
    assert all(line.instance.must and line.instance.must_not and line.instance.context for line in lines)


def test_errors_show_the_way_from_text_alone_and_from_recordings_alone(situations, tmp_path):
    ran = aeq("run", "--model", "python:builtins:print", "--data", situations, "--out", "run")
    assert ran.status == 2 and "aeq voice" in ran.err
    (tmp_path / "plain").mkdir()
    (tmp_path / "plain/angry_1.wav").write_bytes(hum().read())
    with pytest.raises(InputError, match=r"no metadata\.csv.*file_name and text") as refusal:
        open_data("plain")
    assert "release" not in str(refusal.value)


def status_of(url, data, **headers):
    try:
        return urllib.request.urlopen(urllib.request.Request(url, data, headers, method="PUT")).status
    except urllib.error.HTTPError as error:
        return error.code


def test_a_person_records_hears_and_retakes_each_line(situations, tmp_path, chromium):
    write_lines(situations, [{"text": PARCEL.text, "context": MARKUP}, {"text": DOG.text}])
    speech = np.pad(PARCEL.audio.samples(48_000), 24_000)
    (tmp_path / "microphone.wav").write_bytes(pcm_wav(speech, 48_000))
    command = ("voice", situations, "--record", "--tones", "neutral", "--out", tmp_path / "calls")
    microphone = f"--use-file-for-fake-audio-capture={tmp_path / 'microphone.wav'}"
    with (
        aeq_server(*command) as server,
        launched(chromium, microphone) as browser,
        visit(browser, server.url) as page,
    ):
        expect(page.locator("#context")).to_have_text(MARKUP)
        takes = []
        for button, seconds in (("Record", 2), ("Retake", len(speech) / 48_000)):
            page.get_by_role("button", name=button, exact=True).click()
            expect(page.get_by_role("status")).to_have_text("Recording…")
            page.wait_for_timeout(1000 * seconds)
            page.keyboard.press("r")
            expect(page.get_by_role("status")).to_contain_text("Saved")
            (file,) = (tmp_path / "calls/audio").iterdir()
            takes.append(file.read_bytes())
        page.wait_for_function("document.querySelector('audio').duration > 2")

        url = f"{server.url}audio/{file.name}"
        assert [status_of(url, bad) for bad in (hum(level=0).read(), b"noise")] == [422, 422]
        assert status_of(url, hum().read(), Host="other.test") == 403
        assert takes[0] != takes[1] == file.read_bytes()

        page.reload()
        expect(page.locator("#count")).to_have_text("Line 2 of 2; 1 recorded")
        page.get_by_role("button", name="Finish").click()
        assert server.process.wait(240) == 1 and "missing take in their group: 1 line" in server.output()
    assert [row["id"] for row in read_lines(tmp_path / "calls/metadata.jsonl")] == ["row1_neutral"]
    (one,) = open_data("calls").instances
    assert one.audio.seconds > 2 and one.source == "recorded"
