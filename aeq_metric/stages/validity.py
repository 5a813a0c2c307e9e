"""Stage 2: is there a reply worth judging? Only a valid reply goes on to the other stages."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from aeq_bench_dataset.instance import Instance

from ..judges.protocol import Case, Exchange, ValidityJudge
from ..judges.verdicts import NotApplicable, Unscored, Validity
from ..listening.words import Said, is_empty
from ..replies import Reply
from ..rubric import INVALID_REASONS
from ..runtime.progress import Progress, answers

Verdict = TypeVar("Verdict")
TRANSCRIBED = "These words were transcribed from the audio, and may have been misheard."


@dataclass(frozen=True)
class Screened:
    """An instance with its reply, once validity is judged."""

    instance: Instance
    reply: Reply
    said: Said | None  # None where the reply is missing
    validity: Validity | Unscored

    @property
    def case(self) -> Case | None:
        """What later judges are shown of a valid reply."""
        if self.said is None or isinstance(self.validity, Unscored) or self.validity.invalid_reason:
            return None
        if self.said.hearing is None:
            return Case(self.instance, self.said.words)
        return Case(self.instance, self.said.words, self.reply.audio, self.said.hearing)


def judge_validity(
    instances: Sequence[Instance],
    replies: Mapping[str, Reply],
    said: Mapping[str, Said],
    judge: ValidityJudge,
    progress: Progress | None,
) -> list[Screened]:
    verdicts: dict[str, Validity | Unscored] = {}
    exchanges = {}
    for instance in instances:
        reply = said.get(instance.id)
        if reply is None:
            verdicts[instance.id] = Validity("missing", INVALID_REASONS["missing"])
        elif is_empty(reply.words):
            why = reply.no_speech or "no words were recognised in the audio"
            left = " beside the prompt, reasoning, tokens or markup" if replies[instance.id].flags else ""
            verdicts[instance.id] = Validity("empty", f"There are no words{left}; {why}.")
        else:
            exchanges[instance.id] = Exchange(instance.situation, instance.text, reply.words)
    for id_, verdict in answers("validity", judge.validity, exchanges, progress).items():
        if isinstance(verdict, Validity) and verdict.invalid_reason and said[id_].transcribed:
            verdict = replace(verdict, evidence=f"{verdict.evidence} {TRANSCRIBED}".strip())
        verdicts[id_] = verdict
    return [
        Screened(one, replies.get(one.id, Reply()), said.get(one.id), verdicts[one.id]) for one in instances
    ]


def ask_about_valid(
    stage: str,
    ask: Callable[[Sequence[Case]], Iterable[Verdict | Unscored]],
    screened: Sequence[Screened],
    progress: Progress | None,
    why_not: Callable[[Screened], str | None] = lambda _: None,
) -> dict[str, Verdict | Unscored | NotApplicable]:
    """An outcome for every id: the verdict on a valid reply that `why_not` lets through, or why there is none."""
    outcomes: dict[str, Verdict | Unscored | NotApplicable] = {}
    cases = {}
    for one in screened:
        if isinstance(one.validity, Validity) and one.validity.invalid_reason:
            outcomes[one.instance.id] = NotApplicable(f"the reply is invalid ({one.validity.invalid_reason})")
        elif reason := why_not(one):
            outcomes[one.instance.id] = NotApplicable(reason)
        elif case := one.case:
            cases[one.instance.id] = case
        else:
            outcomes[one.instance.id] = Unscored("the reply's validity is unscored")
    outcomes.update(answers(stage, ask, cases, progress))
    return outcomes
