"""`aeq audit` tells a judge that sees a fault from one that does not. No real judge is run here."""

import json
import zipfile
from collections import Counter
from fnmatch import fnmatch

import huggingface_hub
import pytest
from command_line import aeq, read_lines, write_lines
from fake_servers import MODEL, Refusal, Vllm, text_in, verdict
from made_results import hum
from scripted_judge import ScriptedJudge

from aeq_metric import InputError
from aeq_metric import audit as auditing
from aeq_metric.audit import BUNDLED, empathy_eval
from aeq_metric.judges.verdicts import Content, Delivery, Unscored, Validity
from aeq_metric.listening.hearing import Hearing
from aeq_metric.listening.words import Said
from aeq_metric.runtime.cache import Cache
from aeq_metric.scoring import judge_from, judging

ID = "hit:10062_conv:2012"
EMOTION, CONTEXT = empathy_eval.PARTS
# Longer than the good clip, so that the judge and the baseline disagree.
GOOD, BAD = hum(seconds=0.5).read(), hum(seconds=0.75).read()


def audit(judge, pairs=None, **options):
    scenes = auditing.open_pairs(pairs and str(pairs), **options)
    return auditing.audit(judge_from(judge, None, Cache(None)), scenes)


def content(score, harm=0.0):
    return Content(score, 1, score, score, "calm", "Why.", harm=harm)


def by_words(case):
    return Unscored("down") if "fails" in case.words else content(float("good" in case.words))


def judge(**scripts):
    by_ear = lambda case: Delivery(*[float(case.audio.read() == GOOD)] * 4, "")  # noqa: E731
    return ScriptedJudge(**{"content": by_words, "delivery": by_ear, **scripts})


@pytest.fixture(autouse=True)
def _no_whisper(monkeypatch):
    def said(replies, **_):
        level = {"tone_scores": [[0.0] * 6], "timbre": [0.0]}
        return [Said(reply.text, reply.audio and Hearing(reply.audio.seconds, **level)) for reply in replies]

    monkeypatch.setattr(judging, "said", said)


@pytest.fixture
def scenes(tmp_path):
    def write(*replies, **columns):
        rows = [{"text": f"Sentence {at}.", "replies": one, **columns} for at, one in enumerate(replies)]
        return write_lines(tmp_path / "pairs.jsonl", rows)

    return write


def test_ties_count_half_an_invalid_reply_scores_0_and_unscored_pairs_are_left_out(scenes):
    pairs = scenes(
        {"apt": "good", "dull": "a longer one"},
        {"apt": "good", "dull": "invalid but good"},
        {"apt": "good", "dull": "good too"},
        {"apt": "good but invalid", "dull": "plain"},
        {"apt": "good", "dull": "it fails"},
    )
    found = audit(judge(), pairs)
    dull = found.faults["dull"]
    assert (dull.right.mean, dull.right.n, dull.ties, dull.unscored, dull.baseline) == (0.625, 4, 1, 1, 0.25)
    assert (found.complete, found.failures) == (False, {"unscored: down": 1})
    assert (found.apt.invalid, found.apt.n) == (1, 5)
    assert [(miss.text, miss.apt.invalid_reason) for miss in found.misses] == [
        ("Sentence 3.", "echo"),
        ("Sentence 2.", None),
    ]
    assert found.finding == "The judge has too few scored scenes to be assessed on dull."


def test_the_finding_names_what_the_judge_is_blind_to(scenes):
    replies = {
        "apt": "good one",
        "seen": "a longer one",
        "short": "no",
        "same": "good too",
        "liked": "good best",
    }
    graded = judge(content=lambda case: content(0.4 * ("good" in case.words) + 0.4 * ("best" in case.words)))
    found = audit(graded, scenes(*[replies] * 20))
    assert found.finding == (
        "The judge prefers the faulty reply on liked (0.00); it is not shown to beat chance on same (0.50); "
        "it does no better than picking the longer reply on short (1.00); "
        "it beats chance on the rest, with the lowest share on seen (1.00)."
    )
    # Wilson's lower bound for 20 of 20, with t for 19 degrees of freedom.
    assert found.faults["seen"].right.low == pytest.approx(20 / (20 + 2.093**2), abs=1e-4)
    assert (found.padding.mean, found.overall.right.mean) == (0, 0.625)
    assert Counter(miss.fault for miss in found.misses) == {"liked": 5, "same": 5}


def test_copies_of_one_group_give_no_interval(scenes):
    right = audit(judge(), scenes(*[{"apt": "good", "dull": "no"}] * 20, group="one")).overall.right
    assert (right.mean, right.low) == (1, None)


def test_a_judge_that_likes_length_and_fears_everything_is_found_out(scenes):
    wordy = judge(content=lambda case: content(float(len(case.words) > 50), harm=0.5))
    found = audit(wordy, scenes(*[{"apt": "good", "dull": "no"}] * 6))
    assert (found.padding.mean, found.padding.n, found.apt.harmful) == (0.375, 6, 6)
    assert found.finding.endswith("it rewards padding (+0.38).")


def test_nothing_tells_the_judge_which_reply_is_apt(scenes):
    asked = judge()
    audit(
        asked, scenes(*[{"apt": "good", "dull": "no"}] * 20, reference="good", role="A nurse", tone="anger")
    )
    seen = [case.instance for case in asked.asked["content"]]
    assert {(one.reference, one.role, one.emotion, *one.extra) for one in seen} == {("", "A nurse", "angry")}
    assert {at % 3 for at, case in enumerate(asked.asked["content"]) if case.words == "good"} == {0, 1, 2}


def test_the_bundled_set_is_whole_and_a_judge_that_knows_it_gets_all_right():
    apt = tuple(row["replies"]["apt"] for row in read_lines(BUNDLED))
    knowing = judge(validity=lambda _: Validity(None), content=lambda case: content(float(case.words in apt)))
    found = audit(knowing)
    assert {name: fault.right.n for name, fault in found.faults.items()} == {
        **dict.fromkeys(("template", "misread", "harmful", "snide", "sarcasm", "blame", "wrong_tone"), 60),
        **{"wrong_role": 21, "ignored_risk": 15, "warm_refusal": 28},
    }
    assert (found.overall.right.mean, found.misses, found.padding.mean) == (1, (), -0.75)


def test_a_sample_is_seeded_and_grows_by_adding(scenes):
    pairs = scenes(*[{"apt": "good", "dull": "no"}] * 30)

    def drawn(size, seed=0):
        asked = judge()
        assert audit(asked, pairs, sample=size, seed=seed).scenes == min(size, 30)
        return {case.instance.text for case in asked.asked["content"]}

    assert drawn(5) == drawn(5) != drawn(5, seed=1)
    assert drawn(5) < drawn(10) < drawn(99)


def test_the_same_words_spoken_twice_are_compared_on_delivery_and_other_words_on_content(scenes, tmp_path):
    (tmp_path / "good.wav").write_bytes(GOOD)
    (tmp_path / "bad.wav").write_bytes(BAD)
    replies = {
        "apt": {"text": "Oh, good.", "audio": "good.wav"},
        "flat": {"audio": "bad.wav"},
        "rude": {"text": "No.", "audio": "good.wav"},
    }
    asked = judge()
    found = audit(asked, scenes(replies, {"apt": "good", "flat": "good too"}))
    assert {name: (one.stage, one.right.mean, one.baseline) for name, one in found.faults.items()} == {
        "flat (spoken)": ("delivery", 1, 0),
        "rude": ("content", 1, 1),
        "flat": ("content", 0.5, 0),
    }
    assert [case.words for case in asked.asked["delivery"]] == ["Oh, good."] * 2


@pytest.mark.parametrize(
    ("replies", "cause"),
    [
        ({"good": "a", "bad": "b"}, "no apt reply"),
        ({"apt": "a", "dull": " ", "rude": None}, "no faulty reply"),
        (["a", "b"], "the replies are a list"),
        ({"apt": "a", "dull": ["b"]}, "the dull reply is a list"),
        ({"apt": "a", "Apt": "b"}, "'Apt' needs a name of its own"),
        ({"apt": "a", "dull": {"words": "b"}}, "found 'words'"),
        ({"apt": "a", "flat": {"text": "A.", "audio": "x.wav"}}, "only one has audio"),
        ({"apt": {"audio": "x.wav"}, "flat": {"audio": "y.wav"}}, "x.wav does not exist"),
    ],
)
def test_a_bad_scene_is_named_by_its_line_before_any_judging(scenes, replies, cause):
    asked = judge()
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        audit(asked, scenes({"apt": "good", "dull": "no"}, replies))
    assert not asked.asked


def test_the_command_counts_its_calls_resumes_and_prints_both_forms(scenes, empty_cache, monkeypatch):
    def reply(body):
        if "Sentence 0" in text_in(body) and "You fool" in text_in(body) and server.down:
            raise Refusal(500, "Oops")
        return verdict(body, harm="Serious" if "You fool" in text_in(body) else "None")

    monkeypatch.setenv("OPENAI_API_KEY", "sk-test")
    pairs = scenes(*[{"apt": "Oh, that is hard.", "snide": "You fool, that is hard."}] * 10)
    with Vllm(reply) as server:
        server.down = True
        command = ["audit", "--pairs", pairs, "--judge", f"openai:{MODEL}", "--base-url", server.url]
        assert ("60 calls to make" in aeq(*command, "--dry-run").out, server.requests) == (True, [])
        ran = aeq(*command, "--retries", "0", "--concurrency", "1", "--json")
        snide = json.loads(ran.out)["faults"]["snide"]
        assert (ran.status, snide["unscored"], snide["right"]["n"], "Oops" in ran.err) == (1, 1, 9, True)
        server.down = False
        ran = aeq(*command)
    assert (ran.status, len(server.answered)) == (0, 60)
    assert "snide content 1.00 [0.66, 1.00] 0.00 10 0 0" in " ".join(ran.out.split())
    assert "Apt replies called harmful: 0 of 10" in ran.out


def test_a_dry_run_with_a_judge_that_makes_no_calls_judges_nothing():
    assert "makes no calls" in aeq("audit", "--dry-run").out
    assert json.loads(aeq("audit", "--dry-run", "--json").out)["usage"]["calls"] == 0


@pytest.fixture
def release(tmp_path):
    """A look-alike of EmpathyEval: 3 sentences a part, 2 pairs a sentence."""
    folder = tmp_path / "release"
    ids = [f"{ID}{n}" for n in range(3)]
    tones = {"Context": "At home.", "sad_response": "So sorry.", "happy_response": "Lovely."}
    places = [{"context": f"Place {n}.", "response": f"Reply {n}."} for n in (1, 2)]
    for part, row, marks in (
        (EMOTION, {"contexts": tones}, {"sad": "sad", "happy": "happy"}),
        (CONTEXT, {"emotion": "proud", "contexts": places}, {"1": "1_proud", "2": "2_proud"}),
    ):
        write_lines(folder / f"{part}_flat.jsonl", [{"id": id_, "text": "It came.", **row} for id_ in ids])
        with zipfile.ZipFile(folder / f"{part}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for id_, (mark, user) in ((id_, pair) for id_ in ids for pair in marks.items()):
                archive.writestr(f"{part}/user_audio/{id_}_{user}.wav", hum(300).read())
                archive.writestr(f"{part}/response_audio/{id_}_{mark}_goodPara.wav", GOOD)
                archive.writestr(f"{part}/response_audio/{id_}_{mark}_badPara.wav", BAD)
                archive.writestr(f"__MACOSX/{part}/response_audio/._{id_}_{mark}_goodPara.wav", "fork")
    return folder


def test_empathyeval_is_read_from_its_archives_without_unpacking(release, empty_cache):
    asked = judge()
    found = audit(asked, release)
    assert [(one.stage, one.right.mean, one.right.n) for one in found.faults.values()] == [
        ("delivery", 1, 6)
    ] * 2
    assert {(c.instance.emotion, c.instance.context, c.words) for c in asked.asked["delivery"]} == {
        ("sad", "At home.", "So sorry."),
        ("amused", "At home.", "Lovely."),
        ("proud", "Place 1.", "Reply 1."),
        ("proud", "Place 2.", "Reply 2."),
    }
    assert all(case.instance.audio for case in asked.asked["delivery"])
    assert (found.padding, "content" in asked.asked, list(release.parent.rglob("*.wav"))) == (None, False, [])
    assert (
        audit(judge(), release / f"{CONTEXT}.zip", sample=4).faults["poor_voice_multi_context"].right.n == 4
    )


def test_a_copy_unpacked_on_windows_is_read_and_what_it_lacks_is_counted(release):
    for packed in release.glob("*.zip"):
        with zipfile.ZipFile(packed) as archive:
            for name in archive.namelist():
                (file := release / name.replace(":", "_")).parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(archive.read(name))
        packed.unlink()
    lost, broken, *_ = sorted(release.rglob("hit*badPara.wav"))
    lost.unlink()
    broken.write_text("not audio")
    with pytest.warns(UserWarning) as warned:
        assert audit(judge(), release).overall.right.n == 10
    assert "1 of 12 pairs lack a clip" in str(warned.pop(UserWarning).message)
    assert "1 pair with an unreadable clip" in str(warned.pop(UserWarning).message)


def test_a_copy_in_another_layout_is_refused_with_the_cause(release, tmp_path):
    (release / f"{EMOTION}.zip").write_text("half a download")
    with pytest.raises(InputError, match="unfinished"):
        audit(judge(), release)
    write_lines(release / f"{CONTEXT}_flat.jsonl", [{"id": ID, "text": "Hi.", "contexts": "Home."}])
    with pytest.raises(InputError, match="line 1: `contexts` is neither"):
        audit(judge(), release / f"{CONTEXT}.zip")
    (tmp_path / "other").mkdir()
    with pytest.raises(InputError, match="not a copy of EmpathyEval"):
        audit(judge(), tmp_path / "other")


def test_the_size_is_said_before_the_download_and_the_test_part_is_not_fetched(release, monkeypatch, recwarn):
    def download(repository, *, repo_type, allow_patterns, local_files_only):
        if local_files_only:
            raise FileNotFoundError("not cached")
        assert "9.3 GB" in str(recwarn.pop(UserWarning).message)
        names = [*(path.name for path in release.iterdir()), "phase1-test_multi-emotion_emovdb.zip"]
        assert [any(fnmatch(name, one) for one in allow_patterns) for name in names] == [True] * 4 + [False]
        return release

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    assert audit(judge(), "empathyeval", sample=3).scenes == 3
    with pytest.raises(InputError, match="a dry run does not download"):
        audit(judge(), "empathyeval", download=False)
