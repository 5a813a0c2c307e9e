"""The benchmark's replies to the 436 `crema` instances: a pool of Piper sentences, in distinct combinations."""

from __future__ import annotations

import json
import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import NormalDist
from typing import Any

import numpy as np

from aeq_bench_dataset.files.audio import Samples, pcm_wav
from aeq_bench_dataset.files.writing import json_lines, write_whole
from aeq_bench_dataset.instance import Instance
from scripts.sample_voices import load_voice

Row = dict[str, Any]

VOICES = ("ljspeech", "john", "kristin")
# Piper's own rate, so that resampling is timed too.
RATE = 22_050
PAUSE = np.zeros(RATE // 4, np.float32)
# A log-normal with a mean of 12 s, cut off at both ends.
LOG_SECONDS, SHORTEST, LONGEST = NormalDist(2.3, 0.6), 3.0, 40.0
# The scaling row has this many times the replies, each of two sentences and this much audio.
TIMES, SHORT_SECONDS = 10, 1.5
SENTENCE_END = re.compile(r"(?<=[.!?]) ")
FOLLOW_UPS = (
    "I'm here.",
    "No rush.",
    "Just say so.",
    "It's your call.",
    "Take your time.",
    "Does that help?",
    "Tell me a little more.",
    "What would you like to do next?",
    "We can go through it one step at a time.",
    "I can make a note of it for later.",
    "Would a reminder this evening be useful?",
    "Most people would feel the same in your place.",
    "Nothing has to be decided this very minute.",
    "If I have misunderstood, please put me right.",
    "There are a couple of ways to handle this, and neither is hard.",
    "Let me know which part matters most, and I will start there.",
    "It often helps to write down what happened while it is fresh.",
    "You know the people involved far better than I do.",
    "We could also leave it for today and look again in the morning.",
    "I can draft a short message, and you can change whatever you like.",
    "A quick phone call sometimes settles these things faster than anything else.",
    "Thank you for telling me, because it changes what I would suggest.",
    "Once that is out of the way, the rest of the day should be easier.",
    "If the first idea doesn't work, I have another one ready.",
)


def prepare(folder: Path) -> None:
    """Write `replies.jsonl`, `many.jsonl`, their instances and their audio, unless they are there."""
    if (folder / "replies.jsonl").exists():
        return
    from aeq_bench_dataset.sources import open_data

    instances = open_data("crema", audio=False).instances
    replies, many_instances = [], []
    many: list[Row] = []
    for instance, text, samples in _spoken(instances):
        replies.append(_saved(folder, instance.id, text, samples))
        for copy in range(TIMES):
            id_, group = f"{instance.id}_{copy}", f"{instance.group}_{copy}"
            context = f"{instance.context} It is day {copy + 1} of the month."
            many_instances.append({**instance.without_audio(), "id": id_, "group": group, "context": context})
            # A shift of a few samples makes every file a different one.
            start = len(many) % (4 * TIMES)
            short = samples[start : start + round(SHORT_SECONDS * RATE)]
            many.append(_saved(folder, id_, " ".join(SENTENCE_END.split(text)[:2]), short))
    write_whole(folder / "instances.jsonl", json_lines(instance.without_audio() for instance in instances))
    write_whole(folder / "many-instances.jsonl", json_lines(many_instances))
    write_whole(folder / "many.jsonl", json_lines(many))
    write_whole(folder / "replies.jsonl", json_lines(replies))


def rows_of(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def spread(replies: Sequence[Row], count: int) -> list[Row]:
    """A sample with the same spread of lengths as the whole."""
    by_length = sorted(replies, key=lambda reply: reply["seconds"])
    count = min(count, len(replies))
    return [by_length[int((rank + 0.5) * len(replies) / count)] for rank in range(count)]


def unrepeated(replies: Sequence[Row]) -> list[Row]:
    """The judge reads a sentence once, which would flatter it on a pool. So each use gets its own capitals."""
    uses: Counter[str] = Counter()

    def marked(sentence: str) -> str:
        uses[sentence] += 1
        bits = iter(reversed(f"{uses[sentence]:b}"))
        return re.sub(
            "[a-z]", lambda found: found[0].upper() if next(bits, "0") == "1" else found[0], sentence
        )

    return [{**reply, "text": " ".join(map(marked, SENTENCE_END.split(reply["text"])))} for reply in replies]


def _spoken(instances: Sequence[Instance]) -> Iterator[tuple[Instance, str, Samples]]:
    """Each reply opens with one of its scene's references, so that it is valid, and goes on with follow-ups."""
    chance = random.Random(0)
    ranks = chance.sample(range(len(instances)), len(instances))
    lengths = iter(np.exp([LOG_SECONDS.inv_cdf((rank + 0.5) / len(ranks)) for rank in ranks]))
    groups = sorted({instance.group for instance in instances})
    used: set[str] = set()
    for turn, name in enumerate(VOICES):
        voice = _Voice(name)
        for number, group in enumerate(groups[turn :: len(VOICES)]):
            members = [instance for instance in instances if instance.group == group]
            opening = SENTENCE_END.split(members[number % len(members)].reference)
            for instance in members:
                seconds = float(np.clip(next(lengths), SHORTEST, LONGEST))
                sentences = _sentences(voice, opening, seconds, chance)
                while " ".join(sentences) in used:
                    seconds = min(seconds + 0.2, LONGEST)
                    sentences = _sentences(voice, opening, seconds, chance)
                used.add(text := " ".join(sentences))
                yield instance, text, np.concatenate([voice.say(sentence) for sentence in sentences])


def _sentences(voice: _Voice, opening: list[str], seconds: float, chance: random.Random) -> list[str]:
    chosen: list[str] = []
    total = 0.0
    for sentence in opening + chance.sample(FOLLOW_UPS, len(FOLLOW_UPS)):
        length = len(voice.say(sentence)) / RATE
        if total < SHORTEST or total + length <= seconds:
            chosen.append(sentence)
            total += length
    return chosen


def _saved(folder: Path, id_: str, text: str, samples: Samples) -> Row:
    path = folder / "audio" / f"{id_}.wav"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(pcm_wav(samples, RATE))
    return {"id": id_, "text": text, "audio": f"audio/{path.name}", "seconds": round(len(samples) / RATE, 2)}


class _Voice:
    def __init__(self, name: str) -> None:
        self._piper = load_voice(name, seed=0)
        self._said: dict[str, Samples] = {}

    def say(self, sentence: str) -> Samples:
        if sentence not in self._said:
            chunks = [0.7 * chunk.audio_float_array for chunk in self._piper.synthesize(sentence)]
            self._said[sentence] = np.concatenate([*chunks, PAUSE])
        return self._said[sentence]
