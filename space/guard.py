"""What a visitor may ask of the server.

Gradio fetches any public address that is put where a file should be, in a route or in an event's data, and
has many routes that these pages do not use. So requests are let through by a list, and the rest refused.
"""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .limits import MAX_EVENT_BYTES, MAX_UPLOAD_BYTES, MIB, NO_ROOM, has_room

API = "/gradio_api/"
_READ = ("queue/data", "queue/status", "upload_progress", "startup-events", "app_id", "info")
_EVENTS = ("queue/join", "run/predict", "component_server", "cancel", "reset")


class _Refused(Exception):
    def __init__(self, status: int, reason: str) -> None:
        self.response = JSONResponse({"error": reason, "detail": reason}, status)


class Guard:
    """ASGI middleware. `uploads` is Gradio's own folder, the only one whose files a request may name."""

    def __init__(self, app: ASGIApp, uploads: Path) -> None:
        self.app = app
        self.uploads = uploads.resolve()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            try:
                receive = await self._admit(scope, receive)
            except _Refused as refusal:
                return await refusal.response(scope, receive, send)
        await self.app(scope, receive, send)

    async def _admit(self, scope: Scope, receive: Receive) -> Receive:
        _, in_api, route = scope["path"].partition(API)
        route = route.rstrip("/")
        if scope["method"] in ("GET", "HEAD", "OPTIONS"):
            if route.startswith("file="):
                self._check_file(route.removeprefix("file="))
                return receive
            if not in_api or route in _READ or route.startswith("heartbeat/"):
                return receive
        elif route == "upload":
            self._check_upload(Headers(scope=scope).get("content-length", ""))
            return receive
        elif route in _EVENTS:
            body = await _body(receive)
            for path in _paths_in(body):
                self._check_file(path)
            return _replay(body, receive)
        raise _Refused(403, "This app does not offer that route.")

    def _check_file(self, path: Any) -> None:
        local = isinstance(path, str) and "\0" not in path and os.path.isabs(path)
        if not local or not Path(os.path.realpath(path)).is_relative_to(self.uploads):
            raise _Refused(403, "Only a file that was uploaded can be used, not a path or an address.")

    def _check_upload(self, length: str) -> None:
        if not length.isdecimal():
            raise _Refused(411, "An upload must state its length.")
        # The margin is for the form that wraps the file.
        if int(length) > MAX_UPLOAD_BYTES + MIB:
            raise _Refused(413, f"An upload can have at most {MAX_UPLOAD_BYTES // MIB} MiB.")
        if not has_room(self.uploads, int(length)):
            raise _Refused(507, NO_ROOM.capitalize())


async def _body(receive: Receive) -> bytes:
    body = b""
    while True:
        message = await receive()
        body += message.get("body", b"")
        if len(body) > MAX_EVENT_BYTES:
            raise _Refused(413, "That is more text than this app takes at once.")
        if not message.get("more_body"):
            return body


def _replay(body: bytes, receive: Receive) -> Receive:
    waiting: list[Message] = [{"type": "http.request", "body": body, "more_body": False}]

    async def replayed() -> Message:
        return waiting.pop() if waiting else await receive()

    return replayed


def _paths_in(body: bytes) -> list[Any]:
    """The `path` of every object in the JSON, at any depth, since that is how Gradio finds files."""
    paths: list[Any] = []
    try:
        json.loads(body, object_pairs_hook=lambda pairs: paths.extend(v for k, v in pairs if k == "path"))
    except (ValueError, RecursionError):
        raise _Refused(400, "The request is not JSON.") from None
    return paths
