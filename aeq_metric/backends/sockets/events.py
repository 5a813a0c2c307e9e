"""The JSON events of OpenAI's two socket protocols, over the SDK's connection."""

from __future__ import annotations

import json
from typing import Any

from websockets import ConnectionClosed

from ..faults import Fault, Reported
from ..limits import MOST_BYTES, check_size

# A server that does not return the closing handshake must not hold up a finished reply.
SOCKET_OPTIONS = {"close_timeout": 1, "max_size": MOST_BYTES, "compression": None}


class Events:
    """As plain JSON, since servers that copy a protocol send events that the SDK's types do not know."""

    def __init__(self, connection: Any) -> None:
        self._connection = connection
        self._received = 0
        self.confirmed: dict[str, Any] = {}  # the session's settings, as of the last `session.updated`
        self.responding = False

    async def send(self, kind: str, **fields: Any) -> None:
        try:
            await self._connection.send_raw(json.dumps({"type": kind, **fields}))
        except ConnectionClosed:
            return  # the reason is among the events that are still to be read

    async def next(self) -> dict[str, Any]:
        try:
            message = await self._connection.recv_bytes()
        except ConnectionClosed as closed:
            if closed.rcvd and closed.rcvd.reason:
                raise Reported(f"a close of the socket: {closed.rcvd.reason}") from None
            raise Fault("passing", "the socket was closed before the reply was over") from None
        self._received += len(message)
        check_size(self._received)
        event = json.loads(message)
        if event["type"] == "error":
            raise Reported(event)
        if event["type"] == "session.updated":
            self.confirmed = event.get("session") or {}
        elif event["type"].startswith("response."):
            self.responding = event["type"] != "response.done"
        return dict(event)

    async def until(self, kind: str) -> dict[str, Any]:
        while (event := await self.next())["type"] != kind:
            pass
        return event
