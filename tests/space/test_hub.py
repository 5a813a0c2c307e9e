import importlib.metadata
import subprocess
import sys
from unittest.mock import create_autospec

import datasets
import evaluate
import httpx2
import huggingface_hub
import pytest
from command_line import aeq, files_of, write_lines
from emov_release import clip_of, release
from huggingface_hub.utils import filter_repo_objects
from made_results import hum, made_data, made_result

from aeq_bench_dataset.history import EarlierTurn
from aeq_metric import results

pytestmark = pytest.mark.filterwarnings("ignore:.*the benchmark has 109")
SPACES = ["aeq-bench", "aeq_content", "aeq_delivery", "aeq_metric", "aeq_tone", "aeq_validity"]


@pytest.fixture(scope="module")
def laid_out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hub")
    assert "Nothing was uploaded" in aeq("hub", folder, "--data", "sample").out
    return folder


def test_the_dataset_and_each_metric_load_from_their_folders(laid_out, tmp_path):
    rows = datasets.load_dataset(
        str(laid_out / "datasets/aeq-bench-sample"), split="test", cache_dir=tmp_path
    )
    assert sorted(path.name for path in (laid_out / "spaces").iterdir()) == SPACES
    for name in SPACES[1:]:
        metric = evaluate.load(str(laid_out / "spaces" / name))
        assert metric.compute(predictions=[""] * 4, references=rows.select(range(4)))["n_empty"] == 4


@pytest.mark.parametrize("name", SPACES[1:])
def test_a_metric_is_a_static_space_whose_page_is_its_card(name, laid_out):
    files = files_of(laid_out / "spaces" / name)
    assert files.keys() == {"README.md", "index.html", f"{name}.py"}
    assert (b"<h1>AEQ-Bench" in files["index.html"], b"sdk:" in files["index.html"]) == (True, False)


def test_the_apps_space_runs_on_its_own_copy_of_the_packages(laid_out):
    folder = laid_out / "spaces/aeq-bench"
    script = (
        "import app, aeq_bench_dataset as d, aeq_metric as m, aeq_space as s;"
        "print(d.__file__, m.__file__, s.__file__)"
    )
    found = subprocess.run([sys.executable, "-B", "-c", script], cwd=folder, capture_output=True, text=True)
    assert [path.startswith(str(folder)) for path in found.stdout.split()] == [True] * 3, found.stderr
    needed = (folder / "requirements.txt").read_text().split()
    assert any(line.startswith("torch") for line in needed)
    assert not any(line.startswith(("aeq", ".")) for line in needed)
    assert set(needed) <= set(importlib.metadata.requires("aeq-bench"))
    assert huggingface_hub.SpaceCard.load(folder / "README.md").data.app_file == "app.py"


def test_emov_audio_goes_nowhere_unasked_even_after_it_was_once_asked_for(tmp_path):
    data = ["--data", "emov", "--data-dir", release(tmp_path / "emov", 1)]
    replies = write_lines(tmp_path / "r.jsonl", [{"id": "arctic_a0001_angry", "text": ""}])
    assert aeq("score", replies, "--out", tmp_path / "mine", *data).status == 0
    for switch, holders in ((["--with-audio"], 2), ([], 0)):
        assert aeq("hub", tmp_path / "hub", "--result", tmp_path / "mine", *data, *switch).status == 0
        files = files_of(tmp_path / "hub")
        rows = datasets.Dataset.from_parquet(
            str(next((tmp_path / "hub").rglob("test-0*"))), cache_dir=tmp_path / str(holders)
        )
        assert (rows[0]["audio"] is not None) + sum(
            content == clip_of(1, 0) for content in files.values()
        ) == holders
        assert not any(name.endswith("report.html") and "/results/" in name for name in files)


@pytest.fixture
def api(monkeypatch):
    monkeypatch.setattr(huggingface_hub, "HfApi", create_autospec(huggingface_hub.HfApi))
    return huggingface_hub.HfApi


def refusal(status):
    response = httpx2.Response(status, request=httpx2.Request("POST", "http://127.0.0.1/"))
    return huggingface_hub.errors.HfHubHTTPError(f"HTTP {status}", response=response)


def upload(folder, *more):
    return aeq("hub", folder, "--data", "sample", "--upload", "me", *more)


def test_an_upload_makes_private_repositories_through_the_hubs_client(api, tmp_path):
    assert upload(tmp_path).status == 0
    made = [
        (call.args[0], call.kwargs["repo_type"], call.kwargs["private"])
        for call in api().create_repo.mock_calls
    ]
    assert made == [
        ("me/aeq-bench-sample", "dataset", True),
        *((f"me/{name}", "space", True) for name in SPACES),
    ]
    assert [call.kwargs["repo_id"] for call in api().upload_folder.mock_calls] == [
        name for name, _, _ in made
    ]
    sdks = [call.kwargs["space_sdk"] for call in api().create_repo.mock_calls]
    assert sdks == [None, "gradio", *["static"] * 5]


def test_a_users_own_folder_beside_the_layout_is_not_uploaded(api, tmp_path):
    assert upload(tmp_path, "--no-app").status == 0
    (tmp_path / "docs/private").mkdir(parents=True)
    (tmp_path / "docs/private/README.md").write_text("Mine.")
    assert upload(tmp_path, "--no-app").status == 0
    assert "me/private" not in [call.args[0] for call in api().create_repo.mock_calls]


def test_a_free_account_gets_all_but_the_app_and_is_told_why(api, tmp_path):
    def create_repo(name, *, space_sdk, **_):
        if space_sdk == "gradio":
            raise refusal(402)

    api().create_repo.side_effect = create_repo
    ran = upload(tmp_path)
    assert (ran.status, "me/aeq-bench was not uploaded: a Gradio Space needs a paid" in ran.err) == (1, True)
    assert (ran.out.count("Uploaded"), api().upload_folder.call_count) == (6, 6)
    assert (upload(tmp_path, "--no-app").status, api().upload_folder.call_count) == (0, 12)


def test_a_second_run_finishes_an_upload_that_broke_off(api, tmp_path):
    api().upload_folder.side_effect = [None, httpx2.ReadError("The line broke"), *[None] * 10]
    ran = upload(tmp_path, "--no-app")
    assert (ran.status, "me/aeq_content was not uploaded: The line broke" in ran.err) == (1, True)
    ran = upload(tmp_path, "--no-app")
    assert (ran.status, "Uploaded the space me/aeq_content" in ran.out) == (0, True)
    assert all(call.kwargs["exist_ok"] for call in api().create_repo.mock_calls)


@pytest.mark.parametrize(("step", "outcomes"), [("whoami", []), ("create_repo", [None, None])])
def test_nothing_is_sent_without_a_login_that_may_create_every_repository(step, outcomes, api, tmp_path):
    getattr(api(), step).side_effect = [*outcomes, refusal(403)]
    ran = upload(tmp_path, "--no-app")
    assert (ran.status, "hf auth login" in ran.err, api().upload_folder.called) == (2, True, False)


def test_a_withdrawn_result_leaves_the_hub_and_no_path_or_recording_of_the_users_reaches_it(api, tmp_path):
    published = {}

    def upload_folder(*, repo_id, folder_path, delete_patterns, **_):
        files = published.setdefault(repo_id, {})
        for name in list(filter_repo_objects(files, allow_patterns=delete_patterns)):
            del files[name]
        files |= files_of(folder_path)

    api().upload_folder.side_effect = upload_folder
    earlier = EarlierTurn("user", "Hello.", hum())
    data = made_data(1, history=(earlier,), extra={"file": f"{tmp_path}/call.wav"})
    results.save(made_result(None, data, run={"model": f"hf:{tmp_path}/final"}), tmp_path / "mine")
    assert upload(tmp_path / "hub", "--result", tmp_path / "mine").status == 0
    shown = b"".join(text for name, text in published["me/aeq-bench"].items() if name.startswith("results/"))
    assert b"hf:final" in shown and str(tmp_path).encode() not in shown and hum().read() not in shown
    assert upload(tmp_path / "hub").status == 0
    assert published["me/aeq-bench"] == files_of(tmp_path / "hub/spaces/aeq-bench")
    assert "the space me/aeq-bench is no part of this upload" in upload(tmp_path / "hub", "--no-app").err


def test_an_edited_card_is_replaced_only_on_request(tmp_path):
    command = "hub", tmp_path, "--data", "sample", "--no-app"
    assert aeq(*command).status == 0
    (card := tmp_path / "spaces/aeq_metric/README.md").write_text("Mine.")
    ran = aeq(*command)
    assert (ran.status, "spaces/aeq_metric/README.md" in ran.err, card.read_text()) == (2, True, "Mine.")
    assert aeq(*command, "--overwrite").status == 0 and card.read_text("utf-8") != "Mine."
