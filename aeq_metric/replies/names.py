"""Ids and names, also as typing, spreadsheets and file systems rewrite them: 007 as 7.0, or in another case."""

from __future__ import annotations

from collections.abc import Iterable

from aeq_bench_dataset.errors import InputError


class Names:
    def __init__(self, names: Iterable[str]) -> None:
        self._alike: dict[str, list[str]] = {}
        for name in dict.fromkeys(names):
            self._alike.setdefault(_loose(name), []).append(name)

    def like(self, written: str) -> list[str]:
        """The name as it is written, or else all that it may stand for."""
        alike = self._alike.get(_loose(written), [])
        return [written] if written in alike else alike

    def find(self, written: str) -> str | None:
        if len(alike := self.like(written)) > 1:
            raise InputError(f"{written!r} could be {' or '.join(map(repr, alike))}")
        return next(iter(alike), None)


def _loose(name: str) -> str:
    number = name.removesuffix(".0").removesuffix(",0")
    return (number.lstrip("0") or "0") if number.isdecimal() else " ".join(name.casefold().split())
