"""The findings as the JSON of `aeq agree --json`. Fields may be added; none is renamed or removed."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from ..stages.agreement.analysis import Agreement, CriterionFindings, JudgeFindings
from ..stages.agreement.concordance import Concordance
from . import formats

FORMAT = 1


def as_json(agreement: Agreement) -> str:
    whole = {
        "format": FORMAT,
        "raters": agreement.raters,
        "ratings": agreement.ratings,
        "skips": agreement.skips,
        "warnings": agreement.warnings,
        "notes": agreement.notes,
        "overall": {"judges": agreement.overall},
        "criteria": {name: _criterion(found) for name, found in agreement.criteria.items()},
    }
    return formats.as_json(whole)


def _criterion(found: CriterionFindings) -> dict[str, Any]:
    return {
        "grades": found.grades,
        "ratings": found.ratings,
        "replies": found.replies,
        "people": _concordance(found.people),
        "constant": {"grade": found.constant_grade, **_concordance(found.constant)},
        "judges": {name: _judge(judge) for name, judge in found.judges.items()},
    }


def _judge(found: JudgeFindings) -> dict[str, Any]:
    return {
        **_concordance(found.concordance),
        "without_score": found.without_score,
        "bias": found.bias,
        **asdict(found.standing),
    }


def _concordance(found: Concordance) -> dict[str, Any]:
    measures = found.measures.items()
    return {
        "replies": found.replies,
        **{name: measure.value for name, measure in measures},
        "intervals": {name: None if m.low is None else [m.low, m.high] for name, m in measures},
        "reasons": {name: measure.reason for name, measure in measures if measure.reason},
        "confusion": found.confusion,
    }
