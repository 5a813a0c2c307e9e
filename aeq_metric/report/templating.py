"""The templates that the report and the app share. Everything put into them is escaped."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jinja2 import Environment

TEMPLATES = Path(__file__).parent / "templates"


def asset(name: str) -> str:
    return (TEMPLATES / name).read_text(encoding="utf-8")
