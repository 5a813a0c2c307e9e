"""The templates that the report and the app share. Everything put into them is escaped."""

from __future__ import annotations

import operator
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ... import rubric
from ...comparison.differences import MEASURES
from .. import comparison, faults, phrasing, rules

TEMPLATES = Path(__file__).parent / "templates"


def asset(name: str) -> str:
    return (TEMPLATES / name).read_text(encoding="utf-8")


def fill(template: Path, **values: Any) -> str:
    """The template's HTML. It can use those beside it, and the report's."""
    return _environment(template.parent).get_template(template.name).render(**values)


@cache
def _environment(folder: Path) -> Environment:
    loader = FileSystemLoader([folder, TEMPLATES])
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    environment.globals.update(
        rubric=rubric,
        phrasing=phrasing,
        wording=comparison,
        to_fix=faults,
        team_rules=rules,
        MEASURES=MEASURES,
    )
    environment.filters.update(
        two="{:.2f}".format, percent="{:.1%}".format, words=lambda key: key.replace("_", " ")
    )
    environment.tests.update(holding=operator.contains)
    return environment
