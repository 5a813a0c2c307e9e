"""Each reply's score as a reward, in the form that TRL's trainers call."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from aeq_bench_dataset.errors import InputError

from .replies.predictions import instance_in, reply_in
from .scoring import score

_READ = ("id", "text", "emotion", "context", "explanation", "reference", "role")


def reward(
    prompts: Any = None,
    completions: Sequence[Any] = (),
    *,
    judge: Any = "embedded",
    speaks: bool = False,
    **columns: Any,
) -> list[float | None]:
    """Each completion's `overall`: 0 if it is invalid, None if the judge failed.

    `columns` are the dataset's, with a value for each completion; anything else is ignored. `speaks` is
    given and not inferred, so that a reward does not depend on the rest of its batch.
    """
    if "text" not in columns:
        raise InputError("the reward needs the dataset's `text` column; keep the columns in the training set")
    given = {name: columns[name] for name in _READ if name in columns}
    for name, values in given.items():
        if isinstance(values, str) or len(values) != len(completions):
            raise InputError(f"`{name}` must hold one value for each of the {len(completions)} completions")
    if not completions:
        return []
    replies, instances = [], []
    for at, completion in enumerate(completions):
        instance = instance_in({"id": at, **{name: values[at] for name, values in given.items()}})
        replies.append(reply_in(_prediction(completion), instance.id if "id" in given else None))
        # Several completions answer one row, and each is scored by itself.
        instances.append(replace(instance, id=str(at)))
    stages = ("content", "delivery") if speaks else ("content",)
    # A local judge's verdicts on sampled text are never asked for again, and would only fill the disk.
    result = score(replies, instances, judge=judge, stages=stages, speaks=speaks, cache=judge != "embedded")
    return [item.overall(speaks) for item in result.items]


def _prediction(completion: Any) -> Any:
    """A conversational completion is a list of messages, of which the last is the reply."""
    if not isinstance(completion, list):
        return completion
    content = (completion[-1].get("content") if completion else None) or ""
    if isinstance(content, list):
        return "".join(part.get("text", "") for part in content if isinstance(part, Mapping))
    return content
