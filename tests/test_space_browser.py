"""The app in headless Chromium, as `python app.py` serves it beside three result folders."""

import contextlib
import json
import shutil
import sys
import zipfile
from pathlib import Path

import aeq_space
import pytest
from browser import aeq_server, expect, free_port, launched, running, visit
from made_results import INVALID, MARKUP, hum, made_result

import aeq_metric
from aeq_bench_dataset.instance import Data
from aeq_bench_dataset.sources import open_data
from aeq_metric import report, results

DEMO = Path(aeq_metric.__file__).parent / "demo"
SPOKEN = DEMO / "attentive" / "audio" / "parcel_angry.ogg"
DATA = Data("sample", open_data("sample").first_groups(20).instances)
GROUPS = list({instance.group: instance for instance in DATA.instances}.values())
QUIET = hum(seconds=3, level=0.01)
REPLY = "That is really annoying. Shall I report the courier for leaving your parcel in the bin?"


@pytest.fixture(scope="module")
def made():
    def rude(instance):
        return INVALID if instance.group == GROUPS[3].group else 0.2

    return [
        made_result("kind", DATA, 0.9, delivery=0.8, audio=QUIET, follows=True, notes=("Made by hand.",)),
        made_result("rude", DATA, rude, delivery=0.3, audio=hum()),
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
def browser(chromium):
    with launched(chromium) as started:
        yield started


@pytest.fixture
def page(browser, server):
    with visit(browser, server.url) as opened:
        yield opened


def choose(page, menu, option):
    page.get_by_label(menu, exact=True).click()
    page.get_by_role("option", name=option).click()


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def columns(page):
    return page.locator("#side-by-side .names bdi")


def upload(page, box, path):
    """Hands a file to an upload box, and waits until the box holds it."""
    box = page.locator(box)
    if (clear := box.get_by_role("button", name="Clear")).count():
        clear.click()
    box.locator("input[type=file]").set_input_files(path)
    expect(clear).to_be_visible()


def plays(page, player):
    player.get_by_role("button").click()
    page.wait_for_function("audio => audio.currentTime > 0", arg=player.locator("audio").element_handle())


def test_a_visitor_changes_sentence_filter_and_systems(page):
    sentence = page.locator("#side-by-side .sentence")
    expect(sentence).to_contain_text(GROUPS[0].text)
    expect(page.locator("#side-by-side .tone")).to_have_text(["angry", "disgusted", "amused", "neutral"])
    expect(page.locator("#masthead")).to_contain_text("kind: Made by hand.")
    expect(page.locator("#masthead")).to_contain_text("synthetic")
    choose(page, "Sentence", GROUPS[2].text)
    expect(sentence).to_contain_text(GROUPS[2].text)
    page.locator("#previous").click()
    expect(sentence).to_contain_text(GROUPS[1].text)

    choose(page, "Show", "Invalid replies")
    expect(sentence).to_contain_text(GROUPS[3].text)
    expect(page.get_by_text("Invalid: echo")).to_have_count(4)
    page.get_by_role("checkbox", name="rude").uncheck()
    expect(page.locator("#side-by-side")).to_contain_text("finds no sentence")
    choose(page, "Show", "All sentences")
    expect(columns(page)).to_have_text(["kind", "<b>odd</b>"])

    reference = page.get_by_text(DATA.instances[0].reference)
    expect(reference).to_be_hidden()
    page.locator(".reference summary").first.click()
    expect(reference).to_be_visible()

    open_tab(page, "Results")
    expect(page.locator("#results .board")).to_have_count(2)
    expect(page.locator("#results")).to_contain_text("only one includes delivery")


def test_clips_play_as_recorded_and_replies_stay_text(page, server):
    user, reply = page.locator(".asked .player").first, page.locator(".cell .player").first
    plays(page, user)
    plays(page, reply)
    assert user.locator("audio").evaluate("audio => audio.paused")
    assert page.request.get(server.url + reply.locator("audio").get_attribute("src")).body() == QUIET.read()

    page.locator("#next").click()
    expect(page.locator("#side-by-side .sentence")).to_contain_text(GROUPS[1].text)
    expect(page.locator(".cell .words").nth(2)).to_have_text(MARKUP)
    assert page.evaluate("window.ran") is None


def test_a_typed_and_a_spoken_reply_get_their_scores(page):
    open_tab(page, "Try it")
    verdict, score = page.locator("#trial"), page.get_by_role("button", name="Score this reply").click
    score()
    expect(verdict).to_contain_text("type, record or upload a reply first")

    page.get_by_label("2. Your reply").fill(REPLY)
    score()
    expected = aeq_metric.score([REPLY], [DATA.instances[0]]).summary.overall.mean
    expect(verdict).to_contain_text(f"{expected:.2f} overall, for the words alone")
    expect(verdict.locator(".meter")).to_have_count(4 + 4)

    page.get_by_label("2. Your reply").fill("")
    upload(page, "#spoken-reply", SPOKEN)
    score()
    expect(verdict).to_contain_text("congruence")
    expect(verdict.locator(".words")).to_contain_text("how annoying")
    plays(page, verdict.locator(".player"))


def test_a_visitor_brings_their_own_utterance_and_can_use_the_microphone(page, tmp_path):
    open_tab(page, "Try it")
    verdict, score = page.locator("#trial"), page.get_by_role("button", name="Score this reply").click
    page.get_by_label("My own").check()
    page.get_by_label("2. Your reply").fill(REPLY)
    (tmp_path / "said.ogg").write_bytes(DATA.instances[0].audio.read())
    upload(page, "#utterance", tmp_path / "said.ogg")
    score()
    expect(verdict).to_contain_text("The judge heard it as")
    expect(verdict).to_contain_text("recycling bin")

    recorder = page.locator("#spoken-reply")
    recorder.get_by_role("button", name="Record audio").click()
    recorder.get_by_role("button", name="Record", exact=True).click()
    expect(recorder).to_contain_text("0:01")
    recorder.get_by_role("button", name="Stop").first.click()
    expect(recorder.get_by_role("button", name="Play", exact=True)).to_be_visible()
    # The recorder shows Play while its upload is still on the way, and nothing on the page marks the end of that.
    for _ in range(20):
        score()
        with contextlib.suppress(AssertionError):
            expect(verdict.locator(".player")).to_be_visible(timeout=8_000)
            break
    expect(verdict.locator(".player")).to_be_visible(timeout=8_000)


def test_an_uploaded_system_joins_for_its_visitor_alone_after_a_bad_file(page, browser, server, tmp_path):
    open_tab(page, "Try it")
    outcome, score = page.locator("#upload-outcome"), page.get_by_role("button", name="Score this file").click
    (tmp_path / "bad.jsonl").write_text(
        '{"id": "parcel_angry", "text": "Oh."}\n{"id": "<i>nope</i>"}\n{oops\n'
    )
    upload(page, "#replies-file", tmp_path / "bad.jsonl")
    score()
    expect(outcome).to_contain_text("bad.jsonl, line 2: unknown id '<i>nope</i>'")
    expect(outcome).to_contain_text("bad.jsonl, line 3")
    expect(outcome).not_to_contain_text("aeq-app-")

    with zipfile.ZipFile(tmp_path / "mine.zip", "w") as archive:
        archive.write(SPOKEN, "a.ogg")
        archive.writestr("replies.jsonl", json.dumps({"id": "parcel_angry", "text": REPLY, "audio": "a.ogg"}))
    upload(page, "#replies-file", tmp_path / "mine.zip")
    score()
    expect(outcome).to_contain_text("mine has joined")
    expect(page.locator("#masthead")).to_contain_text("mine: 19 of 20 replies are missing")
    open_tab(page, "Results")
    expect(page.locator("#results")).to_contain_text("kind minus mine")
    open_tab(page, "Side by side")
    expect(columns(page)).to_have_text(["kind", "rude", "<b>odd</b>", "mine"])
    plays(page, page.locator(".cell", has_text=REPLY).locator(".player"))

    with visit(browser, server.url) as other:
        other.locator("#next").click()
        expect(other.locator("#side-by-side .sentence")).to_contain_text(GROUPS[1].text)
        expect(columns(other)).to_have_count(3)
        expect(other.get_by_role("checkbox", name="mine")).to_have_count(0)


def test_the_page_fits_a_phone(browser, server):
    with visit(browser, server.url, width=380, color_scheme="dark") as page:
        expect(page.locator(".cell .whose").first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_the_report_plays_offline_from_a_file(browser, made, tmp_path):
    path = tmp_path / "report.html"
    path.write_text(report.render(made), encoding="utf-8")
    with visit(browser, path.as_uri(), offline=True, width=380) as page:
        plays(page, page.locator(".asked .player").first)
        plays(page, page.locator(".cell .player").first)
        assert page.evaluate("[window.ran, document.documentElement.scrollWidth]") == [None, 380]


def test_aeq_space_alone_shows_the_demo_and_says_that_it_is_scripted(browser):
    with aeq_server("space") as server, visit(browser, server.url) as page:
        expect(columns(page)).to_have_text(["attentive", "tone-deaf", "careless"])
        expect(page.locator("#masthead")).to_contain_text("scripted")
        open_tab(page, "How it works")
        expect(page.get_by_text("How far to trust a judge")).to_be_visible()
