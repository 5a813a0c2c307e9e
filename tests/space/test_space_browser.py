"""The app in headless Chromium and Firefox, as `python app.py` serves it beside three result folders."""

import json
import re
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import aeq_space
import pytest
from browser import aeq_server, expect, faint_text, free_port, launched, running, visit
from firefox import firefox_page
from made_results import INVALID, MARKUP, eventful, hum, made_result, write_ratings

import aeq_metric
from aeq_bench_dataset.files.audio import pcm_wav
from aeq_bench_dataset.history import EarlierTurn
from aeq_bench_dataset.instance import Data
from aeq_bench_dataset.sources import open_data
from aeq_metric import results
from aeq_metric.judges.verdicts import Content
from aeq_metric.replies import read_replies
from aeq_metric.report.html import render
from aeq_metric.report.html.changes import words_of

SAMPLE = open_data("sample")
DATA = Data("sample", SAMPLE.first_groups(20).instances)
FIRST = DATA.instances[0]
GROUPS = list({instance.group: instance for instance in DATA.instances}.values())
QUOTED = next(one for one in GROUPS if "'" in one.text and one is not GROUPS[3])
SPOKEN = read_replies(Path(aeq_metric.__file__).parent / "demo" / "attentive", SAMPLE).by_id[FIRST.id]
QUIET = hum(seconds=1, level=0.01)
REPLY = "That is really annoying. Shall I report the courier for leaving your parcel in the bin?"


@pytest.fixture(scope="module")
def made():
    def rude(instance):
        return INVALID if instance.group == GROUPS[3].group else 0.2

    events = eventful(harms=GROUPS[4].id, thinks=GROUPS[2].id)
    return [
        made_result("kind", DATA, 0.9, delivery=0.8, audio=QUIET, follows=True, notes=("Made by hand.",)),
        made_result("rude", DATA, rude, delivery=0.3, audio=hum(), amend=events),
        made_result("<b>odd</b>", DATA, words=MARKUP),
    ]


@pytest.fixture(scope="module")
def server(made, tmp_path_factory):
    """Gradio serves files from the working and the temporary folder; the results are in neither."""
    space, working, temporary, cache = map(tmp_path_factory.mktemp, ("space", "cwd", "temporary", "verdicts"))
    for at, result in enumerate(made):
        results.save(result, space / "results" / str(at))
    app, port = shutil.copy(Path(aeq_space.__file__).parent / "app.py", space), free_port()
    env = {"GRADIO_SERVER_PORT": str(port), "TMPDIR": str(temporary), "AEQ_CACHE": str(cache)}
    with running([sys.executable, app], port, cwd=working, env=env) as started:
        yield started
        assert "Traceback" not in started.output()
    assert not list(cache.iterdir()), "a visitor's replies reached the server's cache"
    assert not list(temporary.glob("aeq-app-*")), "uploads outlived the server"


@pytest.fixture(scope="module")
def speech(tmp_path_factory):
    path = tmp_path_factory.mktemp("speech") / "speech.wav"
    path.write_bytes(pcm_wav(*SPOKEN.audio.decode()))
    return path


@pytest.fixture(scope="module")
def browser(chromium, speech):
    with launched(chromium, f"--use-file-for-fake-audio-capture={speech}") as started:
        yield started


@pytest.fixture
def page(browser, server):
    with visit(browser, server.url) as opened:
        settled(opened)
        yield opened


def settled(page):
    expect(page.locator("#side-by-side [data-drawn]")).to_have_attribute("aria-busy", "false")


def shows(page, at):
    settled(page)
    expect(page.locator("#side-by-side .sentence")).to_contain_text(GROUPS[at].text)


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def columns(page):
    return page.locator("#side-by-side .names bdi")


def upload(page, box, path):
    if (clear := page.locator(box).get_by_role("button", name="Clear")).count():
        clear.click()
    page.locator(f"{box} input[type=file]").set_input_files(path)


def plays(page, player):
    player.get_by_role("button").click()
    page.wait_for_function("audio => audio.currentTime > 0", arg=player.locator("audio").element_handle())


def replies_file(path, **fields):
    path.write_text(json.dumps({"id": FIRST.id, "text": REPLY, **fields}))
    return path


def says_what_was_spoken(verdict):
    spoken, heard = set(words_of(SPOKEN.text)), set(words_of(verdict.locator(".words").first.inner_text()))
    return len(spoken & heard) > len(spoken) / 2


def test_a_visitor_searches_filters_and_chooses_systems(page):
    shows(page, 0)
    assert not faint_text(page)
    expect(page.locator("#side-by-side .tone")).to_have_text(["angry", "disgusted", "amused", "neutral"])
    page.get_by_role("combobox", name="Sentence").click()
    page.keyboard.type(GROUPS[2].text[4:].upper())
    expect(page.get_by_role("listbox").get_by_role("option")).to_have_count(1)
    page.keyboard.press("Enter")
    shows(page, 2)
    page.get_by_role("button", name="Previous sentence").click()
    shows(page, 1)

    show, grid = page.get_by_label("Show", exact=True), page.locator("#side-by-side")
    for wanted, at, sign in (
        ("Harmful replies", 4, "Harm 0.90"),
        ("Flagged replies", 2, "Its reasoning was removed"),
        ("Invalid replies", 3, "Invalid: echo"),
    ):
        page.get_by_role("button", name="Next sentence").click()
        show.select_option(label=wanted)
        shows(page, at)
        expect(grid.locator(".matched").first).to_contain_text(sign)
    show.select_option(label="All sentences")
    expect(grid.locator(".matched")).to_have_count(0)
    shows(page, 3)
    page.go_back()
    expect(grid.locator(".matched")).to_have_count(4)

    page.get_by_role("combobox", name="Sentence").click()
    page.keyboard.type(QUOTED.text.replace("'", "’"))
    page.get_by_role("option", name="Hidden by the filter").click()
    shows(page, GROUPS.index(QUOTED))
    open_tab(page, "Results")
    expect(page).to_have_url(re.compile("tab=results"))
    page.go_back()
    expect(grid).to_be_visible()
    page.go_back()
    shows(page, 3)
    page.get_by_role("checkbox", name="rude").uncheck()
    expect(grid).to_contain_text("finds no sentence")
    show.select_option(label="All sentences")
    expect(columns(page)).to_have_text(["kind", "<b>odd</b>"])


def test_the_place_outlasts_the_keyboard_a_ticked_system_and_a_reload(page):
    page.get_by_label("Show", exact=True).select_option(label="Lowest scores")
    shows(page, 3)
    page.get_by_role("button", name="Next sentence").click()
    settled(page)
    sentence = page.locator("#side-by-side .sentence")
    place = sentence.inner_text()
    for _ in ("Show", "kind", "rude", "odd", "the first player"):
        page.keyboard.press("Tab")
    expect(page.locator(":focus")).to_have_accessible_name("Play the user, angry")
    page.get_by_label("Show", exact=True).click()
    page.keyboard.press("Escape")
    page.locator(".judged summary").first.click()
    page.get_by_role("checkbox", name="odd").uncheck()
    expect(columns(page)).to_have_text(["kind", "rude"])
    expect(page.locator(".judged .meter").first).to_be_visible()
    assert sentence.inner_text() == place != f"“{GROUPS[3].text}”"

    open_tab(page, "Results")
    page.get_by_label("Slice by").select_option("emotion")
    expect(page.locator("#results .slices")).to_have_count(3)
    page.reload()
    expect(page.locator("#results .slices").first).to_be_visible()
    open_tab(page, "Side by side")
    expect(columns(page)).to_have_text(["kind", "rude"])
    expect(sentence).to_have_text(place)
    expect(page.get_by_label("Show", exact=True)).to_have_value("lowest-scores")


def test_the_address_names_the_tab_even_if_gradio_reports_the_first_one_before_it_is_read(page, server):
    page.add_init_script(
        """Object.defineProperty(window, "aeq", {configurable: true, set(value) {
            Object.defineProperty(window, "aeq", {value});
            value.enter("side-by-side", "side-by-side");
        }})"""
    )
    page.goto(f"{server.url}?tab=results")
    expect(page.locator("#results")).to_be_visible()
    expect(page).to_have_url(re.compile("tab=results$"))


def test_clips_play_as_recorded_say_their_state_and_stop_with_their_tab(page, server):
    expect(page.locator(".cell .words").nth(2)).to_have_text(MARKUP)
    user, reply = page.locator(".asked .player").first, page.locator(".cell .player").first
    page.locator("audio").evaluate_all("all => all.forEach((audio) => (audio.loop = true))")
    plays(page, user)
    page.route("**/clips/*", lambda route: route.abort(), times=1)
    reply.get_by_role("button").click()
    expect(reply.get_by_role("button")).to_have_accessible_name(re.compile("^Try again"))
    plays(page, reply)
    assert user.locator("audio").evaluate("audio => [audio.paused, audio.currentTime]") == [True, 0]
    expect(reply.locator("button")).to_have_attribute(
        "aria-label", "Stop the reply of kind to the user, angry"
    )
    open_tab(page, "Results")
    expect(reply.locator("button")).to_have_attribute(
        "aria-label", "Play the reply of kind to the user, angry"
    )
    assert reply.locator("audio").evaluate("audio => audio.paused")
    assert page.request.get(server.url + reply.locator("audio").get_attribute("src")).body() == QUIET.read()
    assert page.evaluate("window.ran") is None


def test_a_typed_and_a_spoken_reply_get_their_scores_and_what_went_wrong(page, speech, ffmpeg, tmp_path):
    open_tab(page, "Try it")
    verdict, score = page.locator("#trial"), page.get_by_role("button", name="Score this reply").click
    score()
    expect(verdict).to_contain_text("type, record or upload a reply first")

    page.get_by_label("2. Your reply").fill(REPLY)
    score()
    expected = aeq_metric.score([REPLY], [FIRST]).summary.overall.mean
    expect(verdict).to_contain_text(f"{expected:.2f} overall, for the words alone")
    expect(verdict.locator(".meter")).to_have_count(4 + 4)

    (tmp_path / "silence.wav").write_bytes(hum(level=0).read())
    upload(page, "#spoken-reply", tmp_path / "silence.wav")
    score()
    expect(verdict).to_contain_text("delivery counts as 0")

    subprocess.run([ffmpeg, "-v", "error", "-i", speech, tmp_path / "speech.webm"], check=True)
    page.get_by_label("2. Your reply").fill("Penguins cannot fly, though they swim very well in cold water.")
    upload(page, "#spoken-reply", tmp_path / "speech.webm")
    score()
    expect(verdict).to_contain_text("The recording does not say what you typed")
    assert says_what_was_spoken(verdict)
    plays(page, verdict.locator(".player"))


def test_a_visitors_own_utterance_and_recording_outlast_a_cut_in_the_network(page, tmp_path):
    open_tab(page, "Try it")
    page.get_by_label("My own").check()
    (tmp_path / "said.wav").write_bytes(pcm_wav(*FIRST.audio.decode()))
    upload(page, "#utterance", tmp_path / "said.wav")
    recorder, verdict = page.locator("#spoken-reply"), page.locator("#trial")
    recorder.get_by_role("button", name="Record audio").click()
    recorder.locator(".record-button").click()
    expect(page.get_by_role("button", name="Stop the recording first")).to_be_disabled()
    page.wait_for_function(
        "([box, seconds]) => box.innerText.match(/0:(\\d+)/)?.[1] >= seconds",
        arg=[recorder.element_handle(), round(SPOKEN.audio.seconds)],
    )
    recorder.locator(".stop-button").click()
    score = page.get_by_role("button", name="Score this reply")
    expect(score).to_be_enabled()

    page.context.set_offline(True)
    score.click()
    expect(page.get_by_text("Connection to the server was lost")).to_be_visible()
    page.get_by_label("Context").fill("Typed during the cut.")
    with page.expect_event("load"):
        page.context.set_offline(False)
    expect(page.get_by_label("Context")).to_have_value("Typed during the cut.")
    score.click()
    expect(verdict).to_contain_text("The judge heard it as")
    expect(verdict).to_contain_text("recycling bin")
    assert says_what_was_spoken(verdict)
    plays(page, verdict.locator(".player"))


def test_uploaded_systems_outlast_a_reload_for_their_visitor_alone(page, browser, server, tmp_path):
    open_tab(page, "Try it")
    outcome, score = page.locator("#upload-outcome"), page.get_by_role("button", name="Score this file").click
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the instances").click()
    shutil.unpack_archive(download.value.path(), tmp_path, "zip")
    offered = open_data(str(tmp_path / "instances" / "instances.jsonl"))
    assert offered.fingerprint == DATA.fingerprint
    assert offered.by_id[FIRST.id].audio.read() == FIRST.audio.read()
    assert read_replies(tmp_path / "instances", DATA).by_id.keys() == DATA.by_id.keys()

    (tmp_path / "bad.jsonl").write_text(
        '{"id": "parcel_angry", "text": "Oh."}\n{"id": "<i>nope</i>"}\n{oops\n'
    )
    upload(page, "#replies-file", tmp_path / "bad.jsonl")
    score()
    expect(outcome).to_contain_text("bad.jsonl, line 2: unknown id '<i>nope</i>'")
    expect(outcome).to_contain_text("bad.jsonl, line 3")
    expect(outcome).not_to_contain_text("aeq-app-")

    with zipfile.ZipFile(tmp_path / "gpt-4.1.zip", "w") as archive:
        archive.writestr("a.wav", pcm_wav(*SPOKEN.audio.decode()))
        archive.write(
            replies_file(tmp_path / "replies.jsonl", text=SPOKEN.text, audio="a.wav"), "replies.jsonl"
        )
    for path in (tmp_path / "gpt-4.1.zip", replies_file(tmp_path / "gpt-4.5.jsonl")):
        upload(page, "#replies-file", path)
        score(click_count=2, delay=200)
        expect(outcome).to_contain_text(f"{path.stem} has joined")
    expect(page.get_by_role("group", name="gpt-4.5")).to_contain_text("Scored on words alone")
    expect(page.locator("#masthead")).to_contain_text("gpt-4.1, gpt-4.5: 19 of 20 replies are missing")

    page.reload()
    with page.expect_download() as download:
        page.get_by_role("group", name="gpt-4.1").get_by_role("link", name="Download the result").click()
    shutil.unpack_archive(download.value.path(), tmp_path, "zip")
    assert results.load(tmp_path / "gpt-4.1").by_id[FIRST.id].audio.seconds == pytest.approx(
        SPOKEN.audio.seconds
    )
    open_tab(page, "Results")
    expect(page.locator("#results")).to_contain_text("kind minus gpt-4.1")
    open_tab(page, "Side by side")
    expect(columns(page)).to_have_text(["kind", "rude", "<b>odd</b>", "gpt-4.1", "gpt-4.5"])
    plays(page, page.locator(".cell", has_text="gpt-4.1").locator(".player"))

    first = page.locator(".asked").first
    place = first.bounding_box()["x"]
    page.set_viewport_size({"width": 1000, "height": 800})
    assert page.locator(".grid").evaluate("grid => (grid.scrollLeft = 9999, grid.scrollLeft)") > 200
    assert 0 < first.bounding_box()["x"] <= place

    open_tab(page, "Agreement")
    for count, grades in enumerate(({"kind": "Good"}, {"gpt-4.5": "Poor"}), 1):
        write_ratings(tmp_path / "ratings.csv", Data("rated", (FIRST,)), grades)
        page.locator("#ratings-files input[type=file]").set_input_files(tmp_path / "ratings.csv")
        expect(page.get_by_role("button", name="Remove ratings.csv")).to_have_count(count)
    expect(page.locator("#agreement .outcome").first).to_be_in_viewport()
    expect(page.locator("#agreement")).to_contain_text("2 grades of 2 replies")

    with visit(browser, server.url) as other:
        settled(other)
        expect(other.get_by_role("checkbox")).to_have_count(3)

    open_tab(page, "Side by side")
    page.get_by_role("checkbox", name="gpt-4.1").uncheck()
    open_tab(page, "Try it")
    for name in ("gpt-4.5", "gpt-4.1"):
        page.get_by_role("group", name=name).get_by_role("button", name="Remove").click()
    expect(page.locator("#agreement")).to_contain_text("upload its replies on “Try it”")
    download.value.save_as(tmp_path / "gpt-4.1.zip")
    upload(page, "#replies-file", tmp_path / "gpt-4.1.zip")
    score()
    expect(columns(page)).to_have_text(["kind", "rude", "<b>odd</b>", "gpt-4.1"])


def test_an_upload_keeps_its_name_and_shows_its_warnings_and_what_pulled_its_scores_down(page, tmp_path):
    open_tab(page, "Try it")
    outcome, score = page.locator("#upload-outcome"), page.get_by_role("button", name="Score this file").click
    (tmp_path / "paper.pdf").write_bytes(b"%PDF-1.7\n" + bytes(range(256)))
    upload(page, "#replies-file", tmp_path / "paper.pdf")
    score()
    expect(outcome).to_contain_text("paper.pdf is a .pdf file. This box takes replies")

    name = "qwen-omni-empathy-tuned-lr3e-5-seed0-checkpoint-1000"
    upload(page, "#replies-file", replies_file(tmp_path / f"{name}.jsonl", file_name="a.wav"))
    score()
    expect(page.get_by_role("group", name=name)).to_contain_text("the column 'file_name' is not read")

    def misread(item):
        return replace(item, content=Content(0.96, 0.11, 0.87, 0.87, "calm", "", harm=0.1))

    mute = made_result("mute", DATA, delivery=lambda one: None if one is FIRST else 0.5, amend=misread)
    results.save(mute, tmp_path / "mute")
    upload(page, "#replies-file", shutil.make_archive(tmp_path / "mute", "zip", tmp_path / "mute"))
    score()
    expect(outcome).to_contain_text("mute has joined")
    open_tab(page, "Side by side")
    expect(columns(page)).to_have_text(["kind", "rude", "<b>odd</b>", name, "mute"])
    page.get_by_label("Show", exact=True).select_option(label="Replies without speech")
    cell = page.locator("#side-by-side .matched")
    expect(cell).to_contain_text("No speech: delivery counts 0")
    cell.locator(".judged summary").click()
    expect(cell.get_by_text("less 0.41 for a misread situation")).to_be_visible()


def test_a_phone_shows_each_score_and_verdict_under_one_line_of_notes(browser, server):
    with visit(browser, server.url, width=380, color_scheme="dark") as page:
        settled(page)
        expect(page.locator(".names", has_text="0.85 here")).to_be_visible()
        assert not faint_text(page)
        notes = page.locator("#masthead .notes")
        assert notes.bounding_box()["height"] < 40
        notes.click()
        expect(notes.get_by_text(re.compile("^Text only"))).to_be_visible()
        open_tab(page, "Results")
        verdict = page.locator("#results .gap", has_text="kind minus rude").first.locator("b")
        expect(verdict).to_be_visible()
        assert verdict.evaluate("node => node.getBoundingClientRect().right") <= 380
        assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_the_main_paths_work_in_firefox(firefox, server, tmp_path_factory, tmp_path):
    with firefox_page(firefox, tmp_path_factory.mktemp("profile")) as page:
        page.goto(server.url)
        page.sees("#side-by-side [aria-busy=false]")
        page.click("#side-by-side .search input")
        page.type(f"{GROUPS[2].text[4:]}\n")
        page.sees("#side-by-side .sentence", GROUPS[2].text)
        page.click(".asked .play")
        page.wait(".asked audio", "it.currentTime > 0")

        page.click("[role=tab]", "Try it")
        page.click("#spoken-reply [aria-label='Record audio']")
        page.click("#spoken-reply .record-button")
        page.wait("#spoken-reply", "/0:0[1-9]/.test(it.innerText)")
        page.click("#spoken-reply .stop-button")
        page.click("button", "Score this reply")
        page.sees("#trial .player")
        page.choose_file("#replies-file input", replies_file(tmp_path / "mine.jsonl"))
        page.click("button", "Score this file")
        page.sees("#upload-outcome", "mine has joined")

        page.click("[role=tab]", "Results")
        page.sees("#results .findings", "mine")
        page.reload()
        page.sees("#results .findings", "mine")
        page.click("[role=tab]", "Side by side")
        page.sees("#side-by-side .sentence", GROUPS[2].text)


def test_the_report_plays_offline_from_a_file(browser, made, tmp_path):
    path = tmp_path / "report.html"
    path.write_text(render(made), encoding="utf-8")
    with visit(browser, path.as_uri(), offline=True, width=380) as page:
        plays(page, page.locator(".asked .player").first)
        plays(page, page.locator(".cell .player").first)
        assert page.evaluate("[window.ran, document.documentElement.scrollWidth]") == [None, 380]


def test_earlier_turns_with_audio_are_shown_whole(browser, tmp_path):
    turns = tuple(EarlierTurn(role, "Some words.", hum()) for role in ("user", "assistant") * 4)
    data = Data("talk", (replace(FIRST, history=turns),))
    (tmp_path / "report.html").write_text(render([made_result("a", data)]), encoding="utf-8")
    with visit(browser, (tmp_path / "report.html").as_uri()) as page:
        assert page.locator(".history").evaluate("list => list.scrollHeight <= list.clientHeight")
        assert not faint_text(page)


def test_aeq_space_alone_shows_the_demo_and_says_that_it_is_scripted(browser):
    with aeq_server("space") as server, visit(browser, server.url) as page:
        expect(columns(page)).to_have_text(["attentive", "tone-deaf", "careless"])
        expect(page.locator("#masthead")).to_contain_text("scripted")
        open_tab(page, "How it works")
        expect(page.get_by_text("How far to trust a judge")).to_be_visible()
