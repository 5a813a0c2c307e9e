"""Where a remote model is and the key that opens it. Neither's secrets are printed or saved."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from aeq_bench_dataset.errors import InputError

from .limits import cap_body


@dataclass(frozen=True)
class Vendor:
    url: str
    key_variable: str
    url_variable: str
    domains: tuple[str, ...]

    def hosts(self, url: str) -> bool:
        parts = urlsplit(url)
        return parts.scheme == "https" and any(within(parts.hostname or "", one) for one in self.domains)

    def is_trusted_at(self, url: str) -> bool:
        """Whether its key may go there: to its own hosts, or to the server that its own variable names."""
        return self.hosts(url) or _origin(url) == _origin(os.environ.get(self.url_variable, ""))


OPENAI = Vendor(
    "https://api.openai.com/v1",
    "OPENAI_API_KEY",
    "OPENAI_BASE_URL",
    ("openai.com", "openai.azure.com", "services.ai.azure.com", "cognitiveservices.azure.com"),
)
GOOGLE = Vendor(
    "https://generativelanguage.googleapis.com",
    "GEMINI_API_KEY",
    "GOOGLE_GEMINI_BASE_URL",
    ("generativelanguage.googleapis.com",),
)
_PORTS = {"http": 80, "https": 443}
# An address that takes no connection in this long is wrong or down, and is not waited for like an answer.
CONNECT_SECONDS = 15.0
# A query's value of this length may be a token. A shorter one, as in `v=1`, would blot out a reason's own words.
_SHORTEST_TOKEN = 8


def within(host: str, domain: str) -> bool:
    return f".{host}".endswith(f".{domain}")


def _origin(url: str) -> tuple[str, str, int] | None:
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in _PORTS and parts.hostname and parts.port != 0 and "\\" not in parts.netloc:
            return parts.scheme, parts.hostname, parts.port or _PORTS[parts.scheme]
    return None


@dataclass(frozen=True)
class Endpoint:
    model: str  # the spec, for messages
    vendor: Vendor
    url: str = field(repr=False)
    key_variable: str | None = field(repr=False)  # None: this server is sent no key

    @classmethod
    def of(cls, model: str, vendor: Vendor, url: str | None, key_variable: str | None) -> Endpoint:
        url = url or os.environ.get(vendor.url_variable) or vendor.url
        if _origin(url) is None:
            raise InputError(
                "the base URL is not an address; write it like http://localhost:8000/v1, for a socket too"
            )
        # Google also serves OpenAI's protocol, and there it takes its own key.
        vendor = GOOGLE if GOOGLE.hosts(url) and not vendor.is_trusted_at(url) else vendor
        own = vendor.key_variable if vendor.is_trusted_at(url) else None
        return cls(model, vendor, url, key_variable or own)

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def address(self) -> str:
        """Without what may be secret: a user, a password and a query."""
        parts = urlsplit(self.url)
        return parts.netloc.rpartition("@")[2] + parts.path.rstrip("/")

    @cached_property
    def key(self) -> str:
        if self.key_variable is None:
            return ""
        key = os.environ.get(self.key_variable, "").strip()
        if not key and self.key_variable != self.vendor.key_variable:
            raise InputError(
                f"the variable that key-env names for {self.model} is not set; export the key in it"
            )
        if not key and self.url == self.vendor.url:
            raise InputError(
                f"{self.model} needs a key in {self.key_variable}, or another server's --base-url"
            )
        if not (key.isascii() and key.isprintable()):
            raise InputError(
                f"the key in {self.key_variable} holds characters that no key has; copy it again"
            )
        return key

    @property
    def key_remedy(self) -> str:
        """What to do when the server wants another key than it got."""
        if self.key_variable is None:
            return (
                f"it was sent no key, since {self.vendor.key_variable} goes only to its vendor and to "
                f"{self.vendor.url_variable}. Export this server's key, and name its variable: "
                f"{self.model},key-env=VARIABLE"
            )
        return f"check the key in {self.key_variable}" if self.key else f"export {self.key_variable}"

    def redacted(self, text: str) -> str:
        parts = urlsplit(self.url)
        tokens = (value for _, value in parse_qsl(parts.query) if len(value) >= _SHORTEST_TOKEN)
        for secret in filter(None, (self.key, parts.password, parts.query, *tokens)):
            text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(secret)}(?![A-Za-z0-9])", "[key]", text)
        return text

    def openai_client(self, *before_request: Any) -> Any:
        key = self.key  # a missing key is reported before the slow import
        import openai

        url, _, query = self.url.partition("?")
        client = openai.AsyncOpenAI(
            api_key=key or "none",  # the client insists on one, and a local server ignores it
            base_url=url,
            default_query=dict(parse_qsl(query)),
            max_retries=0,  # its own retries do not cover a stream that breaks
            timeout=openai.Timeout(None, connect=CONNECT_SECONDS),  # the deadline is on the whole exchange
            http_client=openai.DefaultAsyncHttpxClient(
                event_hooks={"request": [*before_request], "response": [cap_body]}
            ),
        )
        if self.vendor is not OPENAI or not OPENAI.is_trusted_at(self.url):
            # The client reads these from the environment, and would tell them to any server.
            client.organization = client.project = client.admin_api_key = None
            client._custom_headers = {}
        return client
