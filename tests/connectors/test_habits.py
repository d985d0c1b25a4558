"""Tests the behaviour that the trackers' specifications and source describe, and that a client easily gets wrong."""

import pytest

from connectors.detect import detect
from connectors.errors import Unreadable
from connectors.issue import is_bug_type, rewind
from connectors.jira.parse import parse_issue
from connectors.sandbox.server import SandboxServer
from connectors.sandbox.state import Sandbox
from tests.factories import client, issue

on_jira = pytest.mark.parametrize("dialect", ["jira-cloud", "jira-dc"])


@pytest.fixture
def server(dialect, waits):
    with SandboxServer(Sandbox(dialect, "P")) as running:
        yield running


def record(*items, **fields):
    """Builds a Jira issue with one entry in its changelog."""
    fields = {"summary": "Crash", "created": "2024-01-01T00:00:00Z", **fields}
    histories = [{"created": "2024-01-02T00:00:00Z", "items": list(items)}]
    return {"id": "1", "key": "P-1", "fields": fields, "changelog": {"histories": histories}}


def custom(name, old, new, **more):
    return {"field": name, "fieldtype": "custom", "fromString": old, "toString": new, **more}


@pytest.mark.parametrize("names", [["Impact"], []])
def test_a_custom_severity_is_rewound_without_a_field_id_also_from_an_export(names):
    changed = record(custom("Impact", "Low", "High"), custom("Team", "A", "B"), customfield_1={"value": "High"})
    parsed = parse_issue(changed, "customfield_1", severity_names=names)
    assert (parsed.severity, rewind(parsed).severity, len(parsed.history)) == ("High", "Low", 1)


def test_a_custom_field_is_not_taken_for_the_one_that_it_is_named_after():
    namesakes = custom("Priority", "1", "2"), custom("Severity", "S4", "S1", fieldId="customfield_2")
    parsed = parse_issue(record(*namesakes, priority={"name": "Major"}), "customfield_1", severity_names=["Severity"])
    assert parsed.history == () and rewind(parsed).priority == "Major"


def test_the_priority_none_is_unset_and_a_service_desks_request_is_no_bug():
    raised = {"field": "priority", "fieldtype": "jira", "fromString": "None", "toString": "High"}
    assert rewind(parse_issue(record(raised, priority={"name": "High"}))).priority == ""
    assert parse_issue(record(priority={"name": "None"})).priority == ""
    kinds = "[System] Service request", "[System] Change", "[System] Incident"
    assert [parse_issue(record(issuetype={"name": kind})).is_bug for kind in kinds] == [False, False, True]


@on_jira
def test_names_arrive_in_english_whatever_the_accounts_language(server):
    server.sandbox.translations = {"Task": "Aufgabe", "Done": "Fertig"}
    server.sandbox.add(issue(1, kind="Task", state="resolved", resolution="Done"))
    found = client(server).read("1")
    assert (found.is_bug, found.is_fixed) == (False, True)


@pytest.mark.parametrize("dialect", ["jira-cloud"])
def test_a_team_managed_projects_restriction_is_seen_even_if_a_search_leaves_it_null(server):
    server.sandbox.team_managed = True
    for number in (1, 2):
        server.sandbox.add(issue(number, restricted=number == 2))

    def blank_in_searches(_request, carry_out):
        reply = carry_out()
        for found in reply.body.get("issues", ()) if isinstance(reply.body, dict) else ():
            found["fields"]["issuerestriction"] = None
        return reply

    for intercept in (server.intercept, blank_in_searches):
        server.intercept = intercept
        assert [found.restricted for page in client(server).changed(None) for found in page.issues] == [False, True]
    assert {request.get("failFast") for request in server.requests if "changelog" in request.get("expand")} == {"true"}


@pytest.mark.parametrize(
    ("dialect", "field"), [("bugzilla", "groups"), ("jira-cloud", "security"), ("jira-cloud", "issuerestriction")]
)
def test_a_reply_without_its_privacy_field_is_not_taken_for_public(server, field):
    server.sandbox.team_managed, server.sandbox.omitted = field == "issuerestriction", {field}
    server.sandbox.add(issue(1, restricted=True))
    tracker = client(server)
    (page,) = tracker.changed(None)
    assert (page.issues, page.unreadable) == ([], {"1": "the tracker did not say whether it is restricted"})
    with pytest.raises(Unreadable):
        tracker.read("1")


def test_disabled_values_are_not_among_the_choices(server):
    server.sandbox.add(issue(1, severity="major", priority="P1"))
    server.sandbox.add(issue(2, severity="S2", priority="P2"))
    server.sandbox.retired = {"major", "P1"}
    choices = client(server, severity_field="" if server.sandbox.dialect == "bugzilla" else "Severity").choices()
    assert (choices.severity, choices.priority) == (("S2",), ("P2",))


@pytest.mark.parametrize("dialect", ["bugzilla"])
@pytest.mark.parametrize("path", ["", "rest.cgi"])
def test_a_bugzilla_without_url_rewriting_is_found_and_read(server, path):
    server.sandbox.rewrites_urls = False
    server.sandbox.add(issue(1))
    tracker = client(server, url=server.url + path)
    assert detect(server.url + path).url == server.url and tracker.read("1") and tracker.anyone_may_read("1")


def test_a_type_is_a_bug_only_if_it_is_named_for_a_fault():
    bugs = "Bug", "defect", "Production Bug", "Bug report", "Bug (sub-task)", "[System] Incident", "Fehler", "バグ", ""
    others = "Use Case", "Research", "Technical Debt", "Aufgabe", "Debug", "Bug Bash", "[System] Post-incident review"
    assert [name for name in bugs + others if is_bug_type(name)] == list(bugs)
