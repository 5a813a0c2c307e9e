"""What the server refuses. Every file and address here is one that the test itself has set up."""

import json
import socket
import urllib.error
import urllib.request
from urllib.parse import quote

import pytest
from aeq_space.limits import MAX_EVENT_BYTES, MAX_UPLOAD_BYTES
from browser import aeq_server
from made_results import hum, made_data, made_result, write_ratings

from aeq_metric import results
from aeq_metric.report.html.sections import agreement_html
from aeq_metric.stages.agreement import agreement_of

REPLY = hum()


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    results.save(made_result("a", made_data(), delivery=0.5, audio=REPLY), folder / "a")
    write_ratings(folder / "ratings.csv", made_data(), {"a": "Fair"})
    (folder / "gradio").mkdir()
    for name in ("private.txt", "gradio/another-apps-upload.txt"):
        (folder / name).write_text("private")
    return folder


@pytest.fixture(scope="module")
def dead_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture(scope="module")
def server(home, dead_port):
    """With a proxy set, as in many companies, that does not answer."""
    env = {"TMPDIR": str(home), "http_proxy": f"http://127.0.0.1:{dead_port}", "no_proxy": "", "NO_PROXY": ""}
    with aeq_server("space", "a", "--ratings", "ratings.csv", cwd=home, env=env) as started:
        yield started


@pytest.fixture
def address():
    """An address of the test's own, which nothing may connect to."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/replies.jsonl"
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def ask(server, route, body=None, **headers):
    request = urllib.request.Request(
        server.url + route, body, {"Content-Type": "application/json", **headers}
    )
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            return response.status, response.read()
    except urllib.error.HTTPError as error:
        return error.code, error.read()


def event(path):
    file = {"path": str(path), "meta": {"_type": "gradio.FileData"}}
    return json.dumps({"fn_index": 0, "session_hash": "test", "data": [[{"deep": file}]]}).encode()


def refused(answer):
    return answer[0] == 403 and b"Only a file that was uploaded" in answer[1]


def test_a_file_of_the_server_cannot_be_fetched_or_named_as_an_upload(server, home):
    (uploads,) = home.glob("aeq-app-*")
    for path in (
        "private.txt",
        home / "private.txt",
        home / "a" / "items.jsonl",
        home / "gradio" / "another-apps-upload.txt",
        uploads / ".." / "private.txt",
    ):
        assert refused(ask(server, f"gradio_api/file={quote(str(path))}"))
        assert refused(ask(server, "gradio_api/queue/join", event(path)))


def test_an_address_in_place_of_a_file_is_not_called(server, address):
    assert refused(ask(server, f"gradio_api/file={address}"))
    for route in ("queue/join", "run/predict", "component_server"):
        assert refused(ask(server, f"gradio_api/{route}", event(address)))
    for route in ("proxy=", "file/"):
        assert b"does not offer" in ask(server, f"gradio_api/{route}{address}")[1]


@pytest.mark.parametrize("route", ["api/predict", "call/predict", "process_recording", "run-history/connect"])
def test_routes_that_the_page_does_not_use_are_closed(server, route):
    status, body = ask(server, f"gradio_api/{route}", b"{}")
    assert status == 403 and b"does not offer" in body


def test_what_is_too_large_is_refused(server):
    assert ask(server, "gradio_api/upload", b"", **{"Content-Length": str(2 * MAX_UPLOAD_BYTES)})[0] == 413
    assert ask(server, "gradio_api/queue/join", b" " * (MAX_EVENT_BYTES + 1))[0] == 413


def test_a_clip_is_served_in_ranges_and_only_at_the_address_that_the_page_gives(server):
    route = "clips/" + ask(server, "config")[1].decode().split("clips/")[1][:32]
    assert ask(server, route) == (200, REPLY.read())
    assert ask(server, route, Range="bytes=4-11") == (206, REPLY.read()[4:12])
    assert ask(server, route, Range="bytes=100-") == (206, REPLY.read()[100:])
    assert ask(server, f"clips/{REPLY.digest[:32]}")[0] == ask(server, "downloads/a")[0] == 404


def test_the_ratings_that_it_was_started_with_are_on_the_page(server, home):
    shown = [
        component["props"].get("value") for component in json.loads(ask(server, "config")[1])["components"]
    ]
    section = agreement_html(agreement_of(home / "ratings.csv", [results.load(home / "a")]))
    assert any(section in value for value in shown if isinstance(value, str))
