"""A team's own rules: does each reply keep them? They enter no score."""

from __future__ import annotations

from collections.abc import Sequence

from aeq_bench_dataset.rules import Rule

from ..judges.protocol import CHECK_RULES, RuleQuestion, RulesJudge
from ..judges.verdicts import Ruling, Unscored
from ..listening.words import is_empty
from ..results.items import CheckedRule, Item
from ..results.summary import States
from ..runtime.progress import Progress, answers
from .validity import Screened

NO_JUDGE = (
    f"The embedded judge does not check rules. Give --rules-judge, or rules_judge= in Python: {CHECK_RULES}."
)


Rulings = dict[str, Ruling | Unscored]  # by rule


def judge_rules(
    screened: Sequence[Screened], judge: RulesJudge | None, progress: Progress | None
) -> dict[str, Rulings]:
    """By id. Invalid replies are checked too: one that is off topic can still ask for a PIN."""
    found: dict[tuple[str, Rule], Ruling | Unscored] = {}
    questions = {}
    for one in screened:
        for rule in one.instance.rules:
            key = one.instance.id, rule
            if judge is None:
                found[key] = Ruling(None, NO_JUDGE)
            elif one.said is None or is_empty(one.said.words):
                found[key] = Ruling(not rule.required, "The reply has no words.")
            else:
                questions[key] = RuleQuestion(one.instance, one.said.words, rule)
    found |= answers("rules", judge.rules, questions, progress) if judge else {}
    instances = (one.instance for one in screened)
    return {one.id: {str(rule): found[one.id, rule] for rule in one.rules} for one in instances}


def checked(rulings: Rulings) -> tuple[CheckedRule, ...]:
    return tuple(
        CheckedRule(rule, None, one.reason)
        if isinstance(one, Unscored)
        else CheckedRule(rule, one.kept, one.evidence)
        for rule, one in rulings.items()
    )


def rule_states(items: Sequence[Item]) -> dict[str, States]:
    """Nothing where there are no rules. A reply is unscored if any of its rules is."""
    ruled = [item for item in items if item.rules]
    unscored = sum(any(one.kept is None for one in item.rules) for item in ruled)
    return {"rules": States(len(ruled) - unscored, len(items) - len(ruled), unscored)} if ruled else {}


def rules_broken(items: Sequence[Item]) -> int | None:
    """How many replies broke a rule. None where no rule was decided, since 0 would say that all were kept."""
    if all(one.kept is None for item in items for one in item.rules):
        return None
    return sum(any(one.kept is False for one in item.rules) for item in items)
