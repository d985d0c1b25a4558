"""Each tracker's ways of asking the reporter for more."""

from datetime import UTC, datetime

import pytest

from connectors.bugzilla.parse import parse_bug
from connectors.jira.parse import parse_issue

FILED, ASKED = "2024-01-01T00:00:00Z", "2024-01-02T00:00:00Z"
WHEN = datetime(2024, 1, 2, tzinfo=UTC)


@pytest.mark.parametrize(
    ("field", "added", "expected"),
    [
        ("status", "NEEDINFO", WHEN),
        ("bug_status", "NEEDS_MORE_INFO", WHEN),
        ("flagtypes.name", "review+, needinfo?(ann@example.org)", WHEN),
        ("flagtypes.name", "needinfo?", WHEN),
        ("flagtypes.name", "needinfo?(developer@example.org)", None),
        ("status", "CONFIRMED", None),
    ],
)
def test_bugzilla_asks_by_a_status_or_by_a_flag_for_the_reporter(field, added, expected):
    history = [{"when": ASKED, "who": "bob", "changes": [{"field_name": field, "removed": "", "added": added}]}]
    bug = {"id": 1, "summary": "Odd", "creator": "ann@example.org", "creation_time": FILED, "history": history}
    assert parse_bug(bug).asked_reporter == expected


@pytest.mark.parametrize(
    ("status", "expected"),
    [
        ("Waiting for Reporter", WHEN),
        ("Awaiting Feedback", WHEN),
        ("Information Needed", WHEN),
        ("Waiting for Review", None),
        ("Pending User Acceptance", None),
    ],
)
def test_jira_asks_by_a_status_which_an_export_shows_even_without_a_history(status, expected):
    fields = {"summary": "Odd", "created": FILED, "updated": ASKED, "status": {"name": status}}
    assert parse_issue({"id": "1", "key": "P-1", "fields": fields}).asked_reporter == expected
