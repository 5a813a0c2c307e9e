"""The ratings file of `aeq rate`, which several raters and processes share.

Each answer rewrites the whole file and swaps it in. So a kill damages nothing, and a changed answer leaves no
older one behind.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from filelock import FileLock

from aeq_bench_dataset import InputError
from aeq_bench_dataset.files.text import read_text
from aeq_bench_dataset.files.writing import json_lines, write_whole
from aeq_metric.migrations import require_known
from aeq_metric.ratings.draw import Draw
from aeq_metric.ratings.files import FORMAT
from aeq_metric.ratings.matching import rater_key
from aeq_metric.ratings.sample import Sample
from aeq_metric.ratings.scales import SKIPPED

# Enough for `aeq agree` to find each reply, and nothing that tells a rater whose it was.
_BLIND = ("rater", "criterion", "rating", "item", "draw", "format")
_REMEDY = "give the folders and --seed that it was begun with, or name another --ratings file"


class Ledger:
    def __init__(self, path: Path, sample: Sample) -> None:
        if path.suffix.lower() != ".jsonl" or path.is_dir():
            raise InputError(f"{path}: `aeq rate` writes JSON Lines; name a file that ends in .jsonl")
        self.path, self._sample = path.resolve(), sample
        self._lock = FileLock(self.path.with_name(f".{self.path.name}.lock"))
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self._lock:
                self._rows()
        except OSError as error:
            raise InputError(f"{path} cannot be written: {error.strerror}; name another --ratings") from error

    def answers(self, rater: str) -> dict[str, dict[str, str]]:
        """What a rater has said so far, by the reply's blind name and the criterion."""
        found: dict[str, dict[str, str]] = {}
        for row in _by(rater, self._rows()):
            found.setdefault(row["item"], {})[row["criterion"]] = row["rating"]
        return found

    def record(self, rater: str, item: str, answers: Mapping[str, str]) -> dict[str, str]:
        """Put these answers about one reply on disk, and return all that the rater has now said of it.

        Their other answers stay as they are, and a skip never takes the place of a grade.
        """
        blind = {"rater": rater, "item": item, "draw": self._sample.draw.code}
        with self._lock:
            rows = self._rows()
            own = [row for row in _by(rater, rows) if row["item"] == item]
            before = {row["criterion"]: row["rating"] for row in own}
            new = {name: a for name, a in answers.items() if a != SKIPPED or name not in before}
            if not new.items() <= before.items():
                kept = [row for row in rows if row not in own or row["criterion"] not in new]
                added = [self._named({**blind, "criterion": name, "rating": a}) for name, a in new.items()]
                write_whole(self.path, json_lines([*kept, *added]))
        return before | new

    def blind_copy(self, rater: str) -> str:
        """A rater's own rows. Other raters' would sway them."""
        return json_lines({name: row[name] for name in _BLIND} for row in _by(rater, self._rows()))

    def whole_copy(self) -> str:
        return json_lines(self._rows())

    def _rows(self) -> list[dict[str, Any]]:
        lines = read_text(self.path).split("\n") if self.path.exists() else []
        rows = []
        for number, line in enumerate(lines, 1):
            try:
                if line.strip():
                    rows.append(self._checked(line))
            except InputError as error:
                raise InputError(f"{self.path}, line {number}: {error}") from error
        return rows

    def _checked(self, line: str) -> dict[str, Any]:
        try:
            row = json.loads(line)
            require_known(row["format"], FORMAT, "it")
            if not all(isinstance(row[name], str) for name in _BLIND if name != "format"):
                raise TypeError
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, RecursionError):
            raise InputError(
                "`aeq rate` did not write this; mend it, or name another --ratings file"
            ) from None
        theirs, ours = Draw.from_code(row["draw"]), self._sample.draw
        if theirs.seed != ours.seed:
            raise InputError(f"it was drawn with --seed {theirs.seed}, not {ours.seed}; {_REMEDY}")
        if theirs.frame != ours.frame or row["item"] not in self._sample.replies:
            raise InputError(f"it rates a reply that none of these results has; {_REMEDY}")
        return self._named(row)

    def _named(self, row: Mapping[str, Any]) -> dict[str, Any]:
        system, item = self._sample.replies[row["item"]]
        order = dict.fromkeys(("rater", "system", "id", "criterion", "rating"))
        return {
            **order,
            **row,
            "system": system,
            "id": item.id,
            "reply_hash": item.reply_hash,
            "format": FORMAT,
        }


def _by(rater: str, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [row for row in rows if rater_key(row["rater"]) == rater_key(rater)]
