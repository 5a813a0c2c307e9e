"""An `aeq` page served by its own process on a free loopback port, and headless Chromium to look at it."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

# Only a failing test waits this long; a busy machine can need much of it.
PATIENCE_SECONDS = int(os.environ.get("AEQ_TEST_PATIENCE", 240))
AEQ = (sys.executable, "-c", "from aeq_metric.commands import main; main()")
FLAGS = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--use-fake-ui-for-media-stream",
    "--use-fake-device-for-media-stream",
)

expect.set_options(timeout=PATIENCE_SECONDS * 1000)


@dataclass(frozen=True)
class Server:
    url: str
    process: subprocess.Popen
    log: Path

    def output(self):
        return self.log.read_text(errors="replace")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def aeq_server(*arguments, cwd=None, env=None, port=None):
    """`with aeq_server("space", folder) as server:` runs `aeq space folder --port N` until the block ends."""
    port = port or free_port()
    return running([*AEQ, *map(str, arguments), "--port", str(port)], port, cwd=cwd, env=env)


@contextmanager
def running(command, port, *, cwd=None, env=None):
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "server.log"
        with log.open("wb") as output:
            process = subprocess.Popen(
                command, cwd=cwd or folder, env={**os.environ, **(env or {})}, stdout=output, stderr=output
            )
        server = Server(f"http://127.0.0.1:{port}/", process, log)
        try:
            deadline = time.monotonic() + PATIENCE_SECONDS
            while f":{port}/ (Ctrl-C" not in server.output():
                assert process.poll() is None and time.monotonic() < deadline, server.output()
                time.sleep(0.2)
            yield server
        finally:
            process.terminate()
            try:
                process.wait(60)
            except subprocess.TimeoutExpired:
                process.kill()
            print(server.output())


_FAINT = """() => {
  const paint = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  function brightness(colours) {
    for (const colour of ["white", ...colours]) (paint.fillStyle = colour), paint.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...paint.getImageData(0, 0, 1, 1).data].map((v) => ((v / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  }
  const behind = (node) => (node ? [...behind(node.parentElement), getComputedStyle(node).backgroundColor] : []);
  const worded = (node) => [...node.childNodes].some((child) => child.nodeType === 3 && /\\w/.test(child.data));
  return [...document.querySelectorAll(".aeq *, [role=tab], button.primary")]
    .filter((node) => worded(node) && node.checkVisibility())
    .filter((node) => {
      const ratio = brightness(behind(node)) / brightness([...behind(node), getComputedStyle(node).color]);
      return Math.max(ratio, 1 / ratio) < 4.5;
    })
    .map((node) => `${node.className}: ${node.textContent}`);
}"""


def faint_text(page):
    """The text in view whose contrast is under 4.5 to 1."""
    return sorted(set(page.evaluate(_FAINT)))


@contextmanager
def launched(chromium, *flags):
    """A Playwright browser. Only one can be open at a time, so keep it for a module at most."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=[*FLAGS, *flags])
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def visit(browser, url, *, width=1400, height=1000, **options):
    """A new visitor's page. It fails if a script breaks, or if the page asks any other site for anything."""
    context = browser.new_context(viewport={"width": width, "height": height}, **options)
    context.set_default_timeout(PATIENCE_SECONDS * 1000)
    faults = []

    def refuse(route):
        faults.append(f"asked for {route.request.url}")
        route.abort()

    context.route(lambda address: address.startswith("http") and "//127.0.0.1:" not in address, refuse)
    page = context.new_page()
    page.on("pageerror", lambda error: faults.append(str(error)))
    try:
        page.goto(url)
        yield page
        assert not faults, faults
    finally:
        context.close()
