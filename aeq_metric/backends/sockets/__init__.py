"""Voice assistants on a WebSocket. They are systems under test, never judges."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from aeq_bench_dataset.errors import InputError

from ..endpoint import GOOGLE, OPENAI
from ..protocol import Connection
from ..specs import remote

if TYPE_CHECKING:
    from ..remote import RemoteModel

KINDS = ("realtime", "live", "gemini-live")


def connect(spec: str, connection: Connection) -> RemoteModel:
    from .gemini_live import GeminiLiveModel
    from .live import LiveModel
    from .realtime import RealtimeModel

    connection.check()
    kind = spec.partition(":")[0]
    if kind == "realtime":
        endpoint, connection, _ = remote(spec, connection, OPENAI, ("dialect=NAME",))
    if connection.dialect not in (None, kind == "realtime" and "dashscope") or connection.stream is False:
        raise InputError(
            "--dialect and --no-stream go with openai:MODEL; of the sockets, realtime: takes --dialect dashscope"
        )
    if kind == "live":
        endpoint, _, settings = remote(spec, connection, OPENAI, ("quiet=SECONDS", "limit=SECONDS"))
        timing = {name: _seconds(name, settings[name]) for name in ("quiet", "limit") if name in settings}
        return LiveModel(endpoint, connection, **timing)
    if kind == "realtime":
        return RealtimeModel(endpoint, connection)
    return GeminiLiveModel(remote(spec, connection, GOOGLE)[0], connection)


def _seconds(name: str, written: str) -> float:
    try:
        if 0 < float(written) < math.inf:
            return float(written)
    except ValueError:
        pass
    raise InputError(f"{name} is {written!r}; give a number of seconds above 0")
