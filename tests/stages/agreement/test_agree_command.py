"""`aeq agree` and `aeq rate --sheet`, on files as people make them. Every rating here is simulated."""

import csv
import json
from dataclasses import replace

import openpyxl
import pytest
from command_line import aeq, files_of, write_lines
from made_results import INVALID, MARKUP, UNSCORED, hum, made_data, made_result

from aeq_bench_dataset.files.audio import Clip
from aeq_metric.judges.verdicts import Mark
from aeq_metric.report.html.sections import agreement_html
from aeq_metric.results import load_all, save
from aeq_metric.stages.agreement import agreement_of

COLUMNS = ("rater", "system", "id", "criterion", "rating")
GRADES = ("Poor", "Fair", "Good")
DATA = made_data(10)
IDS = list(DATA.by_id)


def grade(instance):
    return int(instance.group[1:]) % 3


def saved(folder, name, content=lambda instance: grade(instance) / 2, data=DATA, **options):
    save(made_result(name, data, content, **options), folder / name)
    return folder / name


def ratings_file(folder, rows, name="ratings.jsonl"):
    return write_lines(folder / name, [dict(zip(COLUMNS, row, strict=True)) for row in rows])


def faithful(system="one", raters=("ann", "bo")):
    return [(r, system, i.id, "content", GRADES[grade(i)]) for r in raters for i in DATA.instances]


def agree(*arguments):
    ran = aeq("agree", *arguments, "--json")
    assert ran.status == 0, ran.err
    return json.loads(ran.out)


def refusal(*arguments):
    ran = aeq(*arguments)
    assert (ran.status, ran.out) == (2, "")
    return " ".join(ran.err.split())


@pytest.fixture(scope="module")
def one(tmp_path_factory):
    return saved(tmp_path_factory.mktemp("results"), "one")


def test_peoples_alpha_is_krippendorffs_whatever_the_judge_made_of_the_replies(tmp_path):
    raters = ("123321412...", "1233224125.3", ".3332342251.", "12332441251.")
    rows = [
        (f"r{r}", "bad", IDS[at], "fine delivery", v)
        for r, row in enumerate(raters)
        for at, v in enumerate(row)
    ]
    found = agree(ratings_file(tmp_path, rows), saved(tmp_path, "bad", INVALID))
    assert found["format"] == 1
    assert found["criteria"]["fine_delivery"]["people"]["alpha"] == pytest.approx(0.815388, abs=1e-6)


def test_a_plain_file_gives_everything_but_the_correction(tmp_path, one):
    content = agree(ratings_file(tmp_path, faithful()), one)["criteria"]["content"]
    judge, constant = content["judges"]["embedded"], content["constant"]
    assert [judge[name] for name in ("exact", "kappa", "spearman", "alpha")] == pytest.approx([1] * 4)
    assert judge["intervals"]["exact"][0] < 0.9
    assert judge["confusion"] == [[32, 0, 0], [0, 24, 0], [0, 0, 24]]
    assert (constant["grade"], constant["exact"], constant["kappa"]) == ("Poor", 0.4, 0)
    assert judge["systems"][0]["corrected"]["value"] is None
    assert "no random draw" in judge["systems"][0]["corrected"]["reason"]


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        (faithful(raters=["ann"]), "only one rater"),
        ([(*row[:4], "Good") for row in faithful()], "every rating is the same"),
        (faithful()[::40], "too few replies"),
        (faithful()[20:60], "no reply has two raters"),
    ],
)
def test_an_undefined_alpha_is_null_and_says_why(tmp_path, one, rows, reason):
    path = ratings_file(tmp_path, rows)
    people = agree(path, one)["criteria"]["content"]["people"]
    assert people["alpha"] is None and reason in people["reasons"]["alpha"]
    shown = aeq("agree", path, one).out
    assert reason in shown and "nan" not in shown


def test_what_the_judge_did_not_score_is_counted_and_never_becomes_a_grade(tmp_path):
    odd = {"g1": UNSCORED, "g2": INVALID}
    result = saved(tmp_path, "one", lambda instance: odd.get(instance.group, grade(instance) / 2))
    content = agree(ratings_file(tmp_path, faithful()), result)["criteria"]["content"]
    judge = content["judges"]["embedded"]
    assert (judge["replies"], judge["without_score"], judge["exact"]) == (32, 8, 1)
    assert content["people"]["replies"] == 40


def test_pairwise_consistency_sets_the_judge_against_the_raters_mean(tmp_path):
    folders = [saved(tmp_path, name, 0.5) for name in ("one", "two")]
    # The judge ties; people's mean gap is 1 on the first instance and 1.5 on the second.
    given = {"ann": ("Good", "Good"), "bo": ("Poor", "Fair")}
    rows = [(r, "one", IDS[at], "content", g[at]) for r, g in given.items() for at in (0, 1)]
    rows += [(rater, "two", id_, "content", "Poor") for rater in given for id_ in IDS[:2]]
    content = agree(ratings_file(tmp_path, rows), *folders)["criteria"]["content"]
    assert content["judges"]["embedded"]["consistency"] == content["people"]["consistency"] == 0.5


def test_each_judge_and_panel_member_is_checked_by_itself(tmp_path):
    panel = made_result("one", DATA, 0.5, judge="panel")
    votes = {i.id: {"keen": grade(i) / 2, "dull": 0.5} for i in DATA.instances}
    items = tuple(replace(i, content=replace(i.content, panel=votes[i.id])) for i in panel.items)
    save(replace(panel, items=items), tmp_path / "one")
    again = saved(tmp_path, "one-again", 0.0, judge="harsh")
    found = agree(ratings_file(tmp_path, faithful()), tmp_path / "one", again)
    exact = {name: judge["exact"] for name, judge in found["criteria"]["content"]["judges"].items()}
    assert exact == {"panel": 0.3, "keen (in panel)": 1, "dull (in panel)": 0.3, "harsh": 0.4}


def test_the_papers_scales_meet_the_judges_marks(tmp_path):
    result = made_result("one", DATA)
    items = tuple(replace(i, paper={"naturalness": Mark("", grade(i) / 3)}) for i in result.items)
    tones = tuple(replace(t, discrimination=Mark("", grade(t) / 5)) for t in result.tones)
    save(replace(result, items=items, tones=tones), tmp_path / "one")
    rows = [("ann", "one", i.id, "naturalness", grade(i) + 1) for i in items]
    rows += [("ann", "one", t.group, "discrimination", grade(t) + 1) for t in tones]
    criteria = agree(ratings_file(tmp_path, rows), tmp_path / "one")["criteria"]
    judged = {name: found["judges"]["embedded"] for name, found in criteria.items()}
    assert {name: (j["replies"], j["exact"]) for name, j in judged.items()} == {
        "naturalness": (40, 1),
        "discrimination": (10, 1),
    }


@pytest.mark.parametrize("form", ["windows", "excel", "wide", "numbers", "reversed"])
def test_ratings_as_people_save_them_give_the_same_findings(tmp_path, one, form):
    rows, path = faithful(), tmp_path / "saved.csv"
    if form == "windows":
        lines = [f"{r};{s.upper()} ; {i};{c.title()};{g.lower()}" for r, s, i, c, g in rows]
        path.write_text("\r\n".join(["My ratings", "", "Annotator;Model;ID;Metric;Score", *lines]), "utf-16")
    elif form == "excel":
        book, path = openpyxl.Workbook(), tmp_path / "saved.xlsx"
        for row in (["Ratings"], COLUMNS, *rows):
            book.active.append(row)
        book.save(path)
    elif form == "wide":
        path.write_text(
            "\n".join(["rater,system,id,content", *(f"{r},{s},{i},{g}" for r, s, i, _, g in rows)])
        )
    elif form == "numbers":
        path = ratings_file(
            tmp_path, [(*row[:4], ("0", "0,5", 1.0)[GRADES.index(row[4])]) for row in rows], "n.jsonl"
        )
    else:
        path = ratings_file(tmp_path, rows[::-1], "reversed.jsonl")
    assert agree(path, one)["criteria"] == agree(ratings_file(tmp_path, rows), one)["criteria"]


def test_every_problem_is_reported_at_once_with_its_line(tmp_path, one):
    rows = [
        ("ann", "one", IDS[0], "content", "Good"),
        ("ann", "one", IDS[0], "content", "Poor"),
        ("ann", "onne", IDS[1], "content", "Good"),
        ("ann", "one", "nowhere", "content", "Good"),
        ("ann", "one", IDS[2], "charm", "Good"),
        ("ann", "one", IDS[3], "content", "Superb"),
        ("", "one", IDS[4], "content", "Good"),
        ("ann", "one", IDS[5], "delivery", 1),
    ]
    message = refusal("agree", ratings_file(tmp_path, rows), one, "--json")
    causes = ("duplicates", "'onne'", "'nowhere'", "'charm'", "'Superb'", "rater is empty", "rating is '1'")
    for line, cause in enumerate(causes, 2):
        assert f"line {line}:" in message and cause in message


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        ({"reply_hash": "0123abcd"}, "another reply"),
        ({"format": 2}, "upgrade"),
        ({"draw": "d2-x"}, "upgrade"),
        ({"draw": "random"}, "not a code"),
        ({"rating": ""}, "no ratings"),
    ],
)
def test_a_rating_that_cannot_be_trusted_is_refused(tmp_path, one, extra, cause):
    row = dict(zip(COLUMNS, faithful()[0], strict=True)) | extra
    assert cause in refusal("agree", write_lines(tmp_path / "r.jsonl", [row]), one)


def test_a_missing_column_is_named(tmp_path, one):
    (tmp_path / "r.csv").write_text(f"rater,system,id,rating\nann,one,{IDS[0]},Good\n")
    assert "no column named criterion" in refusal("agree", tmp_path / "r.csv", one)


def test_names_stay_text_in_the_report_and_the_terminal(tmp_path):
    name = f"{MARKUP} [/bold]\x1b[2J"
    result = made_result(name, DATA, judge=name)
    save(result, tmp_path / "odd")
    path = ratings_file(tmp_path, faithful(name))
    ran = aeq("agree", path, tmp_path / "odd", "--report", tmp_path / "report.html")
    assert "[/bold]" in ran.out and "\x1b" not in ran.out
    section = agreement_html(agreement_of(path, load_all([tmp_path / "odd"])))
    assert "<img" not in section and "&lt;img" in section
    assert section in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_report_never_replaces_the_ratings(tmp_path, one):
    path = ratings_file(tmp_path, faithful())
    assert "left alone" in refusal("agree", path, one, "--report", path)


@pytest.fixture
def sheet(tmp_path):
    """Two speaking systems, whose words tell the test and nobody else which is which, and their sheet."""
    data = made_data(10, audio=hum(300))
    tagged = Clip(hum().read() + b"LIST\x14\0\0\0INFOISFT\x08\0\0\0kestrel\0")
    folders = [
        saved(tmp_path, name, score, data, delivery=score, audio=tagged, words=words)
        for name, score, words in (("kestrel", 0.3, "=1+1 lovely"), ("osprey", 0.9, "-dreadful\x07"))
    ]
    assert aeq("rate", *folders, "--sheet", tmp_path / "sheet").status == 0
    return tmp_path / "sheet", folders


def filled(folder, rater, limit=None):
    with (folder / "sheet.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    for row in rows[:limit]:
        good = "lovely" in row["reply"]
        row.update(
            {"validity": "valid", "content": "Good", "delivery": "Fair"} if good else {"validity": "invalid"}
        )
    (folder.parent / "back").mkdir(exist_ok=True)
    with (folder.parent / "back" / f"{rater}.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=";")
        writer.writeheader()
        writer.writerows(sorted(rows, key=lambda row: row["item"]))
    return folder.parent / "back"


def test_the_sheet_is_blind_and_holds_no_formula(sheet):
    folder, _ = sheet
    cells = [cell for row in openpyxl.load_workbook(folder / "sheet.xlsx")["ratings"] for cell in row]
    assert "=1+1 lovely" in [cell.value for cell in cells] and not any(c.data_type == "f" for c in cells)
    links = [cell.hyperlink.target for cell in cells if cell.hyperlink]
    assert len(links) == 128 and all((folder / link).is_file() for link in links)
    files = files_of(folder)
    assert b",'=1+1" in files["sheet.csv"]
    everything = b" ".join([*files.values(), *map(str.encode, files), str([c.value for c in cells]).encode()])
    assert not any(secret in everything for secret in (b"kestrel", b"osprey", b"angry"))


def test_returned_sheets_alone_give_the_correction_even_sorted_or_unfinished(sheet):
    folder, folders = sheet
    filled(folder, "ann", limit=62)
    found = agree(filled(folder, "bo", limit=10), *folders)
    overall = found["overall"]["judges"]["embedded"]
    assert found["raters"] == ["ann", "bo"]
    assert [(s["system"], s["rated"], s["skipped"], s["corrected"]["value"]) for s in overall["systems"]] == [
        ("kestrel", 31, 0, 0.75),
        ("osprey", 31, 0, 0),
    ]
    assert overall["verdict"]["outcome"] == "not fit"


def test_the_workbook_comes_back_with_a_name_written_once(sheet):
    folder, folders = sheet
    assert "no grade is filled in" in refusal("agree", folder / "sheet.xlsx", *folders)
    book = openpyxl.load_workbook(folder / "sheet.xlsx")
    book["ratings"]["A2"], book["ratings"]["G3"], book["ratings"]["H3"] = "Zoë", "Valid", "Fair"
    book.save(folder / "sheet.xlsx")
    found = agree(folder, *folders)
    assert (found["raters"], found["ratings"]) == (["Zoë"], 2)
    assert "may have ratings in it" in refusal("rate", *folders, "--sheet", folder)


def test_a_sheet_says_which_results_it_lacks(sheet):
    folder, folders = sheet
    message = refusal("agree", filled(folder, "ann"), folders[0])
    assert "drawn from 2 systems, and replies of 1 were found (kestrel)" in message


def test_results_on_different_instances_are_not_sampled(tmp_path, one):
    other = saved(tmp_path, "other", data=made_data(9))
    assert "different instances" in refusal("rate", one, other, "--sheet", tmp_path / "sheet")


def test_the_users_recordings_come_from_the_data_where_a_result_lacks_them(tmp_path, one):
    assert "raters are told the tone" in aeq("rate", one, "--sheet", tmp_path / "told").out
    assert "(tone: angry)" in (tmp_path / "told" / "sheet.csv").read_text(encoding="utf-8")
    (tmp_path / "user.wav").write_bytes(hum().read())
    data = write_lines(
        tmp_path / "data.jsonl", [i.without_audio() | {"audio": "user.wav"} for i in DATA.instances]
    )
    assert aeq("rate", one, "--data", data, "--sheet", tmp_path / "heard").status == 0
    assert len(list((tmp_path / "heard" / "audio").iterdir())) == 32
    assert "other data" in refusal("rate", one, "--data", "sample", "--sheet", tmp_path / "wrong")
