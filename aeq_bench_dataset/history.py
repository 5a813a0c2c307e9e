"""The turns of a conversation that came before the utterance, and the forms in which people write them."""

from __future__ import annotations

import base64
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .errors import InputError
from .files.audio import Clip
from .files.columns import as_list, as_text, is_blank

_ROLES = {
    **dict.fromkeys(("user", "human", "caller", "customer"), "user"),
    **dict.fromkeys(("assistant", "agent", "bot", "model"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
}
_SPEAKER = re.compile(rf"^[ \t]*({'|'.join(_ROLES)})[ \t]*:", re.IGNORECASE | re.MULTILINE)
_FORM = '{"role": "user" or "assistant", "content": "…"}'
UNTRANSCRIBED = "(speech, no transcript)"


@dataclass(frozen=True)
class EarlierTurn:
    """`role` is "user", "assistant" or "system"; one that is only spoken has no `content`."""

    role: str
    content: str = ""
    audio: Clip | None = None

    def __str__(self) -> str:
        return f"{self.role.title()}: {self.content or UNTRANSCRIBED}"


def history_in(cell: Any, folder: Path, what: str = "history") -> tuple[EarlierTurn, ...]:
    """From a list of chat messages, that list as text, or lines such as `User: Hello`."""
    if is_blank(cell):
        return ()
    if isinstance(turns := as_list(cell), str):
        turns = _labelled(turns.strip(), what)
    if not isinstance(turns, (list, tuple)):
        raise InputError(f"the {what} is a {type(turns).__name__}, not a list of turns like {_FORM}")
    history = []
    for number, turn in enumerate(turns, 1):
        try:
            history.append(_message(turn, folder))
        except InputError as error:
            raise InputError(f"turn {number} of the {what}: {error}") from error
    return tuple(history)


def _labelled(text: str, what: str) -> list[dict[str, str]]:
    if not _SPEAKER.match(text):
        raise InputError(
            f"the {what} {text[:40]!r} is neither a JSON list of turns like {_FORM} "
            'nor lines that start with "User:" or "Assistant:"'
        )
    _, *parts = _SPEAKER.split(text)
    return [{"role": role, "content": said} for role, said in zip(parts[::2], parts[1::2], strict=True)]


def _message(turn: Any, folder: Path) -> EarlierTurn:
    if not isinstance(turn, Mapping):
        raise InputError(f"found {turn!r:.40}, not {_FORM}")
    role = as_text(turn.get("role"), "role")
    if role.lower() not in _ROLES:
        found = f"the role is {role!r}" if role else "it has no role"
        raise InputError(f"{found}; use user, assistant or system")
    content = turn.get("content", turn.get("text"))
    texts, recordings = _parts(content) if isinstance(content, list) else ([content], [])
    clips = [clip for cell in (turn.get("audio"), *recordings) if (clip := Clip.in_cell(cell, folder))]
    if len(clips) > 1:
        raise InputError("it has several recordings; give each a turn of its own")
    text = " ".join(filter(None, (as_text(one, "content") for one in texts)))
    if not text and not clips:
        raise InputError("it has neither content nor audio")
    return EarlierTurn(_ROLES[role.lower()], text, clips[0] if clips else None)


def _parts(content: list[Any]) -> tuple[list[Any], list[Any]]:
    """The texts and recordings of content in parts, as OpenAI's API and transformers' templates take it."""
    texts, recordings = [], []
    for part in content:
        match part:
            case {"type": "text", "text": text}:
                texts.append(text)
            case {"type": "audio"} if audio := part.get("audio") or part.get("path"):
                recordings.append(audio)
            case {"type": "input_audio", "input_audio": {"data": str(data)}}:
                try:
                    recordings.append(base64.b64decode(data))
                except ValueError as error:
                    raise InputError("its input_audio is not base64") from error
            case _:
                raise InputError(f"the part {part!r:.60} of its content is neither text nor audio")
    return texts, recordings
