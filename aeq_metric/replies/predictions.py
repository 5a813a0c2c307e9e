"""Predictions and references as Python code hands them over, parsed into replies and instances."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.files.columns import as_text, is_blank
from aeq_bench_dataset.instance import Data, Instance
from aeq_bench_dataset.sources import own

from .batches import is_column, rows_in
from .reading import COLUMNS, Replies, Reply, reply_of, with_checked_audio, with_one_speaker
from .stamps import STAMP, check_stamp


def paired(predictions: Any, references: Any, *, allow_bad_audio: bool = False) -> tuple[Replies, Data]:
    """The replies and the data that they answer. A repeated row, as in a padded batch, counts once."""
    if isinstance(predictions, Replies) and isinstance(references, Data):
        return predictions, references
    instances: dict[str, Instance] = {}
    parsed, problems, repeats = [], [], 0
    for position, (prediction, reference) in enumerate(side_by_side(predictions, references)):
        try:
            instance = instance_in(reference)
            reply = reply_in(prediction, instance.id)
            if isinstance(prediction, Mapping):
                # A row's audio may have been decoded or resampled, so only its texts can be held to the stamp.
                check_stamp(as_text(prediction.get(STAMP), STAMP), instance, recordings=False)
            if instance.id in instances:
                if _asked(instances[instance.id]) != _asked(instance):
                    raise InputError(f"two different references have the id {instance.id!r}")
                repeats += 1
                continue
        except InputError as error:
            problems.append(f"row {position}: {error}")
            continue
        instances[instance.id] = instance
        if reply is not None:
            parsed.append((f"row {position} ({instance.id})", instance.id, reply))
    by_id = with_checked_audio(parsed, problems, allow_bad_audio, "allow_bad_audio=True")
    by_id = with_one_speaker(by_id, None, "Give the assistant's channel alone as the audio.")
    if repeats:
        warnings.warn(f"{repeats} repeated rows count once, each with its first prediction", stacklevel=3)
    return Replies(by_id), own.data_of(list(instances.values()))


def _asked(instance: Instance) -> dict[str, Any]:
    return replace(instance, extra={}).without_audio()


def side_by_side(predictions: Any, references: Any) -> list[tuple[Any, Any]]:
    given, rows = rows_in(predictions, "predictions", COLUMNS), rows_in(references, "references", own.COLUMNS)
    if len(given) != len(rows):
        raise InputError(f"there are {len(given)} predictions for {len(rows)} references; give one for each")
    if not rows:
        raise InputError("there are no predictions to score")
    return list(zip(given, rows, strict=True))


def instance_in(reference: Any) -> Instance:
    if isinstance(reference, Instance):
        return reference
    if not isinstance(reference, Mapping):
        raise InputError(
            f"a reference is a whole dataset row with id and text, not a {type(reference).__name__}"
        )
    values = own.COLUMNS.pick(reference.items())
    # The samples that a model was fed come with no rate, and scoring needs none of the user's audio.
    return own.instance_of({**values, "audio": None} if is_column(values.get("audio")) else values, Path())


def reply_in(prediction: Any, id_: str | None) -> Reply | None:
    """The reply to the instance `id_`, where that is known. None or NaN is a missing reply."""
    if isinstance(prediction, Reply):
        return prediction
    if isinstance(prediction, str):
        return Reply(as_text(prediction, "reply"))
    if is_blank(prediction):
        return None
    if not isinstance(prediction, Mapping):
        kind = type(prediction).__name__
        raise InputError(f'a prediction is a string or a dict with "text", "audio" or both, not a {kind}')
    values = COLUMNS.pick(prediction.items())
    if values.keys() <= {"id"} and len(prediction) > len(values):
        raise InputError(f'the prediction has no "text" or "audio"; found {", ".join(map(repr, prediction))}')
    if id_ and (claimed := as_text(values.get("id"), "id")) and claimed != id_:
        raise InputError(
            f"the prediction's id is {claimed!r} and its reference's is {id_!r}; check the order"
        )
    return reply_of(values, Path())
