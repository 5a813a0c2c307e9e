"""Headless Firefox, driven over WebDriver BiDi. Playwright drives only a build of its own."""

import json
import os
import re
import subprocess
import time
from contextlib import contextmanager

from browser import PATIENCE_SECONDS
from websockets.sync.client import connect

# A microphone that plays a tone, and asks for no permission.
PREFERENCES = ("media.navigator.streams.fake", "media.navigator.permission.disabled")


def until(found, failure):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := found()):
        assert time.monotonic() < deadline, failure()
        time.sleep(0.1)
    return value


class Page:
    """Elements are named by CSS selectors, and waited for."""

    def __init__(self, socket):
        self._socket, self.faults = socket, []
        self._ask("session.new", capabilities={})
        self._ask("session.subscribe", events=["log.entryAdded"])
        # In the first tab, the address bar has the focus.
        self._context = self._ask("browsingContext.create", type="tab")["context"]

    def _ask(self, method, **params):
        self._socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        while (answer := json.loads(self._socket.recv(PATIENCE_SECONDS)))["type"] == "event":
            if answer["params"]["type"] == "javascript":
                self.faults.append(answer["params"]["text"])
        assert answer["type"] == "success", answer
        return answer["result"]

    def _evaluate(self, expression):
        target = {"context": self._context}
        return self._ask("script.evaluate", expression=expression, target=target, awaitPromise=False)[
            "result"
        ]

    def wait(self, selector, test="true"):
        """The first element, `it`, that passes the test."""
        find = f"[...document.querySelectorAll({json.dumps(selector)})].find((it) => {test})"
        shared = until(
            lambda: self._evaluate(find).get("sharedId"),
            lambda: (
                f"no {selector} with {test} in: {self._evaluate('document.body.innerText')['value'][:2000]}"
            ),
        )
        return {"sharedId": shared}

    def sees(self, selector, text=""):
        return self.wait(selector, f"it.checkVisibility() && it.innerText.includes({json.dumps(text)})")

    def goto(self, url):
        self._ask("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def reload(self):
        self._ask("browsingContext.reload", context=self._context, wait="complete")

    def _act(self, kind, actions):
        source = {"type": kind, "id": kind, "actions": actions}
        self._ask("input.performActions", context=self._context, actions=[source])

    def click(self, selector, text=""):
        element = self.sees(selector, text)
        self._ask(
            "script.callFunction",
            functionDeclaration="(it) => it.scrollIntoView({block: 'center'})",
            arguments=[element],
            target={"context": self._context},
            awaitPromise=False,
        )
        move = {"type": "pointerMove", "x": 0, "y": 0, "origin": {"type": "element", "element": element}}
        self._act("pointer", [move, *({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))])

    def type(self, text):
        keys = text.replace("\n", "\ue007")
        self._act("key", [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")])

    def choose_file(self, selector, path):
        self._ask("input.setFiles", context=self._context, element=self.wait(selector), files=[str(path)])


@contextmanager
def firefox_page(firefox, profile):
    """It fails if a script breaks. `profile` is an empty folder."""
    (profile / "user.js").write_text("".join(f'user_pref("{name}", true);\n' for name in PREFERENCES))
    log = profile / "firefox.log"
    command = [firefox, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    with log.open("wb") as output:
        process = subprocess.Popen(
            command, env={**os.environ, "HOME": str(profile)}, stdout=output, stderr=output
        )
    try:
        address = until(lambda: re.search(r"listening on (ws://\S+)\s", log.read_text()), log.read_text)[1]
        with connect(
            f"{address}/session", proxy=None, open_timeout=PATIENCE_SECONDS, ping_interval=None
        ) as socket:
            page = Page(socket)
            yield page
            assert not page.faults, page.faults
    finally:
        process.terminate()
        process.wait()
