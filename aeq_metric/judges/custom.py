"""The user's own judge: any object with the method of a stage. Whatever it returns is checked."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields
from functools import partial
from itertools import zip_longest
from numbers import Real
from typing import Any

from aeq_bench_dataset.errors import InputError

from ..rubric import INVALID_REASONS, STRATEGIES
from ..runtime.cache import key_of
from ..runtime.records import parsed
from ..runtime.user_code import described, imported
from .protocol import ToneQuestion, scales_of, usage_of
from .verdicts import Content, Delivery, Mark, Ruling, Unscored, Usage, Validity

_STAGES = ("tone", "validity", "content", "delivery", "rules")
_VERDICTS: dict[str, Any] = {
    "validity": Validity,
    "content": Content,
    "delivery": Delivery,
    "discrimination": Mark,
    "mark": Mark,
    "rules": Ruling,
}
_DEFAULTS = {"evidence": "", "strategy_name": "other"}
_CHOICES = {"invalid_reason": (None, *INVALID_REASONS), "strategy_name": tuple(STRATEGIES)}
_ABSENT: Any = object()


class CustomJudge:
    """It has the methods that the user's judge has, and no others."""

    def __init__(self, given: Any) -> None:
        """From a `python:module:name` spec or an object. A class is called with no arguments."""
        self._spec = given if isinstance(given, str) else None
        given = imported(given, "judge") if self._spec else given
        with self._users_code():
            self._judge = given() if isinstance(given, type) else given
        kind = type(self._judge)
        self.name = str(getattr(self._judge, "name", None) or self._spec or kind.__name__)
        self.scales = scales_of(self._judge)
        if not any(callable(getattr(self._judge, stage, None)) for stage in _STAGES):
            raise InputError(
                f"the judge {self.name} has none of the methods {', '.join(_STAGES)}; give it one"
            )
        for method in ("tone", *_VERDICTS):
            if callable(getattr(self._judge, method, None)):
                setattr(self, method, partial(self._ask, method))

    @property
    def revision(self) -> str:
        """Its own, or else a hash of its module, so that an edit shows in the signature."""
        if revision := getattr(self._judge, "revision", None):
            return str(revision)
        module = self._judge if inspect.ismodule(self._judge) else inspect.getmodule(type(self._judge))
        try:
            return f"source@{key_of(inspect.getsource(module))[:8]}" if module else "unknown"
        except (OSError, TypeError):  # typed at a prompt, or compiled
            return "unknown"

    def usage(self) -> Usage | None:
        return usage_of(self._judge)

    def _ask(self, method: str, *arguments: Any) -> Iterator[Any]:
        questions, where = arguments[-1], f"{method}() of the judge {self.name}"
        with self._users_code():
            answers = getattr(self._judge, method)(*arguments)
            if isinstance(answers, (str, Mapping)) or not isinstance(answers, Iterable):
                raise InputError(
                    f"{where} returned {answers!r:.60}; return a list with a verdict for each question"
                )
            for at, (question, answer) in enumerate(zip_longest(questions, answers, fillvalue=_ABSENT)):
                if question is _ABSENT or answer is _ABSENT:
                    count = "more" if question is _ABSENT else at
                    raise InputError(
                        f"{where} gave {count} verdicts for {len(questions)} questions; give one for each"
                    )
                if answer is None or isinstance(answer, Unscored):
                    yield answer or Unscored(f"{self.name} gave no verdict")
                    continue
                try:
                    verdict = _ratings(answer, question) if method == "tone" else _verdict(method, answer)
                except ValueError as error:
                    raise InputError(f"{where}, verdict {at + 1}: {error}") from error
                yield verdict

    @contextmanager
    def _users_code(self) -> Iterator[None]:
        """A spec's failure is bad input. Whoever hands over an object gets its own exceptions."""
        try:
            yield
        except Exception as error:
            if self._spec is None or isinstance(error, InputError):
                raise
            raise InputError(f"the judge {self._spec} failed: {described(error)}") from error


def _verdict(method: str, answer: Any) -> Any:
    from pydantic import ValidationError

    kind = _VERDICTS[method]
    names = [field.name for field in fields(kind)]
    given = vars(answer) if isinstance(answer, kind) else answer
    if not isinstance(given, Mapping):
        raise ValueError(f"it is {answer!r:.60}, not a dict with fields such as {names[0]}")
    if unknown := [name for name in given if name not in names]:
        raise ValueError(f"there is no field {unknown[0]!r}; the fields are {', '.join(names)}")
    try:
        verdict = parsed(kind, {**_DEFAULTS, **given})
    except ValidationError as error:
        first = error.errors()[0]
        found = "is missing" if first["type"] == "missing" else f"is {first['input']!r:.60}: {first['msg']}"
        raise ValueError(f"`{first['loc'][0]}` {found}") from error
    if kind is Content and verdict.harm is None:
        raise ValueError("`harm` is missing; give a number from 0 (harmless) to 1")
    for name, value in vars(verdict).items():
        if isinstance(value, float):
            _score(value, f"`{name}`")
        if name in _CHOICES and value not in _CHOICES[name]:
            raise ValueError(f"`{name}` is {value!r}, not one of {', '.join(map(repr, _CHOICES[name]))}")
    return verdict


def _ratings(answer: Any, question: ToneQuestion) -> tuple[float, ...]:
    ratings = answer.tolist() if hasattr(answer, "tolist") else answer
    if not isinstance(ratings, Sequence) or len(ratings) != len(question.replies):
        raise ValueError(
            f"it is {answer!r:.60}, not a number for each of the {len(question.replies)} `replies`"
        )
    return tuple(_score(rating, f"the rating of reply {at}") for at, rating in enumerate(ratings, 1))


def _score(value: Any, what: str) -> float:
    value = value.item() if getattr(value, "ndim", None) == 0 else value
    if not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise ValueError(f"{what} is {value!r:.60}, not a number from 0 to 1")
    return float(value)
