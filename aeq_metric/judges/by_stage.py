"""The judges of all stages as one, which is what scoring asks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ..rubric import PAPER_SCALES
from .panel import Panel, total_usage
from .protocol import Case, Exchange, Judge, RulesJudge, ToneQuestion, scales_of
from .verdicts import Content, Delivery, Mark, Unscored, Usage, Validity


class ByStage:
    """The paper's scales go with content or, where they are judged by ear, with delivery."""

    def __init__(self, judges: Mapping[str, Judge], rules_judge: RulesJudge | None = None) -> None:
        """By "tone", "validity", "content" and "delivery"."""
        self._judges: Mapping[str, Any] = judges
        self.rules_judge = rules_judge  # it moves no score, so it is no part of the name or the revision
        self.name = self._described(lambda judge: judge.name)
        self.scales = tuple(scale for scale in PAPER_SCALES if scale in scales_of(self._marker(scale)))

    @property
    def revision(self) -> str:
        return self._described(lambda judge: judge.revision)

    def usage(self) -> Usage | None:
        seated = [
            member
            for judge in (*self._judges.values(), *([self.rules_judge] if self.rules_judge else []))
            for member in (judge.members.values() if isinstance(judge, Panel) else [judge])
        ]
        return total_usage({id(member): member for member in seated}.values())

    def validity(self, exchanges: Sequence[Exchange]) -> Iterable[Validity | Unscored]:
        return self._judges["validity"].validity(exchanges)

    def content(self, cases: Sequence[Case]) -> Iterable[Content | Unscored]:
        return self._judges["content"].content(cases)

    def delivery(self, cases: Sequence[Case]) -> Iterable[Delivery | Unscored]:
        return self._judges["delivery"].delivery(cases)

    def tone(self, questions: Sequence[ToneQuestion]) -> Iterable[tuple[float, ...] | Unscored]:
        return self._judges["tone"].tone(questions)

    def discrimination(self, groups: Sequence[tuple[Case, ...]]) -> Iterable[Mark | Unscored | None]:
        judge = self._judges["tone"]
        return judge.discrimination(groups) if hasattr(judge, "discrimination") else [None] * len(groups)

    def mark(self, scale: str, cases: Sequence[Case]) -> Iterable[Mark | Unscored]:
        return self._marker(scale).mark(scale, cases)

    def _marker(self, scale: str) -> Any:
        return self._judges["delivery" if PAPER_SCALES[scale].heard else "content"]

    def _described(self, describe: Callable[[Judge], str]) -> str:
        """Content's judge, then each stage that has another."""
        main = self._judges["content"]
        others = [f"{stage}={describe(judge)}" for stage, judge in self._judges.items() if judge is not main]
        return "; ".join([describe(main), *others])
