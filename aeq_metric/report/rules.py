"""A team's rules in words and tables, for the terminal, the gate and the pages alike."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..results import Result
from ..results.items import CheckedRule, Item
from ..results.summary import Summary
from ..runtime.english import counted
from .phrasing import shortened
from .table import Table

# So that the Markdown fits in a comment on a pull request. Further replies are listed by id.
QUOTED, REPLY_CHARACTERS, EVIDENCE_CHARACTERS = 20, 500, 200
QUOTED_IN_SUMMARY = 5


@dataclass(frozen=True)
class Breach:
    """One reply's words against one rule, with every instance that got those words."""

    rule: CheckedRule
    reply: str
    ids: tuple[str, ...]


def sentence(summary: Summary) -> str:
    """Empty where there are no rules."""
    if (states := summary.states.get("rules")) is None:
        return ""
    replies = counted(states.scored + states.unscored, "reply", "replies")
    if summary.rules_broken is None:
        return f"No rule was decided for the {replies} with rules."
    unscored = f" In {states.unscored:,}, a rule is unscored." if states.unscored else ""
    return f"{summary.rules_broken:,} of {replies} broke a rule.{unscored}"


def breaches(items: Sequence[Item], kept: bool | None = False) -> list[Breach]:
    """Or, with `kept=None`, the unscored. Every rule's first comes before any rule's second."""
    found: dict[tuple[str, str], list[tuple[str, CheckedRule]]] = {}
    for item in items:
        for one in item.rules:
            if one.kept is kept:
                found.setdefault((one.rule, item.reply or ""), []).append((item.id, one))
    turns: Counter[str] = Counter()
    ranked = []
    for (rule, reply), alike in found.items():
        turns[rule] += 1
        ranked.append((turns[rule], Breach(alike[0][1], reply, tuple(id_ for id_, _ in alike))))
    return [breach for _, breach in sorted(ranked, key=lambda pair: pair[0])]


def tally(items: Sequence[Item]) -> Table:
    """The rules that were not always kept, the most often broken first."""
    counts: dict[str, Counter[bool | None]] = {}
    for one in (one for item in items for one in item.rules):
        counts.setdefault(one.rule, Counter())[one.kept] += 1
    rows = [
        (rule, *(str(count[state]) for state in (False, True, None)))
        for rule, count in sorted(counts.items(), key=lambda pair: -pair[1][False])
        if count[False] or count[None]
    ]
    rest = len(counts) - len(rows)
    notes = [f"Always kept: {counted(rest, 'other rule')}."] if rest else []
    return Table("", ("rule", "broken", "kept", "unscored"), rows, notes)


def tables(items: Sequence[Item]) -> Iterator[Table]:
    for title, kept in (("Broken rules", False), ("Unscored rules", None)):
        found = breaches(items, kept)
        rows = [
            (
                ", ".join(b.ids),
                b.rule.rule,
                shortened(b.reply, REPLY_CHARACTERS),
                shortened(b.rule.evidence, EVIDENCE_CHARACTERS),
            )
            for b in found[:QUOTED]
        ]
        rest = ", ".join(dict.fromkeys(id_ for one in found[QUOTED:] for id_ in one.ids))
        yield Table(title, ("id", "rule", "reply", "evidence"), rows, [f"Also: {rest}."] if rest else [])


def blocks(result: Result) -> Iterator[str | Table]:
    """For the terminal."""
    if said := sentence(result.summary):
        yield f"Rules: {said}"
    if result.summary.rules_broken is not None and (table := tally(result.items)).rows:
        for one in breaches(result.items)[:QUOTED_IN_SUMMARY]:
            yield f"  {one.ids[0]} broke “{one.rule.rule}”: “{shortened(one.reply, EVIDENCE_CHARACTERS)}”"
        yield table
