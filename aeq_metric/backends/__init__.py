"""The one way to talk to a chat model, for systems under test and for judges."""

from __future__ import annotations

from typing import TYPE_CHECKING

from aeq_bench_dataset.errors import InputError

from .protocol import Connection

if TYPE_CHECKING:
    from .local import LocalModel
    from .served import ServedModel

__all__ = ["connect"]

_FORMS = "openai:MODEL or hf:REPO_OR_FOLDER"


def connect(spec: str, connection: Connection) -> ServedModel | LocalModel:
    """The model that a spec names. No request is made and no weights are loaded until it is asked."""
    kind, _, rest = spec.partition(":")
    if kind not in ("openai", "hf") or not rest.split(",")[0].strip():
        raise InputError(f"{spec.split(',')[0]!r} does not name a model; write {_FORMS}")
    connection.check()
    if kind == "hf":
        from .local import LocalModel

        return LocalModel(rest, connection)

    from .endpoint import OPENAI
    from .served import ServedModel
    from .specs import remote

    endpoint, connection, settings = remote(spec, connection, OPENAI, ("dialect=NAME", "text-only"))
    return ServedModel(endpoint, connection, text_only="text-only" in settings)
