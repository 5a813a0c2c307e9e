"""Audio for the page, at addresses that cannot be guessed and tell nothing about the clip."""

from __future__ import annotations

import hmac
import re
import secrets
from weakref import WeakValueDictionary

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from aeq_bench_dataset import InputError
from aeq_bench_dataset.files.audio import Clip
from aeq_metric.report.html.playback import playable

_SECRET = secrets.token_bytes(32)
# Weak, so that a visitor's audio stops being served when their session lets go of it.
_offered: WeakValueDictionary[str, Clip] = WeakValueDictionary()


def clip_url(clip: Clip) -> str:
    """An address, relative to the page, that plays the clip for as long as the caller keeps the `Clip`."""
    token = hmac.new(_SECRET, f"{id(clip)} {clip.digest}".encode(), "sha256").hexdigest()[:32]
    _offered[token] = clip
    return f"clips/{token}"


def _play(request: Request) -> Response:
    try:
        content, media_type = playable(_offered[request.path_params["token"]])
    except (KeyError, InputError):
        return PlainTextResponse("No such clip.", 404)
    headers = {"Accept-Ranges": "bytes", "Cache-Control": "private", "X-Content-Type-Options": "nosniff"}
    # Browsers seek by ranges, and Safari plays nothing without them.
    wanted = re.fullmatch(r"bytes=(\d{1,12})-(\d{0,12})", request.headers.get("range", ""))
    size = len(content)
    start, end = (int(wanted[1]), min(int(wanted[2] or size), size - 1)) if wanted else (1, 0)
    if start > end:
        return Response(content, 200, headers, media_type)
    headers["Content-Range"] = f"bytes {start}-{end}/{size}"
    return Response(content[start : end + 1], 206, headers, media_type)


ROUTE = Route("/clips/{token}", _play)
