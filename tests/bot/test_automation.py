"""Telling programs from people."""

from datetime import timedelta

import pytest

from bot.intake.automation import is_program
from connectors.accounts import is_programs_name
from connectors.issue import Comment
from tests.factories import day, issue

PROGRAMS = """updatebot@mozilla.com release-bot@example.org bot@example.org ci.bot@example.org dependabot[bot] githubbot
    intermittent-bug-filer@bots.tld jenkins noreply@example.org wptsync@mozilla.bots.org bot_7""".split()
PEOPLE = """pieter.de.bot@example.org pieter-de-bot@example.org talbot@example.org j.abbot@example.org
    anna.bot@example.org botond@example.org sam.jenkins@example.org hudson.lee@example.org ann@robots.example.org
    JIRAUSER10100""".split()


def test_a_name_shows_a_program_but_a_surname_does_not():
    assert all(map(is_programs_name, [*PROGRAMS, "Automation for Jira", "ASF GitHub Bot"]))
    assert not any(map(is_programs_name, [*PEOPLE, "Pieter de Bot", "Kate Hudson", ""]))


@pytest.mark.parametrize(("dialect", "shown"), [("jira-cloud", "Rule runner"), ("jira-dc", "Automation for Jira")])
def test_a_jira_app_has_not_triaged_a_bug_and_its_own_bugs_get_no_comment(fresh, shown):
    fresh.sandbox.apps["557058:f5"] = shown
    greeted, filed_by_it = fresh.sandbox.file("Help"), fresh.sandbox.file("Help", reporter="557058:f5")
    fresh.sandbox.edit(greeted.id, "557058:f5", priority="Low")
    fresh.sandbox.comment(greeted.id, "Thank you for your report.", "557058:f5")
    assert [(row["issue"], row["reason"]) for row in fresh("poll", "--json").json] == [
        (greeted.key, ""),
        (filed_by_it.key, "a bot filed it"),
    ]


@pytest.mark.parametrize(("delay", "expected"), [(timedelta(seconds=5), True), (timedelta(minutes=5), False)])
def test_an_account_that_always_answers_within_seconds_is_a_program(delay, expected):
    history = [issue(n, reporter="ann", comments=(Comment("1", "u7", day(n) + delay, "Noted"),)) for n in range(12)]
    assert is_program("u7", history[-1], history) == expected
    assert not is_program("u7", history[0], history[:3])


def test_an_account_that_files_from_a_template_and_never_speaks_is_a_program():
    nightly = [issue(n, f"Build {n} failed on node {n % 3}", reporter="u7") for n in range(12)]
    varied = [issue(n, f"{word} is wrong", reporter="u7") for n, word in enumerate("abcdefghijkl")]
    remark = issue(20, comments=(Comment("1", "u7", day(21), "I will look at it"),))
    assert [is_program("u7", nightly[0], history) for history in (nightly, varied, [*nightly, remark])] == [
        True,
        False,
        False,
    ]
