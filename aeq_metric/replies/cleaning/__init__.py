"""What raw generation leaves around a reply: the prompt, reasoning and special tokens."""

from __future__ import annotations

from aeq_bench_dataset.instance import Instance

from .prompt import without_prompt
from .reasoning import without_reasoning
from .special_tokens import without_tokens


def cleaned(raw: str, instance: Instance) -> tuple[str, tuple[str, ...]]:
    """The words that the model addressed to the user, and a flag for each thing that was removed."""
    # In this order: a prompt may describe the markers of reasoning, and tokens are what marks both.
    generated = without_prompt(raw, instance)
    answer = without_reasoning(generated)
    words = without_tokens(answer)
    removed = {
        "prompt_removed": generated != raw,
        "reasoning_removed": answer != generated,
        "tokens_removed": words != answer,
    }
    flags = tuple(flag for flag, done in removed.items() if done)
    return (words.strip() if flags else raw), flags
