"""When a request is tried again, and when its failure ends the command. One model's requests share this."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable

import tenacity

from aeq_bench_dataset.errors import InputError

from .endpoint import Endpoint
from .faults import ACCESS, KEY, Fault
from .protocol import Answer, Failure

# Seconds before the first retry, which double up to the longest.
FIRST_WAIT, LONGEST_WAIT = 0.5, 60.0
# A throttled request waits this many times as long: five retries then span 62 s, more than a rate window.
THROTTLED_FACTOR = 4
# A longer Retry-After is a spent daily quota. The request fails, and a later run resumes it.
LONGEST_RETRY_AFTER = 600.0
# This many refusals before any answer are about the set-up, and not about the requests.
REFUSALS_TO_STOP = 3
# After this many requests in a row ran out of retries, each gets one try until the server answers again.
FAILURES_TO_STOP_RETRYING = 16
# An error page can be long, and its reason is kept with every item.
REASON_CHARACTERS = 400
_MAY_PASS = ("passing", "throttled", "unreachable")


class Retries:
    def __init__(self, endpoint: Endpoint, allowed: int) -> None:
        self._endpoint = endpoint
        self._allowed = allowed
        self._lock = threading.Lock()
        self._not_before = 0.0
        self._reached = self._answered = False
        self._refusals = self._failures_in_a_row = 0

    def outcome(self, attempt: Callable[[], Answer], stop: threading.Event) -> Answer | Failure:
        """`attempt` raises a `Fault`. Once `stop` is set, nothing more is sent."""
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(_may_pass),
            stop=self._out_of_tries,
            wait=_backoff,
            sleep=tenacity.sleep_using_event(stop),
            reraise=True,
        )
        try:
            return retrying(self._tried, attempt, stop)
        except Fault as fault:
            return self._given_up(fault, retrying.statistics["attempt_number"])

    def _tried(self, attempt: Callable[[], Answer], stop: threading.Event) -> Answer | Failure:
        while (left := self._not_before - time.monotonic()) > 0 and not stop.wait(left):
            pass
        if stop.is_set():
            return Failure("stopped")
        try:
            answer = attempt()
        except Fault as fault:
            with self._lock:
                self._reached |= fault.kind != "unreachable"
                if fault.wait and _may_pass(fault):  # the limit is the account's, so every request waits
                    self._not_before = max(self._not_before, time.monotonic() + fault.wait)
            raise
        self._reached = self._answered = True
        self._failures_in_a_row = 0
        return answer

    def _out_of_tries(self, state: tenacity.RetryCallState) -> bool:
        allowed = self._allowed if self._reached else min(self._allowed, 1)
        return state.attempt_number > allowed or self._failures_in_a_row >= FAILURES_TO_STOP_RETRYING

    def _given_up(self, fault: Fault, tries: int) -> Failure:
        name = self._endpoint.model
        reason = self._endpoint.redacted(fault.reason)[:REASON_CHARACTERS].rstrip(".")
        with self._lock:
            self._refusals += fault.kind == "refused"
            self._failures_in_a_row += fault.kind in _MAY_PASS
            never_works = not self._answered and self._refusals >= REFUSALS_TO_STOP
        if fault.kind == "fatal" or not self._reached or (fault.kind == "refused" and never_works):
            about_key = fault.remedy == KEY or (fault.remedy == ACCESS and not self._endpoint.key)
            remedy = self._endpoint.key_remedy if about_key else fault.remedy
            # Without the fault, whose text may hold the key.
            raise InputError(f"{name} at {self._endpoint.address}: {reason}; {remedy}") from None
        return Failure(f"{name}: {reason}" + (f" (tried {tries} times)" if tries > 1 else ""))


def _may_pass(error: BaseException) -> bool:
    return isinstance(error, Fault) and error.kind in _MAY_PASS and (error.wait or 0) <= LONGEST_RETRY_AFTER


def _backoff(state: tenacity.RetryCallState) -> float:
    fault = state.outcome.exception() if state.outcome else None
    unknown_window = isinstance(fault, Fault) and fault.kind == "throttled" and fault.wait is None
    first = FIRST_WAIT * (THROTTLED_FACTOR if unknown_window else 1)
    return tenacity.wait_exponential_jitter(first, LONGEST_WAIT, jitter=first / 2)(state)
