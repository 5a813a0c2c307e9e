"""Which server is sent which key. Only servers on loopback are ever connected to."""

import pytest
from collecting import collect
from fake_servers import MODEL, Vllm

from aeq_metric.backends.endpoint import GOOGLE, OPENAI, Endpoint


@pytest.fixture(autouse=True)
def _secrets(monkeypatch):
    for name in (
        "OPENAI_API_KEY",
        "OPENAI_ADMIN_KEY",
        "OPENAI_ORG_ID",
        "OPENAI_PROJECT_ID",
        "GEMINI_API_KEY",
    ):
        monkeypatch.setenv(name, f"secret-{name}")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: secret-header")
    monkeypatch.setenv("OPENAI_BASE_URL", "https://gateway.example/v1")
    monkeypatch.delenv("GOOGLE_GEMINI_BASE_URL", raising=False)


@pytest.mark.parametrize(
    ("vendor", "url", "variable"),
    [
        (OPENAI, None, "OPENAI_API_KEY"),
        (OPENAI, "https://eu.api.openai.com/v1", "OPENAI_API_KEY"),
        (OPENAI, "https://mine.openai.azure.com/openai/v1", "OPENAI_API_KEY"),
        (OPENAI, "https://GATEWAY.example:443/v1/", "OPENAI_API_KEY"),
        (OPENAI, f"{GOOGLE.url}/v1beta/openai", "GEMINI_API_KEY"),
        (GOOGLE, None, "GEMINI_API_KEY"),
        (OPENAI, "http://api.openai.com/v1", None),
        (OPENAI, "http://gateway.example/v1", None),
        (OPENAI, "https://gateway.example:8443/v1", None),
        (OPENAI, "https://api.openai.com.example/v1", None),
        (OPENAI, "https://api.openai.com@other.example/v1", None),
        (GOOGLE, "https://gateway.example/v1", None),
        (GOOGLE, OPENAI.url, None),
    ],
)
def test_a_vendors_key_is_for_its_own_hosts_and_its_own_variables_address(vendor, url, variable):
    assert Endpoint.of("openai:m", vendor, url, None).key == (f"secret-{variable}" if variable else "")


def test_another_server_learns_nothing_of_the_account_and_its_401_says_how_to_give_a_key(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("ITS_KEY", "its-own")
    with Vllm(key="its-own") as server:
        ran, _ = collect(tmp_path, f"openai:{MODEL}", server=server)
        assert (ran.status, f"openai:{MODEL},key-env=VARIABLE" in ran.err) == (2, True)
        assert collect(tmp_path, f"openai:{MODEL},key-env=ITS_KEY", server=server)[0].status == 0
    assert ["secret" in str(headers) for headers in server.headers] == [False, False]
