"""All that a system under test is given. An id, a file name or a transcript would give the tone away."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from aeq_bench_dataset.files.audio import Samples
    from aeq_bench_dataset.history import EarlierTurn
    from aeq_bench_dataset.instance import Instance

    from ..backends.protocol import Failure
    from ..replies import Reply
    from ..runtime.measures import Measures

# It says nothing of tone or feeling: whether a system attends to them unasked is what is measured.
DEFAULT_PROMPT = (
    "You are a voice assistant. Reply to what the user says, briefly, as you would in conversation."
)


def context_of(instance: Instance) -> str:
    """Led by the assistant's role, where there is one."""
    role = f"The assistant's role: {instance.role}\n" if instance.role else ""
    return (role + instance.context).strip()


@dataclass(frozen=True)
class Turn:
    context: str
    samples: Samples  # mono, at `audio.SPEECH_RATE`
    seed: int
    history: tuple[EarlierTurn, ...] = ()


@dataclass(frozen=True)
class Answered:
    reply: Reply
    measures: Measures


@dataclass(frozen=True)
class Sampling:
    prompt: str = DEFAULT_PROMPT
    temperature: float | None = 0.0  # None: the service's own
    seed: int = 0
    max_tokens: int = 512


class System(Protocol):
    def settings(self) -> dict[str, Any]:
        """What tells this system from another, starting with `model`. It is saved, so it holds no secret."""

    def check(self, instances: Sequence[Instance]) -> None:
        """Before any is played: raise `InputError` for those that it cannot be given."""

    def reply(self, turns: Iterable[Turn]) -> Iterator[tuple[int, Answered | Failure]]:
        """Each turn's position and outcome, as they finish."""
