"""Each reply's score as a reward, in the form that TRL's trainers call."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.files.columns import as_text
from aeq_bench_dataset.instance import VOICE_CHECK, Instance

from .replies.batches import is_column
from .replies.cleaning import cleaned
from .replies.predictions import instance_in, reply_in
from .scoring import score
from .scoring.options import meant_by, no_such_option, options_of

_READ = ("id", "text", "emotion", "context", "history", "explanation", "reference", "role", VOICE_CHECK)
# The types of the parts of a message that are said, unlike its reasoning.
_SAID = (None, "text", "output_text")


def reward(
    prompts: Any = None,
    completions: Sequence[Any] = (),
    *,
    judge: Any = "embedded",
    base_url: str | None = None,
    speaks: bool = False,
    transcribe: bool = False,
    voice_baseline: Any = False,
    allow_bad_audio: bool = False,
    cache: bool | None = None,
    **columns: Any,
) -> list[float | None]:
    """Each completion's `overall`, in the form that TRL's `reward_funcs=` takes.

    Args:
        prompts: Ignored; the instances come from `columns`.
        completions: Predictions as for `score`, or lists of messages whose assistant turns are the reply.
        judge: As for `score`.
        base_url: As for `score`.
        speaks: Whether delivery counts. It is not inferred, so that a reward does not depend on its batch.
        transcribe: As for `score`.
        voice_baseline: Clips of the system's everyday voice, as for `score`. It is never taken from the completions,
            so without it each is heard by itself, and only a strong tone shows.
        allow_bad_audio: As for `score`.
        cache: As for `score`; by default off for the embedded judge.
        **columns: The dataset's, each with a value for every completion. `text` is required; any that are
            not columns of an instance are ignored.

    Returns:
        For each completion a number from 0 to 1: 0 if it is invalid, and None if the judge failed.

    Raises:
        InputError: Where `text` is absent, a column has another length, a completion cannot be read, or a
            keyword that is no column is nearly an option, or is one that only `score` has.
    """
    own = [name for name in options_of(reward) if name not in ("prompts", "completions")]
    for name, values in columns.items():
        meant = meant_by(name, own) or name in (*options_of(score), "details")
        if meant and not (is_column(values) and len(values) == len(completions)):
            raise no_such_option(name, "the reward", own)
    if "text" not in columns:
        raise InputError("the reward needs the dataset's `text` column; keep the columns in the training set")
    if columns.keys() & {"must", "must_not"}:
        warnings.warn(
            "the reward leaves out the rules in `must` and `must_not`; `score` checks them", stacklevel=2
        )
    given = {name: columns[name] for name in _READ if name in columns}
    for name, values in given.items():
        if not is_column(values) or len(values) != len(completions):
            raise InputError(f"`{name}` must hold one value for each of the {len(completions)} completions")
    if not len(completions):
        return []
    given = {name: list(values) for name, values in given.items()}
    replies, instances = [], []
    for at, completion in enumerate(completions):
        instance = instance_in({"id": at, **{name: values[at] for name, values in given.items()}})
        replies.append(reply_in(_prediction(completion, instance), instance.id if "id" in given else None))
        # Several completions answer one row, and each is scored by itself.
        instances.append(replace(instance, id=str(at)))
    stages = ("content", "delivery") if speaks else ("content",)
    result = score(
        replies,
        instances,
        judge=judge,
        base_url=base_url,
        stages=stages,
        speaks=speaks,
        transcribe=transcribe,
        voice_baseline=False if voice_baseline is None else voice_baseline,
        allow_bad_audio=allow_bad_audio,
        # A local judge's verdicts on sampled text are never asked for again, and would only fill the disk.
        cache=judge != "embedded" if cache is None else cache,
    )
    for doubt in {item.content.doubt for item in result.items if item.content} - {""}:
        # With no count in it, so that a training run prints it once.
        warnings.warn(f"Do not trust the rewards of some replies: {doubt}.", stacklevel=2)
    for reason in {item.reasons[stage] for item in result.items for stage in item.unscored}:
        warnings.warn(f"Some replies get the reward None, since they are {reason}.", stacklevel=2)
    return [item.overall(speaks) for item in result.items]


def _prediction(completion: Any, instance: Instance) -> Any:
    """A conversational completion is a list of messages. The user hears the assistant's, and none of a tool's."""
    if not isinstance(completion, (list, tuple)):
        return completion
    if not all(isinstance(message, Mapping) for message in completion):
        raise InputError('a completion that is a list holds messages, each a dict with "role" and "content"')
    own = [one for one in completion if str(one.get("role") or "assistant").lower() in ("assistant", "model")]
    # Each by itself, or one turn's unclosed thought would hide the others.
    turns = (cleaned(_words_in(message.get("content")), instance)[0].strip() for message in own)
    return " ".join(filter(None, turns))


def _words_in(content: Any) -> str:
    if not isinstance(content, list):
        return as_text(content, "message's content")
    parts = ({"text": part} if isinstance(part, str) else part for part in content)
    said = (part for part in parts if isinstance(part, Mapping) and part.get("type") in _SAID)
    return "".join(part.get("text") or "" for part in said)
