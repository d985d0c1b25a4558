"""Attached logs, from the tracker to the comment: read once, within limits, and kept only while they are public."""

import re
import sqlite3
from datetime import timedelta

import pytest

from connectors.sandbox.state import File, Reply

LOG = """10:00:01 INFO signed in as customer4711
10:00:02 ERROR the quokka register is out of step
java.lang.NullPointerException
\tat sample.printing.TonerController.resetToner(TonerController.java:12)
\tat java.base/java.lang.Thread.run(Thread.java:1583)
10:00:03 INFO shutting down
"""
FOUND = r"TonerController\.java.*in the stack trace"


@pytest.fixture
def bot(install):
    """Synced with Bugzilla, with code but no history."""
    bot = install()
    bot("sync")
    return bot


def file_with(bot, *names, data=None, age=timedelta(), **flags):
    """Files a vague bug that came with these attachments."""
    bug = bot.sandbox.file("It crashes", "Please help.", created=bot.sandbox.now() - age)
    for name in names:
        bot.sandbox.attach(bug.id, name, File(data or LOG.encode(), **flags), created=bug.created)
    return bug


def is_download(request):
    return bool(re.search(r"attachment/(content/)?\d", request.path))


def downloads(bot):
    return sum(map(is_download, bot.server.requests))


def excerpts(bot, bug):
    return [each.excerpt for each in bot.project().store.issues.get(bug.id).attachments]


def cached_keys(bot):
    with sqlite3.connect(bot.folder / "data/cache.db") as cache:
        return {key for (key,) in cache.execute("SELECT key FROM cache")}


def test_a_trace_that_is_only_attached_leads_to_the_file_and_no_log_is_asked_for(install, dialect):
    bot = install(dialect)
    bot.configure(show_files=True, settle_minutes=3)
    bot("sync")
    bug, bare = file_with(bot), file_with(bot)
    bot.sandbox.clock_offset = timedelta(minutes=1)
    bot.sandbox.attach(bug.id, "file_1", File(LOG.encode("utf-16")))
    bot.sandbox.clock_offset = timedelta(minutes=4)
    bot("poll")
    (text,) = bot.sandbox.bot_comments(bug.id)
    assert re.search(FOUND, text) and "error text" not in text and "quokka" not in text
    assert "error text" in bot.sandbox.bot_comments(bare.id)[0]
    assert re.search(FOUND, bot.suggest(bug)["comment"])  # which reads the stored issue, as training does
    assert downloads(bot) == 1 and bot.on_disk("quokka") and not bot.on_disk("customer4711")


def test_a_private_log_is_never_asked_for(fresh):
    bug = file_with(fresh, "crash.log", private=True)
    fresh.sandbox.comment(bug.id, "[^crash.log]", private=True)
    fresh("poll")
    fresh("sync")
    assert downloads(fresh) == 0 and not fresh.on_disk("quokka")


@pytest.mark.parametrize("event", ["deleted", "made private", "bug restricted"])
def test_what_was_read_goes_with_the_file(bot, event):
    bug = file_with(bot, "crash.log")
    bot("poll")
    memory = bot.project().memory
    key = memory.knowledge().archive.reports[0].key
    assert bot.on_disk("quokka") and key in cached_keys(bot)
    (file,) = bot.sandbox.files.values()
    file.private = event == "made private"
    bot.sandbox.edit(bug.id, **{"deleted": {"attachments": ()}, "bug restricted": {"restricted": True}}.get(event, {}))
    bot("poll")
    assert not bot.on_disk("quokka") and key not in cached_keys(bot)


@pytest.mark.parametrize("dialect", ["jira-cloud", "jira-dc"])
def test_on_jira_it_goes_when_a_private_comment_turns_out_to_hold_the_file(fresh):
    bug = file_with(fresh, "crash.log")
    fresh("sync")
    assert fresh.on_disk("quokka")
    fresh.sandbox.comment(bug.id, "[^crash.log]", private=True)
    fresh("sync")
    assert not fresh.on_disk("quokka")


def test_only_the_first_three_logs_of_a_fitting_size_are_read(bot):
    bug = file_with(bot, "huge.log", data=b"x" * 2_000_001)
    for name, kind in [("a.png", "image/png"), ("Main.java", "text/plain"), *[("a.log.1", "application/x")] * 4]:
        bot.sandbox.attach(bug.id, name, File(LOG.encode()), kind, created=bug.created)
    bot("poll")
    assert [bool(each) for each in excerpts(bot, bug)] == [False] * 3 + [True] * 3 + [False] and downloads(bot) == 3


def test_a_first_sync_reads_a_few_of_the_newest_bugs_logs_and_never_old_or_late_ones(install):
    bot = install()
    old, late = file_with(bot, "a.log", age=timedelta(days=31)), file_with(bot, age=timedelta(hours=1))
    bot.sandbox.attach(late.id, "a.log", File(LOG.encode()))
    recent = [file_with(bot, "a.log", age=timedelta(days=days)) for days in range(25, 0, -1)]
    bot("sync")
    assert downloads(bot) == 20 and excerpts(bot, recent[4]) == [None] != excerpts(bot, recent[5])
    bot("sync")
    assert downloads(bot) == 25 and excerpts(bot, old) == excerpts(bot, late) == [None]


@pytest.mark.parametrize(("status", "tries"), [(500, 3), (429, 3), (403, 1)])
def test_a_failed_download_stops_nothing_and_is_given_up_in_the_end(bot, status, tries):
    bot.configure(show_files=True)
    bug = bot.sample.file_detailed()
    bot.sandbox.attach(bug.id, "crash.log", File(LOG.encode()), created=bug.created)
    bot.server.intercept = lambda request, carry_out: Reply({}, status) if is_download(request) else carry_out()
    bot("poll")
    assert "BreakpointController" in bot.sandbox.bot_comments(bug.id)[0]
    for _ in range(4):
        bot("sync")
    assert downloads(bot) == tries


def test_a_rate_limit_ends_the_downloads_and_they_go_on_later(bot):
    bugs = [file_with(bot, "a.log") for _ in range(2)]
    bot.server.intercept = lambda request, carry_out: Reply({}, 429) if is_download(request) else carry_out()
    bot("sync")
    assert downloads(bot) == 1
    bot.server.intercept = lambda request, carry_out: carry_out()
    bot("sync")
    assert all(excerpts(bot, bug)[0] for bug in bugs)
