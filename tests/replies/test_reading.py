"""Users' tables: every way of saving one gives the same replies, and what is wrong is told all at once."""

import csv
import io
import json
import shutil
import tarfile
import unicodedata
import zipfile

import openpyxl
import pytest
from command_line import write_lines
from hypothesis import given, settings
from hypothesis import strategies as st
from made_results import hum

from aeq_bench_dataset import InputError
from aeq_bench_dataset.files import tables
from aeq_bench_dataset.files.archives import unpack
from aeq_bench_dataset.files.writing import file_name
from aeq_bench_dataset.instance import Data, Instance
from aeq_bench_dataset.sources import open_data
from aeq_metric.replies import read_replies

DATA = Data("custom", tuple(Instance(id_, id_, "Hello.") for id_ in ("1", "002", "three")))
TEXTS = {"1": "None", "002": 'Café; "so", it’s\nlate', "three": "NA"}
ROWS = [{"id": id_, "text": text} for id_, text in TEXTS.items()]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


def sheet(header=("id", "text"), rows=None, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **dialect).writerows([header, *(rows or TEXTS.items())])
    return buffer.getvalue()


def texts(path):
    return {id_: reply.text for id_, reply in read_replies(path, DATA).by_id.items()}


SAVED = {
    "bom.csv": sheet().encode("utf-8-sig"),
    "utf16.csv": sheet(delimiter="\t").encode("utf-16"),
    "utf16-no-bom.csv": sheet().encode("utf-16-le"),
    "windows.csv": sheet(delimiter=";").encode("cp1252"),
    "title.csv": ("Replies, run 3\n\nsep=;\n" + sheet(delimiter=";") + ";\n\n").encode(),
    "headers.csv": sheet((" ID ", "Response Text")).encode(),
    "numbers.csv": sheet(rows=zip(("1.0", "2", "Three"), TEXTS.values(), strict=True)).encode(),
    "crlf.jsonl": ("\n" + LINES.replace("\n", "\r\n\r\n")).encode("utf-8-sig"),
    "prediction.jsonl": LINES.replace('"text"', '"prediction"').replace('"1"', "1").encode(),
    "mac.jsonl": unicodedata.normalize("NFD", LINES).replace("; ", ";\xa0").encode(),
    "lines.json": LINES.encode("utf-16"),
    "list.json": json.dumps(ROWS, indent=2).encode(),
    "list.jsonl": json.dumps(ROWS).encode(),
    "wrapped.json": json.dumps({"model": "m", "replies": ROWS}, indent=1).encode(),
    "by-id.json": json.dumps(TEXTS).encode(),
    "commas.jsonl": LINES.replace("}\n", "},\n").encode(),
    "unindented.json": json.dumps({"replies": ROWS}, indent=0).encode(),
    "pretty.jsonl": "\n".join(json.dumps(row, indent=2) for row in ROWS).encode(),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_same_replies(name, tmp_path):
    (tmp_path / name).write_bytes(SAVED[name])
    assert texts(tmp_path / name) == TEXTS


def test_a_workbook_gives_the_same_replies(tmp_path):
    book = openpyxl.Workbook()
    for row in [["My replies"], [], ["Id", "Response"], [1, "None"], [2, TEXTS["002"]], [], ["three", "NA"]]:
        book.active.append(row)
    book.save(tmp_path / "r.xlsx")
    assert texts(tmp_path / "r.xlsx") == TEXTS


@pytest.mark.parametrize("written", ["wavs/1.wav", "wavs\\1.wav", ".\\wavs\\1.wav"])
def test_audio_is_found_beside_the_file(written, tmp_path):
    (tmp_path / "wavs").mkdir()
    (tmp_path / "wavs/1.wav").write_bytes(hum().read())
    path = write_lines(tmp_path / "r.jsonl", [{"id": 1, "output_wav_path": written}])
    assert read_replies(path, DATA).by_id["1"].audio.read() == hum().read()
    assert read_replies(tmp_path / "wavs", DATA).by_id["1"].audio.read() == hum().read()


def test_a_path_on_another_machines_drive_is_not_searched_for(tmp_path):
    (tmp_path / "1.wav").write_bytes(hum().read())
    path = write_lines(tmp_path / "r.jsonl", [{"id": 1, "audio": "C:\\other-system\\1.wav"}])
    with pytest.raises(InputError, match=r"other-system.1\.wav does not exist"):
        read_replies(path, DATA)


def test_every_problem_is_reported_at_once_with_its_line(tmp_path):
    (tmp_path / "lfs.wav").write_text("version https://git-lfs.github.com/spec/v1\n")
    lines = [
        '{"id": "1", "audio": "lfs.wav"}',
        '{"id": "1", "text": "again"}',
        '{"id": "002", "text": ',
        '{"id": "four", "text": "who?"}',
        '{"id": "three", "audio": "gone.wav"}',
        json.dumps({"id": "002", "text": "x" * 50_001}),
        '{"id": ' + "[" * 5000,
    ]
    (tmp_path / "r.jsonl").write_text("\n".join(lines))
    with pytest.raises(InputError) as raised:
        read_replies(tmp_path / "r.jsonl", DATA)
    causes = [
        "LFS pointer",
        "duplicate id",
        "not valid JSON",
        "unknown id",
        "does not exist",
        "50,000",
        "nests",
    ]
    told = str(raised.value).splitlines()
    for number, cause in enumerate(causes, 1):
        assert any(f"r.jsonl, line {number}:" in line and cause in line for line in told), cause


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("r.csv", b"id,text,response\n1,Hello.,Hi\n", "both 'text' and 'response'"),
        ("r.csv", b"id,text\n1,Well, no\n", "line 2: 3 cells under 2 headers"),
        ("r.csv", b'id,text\n1,"open\nthree,shut\n', "line 2: a quoted cell is not closed"),
        ("r.csv", b"name,text\n1,Hi\n", "no column named id"),
        ("r.csv", b"id,generated\n1,Hi\n", "no column named text or audio"),
        ("r.csv", "id,text\n1,é\n".encode() + "three,é\n".encode("cp1252"), "line 3: .* mixes encodings"),
        ("r.jsonl", b'{"id": 1, "text": "a", "text": "b"}', "duplicate key"),
        ("r.jsonl", b'{"id": 1, "text": ["a"]}', "a list, not text"),
        ("r.jsonl", b"\n", "is empty"),
        ("r.xlsx", b"id,text", "Excel workbook"),
        ("r.parquet", b"id,text", "as Parquet"),
    ],
)
def test_what_is_ambiguous_is_not_guessed(name, content, cause, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_replies(tmp_path / name, DATA)


def test_tabs_need_no_quoting(tmp_path):
    (tmp_path / "r.tsv").write_text('id\ttext\n1\t"Oh" no\n\nthree\t"Open\n')
    assert texts(tmp_path / "r.tsv") == {"1": '"Oh" no', "three": '"Open'}


@pytest.mark.parametrize("name", ["r.jsonl", "r.ndjson", "r.json"])
def test_latency_is_kept_whatever_the_file_and_its_id_are_called(name, tmp_path):
    rows = [{"instance_id": 1, "text": "Hi", "latency": {"first": None, "total": 2}, "usage": "much"}]
    measures = read_replies(write_lines(tmp_path / name, rows), DATA).measures["1"]
    assert (measures.latency.total, measures.usage) == (2, None)


def test_half_an_emoji_becomes_a_replacement_character(tmp_path):
    (tmp_path / "r.jsonl").write_text('{"id": 1, "text": "Oh \\ud83d"}')
    assert texts(tmp_path / "r.jsonl") == {"1": "Oh \ufffd"}


def test_own_instances_need_only_id_and_text_and_take_synonyms(tmp_path):
    (tmp_path / "own.csv").write_text("ID;Utterance;Emotion;Listener share\n7;Hi; Happy ;0,75\n8;Bye;;\n")
    first, second = open_data(tmp_path / "own.csv").instances
    assert (first.id, first.group, first.emotion, first.listener_share) == ("7", "7", "amused", 0.75)
    assert (second.text, second.emotion) == ("Bye", None)


def test_an_emotion_that_is_a_code_is_refused_with_its_line(tmp_path):
    write_lines(tmp_path / "own.jsonl", [{"id": 1, "text": "Hi", "emotion": 3}])
    with pytest.raises(InputError, match="line 1: the emotion is '3'; name the tone in words"):
        open_data(tmp_path / "own.jsonl")


def test_an_upload_cannot_name_a_file_outside_itself(tmp_path):
    (tmp_path / "private.wav").write_bytes(hum().read())
    path = write_lines(tmp_path / "upload/r.jsonl", [{"id": 1, "audio": {"path": "../private.wav"}}])
    with pytest.raises(InputError, match="leads outside"):
        read_replies(path, DATA, confined=True)


@pytest.mark.parametrize(
    ("names", "limits", "cause"),
    [
        (["ok", "../out"], {}, "outside its folder"),
        (["ok", "..\\out"], {}, "outside its folder"),
        (["a", "b", "c"], {"max_files": 2}, "limit of 2 files"),
        (["a", "b", "c"], {"max_bytes": 2**20}, "limit of 1 MiB"),
    ],
)
def test_a_bad_archive_is_refused_before_anything_is_written(names, limits, cause, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, bytes(2**19))
    with pytest.raises(InputError, match=cause):
        unpack(tmp_path / "a.zip", tmp_path / "into", **limits)
    assert [path.name for path in tmp_path.iterdir()] == ["a.zip"]


def test_an_archive_from_windows_unpacks_into_its_folders(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("wavs\\", "")
        archive.writestr("wavs\\1.wav", "one")
    unpack(tmp_path / "a.zip", tmp_path / "into")
    assert (tmp_path / "into/wavs/1.wav").read_text() == "one"


@pytest.mark.parametrize(
    "text", ["Приabвет", "°de™g©bjae™", '<meta charset="windows-1252"> 你好', "\x1b[2J é"]
)
def test_utf8_that_looks_odd_is_still_read_as_utf8(text, tmp_path):
    (tmp_path / "r.csv").write_bytes(sheet(rows=[("1", text)]).encode())
    assert texts(tmp_path / "r.csv") == {"1": text}


def test_a_link_in_an_archive_is_refused(tmp_path):
    link = tarfile.TarInfo("clip.wav")
    link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "elsewhere")
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        archive.addfile(link)
    with pytest.raises(InputError, match="is a link"):
        unpack(tmp_path / "a.tar", tmp_path / "into")


QUICK = settings(derandomize=True, deadline=None, max_examples=150, database=None)
PRINTABLE = st.text(
    st.characters(exclude_categories=("Cs", "Cc", "Cf"), include_characters='\n\t",;'), max_size=30
)


@QUICK
@given(
    st.tuples(PRINTABLE, PRINTABLE, PRINTABLE), st.sampled_from(",;\t"), st.sampled_from(["utf-8", "utf-16"])
)
def test_any_text_survives_a_spreadsheet(tmp_path_factory, replies, delimiter, encoding):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(sheet(rows=zip(TEXTS, replies, strict=True), delimiter=delimiter).encode(encoding))
    assert list(texts(path).values()) == [
        unicodedata.normalize("NFC", reply.replace("\xa0", " ").strip()) for reply in replies
    ]


@QUICK
@given(st.sampled_from(sorted(SAVED)), st.integers(0, 200), st.binary(max_size=6), st.integers(0, 20))
def test_a_damaged_file_gives_replies_or_a_clear_error(tmp_path_factory, name, at, junk, cut):
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes(SAVED[name][:at] + junk + SAVED[name][at + cut :])
    try:
        assert texts(path).keys() <= TEXTS.keys()
    except InputError as error:
        assert name in str(error)


@QUICK
@given(st.text(min_size=1, alphabet="aA./\\:\0 é"))
def test_an_id_never_leaves_its_folder_or_meets_another(id_):
    assert not set(file_name(id_)) & set("./\\:\0")
    assert file_name(id_).lower() != file_name(id_ + "a").lower() != file_name(id_ + "A").lower()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("metadata.csv", "file_name,transcription\nclips/three.wav,Oh no.\n"),
        ("metadata.jsonl", '{"file_name": "clips/three.wav", "id": "three", "text": "Oh no."}\n'),
    ],
)
def test_an_audio_folder_is_read_as_replies_and_as_instances(name, content, tmp_path):
    (tmp_path / "test/clips").mkdir(parents=True)
    (tmp_path / "test/clips/three.wav").write_bytes(hum().read())
    (tmp_path / "test" / name).write_text(content)
    for path in (tmp_path, tmp_path / "test" / name):
        for found in (read_replies(path, DATA).by_id["three"], open_data(path).by_id["three"]):
            assert (found.text, found.audio.read()) == ("Oh no.", hum().read())
    shutil.copytree(tmp_path / "test", tmp_path / "train")
    for read in (open_data, texts):
        with pytest.raises(InputError, match="several tables"):
            read(tmp_path)


def test_a_file_name_in_another_table_is_not_dropped_in_silence(tmp_path):
    path = write_lines(tmp_path / "r.jsonl", [{"id": 1, "text": "Hi.", "file_name": "user.wav"}])
    with pytest.warns(UserWarning, match="'file_name' is not read"):
        assert texts(path) == {"1": "Hi."}


def test_groups_that_differ_in_case_are_named_and_a_number_may_be_not_available(tmp_path):
    (tmp_path / "d.csv").write_text(
        "id,group,text,listener_share\n1,Bill,Hi,n/a\n2,bill,Hi,0.5\n3,x,Hi,#N/A\n"
    )
    with pytest.warns(UserWarning, match="'Bill' and 'bill' differ only in case"):
        instances = open_data(tmp_path / "d.csv").instances
    assert [(one.group, one.listener_share) for one in instances] == [
        ("Bill", None),
        ("bill", 0.5),
        ("x", None),
    ]


@pytest.mark.parametrize(
    ("name", "head", "row"), [("r.csv", "id,text\n", "1,Hi\n"), ("r.jsonl", "", '{"id": 1, "text": "Hi"}\n')]
)
def test_rows_and_problems_are_not_collected_without_end(name, head, row, tmp_path, monkeypatch):
    (tmp_path / name).write_text(head + row * 2000)
    for read in (open_data, texts):
        with pytest.raises(InputError, match=r"(?s)duplicate id.*these are the first 500"):
            read(tmp_path / name)
    monkeypatch.setattr(tables, "MAX_ROWS", 1999)
    with pytest.raises(InputError, match="over the limit of 1,999 rows"):
        texts(tmp_path / name)


def packed(folder, name, content):
    with zipfile.ZipFile(folder / "a.zip", "w") as archive:
        archive.writestr("wavs/three.wav", hum().read())
        archive.writestr(name, content)
    return folder / "a.zip"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("out.jsonl", '{"id": "three", "text": "Oh', "not valid JSON"),
        ("out.json", '[{"id": "three",\n"text": "Oh', "not valid JSON"),
        ("out.csv", 'id,text\nthree,"Oh\n', "not closed"),
        ("out.csv", "key,text\nthree,Oh no.\n", "no column named id"),
        ("out.csv", "id,generated\nthree,Oh no.\n", "no column named text or audio"),
        ("out.csv", "", "is empty"),
        ("out.xlsx", "id,text", "Excel workbook"),
        ("out.ods", "id,text", "save it as"),
        ("out.csv", "id,text,speech\nthree,Oh no.,wavs/three.wav\n", "'speech' names recordings"),
        ("out.csv", "id,text\nthree,Oh no.\n", "no audio column"),
        ("out.csv", "id,text\nThree ,Oh no.\n", "no audio column"),
    ],
)
def test_no_table_and_no_recording_of_an_archive_is_dropped_in_silence(name, content, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        read_replies(packed(tmp_path, name, content), DATA)


@pytest.mark.parametrize(
    ("name", "content", "text"),
    [
        ("timings.csv", "id,seconds\nthree,1.5\n", ""),
        ("voices.json", '["alloy", "marin"]', ""),
        ("out.csv", "id,text,user_audio\nthree,Oh no.,wavs/three.wav\n", "Oh no."),
    ],
)
def test_other_tables_and_the_users_recordings_may_lie_beside_the_replies(name, content, text, tmp_path):
    assert texts(packed(tmp_path, name, content)) == {"three": text}
