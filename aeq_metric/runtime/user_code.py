"""The user's own Python, named as `python:module:name`."""

from __future__ import annotations

import importlib
import os
import sys
import traceback
from functools import reduce
from pathlib import Path
from typing import Any

from aeq_bench_dataset.errors import InputError

_PACKAGE = Path(__file__).parent.parent


def imported(spec: str, kind: str) -> Any:
    """What the spec names. Its module may be a path that ends in `.py`."""
    module, _, name = spec.removeprefix("python:").rpartition(":")
    if not module or not name:
        raise InputError(f"{spec!r} does not name a {kind}; write python:module:{kind}")
    folder = os.getcwd()
    if module.endswith(".py"):
        folder, module = str(Path(module).absolute().parent), Path(module).stem
    # A console script, unlike `python`, does not look in the working folder.
    sys.path.insert(0, folder)
    try:
        return reduce(getattr, name.split("."), importlib.import_module(module))
    except Exception as error:  # importing runs the user's code
        raise InputError(f"{spec} cannot be loaded: {described(error)}") from error


def described(error: Exception) -> str:
    """The error in a line, with where the user's code raised it."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    theirs = not Path(frame.filename).is_relative_to(_PACKAGE) and not frame.filename.startswith("<")
    where = f" ({Path(frame.filename).name}, line {frame.lineno})" if theirs else ""
    return f"{type(error).__name__}: {error}{where}"
