import csv
import functools
import hashlib
import http.server
import json
import re
import shutil
import threading
from collections import Counter
from fnmatch import fnmatch

import huggingface_hub
import pytest
from command_line import aeq
from emov_release import clip_of, release
from made_results import hum

from aeq_bench_dataset import InputError, load, to_array
from aeq_bench_dataset.instance import TONES
from aeq_bench_dataset.sources import crema, emov, open_data
from aeq_metric.rubric import STRATEGIES

pytestmark = pytest.mark.filterwarnings("ignore:.*the benchmark has 109")


def test_the_official_layout_gives_436_rows_each_with_its_own_clip(tmp_path):
    rows = load("emov", data_dir=release(tmp_path, 109))
    assert len(rows) == 436
    row = rows[4 * 2 + 1]
    assert row["id"] == "arctic_a0003_disgusted"
    assert (row["explanation"], row["reference"]) == ("explanation disgusted 3", "response disgusted 3")
    assert row["audio"]["bytes"] == clip_of(3, 1)


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_the_release_is_found_in_archives_at_any_depth(kind, tmp_path):
    folder = release(tmp_path / "release")
    plain = open_data(folder).fingerprint
    shutil.make_archive(folder / "clips", "zip", folder / "audio")
    shutil.rmtree(folder / "audio")
    packed = open_data(shutil.make_archive(tmp_path / "all", kind, folder))
    assert packed.fingerprint == plain
    assert packed.instances[0].audio.read() == clip_of(1, 0)


def test_an_irregular_release_is_read_as_its_public_reader_does_and_each_choice_is_told(tmp_path):
    clips = release(tmp_path) / "audio/emov_db_bench"
    (clips / "amused_1-15_0002.wav").unlink()
    (clips / "Neutral_1-28_0002.wav").rename(clips / "neutral_0002.wav")
    (clips / "anger_0001.wav").write_bytes(hum(999).read())
    shutil.copy(clips / "anger_1-28_0002.wav", tmp_path)
    (tmp_path / "meld.zip").write_text("never opened")
    with pytest.warns(UserWarning, match="Reading 7 instances") as told:
        data = open_data(tmp_path)
        assert open_data(tmp_path, audio=False) == data
    assert re.findall(r"(\w+): (no clip|chose)", str(told[0].message)) == [
        ("arctic_a0002_amused", "no clip"),
        ("arctic_a0001_angry", "chose"),
    ]
    assert "arctic_a0002_amused" not in data.by_id
    assert data.by_id["arctic_a0001_angry"].audio.read() == hum(999).read()
    assert data.by_id["arctic_a0002_neutral"].audio.read() == clip_of(2, 3)


def test_a_run_on_a_release_that_lacks_a_tone_is_scored_whole_where_only_the_texts_are(tmp_path):
    folder, run = release(tmp_path / "release"), tmp_path / "run"
    (folder / "audio/emov_db_bench/amused_1-15_0002.wav").unlink()
    ran = aeq("run", "--model", "python:systems:chatty", "--data-dir", folder, "--out", run)
    assert (ran.status, "arctic_a0002_amused" in ran.err) == (0, True)
    shutil.rmtree(folder / "audio")
    aeq("score", run, "--judge", "python:scripted_judge:ScriptedJudge", "--text-only", "--out", run)
    summary = json.loads((run / "summary.json").read_bytes())
    assert (summary["n"], summary["invalid_reasons"]["missing"]) == (7, 0)
    assert not any("other data" in note for note in summary["notes"])
    with pytest.raises(InputError, match="lacks most of the release's clips"):
        open_data(folder)


def test_a_scene_keeps_the_tones_that_it_has(tmp_path):
    scenes = release(tmp_path) / emov.SCENES
    text = scenes.read_text().replace("Amused_", "Other_", 2).replace("Angry_response", "Else", 1)
    scenes.write_text(text)
    with pytest.warns(UserWarning, match="a0001: its scene has no Angry_response, Amused_explanation"):
        assert [one.emotion for one in open_data(tmp_path).instances[:3]] == ["angry", "disgusted", "neutral"]
    scenes.write_text(text.replace("Context", "Other", 1))
    with pytest.raises(InputError, match="arctic_a0001 is missing Context"):
        open_data(tmp_path)


def test_real_emov_clips_are_read_at_their_true_length(shared, tmp_path):
    import soundfile

    clips = release(tmp_path, 1) / "audio/emov_db_bench"
    real = [sorted((shared / "speech/emov-db").glob(f"{prefix}_*"))[0] for prefix in emov.PREFIXES]
    shutil.rmtree(clips)
    for path in real:
        shutil.copy(path, tmp_path / re.sub(r"\d{4}\.wav", "0001.wav", path.name))
    for row, path in zip(load(tmp_path), real, strict=True):
        assert len(to_array(row["audio"], 8000)) == pytest.approx(soundfile.info(path).duration * 8000, abs=2)


def test_the_hub_is_asked_with_revision_and_token_for_this_subset_alone(tmp_path, monkeypatch):
    remote, local, calls = release(tmp_path / "remote"), tmp_path / "local", []
    shutil.make_archive(remote / "EmoV_clips", "zip", remote / "audio")
    shutil.rmtree(remote / "audio")
    (remote / "meld.zip").write_text("large")

    def download(repository, *, allow_patterns, **options):
        calls.append((repository, options))
        local.mkdir(exist_ok=True)
        for path in remote.iterdir():
            if any(fnmatch(path.name, pattern) for pattern in allow_patterns):
                shutil.copy(path, local)
        return local

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    assert len(load("emov", revision="v2", token="secret")) == 8
    assert calls[0] == (emov.REPOSITORY, {"repo_type": "dataset", "revision": "v2", "token": "secret"})
    assert not (local / "meld.zip").exists()


def test_without_the_hub_the_alternatives_are_named_and_nothing_is_substituted(tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    ran = aeq("export", tmp_path / "out")
    assert ran.status == 2
    assert all(word in ran.err for word in ("unreachable", "--data-dir", "crema", "sample"))
    assert not (tmp_path / "out").exists()


def test_the_hubs_own_advice_is_not_cut_off(monkeypatch):
    def refuse(*_, **__):
        raise ConnectionError(f"{'It failed. ' * 40}Check your connection.")

    monkeypatch.setattr(huggingface_hub, "snapshot_download", refuse)
    with pytest.raises(InputError, match=r"(?s)--data-dir.*Check your connection\.$"):
        open_data("emov")


def test_an_audio_folder_on_the_hub_comes_with_its_clips(tmp_path, monkeypatch):
    files = {"test/metadata.csv": b"file_name,text\na.flac,Hello.\n", "test/a.flac": hum().read()}

    def download(_, *, allow_patterns, **__):
        (tmp_path / "test").mkdir(exist_ok=True)
        for name, content in files.items():
            if any(fnmatch(name, pattern) for pattern in allow_patterns):
                (tmp_path / name).write_bytes(content)
        return tmp_path

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    assert open_data("someone/voices").by_id["a"].audio.read() == hum().read()


def test_an_export_of_other_data_does_not_pass_for_emov(tmp_path):
    aeq("export", tmp_path / "out", "--data", "sample")
    with pytest.raises(InputError, match="not of emov"):
        open_data("emov", data_dir=tmp_path / "out")


def test_crema_has_109_different_scenes_and_needs_no_audio_for_scoring():
    instances = open_data("crema", audio=False).instances
    assert Counter(one.emotion for one in instances) == dict.fromkeys(TONES, 109)
    assert len({one.context for one in instances}) == 109
    assert len({one.reference for one in instances}) == len({one.explanation for one in instances}) == 436
    assert len({one.text for one in instances}) == 12
    scenes = map(json.loads, (crema.FOLDER / "scenes.jsonl").read_text(encoding="utf-8").splitlines())
    assert {tone["strategy"] for scene in scenes for tone in scene["tones"].values()} == set(STRATEGIES) - {
        "other"
    }


def test_crema_is_read_from_a_local_copy(shared):
    rows = load("crema", data_dir=shared / "speech/crema-d")
    assert len(rows) == 436
    assert sum(rows["listener_share"]) / 436 == pytest.approx(0.68, abs=0.01)
    assert rows[0]["audio"]["bytes"] == (shared / "speech/crema-d/AudioWAV/1006_DFA_ANG_XX.wav").read_bytes()


@pytest.fixture
def mirrors(tmp_path, monkeypatch, empty_cache):
    """A one-group crema on two loopback mirrors, of which the first serves Git LFS pointers."""
    with (crema.FOLDER / "selection.csv").open() as file:
        rows = list(csv.DictReader(file))[:4]
    for mirror in ("pointers", "audio"):
        (tmp_path / mirror).mkdir()
    for at, row in enumerate(rows):
        (tmp_path / "pointers" / row["file"]).write_text("version https://git-lfs.github.com/spec/v1\n")
        (tmp_path / "audio" / row["file"]).write_bytes(clip_of(1, at))
        row["sha256"] = hashlib.sha256(clip_of(1, at)).hexdigest()
    with (tmp_path / "selection.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    shutil.copy(crema.FOLDER / "scenes.jsonl", tmp_path)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(crema, "FOLDER", tmp_path)
        monkeypatch.setattr(crema, "MIRRORS", (f"{address}/pointers/", f"{address}/audio/"))
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
        yield tmp_path
        server.shutdown()


def test_crema_downloads_are_verified_and_then_work_offline(mirrors, monkeypatch):
    assert open_data("crema").instances[2].audio.read() == clip_of(1, 2)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    assert open_data("crema").instances[3].audio.read() == clip_of(1, 3)


def test_a_wrong_crema_file_is_never_used(mirrors):
    (mirrors / "audio/1006_DFA_ANG_XX.wav").write_bytes(hum(999).read())
    with pytest.raises(InputError, match=r"1006_DFA_ANG_XX\.wav could not be downloaded"):
        open_data("crema")
    with pytest.raises(InputError, match="fails its checksum"):
        open_data("crema", data_dir=mirrors / "audio")
    with pytest.raises(InputError, match="Git LFS pointer"):
        open_data("crema", data_dir=mirrors / "pointers")
