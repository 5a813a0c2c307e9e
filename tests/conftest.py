import os
import shutil
from importlib.util import find_spec

import pytest
from paths import ROOT


def need(found, reason):
    """Skip where something optional is absent, except in CI, which must run everything."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return found


@pytest.fixture(scope="session")
def shared():
    """The folder of real speech and people's ratings."""
    folder = ROOT.parent / "shared" / "data"
    need(folder.is_dir(), "needs the real speech and ratings in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def chromium():
    found = os.environ.get("AEQ_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    return need(found, "needs Chromium on PATH, or its path in AEQ_CHROMIUM")


@pytest.fixture(scope="session")
def firefox():
    return need(shutil.which("firefox-esr") or shutil.which("firefox"), "needs Firefox on PATH")


@pytest.fixture(scope="session")
def ffmpeg():
    return need(shutil.which("ffmpeg"), "needs FFmpeg on PATH")


@pytest.fixture(scope="session")
def pyworld():
    """Not among the test dependencies, since pip needs a C++ compiler to build it."""
    need(find_spec("pyworld"), "needs the WORLD vocoder: pip install pyworld")


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """No test reads or fills the user's cache of verdicts."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AEQ_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("AEQ_CACHE", str(tmp_path / "empty-cache"))
    return tmp_path / "empty-cache"
