"""The turns that a model with no stop token makes up after its reply, under plain labels."""

from __future__ import annotations

import re

_USER = "(?:Human|User|Customer|Caller|HUMAN|USER)"
_ON_ITS_LINE = rf"\n[ \t]*(?:#+ ?|[*\[<]{{1,2}})?(?i:{_USER})(?:[*\]>]{{0,2}} ?[:：]|[\]>]|[ \t]*(?=\n|\Z))"
_AFTER_A_SENTENCE = rf"(?<=[.!?…]) *(?:#+ ?)?{_USER}:"
_LOGIN = r".{0,80}\s(?i:password):"
_NEXT_TURN = re.compile(rf"(?:{_ON_ITS_LINE}|{_AFTER_A_SENTENCE}|\n#+ ?Instruction:)(?!{_LOGIN})")
# A script that the reply itself suggests: a colon, and then only lines with a speaker.
_SCRIPT = re.compile(r":[ \t]*(?:\n+[ \t*]*\w+(?: \w+)?\**:.*)*\s*\Z")


def without_next_turns(text: str) -> str:
    found = _NEXT_TURN.search(text)
    reply = text[: found.start()] if found else ""
    return reply if reply.strip() and not _SCRIPT.search(reply[-2000:]) else text
