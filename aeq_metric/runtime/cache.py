"""Verdicts kept on disk by content, so that a repeated or killed run computes only what is missing."""

from __future__ import annotations

import hashlib
import json
import sqlite3
import threading
import warnings
from pathlib import Path
from typing import Any

from aeq_bench_dataset.files.writing import cache_folder

# Long enough for any other job's write; SQLite queues the writers.
BUSY_SECONDS = 60


def key_of(*parts: Any) -> str:
    """A key for JSON-able parts. They must hold all that the value depends on.

    Users' runs, results and ratings hold such keys too, so the way to make one never changes.
    """
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


class Cache:
    """JSON values by key, safe across threads and processes. A cache that fails only costs time."""

    def __init__(self, path: Path | None) -> None:
        """With no path, nothing is kept."""
        self._path = path
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None
        self._warned = False

    @classmethod
    def default(cls) -> Cache:
        return cls(cache_folder() / "verdicts-1.sqlite")

    def get(self, key: str) -> Any:
        """The value, or None."""
        rows = self._execute("SELECT value FROM verdicts WHERE key = ?", key)
        return json.loads(rows[0][0]) if rows else None

    def put(self, key: str, value: Any) -> None:
        self._execute("INSERT OR REPLACE INTO verdicts VALUES (?, ?)", key, json.dumps(value))

    def _execute(self, statement: str, *values: str) -> list[Any]:
        if self._path is None:
            return []
        with self._lock:
            try:
                self._connection = self._connection or _connect(self._path)
                return self._connection.execute(statement, values).fetchall()
            except (sqlite3.Error, OSError) as error:
                if not self._warned:
                    self._warned = True
                    warnings.warn(
                        f"the cache {self._path} cannot be used ({error}), so verdicts are not being kept; "
                        "free some space, delete that file or set AEQ_CACHE",
                        stacklevel=2,
                    )
                return []

    def __del__(self) -> None:
        if self._connection is not None:
            self._connection.close()


def _connect(path: Path) -> sqlite3.Connection:
    from filelock import FileLock

    path.parent.mkdir(parents=True, exist_ok=True)
    # Switching to write-ahead logging does not wait for other jobs as statements do.
    with FileLock(path.with_suffix(".lock")):
        connection = sqlite3.connect(path, BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute("CREATE TABLE IF NOT EXISTS verdicts (key TEXT PRIMARY KEY, value TEXT)")
    return connection
