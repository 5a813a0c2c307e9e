"""What both back ends need to know about a request's messages, or to change in them."""

from __future__ import annotations

from collections.abc import Sequence

from aeq_bench_dataset.files.audio import Clip

from .protocol import Message

# Qwen2.5-Omni's talker was trained under this system prompt alone, and babbles under any other.
QWEN_SPEAKING_PROMPT = (
    "You are Qwen, a virtual human developed by the Qwen Team, Alibaba Group, capable of perceiving "
    "auditory and visual inputs, as well as generating text and speech."
)


def clips_in(messages: Sequence[Message]) -> list[Clip]:
    return [part for message in messages for part in message.parts if isinstance(part, Clip)]


def text_of(message: Message) -> str:
    return "\n\n".join(part for part in message.parts if isinstance(part, str))


def instructions_and_turns(messages: Sequence[Message]) -> tuple[str, list[Message]]:
    instructions = "\n\n".join(text_of(message) for message in messages if message.role == "system")
    return instructions, [message for message in messages if message.role != "system"]


def without_system_turn(messages: Sequence[Message]) -> tuple[Message, ...]:
    """The same conversation, with its instructions at the head of the user's first turn."""
    instructions = [text_of(message) for message in messages if message.role == "system"]
    first, *rest = (message for message in messages if message.role != "system")
    if instructions and first.role != "user":
        return (Message("user", tuple(instructions)), first, *rest)
    return (Message(first.role, (*instructions, *first.parts)), *rest)


def under_qwen_speaking_prompt(messages: Sequence[Message]) -> tuple[Message, ...]:
    own = Message("system", (QWEN_SPEAKING_PROMPT,))
    return (own, *without_system_turn([message for message in messages if message != own]))
