"""What scoring finds: items, their summary, and the folder that holds them."""

from .files import (
    CLIPS,
    INSTANCES,
    ITEMS,
    REPORT,
    SUMMARY,
    TONES,
    Result,
    item_json,
    load,
    load_summary,
    save,
    summary_json,
)
from .sharing import load_all, shareable

__all__ = [
    "CLIPS",
    "INSTANCES",
    "ITEMS",
    "REPORT",
    "SUMMARY",
    "TONES",
    "Result",
    "item_json",
    "load",
    "load_all",
    "load_summary",
    "save",
    "shareable",
    "summary_json",
]
