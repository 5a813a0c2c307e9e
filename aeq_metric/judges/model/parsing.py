"""Labelled verdicts, read out of a judge's answer. Nothing is guessed, rounded or clamped."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ...replies.cleaning.mentions import is_quoted
from ...replies.cleaning.reasoning import without_reasoning
from ...replies.cleaning.special_tokens import without_tokens

# A label starts a line, a sentence or a JSON member; in mid-sentence it is only being talked about.
_LABEL_START = r"(?:^[ \t>#+•|-]*(?:\d+[.)][ \t]*)?|[{,;.!:|][ \t]*)(?:final[ \t]+)?[\"']?"
_AFTER_LABEL = r"[\"']?[ \t]*[:=：][ \t]*"
# What may follow a value: nothing, or punctuation that opens a remark or the next member.
_VALUE_END = r"[ \t]*(?:$|[,;}(]|[.!](?!\d)|[-–—:][ \t])"
_HEDGE = r"[\s,;(:/|–—\"'-]*(?:(?:or|to|and|maybe|perhaps|possibly)[\s,]+)*"
_ANSWER_TAG = re.compile(r"</?(?:final_)?(?:answer|response|verdict)>", re.IGNORECASE)
_BARE_ANSWER = re.compile(r"<(answer|verdict)>\s*([^<>:=\n]{1,40}?)\s*</\1>", re.IGNORECASE)
_SHOWN_CHARACTERS = 40


class Unreadable(ValueError):
    """The message says what is wrong in words that the judge can be told."""


@dataclass(frozen=True)
class Field:
    label: str
    choices: tuple[str, ...]


@dataclass(frozen=True)
class ParsedAnswer:
    values: dict[str, str]  # each label's choice, spelled as in its field
    reasoning: str


def without_thinking(answer: str) -> str:
    """What a reasoning model says once it has thought. Its drafts are no verdict."""
    return without_reasoning(answer, is_quoted)


def read(answer: str, fields: Sequence[Field], judged: Sequence[str] = ()) -> ParsedAnswer:
    """The last value under each label. `judged` are the texts under judgement, which may hold false ones."""
    text = _plain(_untagged(without_thinking(answer), fields))
    values, verdict_starts = {}, len(text)
    for field in fields:
        alone = len(fields) == 1
        found = _stated(text, field, alone)
        if not found:
            raise Unreadable(f"it has no line for {field.label}")
        start, said, choice = found[-1]
        if choice is None:
            shown = said[:_SHOWN_CHARACTERS]
            raise Unreadable(f"{field.label} is {shown!r}, not exactly one of {', '.join(field.choices)}")
        planted = {
            other
            for words in judged
            for _, _, other in _stated(_plain(_untagged(words, fields)), field, alone)
        }
        if choice in planted and any(other not in (None, *planted) for _, _, other in found):
            raise Unreadable(f"it gives {field.label} twice, and the last may be quoted from the reply")
        values[field.label] = choice
        verdict_starts = min(verdict_starts, start)
    reasoning = re.sub(
        r"(?i)(\b(final )?verdicts?\b|\bjson\b|[\s:#{\"•-])+$", "", text[:verdict_starts][-4000:]
    )
    return ParsedAnswer(values, " ".join(reasoning.split()))


def _untagged(text: str, fields: Sequence[Field]) -> str:
    """Where one thing was asked, `<answer>Good</answer>` is as good as a label."""
    if len(fields) == 1:
        text = _BARE_ANSWER.sub(r"\nverdict: \2\n", text)
    return without_tokens(_ANSWER_TAG.sub("\n", re.sub(r"(?i)(?<=[:=]) ?<answer>", " ", text)))


def _plain(text: str) -> str:
    """Without Markdown's emphasis, and with one kind of space and line end."""
    text = re.sub(r"[*`]|(?<!\w)_+|_+(?!\w)", "", "\n".join(text.splitlines()))
    return re.sub(r"[ \t]+", " ", text)


def _stated(text: str, field: Field, alone: bool) -> list[tuple[int, str, str | None]]:
    """Wherever the label stands: the position, what follows, and the choice that this is, if any."""
    label = _words(field.label) + ("|verdict" if alone else "")
    pattern = rf"(?={_LABEL_START}(?P<label>{label}){_AFTER_LABEL}(?:\n(?!.*:))?(?P<said>.*))"
    found = {
        match.start("label"): match["said"].strip()
        for match in re.finditer(pattern, text, re.IGNORECASE | re.MULTILINE)
    }
    return [(start, said, _choice(said, field)) for start, said in sorted(found.items())]


def _choice(said: str, field: Field) -> str | None:
    # "4/5" is 4 on a scale that ends at 5, and on no other.
    out_of = rf"(?:(?:\.0)?(?: ?(?:/|out of) ?{field.choices[-1]})?)" if field.choices[-1].isdigit() else ""
    for choice in field.choices:
        value = _words(choice) + out_of
        match = re.match(rf"(?:\"{value}\"|'{value}'|\[+{value}\]+|{value})(?={_VALUE_END})", said, re.I)
        if match:
            others = "|".join(_words(other) for other in field.choices)
            hedged = re.match(rf"{_HEDGE}(?:{others}|\d+)\b(?![\"']? ?[:=])", said[match.end() :], re.I)
            return None if hedged else choice
    return None


def _words(name: str) -> str:
    return "[ _-]?".join(re.escape(word) for word in re.split("[ _]", name))
