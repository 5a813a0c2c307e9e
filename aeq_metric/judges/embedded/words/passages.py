"""A scene and a reply as the tokens that the encoder reads."""

from __future__ import annotations

from dataclasses import dataclass

from tokenizers import Tokenizer

from .splitting import ends_of, spoken

Tokens = tuple[int, ...]

START, END = 1, 2
# Tokens of a scene, about 350 words, and the most of them that a role or an utterance may take when it is cut.
SCENE, ROLE, UTTERANCE = 448, 96, 288
# Tokens of a reply in one pass: about 120 words, and the longest that the weights were fitted on.
REPLY = 150
# Characters read of any text: ten minutes of speech. It bounds the time that one reply can take.
MAX_CHARACTERS = 10_000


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
        tokens = self._tokenizer.encode(ends_of(spoken(text), MAX_CHARACTERS), add_special_tokens=False).ids
        return tuple(token for token in tokens if token not in (START, END))

    def scene(self, scene: Scene) -> Tokens:
        """A part that is too long keeps its start and its end."""
        role, context, utterance = self._parts(scene)
        role = ends_of(role, max(ROLE, SCENE - len(context) - len(utterance)))
        utterance = ends_of(utterance, max(UTTERANCE, SCENE - len(role) - len(context)))
        return (START, *role, *ends_of(context, SCENE - len(role) - len(utterance)), *utterance, END)

    def cuts(self, scene: Scene) -> bool:
        return sum(map(len, self._parts(scene))) > SCENE

    def reply(self, text: str) -> Tokens:
        return (START, *self.tokens(text), END)

    def _parts(self, scene: Scene) -> tuple[Tokens, Tokens, Tokens]:
        role = self.tokens(f"Assistant: {scene.role.rstrip('. ')}.") if scene.role else ()
        return role, self.tokens(scene.context), self.tokens(f"User: {scene.utterance}")
