"""What raw generation leaves around a reply: the prompt, reasoning, special tokens and markup."""

from __future__ import annotations

from aeq_bench_dataset.instance import Instance

from .markup import without_markup
from .next_turns import without_next_turns
from .prompt import without_prompt
from .reasoning import without_reasoning
from .special_tokens import without_tokens
from .tool_calls import without_tool_calls


def cleaned(raw: str, instance: Instance) -> tuple[str, tuple[str, ...]]:
    """The words that the model addressed to the user, and a flag for each thing that was removed."""
    # In this order: a prompt may describe the markers of reasoning, and tokens are what marks both.
    generated = without_prompt(raw, instance)
    answer = without_reasoning(generated)
    turn = without_next_turns(answer)
    # Some families mark a tool call with a special token, which must not go before the call does.
    addressed = without_tool_calls(turn)
    written = without_tokens(addressed)
    words = without_markup(written)
    removed = {
        "prompt_removed": generated != raw or turn != answer,
        "reasoning_removed": answer != generated,
        "tokens_removed": written != addressed,
        "markup_removed": addressed != turn or words != written,
    }
    flags = tuple(flag for flag, done in removed.items() if done)
    return (words.strip() if flags else raw), flags
