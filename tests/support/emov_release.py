import json

from made_results import hum

from aeq_bench_dataset.instance import TONES
from aeq_bench_dataset.sources import emov

NAMES = {
    "angry": "anger_1-28",
    "disgusted": "Disgust_1_28",
    "amused": "amused_1-15",
    "neutral": "Neutral_1-28",
}


def release(folder, groups=2):
    """A folder in the official release's layout, with made-up content."""
    (folder / "audio/emov_db_bench").mkdir(parents=True)
    scenes = []
    for number in range(1, groups + 1):
        parts = {f"{t.title()}_{p}": f"{p} {t} {number}" for t in TONES for p in ("explanation", "response")}
        scenes.append(
            {"id": f"arctic_a{number:04}", "text": f"Text {number}", "contexts": {"Context": "C", **parts}}
        )
        for at, prefix in enumerate([*NAMES.values(), "sleepiness_1-28"]):
            (folder / f"audio/emov_db_bench/{prefix}_{number:04}.wav").write_bytes(clip_of(number, at))
    (folder / emov.SCENES).write_text(json.dumps(scenes))
    return folder


def clip_of(number, at):
    return hum(100 + 10 * number + at, 0.05).read()
