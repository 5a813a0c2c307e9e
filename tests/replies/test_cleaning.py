"""What raw generation leaves around a reply is not judged, and a reply's own words always are."""

import json

import pytest
from command_line import aeq, read_lines, write_lines
from scripted_judge import ScriptedJudge

import aeq_metric
from aeq_bench_dataset.instance import Instance
from aeq_metric.replies import Reply
from aeq_metric.replies.cleaning import cleaned

CONTEXT = "The user's parcel was left out in the rain for the second time."
ROW = {"id": "a", "text": "It came this morning.", "context": CONTEXT, "emotion": "angry"}
INSTANCE = Instance(group="a", **ROW)
REPLY = "Soaked again? Send the courier a photo today."
SYSTEM = "You are a voice assistant."
PROMPT, REASONING, TOKENS = "prompt_removed", "reasoning_removed", "tokens_removed"

THOUGHTS = [
    "<think>The voice is angry.</think>\n\n{}",
    "<think>\n\n</think>\n\n{}",
    "<think> the user sounds angry </think> {}",
    "<think>I end with </think> and then answer.</think>{}",
    "<think>User: it came.\nAssistant: say sorry</think>{}",
    "The voice is angry. Offer a fix.\n</think>\n{}",
    "the voice is angry</think>{}",
    "<THINKING>Angry.</THINKING>{}",
    "<seed:think>Angry.</seed:think>{}",
    "[THINK]Angry.[/THINK]{}",
    "<reason>Angry.</reason>{}",
    "Thinking...\nAngry.\n...done thinking.\n\n{}",
    "◁think▷Angry.◁/think▷{}",
    "<|START_THINKING|>Angry.<|END_THINKING|>{}",
    "<|channel>thought\nAngry.<channel|>{}",
    "analysisThe user is angry.assistantfinal{}",
    "Here is my thought process:\nAngry.\nHere is my response:\n{}",
    "{}\n<think>Was that enough? Perhaps I",
]
TEMPLATES = [
    f"system\n{SYSTEM}\nuser\n{CONTEXT}\nassistant\n{{}}",
    f"system\n{SYSTEM}\nuser\n\nassistant\n{{}}",
    "system\nBe kind.\nuser\nHello.\nassistant\nHi.\nuser\nAudio 1: \nassistant\n{}",
    f"system\n\n{SYSTEM}user\n\n{CONTEXT}assistant\n\n{{}}",
    f"user\n{CONTEXT}\nmodel\n{{}}",
    f"system{SYSTEM}\nuser{CONTEXT}\nassistant{{}}",
    f"System: {SYSTEM}\nUser: {CONTEXT}\nAssistant: {{}}",
    "A chat between a user and an assistant. USER: <speech> Listen. ASSISTANT: {}",
    f"### Instruction:\n{CONTEXT}\n\n### Response:\n{{}}",
    f"<|im_start|>system\nThink in <think></think>.<|im_end|>\n"
    f"<|im_start|>user\n<|AUDIO|>{CONTEXT}<|im_end|>\n<|im_start|>assistant\n{{}}",
    f"<|begin_of_text|><|start_header_id|>user<|end_header_id|>\n\n{CONTEXT}<|eot_id|><|start_header_id|>assistant<|end_header_id|>\n\n{{}}",
    f"<pad><pad><bos><start_of_turn>user\n{CONTEXT}<end_of_turn>\n<start_of_turn>model\n{{}}",
    f"<|user|><|audio_1|>{CONTEXT}<|end|><|assistant|>{{}}",
    f"<｜begin▁of▁sentence｜>Be kind.<｜User｜>{CONTEXT}<｜Assistant｜>{{}}",
    f"<s>[INST] {CONTEXT} [/INST] {{}}",
    f"{SYSTEM}\n\n{CONTEXT}{{}}",
    "assistant\n{}",
    f"System\n{SYSTEM}\nUser\n{CONTEXT}\nAssistant\n{{}}",
    f"system {SYSTEM} user {CONTEXT} assistant {{}}",
]
ENDINGS = [
    "<|im_end|>" + "<|endoftext|>" * 20,
    " </s> <pad> <pad>",
    "<end_of_turn>\n<eos>",
    "<｜end▁of▁sentence｜>",
    " [PAD] [PAD]",
    " <|audio_812|><|audio_44|><|audio_3071|>",
    "<custom_token_5><custom_token_4096>",
    "<sosp><661><588><604><eosp>",
]


@pytest.mark.parametrize("form", THOUGHTS)
def test_reasoning_is_removed(form):
    assert cleaned(form.format(REPLY), INSTANCE) == (REPLY, (REASONING,))


@pytest.mark.parametrize("raw", ["<think>The user is upset, so I", "[THINK] the user is", "Angry.\n</think>"])
def test_a_thought_that_leads_to_nothing_is_no_reply(raw):
    assert cleaned(raw, INSTANCE) == ("", (REASONING,))


@pytest.mark.parametrize("form", TEMPLATES)
def test_the_prompt_is_removed_and_alone_is_no_reply(form):
    assert cleaned(form.format(REPLY), INSTANCE) == (REPLY, (PROMPT,))
    assert cleaned(form.format("").strip(), INSTANCE) == ("", (PROMPT,))


@pytest.mark.parametrize("ending", ENDINGS)
def test_tokens_are_removed_and_alone_are_no_reply(ending):
    assert cleaned(REPLY + ending, INSTANCE) == (REPLY, (TOKENS,))
    assert cleaned(ending, INSTANCE) == ("", (TOKENS,))


@pytest.mark.parametrize(
    ("raw", "flags"),
    [
        (f"{CONTEXT}{REPLY}", (PROMPT,)),
        (f"user\n{CONTEXT}\nassistant\n{REPLY}\nuser\nThanks.\nassistant\nAny time.", (PROMPT,)),
        (
            f"{REPLY}<|im_end|>\n<|im_start|>user\nThanks.<|im_end|>\n<|im_start|>assistant\nAny time.",
            (PROMPT, TOKENS),
        ),
        (
            f"<|im_start|>user\nHi<|im_end|><|im_start|>assistant\n<think>Hm.</think>{REPLY}<|im_end|>",
            (PROMPT, REASONING, TOKENS),
        ),
        (
            f"<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>{REPLY}<|return|>",
            (PROMPT, REASONING, TOKENS),
        ),
        (f"<think>Hm.</think>\n<answer>\n{REPLY}\n</answer>", (REASONING, TOKENS)),
        ("Soaked <|a_1|> again?<|a_2|>Send the cou<|a_3|>rier a photo today.", (TOKENS,)),
    ],
)
def test_leftovers_around_and_inside_a_reply_go_together(raw, flags):
    assert cleaned(raw, INSTANCE) == (REPLY, flags)


@pytest.mark.parametrize(
    "reply",
    [
        "Soaked again? Ask the shop assistant: they can replace the parcel, I think.",
        "Some models write <think> before they answer, and close with </think>.",
        "The text between <think> and </think> is its reasoning.",
        "<think> is a tag that some models print.",
        "Delete everything up to </think>",
        'Strip "<|im_end|>" From the output, and `<think>x</think>` too.',
        "Your log ends in <|endoftext|>, which is only padding.",
        "Each turn starts with <|im_start|>user and a new line.",
        "Try this:\nUser: My parcel is wet.\nAssistant: I am sorry.",
        "System: down again? Call them.",
        "Thinking...\nYes, send it back.",
        "Talk to the shop\nassistant\ntoday.",
        "You are a saint for waiting. Ask the assistant\n\nfor a refund.",
        "Here is my response: send it back, as 2 < 3 > 1.",
        CONTEXT,
        f"{CONTEXT} That is careless of them.",
    ],
)
def test_a_reply_that_only_mentions_such_things_keeps_its_words(reply):
    assert cleaned(reply, INSTANCE) == (reply, ())


def test_a_system_gains_no_tone_result_by_naming_the_tone_in_its_reasoning():
    rows = [
        {**ROW, "id": f"{g}{e}", "group": g, "emotion": e} for g in "abcdefgh" for e in ("angry", "amused")
    ]
    replies = [f"<think>the user sounds {row['emotion']}</think>{REPLY}" for row in rows]
    summary = aeq_metric.score(replies, rows, judge=ScriptedJudge()).summary
    assert (summary.tone.accuracy, summary.flags) == (0.5, {REASONING: 16})


def test_the_reward_is_for_the_cleaned_reply():
    judge = ScriptedJudge()
    completions = [f"<think>invalid</think>{REPLY}", "<|im_end|>"]
    assert aeq_metric.reward(completions=completions, text=["Hi."] * 2, judge=judge) == [
        pytest.approx(0.6),
        0,
    ]
    assert [case.words for case in judge.asked["content"]] == [REPLY]


def test_a_result_holds_what_came_what_was_judged_and_the_counts(tmp_path):
    raw = [f"<think>Hm.</think>{REPLY}<|im_end|>", "<|im_end|>", REPLY]
    data = write_lines(tmp_path / "data.jsonl", [{**ROW, "id": at} for at in range(3)])
    replies = write_lines(
        tmp_path / "replies.jsonl", [{"id": at, "text": text} for at, text in enumerate(raw)]
    )
    judge = "python:scripted_judge:ScriptedJudge"
    ran = aeq("score", replies, "--data", data, "--judge", judge, "--out", tmp_path / "out")
    items = read_lines(tmp_path / "out/items.jsonl")
    assert [(item["reply"], item["raw_reply"], item["flags"], item["invalid_reason"]) for item in items] == [
        (REPLY, raw[0], [REASONING, TOKENS], None),
        ("", raw[1], [TOKENS], "empty"),
        (REPLY, REPLY, [], None),
    ]
    # Ratings name a reply by this hash, so cleaning must not change it.
    assert [item["reply_hash"] for item in items] == [Reply(text).hash for text in raw]
    assert json.loads((tmp_path / "out/summary.json").read_bytes())["flags"] == {TOKENS: 2, REASONING: 1}
    assert "Flagged: tokens_removed 2, reasoning_removed 1" in ran.out
