"""`aeq hub --upload`: every repository is made before any file is sent, and a second run finishes the job."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from aeq_bench_dataset.errors import InputError

PAYMENT_REQUIRED = 402


class Publisher:
    """The Hub's errors are caught broadly, since the HTTP client's own come through unwrapped."""

    def __init__(self, owner: str, public: bool) -> None:
        from huggingface_hub import HfApi

        self._api, self._owner, self._public = HfApi(), owner, public
        try:
            self._api.whoami()
        except Exception as error:
            raise InputError(
                f"the Hub did not confirm a login: {error}\nLog in with `hf auth login`, then repeat."
            ) from error

    def upload(self, folders: Sequence[Path]) -> Iterator[tuple[str, str | None]]:
        """Each repository, with the reason where it was not uploaded."""
        refusals = {folder: self._created(folder) for folder in folders}
        for folder in sorted(folders, key=lambda folder: refusals[folder] is None):
            yield self._described(folder), refusals[folder] or self._sent(folder)

    def existing(self, folders: Iterable[Path]) -> Iterator[str]:
        """Those of the repositories that are on the Hub."""
        for folder in sorted(folders):
            with suppress(Exception):  # the upload reports a Hub that cannot be reached
                if self._api.repo_exists(**self._place(folder)):
                    yield self._described(folder)

    def _described(self, folder: Path) -> str:
        return "the {repo_type} {repo_id}".format(**self._place(folder))

    def _place(self, folder: Path) -> dict[str, Any]:
        return {"repo_id": f"{self._owner}/{folder.name}", "repo_type": folder.parent.name.removesuffix("s")}

    def _created(self, folder: Path) -> str | None:
        from huggingface_hub import metadata_load

        name, kind = self._place(folder).values()
        sdk = metadata_load(folder / "README.md").get("sdk")
        try:
            self._api.create_repo(
                name, repo_type=kind, space_sdk=sdk, private=not self._public, exist_ok=True
            )
        except Exception as error:
            status = getattr(getattr(error, "response", None), "status_code", None)
            if sdk == "gradio" and status == PAYMENT_REQUIRED:
                return "a Gradio Space needs a paid plan. Nothing else needs it, and --no-app leaves it out"
            raise InputError(
                f"{name} cannot be created, so nothing was uploaded: {error}\n"
                f"Check that the token of `hf auth login` may write under {self._owner}, then repeat."
            ) from error
        return None

    def _sent(self, folder: Path) -> str | None:
        """The repository is made to equal the folder, so that what was withdrawn goes."""
        try:
            self._api.upload_folder(
                **self._place(folder), folder_path=folder, ignore_patterns=[".aeq-*"], delete_patterns=["*"]
            )
        except Exception as error:
            return str(error) or type(error).__name__
        return None
