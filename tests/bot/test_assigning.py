"""The life of a comment that names or assigns a person: who is asked about, and what a refusal costs."""

from dataclasses import replace
from datetime import timedelta

import pytest

from connectors.issue import Person
from connectors.sandbox.sample import DEFAULTS
from connectors.sandbox.state import Reply, edited

OWNER = "ann@example.org"
RULES = [{"on": "owner", "above": 0}, {"on": "owner", "above": 0, "tag": "routed"}]
ONE_TRACKER = pytest.mark.parametrize("dialect", ["jira-cloud"])


@pytest.fixture
def bot(install, dialect):
    """Synced with a project in which one person has lately taken every bug."""
    bot = install(dialect)
    sandbox = bot.sandbox
    sandbox.default_assignee = "nobody@example.org" if dialect == "bugzilla" else ""
    sandbox.people[OWNER], sandbox.usernames[OWNER] = Person(OWNER, "Stored Name"), "renamed"
    for days in range(40, 0, -1):
        filed = sandbox.now() - timedelta(days=days)
        bug = sandbox.file(f"Toggling breakpoint {days} crashes", created=filed, reporter=f"user{days}", **DEFAULTS)
        fixed = {"assignee": OWNER, "state": "resolved", "resolution": "FIXED"}
        sandbox.add(edited(bug, filed + timedelta(hours=1), OWNER, **fixed))
    configure(bot, RULES)
    bot("sync")
    return bot


def configure(bot, rules):
    user = {"user": bot.sandbox.account} if bot.sandbox.dialect == "bugzilla" else {}
    bot.configure(tracker=user, apply=rules, show_files=True)


def poll_a_new_bug(bot):
    """Gives the bug as it then stands, and the comment on it."""
    id = bot.sample.file_detailed().id
    bot("poll")
    (text,) = bot.sandbox.bot_comments(id)
    return bot.sandbox.issues[id], text


def test_an_assignment_is_stated_by_the_present_name_and_not_learnt_from(bot):
    bot.sandbox.people[OWNER] = Person(OWNER, "Present Name")
    bug, text = poll_a_new_bug(bot)
    assert bug.assignee == OWNER and "set assignee to Present Name" in text and "Stored Name" not in text
    bot("poll")
    stored = bot.project().store.issues.get(bug.id)
    assert (stored.assignee, stored.changes("assignee")) == (bot.sandbox.default_assignee, [])


def test_a_refused_assignment_costs_neither_the_comment_nor_the_tag_and_the_doctor_names_the_right(bot):
    bot.sandbox.denied.add("assign")
    bug, text = poll_a_new_bug(bot)
    assert bug.assignee != OWNER and "routed" in (*bug.keywords, bug.whiteboard[1:-1])
    assert "Possible owner" in text and "added the tag routed" in text and "set assignee" not in text
    if bot.sandbox.dialect == "bugzilla":  # where one group gives both rights
        bot.sandbox.denied.add("edit")
    right = "editbugs" if bot.sandbox.dialect == "bugzilla" else "Assign Issues"
    assert bot("doctor", succeeds=False).out.count(f"grant the account {right}") == 1


@ONE_TRACKER
def test_a_rule_that_only_assigns_needs_no_right_to_edit(bot):
    bot.sandbox.denied.add("edit")
    configure(bot, RULES[:1])
    assert poll_a_new_bug(bot)[0].assignee == OWNER and "grant" not in bot("doctor", succeeds=None).out


def test_someone_who_has_left_since_the_last_sync_is_neither_named_nor_assigned(bot):
    bot.sandbox.people[OWNER] = replace(bot.sandbox.people[OWNER], active=False)
    bug, text = poll_a_new_bug(bot)
    assert bug.assignee != OWNER and "Stored Name" not in text


@ONE_TRACKER
@pytest.mark.parametrize(("status", "is_named"), [(403, True), (500, False)])
def test_the_stored_name_serves_where_the_bot_may_not_ask_but_not_where_asking_fails(bot, status, is_named):
    bot.server.intercept = lambda request, carry_out: Reply({}, status) if "/user" in request.path else carry_out()
    assert ("Possible owner: Stored Name" in poll_a_new_bug(bot)[1]) == is_named
