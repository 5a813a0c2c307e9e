"""A dataset on the Hugging Face Hub: the official release, a copy of it, an export or an audio folder."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files.archives import SUFFIXES
from ..files.audio_folder import TABLES, is_metadata
from ..instance import Data
from . import emov, own

_OTHER_DATA = (
    "Use a local copy with --data-dir, or other data: `--data crema` (real speech, openly licensed) "
    "or `--data sample` (synthetic, offline)."
)


def fetch(repository: str, revision: str | None, token: str | bool | None, audio: bool) -> Data:
    """Download no more than is needed: the release also holds two larger subsets."""
    clips = [f"*{_any_case(prefix)}_*.{_any_case('wav')}" for prefix in emov.PREFIXES]
    exported = (
        [] if repository == emov.REPOSITORY else ["data/test-*.parquet", *(f"*{name}" for name in TABLES)]
    )
    get = partial(download, repository, _OTHER_DATA, revision=revision, token=token)
    loose = ["*.json", *(clips if audio else []), *exported]
    for archives in ([], [f"*{_any_case('emov')}*{suffix}" for suffix in SUFFIXES]):
        folder = get(allow_patterns=loose + archives)
        if exported and (files := own.files_of(folder)):
            if audio and is_metadata(files[0]):
                get(allow_patterns=["*"])
            return own.read(files, audio, folder)
        with suppress(emov.Incomplete):
            return emov.read(folder, audio)
    return emov.read(get(allow_patterns=loose + [f"*{end}" for end in SUFFIXES]), audio)


def _any_case(word: str) -> str:
    return "".join(f"[{letter.lower()}{letter.upper()}]" for letter in word)


def download(repository: str, remedy: str, **options: Any) -> Path:
    """The dataset's folder in the Hub's cache. `remedy` says what a user without the Hub can do."""
    from huggingface_hub import snapshot_download

    try:
        folder = snapshot_download(repository, repo_type="dataset", **options)
    except Exception as error:  # the HTTP client's own errors come through unwrapped
        if getattr(error, "errno", None):
            raise
        raise InputError(
            f"The dataset {repository} could not be fetched: the Hub is unreachable, or refused.\n"
            f"{remedy} A gated dataset needs `hf auth login`.\n"
            f"The Hub's client said: {' '.join(str(error).split())}"
        ) from error
    return Path(folder)
