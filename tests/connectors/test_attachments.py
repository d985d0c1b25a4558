"""Tests which attachments the clients offer to read, and how they download one, against the sandbox over HTTP."""

from base64 import b64encode

import pytest
import requests

from connectors.bugzilla.parse import parse_bug
from connectors.errors import Refused, Unavailable
from connectors.sandbox.server import SandboxServer
from connectors.sandbox.state import File, Reply, Sandbox
from connectors.transport import download
from tests.factories import client

DATA = b"ERROR \xff\x00 the disk is full\n"
JIRAS = pytest.mark.parametrize("dialect", ["jira-cloud", "jira-dc"])
BUGZILLA = pytest.mark.parametrize("dialect", ["bugzilla"])


@pytest.fixture
def server(dialect, waits):
    sandbox = Sandbox(dialect, "P")
    sandbox.attach(sandbox.file("Crash", reporter="ann").id, "a b/?#.log", File(DATA))
    with SandboxServer(sandbox) as running:
        yield running


def readable(server):
    return [each.name for each in client(server).read("1").attachments[1:] if each.readable]


def listed(server):
    tracker = client(server)
    return tracker, tracker.read("1").attachments[0]


def test_a_file_arrives_unchanged_from_a_tracker_that_needs_the_token(server):
    server.sandbox.public = False
    tracker, attachment = listed(server)
    assert attachment.readable and tracker.download(attachment) == DATA


@BUGZILLA
def test_on_bugzilla_a_private_or_obsolete_file_is_not_readable(server):
    for name, flags in {"private": {"private": True}, "obsolete": {"obsolete": True}, "open": {}}.items():
        server.sandbox.attach("1", name, File(DATA, **flags))
    assert readable(server) == ["open"]


def test_on_bugzilla_nor_is_one_that_came_with_a_private_comment_or_does_not_say_that_it_is_public():
    when = {"creation_time": "2020-01-01T00:00:00Z"}
    files = [when | {"id": 1, "is_private": 0}, when | {"id": 2}, when | {"id": 3, "is_private": 0}]
    comments = [when | {"count": 1, "attachment_id": 1, "is_private": True}]
    bug = parse_bug(when | {"id": 1, "summary": "s", "attachments": files, "comments": comments})
    assert [each.readable for each in bug.attachments] == [False, False, True]


@BUGZILLA
def test_a_file_that_was_made_private_after_it_was_listed_is_refused(server):
    tracker, attachment = listed(server)
    server.sandbox.files[attachment.id].private = True
    with pytest.raises(Refused):
        tracker.download(attachment)


@JIRAS
@pytest.mark.parametrize("service_desk", [False, True])
def test_on_jira_a_file_that_may_belong_to_a_private_comment_is_not_readable(server, service_desk):
    sandbox = server.sandbox
    sandbox.service_desk = service_desk
    for name, author in {"own": "ann", "named": "ann", "shown": "bob", "unshown": "bob", "insider's": "eve"}.items():
        sandbox.attach("1", name, File(DATA, author))
    sandbox.comment("1", "See [^shown]", author="bob")
    sandbox.comment("1", "I wonder about [^unshown]", author="ann")
    sandbox.comment("1", "See [^insider's]", author="eve")
    sandbox.comment("1", "See [^named]", author="eve", private=True)
    assert readable(server) == ["own", "shown"]


@JIRAS
def test_on_jira_nothing_is_readable_where_the_comments_were_left_out(server):
    server.sandbox.omitted.add("comment")
    assert not listed(server)[1].readable


def test_a_redirect_is_refused_and_the_other_host_hears_nothing(server, dialect):
    tracker, attachment = listed(server)
    with SandboxServer(Sandbox(dialect, "P")) as elsewhere:
        server.intercept = lambda request, carry_out: Reply(b"", 302, {"Location": elsewhere.url})
        with pytest.raises(Refused, match="elsewhere"):
            tracker.download(attachment)
    assert elsewhere.requests == []


@pytest.mark.parametrize("sent", [b"Log in", b"x" * 100_000], ids=["smaller", "larger"])
def test_a_reply_that_is_not_of_the_stated_size_is_refused(server, sent):
    tracker, attachment = listed(server)
    record = {"attachments": {attachment.id: {"is_private": 0, "data": b64encode(sent).decode()}}}
    server.intercept = lambda request, carry_out: Reply(record if server.sandbox.dialect == "bugzilla" else sent)
    with pytest.raises(Refused):
        tracker.download(attachment)


@pytest.mark.parametrize("dialect", ["jira-dc"])
def test_a_download_stops_soon_after_it_passes_the_limit(server):
    server.intercept = lambda request, carry_out: Reply(b"x" * 5_000_000)
    replies = []

    def get(url, **arguments):
        replies.append(requests.get(url, **arguments))
        return replies[0]

    with pytest.raises(Refused, match="larger"):
        download(get, server.url, 1000, timeout=60)
    assert replies[0].raw.tell() < 100_000


@pytest.mark.parametrize(("status", "error"), [(401, Refused), (404, Refused), (503, Unavailable), (None, Unavailable)])
def test_a_failed_download_is_one_request_and_no_bad_token(server, status, error):
    tracker, attachment = listed(server)
    server.requests.clear()
    server.intercept = lambda request, carry_out: status and Reply({}, status)
    with pytest.raises(error) as raised:
        tracker.download(attachment)
    assert len(server.requests) == 1 and server.sandbox.token not in str(raised.value)
