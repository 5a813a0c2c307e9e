"""`aeq voice --record`: a page on this machine, on which a person reads each line in each tone."""

from __future__ import annotations

import json
import signal
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.files.audio import Clip

from .folder import distinct, keep
from .script import Line

LOOPBACK = "127.0.0.1"
PAGE = Path(__file__).parent / "templates" / "record.html"
MAX_TAKE_BYTES = 32 * 2**20
# Of full scale, -50 dB. A muted microphone stays under it.
QUIETEST_PEAK = 0.003


def record(lines: Sequence[Line], folder: Path, port: int | None, announce: Callable[[str], None]) -> None:
    """Serve the page until its Finish button, Ctrl-C or SIGTERM."""
    try:
        server = _Studio(distinct(lines), folder, port or 0)
    except OSError as error:
        raise InputError(f"cannot listen on port {port}: {error.strerror}; choose another --port") from error
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with server, suppress(KeyboardInterrupt):
            announce(f"The recording page is at http://{LOOPBACK}:{server.server_port}/ (Ctrl-C stops it)")
            server.serve_forever()
    finally:
        signal.signal(signal.SIGTERM, earlier)


class _Studio(ThreadingHTTPServer):
    def __init__(self, lines: Sequence[Line], folder: Path, port: int) -> None:
        super().__init__((LOOPBACK, port), _Handler)
        self.lines, self.folder = {f"/{line.file}": line for line in lines}, folder


class _Handler(BaseHTTPRequestHandler):
    """Changes come by PUT, which a browser lets no other site send here."""

    server: _Studio

    def parse_request(self) -> bool:
        if not super().parse_request():
            return False
        # Another site's name can be pointed at this machine, and would then count as the page's own.
        if self.headers.get("Host", "").partition(":")[0] not in (LOOPBACK, "localhost"):
            self._answer(HTTPStatus.FORBIDDEN, f"Open this page at {LOOPBACK}.".encode())
            return False
        self.path = self.path.partition("?")[0]
        return True

    def do_GET(self) -> None:
        folder, line = self.server.folder, self.server.lines.get(self.path)
        if self.path == "/":
            self._answer(HTTPStatus.OK, PAGE.read_bytes(), "text/html; charset=utf-8")
        elif self.path == "/lines":
            shown = [
                {
                    "url": url,
                    "text": one.instance.text,
                    "tone": one.tone,
                    "context": one.instance.situation,
                    "taken": (folder / one.file).exists(),
                }
                for url, one in self.server.lines.items()
            ]
            self._answer(HTTPStatus.OK, json.dumps(shown).encode(), "application/json")
        elif line and (folder / line.file).exists():
            self._answer(HTTPStatus.OK, (folder / line.file).read_bytes(), "audio/wav")
        else:
            self._answer(HTTPStatus.NOT_FOUND)

    def do_PUT(self) -> None:
        line, length = self.server.lines.get(self.path), self.headers.get("Content-Length", "")
        if self.path == "/finished":
            self._answer(HTTPStatus.OK)
            threading.Thread(target=self.server.shutdown).start()
        elif line is None:
            self._answer(HTTPStatus.NOT_FOUND, b"this line is no longer in the script; reload the page")
        elif not length.isdecimal() or int(length) > MAX_TAKE_BYTES:
            self._answer(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, b"it is too long")
        else:
            self._save(Clip(self.rfile.read(int(length))), line)

    def _save(self, take: Clip, line: Line) -> None:
        try:
            if abs(take.samples()).max(initial=0) < QUIETEST_PEAK:
                raise InputError("it is silent; check the microphone")
            keep(take, line, self.server.folder)
        except (InputError, OSError) as error:
            self._answer(HTTPStatus.UNPROCESSABLE_ENTITY, str(error).encode())
        else:
            self._answer(HTTPStatus.OK)

    def _answer(self, status: HTTPStatus, body: bytes = b"", kind: str = "text/plain; charset=utf-8") -> None:
        self.send_response(status)
        headers = {
            "Content-Type": kind,
            "Content-Length": len(body),
            "Cache-Control": "no-store",
            "X-Frame-Options": "DENY",
        }
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        """The terminal is for the page's address."""
