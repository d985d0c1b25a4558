"""The `apply` rules: once, stated, never over a person's change, and never learnt from."""

import sqlite3
from dataclasses import replace

import pytest

from bot.intake.own_work import without_own_work
from bot.suggestions.comment import CHANGED
from connectors.issue import Comment, rewind
from connectors.note import MARKER
from connectors.sandbox.state import edited
from tests.factories import day, issue

RULES = [
    {"on": "priority", "above": 0.8},
    {"on": "severity", "above": 0.8},
    {"on": "component", "above": 0.8, "tag": "misfiled"},
]


@pytest.fixture
def ruled(trained):
    """In its sample, people fill in blank priorities."""
    for bug in list(trained.sandbox.issues.values()):
        blanked = [replace(c, removed="") if c.field == "priority" else c for c in bug.history]
        trained.sandbox.add(replace(bug, history=tuple(blanked), updated=trained.sandbox.now()))
    trained.configure(tracker={"user": trained.sandbox.account}, apply=RULES, repositories=[])
    trained("sync")
    (trained.folder / "data/models/app/1.json").unlink()  # so that no head of the old model is kept
    trained("retrain")
    return trained


def file_blank(bot):
    return bot.sandbox.add(replace(bot.sample.file_detailed(), priority=""))


def writes(bot):
    return [request.method for request in bot.server.requests if request.method != "GET"]


def test_a_blank_field_is_filled_once_stated_and_not_learnt_from(ruled):
    filed = file_blank(ruled)
    for _ in range(2):
        ruled("poll")
    now, (text,) = ruled.sandbox.issues[filed.id], ruled.sandbox.bot_comments(filed.id)
    assert (now.priority, now.severity, now.whiteboard) == ("Highest", "normal", "[misfiled]")
    assert "Changed by this bot: set priority to Highest; added the tag misfiled" in text
    assert "nothing was changed" not in text and writes(ruled) == ["PUT", "POST"]
    stored = ruled.project().store.issues.get(filed.id)
    assert (stored.priority, stored.changes("priority")) == ("", [])


def test_what_a_person_has_cleared_stays_clear_and_a_preview_changes_nothing(ruled):
    filed = ruled.sample.file_detailed()
    ruled.sandbox.edit(filed.id, priority="", whiteboard="[misfiled]")
    ruled.sandbox.edit(filed.id, whiteboard="")
    ruled("poll")
    assert "nothing was changed" in ruled.sandbox.bot_comments(filed.id)[0]
    ruled.configure(tracker={"user": ruled.sandbox.account}, apply=RULES, post=False)
    file_blank(ruled)
    assert "set priority to Highest" in ruled("poll").out and writes(ruled) == ["POST"]


@pytest.mark.parametrize("stored", [True, False])
def test_an_unclear_edit_is_not_repeated_and_the_comment_says_what_the_history_shows(install, dialect, stored):
    bot = install(dialect)
    user = {"user": bot.sandbox.account} if dialect == "bugzilla" else {}
    bot.configure(tracker=user, apply=[{"on": "warning", "above": 0, "tag": "needs-info"}])
    bot("sync")
    filed = bot.sample.file_vague()
    bot.server.intercept = lambda r, carry_out: (
        (stored and carry_out() and None) or None if r.method == "PUT" else carry_out()
    )
    bot("poll", succeeds=False)
    bot("poll")
    assert not bot.sandbox.bot_comments(filed.id)
    with sqlite3.connect(bot.folder / "data/bot.db") as database:
        database.execute("UPDATE comments SET sent = sent - 301")
    bot("poll")
    now, (text,) = bot.sandbox.issues[filed.id], bot.sandbox.bot_comments(filed.id)
    assert ("needs-info" in (*now.keywords, now.whiteboard[1:-1])) == ("added the tag needs-info" in text) == stored
    assert writes(bot) == ["PUT", "POST"]


def test_a_refused_edit_still_leaves_a_true_comment(ruled):
    ruled.sandbox.denied.add("edit")
    filed = file_blank(ruled)
    ruled("poll")
    assert "nothing was changed" in ruled.sandbox.bot_comments(filed.id)[0]


def test_a_persons_change_after_the_bots_is_a_label_of_a_field_filed_blank():
    filled = edited(issue(), day(2), "bot", priority="High", components=("UI",))
    overruled = replace(
        edited(filled, day(3), "ann", priority="Low"), comments=(Comment("1", "bot", day(2), CHANGED + MARKER),)
    )
    kept = without_own_work(overruled, ["bot"])
    assert (kept.priority, kept.components, rewind(kept).priority, rewind(kept, day(2.5)).priority) == (
        "Low",
        (),
        "",
        "",
    )
    assert without_own_work(filled, ["bot"]) == filled
