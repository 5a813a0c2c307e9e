"""A dataset on the Hugging Face Hub: the official release, a copy of it, an export or an audio folder."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files.archives import SUFFIXES
from ..files.audio_folder import TABLES, is_metadata
from ..instance import Data
from . import emov, own


def fetch(repository: str, revision: str | None, token: str | bool | None, audio: bool) -> Data:
    """Download no more than is needed: the release also holds two larger subsets."""
    clips = [f"*{_any_case(prefix)}_*.{_any_case('wav')}" for prefix in emov.PREFIXES]
    exported = (
        [] if repository == emov.REPOSITORY else ["data/test-*.parquet", *(f"*{name}" for name in TABLES)]
    )
    *steps, everything = [
        ["*.json", *(clips if audio else []), *exported],
        [f"*{_any_case('emov')}*{suffix}" for suffix in SUFFIXES],
        [f"*{suffix}" for suffix in SUFFIXES],
    ]
    patterns: list[str] = []
    for step in steps:
        patterns += step
        folder = _download(repository, revision, token, patterns)
        if exported and (files := own.files_of(folder)):
            if audio and is_metadata(files[0]):
                _download(repository, revision, token, ["*"])
            return own.read(files, audio, folder)
        try:
            return emov.read(folder, audio)
        except emov.Incomplete:
            continue
    return emov.read(_download(repository, revision, token, patterns + everything), audio)


def _any_case(word: str) -> str:
    return "".join(f"[{letter.lower()}{letter.upper()}]" for letter in word)


def _download(repository: str, revision: str | None, token: str | bool | None, patterns: list[str]) -> Path:
    remedy = (
        "Use a local copy with --data-dir, or other data: `--data crema` (real speech, openly licensed) "
        "or `--data sample` (synthetic, offline)."
    )
    return download(repository, remedy, revision=revision, token=token, allow_patterns=patterns)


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
