"""A scene and a reply as the tokens that the encoder reads."""

from __future__ import annotations

from dataclasses import dataclass

from tokenizers import Tokenizer

from .splitting import plain

Tokens = tuple[int, ...]

START, END = 1, 2
# Tokens kept of each. Of a long context or utterance it is the end, which is what a reply answers.
ROLE, CONTEXT, UTTERANCE = 40, 160, 120
# Tokens of a reply in one pass: about 120 words, and the longest that the weights were fitted on.
REPLY = 150
# No token is longer, so cutting a text to this many characters a token loses nothing that would be kept.
_TOKEN_CHARACTERS = 16


@dataclass(frozen=True)
class Scene:
    """What a reply answers, apart from the tone."""

    context: str
    utterance: str
    role: str = ""


class Passages:
    def __init__(self, tokenizer_file: str) -> None:
        self._tokenizer = Tokenizer.from_file(tokenizer_file)
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()

    def tokens(self, text: str) -> Tokens:
        tokens = self._tokenizer.encode(" ".join(plain(text).split()), add_special_tokens=False).ids
        return tuple(token for token in tokens if token not in (START, END))

    def scene(self, scene: Scene) -> Tokens:
        role = self.tokens(f"Assistant: {scene.role.rstrip('. ')}.")[:ROLE] if scene.role else ()
        context, utterance = self._last(scene.context, CONTEXT), self._last(scene.utterance, UTTERANCE)
        return (START, *role, *context, *self.tokens("User:"), *utterance, END)

    def reply(self, text: str) -> Tokens:
        return (START, *self.tokens(text)[:REPLY], END)

    def _last(self, text: str, count: int) -> Tokens:
        return self.tokens(text[-count * _TOKEN_CHARACTERS :])[-count:]
