"""What it takes to open a run, a result or ratings that another release stored."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.instance import Data
from aeq_bench_dataset.sources import crema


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


def begun_at_zero(settings: Mapping[str, object], replies: Path) -> bool:
    """Whether a run has replies at temperature 0, which was once the default for hosted speech too."""
    return settings.get("temperature") == 0 and replies.exists() and replies.stat().st_size > 0


def has_fingerprint(data: Data, stored: str) -> bool:
    """Whether a stored run or result is of these instances. The first release read `anxious` as `fearful`."""
    folded = (replace(i, emotion="fearful") if i.emotion == "anxious" else i for i in data.instances)
    return stored == data.fingerprint or stored == Data(data.name, tuple(folded)).fingerprint


def crema_revision(fingerprint: str, role: str) -> str | None:
    """A run does not record which of crema's scenes were the default when it was made."""
    made_on = (one for one in crema.REVISIONS if crema.scenes(one).with_role(role).fingerprint == fingerprint)
    return next(made_on, None)
