import pytest
from made_results import made_result

from aeq_bench_dataset.instance import Data, Instance
from aeq_metric.ratings.files import read_written
from aeq_metric.ratings.matching import read_ratings


@pytest.mark.parametrize("header", ["instance_id", "Instance ID", "sample_id"])
@pytest.mark.parametrize(("columns", "cells"), [("content", "Good"), ("criterion,rating", "content,Good")])
def test_a_rating_tools_task_number_is_not_taken_for_the_instance(header, columns, cells, tmp_path):
    path = tmp_path / "export.csv"
    path.write_text(f"id,{header},annotator,system,{columns}\n1,2,7,mine,{cells}\n2,1,7,mine,{cells}\n")
    written, problems = read_written(path)
    assert ([one.id for one in written], problems) == (["2", "1"], [])


def test_any_criterion_may_have_a_column_and_a_column_that_describes_the_instance_is_none(tmp_path):
    path = tmp_path / "wide.csv"
    path.write_text(
        "rater,system,id,emotion,content,specificity,discrimination\nann,mine,1,angry,Good,Poor,4\n"
    )
    written, problems = read_written(path)
    grades = {one.criterion: one.rating for one in written}
    assert (grades, problems) == ({"content": "Good", "specificity": "Poor", "discrimination": "4"}, [])


def test_an_id_that_a_spreadsheet_made_a_number_is_found(tmp_path):
    result = made_result("mine", Data("custom", (Instance("007", "007", "Hello."),)))
    (tmp_path / "r.csv").write_text("rater,system,id,content\nann,mine,7.0,Good\n")
    assert [one.id for one in read_ratings([tmp_path / "r.csv"], [result]).rows] == ["007"]
