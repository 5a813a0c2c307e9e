"""What the criteria are chosen by: figures on dialogues, and on whole corpora, that a fit has not seen."""

from __future__ import annotations

import logging
from collections.abc import Mapping

import numpy as np
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

from aeq_metric.judges.embedded.words.weights import Array, sigmoid
from aeq_metric.rubric import CONTENT_CRITERIA

from .fit_criteria import FOLDS, Table, corpus_of, fit_weights, with_regressions

RATED = ("empathy_ratings", "empathy_ratings, labelled", "abc_eval", "fed")

log = logging.getLogger(__name__)


def scores(table: Table, weight: Array, bias: Array) -> Array:
    return sigmoid(table.signs @ weight.T + bias) * table.left


def agreement(name: str, table: Table, criteria: Array) -> float:
    """Spearman's correlation of specificity for FED; otherwise the AUC of the mean, best against worst."""
    if name == "fed":
        return float(spearmanr(criteria[:, CONTENT_CRITERIA.index("specificity")], table.ratings).statistic)
    clear = table.ratings != 0.5
    return float(roc_auc_score(table.ratings[clear], criteria.mean(1)[clear]))


def cross_validated(tables: Mapping[str, Table]) -> dict[str, Array]:
    tables = with_regressions(tables)
    found = {name: np.zeros_like(table.left) for name, table in tables.items()}
    for fold in range(FOLDS):
        fitted = fit_weights({name: table.part(table.folds != fold) for name, table in tables.items()})
        for name, table in tables.items():
            found[name][table.folds == fold] = scores(table.part(table.folds == fold), *fitted)
    return found


def without(name: str, tables: Mapping[str, Table]) -> float:
    """Agreement on a corpus, with none of its ratings used in fitting."""
    tables = with_regressions(tables, without=corpus_of(name))
    fitted = fit_weights(
        {other: table for other, table in tables.items() if corpus_of(other) != corpus_of(name)}
    )
    return agreement(name, tables[name], scores(tables[name], *fitted))


def report(tables: Mapping[str, Table]) -> None:
    found = cross_validated(tables)
    for name in RATED:
        table = tables[name]
        length = np.array([[len(trial.turn.reply.split())] * len(CONTENT_CRITERIA) for trial in table.trials])
        log.info(
            "%s: %.3f cross-validated, %.3f with the corpus left out, %.3f by length",
            *(
                name,
                agreement(name, table, found[name]),
                without(name, tables),
                agreement(name, table, length),
            ),
        )
    kinds = np.array([trial.kind for trial in tables["written"].trials])
    for kind in dict.fromkeys(kinds):
        means = found["written"][kinds == kind].mean(0)
        log.info("  %-15s %.2f %s", kind, means.mean(), means.round(2))
