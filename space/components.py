"""Gradio's components as the page uses them. Their scripts are in templates/, and app.js holds what those share."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import gradio as gr

from .fragments import TEMPLATES, fragment

# For an event that only redraws: it waits for no other visitor's, and is no part of an API.
QUICK = {"concurrency_limit": None, "show_progress": "hidden", "api_visibility": "private"}
# The `js` of an event after which a visitor has other systems or ratings.
REDRAW = "() => aeq.redraw()"


@dataclass(frozen=True)
class Asked:
    """Who wants a live panel drawn, and the parameters of their page's address."""

    visitor: str = ""
    parameters: tuple[tuple[str, str], ...] = ()

    def all(self, name: str) -> list[str]:
        return [value for key, value in self.parameters if key == name]

    def one(self, name: str) -> str:
        return next(iter(self.all(name)), "")


def panel(html: Any = "", script: str | None = None, **options: Any) -> gr.HTML:
    """A `gr.HTML` in the report's style. What it is given must already be escaped."""
    return gr.HTML(html, elem_classes="aeq", apply_default_css=False, js_on_load=script, **options)


def live_panel(
    view: Callable[[Asked], dict[str, Any]], elem_id: str, controls: str = "", script: str = ""
) -> gr.HTML:
    """A panel that follows the address and the visitor's uploads. It shows the `html` of its `view`.

    `controls` names a template to go above it, and the script that works it. `script` runs besides.
    """

    def draw(request: dict[str, Any]) -> dict[str, Any]:
        return view(Asked(str(request["visitor"]), tuple((str(k), str(v)) for k, v in request["address"])))

    main = (TEMPLATES / f"{controls}.js").read_text("utf-8") if controls else "aeq.live(element, server);"
    return panel(
        view(Asked())["html"],
        main + script,
        html_template=fragment("live_panel", controls=controls),
        server_functions=[draw],
        elem_id=elem_id,
    )


def keep_across_reloads(page: gr.Blocks, *fields: Any) -> None:
    """Gradio reloads the page once it is back in touch with the server. Each field needs an `elem_id`."""
    for field in fields:
        field.change(None, field, js=f"(value) => aeq.note({json.dumps(field.elem_id)}, value)")
    ids = json.dumps([field.elem_id for field in fields])
    page.load(None, list(fields), list(fields), js=f"(...now) => aeq.noted({ids}, now)")
