"""A remote model's spec, `KIND:MODEL,setting,…`, read into where it is and how to reach it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from aeq_bench_dataset.errors import InputError

from .endpoint import Endpoint, Vendor
from .protocol import Connection


def remote(
    spec: str, connection: Connection, vendor: Vendor, own: Sequence[str] = ()
) -> tuple[Endpoint, Connection, dict[str, str]]:
    """Also the settings by name. `own` has the forms of those that only this kind of model takes."""
    kind, _, rest = spec.partition(":")
    model, *given = (piece.strip() for piece in rest.split(","))
    if not model:
        raise InputError(f"'{kind}:' does not name a model; write {kind}:MODEL")
    forms = ("url=ADDRESS", "key-env=VARIABLE", *own)
    takes_value = {form.partition("=")[0]: "=" in form for form in forms}
    settings = {}
    for setting in given:
        name, _, value = setting.partition("=")
        if takes_value.get(name) != bool(value):
            # The value is not repeated: it may be a key.
            raise InputError(
                f"{kind}:{model} cannot take the setting {name[:12]!r}; there are {', '.join(forms)}"
            )
        settings[name] = value
    url = settings.get("url", connection.base_url)
    endpoint = Endpoint.of(f"{kind}:{model}", vendor, url, settings.get("key-env"))
    return endpoint, replace(connection, dialect=settings.get("dialect", connection.dialect)), settings
