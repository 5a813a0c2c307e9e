"""The judges of all stages as one, which is what scoring asks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ..rubric import PAPER_SCALES
from .panel import Panel
from .protocol import Case, Judge, RulesJudge, scales_of, usage_of
from .verdicts import Mark, Unscored, Usage


class ByStage:
    """The paper's scales go with content or, where they are judged by ear, with delivery."""

    def __init__(self, judges: Mapping[str, Judge], rules_judge: RulesJudge | None = None) -> None:
        """By "tone", "validity", "content" and "delivery"."""
        self._judges: Mapping[str, Any] = judges
        self.validity, self.content, self.delivery, self.tone = (
            getattr(judges[stage], stage) for stage in ("validity", "content", "delivery", "tone")
        )
        self.rules_judge = rules_judge  # it moves no score, so it is no part of the name or the revision
        self.name = self._described(lambda judge: judge.name)
        self.scales = tuple(scale for scale in PAPER_SCALES if scale in scales_of(self._marker(scale)))

    @property
    def revision(self) -> str:
        return self._described(lambda judge: judge.revision)

    def usage(self, *stages: str) -> Usage | None:
        """Of these stages' judges, or else of all. None where their calls cost nothing."""
        judges = [self._judges[stage] for stage in stages] or [*self._judges.values(), self.rules_judge]
        benches = (judge.members.values() if isinstance(judge, Panel) else [judge] for judge in judges)
        distinct = {id(member): member for bench in benches for member in bench}
        usages = [usage for member in distinct.values() if (usage := usage_of(member))]
        return sum(usages, Usage()) if usages else None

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
