"""Chat servers on loopback, one per dialect. Each refuses what the real one refuses, and fails on demand."""

import base64
import io
import json
import re
import struct
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import soundfile

MODEL = "voice-model"
VOICE = "alloy"
WORDS = "I hear you, and I am sorry."
RATE = 24_000
SPEECH = (9000 * np.sin(2 * np.pi * 220 * np.arange(RATE) / RATE)).astype("<i2")


@dataclass
class Refusal(Exception):
    status: int
    message: str
    code: str | None = None
    headers: dict = field(default_factory=dict)


@dataclass
class Flood:
    """A body that repeats `piece` for ever."""

    status: int
    kind: str
    piece: bytes


def wav(samples):
    buffer = io.BytesIO()
    soundfile.write(buffer, samples, RATE, "PCM_16", format="WAV")
    return buffer.getvalue()


def b64(data):
    return base64.b64encode(data).decode()


def parts_of(body):
    for message in body["messages"]:
        content = message["content"]
        yield from [{"type": "text", "text": content}] if isinstance(content, str) else content


def text_in(body):
    return "\n".join(part["text"] for part in parts_of(body) if part["type"] == "text")


def audio_in(body):
    return [part["input_audio"] for part in parts_of(body) if part["type"] == "input_audio"]


def clips_in(body):
    """Each clip's samples and rate."""
    data = [base64.b64decode(audio["data"].rpartition(",")[2]) for audio in audio_in(body)]
    return [soundfile.read(io.BytesIO(one)) for one in data]


def verdict(body, **chosen):
    """A judge's answer in the form that the prompt asks for: `chosen`, or else the best of each line."""
    lines = dict(re.findall(r"^(.+): <one of: (.+)>$", text_in(body), re.MULTILINE))
    chosen = {"validity": "valid", "strategy_name": "acknowledge", **chosen}
    picked = [f"{label}: {chosen.get(label, choices.split(', ')[-1])}" for label, choices in lines.items()]
    return "\n".join(["It suits the user.", *picked])


class Server:
    """A context manager. `reply(body)` gives the words; `faults` befall the next requests, one each.

    A fault is a `Refusal`, "stall", "drop", "html", "cut" (mid-body), "cut cleanly", "error event",
    "trickle" (white space for ever), a `Flood`, or a status with the JSON to send.
    `listed()` gives its entry in the list of models, and `fingerprint` goes with each whole answer.
    """

    dialect = None
    can_speak = False
    listed = fingerprint = None

    def __init__(self, reply=lambda body: WORDS, *, key=None, hears=True, faults=()):
        self.reply, self.key, self.hears, self.faults = reply, key, hears, deque(faults)
        self.requests, self.answered, self.headers = [], [], []
        self.running = self.most_at_once = 0
        self.lock, self.closing = threading.Lock(), threading.Event()

    def __enter__(self):
        self.http = _Http(("127.0.0.1", 0), _Handler)
        self.http.owner = self
        self.url = f"http://127.0.0.1:{self.http.server_port}/v1"
        threading.Thread(target=self.http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.http.shutdown()
        self.http.server_close()

    def check(self, body):
        if body["model"] != MODEL:
            raise Refusal(404, f"The model `{body['model']}` does not exist.", "model_not_found")
        for audio in audio_in(body):
            if audio.get("format") not in ("wav", "mp3"):
                raise Refusal(400, "input_audio.format must be either 'wav' or 'mp3'")
            self.check_audio(audio["data"])
        if "stream_options" in body and not body.get("stream"):
            raise Refusal(400, "Stream options can only be defined when `stream=True`.")

    def check_audio(self, data):
        try:
            soundfile.read(io.BytesIO(base64.b64decode(data, validate=True)))
        except (ValueError, soundfile.SoundFileError):
            raise Refusal(400, "The data provided for 'input_audio' is not of valid wav format.") from None

    def error(self, refusal):
        return {"error": {"message": refusal.message, "code": refusal.code}}

    def speaks(self, body):
        return self.can_speak and "audio" in body.get("modalities", ())

    def choices(self, body, words):
        return [{"index": 0, "message": {"role": "assistant", "content": words}, "finish_reason": "stop"}]

    def chunks(self, body, words):
        return [*(_delta(content=word) for word in re.findall(r"\S*\s*", words)), _delta("stop")]


class OpenAI(Server):
    """With `hears`, an audio model. Without, a reasoning model that reads text."""

    dialect, can_speak = "openai", True

    def check(self, body):
        super().check(body)
        known = "model messages seed max_tokens max_completion_tokens temperature stream stream_options"
        if unknown := body.keys() - {*known.split(), "modalities", "audio"}:
            raise Refusal(400, f"Unrecognized request argument supplied: {min(unknown)}")
        if not self.hears:
            if audio_in(body):
                raise Refusal(400, "Content blocks are expected to be either text or image_url type.")
            if "max_tokens" in body:
                raise Refusal(
                    400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
                )
            if body.get("temperature", 1) != 1:
                raise Refusal(400, "Unsupported value: 'temperature' does not support 0 with this model.")
        elif not audio_in(body) and not self.speaks(body):
            raise Refusal(
                400, "This model requires that either input content or output modality contain audio."
            )
        if self.speaks(body):
            if "audio" not in body:
                raise Refusal(400, "`audio` modality requires an `audio` output configuration.")
            if body["audio"]["voice"] != VOICE:
                raise Refusal(400, f"Invalid value for 'audio.voice'. Supported values are: '{VOICE}'.")
            if body.get("stream") and body["audio"]["format"] != "pcm16":
                raise Refusal(
                    400,
                    "'audio.format' does not support 'wav' when stream=true. Supported values are: 'pcm16'.",
                )

    def choices(self, body, words):
        if not self.speaks(body):
            return super().choices(body, words)
        unknown_size = struct.pack("<I", 0xFFFFFFFF)
        whole = wav(SPEECH)
        audio = {
            "data": b64(whole[:4] + unknown_size + whole[8:40] + unknown_size + whole[44:]),
            "transcript": words,
        }
        return [{"index": 0, "message": {"content": None, "audio": audio}, "finish_reason": "stop"}]

    def chunks(self, body, words):
        if not self.speaks(body):
            return super().chunks(body, words)
        # A spoken stream ends on its expiry, with no finish reason.
        return [
            *(_delta(audio={"transcript": word}) for word in re.findall(r"\S*\s*", words)),
            *(_delta(audio={"data": b64(piece.tobytes())}) for piece in np.array_split(SPEECH, 7)),
            _delta(audio={"expires_at": 1}),
        ]


class Vllm(Server):
    """It ignores fields that it does not know, `modalities` among them."""

    dialect = "vllm"

    def check(self, body):
        super().check(body)
        if len(audio_in(body)) > (most := 4 if self.hears else 0):
            raise Refusal(400, f"At most {most} audio(s) may be provided in one prompt.")


class LlamaCpp(Server):
    """It serves its one model under any name."""

    dialect = "llama.cpp"

    def check(self, body):
        if audio_in(body) and not self.hears:
            raise Refusal(500, "audio input is not supported - hint: you may need to provide the mmproj")
        super().check({**body, "model": MODEL})


class VllmOmni(Vllm):
    """It speaks unless it is told not to, and takes the voice from `speaker`."""

    dialect, can_speak = "vllm-omni", True

    def check(self, body):
        super().check(body)
        if body.get("speaker", VOICE) != VOICE:
            raise Refusal(400, f"Invalid speaker '{body['speaker']}'. Supported: {VOICE}")

    def speaks(self, body):
        return "audio" in body.get("modalities", ["audio"])

    def choices(self, body, words):
        message = {"content": None, "audio": {"data": b64(wav(SPEECH)), "transcript": ""}}
        spoken = [{"index": 0, "message": message, "finish_reason": "stop"}] if self.speaks(body) else []
        return super().choices(body, words) + spoken

    def chunks(self, body, words):
        pieces = np.array_split(SPEECH, 7) if self.speaks(body) else []
        return [
            *({**chunk, "modality": "text"} for chunk in super().chunks(body, words)),
            *({**_delta("stop", content=b64(wav(piece))), "modality": "audio"} for piece in pieces),
        ]


class DashScope(Server):
    dialect, can_speak = "dashscope", True

    def check(self, body):
        if not body.get("stream"):
            raise Refusal(400, "This model only support stream mode, please enable the stream parameter.")
        super().check(body)
        if not 0 <= body.get("seed", 0) < 2**31:
            raise Refusal(400, "Range of seed should be [0, 2147483647]")
        if self.speaks(body) and body["audio"] != {"voice": VOICE, "format": "wav"}:
            raise Refusal(400, "Invalid voice or format")

    def check_audio(self, data):
        if not data.startswith("data:"):
            raise Refusal(
                400, "The provided URL does not appear to be valid. Ensure it is correctly formatted."
            )
        super().check_audio(data.partition(";base64,")[2])

    def chunks(self, body, words):
        *written, end = super().chunks(body, words)
        # Though WAV was asked for, this is bare PCM, as slices of one base64 string.
        slices = re.findall(".{1,9001}", b64(SPEECH.tobytes())) if self.speaks(body) else []
        return [*written, *(_delta(audio={"data": piece}) for piece in slices), end]


class Gemini(Server):
    dialect = "gemini"

    def check(self, body):
        super().check(body)
        if "seed" in body:
            raise Refusal(400, 'Invalid JSON payload received. Unknown name "seed": Cannot find field.')

    def error(self, refusal):
        return [{"error": {"code": refusal.status, "message": refusal.message, "status": "INVALID_ARGUMENT"}}]


SERVERS = (OpenAI, Vllm, LlamaCpp, VllmOmni, DashScope, Gemini)


def _delta(finish_reason=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}


class _Http(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        """A client that hangs up is one of the things under test."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        listed = self.server.owner.listed
        found = listed and self.path == "/v1/models"
        self._send(
            200 if found else 404, "application/json", json.dumps({"data": [listed()]} if found else {})
        )

    def do_POST(self):
        server = self.server.owner
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            server.requests.append(body)
            server.headers.append(self.headers)
            fault = server.faults.popleft() if server.faults else None
            server.running += 1
            server.most_at_once = max(server.most_at_once, server.running)
        try:
            words = self._words(server, body, fault)
        except Refusal as refusal:
            fault = refusal
        finally:
            with server.lock:
                server.running -= 1

        if isinstance(fault, Refusal):
            self._send(fault.status, "application/json", json.dumps(server.error(fault)), fault.headers)
        elif fault in ("stall", "drop"):
            self.close_connection = fault == "drop" or server.closing.wait()
        elif isinstance(fault, tuple):
            self._send(fault[0], "application/json", json.dumps(fault[1]))
        elif fault == "trickle":
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n\r\n")
            while not server.closing.wait(0.05):
                self.wfile.write(b" ")
        elif isinstance(fault, Flood):
            self.wfile.write(f"HTTP/1.1 {fault.status} OK\r\nContent-Type: {fault.kind}\r\n\r\n".encode())
            while not server.closing.is_set():
                self.wfile.write(fault.piece * 1000)
        elif fault == "html":
            self._send(200, "text/html", "<html>Sign in</html>")
        else:
            if fault is None:
                server.answered.append(body)
            self._complete(server, body, words, fault)

    def _words(self, server, body, fault):
        given = self.headers.get("Authorization", "").removeprefix("Bearer ")
        if self.path.partition("?")[0] != "/v1/chat/completions":
            raise Refusal(404, "Not Found")
        if server.key and given != server.key:
            raise Refusal(401, f"Incorrect API key provided: {given}.", "invalid_api_key")
        if isinstance(fault, Refusal):
            raise fault
        server.check(body)
        return server.reply(body)

    def _complete(self, server, body, words, fault):
        usage = {"prompt_tokens": len(text_in(body)) // 4, "completion_tokens": len(words.split())}
        if body.get("stream"):
            chunks = server.chunks(body, words)
            if body.get("stream_options", {}).get("include_usage"):
                chunks.append({"choices": [], "usage": usage})
            events = [*map(json.dumps, chunks), "[DONE]"]
            if fault in ("cut cleanly", "error event"):
                error = [json.dumps({"error": {"message": "The engine died."}}), "[DONE]"]
                events = events[:-4] + (error if fault == "error event" else [])
            kind, text = "text/event-stream", "".join(f": ping\n\ndata: {event}\n\n" for event in events)
        else:
            whole = {"model": body["model"], "choices": server.choices(body, words), "usage": usage}
            whole["system_fingerprint"] = server.fingerprint
            kind, text = "application/json", json.dumps(whole)
        self._send(200, kind, text, cut=fault == "cut")

    def _send(self, status, kind, text, headers=(), cut=False):
        data = text.encode()
        self.send_response(status)
        for name, value in {"Content-Type": kind, "Content-Length": len(data), **dict(headers)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data[: len(data) // 2] if cut else data)
        self.close_connection = cut

    def log_message(self, *_):
        pass
