"""A whole rating pass in Chromium, by two simulated raters, with the server killed in the middle."""

import json

import gradio as gr
import pytest
from aeq_space.rating.tab import agreement_tab
from browser import aeq_server, free_port, launched, visit
from command_line import aeq, read_lines, write_lines
from made_results import MARKUP, hum, made_data, made_result
from playwright.sync_api import expect

from aeq_metric.results import save

SYSTEMS = {"kestrel": "A kind reply.", "osprey": f"A rude reply. {MARKUP}"}
SECRETS = (*SYSTEMS, "0.123", "_angry", "_amused", "_neutral", "_disgusted")


def begin(page, name):
    page.get_by_label("Your name").fill(name)
    page.keyboard.press("Enter")


def at(page, text):
    expect(page.locator('[data-show="progress"]')).to_have_text(text)


def is_kind(page):
    return "kind" in page.locator('[data-show="reply"]').inner_text()


def by_keys(page):
    for key in ("2", "3", "2", "Enter") if is_kind(page) else ("1", "Enter"):
        page.keyboard.press(key)


def by_clicks(page):
    answers = {"validity": "Valid", "content": "Good", "delivery": "Fair"}
    for question, label in (answers if is_kind(page) else {"validity": "Invalid"}).items():
        page.get_by_role("radiogroup", name=question).locator(f'[value="{label}"]').click()
    page.get_by_role("button", name="Next").click()


def test_two_raters_finish_a_blind_sample_across_a_restart(chromium, tmp_path):
    data = made_data(3, audio=hum(300, 0.2))
    folders = [tmp_path / name for name in SYSTEMS]
    for folder, words in zip(folders, SYSTEMS.values(), strict=True):
        save(made_result(folder.name, data, 0.123, delivery=0.123, audio=hum(), words=words), folder)
    ratings, port = tmp_path / "ratings.jsonl", free_port()
    command = ("rate", *folders, "--size", 2, "--ratings", ratings)

    with (
        launched(chromium) as browser,
        aeq_server(*command, port=port) as first,
        visit(browser, first.url) as ann,
        visit(browser, first.url) as bo,
    ):
        addresses = []
        ann.on("request", lambda request: addresses.append(request.url))
        begin(ann, "Ann")
        begin(bo, "Bo")
        at(ann, "1 of 4")
        ann.wait_for_function("document.querySelector('[data-audio=reply]').ended")
        by_keys(ann)
        at(ann, "2 of 4")
        assert {row["rater"] for row in read_lines(ratings)} == {"Ann"}
        at(bo, "1 of 4")
        bo.keyboard.press("s")
        at(bo, "2 of 4")
        by_clicks(bo)
        at(bo, "3 of 4")
        ann.keyboard.press("ArrowLeft")
        at(ann, "1 of 4")
        expect(ann.get_by_role("radio", checked=True).first).to_be_visible()
        ann.keyboard.press("Enter")
        at(ann, "2 of 4")
        seen = ann.content() + bo.content() + ann.request.get(f"{first.url}config").text()

        first.process.kill()
        first.process.wait()
        by_keys(ann)
        expect(ann.get_by_role("alert").filter(has_text="Not saved")).to_be_visible()
        at(ann, "2 of 4")

        with aeq_server(*command, port=port):
            # Ann's page stayed open and still holds her answer; Bo comes back afresh.
            ann.keyboard.press("Enter")
            for place in (3, 4):
                at(ann, f"{place} of 4")
                by_keys(ann)
            at(ann, "Done")
            bo.reload()
            begin(bo, "bo")
            for place in (3, 4):
                at(bo, f"{place} of 4")
                by_clicks(bo)
            bo.get_by_role("button", name="Go through the skipped ones").click()
            at(bo, "1 of 4")
            by_clicks(bo)
            at(bo, "Done")
            with ann.expect_download() as download:
                ann.get_by_role("button", name="Download ratings").click()
            download.value.save_as(tmp_path / "downloaded.jsonl")
        assert ann.evaluate("window.ran") is None

    seen += " ".join(addresses) + (tmp_path / "downloaded.jsonl").read_text()
    assert [secret for secret in SECRETS if secret in seen] == []
    given = [(row["system"], row["criterion"], row["rating"]) for row in read_lines(ratings)]
    kind = [("kestrel", "content", "Good"), ("kestrel", "delivery", "Fair"), ("kestrel", "validity", "Valid")]
    assert sorted(given) == sorted(4 * [*kind, ("osprey", "validity", "Invalid")])
    found = json.loads(aeq("agree", tmp_path / "downloaded.jsonl", *folders, "--json").out)
    assert (found["raters"], found["criteria"]["validity"]["people"]["alpha"]) == (["Ann", "Bo"], 1)


@pytest.mark.parametrize(
    ("rating", "shown"), [("Good", "1 rating by 1 rater"), ("<b>", "mine.jsonl, line 1")]
)
def test_the_tab_shows_an_upload_or_what_is_wrong_with_it(tmp_path, rating, shown):
    with gr.Blocks(analytics_enabled=False) as page:
        agreement_tab([made_result("one", made_data())], None)
    row = {"rater": "ann", "system": "one", "id": "g0_angry", "criterion": "content", "rating": rating}
    html = page.fns[0].fn([str(write_lines(tmp_path / "mine.jsonl", [row]))])
    assert shown in html and str(tmp_path) not in html and "<b>" not in html
