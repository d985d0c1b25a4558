"""Tests what the clients learn about people, and how they assign, against the sandbox over HTTP."""

import json

import pytest

from bot.intake.own_work import own_edit, without_own_work
from bot.store.issues import RECORD, serialise
from connectors.errors import BadCredentials, Refused
from connectors.exports.files import read_export
from connectors.issue import Person, rewind
from connectors.sandbox.server import SandboxServer
from connectors.sandbox.state import Sandbox
from connectors.tracker import Edit
from tests.factories import client, issue

ANN, BOB, GONE = Person("ann", "Ann A."), Person("bob", "Bob B."), Person("gone", "G. One", active=False)
JIRAS = pytest.mark.parametrize("dialect", ["jira-cloud", "jira-dc"])


@pytest.fixture
def server(dialect, waits):
    sandbox = Sandbox(dialect, "P")
    sandbox.default_assignee = "nobody" if dialect == "bugzilla" else ""
    sandbox.usernames["bob"] = "robert"
    sandbox.file("Crash", reporter="ann", components=("Core",), people=(ANN, BOB, GONE))
    with SandboxServer(sandbox) as running:
        yield running


def assignable(server, account):
    tracker = client(server)
    return tracker.assignable(tracker.read("1"), account)


def test_an_issue_brings_its_peoples_names_and_as_filed_only_those_who_were_there(server):
    server.sandbox.edit("1", assignee="bob")
    found = client(server).read("1")
    assert (found.people, rewind(found).people) == ((ANN, BOB), (ANN,))
    assert RECORD.validate_json(serialise(found)).people == (ANN, BOB)


@JIRAS
def test_jira_names_commenters_but_not_those_who_only_wrote_in_private(server):
    server.sandbox.comment("1", "Me too", author="gone")
    server.sandbox.comment("1", "Between us", author="bob", private=True)
    assert client(server).read("1").people == (ANN, GONE)


def test_an_issue_that_was_stored_without_people_opens():
    record = json.loads(serialise(issue(1)))
    del record["people"]
    assert RECORD.validate_python(record) == issue(1)


EXPORTS = {
    "bugzilla.xml": """<bug><bug_id>1</bug_id><short_desc>s</short_desc><creation_ts>2020-01-01 10:00 +0000
        </creation_ts><reporter name="Ann A.">ann</reporter><assigned_to name="Bob B.">bob</assigned_to></bug>""",
    "jira.xml": """<item><key id="1">P-1</key><summary>s</summary><created>2020-01-01 10:00 +0000</created>
        <reporter username="ann">Ann A.</reporter><assignee accountid="bob">Bob B.</assignee></item>""",
    "bugzilla.csv": "Bug ID,Summary,Opened,Reporter,Reporter Real Name,Assignee,Assignee Real Name\n"
    "1,s,2020-01-01 10:00,ann,Ann A.,bob,Bob B.\n",
    "jira.csv": "Issue key,Issue id,Summary,Created,Reporter,Reporter Id,Assignee,Assignee Id\n"
    "P-1,1,s,2020-01-01 10:00,Ann A.,ann,Bob B.,bob\n",
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_gives_the_display_names_that_it_holds(tmp_path, name):
    (tmp_path / name).write_text(EXPORTS[name])
    assert [found.people for found in read_export(tmp_path / name)] == [(ANN, BOB)]


def test_only_an_account_that_exists_and_is_active_is_assignable(server):
    server.sandbox.people["bob"] = renamed = Person("bob", "Robert B.")
    assert [assignable(server, account) for account in ("bob", "gone", "never")] == [renamed, None, None]


@JIRAS
def test_jira_is_asked_who_may_take_the_issue(server):
    server.sandbox.unassignable.add("bob")
    assert (assignable(server, "ann"), assignable(server, "bob")) == (ANN, None)


def test_without_the_right_to_assign_an_empty_search_is_not_taken_for_a_no(server):
    server.sandbox.denied.add("assign")
    assert (assignable(server, "bob"), assignable(server, "gone")) == (BOB, None)


@pytest.mark.parametrize("dialect", ["jira-cloud"])
def test_on_cloud_the_right_to_assign_is_enough_to_ask(server):
    server.sandbox.denied.add("browse users")
    assert (assignable(server, "bob"), assignable(server, "gone")) == (BOB, None)


def test_a_bot_that_may_ask_nothing_is_refused_rather_than_told_no(server):
    server.sandbox.denied |= {"assign", "browse users"}
    for tracker in (client(server), client(server, token="")):
        with pytest.raises(Refused):
            tracker.assignable(tracker.read("1"), "bob")


def test_an_edit_assigns_along_with_its_other_changes(server):
    tracker = client(server)
    assert tracker.default_assignee(tracker.read("1")) == tracker.read("1").assignee
    for step in Edit({"assignee": "bob", "priority": "High"}, ()).steps():
        tracker.edit(tracker.read("1"), step)
    assert (tracker.read("1").assignee, tracker.read("1").priority) == ("bob", "High")


def test_a_missing_right_to_assign_is_a_refusal_that_spares_the_other_changes(server):
    server.sandbox.denied.add("assign")
    tracker = client(server)
    others, assignment = Edit({"assignee": "bob", "priority": "High"}, ()).steps()
    tracker.edit(tracker.read("1"), others)
    with pytest.raises(Refused):
        tracker.edit(tracker.read("1"), assignment)
    assert (tracker.read("1").assignee, tracker.read("1").priority) == (server.sandbox.default_assignee, "High")


def test_a_token_that_has_expired_is_still_known_for_one_when_assigning(server):
    tracker = client(server)
    found = tracker.read("1")
    server.sandbox.token = "another"
    with pytest.raises(BadCredentials):
        tracker.edit(found, Edit({"assignee": "bob"}, ()))


def test_the_bots_own_assignment_is_not_learnt_from_but_a_persons_correction_is(server):
    tracker, sandbox = client(server), server.sandbox
    tracker.edit(tracker.read("1"), Edit({"assignee": "bob"}, ()))
    assert own_edit(tracker.read("1"), sandbox.account) == Edit({"assignee": "bob"}, ())
    left = without_own_work(tracker.read("1"), [sandbox.account], applies=True)
    assert (left.assignee, left.history) == (sandbox.default_assignee, ())

    sandbox.edit("1", assignee="ann")
    left = without_own_work(tracker.read("1"), [sandbox.account], applies=True)
    assert [(change.removed, change.added) for change in left.history] == [(sandbox.default_assignee, "ann")]
