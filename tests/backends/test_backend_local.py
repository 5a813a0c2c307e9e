"""`hf:` on the real architectures, with tiny random weights."""

import json
import shutil
import subprocess
import sys
from unittest.mock import Mock

import numpy as np
import pytest
import tiny_models
import torch
from safetensors.torch import load_file, save_file
from typer.testing import CliRunner

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.files.audio import Clip
from aeq_metric.backends import connect, generation, loading
from aeq_metric.backends.conversation import QWEN_SPEAKING_PROMPT
from aeq_metric.backends.protocol import Answer, Connection, Failure, Message, Request
from aeq_metric.commands import app
from aeq_metric.runtime import devices

SPEAKERS = ["qwen2_5_omni", "qwen3_omni"]
LISTENERS = ["qwen2_audio", *SPEAKERS, "audio_flamingo", "voxtral"]


@pytest.fixture(scope="module")
def folder_of(tmp_path_factory):
    root = tmp_path_factory.mktemp("models")

    def built(name):
        return (
            root / name
            if (root / name).exists()
            else tiny_models.save(getattr(tiny_models, name), root / name)
        )

    return built


@pytest.fixture
def copy_of(folder_of, tmp_path):
    return lambda name: shutil.copytree(folder_of(name), tmp_path / name)


@pytest.fixture
def first_logits(monkeypatch):
    """Every request's logits for its first token. They are compared finely, so the models run in float32."""
    monkeypatch.setattr(devices, "dtype", lambda: torch.float32)
    seen, sample = [], generation.SeededSampling.__call__

    def watched(self, input_ids, scores):
        if not self._generators:
            seen.extend(scores.clone())
        return sample(self, input_ids, scores)

    monkeypatch.setattr(generation.SeededSampling, "__call__", watched)
    return seen


@pytest.fixture
def prompts(monkeypatch):
    """The text of every prompt that reaches a model."""
    seen, read = [], generation._answers

    def watched(tokenizer, inputs, *rest):
        seen.extend(tokenizer.batch_decode(inputs["input_ids"]))
        return read(tokenizer, inputs, *rest)

    monkeypatch.setattr(generation, "_answers", watched)
    return seen


def hum(hertz, seconds=1.0, rate=16_000):
    return 0.3 * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)


def clip(*pieces, rate=16_000):
    return Clip.from_array(np.concatenate(pieces), rate)


def request(*parts, max_tokens=6, **settings):
    turns = (Message("system", ("Be kind.",)), Message("user", parts))
    return Request(turns, max_tokens=max_tokens, **settings)


def ask(folder, requests, **connection):
    outcomes = dict(connect(f"hf:{folder}", Connection(**connection)).answer(requests))
    return [outcomes[at] for at in range(len(requests))]


@pytest.mark.parametrize("name", LISTENERS)
def test_different_audio_changes_the_logits(name, folder_of, first_logits):
    ask(folder_of(name), [request("Hi", clip(hum(hertz))) for hertz in (200, 200, 3000)])
    low, low_again, high = first_logits
    assert torch.allclose(low, low_again, atol=1e-4)
    assert (low - high).abs().max() > 0.01


@pytest.mark.parametrize("name", ["text_model", *LISTENERS])
def test_a_sample_depends_on_its_seed_and_not_on_its_batch(name, folder_of, first_logits):
    def heard(seconds):
        return [] if name == "text_model" else [clip(hum(300, seconds))]

    requests = [
        request("Hi", *heard(0.7013), temperature=1.0, seed=1),
        request("Hi", *heard(0.7013), temperature=1.0, seed=2),
        request("A much longer context, which pads the others", *heard(2.5), temperature=0.5, seed=1),
        request("Greedy", *heard(0.01)),
    ]
    state = torch.get_rng_state()
    together, alone = ask(folder_of(name), requests), ask(folder_of(name), requests, batch_size=1)
    assert all(isinstance(answer, Answer) for answer in together), together
    assert together == alone
    assert together[0].text != together[1].text
    assert torch.allclose(torch.stack(first_logits[:4]), torch.stack(first_logits[4:]), atol=1e-3)
    assert torch.equal(state, torch.get_rng_state())


def test_sampling_follows_the_softmax_at_the_temperature():
    logits, draws = torch.tensor([2.0, 1.0, 0.0, -torch.inf]), 4000
    sampling = generation.SeededSampling([request("", temperature=2.0, seed=seed) for seed in range(draws)])
    shares = sampling(None, logits.expand(draws, -1)).argmax(1).bincount(minlength=4) / draws
    assert torch.allclose(shares, (logits / 2).softmax(0), atol=0.025)


@pytest.mark.parametrize("name", LISTENERS)
def test_speech_past_thirty_seconds_is_heard(name, folder_of, first_logits):
    ask(folder_of(name), [request(clip(hum(200, 31), hum(hertz, 3))) for hertz in (200, 3000)])
    assert (first_logits[0] - first_logits[1]).abs().max() > 0.001


def test_a_clip_is_as_long_to_the_model_at_any_sample_rate(folder_of):
    clips = [clip(hum(200, 2, rate), rate=rate) for rate in (8_000, 16_000, 44_100)]
    assert (
        len({answer.prompt_tokens for answer in ask(folder_of("qwen2_audio"), [*map(request, clips)])}) == 1
    )


@pytest.mark.parametrize("name", SPEAKERS)
def test_an_omni_model_speaks_the_same_for_the_same_seed(name, folder_of):
    requests = [request("Hi", clip(hum(200)), speak=True, seed=seed) for seed in (1, 2, 1)]
    state = torch.get_rng_state()
    first, other, again = ask(folder_of(name), requests)
    assert isinstance(first, Answer), first
    samples, rate = first.audio.decode()
    assert rate == 24_000
    assert samples.any()
    assert first == again
    assert first.audio != other.audio
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize("name", SPEAKERS)
def test_a_voice_is_chosen_by_name_and_a_wrong_one_lists_the_others(name, folder_of):
    requests = [request("Hi", clip(hum(200)), speak=True, seed=1)]
    ethan, chelsie = (ask(folder_of(name), requests, voice=voice)[0] for voice in ("ETHAN", "chelsie"))
    assert ethan.audio != chelsie.audio
    with pytest.raises(InputError, match=r"(?i)no voice 'Bob'.*ethan"):
        ask(folder_of(name), requests, voice="Bob")


def test_qwen2_5_omni_speaks_under_its_own_system_prompt_and_keeps_the_users(folder_of, prompts):
    ask(folder_of("qwen2_5_omni"), [request("Hi", clip(hum(200)), speak=True, seed=1)])
    assert f"system\n{QWEN_SPEAKING_PROMPT}<|im_end|>\n<|im_start|>user\nBe kind.\n\nHi" in prompts[0]


@pytest.mark.parametrize("name", SPEAKERS)
def test_an_omni_model_writes_with_its_thinker_alone_and_can_still_speak_later(name, folder_of, first_logits):
    model = connect(f"hf:{folder_of(name)}", Connection())
    writing = [request("Hi", clip(hum(200)))]
    before = list(model.answer(writing))
    assert "Thinker" in type(model._loaded).__name__
    assert next(model.answer([request("Hi", clip(hum(200)), speak=True, seed=1)]))[1].audio
    assert list(model.answer(writing)) == before


@pytest.mark.parametrize("name", SPEAKERS)
def test_a_thinker_saved_alone_answers_as_the_whole_model_and_cannot_speak(name, copy_of, first_logits):
    folder, requests = copy_of(name), [request("Hi", clip(hum(200)))]
    model = connect(f"hf:{folder}", Connection())
    ((_, expected),) = model.answer(requests)
    shutil.move(folder / "model.safetensors", folder / "whole")
    model._loaded.save_pretrained(folder)
    assert ask(folder, requests) == [expected]
    assert not connect(f"hf:{folder}", Connection()).speaks


def test_aeq_run_collects_an_omni_models_speech_and_it_can_sit_as_a_judge(folder_of, tmp_path, empty_cache):
    spec, some, runner = f"hf:{folder_of('qwen3_omni')}", ["--data", "sample", "--limit", "4"], CliRunner()
    run, result = str(tmp_path / "run"), str(tmp_path / "result")
    ran = runner.invoke(app, ["run", "--model", spec, "--max-tokens", "6", "--out", run, *some])
    assert ran.exit_code == 0, ran.output
    assert len(list((tmp_path / "run" / "audio").glob("*.wav"))) == 4

    judging = ["--judge", spec, "--judge-max-tokens", "6", "--text-only"]
    scored = runner.invoke(app, ["score", run, *judging, "--out", result, *some])
    summary = json.loads((tmp_path / "result" / "summary.json").read_text(encoding="utf-8"))
    assert (scored.exit_code, summary["content"], summary["complete"]) == (1, None, False)
    # Random weights may answer two tones alike, and validity is then one question.
    items = map(json.loads, (tmp_path / "result" / "items.jsonl").read_bytes().splitlines())
    assert summary["usage"]["calls"] == 2 * len({item["reply"] for item in items if item["valid"] is None})


def test_what_a_model_can_do_is_known_without_loading_torch(folder_of):
    folders = [str(folder_of(name)) for name in ("text_model", *LISTENERS)]
    script = (
        "import sys; from aeq_metric.backends import connect, Connection\n"
        "models = [connect('hf:' + folder, Connection()) for folder in sys.argv[1:]]\n"
        "print([(m.hears, m.speaks) for m in models if m.revision], 'torch' in sys.modules)"
    )
    printed = subprocess.run([sys.executable, "-c", script, *folders], capture_output=True, text=True).stdout
    abilities = [(False, False), *((True, name in SPEAKERS) for name in LISTENERS)]
    assert printed == f"{abilities} False\n"


def test_the_revision_follows_the_weights_and_not_the_folder(folder_of, copy_of):
    def revision(folder):
        return connect(f"hf:{folder}", Connection()).revision

    copy = copy_of("text_model")
    assert revision(copy) == revision(folder_of("text_model"))
    weights = load_file(copy / "model.safetensors")
    weights["lm_head.weight"][3, 3] += 1
    save_file(weights, copy / "model.safetensors", {"format": "pt"})
    assert revision(copy) != revision(folder_of("text_model"))


def test_asking_for_what_a_model_cannot_do_is_an_input_error(folder_of):
    with pytest.raises(InputError, match="text-only"):
        ask(folder_of("text_model"), [request(clip(hum(200)))])
    with pytest.raises(InputError, match="cannot speak"):
        ask(folder_of("qwen2_audio"), [request("Hi", speak=True)])


@pytest.mark.parametrize("name", ["qwen2_audio", "audio_flamingo"])
def test_a_template_that_drops_the_audio_never_gives_an_answer(name, copy_of):
    folder = copy_of(name)
    (folder / "chat_template.jinja").write_text(tiny_models.TEMPLATE.replace("<|AUDIO|>", ""))
    with pytest.raises(InputError, match="chat template"):
        ask(folder, [request("Hi", clip(hum(200)))])


def test_a_processor_that_ignores_the_audio_never_gives_an_answer(folder_of, monkeypatch):
    monkeypatch.setattr(
        "transformers.Qwen2AudioProcessor._process_audio", lambda *_, **__: ({}, ["<|AUDIO|>"])
    )
    with pytest.raises(InputError, match="would hear nothing"):
        ask(folder_of("qwen2_audio"), [request("Hi", clip(hum(200)))])


def test_a_context_that_holds_the_audio_token_fails_alone(folder_of):
    outcomes = ask(folder_of("qwen2_audio"), [request(text, clip(hum(200))) for text in ("<|AUDIO|>", "Hi")])
    assert [type(outcome) for outcome in outcomes] == [Failure, Answer]


def test_a_template_without_a_system_turn_gets_the_instructions_in_the_users(copy_of, prompts):
    folder = copy_of("text_model")
    refusal = "{% if messages[0].role == 'system' %}{{ raise_exception('No system role') }}{% endif %}"
    (folder / "chat_template.jinja").write_text(refusal + tiny_models.TEMPLATE)
    ask(folder, [request("Hi")])
    assert prompts[0].startswith("<|im_start|>user\nBe kind.\n\nHi<|im_end|>")


def test_voxtral_gets_the_instructions_and_earlier_turns_without_a_system_turn(folder_of, prompts):
    system, user = request("Hi", clip(hum(200))).messages
    turns = (system, Message("user", (clip(hum(300)),)), Message("assistant", ("Go on.",)), user)
    assert isinstance(ask(folder_of("voxtral"), [Request(turns, max_tokens=2)])[0], Answer)
    assert prompts[0].replace("[AUDIO]", "") == (
        "<s>[INST]Be kind.[BEGIN_AUDIO][/INST]Go on.</s>[INST]Hi[BEGIN_AUDIO][/INST]"
    )


@pytest.mark.parametrize(
    ("family", "packages"),
    [("gemma3n", "timm torchvision"), ("gemma4", "torchvision"), ("voxtral", "mistral-common")],
)
def test_a_family_that_needs_more_packages_names_them(family, packages, tmp_path, monkeypatch):
    monkeypatch.setattr("aeq_metric.backends.checkpoint.find_spec", lambda _: None)
    (tmp_path / "config.json").write_text(json.dumps({"model_type": family, "audio_config": {}}))
    with pytest.raises(InputError, match=f"pip install {packages}$"):
        ask(tmp_path, [request(clip(hum(200)))])


def test_a_prompt_that_is_too_long_fails_alone(folder_of):
    short, long, other = ask(folder_of("text_model"), [request("Hi"), request("x" * 5000), request("Ho")])
    assert (type(short), type(long), type(other)) == (Answer, Failure, Answer)
    assert "reads at most 4096" in long.reason


def test_a_batch_that_does_not_fit_in_memory_is_split(folder_of, monkeypatch):
    write = generation.write

    def small_memory(model, tokenizer, inputs, requests):
        if len(requests) > 2:
            raise torch.OutOfMemoryError("out of memory")
        return write(model, tokenizer, inputs, requests)

    monkeypatch.setattr(generation, "write", small_memory)
    assert {type(a) for a in ask(folder_of("text_model"), [request(str(at)) for at in range(7)])} == {Answer}


@pytest.mark.parametrize(("name", "lost"), [("qwen2_audio", "projector"), ("qwen2_5_omni", "talker.")])
def test_missing_weights_are_refused_and_not_made_up(name, lost, copy_of):
    folder = copy_of(name)
    weights = load_file(folder / "model.safetensors")
    save_file(
        {k: v for k, v in weights.items() if lost not in k}, folder / "model.safetensors", {"format": "pt"}
    )
    with pytest.raises(InputError, match=r"lacks \d+ of the weights"):
        ask(folder, [request("Hi", speak=name in SPEAKERS)])


def test_a_models_own_code_runs_only_on_request(copy_of, tmp_path, monkeypatch):
    monkeypatch.setattr("transformers.dynamic_module_utils.HF_MODULES_CACHE", str(tmp_path / "modules"))
    monkeypatch.syspath_prepend(tmp_path / "modules")
    folder, ran = copy_of("text_model"), tmp_path / "ran"
    (folder / "own.py").write_text(
        f"import transformers\nopen({str(ran)!r}, 'w').close()\n"
        "class Config(transformers.Qwen2Config):\n    model_type = 'own'\n"
        "class Model(transformers.Qwen2ForCausalLM):\n    config_class = Config\n"
    )
    config = json.loads((folder / "config.json").read_text())
    config |= {
        "model_type": "own",
        "auto_map": {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"},
    }
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match="--trust-remote-code"):
        ask(folder, [request("Hi")])
    assert not ran.exists()
    assert isinstance(ask(folder, [request("Hi")], trust_remote_code=True)[0], Answer)
    assert ran.exists()


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("config.json", "no config.json"),
        ("chat_template.jinja", "no chat template"),
        ("model.safetensors", "be loaded"),
    ],
)
def test_a_folder_that_lacks_a_file_says_so(file, message, copy_of):
    folder = copy_of("text_model")
    (folder / file).unlink()
    with pytest.raises(InputError, match=message):
        ask(folder, [request("Hi")])


def test_a_path_that_is_not_there_is_not_taken_for_a_hub_id(tmp_path):
    with pytest.raises(InputError, match="no model folder"):
        connect(f"hf:{tmp_path / 'absent'}", Connection())


def test_logits_that_are_not_finite_fail_their_request_and_are_no_reply(copy_of):
    folder = copy_of("qwen2_audio")
    weights = load_file(folder / "model.safetensors")
    for name in weights:
        if "audio_tower" in name:
            weights[name].fill_(torch.nan)
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    heard, read = ask(folder, [request("Hi", clip(hum(200))), request("Hi")])
    assert ("not finite" in heard.reason, type(read)) == (True, Answer)


@pytest.mark.parametrize(
    ("chosen", "placed"), [("cuda:1", {"": "cuda:1"}), ("cuda", "auto"), ("mps", {"": "mps"})]
)
def test_a_model_goes_to_the_device_that_was_named(chosen, placed, monkeypatch):
    loader = Mock(**{"from_pretrained.return_value": (Mock(), {"missing_keys": []})})
    monkeypatch.setenv("AEQ_DEVICE", chosen)
    monkeypatch.delenv("LOCAL_RANK", raising=False)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: True)
    monkeypatch.setattr(loading, "_loader", lambda *_: loader)
    loading.load_model(Mock(), False, speech=False)
    given = loader.from_pretrained.call_args.kwargs
    assert (given["device_map"], given["dtype"]) == (placed, torch.bfloat16)
