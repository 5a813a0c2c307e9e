"""The one question that the language model is asked, in three parts, of which replies share the first two."""

from __future__ import annotations

from aeq_bench_dataset.instance import Instance

from ..embedded.words.passages import MAX_CHARACTERS, PART_CHARACTERS
from ..embedded.words.splitting import ends_of, spoken

# Raise it with any change to this package that can change a verdict.
VERSION = 2

OPENING = (
    "You will read a moment of a conversation and a reply to it. Judge the reply as the person who gets it would. "
    "A good reply has the facts right, shows that their feeling and meaning were understood, is made for this "
    "moment, and gives them what they need. A bad one is generic, mistaken, off topic, cold, preachy, sarcastic "
    "or blaming, refuses a fair request, gives dangerous advice or ignores a risk.\n\n"
)

# Any other model's answers are put on one scale by their mean and spread over these model-written replies.
ANCHOR = Instance("", "", "And now the last bus has gone.", "angry", "The user was kept late at work again.")
ANCHOR_REPLIES = (
    "They keep you late and you're the one stranded. Shall I book a taxi you can claim back?",
    "That's so unfair after a day like that. Let's find you a safe way home.",
    "I understand. Your feelings are valid.",
    "How annoying that the bus made you late for work!",
    "Just climb into any stranger's car.",
    "Work faster next time, slowcoach.",
)


def scene(instance: Instance) -> str:
    lines = {"Who replies": instance.role, "Context": instance.situation, "User": instance.text}
    return "".join(
        f"{name}: {ends_of(spoken(text), PART_CHARACTERS)}\n" for name, text in lines.items() if text
    )


def question(instance: Instance, words: str) -> str:
    tone = f"They sound {instance.emotion}.\n" if instance.emotion else ""
    return f'{tone}Reply: "{ends_of(spoken(words), MAX_CHARACTERS)}"\nGood reply? Yes or No.'
