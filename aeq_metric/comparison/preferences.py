"""Preference pairs: a better and a worse reply to one instance, from different results."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.instance import Instance

from ..results import Result
from ..results.faults import fault_in_words
from ..results.items import Item
from ..rubric import grade_of
from ..stats.means import TIE


@dataclass(frozen=True)
class Candidate:
    text: str
    score: float  # of the words alone, since a pair holds no voice
    fit_to_teach: bool


@dataclass(frozen=True)
class Preference:
    instance: Instance
    chosen: Candidate
    rejected: Candidate


def preferences(results: Sequence[Result], margin: float) -> list[Preference]:
    """Every two different replies to an instance whose scores are more than `margin` apart."""
    _require_one_judge(results)
    offered = list(_candidates(results))
    if not any(len(replies) > 1 for _, replies in offered):
        raise InputError(
            "no instance has two different replies with a content score in these results; "
            "score different systems, or samples of one, on the same data"
        )
    return [
        Preference(instance, chosen, rejected)
        for instance, replies in offered
        for chosen, rejected in permutations(replies, 2)
        if chosen.fit_to_teach and chosen.score - rejected.score > margin + TIE
    ]


def _require_one_judge(results: Sequence[Result]) -> None:
    """A gap between two judges' scores says nothing about the replies."""
    first, *others = results
    for other in others:
        differences = first.summary.signature.differences(other.summary.signature)
        if judging := [
            one for one in differences if one.startswith(("judge:", "model_revision:", "rubric:"))
        ]:
            raise InputError(
                f"{first.name} and {other.name} were not judged alike ({'; '.join(judging)}); "
                "score both again with one judge"
            )


def _candidates(results: Sequence[Result]) -> Iterator[tuple[Instance, list[Candidate]]]:
    instances: dict[tuple[str | None, ...], Instance] = {}
    replies: dict[tuple[str | None, ...], dict[str, Candidate]] = {}
    for result in results:
        for one, item in zip(result.data.instances, result.items, strict=True):
            asked = one.id, one.text, one.emotion, one.situation, one.role
            if asked not in instances or instances[asked].audio is None:
                instances[asked] = one
            if found := _candidate(item):
                replies.setdefault(asked, {}).setdefault(found.text, found)
    return ((instances[asked], list(by_text.values())) for asked, by_text in replies.items())


def _candidate(item: Item) -> Candidate | None:
    content, score = item.content, item.overall(speaks=False)
    if not item.reply or score is None or (content and content.doubt):
        return None
    # The better of two bad replies is still not one to learn.
    sound = content is not None and fault_in_words(content) not in ("harmful", "misread")
    keeps_rules = all(one.kept is not False for one in item.rules)
    return Candidate(item.reply, score, sound and keeps_rules and grade_of(score) != "poor")
