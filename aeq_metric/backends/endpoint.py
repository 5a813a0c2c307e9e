"""Where a remote model is and the key that opens it. Neither's secrets are printed or saved."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from aeq_bench_dataset.errors import InputError


@dataclass(frozen=True)
class Vendor:
    url: str
    key_variable: str
    url_variable: str


OPENAI = Vendor("https://api.openai.com/v1", "OPENAI_API_KEY", "OPENAI_BASE_URL")
GOOGLE = Vendor("https://generativelanguage.googleapis.com", "GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL")


@dataclass(frozen=True)
class Endpoint:
    model: str  # the spec, for messages
    vendor: Vendor
    url: str = field(repr=False)
    key_variable: str = field(repr=False)

    @classmethod
    def of(cls, model: str, vendor: Vendor, url: str | None, key_variable: str | None) -> Endpoint:
        url = url or os.environ.get(vendor.url_variable) or vendor.url
        try:
            parts = urlsplit(url)
            if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
                return cls(model, vendor, url, key_variable or vendor.key_variable)
        except ValueError:
            pass
        raise InputError(
            "the base URL is not an address; write it like http://localhost:8000/v1, for a socket too"
        )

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

    def redacted(self, text: str) -> str:
        parts = urlsplit(self.url)
        for secret in filter(None, (self.key, parts.password, parts.query)):
            text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(secret)}(?![A-Za-z0-9])", "[key]", text)
        return text

    def openai_client(self, **options: Any) -> Any:
        key = self.key
        import openai

        url, _, query = self.url.partition("?")
        return openai.AsyncOpenAI(
            api_key=key or "none",  # the client insists on one, and a local server ignores it
            base_url=url,
            default_query=dict(parse_qsl(query)),
            max_retries=0,  # its own retries do not cover a stream that breaks
            **options,
        )
