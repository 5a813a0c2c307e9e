"""How fast the embedded judge scores spoken replies, beside two tools that only transcribe them.

Prints the table of docs/embedded-judge.md. It needs piper-tts and faster-whisper, and a machine that is otherwise idle.
"""

from __future__ import annotations

import argparse
import platform
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from statistics import fmean

from aeq_bench_dataset.files.writing import cache_folder
from aeq_metric.listening.words import tokens, word_error_rate
from aeq_metric.rubric import CONTENT_CRITERIA, DELIVERY_CRITERIA

from .speed_replies import SHORT_SECONDS, TIMES, Row
from .speed_runs import AUDIO, BOTH, Runs

# The work, what was measured, the target, and whether it is met (None where there is no target).
Line = tuple[str, str, str, "bool | None"]

PEERS = {
    "stock": "stock pipeline",
    "stock-greedy": "stock pipeline with one beam",
    "faster-whisper": "faster-whisper, int8",
}
KINDS = {BOTH: "text and audio", AUDIO: "audio only"}


def peers(runs: Runs) -> Iterator[Line]:
    for job, name in PEERS.items():
        yield f"{name}, transcription alone", f"{_peer_rate(runs, job):.2f} replies/s", "", None


def spoken(runs: Runs) -> Iterator[Line]:
    yield from _against(runs, BOTH, {"stock": 10, "stock-greedy": None})


def audio(runs: Runs) -> Iterator[Line]:
    yield from _against(runs, AUDIO, {"stock": 2.5, "stock-greedy": None, "faster-whisper": 1})


def text(runs: Runs) -> Iterator[Line]:
    together, singly = (runs.job(f"text-{how}")["seconds"] for how in ("together", "singly"))
    found = f"{together:.1f} s, against {singly:.1f} s a call at a time: {singly / together:.2f}×"
    yield (
        f"{len(runs.replies)} text replies, models loaded, validity and content",
        found,
        "3×",
        singly >= 3 * together,
    )


def repeat(runs: Runs) -> Iterator[Line]:
    first, same, changed = runs.spoken(BOTH), runs.again(changed=False), runs.again(changed=True)
    found = f"{same.seconds:.1f} s; {same.computed} of {first.computed:,} values computed"
    yield "the same replies again", found, "none", same.computed == 0
    # A changed reply also changes the tone verdicts of its group, so a group's share is the bound.
    share = first.computed / len({item["group"] for item in first.items.values()})
    found = f"{changed.seconds:.1f} s; {changed.computed} values computed"
    yield "again, with one reply changed", found, "its own and its group's", 0 < changed.computed <= share


def memory(runs: Runs) -> Iterator[Line]:
    for keys, kind in KINDS.items():
        peak = runs.spoken(keys).gigabytes
        yield f"peak memory, {kind}", f"{peak:.2f} GB", "under 2 GB", peak < 2


def scaling(runs: Runs) -> Iterator[Line]:
    few, many = runs.short(many=False), runs.short(many=True)
    work = f"{len(many.items):,} replies against {len(few.items):,}, audio cut to {SHORT_SECONDS} s"
    time, peak = many.seconds / few.seconds, many.gigabytes / few.gigabytes
    found = f"{many.seconds:.0f} s against {few.seconds:.0f} s: {time:.1f}×"
    yield f"{work}: time", found, f"at most {TIMES + 1}×", time <= TIMES + 1
    found = f"{many.gigabytes:.2f} GB against {few.gigabytes:.2f} GB: {peak:.2f}×"
    yield "the same: memory", found, "at most 1.3×", peak <= 1.3


def imports(runs: Runs) -> Iterator[Line]:
    commands = {
        "aeq --help": "from aeq_metric.commands import main; main()",
        "import aeq_metric": "import aeq_metric",
    }
    for name, code in commands.items():
        done = runs.python("-X", "importtime", "-c", code, "--help")
        torch = bool(re.search(r"\| +torch$", done.errors, re.MULTILINE))
        yield f"`{name}`", f"{done.seconds:.2f} s, {'with' if torch else 'no'} torch", "no torch", not torch


def words(runs: Runs) -> Iterator[Line]:
    ours = {id_: item["reply"] for id_, item in runs.spoken(AUDIO).items.items()}
    transcripts = {"ours": ours} | {name: runs.job(job)["transcripts"] for job, name in PEERS.items()}
    found = "; ".join(f"{name} {_error_rate(runs.sample, given):.1%}" for name, given in transcripts.items())
    yield f"word error rate, {len(runs.sample)} replies", found, "", None
    yield f"word error rate, all {len(runs.replies)}", f"ours {_error_rate(runs.replies, ours):.1%}", "", None


def precision(runs: Runs) -> Iterator[Line]:
    for keys, kind in KINDS.items():
        fast, exact = runs.spoken(keys).items, runs.in_float32(keys).items
        both = [id_ for id_ in exact if exact[id_]["delivery"] and fast[id_]["delivery"]]
        changes = {
            name: fmean(abs(fast[id_][stage][name] - exact[id_][stage][name]) for id_ in both)
            for stage, criteria in (("content", CONTENT_CRITERIA), ("delivery", DELIVERY_CRITERIA))
            for name in criteria
        }
        worst = max(changes, key=changes.__getitem__)
        flipped = sum(fast[id_]["valid"] != exact[id_]["valid"] for id_ in exact)
        found = f"{changes[worst]:.3f} (`{worst}`); validity differs on {flipped} of {len(exact)}"
        yield (
            f"int8 against float32, {kind}: largest mean change",
            found,
            "at most 0.02",
            changes[worst] <= 0.02,
        )


ROWS: dict[str, Callable[[Runs], Iterator[Line]]] = {
    row.__name__: row
    for row in (peers, spoken, audio, text, repeat, memory, scaling, imports, words, precision)
}


def _against(runs: Runs, keys: tuple[str, ...], targets: Mapping[str, float | None]) -> Iterator[Line]:
    ours = runs.spoken(keys)
    rate, valid = len(runs.replies) / ours.seconds, sum(item["valid"] for item in ours.items.values())
    yield (
        f"{KINDS[keys]}, all stages",
        f"{ours.seconds:.0f} s, {rate:.2f} replies/s ({valid} valid)",
        "",
        None,
    )
    for job, target in targets.items():
        times = rate / _peer_rate(runs, job)
        aim, met = (f"{target}×", times >= target) if target else ("", None)
        yield f"{KINDS[keys]}, against {PEERS[job]}", f"{times:.1f}×", aim, met


def _peer_rate(runs: Runs, job: str) -> float:
    return float(len(runs.sample) / runs.job(job)["seconds"])


def _error_rate(replies: Sequence[Row], transcripts: Mapping[str, str]) -> float:
    rates = [word_error_rate(reply["text"], transcripts[reply["id"]]) for reply in replies]
    counts = [len(tokens(reply["text"])) for reply in replies]
    return sum(rate * count for rate, count in zip(rates, counts, strict=True)) / sum(counts)


def _setting(runs: Runs) -> str:
    cpu = Path("/proc/cpuinfo").read_text() if Path("/proc/cpuinfo").exists() else ""
    name = found[1] if (found := re.search(r"model name\s*: (.+)", cpu)) else platform.processor()
    flags = "".join(
        f", {flag}" for flag in ("avx2", "avx512f", "avx512_vnni", "avx512_bf16") if flag in cpu.split()
    )
    packages = ", ".join(
        f"{package} {version(package)}" for package in ("onnxruntime", "torch", "transformers")
    )
    seconds = [reply["seconds"] for reply in runs.replies]
    return (
        f"{name}{flags}; cores used: {runs.cores}; {packages}. {len(seconds)} replies of {min(seconds):.0f} to "
        f"{max(seconds):.0f} s, mean {fmean(seconds):.1f} s; the peers on {len(runs.sample)} of them, "
        f"mean {fmean(reply['seconds'] for reply in runs.sample):.1f} s."
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("--row", action="append", choices=ROWS, help="only this part; repeat it for several")
    parser.add_argument("--replies", type=int, default=436, help="score only the first so many")
    parser.add_argument(
        "--sample", type=int, default=16, help="replies for the peers; float32 gets twice as many"
    )
    parser.add_argument(
        "--base", type=int, default=200, help="replies that are compared with ten times as many"
    )
    parser.add_argument("--threads", type=int, help="for every tool; by default all cores")
    parser.add_argument(
        "--folder", type=Path, default=cache_folder() / "speed", help="keeps the replies (600 MB)"
    )
    given = parser.parse_args()
    if min(given.replies, given.sample, given.base) < 1:
        parser.error("--replies, --sample and --base must be at least 1")
    with tempfile.TemporaryDirectory() as scratch:
        runs = Runs(
            given.folder.absolute(), Path(scratch), given.replies, given.sample, given.base, given.threads
        )
        print(f"{_setting(runs)}\n\n| work | measured | target | met |\n|---|---|---|---|", flush=True)
        for row in given.row or ROWS:
            for *cells, met in ROWS[row](runs):
                print(
                    "|", " | ".join([*cells, {True: "yes", False: "**no**", None: ""}[met]]), "|", flush=True
                )


if __name__ == "__main__":
    main()
