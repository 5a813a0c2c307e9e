"""Systems under test, for `python:systems:NAME`."""

import asyncio
import os
import random
import time
from contextlib import contextmanager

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


calls = {"running": 0, "most": 0}


@contextmanager
def _counted():
    calls["running"] += 1
    calls["most"] = max(calls["most"], calls["running"])
    try:
        yield
    finally:
        calls["running"] -= 1


def _pieces(audio, rate):
    buffer = np.empty(len(audio), np.float32)
    for word, level in (("Oh ", 0.25), ("no.", -0.5)):
        yield word
        buffer[:] = level
        yield {"audio": {"array": buffer, "sampling_rate": rate}}


def streaming(context, audio, sampling_rate):
    with _counted():
        for piece in _pieces(audio, sampling_rate):
            time.sleep(0.04)
            yield piece


async def streaming_async(context, audio, sampling_rate):
    with _counted():
        for piece in _pieces(audio, sampling_rate):
            await asyncio.sleep(0.04)
            yield piece


async def whole_async(context, audio, sampling_rate):
    with _counted():
        await asyncio.sleep(0.16)
    samples = np.repeat([0.25, -0.5], len(audio))
    return {"text": "Oh no.", "audio": {"array": samples, "sampling_rate": sampling_rate}}


def breaks_off(context, audio, sampling_rate):
    yield "Oh"
    raise ConnectionError("the pipeline died")


async def hangs(context, audio, sampling_rate):
    yield "Oh"
    await asyncio.Event().wait()


def bare_samples(context, audio, sampling_rate):
    yield audio


def remembering(context, audio, sampling_rate, history):
    heard.append(history)
    return "I see."


def never_stops(context, audio, sampling_rate):
    while True:
        yield "And on. " * 100


def hums_for_ever(context, audio, sampling_rate):
    while True:
        yield {"array": np.ones(400_000), "sampling_rate": 4_000}
