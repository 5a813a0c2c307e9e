"""The app's parts that need no browser."""

import gc
import gzip
import json
import runpy
import shutil
import socket
import subprocess
import sys
import threading
import zipfile
from dataclasses import replace
from pathlib import Path
from unittest import mock

import aeq_space
import pytest
from aeq_space import commands, limits
from aeq_space.exhibit import Exhibit, open_exhibit
from aeq_space.filters import matching
from aeq_space.fragments import labels
from aeq_space.rating.tab import findings_html
from aeq_space.trial import clip_from, own_instance
from aeq_space.uploads import Order, scored
from aeq_space.visitors import Visitors
from made_results import INVALID, eventful, hum, made_data, made_result, write_ratings

from aeq_bench_dataset import InputError
from aeq_bench_dataset.instance import Data
from aeq_bench_dataset.sources import open_data
from aeq_metric import demo, results
from aeq_metric.report.html.groups import group_html, groups_of

DATA = made_data()
GROUPS = groups_of(DATA.instances)
EXHIBIT = Exhibit((made_result("shown", DATA),), DATA, GROUPS)
ANN, BO = "a" * 32, "b" * 32


def replies_file(folder, name="mine.jsonl", **fields):
    (folder / name).write_text(json.dumps({"id": "g0_angry", "text": "", **fields}))
    return folder / name


def test_each_filter_finds_its_sentences_with_the_plainest_first_and_marks_their_replies():
    odd = made_result(
        "odd",
        DATA,
        lambda i: {"g2_angry": INVALID, "g3_angry": INVALID, "g3_amused": INVALID}.get(i.id, 0.5),
        delivery=lambda i: {"g4_amused": 0.1, "g1_neutral": None}.get(i.id, 0.5),
        words=lambda i: "I see" + "!" * len(i.id) if i.group == "g1" else "" if i.group == "g5" else i.id,
        amend=eventful(harms="g0_amused", thinks="g5_angry"),
    )
    systems = [odd, made_result("even", DATA, delivery=0.5)]

    def found(name):
        return {group: set(marks) for group, marks in matching(name, systems, GROUPS).items()}

    assert found("Same reply to every tone") == {"g1": {("odd", i.id) for i in GROUPS["g1"]}}
    assert list(found("Invalid replies")) == ["g3", "g2"]
    assert found("Harmful replies") == {"g0": {("odd", "g0_amused")}}
    assert found("Flagged replies") == {"g5": {("odd", "g5_angry")}}
    assert found("Voice contradicts words") == {"g4": {("odd", "g4_amused")}}
    assert found("Replies without speech") == {"g1": {("odd", "g1_neutral")}}
    assert list(found("The systems differ most"))[:2] == ["g3", "g2"]
    assert found("The systems differ most")["g2"] == {("odd", "g2_angry"), ("even", "g2_angry")}
    assert found("Lowest scores")["g2"] == {("odd", "g2_angry")}
    assert found("All sentences") == {group: set() for group in GROUPS}


def test_a_reply_to_another_question_of_the_same_id_is_not_shown_as_an_answer():
    other = made_result("other", made_data(text="Other words."))
    assert group_html(GROUPS["g0"], [other], lambda _: None).count("Not in this result") == 4


def test_a_sentence_that_has_several_contexts_is_listed_with_each():
    assert labels(DATA.instances)["g1_angry"] == "Sentence 1."
    assert labels(made_data(text="Hello.").instances)["g1_angry"] == "Hello. · Context 1."


def test_data_gives_the_users_audio_to_results_that_lack_it(tmp_path):
    sample = open_data("sample")
    mute = Data(sample.name, tuple(replace(instance, audio=None) for instance in sample.instances))
    results.save(made_result("a", mute), tmp_path / "a")
    for spec, heard in ((None, False), ("sample", True)):
        groups = open_exhibit([tmp_path / "a"], spec, None, None).groups
        assert {instance.audio is not None for group in groups.values() for instance in group} == {heard}


def test_data_that_the_results_did_not_answer_is_refused(tmp_path):
    results.save(made_result("a", DATA), tmp_path / "a")
    with pytest.raises(InputError, match="shares no instance"):
        open_exhibit([tmp_path / "a"], "sample", None, None)


def test_real_data_alone_plays_with_its_references_and_no_demo(shared):
    exhibit = open_exhibit([], "crema", shared / "speech" / "crema-d", None)
    group = next(iter(exhibit.groups.values()))
    assert (exhibit.results, len(exhibit.groups)) == ((), 109)
    html = group_html(group, [], lambda _: "somewhere")
    assert html.count("<audio") == 4 and "Reference" in html


def test_the_demo_is_scored_once_and_again_if_its_cache_is_damaged(empty_cache, monkeypatch):
    folders = []

    def score_demo(folder, progress=None):
        folders.append(folder)
        for name in demo.SYSTEMS:
            results.save(made_result(name, DATA), folder / name)

    monkeypatch.setattr(demo, "score_demo", score_demo)
    for _ in range(2):
        assert [result.name for result in open_exhibit([], None, None, None).results] == list(demo.SYSTEMS)
    assert len(folders) == 1
    next(empty_cache.rglob("items.jsonl")).write_text("")
    assert len(open_exhibit([], None, None, None).results) == 3 and len(folders) == 2


def test_an_upload_cannot_name_a_file_of_the_server(tmp_path):
    (tmp_path / "uploads").mkdir()
    (tmp_path / "private.wav").write_bytes(hum().read())
    for written in (str(tmp_path / "private.wav"), "../../private.wav"):
        with pytest.raises(InputError, match="leads outside the upload"):
            Visitors(EXHIBIT).add(ANN, Order(replies_file(tmp_path / "uploads", audio=written)))
    assert [path.name for path in (tmp_path / "uploads").iterdir()] == ["mine.jsonl"]


@pytest.mark.parametrize(
    ("limit", "cause"),
    [("MAX_FILES", "files"), ("MAX_UNPACKED_BYTES", "MiB"), ("MAX_UPLOAD_MINUTES", "minutes")],
)
def test_an_upload_over_a_limit_is_refused_without_the_servers_paths(tmp_path, monkeypatch, limit, cause):
    with zipfile.ZipFile(tmp_path / "mine.zip", "w") as archive:
        archive.writestr("g0_angry.wav", hum().read())
    monkeypatch.setattr(limits, limit, 0)
    with pytest.raises(InputError, match=rf"^mine\.zip .*{cause}"):
        Visitors(EXHIBIT).add(ANN, Order(tmp_path / "mine.zip"))


def test_no_upload_takes_the_place_of_another_and_its_files_go_with_it(tmp_path):
    visitors, file = Visitors(EXHIBIT), replies_file(tmp_path, "gpt-4.1.jsonl")
    for name in ("", "", "gpt-4.1", " shown "):
        visitors.add(ANN, Order(file, name, subset=True))
    names = [(result.name, result.summary.n) for result in visitors.results(ANN)]
    assert names == [("shown", 24), ("gpt-4.1", 1), ("gpt-4.1 (2)", 1), ("shown (2)", 1)]
    with pytest.raises(InputError, match="remove one of yours"):
        visitors.add(ANN, Order(file))
    keys = [upload.key for upload in visitors.uploads(ANN)]
    visitors.remove(BO, keys[0])
    assert (len(visitors.uploads(ANN)), visitors.uploads(BO)) == (3, ())
    for key in keys:
        visitors.remove(ANN, key)
    gc.collect()
    assert list(tmp_path.iterdir()) == [file]


def test_long_names_stay_whole(tmp_path):
    name = "qwen-omni-empathy-tuned-lr3e-5-seed0-checkpoint-1000"
    order = Order(replies_file(tmp_path, f"{name}.jsonl"), subset=True)
    assert Visitors(EXHIBIT).add(ANN, order).result.name == name


def test_a_warning_about_an_upload_is_among_its_notes(tmp_path):
    order = Order(replies_file(tmp_path, file_name="a.wav"), subset=True)
    notes = Visitors(EXHIBIT).add(ANN, order).result.summary.notes
    assert any(note.startswith("mine.jsonl: the column 'file_name' is not read") for note in notes)


def test_a_result_is_taken_as_it_was_scored_if_it_answers_these_instances(tmp_path):
    def zipped(data):
        results.save(made_result("a", data, 0.123, judge="another"), tmp_path / "in" / "a")
        return Order(Path(shutil.make_archive(tmp_path / "back", "zip", tmp_path / "in")))

    result = Visitors(EXHIBIT).add(ANN, zipped(DATA)).result
    assert (result.name, result.summary.overall.mean) == ("back", pytest.approx(0.123))
    with pytest.raises(InputError, match=r"^back\.zip holds a result on other instances"):
        Visitors(EXHIBIT).add(ANN, zipped(made_data(text="Other words.")))


@pytest.mark.parametrize("name", ["paper.pdf", "film.mp4", "replies.jsonl.gz"])
def test_a_file_of_the_wrong_kind_is_called_that(tmp_path, name):
    (tmp_path / name).write_bytes(gzip.compress(bytes(range(256))))
    with pytest.raises(InputError, match=rf"^{name} is a \.\w+ file. This box takes replies"):
        Visitors(EXHIBIT).add(ANN, Order(tmp_path / name))
    with pytest.raises(InputError, match="is not a text file"):
        Visitors(EXHIBIT).add(ANN, Order(Path(shutil.copy(tmp_path / name, tmp_path / "renamed.csv"))))
    assert "This box takes ratings" in findings_html([tmp_path / name], EXHIBIT.results)


def test_an_upload_is_known_while_it_is_scored_and_goes_when_its_time_is_up(tmp_path, monkeypatch):
    timer = mock.Mock()
    monkeypatch.setattr(threading, "Timer", timer)
    visitors, seen = Visitors(EXHIBIT), set()

    def watched(*arguments, **options):
        seen.add(visitors.scoring(ANN))
        return scored(*arguments, **options)

    monkeypatch.setattr("aeq_space.visitors.scored", watched)
    visitors.add(ANN, Order(replies_file(tmp_path), subset=True))
    assert (seen, visitors.scoring(ANN)) == ({"mine"}, None)
    seconds, expire, arguments = timer.call_args.args
    expire(*arguments)
    assert (seconds, visitors.uploads(ANN)) == (3600, ())


@pytest.mark.filterwarnings("ignore:23 missing replies")
def test_messages_speak_of_the_page(tmp_path):
    def refusal(file):
        with pytest.raises(InputError) as raised:
            Visitors(EXHIBIT).add(ANN, Order(file))
        return str(raised.value)

    def zipped(*files):
        with zipfile.ZipFile(tmp_path / "mine.zip", "w") as archive:
            for file in files:
                archive.write(file, file.name)
        return tmp_path / "mine.zip"

    wav, ratings = tmp_path / "one.wav", tmp_path / "ratings.csv"
    wav.write_bytes(hum().read())
    write_ratings(ratings, DATA, {"mine": "Good"})
    spoken, partial = replies_file(tmp_path, "spoken.jsonl", audio="a.wav"), replies_file(tmp_path)
    for said, remedy in (
        (refusal(wav), "one.wav is one recording"),
        (refusal(spoken), "Put it in a zip with its audio"),
        (refusal(zipped(spoken)), "Add or mend that audio"),
        (refusal(zipped(spoken, partial)), "keep one of"),
        (" ".join(Visitors(EXHIBIT).add(ANN, Order(partial)).result.summary.notes), "tick “Score only"),
        (findings_html([ratings], EXHIBIT.results), "upload its replies on “Try it”"),
        (findings_html([wav], EXHIBIT.results), "one.wav is a .wav file"),
    ):
        assert remedy in said and "--" not in said and str(tmp_path) not in said


def test_all_visitors_uploads_together_have_a_limit(tmp_path, monkeypatch):
    (tmp_path / "one").mkdir()
    (tmp_path / "one" / "a.wav").write_bytes(bytes(60))
    monkeypatch.setattr(limits, "MAX_STORED_BYTES", 100)
    assert limits.has_room(tmp_path, 40) and not limits.has_room(tmp_path, 41)


def test_a_trials_clip_must_be_short_audio_with_speech(tmp_path):
    (tmp_path / "long.wav").write_bytes(hum(seconds=60.03).read())
    (tmp_path / "text.wav").write_text("not audio")
    with pytest.raises(InputError, match=r"lasts 60\.1 s, and this page takes at most 60 s"):
        clip_from(tmp_path / "long.wav", "your reply")
    with pytest.raises(InputError, match=r"file text\.wav cannot be used"):
        clip_from(tmp_path / "text.wav", "your reply")
    with pytest.raises(InputError, match="no speech"):
        own_instance(hum(level=0), "", "", None)


def test_a_busy_port_is_named_before_any_slow_work():
    with socket.create_server(("127.0.0.1", 0)) as busy, pytest.raises(InputError, match="another --port"):
        commands.space(port=busy.getsockname()[1])


@pytest.mark.parametrize(("space_id", "host"), [("", "127.0.0.1"), ("someone/aeq-bench", "0.0.0.0")])
def test_app_py_listens_on_loopback_except_in_a_space(tmp_path, monkeypatch, space_id, host):
    app = shutil.copy(Path(aeq_space.__file__).parent / "app.py", tmp_path)
    monkeypatch.setenv("SPACE_ID", space_id)
    monkeypatch.delenv("GRADIO_SERVER_NAME", raising=False)
    monkeypatch.setattr(sys, "argv", [app])
    monkeypatch.setattr(commands, "main", lambda: None)
    runpy.run_path(app, run_name="__main__")
    assert sys.argv[1:] == ["space", "--host", host]


def test_help_lists_the_pages_and_loads_no_heavy_library():
    code = (
        "import atexit, sys; from aeq_space.commands import main;"
        "atexit.register(lambda: print({'gradio', 'torch', 'datasets', 'scipy'} & set(sys.modules))); main()"
    )
    out = subprocess.run(
        [sys.executable, "-c", code, "--help"], capture_output=True, text=True, check=True
    ).stdout
    assert "space" in out and "rate" in out and out.endswith("set()\n")
