"""Systems under test, for `python:systems:NAME`."""

import os
import random
import time

import numpy as np

heard = []


def chatty(context, audio, sampling_rate):
    heard.append((context, audio, sampling_rate))
    time.sleep(float(os.environ.get("SYSTEM_PAUSE", 0)))
    words = random.choice(["That sounds hard.", "Oh no, tell me more.", "Ha, that is funny!"])
    return {"text": words, "audio": {"array": audio[::-1] * np.random.rand(), "sampling_rate": sampling_rate}}


def flaky(context, audio, sampling_rate):
    if os.environ.get("SYSTEM_BROKEN") and len(audio) % 3 == 0:
        raise RuntimeError("out of memory")
    return chatty(context, audio, sampling_rate)


def wrong_arguments(text):
    return text
