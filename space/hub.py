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
from aeq_bench_dataset.instance import Data, Instance
from aeq_metric.commands.options import DataDir, DataSpec, option
from aeq_metric.report.terminal import complain, show
from aeq_metric.runtime.private_paths import without_folders

from .layout import repositories_in, require_untouched, swap_in
from .publishing import Publisher

HERE = Path(__file__).parent
APP = "aeq-bench"
# Whose recordings may be passed on without asking: CREMA-D's are openly licensed, and the sample's are ours.
OPEN_SOURCES = ("crema", "crema (train)", "sample (synthetic)")


def hub(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    data: DataSpec = "crema",
    data_dir: DataDir = None,
    results: Annotated[
        list[Path] | None, option("A result folder for the app to show. Repeatable.", flag="--result")
    ] = None,
    with_audio: Annotated[
        bool,
        option("Include the users' audio of EmoV-DB (non-commercial) or your own data.", flag="--with-audio"),
    ] = False,
    upload: Annotated[
        str | None, option("Also upload everything under this user or organisation.", metavar="OWNER")
    ] = None,
    public: Annotated[bool, option("Make new repositories public.", flag="--public")] = False,
    app: Annotated[bool, option("The app's Space, which the Hub runs only on a paid plan.")] = True,
    overwrite: Annotated[
        bool, option("Replace files in DIR that you added or edited.", flag="--overwrite")
    ] = False,
) -> None:
    """Lay out the dataset, a Space for each metric and the app's Space; upload them on request."""
    from aeq_bench_dataset.export import export
    from aeq_bench_dataset.sources import open_splits
    from aeq_metric import results as stored

    if results and not app:
        raise InputError("--result is for the app to show; leave out either it or --no-app")
    publisher = Publisher(upload, public) if upload else None
    splits = open_splits(data, data_dir=data_dir, audio=with_audio or data == "crema")
    instances = splits["test"]
    shown = stored.load_all(results or [])
    with claimed(folder, "hub"):
        if not overwrite:
            require_untouched(folder)
        # Built aside and swapped in, so that nothing of an earlier layout, such as its audio, stays behind.
        draft = folder / ".draft"
        shutil.rmtree(draft, ignore_errors=True)
        shareable = {split: _shareable(one, with_audio) for split, one in splits.items()}
        export(shareable, draft / "datasets" / _dataset_name(instances))
        if app:
            _lay_out_app(draft / "spaces" / APP)
        for result in shown:
            summary = replace(result.summary, name=result.name)
            shared = replace(result, data=_shareable(result.data, with_audio), summary=summary)
            stored.save(shared, draft / "spaces" / APP / "results" / file_name(result.name))
        for stage in (None, "tone", "validity", "content", "delivery"):
            module = Path(aeq_metric.path(stage))
            _lay_out_metric(module, draft / "spaces" / module.name)
        swap_in(draft, folder)
    repositories = repositories_in(folder)
    show(*map(str, repositories))
    if not with_audio and any(one.name not in OPEN_SOURCES for one in (instances, *(r.data for r in shown))):
        show(
            "The users' audio is left out where it is not known to be openly licensed; --with-audio includes it."
        )
    if publisher:
        _upload(publisher, repositories)
    else:
        show("Nothing was uploaded. --upload OWNER does that, with the token from `hf auth login`.")


def _shareable(data: Data, with_audio: bool) -> Data:
    """EmoV-DB's clips can hide in a user's own file, so only audio known to be open goes unasked."""
    keep = with_audio or data.name in OPEN_SOURCES

    def shared(one: Instance) -> Instance:
        one = replace(one, extra=without_folders(one.extra))
        history = tuple(replace(turn, audio=None) for turn in one.history)
        return one if keep else replace(one, audio=None, history=history)

    return replace(data, instances=tuple(map(shared, data.instances)))


def _dataset_name(data: Data) -> str:
    return f"{APP}-{data.name.split()[0] if data.name in ('emov', *OPEN_SOURCES) else 'custom'}"


def _lay_out_metric(module: Path, folder: Path) -> None:
    """A static Space, which any account may have: `evaluate.load` reads the script and needs no app."""
    from huggingface_hub import SpaceCard
    from markdown_it import MarkdownIt

    from .fragments import fragment

    folder.mkdir(parents=True)
    for name in ("README.md", f"{module.name}.py"):
        shutil.copyfile(module / name, folder / name)
    card = SpaceCard.load(module / "README.md")
    page = fragment("metric_card", title=card.data.title, card=MarkdownIt("js-default").render(card.text))
    (folder / "index.html").write_text(page, encoding="utf-8")


def _lay_out_app(folder: Path) -> None:
    """The packages are copied in: they are not on PyPI, and a Space installs before it sees its files."""
    packages = {
        "aeq_bench_dataset": Path(aeq_bench_dataset.__file__).parent,
        "aeq_metric": Path(aeq_metric.__file__).parent,
        "aeq_space": HERE,
    }
    for name, source in packages.items():
        shutil.copytree(source, folder / name, ignore=_not_shipped)
    for name in ("README.md", "app.py"):
        shutil.copyfile(HERE / name, folder / name)
    needed = [line for line in importlib.metadata.requires("aeq-bench") or () if "extra ==" not in line]
    (folder / "requirements.txt").write_text("".join(f"{line}\n" for line in needed), encoding="utf-8")


def _not_shipped(folder: str, names: list[str]) -> list[str]:
    # In a checkout, the app's folder may hold the user's own results.
    local = {"results"} if Path(folder) == HERE else set()
    return [name for name in names if name.startswith(".") or name == "__pycache__" or name in local]


def _upload(publisher: Publisher, repositories: Sequence[Path]) -> None:
    complete = True
    ours = [f"spaces/{APP}", *(f"datasets/{APP}-{name}" for name in ("emov", "crema", "sample", "custom"))]
    for left in publisher.existing({repositories[0].parents[1] / one for one in ours} - {*repositories}):
        complain("note", f"{left} is no part of this upload and stays published; delete it on the Hub")
    for repository, problem in publisher.upload(repositories):
        if problem:
            complain("failed", f"{repository} was not uploaded: {problem}")
            complete = False
        else:
            show(f"Uploaded {repository}")
    if not complete:
        complain("incomplete", "repeat the command to upload what is missing")
        raise typer.Exit(1)
