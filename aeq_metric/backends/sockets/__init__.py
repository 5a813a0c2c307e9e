"""Voice assistants on a WebSocket. They are systems under test, never judges."""

from __future__ import annotations

from aeq_bench_dataset.errors import InputError

from ..protocol import Connection
from ..remote import RemoteModel
from .gemini_live import GeminiLiveModel
from .live import LiveModel
from .realtime import RealtimeModel

KINDS: dict[str, type[RemoteModel]] = {
    "realtime": RealtimeModel,
    "live": LiveModel,
    "gemini-live": GeminiLiveModel,
}


def connect(spec: str, connection: Connection) -> RemoteModel:
    model = KINDS[spec.partition(":")[0]](spec, connection)
    dialects = (None, "dashscope") if isinstance(model, RealtimeModel) else (None,)
    if model.named_dialect not in dialects or connection.stream is False:
        raise InputError(
            "--dialect and --no-stream go with openai:MODEL; of the sockets, realtime: takes --dialect dashscope"
        )
    return model
