from benchmarks.campaign import campaign


def test_faults_kills_and_events_double_no_comment_miss_no_bug_and_lose_nothing(dialect, tmp_path):
    result = campaign(dialect, tmp_path, issues=60, kills=3)
    assert (result["doubled"], result["missed"], result["unwanted"], result["lost"]) == (0, 0, 0, 0)
    assert result["eligible"] == 57 and result["faults"] > result["requests"] / 7
