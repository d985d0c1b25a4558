"""Tests what each tracker kind decides for itself, and what it takes to add one."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from connectors.bugzilla.kind import Bugzilla
from connectors.detect import detect
from connectors.git.links import Linker
from connectors.jira.kind import Jira
from connectors.kind import Detected
from connectors.kinds import TRACKER_KINDS
from connectors.note import Citation, Note, one_line
from connectors.sandbox.server import SandboxServer
from connectors.sandbox.state import Reply, Sandbox
from connectors.tracker import Site
from tests.factories import MemoryCache, Repo, client, codebase, issue


class Tickets(Bugzilla):
    """A fork of Bugzilla that calls its bugs T1, T2 and so on."""

    name = "tickets"

    def render_span(self, span):
        return f"T{one_line(span.key)}" if isinstance(span, Citation) else super().render_span(span)

    def numbers_named(self, text, prefix):
        return re.findall(r"\bT(\d+)\b", text)


class RecognisableTickets(Tickets):
    def recognise(self, probe):
        reply = probe("rest/tickets")
        return Detected(self, reply.url, "Tickets") if reply.body else None


@pytest.fixture
def bugzilla():
    with SandboxServer(Sandbox("bugzilla", "P", [issue(1)])) as server:
        yield server


def linked(linker, bugs, repo, keys=()):
    return {(link.issue_id, link.commit.id) for link in linker.links(bugs, codebase(repo.folder).history, keys)}


def test_importing_the_registry_loads_no_http_library():
    script = "import sys, connectors.kinds; print(*{'requests', 'jira', 'bugzilla'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=Path(__file__).parents[2], text=True) == "\n"


def test_a_variant_posts_in_its_own_markup_through_the_client_that_it_inherits(bugzilla):
    kind = Tickets()
    tracker = kind.connect(Site(bugzilla.url, bugzilla.sandbox.token), "P")
    tracker.check_in()
    tracker.post(tracker.read("1"), kind.render(Note(((("Like ", Citation("7", "7")),),))))
    assert bugzilla.sandbox.bot_comments("1") == ["Like T7\n\n(triage-bot:v1)"]


def test_kinds_that_share_a_cache_each_link_commits_by_their_own_naming(tmp_path):
    repo, cache, bugs = Repo(tmp_path / "code"), MemoryCache(), [issue(1), issue(2)]
    as_bug, as_ticket = repo.commit(5, "Bug 1: stop it", {"a.py": "1"}), repo.commit(6, "Fix T2", {"a.py": "2"})
    assert linked(Linker(cache, Bugzilla()), bugs, repo) == {("1", as_bug)}
    assert linked(Linker(cache, Tickets()), bugs, repo) == {("2", as_ticket)}


def test_a_commit_under_a_jira_projects_earlier_key_is_linked(tmp_path):
    repo, bugs = Repo(tmp_path / "code"), [issue(1, key="NEW-1"), issue(2, key="NEW-2")]
    old, new, _, _ = (repo.commit(5, name, {"a.py": name}) for name in ("OLD-1", "new 2", "OTHER-1", "Bug 2"))
    assert linked(Linker(MemoryCache(), Jira()), bugs, repo, ["NEW", "old"]) == {("1", old), ("2", new)}


def test_a_variant_is_detected_only_by_a_sign_of_its_own(bugzilla, monkeypatch):
    monkeypatch.setitem(TRACKER_KINDS, "tickets", Tickets())
    assert detect(bugzilla.url).kind.name == "bugzilla"
    monkeypatch.setitem(TRACKER_KINDS, "tickets", RecognisableTickets())
    assert detect(bugzilla.url).kind.name == "bugzilla"
    bugzilla.intercept = lambda request, carry_out: Reply({"a": 1}) if request.path == "/rest/tickets" else carry_out()
    assert detect(bugzilla.url).kind.name == "tickets"


def test_only_jira_respells_a_key_after_its_project_is_renamed():
    keys = ["OLD-7", "old-7", "NEW-7", "OTHER-7", "Editor"]
    assert [Jira().present_key(key, ("NEW", "OLD")) for key in keys] == ["NEW-7", "NEW-7", "NEW-7", "OTHER-7", "Editor"]
    assert [Bugzilla().present_key(key, ("NEW", "OLD")) for key in keys] == keys


@pytest.mark.parametrize("path", ["", "/", "/rest", "/rest.cgi/"])
def test_every_spelling_of_a_bugzillas_address_gives_one_link(path):
    assert Bugzilla().issue_page(f"https://example.org/bugs{path}") == "https://example.org/bugs/show_bug.cgi?id="


def test_a_jira_link_keeps_the_folder_that_jira_is_installed_in():
    assert Jira().issue_page("https://example.org/jira/") == "https://example.org/jira/browse/"


@pytest.mark.parametrize(
    ("kind", "settings", "edits", "expected"),
    [
        ("bugzilla", {"visibility": "private", "user": "bot@example.org"}, True, None),
        ("bugzilla", {"visibility": "role:Staff"}, False, 'visibility: on Bugzilla it can only be "private"'),
        ("bugzilla", {"jql": "labels = a"}, False, "jql: Bugzilla has no JQL; use `components`"),
        ("bugzilla", {}, True, "apply: needs trackers.main.user, by which the bot knows its own changes"),
        ("jira", {"visibility": "group:staff", "jql": "labels = a"}, True, None),
        ("jira", {"visibility": "private"}, False, 'visibility: on Jira, write "role:NAME" or "group:NAME"'),
    ],
)
def test_a_setting_that_does_not_suit_the_tracker_is_explained(kind, settings, edits, expected):
    assert TRACKER_KINDS[kind].wrong_setting(Site("https://example.org", **settings), edits, "main") == expected


def test_a_client_is_signed_in_only_with_a_token(dialect):
    with SandboxServer(Sandbox(dialect, "P")) as server:
        assert (client(server).signed_in, client(server, token="", user="").signed_in) == (True, False)
