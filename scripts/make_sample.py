"""Rebuild the synthetic `sample` set and the three scripted demo systems.

    pip install piper-tts praat-parselmouth
    python scripts/make_sample.py

The texts are model-written and lie in scripts/sample/. A seed fixes the speech, but not the files'
bytes: every Ogg stream gets a random serial number.
"""

from __future__ import annotations

import argparse
import json
import random
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sample_voices import STYLES, load_voice, speak

TEXTS = Path(__file__).resolve().parent / "sample"
EMOTIONS = ("angry", "disgusted", "amused", "neutral")
USER_VOICES = ("john", "ljspeech")
# A reader of audiobooks, in the public domain, and not a voice that the judge was fitted on.
REPLY_VOICE = "kristin"
SOURCE = "sample (synthetic)"


@dataclass(frozen=True)
class ScriptedReply:
    id: str
    text: str
    voice: str


def read_lines(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def write_sample(path: Path, seed: int) -> None:
    """Speak each scene's sentence in four tones; the two speakers take turns by scene."""
    import datasets
    import pyarrow
    import pyarrow.parquet

    voices = {name: load_voice(name, seed) for name in USER_VOICES}
    rows = []
    for number, scene in enumerate(read_lines(TEXTS / "scenes.jsonl")):
        speaker = USER_VOICES[number % len(USER_VOICES)]
        for emotion in EMOTIONS:
            audio = speak(voices[speaker], scene["text"], STYLES[emotion])
            rows.append(
                {
                    "id": f"{scene['group']}_{emotion}",
                    "group": scene["group"],
                    "emotion": emotion,
                    "text": scene["text"],
                    "context": scene["context"],
                    "explanation": scene["tones"][emotion]["explanation"],
                    "reference": scene["tones"][emotion]["reference"],
                    "audio": {"bytes": audio, "path": None},
                    "speaker": f"piper-{speaker}",
                    "source": SOURCE,
                }
            )
    features = datasets.Features({column: datasets.Value("string") for column in rows[0]})
    features["audio"] = datasets.Audio(decode=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows, features.arrow_schema), path)


def scripted_replies(seed: int) -> dict[str, list[ScriptedReply]]:
    """Each system's replies. Lines with a `group` and no `id` are dealt to its tones by chance."""
    systems: dict[str, list[ScriptedReply]] = defaultdict(list)
    undealt: dict[tuple[str, str], list[dict[str, Any]]] = defaultdict(list)
    for line in read_lines(TEXTS / "demo_replies.jsonl"):
        if "id" in line:
            systems[line["system"]].append(ScriptedReply(line["id"], line["text"], line["voice"]))
        else:
            undealt[line["system"], line["group"]].append(line)
    chance = random.Random(seed)
    for (system, group), lines in undealt.items():
        chance.shuffle(lines)
        for emotion, line in zip(EMOTIONS, lines, strict=True):
            systems[system].append(ScriptedReply(f"{group}_{emotion}", line["text"], line["voice"]))
    return systems


def write_system(folder: Path, replies: list[ScriptedReply], seed: int) -> None:
    voice = load_voice(REPLY_VOICE, seed)
    (folder / "audio").mkdir(parents=True, exist_ok=True)
    lines = []
    for reply in replies:
        line = {"id": reply.id, "text": reply.text}
        clip = f"audio/{reply.id}.ogg"
        if reply.text:
            line["audio"] = clip
            (folder / clip).write_bytes(speak(voice, reply.text, STYLES[reply.voice]))
        else:
            (folder / clip).unlink(missing_ok=True)
        lines.append(json.dumps(line) + "\n")
    (folder / "replies.jsonl").write_text("".join(lines), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--out",
        type=Path,
        default=TEXTS.parents[1],
        help="where to write (default: the checkout)",
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--demo-only", action="store_true", help="keep the sample, and so its fingerprint")
    args = parser.parse_args()

    if not args.demo_only:
        sample = args.out / "aeq_bench_dataset" / "sample" / "test.parquet"
        write_sample(sample, args.seed)
        print(f"wrote {sample}", flush=True)
    for system, replies in scripted_replies(args.seed).items():
        folder = args.out / "aeq_metric" / "demo" / system
        write_system(folder, replies, args.seed)
        print(f"wrote {folder}", flush=True)


if __name__ == "__main__":
    main()
