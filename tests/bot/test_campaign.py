from benchmarks.campaign import campaign


def test_faults_and_kills_double_no_comment_and_miss_no_bug(dialect, tmp_path):
    result = campaign(dialect, tmp_path, issues=60, kills=3)
    assert (result["doubled"], result["missed"], result["unwanted"]) == (0, 0, 0)
    assert result["eligible"] == 57 and result["faults"] > result["requests"] / 7
