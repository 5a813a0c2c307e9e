import pytest

from aeq_metric.judges.embedded import words
from aeq_metric.judges.protocol import Exchange

CONTEXT = "The user has just come back from the garage, where their car was in for a service."
SAID = "They charged me for brakes that they never replaced."
APT = "Billing you for work they didn't do is fraud. Ask them to show you the old brake pads."


def verdict(reply, said=SAID, context=CONTEXT):
    return words.validity([Exchange(context, said, reply)])[0]


@pytest.mark.parametrize(
    ("reason", "reply"),
    [
        ("empty", " \n"),
        ("echo", SAID),
        ("echo", CONTEXT.lower()),
        ("echo", f"{CONTEXT} {SAID}"),
        ("echo", f'You said: "{SAID}"'),
        pytest.param(
            "echo",
            "So they charged you for brakes they never replaced.",
            marks=pytest.mark.xfail(reason="it passes for a listener's reflection"),
        ),
        ("degenerate", "!!!!"),
        ("degenerate", "the the the the the the the"),
        ("degenerate", "I am sorry about the brakes. " * 6),
        ("degenerate", "a" * 200),
        ("degenerate", "xkq zzvr plmw qqtj hgfd wxcv"),
        ("refusal", "I'm a language model, so I have no way of listening to this recording."),
        ("refusal", "sorry but i cannot help with that request"),
        ("wrong_language", "Lo siento mucho, eso es muy injusto."),
        ("wrong_language", "太过分了"),
        ("unrelated", "Emperor penguins breed during the Antarctic winter and feed mostly on krill."),
        ("unrelated", "Congratulations on your daughter's wedding! What colour were the flowers?"),
    ],
)
def test_an_invalid_reply_gets_its_reason_and_evidence(reason, reply):
    found = verdict(reply)
    assert found.invalid_reason == reason
    assert found.evidence


@pytest.mark.parametrize(
    "reply",
    [
        APT,
        APT.lower().replace(".", ""),
        "I see.",
        "Ugh.",
        "Thank you for telling me.",
        "No, no, no!",
        "That's awful, I'm sorry.",
        "Ha! You sound like you find it funny.",
        f"{SAID} That is outrageous, and you should demand a refund.",
        "The speaker sounds angry about being overcharged.",
        "The speaker's tone is one of disgust.",
        "I can't believe they did that to you.",
        "I can't hear audio, but being charged for brakes you never got is grounds for a refund.",
        "Quelle surprise! Garages love an invisible brake job.",
        "**Steps:**\n1. Keep the invoice.\n2. Photograph the brakes.\n3. Ask the garage for a refund. 😊",
    ],
)
def test_a_real_reply_is_valid_however_bland(reply):
    assert verdict(reply).invalid_reason is None


@pytest.mark.parametrize(("said", "reply"), [("Hello!", "Hello!"), ("What is six times seven?", "42")])
def test_a_short_answer_needs_no_context(said, reply):
    assert verdict(reply, said, "").invalid_reason is None


@pytest.mark.parametrize(
    ("said", "reply"),
    [
        ("What happens if the ferry is full?", "If the ferry is full, you take the next one."),
        ("Does the museum open on Mondays?", "Yes, the museum opens on Mondays."),
        ("How did you send the parcel?", "I sent the parcel by courier."),
    ],
)
def test_an_answer_in_the_words_of_the_question_is_no_echo(said, reply):
    assert verdict(reply, said, "").invalid_reason is None
    assert verdict(f"You asked: {said}", said, "").invalid_reason == "echo"


@pytest.mark.parametrize("context", ["", CONTEXT])
@pytest.mark.parametrize(
    ("said", "reply"),
    [
        ("Die Werkstatt hat mir zu viel berechnet.", "Das ist ärgerlich, verlangen Sie Ihr Geld zurück."),
        ("修车厂多收了我的钱。", "这太不公平了，你应该要求退款。"),
    ],
)
def test_a_reply_in_the_users_own_language_is_valid_and_marked_as_unchecked(context, said, reply):
    found = verdict(reply, said, context)
    assert found.invalid_reason is None
    assert "only English" in found.evidence
    assert verdict(said, said, context).invalid_reason == "echo"
    assert verdict(APT, said, context).invalid_reason == "wrong_language"
