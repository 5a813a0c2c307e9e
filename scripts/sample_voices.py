"""Synthetic speech in a chosen style: Piper for the words, Praat's PSOLA for the melody."""

from __future__ import annotations

import io
import json
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

if TYPE_CHECKING:
    from piper import PiperVoice

Samples = NDArray[np.float64]

VOICE_REPO = "rhasspy/piper-voices"
VOICE_REVISION = "787e2bde51f316fdd6727dbe37b765f37c766413"
RATE = 16_000
# libsndfile maps this to about 20 kbit/s, which keeps all the bundled audio under 2.5 MB.
OPUS_COMPRESSION = 0.944
# The pitch search range in Hz, wide enough for one low and two high voices.
PITCH_FLOOR, PITCH_CEILING = 65.0, 400.0
# Semitones from the median. Beyond this a pitch point is creak or an octave error, which
# a wider range would turn into a squeak.
MAX_EXCURSION = 7.0
# The tilt filter leaves the fundamental and first formant alone and acts above this, in Hz.
TILT_CORNER = 1_000.0
# Opus overshoots a little, so peaks stay below full scale.
MAX_PEAK = 0.9


@dataclass(frozen=True)
class Style:
    """How a delivery departs from the voice's own."""

    length: float = 1.0  # phoneme duration, as a factor
    pitch: float = 0.0  # level, in semitones
    spread: float = 1.0  # range around the median, as a factor
    slope: float = 0.0  # semitones gained from a sentence's start to its end
    lilt: float = 0.0  # depth of a slow sing-song, in semitones
    tilt: float = 0.0  # dB added to the high frequencies: vocal effort
    level: float = -23.0  # RMS, in dB below full scale
    pause: float = 0.25  # seconds between sentences


# Directions follow the usual findings on vocal emotion: anger fast, loud and tense with a falling
# end; disgust slow and low; joy high with a wide range; tenderness slow and soft. The users'
# amounts were set beforehand. The replies' were made large enough for the embedded judge to hear.
STYLES = {
    "angry": Style(length=0.82, pitch=2.0, spread=1.4, slope=-3.5, tilt=8.0, level=-18.0),
    "disgusted": Style(length=1.35, pitch=-2.0, spread=1.15, slope=-2.5, tilt=1.0, level=-24.0),
    "amused": Style(length=0.95, pitch=4.0, spread=1.5, slope=2.0, lilt=1.2, tilt=3.0, level=-21.0),
    "neutral": Style(spread=0.75),
    # What a listener wants: unhurried and soft when upset, and joined in when amused, by about two thirds of
    # what CREMA-D's and EmoDB's actors do. "gushing" goes as far as they do, and "level" is a brisk
    # announcement, the same whoever is listening.
    "level": Style(length=0.92, spread=0.5, pause=0.15),
    "friendly": Style(pitch=0.5, spread=1.15, pause=0.3),
    "gentle": Style(length=1.2, pitch=-1.0, spread=0.85, slope=-1.0, tilt=-8.0, level=-26.0, pause=0.4),
    "bright": Style(length=0.92, pitch=5.0, spread=1.4, slope=1.0, lilt=0.8, tilt=5.0, level=-21.0),
    "gushing": Style(
        length=0.84,
        pitch=7.5,
        spread=1.6,
        slope=2.0,
        lilt=1.2,
        tilt=7.0,
        level=-20.0,
        pause=0.12,
    ),
}
# Cycles a second: about one swing for every two syllables.
LILT_RATE = 2.2


def load_voice(name: str, seed: int) -> PiperVoice:
    """Load `en_US-<name>-medium`. The same seed and order of calls give the same speech."""
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from piper import PiperConfig, PiperVoice

    stem = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
    model = hf_hub_download(VOICE_REPO, stem, revision=VOICE_REVISION)
    config = Path(hf_hub_download(VOICE_REPO, f"{stem}.json", revision=VOICE_REVISION))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # Piper draws its noise inside the graph, which takes the seed when the session is made.
    onnxruntime.set_seed(seed)
    return PiperVoice(
        session=onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"]),
        config=PiperConfig.from_dict(json.loads(config.read_text(encoding="utf-8"))),
    )


def speak(voice: PiperVoice, text: str, style: Style) -> bytes:
    """Say `text` in `style`, as 16 kHz mono Ogg Opus."""
    from piper import SynthesisConfig

    pieces: list[Samples] = []
    for sentence in voice.synthesize(text, SynthesisConfig(length_scale=style.length)):
        if pieces:
            pieces.append(np.zeros(round(style.pause * RATE)))
        samples = sentence.audio_float_array.astype(np.float64)
        pieces.append(_shape_melody(soxr.resample(samples, sentence.sample_rate, RATE), style))
    encoded = io.BytesIO()
    soundfile.write(
        encoded,
        _shape_energy(np.concatenate(pieces), style),
        RATE,
        format="OGG",
        subtype="OPUS",
        compression_level=OPUS_COMPRESSION,
    )
    return encoded.getvalue()


def _shape_melody(samples: Samples, style: Style) -> Samples:
    import parselmouth
    from parselmouth.praat import call, run

    # Praat cuts unvoiced stretches at random lengths.
    run(f"random_initializeWithSeedUnsafelyButPredictably({zlib.crc32(samples.tobytes())})")
    sound = parselmouth.Sound(samples, RATE)
    track = sound.to_pitch(0.01, PITCH_FLOOR, PITCH_CEILING)
    hertz = track.selected_array["frequency"]
    times, semitones = track.xs()[hertz > 0], 12 * np.log2(hertz[hertz > 0])

    median = np.median(semitones)
    excursion = np.clip(semitones - median, -MAX_EXCURSION, MAX_EXCURSION)
    shaped = (
        median
        + style.pitch
        + style.spread * excursion
        + style.slope * (times / sound.duration - 0.5)
        + style.lilt * np.sin(2 * np.pi * LILT_RATE * times)
    )
    tier = call("Create PitchTier", "melody", 0.0, sound.duration)
    for time, value in zip(times, 2 ** (shaped / 12), strict=True):
        call(tier, "Add point", float(time), float(value))
    manipulation = call(sound, "To Manipulation", 0.01, PITCH_FLOOR, PITCH_CEILING)
    call([tier, manipulation], "Replace pitch tier")
    return np.asarray(call(manipulation, "Get resynthesis (overlap-add)").values[0])


def _shape_energy(samples: Samples, style: Style) -> Samples:
    squared = np.fft.rfftfreq(len(samples), 1 / RATE) ** 2
    shelf = 10 ** (style.tilt / 20 * squared / (squared + TILT_CORNER**2))
    tilted = np.fft.irfft(np.fft.rfft(samples) * shelf, len(samples))
    gain = 10 ** (style.level / 20) / np.sqrt(np.mean(tilted**2))
    return np.asarray(tilted * min(gain, MAX_PEAK / np.abs(tilted).max()))
