"""HTML for the app's panels, from the templates beside this file."""

from __future__ import annotations

from pathlib import Path
from textwrap import shorten
from typing import Any

from aeq_metric.report.templating import fill

from . import limits

TEMPLATES = Path(__file__).parent / "templates"
# Of a sentence in a menu.
LABEL_CHARACTERS = 110


def fragment(name: str, **values: Any) -> str:
    return fill(TEMPLATES / f"{name}.html", limits=limits, **values)


def message(text: str, kind: str = "warning") -> str:
    """Gradio's own pop-ups would take the text, which can be a visitor's, as HTML."""
    return fragment("message", text=text, kind=kind)


def label(text: str) -> str:
    short = shorten(text, LABEL_CHARACTERS, placeholder="…")
    return text[:LABEL_CHARACTERS] if short == "…" else short
