from benchmarks import speed


def test_a_timed_run_scores_the_replies_in_a_process_of_its_own(tmp_path):
    run = speed.timed([{"id": "parcel_angry", "text": ""}], "sample", tmp_path)
    assert [item.invalid_reason for item in run.result.items] == ["empty"]
