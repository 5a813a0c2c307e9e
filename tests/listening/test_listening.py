import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import aeq_metric
from aeq_bench_dataset import InputError
from aeq_bench_dataset.files.audio import Clip
from aeq_metric import listening
from aeq_metric.judges.embedded import voice
from aeq_metric.listening import listener
from aeq_metric.listening.hearing import Hearing
from aeq_metric.runtime.cache import Cache

AUDIO = Path(aeq_metric.path()) / "demo" / "attentive" / "audio"


def clip_of(seconds):
    return Clip.from_array(np.ones(round(seconds * 16_000), np.float32), 16_000)


def python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment, check=False)


@pytest.fixture
def calls(monkeypatch):
    """Stands in for both models, and lists the work that is done."""
    done = []
    decode = Clip.decode

    def hear(samples):
        done.append("hear")
        return Hearing(len(samples) / 16_000, voice={"neutral": 1.0})

    monkeypatch.setattr(voice, "hear", hear)
    monkeypatch.setattr(
        listener, "words_of", lambda samples, _: done.append("words") or f"{len(samples)} samples"
    )
    monkeypatch.setattr(Clip, "decode", lambda *given: done.append("decode") or decode(*given))
    return done


def test_hearings_come_in_order_with_a_transcript_only_where_asked(calls):
    lengths = [(70 - at) / 100 for at in range(70)]
    wanted = [at % 3 == 0 for at in range(70)]
    heard = list(listening.listen([clip_of(length) for length in lengths], wanted, Cache(None), voice))
    assert [hearing.seconds for hearing in heard] == lengths
    assert [hearing.transcript is not None for hearing in heard] == wanted
    assert heard[0].transcript == "11200 samples"
    assert calls.count("decode") == 70


def test_only_what_is_new_is_decoded_and_computed(calls, tmp_path):
    def work(lengths, transcribe):
        calls.clear()
        cache = Cache(tmp_path / "cache.sqlite")
        heard = list(listening.listen(list(map(clip_of, lengths)), [transcribe] * len(lengths), cache, voice))
        return sorted(calls), heard

    assert work([1, 2], False)[0] == ["decode", "decode", "hear", "hear"]
    done, first = work([1, 2], True)
    assert done == ["decode", "decode", "words", "words"]
    assert work([1, 2], True) == ([], first)
    assert work([1, 3], True)[0] == ["decode", "hear", "words"]
    assert work([1], False) == ([], [Hearing(1.0, voice={"neutral": 1.0})])


def test_a_new_voice_judge_or_recogniser_does_not_reuse_old_answers(calls, tmp_path, monkeypatch):
    def work():
        calls.clear()
        list(listening.listen([clip_of(1)], [True], Cache(tmp_path / "cache.sqlite"), voice))
        return calls

    work()
    monkeypatch.setattr(listener, "recogniser", lambda: "another")
    assert work() == ["decode", "words"]
    monkeypatch.setattr(voice, "revision", lambda: "another")
    assert "hear" in work()


def test_a_reader_who_stops_early_leaves_the_rest_undone_and_the_finished_kept(calls, tmp_path, monkeypatch):
    clips = [clip_of((at + 1) / 1000) for at in range(400)]
    cache, hear = Cache(tmp_path / "cache.sqlite"), voice.hear
    with monkeypatch.context() as slowly:
        slowly.setattr(voice, "hear", lambda samples: time.sleep(0.1) or hear(samples))
        hearings = listening.listen(clips, [False] * 400, cache, voice)
        next(hearings)
        hearings.close()
    assert calls.count("hear") < 400
    assert len(list(listening.listen(clips, [False] * 400, cache, voice))) == calls.count("hear") == 400


def test_a_file_that_has_gone_is_named(calls, tmp_path):
    with pytest.raises(InputError, match=r"gone\.wav does not exist"):
        list(listening.listen([clip_of(1), Clip(tmp_path / "gone.wav")], [True, True], Cache(None), voice))


def test_a_hearing_does_not_depend_on_the_batch_the_order_or_the_threads(monkeypatch):
    clips = [Clip(AUDIO / f"{name}.ogg") for name in ("parcel_angry", "keys_amused", "soup_neutral")]
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    together = list(listening.listen(clips, [True] * 3, Cache(None), voice))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    singly = [next(listening.listen([clip], [True], Cache(None), voice)) for clip in reversed(clips)]
    assert together == singly[::-1]
    assert all(hearing.transcript and hearing.voice for hearing in together)


def test_the_recogniser_is_the_same_on_every_device(monkeypatch):
    for device in ("cpu", "cuda"):
        monkeypatch.setenv("AEQ_DEVICE", device)
        assert listening.recogniser().startswith("openai/whisper-base@e37978b90ca9 onnxruntime int8")


def test_listening_works_offline_prints_nothing_and_leaves_the_callers_state_alone():
    listening.transcribe(Clip(AUDIO / "parcel_angry.ogg"), voice)
    done = python(
        f"""
import random, sys
import numpy as np
from aeq_bench_dataset.files.audio import Clip
from aeq_metric import listening
from aeq_metric.judges.embedded import voice
assert "torch" not in sys.modules
import torch

def state():
    seeds = random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()
    return seeds, torch.get_num_threads(), torch.is_grad_enabled()

torch.set_num_threads(3)
before = state()
assert "courier" in listening.transcribe(Clip.of({str(AUDIO / "parcel_angry.ogg")!r}), voice).lower()
assert state() == before
""",
        HF_HUB_OFFLINE="1",
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_a_model_that_is_not_on_disk_offline_gets_a_message(tmp_path):
    code = "from aeq_metric.listening.whisper import checkpoint; checkpoint.Weights()"
    done = python(code, HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path))
    assert "InputError: model.safetensors of openai/whisper-base is not in" in done.stderr
