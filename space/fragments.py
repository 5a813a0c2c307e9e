"""HTML for the app's panels, from the templates beside this file."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import Any

from aeq_bench_dataset import InputError
from aeq_bench_dataset.instance import Instance
from aeq_metric.report.html.templating import fill

from . import limits

TEMPLATES = Path(__file__).parent / "templates"
# Of a sentence in a menu.
LABEL_CHARACTERS = 110


def fragment(name: str, /, **values: Any) -> str:
    return fill(TEMPLATES / f"{name}.html", limits=limits, **values)


def message(text: str, kind: str = "warning") -> str:
    """Gradio's own pop-ups would take the text, which can be a visitor's, as HTML."""
    return fragment("message", text=text, kind=kind)


def refusal(error: InputError) -> str:
    return message(f"Not scored: {error}")


def labels(instances: Collection[Instance]) -> dict[str, str]:
    """Each instance's words for a menu, by id; with the context where the same words have several."""
    contexts = Counter(text for text, _ in {(i.text, i.situation) for i in instances})
    whole = {i.id: f"{i.text} · {i.situation}" if contexts[i.text] > 1 else i.text for i in instances}
    return {
        id_: text[:LABEL_CHARACTERS] + "…" * (len(text) > LABEL_CHARACTERS) for id_, text in whole.items()
    }
