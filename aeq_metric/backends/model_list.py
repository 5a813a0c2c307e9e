"""What a server's list of models says about one of them, which is all that tells new weights from old."""

from __future__ import annotations

import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from ..runtime.cache import key_of

# These change while the weights stay: vLLM draws a new `permission` for each request.
_PASSING = ("permission", "status", "state", "pricing", "top_provider", "description", "benchmarks")
# vLLM's folder or repository, llama.cpp's counts of parameters and bytes, and other servers' hashes.
_WEIGHTS = ("root", "parent", "meta", "digest", "sha", "revision")
# vLLM and llama.cpp give the present as `created`, where Ollama gives the time of the weights.
PRESENT_SECONDS = 3


def entry_for(model: str, listed: list[dict[str, Any]], headers: Mapping[str, str]) -> dict[str, Any]:
    """llama.cpp serves its one model under any name, and Ollama adds a tag."""
    named = [one for one in listed if one.get("id") in (model, f"{model}:latest", f"models/{model}")]
    found = named or (listed if len(listed) == 1 else [{}])
    entry = {name: value for name, value in found[0].items() if name not in _PASSING}
    now = time.time()
    with suppress(ValueError):
        now = parsedate_to_datetime(headers.get("date", "")).timestamp()
    if isinstance(created := entry.get("created"), (int, float)) and abs(created - now) <= PRESENT_SECONDS:
        del entry["created"]
    return entry


def weights_in(entry: Mapping[str, Any]) -> str | None:
    """A hash of what names the weights, where anything does. Unlike a time, it outlasts a restart."""
    named = {name: entry[name] for name in _WEIGHTS if entry.get(name)}
    return key_of(named)[:8] if named else None
