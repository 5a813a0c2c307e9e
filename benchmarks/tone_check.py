"""Does `aeq voice` tell real tones from flat ones? `python -m benchmarks.tone_check DATA_FOLDER`.

Real: each CREMA-D actor's sentences in a tone, against their neutral ones. Flat: Piper with its sampling noise on,
which stands for a synthesiser that ignores the tone and still gives another take each time.
"""

from __future__ import annotations

import sys
from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np
import pyarrow.parquet

from aeq_bench_dataset.files.audio import Clip
from aeq_metric.collect.piper import DEFAULT_VOICE, Piper
from aeq_metric.collect.voicing.checks import Measures, flat_takes, measures
from aeq_metric.collect.voicing.script import NEUTRAL, STARTER_FILE, situations_in

# The check's thresholds were chosen on the first actors, so it is measured on the next ones.
ACTORS, SENTENCES, TAKES = 12, 10, 5


def all_flat(takes: dict[str, dict[str, Measures]], tone: str) -> bool:
    pairs = {
        text: {t: by[t] for t in (NEUTRAL, tone)}
        for text, by in takes.items()
        if {NEUTRAL, tone} <= by.keys()
    }
    return len(list(flat_takes(pairs))) == len(pairs)


def main(folder: Path) -> None:
    files = sorted(folder.glob("speech/crema-d/rated-*.parquet"))
    rows = [row for file in files for row in pyarrow.parquet.read_table(file).to_pylist()]
    actors: dict[int, dict[str, dict[str, Measures]]] = {
        a: {} for a in sorted({r["speaker"] for r in rows})[ACTORS : 2 * ACTORS]
    }
    for row in rows:
        if row["speaker"] in actors:
            actors[row["speaker"]].setdefault(row["text"], {})[row["acted"]] = measures(Clip.of(row["audio"]))
    tones = sorted({row["acted"] for row in rows} - {NEUTRAL})
    passed = Counter(tone for takes in actors.values() for tone in tones if not all_flat(takes, tone))
    print(f"Of {ACTORS} actors, the tone passes for:", ", ".join(f"{tone} {passed[tone]}" for tone in tones))

    voice = Piper(DEFAULT_VOICE)._voice

    def take(text: str) -> Measures:
        samples = np.concatenate([part.audio_float_array for part in voice.synthesize(text)])
        return measures(Clip.from_array(samples, voice.config.sample_rate))

    texts = [line.instance.text for line in situations_in(STARTER_FILE)[:SENTENCES]]
    noisy = {text: [take(text) for _ in range(TAKES)] for text in texts}
    for size in (SENTENCES, 2, 1):
        tries = [
            all_flat(
                {text: {NEUTRAL: noisy[text][a], "angry": noisy[text][b]} for text in texts[at : at + size]},
                "angry",
            )
            for a, b in combinations(range(TAKES), 2)
            for at in range(0, SENTENCES, size)
        ]
        print(f"Two takes of Piper on {size} sentences are found flat in {sum(tries)} of {len(tries)} tries")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
