"""Each reply's score as a reward, in the form that TRL's trainers call."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from aeq_bench_dataset.errors import InputError

from .replies.predictions import instance_in, reply_in
from .scoring import score

_READ = ("id", "text", "emotion", "context", "history", "explanation", "reference", "role")


def reward(
    prompts: Any = None,
    completions: Sequence[Any] = (),
    *,
    judge: Any = "embedded",
    speaks: bool = False,
    **columns: Any,
) -> list[float | None]:
    """Each completion's `overall`, in the form that TRL's `reward_funcs=` takes.

    Args:
        prompts: Ignored; the instances come from `columns`.
        completions: Predictions as for `score`, or lists of messages of which the last is the reply.
        judge: As for `score`.
        speaks: Whether delivery counts. It is not inferred, so that a reward does not depend on its batch.
        **columns: The dataset's, each with a value for every completion. `text` is required; any that are
            not columns of an instance are ignored.

    Returns:
        For each completion a number from 0 to 1: 0 if it is invalid, and None if the judge failed.

    Raises:
        InputError: Where `text` is absent, a column has another length, or a completion cannot be read.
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
