"""`aeq hub`: the folders that go to the Hugging Face Hub, laid out for a look before any upload."""

from __future__ import annotations

import importlib.metadata
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

import aeq_bench_dataset
import aeq_metric
from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.files.writing import claimed, file_name
from aeq_bench_dataset.instance import Data
from aeq_metric.commands import options
from aeq_metric.commands.output import show

HERE = Path(__file__).parent
APP = "aeq-bench"
# Whose recordings may be passed on without asking: CREMA-D's are openly licensed, and the sample's are ours.
OPEN_SOURCES = ("crema", "sample (synthetic)")


def hub(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    data: options.DataSpec = "crema",
    data_dir: options.DataDir = None,
    results: Annotated[
        list[Path] | None, typer.Option("--result", help="A result folder for the app to show. Repeatable.")
    ] = None,
    with_audio: Annotated[
        bool,
        typer.Option(
            "--with-audio", help="Include the users' audio of EmoV-DB (non-commercial) or your own data."
        ),
    ] = False,
    upload: Annotated[
        str | None,
        typer.Option(metavar="OWNER", help="Also upload everything under this user or organisation."),
    ] = None,
    public: Annotated[bool, typer.Option("--public", help="New repositories are private unless so.")] = False,
) -> None:
    """Lay out the dataset, a Space for each metric and the app's Space; upload them on request."""
    from aeq_bench_dataset.export import export
    from aeq_bench_dataset.sources import open_data
    from aeq_metric import results as stored

    instances = open_data(data, data_dir=data_dir, audio=with_audio or data == "crema")
    shown = stored.load_all(results or [])
    with claimed(folder, "hub"):
        # Built aside and swapped in, so that nothing of an earlier layout, such as its audio, stays behind.
        draft = folder / ".draft"
        shutil.rmtree(draft, ignore_errors=True)
        export(_shareable(instances, with_audio), draft / "datasets" / _dataset_name(instances))
        app = draft / "spaces" / APP
        _lay_out_space(app, [HERE / "README.md"])
        for result in shown:
            summary = replace(result.summary, name=result.name)
            shared = replace(result, data=_shareable(result.data, with_audio), summary=summary)
            stored.save(shared, app / "results" / file_name(result.name))
        for stage in (None, "validity", "content", "delivery"):
            module = Path(aeq_metric.path(stage))
            _lay_out_space(
                draft / "spaces" / module.name, [module / "README.md", module / f"{module.name}.py"]
            )
        for kind in ("datasets", "spaces"):
            if (folder / kind).exists():
                (folder / kind).rename(draft / f"earlier-{kind}")
            (draft / kind).rename(folder / kind)
        shutil.rmtree(draft)
    repositories = sorted(folder.glob("[ds]*s/*/"))
    for repository in repositories:
        show(str(repository))
    if not with_audio and any(one.name not in OPEN_SOURCES for one in (instances, *(r.data for r in shown))):
        show(
            "The users' audio is left out where it is not known to be openly licensed; --with-audio includes it."
        )
    if upload:
        _upload(repositories, upload, public)
    else:
        show("Nothing was uploaded. --upload OWNER does that, with the token from `hf auth login`.")


def _shareable(data: Data, with_audio: bool) -> Data:
    """EmoV-DB's clips can hide in a user's own file, so only audio known to be open goes unasked."""
    keep = with_audio or data.name in OPEN_SOURCES
    return (
        data if keep else replace(data, instances=tuple(replace(one, audio=None) for one in data.instances))
    )


def _dataset_name(data: Data) -> str:
    return f"{APP}-{data.name.split()[0] if data.name in ('emov', *OPEN_SOURCES) else 'custom'}"


def _lay_out_space(folder: Path, own_files: Sequence[Path]) -> None:
    """The packages are copied in: they are not on PyPI, and a Space installs before it sees its files."""
    packages = {
        "aeq_bench_dataset": Path(aeq_bench_dataset.__file__).parent,
        "aeq_metric": Path(aeq_metric.__file__).parent,
        "aeq_space": HERE,
    }
    for name, source in packages.items():
        shutil.copytree(source, folder / name, ignore=_not_shipped)
    for file in (*own_files, HERE / "app.py"):
        shutil.copyfile(file, folder / file.name)
    needed = [line for line in importlib.metadata.requires("aeq-bench") or () if "extra ==" not in line]
    (folder / "requirements.txt").write_text("".join(f"{line}\n" for line in needed), encoding="utf-8")


def _not_shipped(folder: str, names: list[str]) -> list[str]:
    # In a checkout, the app's folder may hold the user's own results.
    local = {"results"} if Path(folder) == HERE else set()
    return [name for name in names if name.startswith(".") or name == "__pycache__" or name in local]


def _upload(repositories: Sequence[Path], owner: str, public: bool) -> None:
    from huggingface_hub import HfApi

    api = HfApi()
    for folder in repositories:
        kind, name = folder.parent.name.removesuffix("s"), f"{owner}/{folder.name}"
        sdk = "gradio" if kind == "space" else None
        try:
            api.create_repo(name, repo_type=kind, space_sdk=sdk, private=not public, exist_ok=True)
            # Modules that a later version drops must not linger in the copied packages.
            api.upload_folder(
                repo_id=name,
                repo_type=kind,
                folder_path=folder,
                ignore_patterns=[".aeq-*"],
                delete_patterns=["aeq_*/*"],
            )
        except Exception as error:  # the HTTP client's own errors come through unwrapped
            raise InputError(
                f"{name} was not uploaded: {error}\nLog in with `hf auth login`, then repeat."
            ) from error
        show(f"Uploaded the {kind} {name}")
