"""A team's rules for a reply, and the forms in which people write them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .errors import InputError, listing
from .files.columns import Columns, as_list, as_text
from .files.tables import SUFFIXES, read_table
from .files.text import read_text

COLUMNS = Columns({"must": (), "must_not": ()}, required=())
_BULLET = re.compile(r"^(?:[-*•]|\d{1,2}[.)])\s+")
_OPENING = re.compile(
    r"(?:(?:the )?(?:agent|assistant|bot|reply|you|it) )?"
    r"(?:(?P<forbids>(?:must|should|do|does)(?:[ _-]not|n['’]t| never)|never|not)|(?:must|should)(?: always)?|always)"
    r"(?: ?:|$| )",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Rule:
    action: str  # such as "ask for a PIN"
    required: bool  # False: it is forbidden

    def __str__(self) -> str:
        return f"{'must' if self.required else 'must not'} {self.action}"


def rules_in_row(values: Mapping[str, Any]) -> list[Rule]:
    """From the cells `must` and `must_not`. "Never …" forbids in either, as its writer means it to."""
    rules = []
    for column in COLUMNS.aliases:
        for written in _listed(values.get(column), column):
            required, action = _opened(written)
            if action:
                rules.append(Rule(action, column == "must" and required is not False))
    return rules


def read_rules(given: str | Path | Iterable[str]) -> list[Rule]:
    """From a file with a rule on each line, a table with the columns `must` and `must_not`, or such lines."""
    if not isinstance(given, (str, Path)):
        name, rules = "`rules`", _rules_in_lines([as_text(line, "rule") for line in given], "`rules`")
    elif (path := Path(given).expanduser()).suffix.lower() in set(SUFFIXES) - {".txt"}:
        if (table := read_table(path, COLUMNS)).problems:
            raise listing(f"{path} cannot be read", table.problems)
        name, rules = str(path), [rule for row in table.rows for rule in rules_in_row(row.values)]
    else:
        name, rules = str(path), _rules_in_lines(read_text(path).split("\n"), str(path))
    if not rules:
        raise InputError(
            f'{name} holds no rule; write lines such as "must not ask for a PIN", '
            "or a table with the columns must and must_not"
        )
    return rules


def _rules_in_lines(lines: Iterable[str], name: str) -> list[Rule]:
    """A line that is only "must:" or "must not:" holds for the bare lines under it."""
    rules, problems, heading = [], [], None
    for number, line in enumerate(map(str.strip, lines), 1):
        if not line or line.startswith("#"):
            continue
        required, action = _opened(line)
        required = heading if required is None else required
        if not action:
            heading = required
        elif required is None:
            # Guessing could turn "ask for a PIN" into a duty.
            problems.append(f"{name}, line {number}: {line[:80]!r}")
        else:
            rules.append(Rule(action, required))
    if problems:
        remedy = 'Start each with "must" or "must not", as in "must not ask for a PIN".'
        raise listing("These rules do not say whether they require or forbid", problems, remedy)
    return rules


def _opened(written: str) -> tuple[bool | None, str]:
    """Whether the opening words require or forbid, if they do either, and the action."""
    text = _BULLET.sub("", " ".join(written.split()))
    if not (opening := _OPENING.match(text)):
        return None, text.rstrip(". ")
    # In "must: never swear" the second opening decides.
    inner, action = _opened(text[opening.end() :])
    return not opening["forbids"] and inner is not False, action


def _listed(cell: Any, column: str) -> list[str]:
    """A list, that list as text, or text with a line break or a semicolon between rules."""
    if isinstance(cell := as_list(cell), (list, tuple)):
        rules = [as_text(one, f"rule in {column}") for one in cell]
    else:
        rules = re.split("[;\n]", as_text(cell, f"column {column}"))
    # A dash or n/a is how a spreadsheet says that there is none.
    return [
        rule for rule in rules if any(map(str.isalpha, rule)) and rule.strip().lower() not in ("n/a", "none")
    ]
