"""What scoring finds: items, their summary, and the folder that holds them."""

from .files import ITEMS, REPORT, SUMMARY, Result, item_json, load, load_summary, save
from .sharing import load_all, shareable

__all__ = [
    "ITEMS",
    "REPORT",
    "SUMMARY",
    "Result",
    "item_json",
    "load",
    "load_all",
    "load_summary",
    "save",
    "shareable",
]
