"""How often speech that is not its text is flagged, and how often true speech is.

python -m benchmarks.speech_check ../shared/data [--part choosing]
"""

from __future__ import annotations

import argparse
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import pyarrow.parquet

from aeq_bench_dataset.files.audio import SPEECH_RATE, Clip
from aeq_bench_dataset.sources import open_data
from aeq_metric import demo, listening, score
from aeq_metric.judges.embedded import voice
from aeq_metric.listening import listener
from aeq_metric.listening.forcing import seems_to_say
from aeq_metric.listening.words import said
from aeq_metric.replies import Reply, read_replies
from aeq_metric.runtime.cache import Cache

PARTS = ("choosing", "held-out")
# Its demo page prints other words than some of its clips say.
UNRELIABLE = "Empathy Omni"
# Babble is slow to read.
BACKWARDS_EVERY = 3


def true_replies(data: Path, part: str) -> tuple[list[Reply], list[Reply]]:
    """Assistants' replies, of which every other one is for choosing thresholds, and emotional synthesisers'."""

    def read(name: str) -> list[Reply]:
        rows = pyarrow.parquet.read_table(data / "speech" / f"{name}.parquet").to_pylist()
        return [
            Reply(row["reply_text"], Clip.of(row["audio"])) for row in rows if row["system"] != UNRELIABLE
        ]

    return read("assistants")[PARTS.index(part) :: 2], read("tts-best-worst") if part == "held-out" else []


def trials(assistants: list[Reply], synthesisers: list[Reply]) -> Iterator[tuple[str, list[Reply]]]:
    def changed(reply: Reply, part: slice) -> Reply:
        return Reply(reply.text, Clip.from_array(Clip.of(reply.audio).samples()[part], SPEECH_RATE))

    yield "true, assistants", assistants
    yield "true, emotional synthesisers", synthesisers
    yield (
        "cut in half",
        [changed(one, slice(int(Clip.of(one.audio).seconds * SPEECH_RATE / 2))) for one in assistants],
    )
    # The reply nearest in length, so that length tells nothing.
    by_length = sorted(assistants, key=lambda one: len(one.text))
    others = [by_length[1], *by_length[:-1]]
    yield "unrelated", [Reply(other.text, one.audio) for one, other in zip(by_length, others, strict=True)]
    yield "backwards", [changed(one, slice(None, None, -1)) for one in assistants[::BACKWARDS_EVERY]]


def added_time() -> float:
    """As a share of the time that scoring the demo's first system takes without the check, with no cache."""
    data = open_data("sample")
    replies = read_replies(Path(demo.__file__).parent / "attentive", data)
    score(replies, data.first_groups(1), cache=False)
    spent = [0.0, 0.0]
    # Group by group in turn, so that a busy machine slows both alike.
    for group in list(data.groups.values())[1:]:
        for at, check in enumerate((lambda *_: True, seems_to_say)):
            with mock.patch.object(listener, "seems_to_say", check):
                start = time.process_time()
                score(replies, data.only({one.id for one in group}), cache=False)
                spent[at] += time.process_time() - start
    return spent[1] / spent[0] - 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", choices=PARTS, default="held-out")
    arguments = parser.parse_args()
    assistants, synthesisers = true_replies(arguments.data, arguments.part)
    clips = [Clip.of(reply.audio) for reply in assistants]
    # Loads every network.
    list(said([Reply("Not its text.", clips[0])], Cache(None), voice, speaks=True, transcribe=False))
    with tempfile.TemporaryDirectory() as folder:
        cache = Cache(Path(folder) / "cache.sqlite")
        start = time.process_time()
        list(listening.listen(clips, [False] * len(clips), cache, voice))
        print(
            f"the voice judge's hearing: {(time.process_time() - start) / len(clips):.2f} core-seconds a clip"
        )
        for name, replies in trials(assistants, synthesisers):
            start = time.process_time()
            found = list(said(replies, cache, voice, speaks=True, transcribe=False))
            each = (time.process_time() - start) / max(1, len(replies))
            flags = Counter(" and ".join(one.flags) or "none" for one in found)
            flagged = f"{len(found) - flags['none']} of {len(found)} flagged"
            print(f"{name}: {flagged}, {dict(flags)}; {each:.2f} core-seconds a clip", flush=True)
    print(f"the check adds {added_time():.0%} to scoring the demo's first system")


if __name__ == "__main__":
    main()
