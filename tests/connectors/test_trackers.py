"""Tests both clients against the sandbox, over HTTP."""

import logging
import threading
import traceback
from dataclasses import replace
from datetime import timedelta

import pytest

from connectors.errors import BadCredentials, Refused, TrackerError, Unavailable
from connectors.issue import Attachment, rewind
from connectors.note import MARKER
from connectors.sandbox.server import SandboxServer
from connectors.sandbox.state import Reply, Sandbox
from connectors.tracker import Edit
from tests.factories import client, day, issue


@pytest.fixture
def server(dialect, waits):
    with SandboxServer(Sandbox(dialect, "P")) as running:
        yield running


def scan(tracker, since=None, resume=""):
    return {found.id: found for page in tracker.changed(since, resume) for found in page.issues}


def only(server, *dialects):
    if server.sandbox.dialect not in dialects:
        pytest.skip(f"a habit of {' and '.join(dialects)} alone")


def test_an_issue_arrives_whole_and_rewinds_to_its_filing(server):
    sandbox = server.sandbox
    attached = (Attachment("crash.log", "text/plain", day(1)),)
    filed = sandbox.add(
        issue(
            1,
            "Crash",
            "Text \x1b[31m \U0001f41b",
            reporter="ann",
            priority="Low",
            components=("Core",),
            attachments=attached,
        )
    )
    sandbox.edit("1", summary="Crash on save", priority="High", components=("UI",), keywords=("crash", "perf"))
    sandbox.edit("1", who="b", state="resolved", resolution="FIXED")
    sandbox.edit("1", who="c", state="open", resolution="")
    sandbox.comment("1", "Still there")
    found = scan(client(server))["1"]
    assert (found.summary, found.priority, found.components, found.keywords) == (
        "Crash on save",
        "High",
        ("UI",),
        ("crash", "perf"),
    )
    assert [change.added for change in found.changes("state")] == ["resolved", "open"]
    assert [comment.text for comment in found.comments] == ["Still there"]
    assert replace(rewind(found), markup="plain", kind="") == filed


@pytest.mark.parametrize("original", ["1", "OTHER-1"])
def test_a_duplicate_from_another_kind_of_tracker_is_served_in_this_ones_spelling(server, original):
    first = server.sandbox.add(issue(1, "Crash"))
    server.sandbox.add(issue(2, "Crash", state="resolved", resolution="DUPLICATE", duplicate_of=(original,)))
    assert scan(client(server))["2"].duplicate_of == (first.key,)


def test_long_histories_and_threads_are_not_cut_short(server):
    server.sandbox.add(issue(1, priority="P0"))
    for number in range(1, 131):
        server.sandbox.edit("1", who=f"person-{number}", priority=f"P{number}")
        server.sandbox.comment("1", f"comment {number}")
    tracker = client(server)
    for found in (scan(tracker)["1"], tracker.read("1")):
        assert (rewind(found).priority, len(found.history), len(found.comments)) == ("P0", 130, 130)


@pytest.mark.parametrize("spacing", [0, 1])
def test_paging_loses_nothing_when_pages_are_short_and_issues_change_meanwhile(server, spacing):
    sandbox = server.sandbox
    sandbox.page_size = 7
    for number in range(1, 41):
        sandbox.add(issue(number, filed=number * spacing))
    seen = set()
    for page in client(server).changed(day(-1)):
        seen |= {found.id for found in page.issues}
        sandbox.edit(page.issues[0].id, summary="Edited between pages")
        if spacing:
            sandbox.hidden.add(page.issues[0].id)
    assert seen == set(sandbox.issues)


def test_a_scan_resumes_after_its_last_page(server):
    server.sandbox.page_size = 5
    for number in range(1, 13):
        server.sandbox.add(issue(number))
    tracker = client(server)
    rest = set(scan(tracker, resume=next(tracker.changed(None)).resume))
    assert {str(number) for number in range(6, 13)} <= rest <= {str(number) for number in range(5, 13)}


def test_polling_is_inclusive_and_by_change_time(server):
    for number in (1, 2, 3):
        server.sandbox.add(issue(number))
    server.sandbox.edit("1", summary="Edited today")
    assert set(scan(client(server), day(3))) == {"1", "3"}


def test_backfill_is_batched(server):
    for number in range(1, 301):
        server.sandbox.add(issue(number))
    assert len(scan(client(server))) == 300
    assert len(server.requests) <= 15


def test_the_time_is_the_trackers_own_even_without_a_token(server):
    server.sandbox.clock_offset = timedelta(hours=-7)
    for token in ("", server.sandbox.token):
        before = server.sandbox.now().replace(microsecond=0)
        assert before <= client(server, token=token).check_in() <= server.sandbox.now()


def test_restricted_and_private_are_marked_and_hidden_is_absent(server):
    sandbox = server.sandbox
    for number in (1, 2, 3):
        sandbox.add(issue(number, restricted=number == 2))
    sandbox.hidden.add("3")
    sandbox.comment("1", "secret", private=True)
    tracker = client(server)
    found = scan(tracker)
    assert {id: each.restricted for id, each in found.items()} == {"1": False, "2": True}
    assert found["1"].comments[0].private
    assert tracker.read("3") is tracker.read("4") is None
    assert tracker.listing().keys() == {"1", "2"}


def test_an_issue_moved_to_another_project_is_no_longer_ours(server):
    server.sandbox.add(issue(1))
    server.sandbox.edit("1", project="OTHER")
    assert client(server).read("1") is None


def test_one_denied_bug_does_not_fail_its_batch(server):
    only(server, "bugzilla")
    for number in range(1, 9):
        server.sandbox.add(issue(number, description=f"text {number}"))

    def deny_after_the_search(request, carry_out):
        reply = carry_out()
        server.sandbox.hidden |= {"5"} if request.path == "/rest/bug" else set()
        return reply

    server.intercept = deny_after_the_search
    assert {id: found.description for id, found in scan(client(server)).items()} == {n: f"text {n}" for n in "1234678"}


def test_a_malformed_issue_is_reported_and_the_rest_arrive(server):
    for number in (1, 2):
        server.sandbox.add(issue(number))

    def spoil(_request, carry_out):
        reply = carry_out()
        records = reply.body.get("bugs") or reply.body.get("issues") if isinstance(reply.body, dict) else None
        if isinstance(records, list):
            records[0].get("fields", records[0]).pop("summary", None)
        return reply

    server.intercept = spoil
    page = next(client(server).changed(None))
    assert ([found.id for found in page.issues], page.unreadable) == (["2"], {"1": "it has no 'summary' field"})


def test_only_the_bots_own_marker_counts(server):
    filed, tracker = server.sandbox.add(issue(1)), client(server)
    server.sandbox.comment("1", f"Quoting the bot: {MARKER}", "someone@example.org")
    assert tracker.own_comment(tracker.read("1")) is None
    id = tracker.post(filed, f"Advice ({MARKER})")
    assert tracker.own_comment(tracker.read("1")).id == id


@pytest.mark.parametrize("failure", [None, Reply({}, 429), Reply({}, 503, {"Retry-After": "1"}), Reply({}, 502)])
def test_a_post_is_never_repeated(server, failure):
    filed, tracker = server.sandbox.add(issue(1)), client(server)
    server.intercept = lambda _request, carry_out: carry_out() and failure
    with pytest.raises(Unavailable):
        tracker.post(filed, "Advice")
    assert server.sandbox.bot_comments("1") == ["Advice"]


@pytest.mark.parametrize("failure", [None, Reply({}, 429), Reply({}, 503, {"Retry-After": "1"}), Reply([], 401)])
def test_an_edit_is_one_request_and_its_failure_holds_no_token(server, failure):
    filed, tracker = server.sandbox.add(issue(1)), client(server)
    server.intercept = lambda _request, carry_out: carry_out() and failure
    with pytest.raises(TrackerError) as caught:
        tracker.edit(filed, Edit({"priority": "High", "components": "UI"}, ()))
    assert [request.method for request in server.requests if request.method != "GET"] == ["PUT"]
    assert (server.sandbox.issues["1"].priority, server.sandbox.issues["1"].components) == ("High", ("UI",))
    assert server.sandbox.token not in "".join(traceback.format_exception(caught.value))


def test_an_overlong_comment_is_refused_for_good(server):
    with pytest.raises(Refused):
        client(server).post(server.sandbox.add(issue(1)), "x" * 70_000)


def test_a_read_waits_at_least_as_long_as_it_is_told(server, waits):
    server.sandbox.add(issue(1))
    tracker, failures = client(server), [Reply({}, 429, {"Retry-After": "90"}), None]
    server.intercept = lambda _request, carry_out: failures.pop(0) if failures else carry_out()
    assert tracker.read("1").id == "1"
    assert len(waits) == 2 and waits[0] >= 90


def test_a_long_retry_after_given_as_a_date_is_passed_up(server, waits):
    tracker = client(server)
    server.intercept = lambda *_: Reply({}, 429, {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"})
    with pytest.raises(Unavailable) as caught:
        tracker.read("1")
    assert caught.value.retry_after > 86_400 and not waits


def test_a_silent_server_times_out(server):
    filed, tracker, released = server.sandbox.add(issue(1)), client(server, timeout=1), threading.Event()
    server.intercept = lambda *_: released.wait() and None
    with pytest.raises(Unavailable, match="in time"):
        tracker.post(filed, "Advice")
    released.set()


def test_a_token_that_expires_is_an_error_and_not_an_empty_result(server):
    server.sandbox.add(issue(1))
    tracker = client(server)
    server.sandbox.token = "rotated"
    for call in (tracker.check_in, lambda: scan(tracker), lambda: tracker.read("1")):
        with pytest.raises(BadCredentials):
            call()


def test_an_unknown_project_names_the_key_setting(server):
    with pytest.raises(TrackerError, match="TYPO") as caught:
        client(server, project="TYPO")
    assert caught.value.setting == "key"


def test_a_key_of_another_user_is_refused(server):
    only(server, "bugzilla")
    with pytest.raises(BadCredentials, match="does not belong"):
        client(server, user="other@example.org")


@pytest.mark.parametrize(("auth", "header"), [("header", "x-bugzilla-api-key"), ("bearer", "authorization")])
def test_a_bugzilla_key_can_travel_in_a_header_instead(server, auth, header):
    only(server, "bugzilla")
    client(server, auth=auth)
    assert all(
        r.headers[header].endswith(server.sandbox.token) and "Bugzilla_api_key" not in r.query for r in server.requests
    )


@pytest.mark.parametrize(
    "failure", [None, Reply({}, 414), Reply({}, 500), Reply("<html>", 200), Reply({}, 401), Reply("<html>", 403)]
)
def test_the_token_is_in_no_log_or_traceback(server, failure, caplog):
    caplog.set_level(logging.DEBUG)
    tracker = client(server)
    server.intercept = lambda *_: failure
    with pytest.raises(TrackerError) as caught:
        tracker.read("1")
    assert caught.value.__context__ is None
    assert server.sandbox.token not in caplog.text + "".join(traceback.format_exception(caught.value))


def test_on_a_service_desk_the_comment_is_internal_and_internal_notes_are_private(server):
    only(server, "jira-cloud", "jira-dc")
    server.sandbox.service_desk = True
    filed, tracker = server.sandbox.add(issue(1)), client(server)
    server.sandbox.comment("1", "to the customer")
    server.sandbox.comment("1", "between us", private=True)
    tracker.post(filed, MARKER)
    assert [comment.private for comment in scan(tracker)["1"].comments] == [False, True, True]
    assert tracker.own_comment(tracker.read("1"))


def test_a_custom_severity_field_is_found_by_name_and_rewinds(server):
    only(server, "jira-cloud", "jira-dc")
    server.sandbox.add(issue(1, severity="Minor"))
    server.sandbox.edit("1", severity="Critical")
    found = client(server, severity_field="severity").read("1")
    assert (found.severity, rewind(found).severity) == ("Critical", "Minor")


def test_retired_components_are_not_active(server):
    for number, name in enumerate(["Core", "Old"], 1):
        server.sandbox.add(issue(number, components=(name,)))
    server.sandbox.retired.add("Old")
    assert client(server).choices().components == ("Core",)
