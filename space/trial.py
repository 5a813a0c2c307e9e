"""One reply of a visitor's, to an instance or to an utterance of their own."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from aeq_bench_dataset import InputError
from aeq_bench_dataset.files.audio import Clip
from aeq_bench_dataset.files.columns import as_text
from aeq_bench_dataset.instance import Data, Instance
from aeq_metric import listening
from aeq_metric.judges.embedded import voice
from aeq_metric.report.html.groups import Group, is_tone_set, lacks_voice
from aeq_metric.results.items import Item
from aeq_metric.runtime.cache import Cache
from aeq_metric.scoring import score

from .limits import MAX_TRIAL_SECONDS, rounded_up
from .wording import for_the_page


@dataclass(frozen=True)
class Trial:
    instance: Instance
    item: Item
    speaks: bool
    voiceless: bool
    by_tone: dict[str, float]  # the content score that the same words get for each tone of the sentence


def clip_from(file: str | Path | None, what: str) -> Clip | None:
    """An uploaded or recorded file, once it has proved to be audio of a length that the page takes."""
    if not file:
        return None
    clip = Clip(Path(file))
    try:
        seconds = clip.seconds
    except InputError as error:
        raise InputError(for_the_page(str(error), {Path(file).parent: ""})) from error
    if seconds > MAX_TRIAL_SECONDS:
        raise InputError(
            f"{what} lasts {rounded_up(seconds)} s, and this page takes at most {MAX_TRIAL_SECONDS} s"
        )
    return clip


def own_instance(audio: Clip | None, words: str, context: str, emotion: str | None) -> tuple[Instance, str]:
    """The visitor's utterance, and what of it had to be taken from the recording."""
    words, found = as_text(words, "utterance").strip(), []
    if audio and not (words and emotion):
        (hearing,) = listening.listen([audio], [not words], Cache(None), voice)
        if hearing.no_speech:
            raise InputError(f"no speech was found in your utterance ({hearing.no_speech}); record it again")
        if not words:
            words = hearing.transcript or ""
            found.append("Its words were transcribed.")
        if not emotion:
            emotion = max(hearing.voice, key=hearing.voice.__getitem__)
            found.append(
                f"The judge heard it as {emotion} ({hearing.voice[emotion]:.2f}); if that is wrong, "
                "choose the tone and score again."
            )
    if not words:
        raise InputError("record your utterance, or type its words")
    instance = Instance("yours", "yours", words, emotion, as_text(context, "context"), audio=audio)
    return instance, " ".join(found)


def try_reply(instance: Instance, group: Group, words: str, audio: Clip | None) -> Trial:
    if not words.strip() and audio is None:
        raise InputError("type, record or upload a reply first")
    result = score([{"text": words, "audio": audio}], Data("trial", (instance,)), cache=False)
    (item,) = result.items
    by_tone = {}
    if item.content and is_tone_set(group):
        tones = tuple({other.emotion: other for other in (*group, instance) if other.emotion}.values())
        again = score([item.reply] * len(tones), Data("trial", tones), stages=("content",), cache=False)
        by_tone = {one.emotion: one.content.score for one in again.items if one.emotion and one.content}
    return Trial(instance, item, result.summary.speaks, lacks_voice(result, item), by_tone)
