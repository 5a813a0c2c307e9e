"""The one way to talk to a chat model, for systems under test and for judges."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from aeq_bench_dataset.errors import InputError

from .protocol import Connection

if TYPE_CHECKING:
    from .local import LocalModel
    from .served import ServedModel

__all__ = ["connect"]

_FORMS = "openai:MODEL or hf:REPO_OR_FOLDER"
_SETTINGS = "url=ADDRESS, dialect=NAME, key-env=VARIABLE and text-only"


def connect(spec: str, connection: Connection) -> ServedModel | LocalModel:
    """The model that a spec names. No request is made and no weights are loaded until it is asked."""
    kind, _, rest = spec.partition(":")
    if kind not in ("openai", "hf") or not rest.split(",")[0].strip():
        raise InputError(f"{spec.split(',')[0]!r} does not name a model; write {_FORMS}")
    _check(connection)
    if kind == "hf":
        from .local import LocalModel

        return LocalModel(rest, connection)

    from .served import KEY_VARIABLE, ServedModel

    model, *settings = (piece.strip() for piece in rest.split(","))
    key_variable, text_only = KEY_VARIABLE, False
    for setting in settings:
        name, _, value = setting.partition("=")
        if setting == "text-only":
            text_only = True
        elif name == "url" and value:
            connection = replace(connection, base_url=value)
        elif name == "dialect" and value:
            connection = replace(connection, dialect=value)
        elif name == "key-env" and value:
            key_variable = value
        else:
            # The value is not repeated: it may be a key.
            raise InputError(f"openai:{model} cannot take the setting {name[:12]!r}; there are {_SETTINGS}")
    return ServedModel(model, connection, key_variable=key_variable, text_only=text_only)


def _check(connection: Connection) -> None:
    for name, least in (("concurrency", 1), ("batch_size", 1), ("retries", 0)):
        if (value := getattr(connection, name)) < least:
            raise InputError(f"{name.replace('_', ' ')} is {value}; it must be at least {least}")
    if not connection.timeout > 0:
        raise InputError(f"the timeout is {connection.timeout:g} seconds; it must be above 0")
