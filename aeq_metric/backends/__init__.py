"""The one way to talk to a chat model, for systems under test and for judges."""

from __future__ import annotations

from aeq_bench_dataset.errors import InputError

from .protocol import ChatModel, Connection


def connect(spec: str, connection: Connection) -> ChatModel:
    """The model that a spec names. No request is made and no weights are loaded until it is asked."""
    from .local import LocalModel
    from .served import ServedModel

    kind, _, rest = spec.partition(":")
    if kind not in ("openai", "hf") or not rest.strip():
        raise InputError(
            f"{spec.split(',')[0]!r} does not name a model; write openai:MODEL or hf:REPO_OR_FOLDER"
        )
    return LocalModel(rest, connection) if kind == "hf" else ServedModel(spec, connection)
