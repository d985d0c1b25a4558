"""Tests the clients against a real tracker, which the LIVE_* variables name (see docs/contributing.md).

It files issues, so give it a scratch project.
"""

import json
import os
import subprocess
import sys
import time
import uuid
from base64 import b64encode
from datetime import timedelta

import pytest
import requests

from bot.intake.own_work import own_edit, without_own_work
from connectors.detect import detect
from connectors.errors import BadCredentials, Refused, TrackerError
from connectors.issue import rewind
from connectors.kinds import TRACKER_KINDS
from connectors.note import MARKER
from connectors.tracker import Edit, Site

LIVE = {name.removeprefix("LIVE_").lower(): value for name, value in os.environ.items() if name.startswith("LIVE_")}
pytestmark = pytest.mark.skipif("url" not in LIVE, reason="LIVE_URL does not name a tracker")
on_bugzilla = pytest.mark.skipif(
    LIVE.get("kind") != "bugzilla" or "group" not in LIVE, reason="needs Bugzilla and LIVE_GROUP"
)


def connect(project=None, **changes):
    site = {"url": LIVE["url"], "token": LIVE["token"], "user": LIVE.get("user", "")} | changes
    tracker = TRACKER_KINDS[LIVE["kind"]].connect(Site(**site), project or LIVE["project"])
    tracker.check_in()
    return tracker


def person(method, path, **body):
    """Sends a request as the second account, which plays the reporter and the triager."""
    token, user = LIVE["writer_token"], LIVE.get("writer_user")
    if LIVE["kind"] == "bugzilla":
        root, auth = "rest", {"params": {"Bugzilla_api_key": token}}
    else:
        header = f"Basic {b64encode(f'{user}:{token}'.encode()).decode()}" if user else f"Bearer {token}"
        root, auth = "rest/api/2", {"headers": {"Authorization": header}}
    reply = requests.request(method, f"{LIVE['url'].rstrip('/')}/{root}/{path}", json=body, timeout=60, **auth)
    assert reply.ok, reply.text
    return reply.json() if reply.text else {}


def file(summary, description="Filed by the triage bot's live tests."):
    if LIVE["kind"] == "bugzilla":
        fields = {
            "product": LIVE["project"],
            "component": LIVE["component"],
            "version": "unspecified",
            "op_sys": "All",
            "platform": "All",
        }
        return str(person("POST", "bug", summary=summary, description=description, **fields)["id"])
    fields = {"project": {"key": LIVE["project"]}, "issuetype": {"name": "Bug"}}
    return person("POST", "issue", fields=fields | {"summary": summary, "description": description})["id"]


def rename(id, summary):
    person("PUT", f"bug/{id}", summary=summary) if LIVE["kind"] == "bugzilla" else person(
        "PUT", f"issue/{id}", fields={"summary": summary}
    )


def searched(tracker, since, *ids):
    """Polls until a search finds the issues, as a search may lag, and gives all that it found by id."""
    for _ in range(30):
        found = {issue.id: issue for page in tracker.changed(since) for issue in page.issues}
        if found.keys() >= set(ids):
            return found
        time.sleep(2)
    raise AssertionError(f"{ids} never appeared")


def test_a_bad_token_and_an_unknown_project_are_named():
    with pytest.raises(BadCredentials):
        connect(token="x" * 40)
    with pytest.raises(TrackerError) as caught:
        connect("NOSUCHPROJECT")
    assert caught.value.setting == "key"


def test_an_edited_issue_is_polled_read_and_rewound():
    tracker = connect()
    since, text = tracker.check_in(), "Größe \U0001f41b and a\nsecond line"
    id = file("As filed", text)
    rename(id, "As edited")
    issue = searched(tracker, since, id)[id]
    assert (tracker.read(id).summary, rewind(tracker.read(id)).summary, issue.description) == (
        "As edited",
        "As filed",
        text,
    )
    assert id in tracker.listing() and tracker.read("99999999") is None
    assert not any(page.issues for page in tracker.changed(since + timedelta(days=1)))


def test_the_bot_recognises_its_own_comment():
    tracker = connect()
    issue = tracker.read(file("Needs a comment"))
    assert tracker.own_comment(issue) is None
    id = tracker.post(issue, f"A test\n\n({MARKER})")
    assert tracker.own_comment(tracker.read(issue.id)).id == id


def test_polling_twice_comments_once_on_a_duplicate(tmp_path):
    tracker = connect()
    (tmp_path / "config.toml").write_text(
        f'[trackers.live]\nkind = "{LIVE["kind"]}"\nurl = "{LIVE["url"]}"\ntoken_env = "LIVE_TOKEN"\n'
        f'user = "{LIVE.get("user", "")}"\n'
        f'[projects.live]\ntracker = "live"\nkey = {json.dumps(LIVE["project"])}\npost = true\nsettle_minutes = 0\n'
    )

    def bot(command):
        subprocess.run([sys.executable, "-m", "bot", command], cwd=tmp_path, check=True)

    bot("sync")
    since, word = tracker.check_in(), f"w{uuid.uuid4().hex}"
    report = f"Exporting {word} drops the [~admin] footer", f"The exported {word} file ends after its third page."
    first, second = file(*report), file(*report)
    searched(tracker, since, first, second)
    bot("poll")
    bot("poll")
    (comment,) = tracker.read(second).comments
    assert f"{tracker.read(first).key}, Exporting {word}" in comment.text


@on_bugzilla
def test_bugzilla_history_attachments_and_private_comments():
    tracker = connect()
    assert LIVE["component"] in tracker.choices().components
    since, original, other, id = tracker.check_in(), file("Original"), file("Has an attachment too"), file("Twin")
    for bug in (other, id):
        person(
            "POST",
            f"bug/{bug}/attachment",
            ids=[bug],
            data="eA==",
            file_name=f"{bug}.log",
            summary="Log",
            content_type="text/plain",
        )
    person("POST", f"bug/{id}/comment", comment="Between us", is_private=True)
    person("PUT", f"bug/{id}", dupe_of=int(original), severity="critical")
    found = searched(tracker, since, id)
    assert (found[id].state, found[id].duplicate_of, rewind(found[id]).state) == ("resolved", (original,), "open")
    assert rewind(found[id]).severity != found[id].severity == "critical"
    assert [[(a.name, a.content_type) for a in found[bug].attachments] for bug in (other, id)] == [
        [(f"{bug}.log", "text/plain")] for bug in (other, id)
    ]
    assert not any(
        words in c.text for c in found[id].comments for words in ("duplicate", "Between us") if not c.private
    )
    person("PUT", f"bug/{id}", status="CONFIRMED")
    assert [change.added for change in tracker.read(id).changes("state")] == ["resolved", "open"]


@on_bugzilla
def test_a_restricted_bugzilla_bug_is_hidden_or_marked():
    id = file("Soon restricted")
    person("PUT", f"bug/{id}", groups={"add": [LIVE["group"]]})
    assert connect().read(id) is None and id not in connect().listing()
    person("PUT", f"bug/{id}", cc={"add": [LIVE["user"]]})
    assert connect().read(id).restricted


def test_the_tracker_is_detected_and_lists_its_values():
    tracker = connect()
    assert detect(LIVE["url"]).kind.name == LIVE["kind"] and LIVE["project"] in tracker.projects()
    vocabulary = tracker.vocabulary()
    assert vocabulary.priorities and vocabulary.resolutions and set(vocabulary.statuses.values()) == {True, False}
    assert tracker.rights().comment


def test_the_bots_own_edit_shows_in_the_history():
    tracker = connect()
    issue = tracker.read(file("Needs a tag"))
    edit = Edit({} if issue.priority else {"priority": tracker.vocabulary().priorities[0]}, ("needs-info",))
    tracker.edit(issue, edit)
    assert own_edit(tracker.read(issue.id), tracker.account) == edit


@on_bugzilla
def test_a_bugzilla_component_filter_and_a_private_comment():
    id, tracker = (
        file("In a component"),
        connect(LIVE["project"].upper(), components=(LIVE["component"].upper(),), visibility="private"),
    )
    assert id in tracker.listing()
    tracker.post(tracker.read(id), f"A test\n\n({MARKER})")
    assert tracker.own_comment(tracker.read(id)).private and not connect(token="", user="").read(id).comments


@on_bugzilla
def test_bugzilla_names_people_and_takes_an_assignment():
    tracker = connect()
    issue = tracker.read(file("Needs an owner"))
    assert issue.assignee == tracker.default_assignee(issue)
    assert tracker.assignable(issue, issue.reporter) in issue.people
    assert tracker.assignable(issue, "no-such-account@example.invalid") is None
    edit = Edit({"assignee": issue.reporter}, ("owned",))
    for step in edit.steps():
        tracker.edit(issue, step)
    assert own_edit(tracker.read(issue.id), tracker.account) == edit
    assert without_own_work(tracker.read(issue.id), [tracker.account], applies=True).assignee == issue.assignee


@on_bugzilla
@pytest.mark.parametrize("flag", ["is_private", "is_obsolete"])
def test_a_bugzilla_attachment_is_read_until_it_is_withdrawn(flag):
    tracker, id, data = connect(), file("Has a log"), "ERROR Größe\n".encode() * 50_000
    described = {"file_name": "a.log", "summary": "Log", "content_type": "text/plain"}
    person("POST", f"bug/{id}/attachment", ids=[id], data=b64encode(data).decode(), **described)
    issue = tracker.read(id)
    (attachment,) = issue.attachments
    assert attachment.readable and tracker.download(attachment) == data
    time.sleep(1)  # change times count whole seconds
    person("PUT", f"bug/attachment/{attachment.id}", **{flag: True})
    withdrawn = tracker.read(id)
    assert withdrawn.updated > issue.updated and not any(each.readable for each in withdrawn.attachments)
    with pytest.raises(Refused):
        tracker.download(attachment)
