"""The first screen: one sentence, its tones, and each system's replies."""

from __future__ import annotations

from typing import Any

from aeq_metric.report.html.groups import group_html

from .clips import clip_url
from .components import Asked, live_panel
from .filters import EVERY, FILTERS, matching
from .fragments import labels, message
from .visitors import Visitors

# As many columns as a laptop's screen shows without scrolling.
SYSTEMS_AT_ONCE = 4
_FILTER_IN_ADDRESS = {name.lower().replace(" ", "-"): name for name in FILTERS}


def side_by_side(visitors: Visitors) -> None:
    """The address names the `sentence`, the filter to `show` and the systems to `hide`."""
    groups = visitors.exhibit.groups
    named = labels([group[0] for group in groups.values()])
    # What a search looks in, besides the label.
    words = {
        key: " ".join({key, *(text for i in group for text in (i.id, i.text, i.situation))})
        for key, group in groups.items()
    }

    def view(asked: Asked) -> dict[str, Any]:
        results = visitors.results(asked.visitor)
        hidden = asked.all("hide") or [result.name for result in visitors.exhibit.results[SYSTEMS_AT_ONCE:]]
        # An upload goes by a part of its key, so that a later one of the same name is not hidden too.
        known_as = {r.name: r.name for r in results} | {
            upload.result.name: upload.key[:8] for upload in visitors.uploads(asked.visitor)
        }
        shown = [result for result in results if known_as[result.name] not in hidden]
        wanted = _FILTER_IN_ADDRESS.get(asked.one("show"), EVERY)
        found = matching(wanted, shown, groups)
        current = asked.one("sentence") if asked.one("sentence") in found else next(iter(found), None)
        places = {key: f"{n}/{len(found)}  " for n, key in enumerate(found, 1)}
        return {
            "html": message(f"“{wanted}” finds no sentence for the chosen systems.", "verdict")
            if current is None
            else group_html(groups[current], shown, clip_url, found[current]),
            "current": current,
            "sentences": [
                {
                    "key": key,
                    "label": places.get(key, "") + named[groups[key][0].id],
                    "words": words[key],
                    "passes": key in found,
                }
                for key in {**found, **groups}
            ],
            "filter": next(key for key, name in _FILTER_IN_ADDRESS.items() if name == wanted),
            "filters": list(_FILTER_IN_ADDRESS.items()),
            "systems": [{"name": n, "value": v, "checked": v not in hidden} for n, v in known_as.items()],
        }

    live_panel(view, "side-by-side", controls="side_by_side")
