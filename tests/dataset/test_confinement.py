"""Instances from a folder, an archive or the Hub name no file outside it."""

import shutil

import huggingface_hub
import pytest
from command_line import write_lines
from emov_release import release
from made_results import hum

from aeq_bench_dataset import InputError
from aeq_bench_dataset.sources import open_data

ROW = {"id": "a", "text": "Hi.", "file_name": "../clips/own.wav"}


@pytest.fixture
def private(tmp_path):
    (tmp_path / "private.wav").write_bytes(hum().read())
    return tmp_path / "private.wav"


@pytest.mark.parametrize("audio", [True, False])
@pytest.mark.parametrize("column", ["file_name", "history", "context"])
@pytest.mark.parametrize("way", ["../../private.wav", "absolute", "link.wav", "linked/private.wav"])
def test_only_a_table_that_the_user_names_may_point_outside(way, column, audio, private, tmp_path):
    folder, way = tmp_path / "data", str(private) if way == "absolute" else way
    cell = way if column == "file_name" else [{"role": "user", "content": [{"type": "audio", "path": way}]}]
    table = write_lines(folder / "test/metadata.jsonl", [{**ROW, column: cell}])
    (folder / "clips").mkdir()
    shutil.copy(private, folder / "clips/own.wav")
    packed = shutil.make_archive(tmp_path / "packed", "zip", folder)
    (folder / "test/link.wav").symlink_to(private)
    (folder / "test/linked").symlink_to(tmp_path)
    for spec in (folder,) if way.startswith("link") else (folder, packed):
        with pytest.raises(InputError, match=r"line 1: .* leads outside"):
            open_data(spec, audio=audio)
    assert all(clip.read() == private.read_bytes() for clip in open_data(table).instances[0].clips)


def test_a_clip_of_the_release_may_not_be_a_link_out_of_it(private, tmp_path):
    clip = next(release(tmp_path / "release").rglob("emov_db_bench/anger_*.wav"))
    clip.unlink()
    clip.symlink_to(private)
    with pytest.raises(InputError, match="leads outside"):
        open_data(tmp_path / "release")


def test_the_hub_caches_own_links_load_and_lead_nowhere_else(private, tmp_path, monkeypatch):
    blobs, snapshot = (tmp_path / "datasets--me--voices" / part for part in ("blobs", "snapshots/abc"))
    write_lines(blobs / "1", [ROW])
    shutil.copy(private, blobs / "2")
    for name, blob in (("test/metadata.jsonl", "1"), ("clips/own.wav", "2")):
        (snapshot / name).parent.mkdir(parents=True)
        (snapshot / name).symlink_to(f"../../../blobs/{blob}")
    monkeypatch.setattr(huggingface_hub, "snapshot_download", lambda *_, **__: snapshot)
    for spec in ("me/voices", snapshot):
        assert open_data(spec).by_id["a"].audio.read() == private.read_bytes()
    for way in ("../../../blobs/2", str(private)):
        write_lines(blobs / "1", [{**ROW, "file_name": way}])
        with pytest.raises(InputError, match="leads outside"):
            open_data("me/voices")
