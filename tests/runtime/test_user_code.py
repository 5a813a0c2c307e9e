import sys

import pytest

from aeq_bench_dataset import InputError
from aeq_metric.runtime.user_code import imported


def test_a_file_is_never_taken_for_another_of_the_same_name(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    for version in ("old", "new"):
        (tmp_path / version).mkdir()
        (tmp_path / version / "namesake.py").write_text(f"version = {version!r}")
    assert imported(f"python:{tmp_path}/old/namesake.py:version", "judge") == "old"
    with pytest.raises(InputError, match="another module named namesake"):
        imported(f"python:{tmp_path}/new/namesake.py:version", "judge")
