"""The user's own Python, named as `python:module:name`."""

from __future__ import annotations

import ast
import importlib
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any

from aeq_bench_dataset.errors import InputError

from .cache import key_of

_PACKAGE = Path(__file__).parent.parent


def imported(spec: str, kind: str) -> Any:
    """What the spec names. Its module may be a path that ends in `.py`."""
    module, _, name = spec.removeprefix("python:").rpartition(":")
    if not module or not name:
        raise InputError(f"{spec!r} does not name a {kind}; write python:module:{kind}")
    file = Path(module).absolute() if module.endswith(".py") else None
    # A console script, unlike `python`, does not look in the working folder.
    sys.path.insert(0, str(file.parent) if file else os.getcwd())
    try:
        loaded = importlib.import_module(file.stem if file else module)
        if file and file.resolve() != Path(getattr(loaded, "__file__", None) or "").resolve():
            raise ImportError(f"another module named {file.stem} is already in use; rename this file")
        return reduce(getattr, name.split("."), loaded)
    except Exception as error:  # importing runs the user's code
        raise InputError(f"{spec} cannot be loaded: {described(error)}") from error


def source_hash(spec: str) -> str | None:
    """Of the imported spec's module, and of the modules beside it that it imports. None where it has no source."""
    written = spec.removeprefix("python:").rpartition(":")[0]
    name = Path(written).stem if written.endswith(".py") else written
    file = Path(getattr(sys.modules.get(name), "__file__", None) or "")
    if file.suffix != ".py" or not file.is_file():
        return None
    root = file.parents[name.count(".") + (file.stem == "__init__")]
    # Beside an installed package lie all the others.
    own = root / name.partition(".")[0] if root.name.endswith("-packages") else root
    sources: dict[Path, str] = {}
    waiting = [file]
    while waiting:
        if (path := waiting.pop()) not in sources:
            sources[path] = path.read_text(encoding="utf-8", errors="replace")
            waiting += (one for one in _imports(path, root) if one.is_relative_to(own) and one.is_file())
    return key_of(sorted(sources.values()))[:8]


def _imports(path: Path, root: Path) -> Iterator[Path]:
    """The files that its import statements could mean, read and not run, so that lazy imports count."""
    with suppress(SyntaxError, ValueError, IndexError):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                base = path.parents[level - 1] if (level := getattr(node, "level", 0)) else root
                for alias in node.names:
                    parts = f"{getattr(node, 'module', None) or ''}.{alias.name}".strip(".").split(".")
                    for end in range(1, len(parts) + 1):
                        module = base.joinpath(*parts[:end])
                        yield from (module.with_suffix(".py"), module / "__init__.py")


def described(error: Exception) -> str:
    """The error in a line, with where the user's code raised it."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    theirs = not Path(frame.filename).is_relative_to(_PACKAGE) and not frame.filename.startswith("<")
    where = f" ({Path(frame.filename).name}, line {frame.lineno})" if theirs else ""
    return f"{type(error).__name__}: {error}{where}"
