"""What each visitor has uploaded, under a key that only their browser holds, so that a reload loses nothing."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from pathlib import Path

from aeq_bench_dataset import InputError
from aeq_metric.results import Result
from aeq_metric.runtime.progress import Progress

from . import limits
from .exhibit import Exhibit
from .uploads import Order, Upload, name_of, scored

# A shorter key could be guessed, and the empty one is that of the page as it is first sent.
MIN_KEY_CHARACTERS = 16


class Visitors:
    def __init__(self, exhibit: Exhibit) -> None:
        self.exhibit = exhibit
        self._uploads: dict[str, tuple[Upload, ...]] = {}
        self._ratings: dict[str, tuple[Path, ...]] = {}
        self._scoring: dict[str, str] = {}
        self._lock = threading.Lock()

    def scoring(self, visitor: str) -> str | None:
        """The name of the visitor's system that the judge is busy with. It goes on if the page is reloaded."""
        return self._scoring.get(visitor)

    def uploads(self, visitor: str) -> tuple[Upload, ...]:
        return self._uploads.get(visitor, ())

    def results(self, visitor: str) -> list[Result]:
        return [*self.exhibit.results, *(upload.result for upload in self.uploads(visitor))]

    def add(self, visitor: str, order: Order, progress: Progress | None = None) -> Upload:
        """Score a file of replies, and keep it for a while. It replaces no other, and is added only once."""
        _check_key(visitor)
        if added := next((upload for upload in self.uploads(visitor) if upload.order == order), None):
            return added
        if len(self.uploads(visitor)) >= limits.MAX_SYSTEMS_PER_VISITOR:
            raise InputError(
                f"you can add {limits.MAX_SYSTEMS_PER_VISITOR} systems; remove one of yours first"
            )
        name = name_of(order, taken=[result.name for result in self.results(visitor)])
        self._scoring[visitor] = name
        try:
            upload = scored(order, name, self.exhibit.data, progress)
            with self._lock:
                self._uploads[visitor] = (*self.uploads(visitor), upload)
        finally:
            del self._scoring[visitor]
        expiry = threading.Timer(limits.KEEP_SECONDS, self.remove, (visitor, upload.key))
        expiry.daemon = True
        expiry.start()
        return upload

    def remove(self, visitor: str, key: str) -> None:
        with self._lock:
            if kept := tuple(upload for upload in self.uploads(visitor) if upload.key != key):
                self._uploads[visitor] = kept
            else:
                self._uploads.pop(visitor, None)

    def ratings(self, visitor: str) -> tuple[Path, ...]:
        """Until Gradio clears the files away."""
        return tuple(file for file in self._ratings.get(visitor, ()) if file.is_file())

    def change_ratings(self, visitor: str, add: Sequence[Path] = (), remove: Sequence[Path] = ()) -> None:
        _check_key(visitor)
        with self._lock:
            others = {other: kept for other in self._ratings if (kept := self.ratings(other))}
            files = dict.fromkeys([*self.ratings(visitor), *add])
            self._ratings = {**others, visitor: tuple(file for file in files if file not in remove)}


def _check_key(visitor: str) -> None:
    if len(visitor) < MIN_KEY_CHARACTERS:
        raise InputError("this page has lost track of you; reload it")
