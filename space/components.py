"""The page's own components. Their scripts are in templates/, and app.js holds what those share."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gradio as gr

from aeq_bench_dataset import InputError

from .fragments import TEMPLATES, fragment

# For an event that only redraws: it waits for no other visitor's, and is no part of an API.
QUICK = {"concurrency_limit": None, "show_progress": "hidden", "api_visibility": "private"}
# The `js` of an event that has file boxes among its inputs: it waits until their files are on the server.
WITH_FILES = "(...inputs) => aeq.withFiles(inputs)"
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


@dataclass(frozen=True)
class Sent:
    """What a file box holds. The guard has seen to it that the files are uploads."""

    visitor: str
    files: tuple[Path, ...]

    @classmethod
    def of(cls, value: dict[str, Any]) -> Sent:
        if value.get("error"):
            raise InputError(str(value["error"]))
        files = tuple(Path(file["path"]) for file in value.get("files", ()))
        if gone := [file.name for file in files if not file.is_file()]:
            raise InputError(f"{gone[0]} is no longer on the server; choose or record it again")
        return cls(str(value.get("visitor", "")), files)


def panel(html: Any = "", script: str | None = None, **options: Any) -> gr.HTML:
    """A `gr.HTML` in the report's style. What it is given must already be escaped."""
    return gr.HTML(html, elem_classes="aeq", apply_default_css=False, js_on_load=script, **options)


def live_panel(view: Callable[[Asked], dict[str, Any]], elem_id: str, controls: str = "") -> None:
    """A panel that follows the address and the visitor's uploads. It shows the `html` of its `view`.

    `controls` names a template to go above it, and the script that works it.
    """

    def draw(request: dict[str, Any]) -> dict[str, Any]:
        return view(Asked(str(request["visitor"]), tuple((str(k), str(v)) for k, v in request["address"])))

    panel(
        view(Asked())["html"],
        _script(controls) if controls else "aeq.live(element, server)",
        html_template=fragment("live_panel", controls=controls),
        server_functions=[draw],
        elem_id=elem_id,
    )


def file_box(label: str, elem_id: str, *, record: bool = False, several: bool = False) -> gr.HTML:
    """Gradio's own boxes are empty to an event until their upload ends, and refuse audio in a .webm file."""
    html = fragment("file_box", label=label, name=elem_id, record=record, several=several)
    return panel({"box": elem_id}, _script("file_box"), html_template=html, elem_id=elem_id)


def _script(name: str) -> str:
    return (TEMPLATES / f"{name}.js").read_text(encoding="utf-8")
