"""A hash of what a reply answered. It is in the reply's own row, so it goes wherever the row is copied."""

from __future__ import annotations

from dataclasses import replace

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.instance import Instance

from ..runtime.cache import key_of

STAMP = "instance_hash"
REMEDY = (
    "Give the --data, --revision and --role that the replies were collected with. "
    f"To score them on these instances all the same, delete their `{STAMP}`."
)


class OtherInstance(InputError):
    """The reply answered something else than the instance that now has its id."""


def stamp_of(instance: Instance) -> str:
    """Of the texts and then of the recordings. Labels and references may be mended later, so they are not in it."""
    return f"{_texts(instance)}-{_recordings(instance)}"


def check_stamp(stamp: str, instance: Instance, *, recordings: bool) -> None:
    """Replies from elsewhere have none. A role may be added for the judge alone."""
    texts, _, heard = stamp.partition("-")
    if stamp and texts not in (_texts(instance), _texts(replace(instance, role=""))):
        raise OtherInstance(
            f"it answered another text, context, history or role than {instance.id!r} has now"
        )
    if heard and recordings and _recordings(instance) not in ("", heard):
        raise OtherInstance(f"it answered another recording than {instance.id!r} has now")


def _texts(instance: Instance) -> str:
    return key_of(instance.text, instance.situation, instance.role)[:12]


def _recordings(instance: Instance) -> str:
    """The utterance's. Scoring needs no audio, so it may not be here."""
    return instance.audio.digest[:12] if instance.audio else ""
