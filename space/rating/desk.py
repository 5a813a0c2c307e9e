"""What the rating page asks of the server. It keeps no state but the ledger, so a restart loses nothing.

All that leaves here is blind: no system, id, label or score.
"""

from __future__ import annotations

import base64
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from aeq_bench_dataset import InputError
from aeq_bench_dataset.files.audio import Clip
from aeq_bench_dataset.files.columns import as_text
from aeq_metric.ratings.matching import rater_key
from aeq_metric.ratings.sample import Sample, Task, blind_wav, points_of
from aeq_metric.ratings.scales import INVALID, SKIPPED, grades
from aeq_metric.rubric import Scale
from aeq_metric.runtime.escaping import terminal

from .ledger import Ledger

MAX_NAME = 60
_VOID = grades("validity")[INVALID]
_NO_GRADE = "Not saved: that is not one of the grades. Reload the page."


class _Refused(Exception):
    """With a message that a rater may see."""


class Desk:
    def __init__(self, sample: Sample, ledger: Ledger) -> None:
        self._sample, self._ledger = sample, ledger

    def answer(self, request: Any) -> dict[str, Any]:
        """The view that follows a request, or `{"error": why}`, with `retry` if the same may work later."""
        try:
            return self._answer(request if isinstance(request, dict) else {})
        except _Refused as refusal:
            return {"error": str(refusal)}
        except OSError as error:
            return {"error": f"Not saved: {error.strerror}.", "retry": True}
        except InputError as error:
            # The message names the file, whose path may name a system.
            print(terminal(str(error)), file=sys.stderr, flush=True)
            why = "Not saved: the ratings file cannot be read. The server's terminal says why."
            return {"error": why, "retry": True}

    def _answer(self, request: Mapping[str, Any]) -> dict[str, Any]:
        action, rater = request.get("action"), _rater(request.get("rater"))
        if action == "download":
            return {"ratings": self._ledger.blind_copy(rater)}
        tasks = self._sample.tasks(rater_key(rater))
        at = next((at for at, task in enumerate(tasks) if task.name == request.get("item")), None)
        if at is None and action in ("grade", "rate", "skip"):
            raise _Refused("This reply is no longer in the sample. Reload the page.")
        if at is not None and action == "grade":
            # Only what was just given: the page's other grades may be older than those of another tab.
            new = _checked(tasks[at], request.get("answers"))
            return {"answers": _grades(self._ledger.record(rater, tasks[at].name, new))}
        given = self._ledger.answers(rater)
        if at is not None:
            task = tasks[at]
            answers = given.get(task.name, {})
            if action == "rate" and _state(task, answers) != "rated":
                raise _Refused("Answer every question, or skip this reply.")
            if action == "skip" and _state(task, answers) == "open":
                lacking = next(scale.name for scale in task.scales if scale.name not in answers)
                given[task.name] = self._ledger.record(rater, task.name, {lacking: SKIPPED})
        states = [_state(task, given.get(task.name, {})) for task in tasks]
        place = _next_place(action, at, states, browsing=request.get("browsing") is True)
        view = {"rater": rater, "total": len(tasks), "place": place}
        view |= {state: states.count(state) for state in ("rated", "skipped")}
        if place < len(tasks):
            view["task"] = self._task_view(tasks[place], place, given.get(tasks[place].name, {}))
        return view

    def _task_view(self, task: Task, place: int, answers: Mapping[str, str]) -> dict[str, Any]:
        systems, instance = len(self._sample.results), task.instance
        return {
            "item": task.name,
            "scene": place // systems,
            "turn": place % systems + 1,
            "turns": systems,
            "context": instance.context,
            "history": [{"said": str(turn), "audio": _data_url(turn.audio)} for turn in instance.history],
            "role": instance.role,
            "says": instance.text,
            "tone": task.tone_in_words,
            "userAudio": _data_url(instance.audio),
            "reply": task.item.reply or "",
            "replyAudio": _data_url(task.item.audio),
            "questions": [_question(scale) for scale in task.scales],
            "answers": _grades(answers),
            "voidedBy": _VOID,
            "rated": _state(task, answers) == "rated",
        }


def _rater(written: Any) -> str:
    name = " ".join(written.split()) if isinstance(written, str) else ""
    if not 0 < len(name) <= MAX_NAME:
        raise _Refused(f"Give a name of 1 to {MAX_NAME} characters.")
    return terminal(as_text(name, "name"))


def _checked(task: Task, answers: Any) -> dict[str, str]:
    if not isinstance(answers, dict):
        raise _Refused(_NO_GRADE)
    answered = [scale for scale in task.scales if scale.name in answers]
    if not all(answers[scale.name] in [level.label for level in scale.levels] for scale in answered):
        raise _Refused(_NO_GRADE)
    return {scale.name: answers[scale.name] for scale in answered}


def _grades(answers: Mapping[str, str]) -> dict[str, str]:
    return {name: answer for name, answer in answers.items() if answer != SKIPPED}


def _state(task: Task, answers: Mapping[str, str]) -> str:
    """An invalid reply needs no other grade. Those that it has are kept, in case that was a slip."""
    if answers.get("validity") == _VOID:
        return "rated"
    if any(answers.get(scale.name) == SKIPPED for scale in task.scales):
        return "skipped"
    return "rated" if all(scale.name in answers for scale in task.scales) else "open"


def _next_place(action: Any, at: int | None, states: Sequence[str], *, browsing: bool) -> int:
    """One past the last reply is the closing view. A rater is `browsing` on a reply that came up rated."""
    end = len(states)
    if action == "start" and at is not None:
        return at
    if action == "back":
        return max(0, (end if at is None else at) - 1)
    if action == "revisit" and "skipped" in states:
        return states.index("skipped")
    if "open" not in states and not browsing:
        # All is answered: what is left to see is the skipped replies further on.
        later = range(end if at is None else at + 1, end)
        return next((place for place in later if states[place] == "skipped"), end)
    if at is None or at + 1 == end:
        return states.index("open") if "open" in states else end
    return at + 1


def _question(scale: Scale) -> dict[str, Any]:
    return {
        "name": scale.name,
        "question": scale.question,
        "points": [point.question for point in points_of(scale)],
        "levels": [{"label": level.label, "meaning": level.meaning} for level in scale.levels],
    }


def _data_url(clip: Clip | None) -> str | None:
    wav = blind_wav(clip)
    return f"data:audio/wav;base64,{base64.b64encode(wav).decode()}" if wav else None
