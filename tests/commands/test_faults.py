"""Kills, full disks and several processes: the result is that of one undisturbed run."""

import errno
import os
import random
import resource
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from command_line import AEQ, aeq, aeq_process, files_of, read_lines
from paths import SUPPORT

import aeq_metric
from aeq_bench_dataset.files.writing import append_line, claimed, drop_torn_line
from aeq_metric import results

REPLIES = Path(aeq_metric.path()) / "demo/careless"
COMMANDS = {
    "run": ["run", "--model", "python:systems:chatty", "--data", "sample", "--limit", "40", "--out"],
    "score": ["score", str(REPLIES), "--data", "sample", "--limit", "20", "--name", "careless", "--out"],
    "export": ["export", "--data", "sample"],
}
WHOLE_WHEN_THERE = ("summary.json", "data/test-00000-of-00001.parquet")


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    for name, command in COMMANDS.items():
        assert aeq(*command, folder / name).status == 0
    return {name: files_of(folder / name) for name in COMMANDS}


@pytest.fixture(autouse=True)
def _systems_on_the_path(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(SUPPORT), prepend=os.pathsep)


def assert_nothing_half_written(out, expected):
    for name, content in files_of(out).items():
        if name == "replies.jsonl":
            assert set(content.split(b"\n")[:-1]) <= set(expected[name].split(b"\n"))
        elif name != "run.json":
            assert content == expected[name]
    if any((out / name).exists() for name in WHOLE_WHEN_THERE):
        assert files_of(out) == expected


@pytest.mark.parametrize("name", COMMANDS)
def test_a_killed_command_resumes_to_the_same_files(name, undisturbed, tmp_path, monkeypatch):
    monkeypatch.setenv("SYSTEM_PAUSE", "0.02")
    out, moments = tmp_path / "out", random.Random(0)
    for _ in range(3):
        with subprocess.Popen([*AEQ, *COMMANDS[name], out], stdout=subprocess.DEVNULL) as process:
            # Start-up takes longer than the work, so the moment is counted in files written.
            files = len(list(out.rglob("*"))) + moments.randint(1, 12 if name != "export" else 3)
            while process.poll() is None and len(list(out.rglob("*"))) < files:
                time.sleep(0.001)
            process.kill()
        assert_nothing_half_written(out, undisturbed[name])
    assert aeq(*COMMANDS[name], out).status == 0
    assert files_of(out) == undisturbed[name]
    assert not list(out.rglob("*.aeq-partial"))


@pytest.mark.parametrize("name", COMMANDS)
def test_a_full_disk_stops_a_command_cleanly_and_it_resumes(name, undisturbed, tmp_path, monkeypatch):
    fsync, written = os.fsync, []

    def fill_up(descriptor):
        written.append(descriptor)
        if len(written) > (1 if name == "export" else 9):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        fsync(descriptor)

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fill_up)
        ran = aeq(*COMMANDS[name], tmp_path)
    assert (ran.status, "No space left" in ran.err) == (1, True)
    assert_nothing_half_written(tmp_path, undisturbed[name])
    assert aeq(*COMMANDS[name], tmp_path).status == 0
    assert files_of(tmp_path) == undisturbed[name]


@pytest.mark.parametrize("failing", range(5))
def test_a_full_disk_leaves_an_earlier_result_whole(failing, undisturbed, tmp_path, monkeypatch):
    aeq(*COMMANDS["score"], tmp_path)
    fsync, calls = os.fsync, iter(range(100))

    def fill_up(descriptor):
        if next(calls) == failing:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", fill_up)
    assert aeq(*COMMANDS["score"], tmp_path, "--name", "renamed").status == 1
    assert files_of(tmp_path) == undisturbed["score"]
    assert results.load(tmp_path).name == "careless"


def test_a_journal_holds_whole_lines_only(tmp_path):
    path = tmp_path / "journal.jsonl"
    append_line(path, {"id": 1})
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            append_line(path, {"id": "x" * 50})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert read_lines(path) == [{"id": 1}]
    path.write_bytes(path.read_bytes() + '{"id": "é'.encode()[:-1])
    drop_torn_line(path)
    assert read_lines(path) == [{"id": 1}]


def test_two_jobs_cannot_write_one_folder(tmp_path):
    with claimed(tmp_path, "run"):
        ran = aeq_process(*COMMANDS["run"], tmp_path)
    assert (ran.status, "another aeq job" in ran.err) == (2, True)


def test_a_damaged_cache_costs_only_time(undisturbed, empty_cache, tmp_path):
    empty_cache.mkdir()
    (empty_cache / "verdicts-1.sqlite").write_bytes(b"not a database" * 100)
    ran = aeq(*COMMANDS["score"], tmp_path / "out")
    assert (ran.status, "cannot be used" in ran.err) == (0, True)
    assert files_of(tmp_path / "out") == undisturbed["score"]


@pytest.mark.parametrize("name", ["run", "score"])
def test_two_processes_offline_on_one_cache_give_the_result_of_one(name, undisturbed, tmp_path, empty_cache):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    # `--multi_gpu` is what makes accelerate start several processes; without a GPU they use the CPU.
    launch = [
        "-m",
        "accelerate.commands.launch",
        "--multi_gpu",
        "--num_processes",
        "2",
        "--main_process_port",
        port,
    ]
    command = [sys.executable, *launch, "-m", "aeq_metric", *COMMANDS[name], tmp_path / "out"]
    environment = {**os.environ, "HF_HUB_OFFLINE": "1", "AEQ_DEVICE": "cpu"}
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, env=environment)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count(str(tmp_path / "out")) == 1
    if name == "run":
        assert files_of(tmp_path / "out") == undisturbed["run"]
    else:
        assert files_of(tmp_path / "out")["items.jsonl"] == undisturbed["score"]["items.jsonl"]
        assert files_of(tmp_path / "out")["summary.json"] == undisturbed["score"]["summary.json"]


def test_processes_that_mpi_starts_on_one_machine_find_each_other(undisturbed, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    world = {
        **os.environ,
        "OMPI_COMM_WORLD_SIZE": "2",
        "OMPI_COMM_WORLD_LOCAL_SIZE": "2",
        "MASTER_PORT": port,
    }
    command = [*AEQ, *COMMANDS["run"], tmp_path / "out"]
    processes = [subprocess.Popen(command, env={**world, "OMPI_COMM_WORLD_RANK": rank}) for rank in "01"]
    try:
        assert [process.wait(600) for process in processes] == [0, 0]
    finally:
        for process in processes:
            process.kill()
    assert files_of(tmp_path / "out") == undisturbed["run"]


@pytest.mark.parametrize(
    ("world", "cause"),
    [({"PMI_SIZE": "2", "PMI_RANK": "0"}, "export MASTER_ADDR"), ({"WORLD_SIZE": "2"}, "this one's RANK")],
)
def test_processes_that_could_not_meet_are_told_what_is_missing(world, cause, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {**os.environ, **world})
    ran = aeq(*COMMANDS["run"], tmp_path / "out")
    assert (ran.status, cause in ran.err) == (2, True)
