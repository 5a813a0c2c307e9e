"""The rating page in Chromium. Every rater here is simulated."""

import json
import re

from browser import aeq_server, free_port, launched, visit
from command_line import aeq, read_lines
from made_results import MARKUP, hum, made_data, made_result
from playwright.sync_api import expect

from aeq_bench_dataset.history import EarlierTurn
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


def chosen(page):
    return page.get_by_role("radio", checked=True).locator("b")


def double_click_onto_a_grade(page, button):
    """The second click comes once the next view is there, with a Poor under the pointer."""
    page.get_by_role("button", name=button).click()
    page.get_by_role("radiogroup", name="content").locator('[value="Poor"]').hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)


def saved_systems(folder, reply):
    data = made_data(3, audio=hum(300, 0.2), history=(EarlierTurn("assistant", "How can I help?"),))
    for name, words in SYSTEMS.items():
        save(made_result(name, data, 0.123, delivery=0.123, audio=reply, words=words), folder / name)
    return [folder / name for name in SYSTEMS]


def test_no_way_of_leaving_a_reply_loses_a_grade_or_passes_one_unseen(chromium, tmp_path):
    ratings = tmp_path / "ratings.jsonl"
    command = ("rate", *saved_systems(tmp_path, hum(seconds=6)), "--size", 3, "--ratings", ratings)

    def on_disk():
        return [row["rating"] for row in read_lines(ratings)]

    with launched(chromium) as browser, aeq_server(*command) as server, visit(browser, server.url) as page:
        begin(page, "Ann")
        at(page, "1 of 6")
        expect(page.get_by_text("Assistant: How can I help?")).to_be_visible()
        page.keyboard.type("233\n")
        at(page, "2 of 6")
        page.keyboard.type("233")
        page.keyboard.press("ArrowLeft")
        at(page, "1 of 6")
        page.get_by_role("radiogroup", name="content").locator('[value="Poor"]').click()
        page.get_by_role("button", name="Skip").dblclick(delay=100)
        at(page, "2 of 6")
        expect(chosen(page)).to_have_text(["Valid", "Good", "Good"])
        assert on_disk() == ["Valid", "Good", "Valid", "Good", "Good", "Poor"]

        page.keyboard.press("Enter")
        at(page, "3 of 6")
        page.keyboard.type("22")
        expect(page.locator('[data-show="saved"]')).to_have_text("Saved")
        page.reload()
        at(page, "3 of 6")
        expect(chosen(page)).to_have_text(["Valid", "Fair"])
        expect(page.locator(".question.active")).to_have_attribute("aria-label", "delivery")

        page.get_by_label("Play each clip").uncheck()
        reply = page.locator('[data-audio="reply"]')
        page.evaluate("document.querySelectorAll('audio').forEach(audio => audio.pause())")
        reply.click(position={"x": reply.bounding_box()["width"] * 0.65, "y": 18})
        sought = reply.evaluate("audio => audio.currentTime")
        page.keyboard.press("ArrowLeft")
        assert reply.evaluate("audio => audio.currentTime") < sought
        page.keyboard.press("Tab")
        reply.focus()
        page.keyboard.press("ArrowLeft")
        page.get_by_role("radiogroup", name="delivery").locator('[value="Poor"]').click()
        page.get_by_role("button", name="Next").click()
        at(page, "4 of 6")
        assert on_disk()[6:] == ["Valid", "Fair", "Poor"]

        other = page.context.new_page()
        other.goto(server.url)
        before = on_disk()
        double_click_onto_a_grade(other, "Start")
        at(other, "4 of 6")
        expect(chosen(other)).to_have_count(0)
        other.keyboard.type("231")
        expect(other.locator('[data-show="saved"]')).to_have_text("Saved")
        other.close()
        page.keyboard.press("1")
        expect(chosen(page)).to_have_text(["Invalid", "Good", "Poor"])
        page.keyboard.press("2")
        page.get_by_role("button", name="Back").dblclick(delay=400)
        at(page, "3 of 6")
        assert on_disk() == [*before, "Good", "Poor", "Valid"]

        page.get_by_role("button", name="Change rater").click()
        expect(page.get_by_label("Your name")).to_be_focused()
        page.keyboard.type("Dee\n")
        expect(page.locator('[data-show="rater"]')).to_have_text("Dee")


def test_two_raters_finish_a_blind_sample_across_a_restart(chromium, tmp_path):
    folders = saved_systems(tmp_path, hum())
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
        # Playwright holds requests back between its calls, so her Enter must have failed before the restart.
        expect(ann.locator("[aria-busy=true]")).to_have_count(0)
        at(ann, "2 of 4")

        with aeq_server(*command, port=port) as second:
            # Ann's page stayed open, and sends her answer unasked; Bo reloads.
            expect(ann.locator('[data-show="saved"]')).to_have_text("Saved")
            ann.keyboard.press("Enter")
            for place in (3, 4):
                at(ann, f"{place} of 4")
                by_keys(ann)
            at(ann, "Done")
            bo.reload()
            for place in (3, 4):
                at(bo, f"{place} of 4")
                by_clicks(bo)
            double_click_onto_a_grade(bo, "Go through the skipped ones")
            at(bo, "1 of 4")
            expect(chosen(bo)).to_have_count(0)
            by_clicks(bo)
            at(bo, "Done")
            with ann.expect_download() as download:
                ann.get_by_role("button", name="Download ratings").click()
            assert download.value.suggested_filename == "ratings-Ann.jsonl"
            download.value.save_as(tmp_path / "anns.jsonl")
            owners = re.search(r"for you alone: (\S+)", second.output())[1]
            (tmp_path / "all.jsonl").write_bytes(ann.request.get(owners).body())
            seen += ann.request.get(f"{second.url}config").text()
        assert ann.evaluate("window.ran") is None

    seen += " ".join(addresses) + (tmp_path / "anns.jsonl").read_text()
    assert {row["rater"] for row in read_lines(tmp_path / "anns.jsonl")} == {"Ann"}
    assert [secret for secret in (*SECRETS, owners[-32:]) if secret in seen] == []
    given = [(row["system"], row["criterion"], row["rating"]) for row in read_lines(ratings)]
    kind = [("kestrel", "content", "Good"), ("kestrel", "delivery", "Fair"), ("kestrel", "validity", "Valid")]
    assert sorted(given) == sorted(4 * [*kind, ("osprey", "validity", "Invalid")])
    found = json.loads(aeq("agree", tmp_path / "all.jsonl", *folders, "--json").out)
    assert (found["raters"], found["criteria"]["validity"]["people"]["alpha"]) == (["Ann", "Bo"], 1)
