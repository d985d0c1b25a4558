"""Tests of reference data skip where it is absent, but must not go quiet in CI when it is there and unreadable."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

FOLDERS = {
    "absent": lambda folder: None,
    "empty": Path.mkdir,
    "a broken link": lambda folder: folder.symlink_to("nowhere"),
    "without its files": lambda folder: [
        (folder / part).mkdir(parents=True) for part in ("trackers", "exports", "corpora")
    ],
}
READERS = (
    "tests/connectors/test_sandbox.py::test_a_follow_up_is_not_taken_for_a_private_description",
    "tests/connectors/test_exports.py::test_a_real_export_is_read_whole_or_its_missing_column_is_named",
)


@pytest.mark.parametrize(
    ("state", "ci", "outcome"),
    [
        ("absent", "true", "skipped"),
        ("empty", "", "skipped"),
        ("empty", "true", "error"),
        ("a broken link", "true", "error"),
        ("without its files", "true", "failed"),
    ],
)
def test_unreadable_reference_data_fails_in_ci_and_absent_data_skips(tmp_path, state, ci, outcome):
    FOLDERS[state](tmp_path / "shared")
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-n0", "-p", "no:cacheprovider", "--tb=no", *READERS],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"CI": ci, "TRIAGE_BOT_REFERENCE": str(tmp_path / "shared")},
        capture_output=True,
        text=True,
    )
    assert re.findall(r"passed|skipped|failed|error", run.stdout.splitlines()[-1]) == [outcome]
