"""Running `aeq`: in this process where that shows as much, since models then load once."""

import contextlib
import io
import json
import re
import subprocess
import sys
import warnings
from dataclasses import dataclass
from unittest import mock

from aeq_metric.commands import main

AEQ = [sys.executable, "-c", "from aeq_metric.commands import main; main()"]


@dataclass
class Ran:
    status: int
    out: str
    err: str


def aeq(*args):
    out, err, status = io.StringIO(), io.StringIO(), 0
    with (
        mock.patch.object(sys, "argv", ["aeq", *map(str, args)]),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        warnings.catch_warnings(),
    ):
        try:
            main()
        except SystemExit as stop:
            status = stop.code
    return Ran(status, out.getvalue(), err.getvalue())


def aeq_process(*args, **options):
    done = subprocess.run([*AEQ, *map(str, args)], capture_output=True, text=True, timeout=600, **options)
    return Ran(done.returncode, done.stdout, done.stderr)


def write_lines(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def read_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def files_of(folder):
    """Every visible file's bytes, to compare two folders or one with itself. No two runs wait or reuse alike."""
    found = (path for path in folder.rglob("*") if path.is_file() and not path.name.startswith("."))
    return {path.relative_to(folder).as_posix(): untimed(path) for path in found}


def untimed(path):
    content = path.read_bytes()
    if path.name == "summary.json":
        return re.sub(rb'"reused_verdicts": \d+', b"", content)
    return re.sub(rb'"latency": \{[^}]*\}, ', b"", content) if path.name == "replies.jsonl" else content
