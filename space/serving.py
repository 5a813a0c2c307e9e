"""Starting a page: where it listens, how it looks, and what it lets a visitor reach."""

from __future__ import annotations

import os
import signal
import socket
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from aeq_bench_dataset import InputError
from aeq_metric.commands.options import option

from .limits import KEEP_SECONDS, MAX_UPLOAD_BYTES

if TYPE_CHECKING:
    from gradio import Blocks
    from starlette.routing import Route

LOOPBACK = "127.0.0.1"
HERE = Path(__file__).parent

Host = Annotated[str, option("Where to listen. 0.0.0.0 opens the page to your network.")]
Port = Annotated[int | None, option("By default, the first free one from 7860 on.", min=1, max=65535)]


def serve(
    title: str,
    build: Callable[[Blocks], object],
    *,
    host: str = LOOPBACK,
    port: int | None = None,
    private: Route | None = None,
) -> None:
    """Call `build` inside a `gr.Blocks`, and serve the page until Ctrl-C or SIGTERM.

    `private` is a route for whoever started the page. Its name and address are printed.
    """
    check_address(host, port)
    host = f"[{host.strip('[]')}]" if ":" in host else host
    # Gradio calls itself as it starts, and gives up if a company's proxy takes the call.
    direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    if direct != "*":
        os.environ["no_proxy"] = ",".join(filter(None, (direct, "localhost", host.strip("[]"))))
    with tempfile.TemporaryDirectory(prefix="aeq-app-") as uploads:
        # Gradio serves all that is in its folder, and by default shares that with every other Gradio app.
        os.environ.update(GRADIO_TEMP_DIR=uploads, GRADIO_ANALYTICS_ENABLED="False")
        import gradio as gr

        sweep = (KEEP_SECONDS // 6, KEEP_SECONDS)
        with gr.Blocks(title=title, analytics_enabled=False, fill_width=True, delete_cache=sweep) as page:
            build(page)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            settings = _settings(Path(uploads), [private] if private else [])
            _, url, _ = page.launch(server_name=host, server_port=port, **settings)
            if private:
                print(f"{private.name}: {url.rstrip('/')}{private.path}")
            print(f"{title} is at {url} (Ctrl-C stops it)", flush=True)
            while True:
                time.sleep(3600)


def check_address(host: str, port: int | None) -> None:
    """Fail before any slow work if the page could not listen there."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host.strip("[]"), port or 0), family=family).close()
    except OSError as error:
        place = f"{host}, port {port}" if port else host
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise InputError(f"cannot listen on {place}: {reason}; choose another --port or --host") from error


def _settings(uploads: Path, routes: list[Route]) -> dict[str, Any]:
    import gradio as gr
    from starlette.middleware import Middleware

    from aeq_metric.report.html.templating import TEMPLATES, asset

    from . import clips, downloads
    from .fragments import fragment
    from .guard import Guard

    # It comes with Gradio, so the page asks no other site for anything.
    font = [gr.themes.LocalFont("IBM Plex Sans", weights=(400, 700)), "system-ui", "sans-serif"]
    theme = gr.themes.Default(primary_hue="indigo", neutral_hue="slate", font=font, radius_size="lg").set(
        body_background_fill="#f6f7fb",
        body_background_fill_dark="#0c111d",
        block_background_fill_dark="#151c2c",
        # The theme's own have too little contrast.
        button_primary_background_fill="*primary_600",
        button_primary_background_fill_hover="*primary_700",
    )
    style, script = ((HERE / "templates" / name).read_text("utf-8") for name in ("app.css", "app.js"))
    head = fragment("head", styles=[asset("style.css"), style], scripts=[asset("player.js"), script])
    return {
        "theme": theme,
        "head": head,
        "favicon_path": TEMPLATES / "logo.svg",
        "app_kwargs": {
            "middleware": [Middleware(Guard, uploads=uploads)],
            "routes": [clips.ROUTE, downloads.ROUTE, *routes],
        },
        "max_file_size": MAX_UPLOAD_BYTES,
        "footer_links": [],
        "prevent_thread_lock": True,
        "quiet": True,
        # Each of these would open a way in beside the guard, and the environment can turn them on.
        **dict.fromkeys(("share", "ssr_mode", "mcp_server", "enable_monitoring", "run_history"), False),
        "num_workers": 0,
    }
