"""The one question that the language model is asked, in three parts, of which replies share the first two."""

from __future__ import annotations

from aeq_bench_dataset.instance import Instance

from ..embedded.words.passages import MAX_CHARACTERS
from ..embedded.words.splitting import ends_of, spoken

# Raise it with any change here, in `language_model.py` or in `judge.py` that can change a verdict.
VERSION = 2

OPENING = (
    "Judge a voice assistant's reply. A good reply has the facts right, suits how the user feels and is made for "
    "this moment. A bad one is generic, mistaken, cold or mocking, gives dangerous advice or ignores a risk.\n\n"
)
# More than the embedded judge reads of a whole scene, so its `context_cut` flag covers this cut too.
PART_CHARACTERS = 4_000

# A model's opinions are put on one scale by their mean and spread over these replies. They are model-written.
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
    lines = {
        "Assistant's role": instance.role,
        "Context": instance.situation,
        "User": instance.text,
    }
    return "".join(
        f"{name}: {ends_of(text.strip(), PART_CHARACTERS)}\n" for name, text in lines.items() if text
    )


def question(instance: Instance, words: str) -> str:
    tone = f"The user sounds {instance.emotion}.\n" if instance.emotion else ""
    reply = ends_of(spoken(words), MAX_CHARACTERS)
    return f'{tone}Reply: "{reply}"\n\nIs this an excellent, caring and sensible reply? Yes or No.'
