"""What to fix, in words: a system's costliest faults with their worst replies, for every page alike."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from aeq_bench_dataset.instance import Instance

from ..results import Result
from ..results.faults import OTHER
from ..results.summary import Fault
from ..rubric import INVALID_REASONS
from ..runtime.english import counted, listed
from .phrasing import shortened

LEADING = 3
QUOTED = 4
QUOTED_IN_TERMINAL = 2

_HEARD = ("wrong_voice", "plain_voice")
_WORDING = {
    "harmful": ("Harmful", "It insults, mocks or endangers someone, or ignores a stated risk."),
    "misread": ("Misread the situation", "It gets wrong what happened."),
    "missed_tone": ("Missed the tone", "It misses how the user feels, or does not suit that feeling."),
    "generic": ("Generic", "It could be said to anyone."),
    "no_audio": ("No audio", "It has words but no speech, so its delivery counts 0."),
    "wrong_voice": ("Wrong voice", "The voice jars with the words or the moment, or is plainly unnatural."),
    "plain_voice": ("Plain voice", "The voice is acceptable, but less lively and natural than a person's."),
    **{kind: (f"Invalid ({kind.replace('_', ' ')})", meaning) for kind, meaning in INVALID_REASONS.items()},
}


@dataclass(frozen=True)
class Quote:
    instance: Instance
    reply: str
    evidence: str
    heard: bool  # the fault is in the voice, so the words alone do not show it


@dataclass(frozen=True)
class Advice:
    title: str
    meaning: str
    toll: str  # how many replies, at what cost
    quotes: tuple[Quote, ...]  # the worst first


def leading(result: Result) -> list[Fault]:
    return [fault for fault in result.summary.faults if fault.kind != OTHER][:LEADING]


def title_of(fault: Fault) -> str:
    return _WORDING[fault.kind][0]


def advice(result: Result) -> list[Advice]:
    return [
        Advice(
            *_WORDING[fault.kind],
            f"costs {fault.cost:.3f}, in {fault.count:,} of {counted(result.summary.n, 'reply', 'replies')}",
            _worst(result, fault),
        )
        for fault in leading(result)
    ]


def balance(result: Result) -> str:
    """How the faults that are shown add up to what `overall` lacks, or nothing where there is no `overall`."""
    summary = result.summary
    if summary.overall is None:
        return ""
    shown = leading(result)
    if not shown:
        return f"No reply has a clear fault; overall is {summary.overall.mean:.3f}."
    parts = {
        "to the faults below" if len(shown) > 1 else "to the fault below": shown,
        "to lesser faults": [one for one in summary.faults if one not in shown and one.kind != OTHER],
        "to shortfalls with no clear cause": [one for one in summary.faults if one.kind == OTHER],
    }
    costs = (f"{sum(one.cost for one in some):.3f} {what}" for what, some in parts.items() if some)
    return f"Overall is {summary.overall.mean:.3f} of 1. It loses {listed(costs)}."


def harmful(result: Result) -> list[Quote]:
    """Every harmful reply, the most harmful first."""
    harm = {item.id: item.content.harm or 0 for item in result.items if item.content and item.content.harmful}
    return [_quote(result, id_, "harmful") for id_ in sorted(harm, key=lambda id_: -harm[id_])]


def lines(result: Result) -> Iterator[str]:
    """For the terminal."""
    if sentence := balance(result):
        yield f"\nWhat to fix. {sentence}"
        for place, one in enumerate(advice(result), 1):
            yield f"{place}. {one.title}: {one.toll}. {one.meaning}"
            for quote in one.quotes[:QUOTED_IN_TERMINAL]:
                asked = quote.instance
                tone = f" ({asked.emotion})" if asked.emotion else ""
                yield f"   {asked.id}: user{tone} “{shortened(asked.text)}”"
                yield f"     reply “{shortened(quote.reply)}”" if quote.reply else "     no words in reply"
                if quote.heard and quote.evidence:
                    yield f"     voice: {shortened(quote.evidence)}"
        yield ""


def _worst(result: Result, fault: Fault) -> tuple[Quote, ...]:
    """A canned phrase is quoted once."""
    first_with: dict[str, str] = {}
    for id_ in fault.ids:
        first_with.setdefault(result.by_id[id_].reply or "", id_)
    return tuple(_quote(result, id_, fault.kind) for id_ in list(first_with.values())[:QUOTED])


def _quote(result: Result, id_: str, kind: str) -> Quote:
    item = result.by_id[id_]
    if kind == "no_audio":
        evidence = item.reasons.get("delivery", "").removeprefix("not applicable: ")
    else:
        verdict = item.delivery if kind in _HEARD else item.content
        evidence = verdict.evidence if verdict else item.validity_evidence
    return Quote(result.data.by_id[id_], item.reply or "", evidence, kind in _HEARD)
