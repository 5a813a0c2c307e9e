import pytest

from aeq_metric.ratings.files import read_written


@pytest.mark.parametrize("header", ["instance_id", "Instance ID", "sample_id"])
@pytest.mark.parametrize(("columns", "cells"), [("content", "Good"), ("criterion,rating", "content,Good")])
def test_a_rating_tools_task_number_is_not_taken_for_the_instance(header, columns, cells, tmp_path):
    path = tmp_path / "export.csv"
    path.write_text(f"id,{header},annotator,system,{columns}\n1,2,7,mine,{cells}\n2,1,7,mine,{cells}\n")
    written, problems = read_written(path)
    assert ([one.id for one in written], problems) == (["2", "1"], [])
