"""The rating page. It is one component, so that a key press is answered without a trip to the server."""

from __future__ import annotations

import secrets
from pathlib import Path
from typing import Any

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from aeq_metric.ratings.sample import Sample

from ..fragments import fragment
from .desk import Desk
from .ledger import Ledger

TEMPLATES = Path(__file__).parent / "templates"


def rating_page(sample: Sample, ledger: Ledger) -> None:
    """Call this inside a `gr.Blocks`."""
    # Gradio reads its settings as it is imported, and `serve` sets them.
    from ..components import panel

    desk = Desk(sample, ledger)

    def ask(request: Any) -> dict[str, Any]:
        return desk.answer(request)

    html, style, script = ((TEMPLATES / f"page.{end}").read_text("utf-8") for end in ("html", "css", "js"))
    panel(
        "", script, html_template=fragment("head", styles=[style], scripts=[]) + html, server_functions=[ask]
    )


def owners_route(ledger: Ledger) -> Route:
    """Everyone's ratings, at an address that only the terminal shows: raters' names are not secret."""

    def download(_: Request) -> Response:
        headers = {
            "Content-Disposition": 'attachment; filename="all-ratings.jsonl"',
            "Cache-Control": "no-store",
        }
        return Response(ledger.whole_copy(), headers=headers, media_type="application/x-ndjson")

    return Route(f"/ratings/{secrets.token_hex(16)}", download, name="Everyone's ratings, for you alone")
