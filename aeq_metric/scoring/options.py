"""The options of `score`, for the shells over it that must accept other keywords too."""

from __future__ import annotations

import difflib
import inspect
from collections.abc import Callable, Collection
from typing import Any

from aeq_bench_dataset.errors import InputError

# From difflib: "speak", "judges" and "baseurl" pass, and a trainer's "completion_ids" does not.
ALIKE = 0.8


def options_of(function: Callable[..., Any]) -> tuple[str, ...]:
    """Its public arguments that have a default."""
    arguments = inspect.signature(function).parameters.values()
    return tuple(one.name for one in arguments if one.default is not one.empty and one.name[0] != "_")


def meant_by(name: str, options: Collection[str]) -> str | None:
    """The option that `name` nearly is, or that it starts or ends with, as in `judge_model`."""
    plain = name.casefold().replace("-", "_")
    close = difflib.get_close_matches(plain, options, 1, ALIKE)
    within = (one for one in options if plain.startswith(f"{one}_") or plain.endswith(f"_{one}"))
    return close[0] if close else next(within, None)


def no_such_option(name: str, where: str, options: Collection[str]) -> InputError:
    guess = f"did you mean {meant!r}? " if (meant := meant_by(name, options)) else ""
    return InputError(f"{where} has no option {name!r}; {guess}its options are {', '.join(options)}")
