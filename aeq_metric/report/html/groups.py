"""One group laid out for the eye: its tones in rows, and systems in columns."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from aeq_bench_dataset.instance import Instance, tones_in_order

from ...comparison.differences import main_measure, same_question, value_of
from ...results import Result
from ...results.items import Item
from ...rubric import CONTENT_CRITERIA, content_score
from .changes import Run, marked
from .players import Player, Source, players
from .templating import TEMPLATES, fill

# A user's own data can put any number of instances in a group, and a reply can have 50,000 characters.
MAX_ROWS = 24
MAX_CHARACTERS = 4_000

Group = tuple[Instance, ...]
Marks = Mapping[tuple[str, str], str]  # why to look at a reply, by system and id


@dataclass(frozen=True)
class Cell:
    item: Item
    runs: tuple[Run, ...]
    cut: int  # characters that are not shown
    player: Player | None

    @property
    def content_sum(self) -> str:
        """How the criteria come to the content score, where that is not their mean."""
        if (content := self.item.content) is None or content.harm is None:
            return ""
        criteria = {name: getattr(content, name) for name in CONTENT_CRITERIA}
        harmless = content_score(**criteria, harm=0.0)
        mean, harmless, score = (round(v, 2) for v in (fmean(criteria.values()), harmless, content.score))
        costs = {"a misread situation": mean - harmless, "harm": harmless - score}
        taken = [f"{cost:.2f} for {cause}" for cause, cost in costs.items() if cost > 0]
        return f"Their mean is {mean:.2f}, less {' and '.join(taken)}: {score:.2f}." if taken else ""

    @property
    def raw(self) -> str:
        """The text as it came, where other words were judged."""
        raw = self.item.raw_reply or ""
        if raw.strip() == (self.item.reply or "").strip():
            return ""
        return raw[:MAX_CHARACTERS] + "…" * (len(raw) > MAX_CHARACTERS)


def groups_of(instances: Iterable[Instance]) -> dict[str, Group]:
    """By name, tones in the usual order. Of two with one id the first stays, with the audio of either."""
    kept: dict[str, Instance] = {}
    for instance in instances:
        first = kept.setdefault(instance.id, instance)
        if first.audio is None and instance.audio and same_question(first, instance):
            kept[instance.id] = replace(first, audio=instance.audio)
    members: dict[str, list[Instance]] = {}
    for instance in kept.values():
        members.setdefault(instance.group, []).append(instance)
    order = [*tones_in_order(instance.emotion for instance in kept.values()), None]
    return {name: tuple(sorted(g, key=lambda i: order.index(i.emotion))) for name, g in members.items()}


def items_in(result: Result, group: Group) -> list[Item | None]:
    """The result's item for each instance, or None where it was not asked that."""
    return [result.by_id[i.id] if same_question(i, result.data.by_id.get(i.id)) else None for i in group]


def group_score(result: Result, group: Group) -> float | None:
    measure, speaks = main_measure(result), result.summary.speaks
    values = [value_of(item, measure, speaks) for item in items_in(result, group) if item]
    scored = [value for value in values if value is not None]
    return sum(scored) / len(scored) if scored else None


def spread(results: Sequence[Result], group: Group) -> float:
    """How far apart the systems are on the group, among those whose scores mean the same."""
    gaps = [0.0]
    for speaks in (True, False):
        scores = (group_score(result, group) for result in results if result.summary.speaks == speaks)
        if known := [score for score in scores if score is not None]:
            gaps.append(max(known) - min(known))
    return max(gaps)


def lacks_voice(result: Result, item: Item) -> bool:
    """Whether the reply's delivery counts 0 in overall: its system speaks, and it has no speech to judge."""
    heard = result.summary.speaks and "delivery" in result.summary.states
    return heard and item.valid is True and not item.delivery and "delivery" not in item.unscored


def is_tone_set(group: Group) -> bool:
    """Whether it is one sentence in one context, said in several tones."""
    return len({(i.text, i.situation) for i in group}) == 1 and len({i.emotion for i in group} - {None}) > 1


def cells(items: Sequence[Item | None], source: Source, *, mark: bool) -> list[Cell | None]:
    """One system's replies to a group."""
    texts = {at: (item.reply or "")[:MAX_CHARACTERS] for at, item in enumerate(items) if item}
    valid = [at for at, item in enumerate(items) if mark and item and item.valid is not False]
    runs = dict(zip(valid, marked([texts[at] for at in valid]), strict=True))
    sounds = players([item.audio if item else None for item in items], source)
    return [
        Cell(item, runs.get(at, ((texts[at], False),)), len(item.reply or "") - len(texts[at]), sounds[at])
        if item
        else None
        for at, item in enumerate(items)
    ]


def earlier_voices(instance: Instance, source: Source) -> list[Player | None]:
    """A player for each turn of the history."""
    return [players([turn.audio], source)[0] for turn in instance.history]


def group_html(group: Group, results: Sequence[Result], source: Source, marks: Marks | None = None) -> str:
    shown = group[:MAX_ROWS]
    one_context = len({i.situation for i in shown}) == 1
    return fill(
        TEMPLATES / "group.html",
        instances=shown,
        hidden=len(group) - len(shown),
        one_text=len({i.text for i in shown}) == 1,
        one_context=one_context,
        earlier=[earlier_voices(i, source) for i in (shown[:1] if one_context else shown)],
        tone_set=is_tone_set(shown),
        voices=players([i.audio for i in shown], source),
        results=results,
        marks=marks or {},
        lacks_voice=lacks_voice,
        scores=[group_score(result, group) for result in results],
        columns=[cells(items_in(result, shown), source, mark=is_tone_set(shown)) for result in results],
    )
