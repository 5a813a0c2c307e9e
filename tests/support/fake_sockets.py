"""Voice sockets on loopback. Every event, in both directions, is validated by its SDK's own types."""

import base64
import json
import ssl
import threading
import time
from collections import deque
from functools import cache

import numpy as np
import trustme
from fake_servers import MODEL, SPEECH, WORDS, b64
from google.genai import types as gemini
from openai.types import live, realtime
from openai.types.beta import realtime as beta
from pydantic import TypeAdapter
from websockets import ConnectionClosed
from websockets.sync.server import serve

PIECES = [piece.tobytes() for piece in np.array_split(SPEECH, 5)]
adapter = cache(TypeAdapter)


class Socket:
    """A context manager. `faults` befall the next sessions, one each; `delay` comes before the reply."""

    tls = None

    def __init__(self, *, key=None, faults=(), delay=0.0):
        self.key, self.faults, self.delay = key, deque(faults), delay
        self.sessions, self.problems = [], []

    def __enter__(self):
        self.server = serve(self._serve, "127.0.0.1", 0, ssl=self.tls, process_request=self._admit)
        self.url = f"{'https' if self.tls else 'http'}://127.0.0.1:{self.server.socket.getsockname()[1]}/v1"
        threading.Thread(target=self.server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        assert not self.problems, self.problems

    def _admit(self, socket, request):
        given = request.headers.get("x-goog-api-key") or request.headers["Authorization"].split()[-1]
        if self.key and given != self.key:
            return socket.respond(401, json.dumps({"error": {"message": f"Incorrect API key: {given}"}}))
        return None if request.path == self.path else socket.respond(404, "Not Found")

    def _serve(self, socket):
        session = {"events": [], "pcm": b""}
        self.sessions.append(session)

        def send(**event):
            adapter(self.theirs).validate_python(event := self.completed(event))
            socket.send(json.dumps(event))

        def received():
            for message in socket:
                self.validate(message)
                session["events"].append(json.loads(message))
                yield session["events"][-1]

        try:
            self.converse(socket, send, received(), session, self.faults.popleft() if self.faults else None)
        except ConnectionClosed:
            pass
        except Exception as problem:
            self.problems.append(problem)

    def completed(self, event):
        return {"event_id": "e", **event}

    def validate(self, message):
        # The SDK's types keep fields that they do not know, and the service refuses them.
        adapter(self.ours).validate_json(message, extra="forbid")


class Realtime(Socket):
    """A fault is "drop", "stall", "mute", an error's fields, or a response's status with its details."""

    path = f"/v1/realtime?model={MODEL}"
    ours, theirs = realtime.RealtimeClientEvent, realtime.RealtimeServerEvent
    session, prefix = (("type", "realtime"),), "response.output_"

    def converse(self, socket, send, events, session, fault):
        send(type="session.created", session=dict(self.session))
        for event in events:
            if event["type"] == "session.update":
                session["settings"] = event["session"]
                send(type="session.updated", session=dict(self.session))
            elif event["type"] == "input_audio_buffer.append":
                session["pcm"] += base64.b64decode(event["audio"])
            elif event["type"] == "response.create" and fault != "stall":
                assert session["events"][-2]["type"] == "input_audio_buffer.commit"
                self.respond(socket, send, session["settings"], fault)

    def respond(self, socket, send, settings, fault):
        place = {"response_id": "r", "item_id": "i", "output_index": 0, "content_index": 0}
        speaks = "audio" in (settings.get("output_modalities") or settings["modalities"])
        time.sleep(self.delay)
        send(type=self.prefix + ("audio_transcript.delta" if speaks else "text.delta"), delta=WORDS, **place)
        for piece in PIECES if speaks and fault != "mute" else ():
            send(type=self.prefix + "audio.delta", delta=b64(piece), **place)
        time.sleep(self.delay)
        if fault == "drop":
            socket.close()
        elif isinstance(fault, dict):
            send(type="error", error=fault)
        else:
            status, details = fault if isinstance(fault, tuple) else ("completed", None)
            usage = {"input_tokens": 30, "output_tokens": 20}
            send(type="response.done", response={"status": status, "status_details": details, "usage": usage})


class RealtimeBeta(Realtime):
    ours, theirs = beta.RealtimeClientEvent, beta.RealtimeServerEvent
    session, prefix = (("modalities", ["text", "audio"]),), "response."


class Live(Socket):
    """It answers once the user falls silent, and sends a frame of silence whenever it has nothing to say.

    A fault is "drop", "mute", "endless", an error's fields, or the reason for closing the session.
    """

    path = "/v1/live/sessions"
    ours, theirs = live.ClientEvent, live.ServerEvent
    silence = b"\0"

    def converse(self, socket, send, events, session, fault):
        resource = {"id": "s", "expires_at": 1, "model": MODEL, "status": "active"}
        closed = {"type": "session.closed", "session": resource, "usage": {"seconds": 3}}
        session["settings"] = next(events)["session"]
        session["started"], unsaid = time.monotonic(), deque(PIECES)
        send(type="session.started", session=resource)
        for event in events:
            if event["type"] == "session.close":
                return send(**closed, reason="close_requested")
            session["pcm"] += (frame := base64.b64decode(event["audio"]))
            if sound := frame.strip(self.silence):
                session["user_end"] = time.monotonic()
            if sound or time.monotonic() < session["user_end"] + self.delay or fault == "mute":
                send(type="session.output_audio.delta", delta=b64(bytes(len(frame))))
            elif len(unsaid) == 3 and fault not in (None, "endless"):
                if isinstance(fault, dict):
                    return send(type="error", error=fault)
                return None if fault == "drop" else send(**closed, reason=fault)
            elif unsaid:
                if len(unsaid) == len(PIECES):
                    send(type="session.output_transcript.delta", delta=WORDS, start_ms=0, end_ms=1)
                send(type="session.output_audio.delta", delta=b64(unsaid.popleft()))
                unsaid.extend(PIECES[:1] if fault == "endless" and not unsaid else ())


class GeminiLive(Socket):
    """Over TLS, since the SDK knows nothing else. A fault is a close's code and reason, or the turn's end."""

    path = "/ws/google.ai.generativelanguage.v1.GenerativeService.BidiGenerateContent"
    ours, theirs = gemini.LiveClientMessage, gemini.LiveServerMessage
    authority = trustme.CA()
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)

    def completed(self, event):
        return event

    def validate(self, message):
        event = json.loads(message)
        # The SDK sends this in the set-up, though its type for the set-up lacks it.
        gemini.RealtimeInputConfig.model_validate(event.get("setup", {}).pop("realtimeInputConfig", {}))
        super().validate(json.dumps(event))

    def converse(self, socket, send, events, session, fault):
        session["settings"] = next(events)["setup"]
        send(setupComplete={})
        for event in events:
            given = gemini.LiveClientMessage.model_validate_json(json.dumps(event)).realtime_input
            if given and given.audio:
                assert given.audio.mime_type == "audio/pcm;rate=16000"
                session["pcm"] += given.audio.data
            elif given and given.activity_end:
                self.respond(socket, send, fault)

    def respond(self, socket, send, fault):
        time.sleep(self.delay)
        send(serverContent={"modelTurn": {"parts": [{"text": "They sound cross.", "thought": True}]}})
        for piece in PIECES:
            part = {"inlineData": {"mimeType": "audio/pcm;rate=24000", "data": b64(piece)}}
            send(serverContent={"modelTurn": {"parts": [part]}})
        time.sleep(self.delay)
        send(serverContent={"outputTranscription": {"text": WORDS}})
        if isinstance(fault, tuple):
            return socket.close(*fault)
        usage = {"promptTokenCount": 30, "responseTokenCount": 20}
        return send(serverContent={"turnComplete": True, **(fault or {})}, usageMetadata=usage)
