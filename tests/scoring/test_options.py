"""An option works wherever it is accepted, and batches come in every container that a training loop has."""

import evaluate
import numpy as np
import pandas as pd
import pytest
from fake_servers import MODEL, OpenAI, verdict
from scripted_judge import ScriptedJudge

import aeq_bench_dataset
import aeq_metric
from aeq_bench_dataset import InputError, to_array
from aeq_bench_dataset.sources import open_data
from aeq_metric.judges.verdicts import Content
from aeq_metric.replies.predictions import paired

ROWS = [{"id": at, "text": "Hello."} for at in range(2)]
ONE = {"predictions": ["Fine."], "references": ROWS[:1]}


def load(stage=None, **options):
    return evaluate.load(aeq_metric.path(stage), **{"judge": ScriptedJudge(), **options})


def test_options_given_to_load_apply_unless_compute_overrides_them():
    metric = load(speaks=True, details=True, keep_in_memory=True)
    scores = metric.compute(**ONE)
    assert (scores["overall"], scores["signature"]["judge"]) == (pytest.approx(0.3), "scripted")
    assert metric.compute(**ONE, speaks=False)["overall"] == pytest.approx(0.6)


@pytest.mark.parametrize(
    ("name", "meant"),
    [("judges", "judge"), ("judge_model", "judge"), ("speak", "speaks"), ("baseUrl", "base_url")],
)
def test_a_near_miss_is_an_error_that_names_the_option_and_loses_nothing(name, meant):
    metric = load()
    metric.add_batch(**ONE)
    for call in (load, metric.compute, lambda **o: aeq_metric.reward(completions=["a"], text=["b"], **o)):
        with pytest.raises(InputError, match=f"did you mean '{meant}'"):
            call(**{name: "x"})
    assert metric.compute()["n"] == 1


def test_what_is_no_option_at_all_is_not_ignored_in_silence():
    with pytest.warns(UserWarning, match="colour is ignored"):
        load(colour="red")
    with pytest.raises(InputError, match="no option 'stages'"):
        aeq_metric.reward(completions=["a", "b"], text=["c", "d"], stages=["delivery"])


def test_a_reward_asks_the_server_that_it_is_given_and_ignores_columns_named_like_options(empty_cache):
    columns = {"text": np.array(["Hi."]), "speaker": ["Ann"], "transcript": ["Hi."], "name": ["a"]}
    with OpenAI(verdict) as server, OpenAI(verdict) as default, pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPENAI_API_KEY", "sk-test")
        patch.setenv("OPENAI_BASE_URL", default.url)
        (value,) = aeq_metric.reward(
            completions=np.array(["Hello there."]), judge=f"openai:{MODEL}", base_url=server.url, **columns
        )
    assert (value is not None, len(server.answered), default.requests) == (True, 2, [])


def test_a_reward_transcribes_and_goes_past_bad_audio_on_request():
    judge, spoken = ScriptedJudge(), open_data("sample").instances[0]
    completions = [{"text": "Zzz.", "audio": spoken.audio}, {"text": "Zzz.", "audio": "gone.wav"}]
    options = {"judge": judge, "transcribe": True, "allow_bad_audio": True}
    assert aeq_metric.reward(completions=completions, text=["Hi."] * 2, **options) == [pytest.approx(0.6), 0]
    assert len(judge.asked["content"][0].words.split()) > 2


def test_the_reward_and_the_metric_pass_on_a_judges_doubt():
    judge = ScriptedJudge(content=lambda _: Content(1, 1, 1, 1, "calm", "", doubt="it reads English", harm=0))
    with pytest.warns(UserWarning, match="Do not trust .* it reads English"):
        aeq_metric.reward(completions=["Schade."], text=["Es regnet."], judge=judge)
    with pytest.warns(UserWarning, match="Do not trust .* it reads English"):
        load(judge=judge).compute(**ONE)


def test_combined_metrics_take_rows_one_at_a_time():
    both = evaluate.combine([load("validity"), load("content")])
    both.add("Fine.", ROWS[0])
    both.add(predictions="invalid", references=ROWS[1])
    scores = both.compute()
    assert (scores["content"], scores["aeq_validity_validity"]) == (pytest.approx(0.6), 0.5)


@pytest.mark.parametrize("dtype", [object, "string", "str"])
def test_nan_in_a_pandas_column_is_a_missing_reply(dtype):
    column = pd.Series(["Fine.", "Gone."], index=[7, 3], dtype=dtype).where([True, False])
    with pytest.warns(UserWarning, match="1 missing reply"):
        assert load().compute(predictions=column, references=pd.DataFrame(ROWS))["n_missing"] == 1


@pytest.mark.parametrize("form", ["numpy", "torch", "pandas", "arrow"])
def test_a_batch_in_any_format_is_its_rows(form):
    data = aeq_bench_dataset.load("sample")
    expected, found = (paired(["Fine."] * 8, rows[:8])[1] for rows in (data, data.with_format(form)))
    assert found.instances == expected.instances


def test_what_a_data_loader_collates_is_its_rows():
    from torch.utils.data import DataLoader

    def sound(at):
        return {"array": np.full(800, at / 10, np.float32), "sampling_rate": 8000}

    history = [{"role": "user", "content": "Hi."}, {"role": "assistant", "content": "Yes?"}]
    rows = [
        {"id": at, "text": "Hello.", "audio": sound(at), "history": history, "input_ids": [1] * 5}
        for at in range(3)
    ]
    said = [{"id": at, "text": f"Reply {at}.", "audio": sound(at + 1)} for at in range(3)]
    predictions, references = (next(iter(DataLoader(some, batch_size=3))) for some in (said, rows))
    replies, data = paired(predictions, references)
    assert (replies, data) == paired(said, rows)
    assert to_array(replies.by_id["2"].audio, 8000) == pytest.approx(sound(3)["array"])
    bare = {**references, "audio": references["audio"]["array"], "history": []}
    assert [one.id for one in paired(predictions, bare)[1].instances] == ["0", "1", "2"]
    with pytest.raises(InputError, match="differ in length"):
        paired(predictions, {**references, "id": references["id"][:2]})
    with pytest.raises(InputError, match="must be a list"):
        paired({"audio": sound(1)}, rows[:1])
