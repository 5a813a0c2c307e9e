"""A system that is an audio chat model, behind a server or a socket or in this process."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from aeq_bench_dataset.errors import InputError, listing
from aeq_bench_dataset.files.audio import SPEECH_RATE, Clip
from aeq_bench_dataset.history import EarlierTurn
from aeq_bench_dataset.instance import Instance

from ..backends import connect, sockets
from ..backends.faults import tool_called
from ..backends.model_list import weights_in
from ..backends.protocol import Answer, ChatModel, Connection, Failure, Message, Request
from ..replies import Reply
from ..replies.cleaning.tool_calls import ends_in_tool_call
from ..runtime.english import counted
from ..runtime.measures import Measures
from .protocol import Answered, Sampling, Turn


class ChatSystem:
    def __init__(self, spec: str, connection: Connection, sampling: Sampling, speak: bool | None) -> None:
        self._kind = spec.partition(":")[0]
        self._model = (sockets.connect if self._kind in sockets.KINDS else connect)(spec, connection)
        if self._model.hears is False:
            raise InputError(
                f"{self._model.name} cannot hear audio; test it as `--model cascade --chat SPEC`"
            )
        self._sampling = sampling
        self._speak = self._model.speaks if speak is None else speak
        self._voice = connection.voice if self._speak else None

    def settings(self) -> dict[str, Any]:
        return {
            "model": self._model.name,
            "speak": self._speak,
            "voice": self._voice,
            **identity(self._model),
        }

    def check(self, instances: Sequence[Instance]) -> None:
        if unwritten := [
            f"{instance.id}: turn {number} ({earlier.role})"
            for instance in instances
            for number, earlier in enumerate(instance.history, 1)
            if not earlier.content and not self._plays(earlier.role)
        ]:
            raise listing(
                f"{self._model.name} takes these turns only as text; give each its content", unwritten
            )

    def reply(self, turns: Iterable[Turn]) -> Iterator[tuple[int, Answered | Failure]]:
        cut = 0
        for position, answer in self._model.answer(map(self._request, turns)):
            if isinstance(outcome := usable(answer), Failure):
                yield position, outcome
                continue
            cut += outcome.cut_short
            measures = Measures(outcome.latency, outcome.usage, self._model.concurrency)
            yield position, Answered(Reply(outcome.text, outcome.audio), measures)
        if cut:
            limit = "the time limit" if self._kind == "live" else f"--max-tokens {self._sampling.max_tokens}"
            warnings.warn(f"{limit} cut {counted(cut, 'reply', 'replies')} short", stacklevel=2)

    def _plays(self, role: str) -> bool:
        return role == "user" and self._model.hears_history

    def _request(self, turn: Turn) -> Request:
        """The context leads the user's recording; a socket's turn is audio alone, so there it ends the prompt."""
        sampling, on_socket = self._sampling, self._kind in sockets.KINDS
        context = (f"Context: {turn.context}\n",) if turn.context else ()
        earlier = [
            Message(one.role, (one.audio if one.audio and self._plays(one.role) else one.content,))  # type: ignore[arg-type]
            for one in turn.history
        ]
        user = Message("user", (*(() if on_socket else context), Clip.from_array(turn.samples, SPEECH_RATE)))
        if on_socket:
            messages = (*_conversation([sampling.prompt, *context], earlier), user)
        else:
            messages = _conversation([sampling.prompt], [*earlier, user])
        return Request(messages, sampling.temperature, turn.seed, sampling.max_tokens, self._speak)


def identity(model: ChatModel) -> dict[str, Any]:
    """The settings of a run that tell its model from another of that name."""
    weights = weights_in(model.self_report() or {})
    return {"revision": model.revision, **model.own_settings, **({"weights": weights} if weights else {})}


def in_writing(
    prompt: str, context: str, tone: str | None, history: Sequence[EarlierTurn], words: str
) -> tuple[Message, ...]:
    """For a model that cannot hear. The user's turn is the words alone: a small model repeats all else there."""
    briefing = (prompt, context and f"Context: {context}", tone and f"The user sounds {tone}.")
    earlier = [Message(one.role, (one.content,)) for one in history]  # type: ignore[arg-type]
    return _conversation(["\n".join(filter(None, briefing))], [*earlier, Message("user", (words,))])


def _conversation(instructions: Sequence[str], turns: Sequence[Message]) -> tuple[Message, ...]:
    """One system message first, then roles that alternate, since chat templates refuse anything else."""
    told = (*filter(None, instructions), *(part for m in turns if m.role == "system" for part in m.parts))
    runs = groupby((m for m in turns if m.role != "system"), lambda message: message.role)
    joined = tuple(Message(role, tuple(part for m in run for part in m.parts)) for role, run in runs)
    return (Message("system", told), *joined) if told else joined


def usable(answer: Answer | Failure) -> Answer | Failure:
    """A model that never got to its reply has not given an empty one."""
    if isinstance(answer, Failure):
        return answer
    if ends_in_tool_call(answer.text):
        return Failure(tool_called(None).reason)
    if answer.text or answer.audio:
        return answer
    remedy = "turn thinking off with --extra-body"
    if answer.cut_short:
        return Failure(f"it used up --max-tokens before any reply; raise that, or {remedy}")
    if answer.only_reasoning:
        return Failure(f"its whole answer is in reasoning_content; check the server's parser, or {remedy}")
    return answer
