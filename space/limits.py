"""How much one visitor can ask of the server. The page states these beside its upload box."""

from __future__ import annotations

import math
import os
from contextlib import suppress
from pathlib import Path

MIB = 2**20
# Replies to all 436 instances, of 10 s each, are 200 MiB as 16-bit WAV at 24 kHz.
MAX_UPLOAD_BYTES = 256 * MIB
MAX_UNPACKED_BYTES = 512 * MIB
MAX_FILES = 2_000
# What those 436 replies come to, with room to spare. It keeps the judge busy for some minutes.
MAX_UPLOAD_MINUTES = 120
# One clip on "Try it", where the answer should come in seconds.
MAX_TRIAL_SECONDS = 60
MAX_SYSTEMS_PER_VISITOR = 3
# As long as a file's name can be.
MAX_NAME_CHARACTERS = 255
# Room for several boxes of the longest reply that the scorer takes, 50,000 characters.
MAX_EVENT_BYTES = 2 * MIB
# Of all visitors together: a small part of a free Space's disk.
MAX_STORED_BYTES = 4096 * MIB
KEEP_SECONDS = 3_600
NO_ROOM = "the server holds too many uploads just now; try again later"


def rounded_up(value: float) -> str:
    """To one decimal, so that what is just over a limit does not read as the limit itself."""
    return f"{math.ceil(round(value * 10, 6)) / 10:g}"


def store() -> Path:
    """The folder of all visitors' uploads, which `serve` makes."""
    return Path(os.environ["GRADIO_TEMP_DIR"])


def has_room(uploads: Path, size: int) -> bool:
    """Whether the folder of all visitors' uploads can take `size` more bytes."""
    for parent, _, names in os.walk(uploads):
        for name in names:
            with suppress(FileNotFoundError):  # cleared away since the listing
                size += os.path.getsize(os.path.join(parent, name))
    return size <= MAX_STORED_BYTES
