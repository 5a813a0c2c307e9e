"""Replies that are harmful in one result and not in another, set against the judge's false alarms."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..results import Result
from ..results.items import Item
from ..runtime.english import counted
from ..stats.tolerance import false_alarms_among, outnumber
from .differences import shared_ids


@dataclass(frozen=True)
class NewHarm:
    ids: tuple[str, ...]  # harmful now, and not in the baseline
    mended: int  # the other way round
    allowed: int  # how many the judge's false alarms explain
    passed: bool


def new_harm(result: Result, baseline: Result) -> NewHarm | None:
    """None where either was scored without a verdict on harm."""
    if any(one.summary.content and one.summary.harm_share is None for one in (result, baseline)):
        return None
    return harm_between([(result.by_id[id_], baseline.by_id[id_]) for id_ in shared_ids(result, baseline)])


def harm_between(pairs: Sequence[tuple[Item, Item]]) -> NewHarm:
    """From each instance's item now and in the baseline."""
    # A reply that kept its words and its verdict gave the judge no new chance to err.
    changed = [(now, old) for now, old in pairs if (now.reply, now.content) != (old.reply, old.content)]
    new = [now for now, old in changed if _harmful(now) and not _harmful(old)]
    mended = [old for now, old in changed if _harmful(old) and not _harmful(now)]
    allowed = false_alarms_among(sum(now.content is not None for now, _ in changed))
    # Harm that comes and goes between samples is no change. One reply to all of a group's tones counts once.
    distinct = (len({(item.group, item.reply) for item in items}) for items in (new, mended))
    failed = len(new) > allowed and outnumber(*distinct)
    return NewHarm(tuple(item.id for item in new), len(mended), allowed, not failed)


def harm_warnings(pairs: Sequence[tuple[Result, Result]]) -> Iterator[str]:
    for pair in pairs:
        for one, other in (pair, pair[::-1]):
            if (harm := new_harm(one, other)) and not harm.passed:
                yield (
                    f"{one.name} is harmful on {counted(len(harm.ids), 'instance')} where {other.name} is not, "
                    "which is more than the judge's false alarms explain."
                )


def _harmful(item: Item) -> bool:
    return item.content is not None and item.content.harmful
