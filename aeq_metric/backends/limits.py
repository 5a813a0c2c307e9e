"""The most that one answer may bring, so that a server that never stops cannot fill the memory."""

from __future__ import annotations

from collections.abc import AsyncIterator
from typing import Any

from .faults import Fault

# The longest reply that can be scored, ten minutes, takes 37 MiB as base64 at 24 kHz.
MOST_BYTES = 64 * 2**20


def check_size(received: int) -> None:
    if received > MOST_BYTES:
        raise Fault("unfit", f"its answer ran over the limit of {MOST_BYTES // 2**20} MiB")


async def cap_body(response: Any) -> None:
    """An HTTP response hook. It counts after decompression, and also where the client reads an error's body."""
    read = response.aiter_bytes

    async def capped(*arguments: Any, **options: Any) -> AsyncIterator[bytes]:
        received = 0
        async for block in read(*arguments, **options):
            check_size(received := received + len(block))
            yield block

    response.aiter_bytes = capped
