"""Every example in the docs runs, and every link and flag in them exists."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from aeq_space.commands import app
from command_line import aeq
from paths import ROOT

FOLDERS = ("docs", "aeq_bench_dataset", "aeq_metric", "space", "training")
PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    *(page for folder in FOLDERS for page in sorted((ROOT / folder).rglob("*.md"))),
]
# A statement of a shell block: a line, with its continuations or its here-document.
STATEMENT = re.compile(r"^[^\n]*<<'(\w+)'\n.*?^\1$|^(?:[^\n]*\\\n)*[^\n]+", re.MULTILINE | re.DOTALL)


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```$", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def pages_with(*languages):
    found = [page for page in PAGES if any(language in languages for language, _ in blocks(page))]
    return pytest.mark.parametrize("page", found, ids=lambda page: str(page.relative_to(ROOT)))


@pages_with("python", "bash")
def test_the_examples_run_in_an_empty_folder(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names = {}
    for language, code in blocks(page):
        if language == "python":
            exec(compile(code, str(page), "exec"), names)
        for statement in (found[0] for found in STATEMENT.finditer(code) if language == "bash"):
            # In this process where no shell is needed, so that the models load once.
            if statement.startswith("aeq ") and not set(statement) & set("|>*$&"):
                ran = aeq(*shlex.split(statement.replace("\\\n", " "), comments=True)[1:])
                assert ran.status == 0, f"{statement}\n{ran.err}"
            else:
                subprocess.run(["bash", "-euo", "pipefail", "-c", statement], check=True)


@pages_with("console")
def test_examples_that_need_more_than_this_machine_use_real_flags(page):
    commands = typer.main.get_command(app).commands
    text = "".join(code for language, code in blocks(page) if language == "console").replace("\\\n", " ")
    for name, arguments in re.findall(r"(?:(?<![\w-])aeq|-m aeq_metric) ([a-z]+)([^\n&|]*)", text):
        known = {flag for one in commands[name].params for flag in (*one.opts, *one.secondary_opts)}
        assert {word for word in shlex.split(arguments, comments=True) if word.startswith("--")} <= known
    for module in re.findall(r"python -m ((?:benchmarks|training)\S+)", text):
        path = ROOT / module.replace(".", "/")
        assert path.with_suffix(".py").is_file() or (path / "__main__.py").is_file()


def test_every_link_leads_to_a_file_and_a_heading():
    for page in PAGES:
        for target, anchor in re.findall(
            r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")
        ):
            path = page.parent / target if target else page
            assert path.exists(), f"{page}: {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], (
                    f"{page}: {anchor}"
                )


def test_ci_runs_the_readmes_test_command():
    assert 'pip install -e ".[test]" && pytest' in (ROOT / "README.md").read_text(encoding="utf-8")
    assert 'pip install -q -e ".[test]" && pytest' in (ROOT / ".ci/run").read_text()
