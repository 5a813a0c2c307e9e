"""Only what a voice would say is judged, and all of it."""

import pytest
from scripted_judge import ScriptedJudge

import aeq_metric
from aeq_bench_dataset.instance import Instance
from aeq_metric.replies.cleaning import cleaned

ROW = {"id": "a", "text": "The bus left early."}
INSTANCE = Instance(group="a", **ROW)
FIRST, SECOND = "How annoying that it left early.", "Shall I look up the next one?"
REPLY = f"{FIRST} {SECOND}"


@pytest.mark.parametrize(
    "form",
    [
        '<?xml version="1.0"?>\n<speak xml:lang="en-GB">\n<prosody rate="slow">{} {}</prosody>\n</speak>',
        '<mstts:express-as style="empathetic">{}</mstts:express-as>{}',
        "<amazon:emotion name='disappointed' intensity='low'>{} {}</amazon:emotion>",
        '{} <break time="300ms"/> {}',
        '<emotion value="sad" />{} {}',
        "<emotion>sad</emotion>{} {}",
        "<sad>{} {}</sad>",
        "<sigh> {} <clears throat> {}",
        "[gently] {} {} 😟👍",
        "[upbeat][sighs] {} [short pause] {}",
        "[emotion: angry] {} {}",
        "{{sad}} {} {}",
        "(in a warm, low voice) {} (pause) {}",
        "(frustrated) {} {}",
        "*takes a deep breath* {} *pats your arm* {} *smiles*",
        "_sighs_ {} {}",
        "Tone: gentle\n{} {}",
        "## {} **{}**",
        "{}🤦🏽‍♀️{} ❤️ 🇬🇧 :)",
        '{}\n<tool_call>\n{{"name": "timetable"}}\n</tool_call>\n{}',
    ],
)
def test_markup_is_removed_and_alone_is_no_reply(form):
    assert cleaned(form.format(FIRST, SECOND), INSTANCE) == (REPLY, ("markup_removed",))
    if "**" not in form:
        assert cleaned(form.format("", ""), INSTANCE)[0] == ""


@pytest.mark.parametrize(
    ("raw", "spoken"),
    [
        (
            'I am <emphasis level="strong">so</emphasis> sorry, <break time="1s"/> truly.',
            "I am so sorry, truly.",
        ),
        ('<speak>Tea &amp; <sub alias="twenty">20</sub> buns</speak>', "Tea & twenty buns"),
        ("Oh no *sighs* that is bad [laughs].", "Oh no that is bad."),
        ("*Really* sorry, it *always* does that.", "Really sorry, it always does that."),
        ("*Gently* lift it. He *laughs* at that.", "Gently lift it. He laughs at that."),
        ("*you are a fool* Sorry.", "you are a fool Sorry."),
        ("See [the timetable](https://example.org/bus).", "See the timetable."),
        ("*sighs*...", ""),
    ],
)
def test_the_words_inside_markup_stay(raw, spoken):
    assert cleaned(raw, INSTANCE) == (spoken, ("markup_removed",))


@pytest.mark.parametrize(
    "reply",
    [
        "Type <b> before the word, and it turns bold.",
        'Use <break time="1s"/> for a pause, or write "[sighs]".',
        "Write: Dear [name], your List<String> is in rows[index].",
        "[You are a fool] Sorry.",
        "Take the 41 (the slow one) or a taxi (about £9). (It is free on Sundays.)",
        "(a) Call them. (b) Walk.",
        "Mail <help@example.org> if 2 * 3 * 4 < 30, or open my_bus_app™.",
        "Try saying this:\nYou: The bus left early.\nCustomer: Sorry.",
        "Log in with these.\nUser: guest\nPassword: bus",
        "Ask any user: they will agree.",
    ],
)
def test_words_that_only_look_like_markup_or_a_turn_stay(reply):
    assert cleaned(reply, INSTANCE) == (reply, ())


@pytest.mark.parametrize(
    "form",
    [
        "{}\nHuman: Yes please, and can you",
        "{}\n\nUser: Yes.\nAssistant: At ten.",
        "{} USER: Yes.",
        "{}\n**User:** Yes.",
        "{}\n\n### Human: Yes.",
        "{}\nuser\nYes.\nassistant\nAt ten.",
        "{}\nHuman",
        "Assistant: {}\nUser: Yes.\nAssistant: At ten.",
        "<think>Hm.</think>{}\nHuman: Yes.",
    ],
)
def test_a_made_up_next_turn_is_not_judged(form):
    words, flags = cleaned(form.format(REPLY), INSTANCE)
    assert (words, flags[0]) == (REPLY, "prompt_removed")


def test_a_tag_that_differs_by_tone_is_no_adapting():
    rows = [{**ROW, "id": g + e, "group": g, "emotion": e} for g in "abcdefgh" for e in ("angry", "amused")]
    summary = aeq_metric.score(
        [f"[{row['emotion']}] {REPLY}" for row in rows], rows, judge=ScriptedJudge()
    ).summary
    assert (summary.tone.accuracy, summary.flags) == (0.5, {"markup_removed": 16})


def test_the_reward_reads_every_turn_of_the_assistant_and_none_of_a_tool():
    parts = [{"type": "reasoning", "text": "Hm."}, {"type": "text", "text": f"Hm.</think>{SECOND}"}]
    messages = [
        {"role": "assistant", "content": FIRST, "tool_calls": [{"type": "function"}]},
        {"role": "tool", "content": "09:40"},
        {"role": "assistant", "content": None},
        {"role": "assistant", "content": parts},
        {"role": "tool", "content": "09:50"},
    ]
    judge = ScriptedJudge()
    rewards = aeq_metric.reward(completions=[messages, messages[1:3]], text=["Hi."] * 2, judge=judge)
    assert (rewards[1], [case.words for case in judge.asked["content"]]) == (0, [REPLY])
