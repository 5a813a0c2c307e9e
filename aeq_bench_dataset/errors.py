"""The one error that means "the input is wrong": the command line turns it into exit status 2."""

from __future__ import annotations

from collections.abc import Sequence

# Every problem of a benchmark-sized file is shown. Past this many, readers stop looking.
MAX_LISTED = 500


class InputError(ValueError):
    """Bad input. The message names the cause and, where it can, the file, the line and the remedy."""


def listing(headline: str, problems: Sequence[str], remedy: str = "") -> InputError:
    """One error for many problems, so that a user can mend them all in one go."""
    lines = [f"{headline}:", *(f"  {problem}" for problem in problems[:MAX_LISTED])]
    if len(problems) > MAX_LISTED:
        lines.append(f"  … and more; these are the first {MAX_LISTED}")
    return InputError("\n".join([*lines, remedy] if remedy else lines))
