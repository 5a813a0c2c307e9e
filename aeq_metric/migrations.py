"""What it takes to open a run, a result or ratings that another release stored."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.instance import Data


def require_known(found: float, known: int, what: object) -> None:
    """Refuse a format from a later release."""
    if found > known:
        raise InputError(f"{what} has format {found:g}, and this version reads {known}; upgrade aeq-bench")


def content_under_rubric_1(criteria: Sequence[float]) -> float:
    """Harm was not judged then, and the score was the plain mean."""
    return sum(criteria) / len(criteria)


def asked_without_ids(data: Data, answered: Collection[str], complete: bool) -> Data:
    """The first release did not record what a run asked. A finished one answered all that its --limit took."""
    first = data.first_groups(len(answered))
    return first if complete and first.by_id.keys() == set(answered) else data
