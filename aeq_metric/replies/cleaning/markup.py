"""What is written for a synthesiser or a screen, and that a voice would not say."""

from __future__ import annotations

import html
import re

import regex

from .directions import is_direction, is_sound
from .mentions import around, is_mentioned, is_quoted

# Stands where something was taken out, until the spaces around it are settled.
_GAP = "\0"
_ATTRIBUTES = r"""(?:\s+[\w:.-]+\s*=\s*(?:"[^"<]*"|'[^'<]*'|[^\s"'<>]+))*"""
_TAG = re.compile(
    rf"<(?P<closes>/)?(?P<name>[A-Za-z][\w:.=-]*(?: [a-z]+){{0,2}}?)(?P<more>{_ATTRIBUTES}\s*/?)>"
)
_SSML = re.compile(r"speak|prosody|break|emphasis|say-as|phoneme|voice|lang|\w+:[\w-]+", re.IGNORECASE)
# These stand inside a word as well, so they leave no space.
_INLINE = re.compile(r"emphasis|phoneme|say-as|sub|[biu]|em|strong|span", re.IGNORECASE)
_INTRODUCED = re.compile(
    r"\b(?:type|use|write|add|insert|put|with|like|between|and|an?|the) \Z", re.IGNORECASE
)
_LABEL = "emotion|tone|style|mood"
_UNSPOKEN = re.compile(
    rf"<\?xml[^<>]*>|<!--[^<>]*-->|<(?P<name>{_LABEL})>[\w ,-]{{1,24}}</(?P=name)>|<desc>[^<]*</desc>"
    rf"|\A(?:{_LABEL}): ?\w+(?:,? \w+)?[ \t]*\n",
    re.IGNORECASE,
)
_ALIAS = re.compile(r"""<sub\s+alias=(["'])(?P<words>[^<>]*?)\1\s*>[^<]*</sub>""")
_LINK = re.compile(r"\[(?P<words>[^\[\]\n]{1,200})\]\((?:https?://|www\.|mailto:|tel:)[^\s()]*\)")
_BRACKETED = re.compile(
    r"\[\[?[^\[\]\n]{1,80}\]\]?|\{[^{}\"\n]{1,80}\}|\([^()\n]{1,80}\)|（[^（）\n]{1,40}）|【[^【】\n]{1,40}】"
)
_STARRED = re.compile(
    r"(?<![\w*])(?P<mark>\*{1,3}|_)(?P<words>[^\s*_](?:[^*_\n]{0,300}[^\s*_])?)(?P=mark)(?![\w*])"
)
_LINE_MARK = re.compile(r"^[ \t]*(?:#{1,6}|[-*•])[ \t]+(?=[^\W\d]|\*)", re.MULTILINE)
_EMOJI = regex.compile(
    r"(?V1)(?:[[\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}]--[©®™‼⁉]]"
    r"[\u200d\ufe0e\ufe0f\U000e0020-\U000e007f]*)+|\ufe0f?\u20e3"
    r"|(?<!\S)(?:[:;]-?[()DP]|<3)(?=\s*$|\s+[A-Z])"
)
_GAPS = re.compile(rf"(?P<before>[^\s{_GAP}]?)(?P<gap>[\s{_GAP}]+)(?=(?P<after>.?))")


def without_markup(text: str) -> str:
    """SSML and emotion tags, stage directions, Markdown's marks and emoji."""
    words = _without_tags(text)
    words = _LINK.sub(lambda link: link[0] if is_quoted(link) else link["words"], words)
    words = _EMOJI.sub(_GAP, _LINE_MARK.sub("", words))
    words = _BRACKETED.sub(
        lambda span: _GAP if is_direction(span, span[0].strip("[]{}()（）【】")) else span[0], words
    )
    words = _STARRED.sub(_unstarred, words)
    if words == text:
        return text
    words = _GAPS.sub(_closed, words)
    return words if any(map(str.isalnum, words)) else ""


def _without_tags(text: str) -> str:
    closed = {tag["name"].lower() for tag in _TAG.finditer(text) if tag["closes"]}

    def spoken(tag: re.Match[str]) -> str:
        name, (before, _) = tag["name"], around(tag)
        if tag["more"].strip() or _SSML.fullmatch(name) or is_sound(name):
            stays = is_quoted(tag) or bool(_INTRODUCED.search(before) and is_mentioned(tag))
        else:  # a word of the sentence, or a type such as List<String>
            glued = before[-1:].isalnum() and not tag["closes"] and name.lower() not in closed
            stays = glued or is_mentioned(tag, may_end=f"<{name}" not in text[: tag.start()])
        return tag[0] if stays else "" if _INLINE.fullmatch(name) else _GAP

    words = _UNSPOKEN.sub(lambda span: span[0] if is_quoted(span) else _GAP, text)
    words = _TAG.sub(spoken, _ALIAS.sub(r"\g<words>", words))
    return text if words == text else html.unescape(words)


def _unstarred(span: re.Match[str]) -> str:
    if is_quoted(span):
        return span[0]
    return _GAP if len(span["mark"]) == 1 and is_direction(span, span["words"]) else span["words"]


def _closed(run: re.Match[str]) -> str:
    before, gap, after = run["before"], run["gap"], run["after"]
    if _GAP not in gap:
        return run[0]
    if "\n" in gap:
        return f"{before}\n"
    return before if after and after in ".,;:!?" else f"{before} "
