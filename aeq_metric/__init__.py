"""AEQ-Bench's metrics: how replies are judged. The names in `__all__` are the public interface."""

from __future__ import annotations

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aeq_bench_dataset.errors import InputError

from .version import __version__

if TYPE_CHECKING:
    from .rewards import reward
    from .scoring import score

__all__ = ["InputError", "__version__", "path", "reward", "score"]

_ON_USE = {"score": "scoring", "reward": "rewards"}
_MODULES = ("tone", "validity", "content", "delivery")


def path(stage: str | None = None) -> str:
    """The folder to give `evaluate.load`.

    Args:
        stage: "tone", "validity", "content" or "delivery" for that stage's metric; by default all stages.

    Returns:
        The path of the metric's folder.

    Raises:
        InputError: For any other stage.
    """
    package = Path(__file__).parent
    if stage is None:
        return str(package)
    if stage not in _MODULES:
        raise InputError(
            f"there is no metric {stage!r}; use {', '.join(_MODULES)}, or nothing for all stages"
        )
    return str(package / "modules" / f"aeq_{stage}")


def __getattr__(name: str) -> Any:
    if name not in _ON_USE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_ON_USE[name]}", __name__), name)
