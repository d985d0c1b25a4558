"""Which bugs get a comment worth a notification, and which get none."""

import time
from dataclasses import replace
from datetime import timedelta

import pytest

from bot.store.suggestions import Suggestion, Verdict
from bot.suggestions.situation import OtherIssues
from bot.triage import triage_all
from connectors.sandbox.sample import DEFAULTS
from models.text.report import filing_key

SPAM = "Cheap proxy booklet hotline 555-0142, toll free, best download fares, visit fares.example"


def said(bot, summary, description="", **fields):
    return bot.suggest(bot.sandbox.file(summary, description, **DEFAULTS | fields))


def rewritten(bot, bug, **predictions):
    """Writes the bug's comment as if its heads had predicted otherwise."""
    bot("sync")
    project = bot.project()
    (triage,) = triage_all(project.memory, [project.store.issues.get(bug.id)])
    labels = {name: replace(triage.labels[name], **changes) for name, changes in predictions.items()}
    return project.commenter().writer.write(replace(triage, labels=labels), triage.report.filed, OtherIssues())


def test_a_bug_whose_labels_are_right_gets_no_comment_although_there_are_riders(trained):
    old = next(bug for bug in trained.sandbox.issues.values() if "stale value on reset" in bug.summary)
    right = {"components": old.components, "severity": old.severity, "priority": old.priority}
    filed = trained.sandbox.file(old.summary, old.description, **right)
    assert trained.suggest(filed)["comment"] is None
    trained.configure(show_files=True)
    record = trained.suggest(filed)
    assert record["said"]["similar"] and record["said"]["files"] and not record["advice"]
    assert "normal" not in record["comment"] and "Medium" not in record["comment"]


def test_a_hint_joins_a_claim_with_its_chance_and_never_causes_a_comment(trained):
    bug = trained.sample.file_detailed()
    hint = {
        "proposal": None,
        "hint": "severe",
        "chances": {"severe": 0.4},
        "usual": {"severe": 0.06},
        "examples": (),
        "words": (),
    }
    assert rewritten(trained, bug, severity=hint).text is None
    comment = rewritten(trained, bug, severity=hint, component={})
    assert "Perhaps severity critical (40%, usually 6%)\n" in comment.text
    assert comment.as_json()["advice"] == {"component": "Debugger"}


@pytest.mark.parametrize("fields", [{"severity": "enhancement"}, {"keywords": ("meta",)}, {"kind": "task"}])
def test_what_is_not_a_bug_report_gets_no_comment_from_suggest_or_poll(trained, fields):
    detailed = trained.sample.file_detailed()
    other = trained.sandbox.file(detailed.summary, detailed.description, **DEFAULTS | fields)
    trained("poll")
    assert trained.sandbox.bot_comments(detailed.id) and not trained.sandbox.bot_comments(other.id)
    record = trained.suggest(other)
    assert record["comment"] is None and not record["advice"] and not any(record["said"].values())


def test_a_vague_report_is_warned_without_a_repository_or_a_model(install, dialect):
    bot = install(dialect)
    bot.configure(repositories=[])
    bot("sync")
    vague, clear = bot.sample.file_vague(), bot.sample.file_detailed()
    bot("poll")
    (text,) = bot.sandbox.bot_comments(vague.id)
    assert "It would help to add: steps to reproduce; the exact error text" in text
    assert not bot.sandbox.bot_comments(clear.id)


def test_a_warned_report_gets_no_advice_and_no_files_even_if_the_warning_is_hidden(trained):
    trained.configure(show_files=True)
    record = said(trained, "The application crashes", "Please help.")
    assert record["said"]["warning"] and not record["advice"] and not record["said"]["files"]
    trained.configure(show_files=True, hide_lines=["warning"])
    assert said(trained, "The application crashes", "Please help.")["comment"] is None


def test_the_incomplete_head_learns_from_people_asking_the_reporter(trained):
    vague, clear = said(trained, "Broken again", "No idea why."), trained.suggest(trained.sample.file_detailed())
    assert vague["incomplete"] > 0.5 > 0.1 > clear["incomplete"]


def test_a_denied_crash_does_not_raise_the_severity(trained):
    text = "Steps to reproduce: in the editor, resize the ruler. The old value stays until the next restart. {}"
    crash = said(trained, "The ruler crashes on resize", text.format("It crashes and I lose my changes."))
    denied = said(trained, "The ruler never crashes on resize", text.format("It does not crash or lose my changes."))
    assert crash["severity"]["severe"] > 0.3 > 0.1 > denied["severity"]["severe"] and "severity" not in denied["advice"]


@pytest.mark.parametrize(
    ("name", "is_given"),
    [
        ("flushSpoolerToner", True),
        ("_ZN8Printing17SpoolerTonerQueue20flushDuplexPaperTrayEP9WatermarkRKSt6vector", False),
    ],
)
def test_the_reason_for_a_component_is_an_identifier_that_a_person_can_read(trained, name, is_given):
    text = f"In printing, resize the booklet. The spooler keeps the old paper after {name} is called."
    bug = trained.sandbox.file("Booklets come out of the wrong tray", text, **DEFAULTS)
    comment = rewritten(trained, bug, component={"examples": ()}).text
    assert "Component: Printing" in comment and (f'because of "{name}"' in comment) == is_given


def test_an_unfilled_form_is_vague_once_the_form_has_been_learnt(trained):
    form = "Which widget misbehaves? (name the toolbar, dialog or panel)\n{}\nPaste the diagnostics from the gear menu"
    for bug in list(trained.sandbox.issues.values())[-20:]:
        trained.sandbox.add(replace(bug, description=form.format(bug.description), updated=trained.sandbox.now()))
    empty = trained.sandbox.file("Bug report", form.format(""))
    assert not trained.suggest(empty)["said"]["warning"]
    trained("retrain")
    record = said(trained, "Bug report", form.format(""))
    assert record["said"]["warning"] and not record["said"]["duplicate"] and not record["said"]["similar"]


def test_a_repeat_of_spam_gets_nothing_and_the_page_flags_it(trained):
    trained.configure(show_files=True)
    spam = trained.sandbox.file("Proxy download hotline, call now", SPAM, **DEFAULTS)
    trained.sandbox.edit(spam.id, state="resolved", resolution="INVALID")
    later = trained.sandbox.now() + timedelta(seconds=2)
    again = trained.sandbox.file("Proxy download hotline, call today", SPAM, **DEFAULTS, created=later, updated=later)
    assert trained.suggest(again)["comment"] is None
    project = trained.project()
    (triage,) = triage_all(project.memory, [project.store.issues.get(again.id)])
    assert "not_a_bug" in project.commenter().comment(triage).noticed


def test_a_clone_that_was_rewritten_while_it_settled_is_triaged_as_rewritten(install):
    bot = install("jira-cloud")
    bot.configure(settle_minutes=3, show_files=True)
    bot("sync")
    original = bot.sample.file_detailed()
    clone = bot.sandbox.file(original.summary, original.description)
    bot.sandbox.clock_offset += timedelta(seconds=40)
    bot.sandbox.edit(clone.id, summary="DuplexController.resetDuplex forgets the tray", description="It picks tray 1.")
    bot.sandbox.clock_offset += timedelta(minutes=4)
    bot("poll")
    (text,) = bot.sandbox.bot_comments(clone.id)
    assert "DuplexController.java" in text and "duplicate" not in text and "Breakpoint" not in text
    assert bot.suggest(clone)["comment"] == text


def test_a_follow_up_that_gives_the_details_spares_the_warning_and_leads_to_the_file(install):
    bot = install()
    bot.configure(show_files=True)
    bot("sync")
    vague = bot.sample.file_vague()
    bot.sandbox.clock_offset += timedelta(minutes=30)  # a poll from cron comes late
    bot.sandbox.comment(vague.id, "Sorry: it is ProxyController.resetProxy that throws.")
    bot("poll")
    (text,) = bot.sandbox.bot_comments(vague.id)
    assert "ProxyController.java, resetProxy at line 5 (named in the report)" in text and "would help" not in text


@pytest.mark.parametrize("kind", ["files", "warning"])
def test_files_and_the_warning_go_quiet_too(trained, kind):
    trained.configure(show_files=True)
    bug = trained.sample.file_detailed() if kind == "files" else trained.sample.file_vague()
    assert trained.suggest(bug)["said"][kind]
    store = trained.project().store.suggestions
    for id in map(str, range(900, 920)):
        store.record(id, [Suggestion(id, kind, ("a.c",), time.time(), True, False, Verdict.OVERRULED)])
    assert not trained.suggest(bug)["said"][kind] and f"Quiet: {kind}" in trained("status").out


def test_every_tracker_tells_when_the_reporter_was_asked_for_more(fresh):
    asked = fresh.sandbox.now()
    waiting, other = fresh.sandbox.file("Odd", asked_reporter=asked), fresh.sandbox.file("Odder")
    fresh("sync")
    stored = fresh.project().store.issues
    assert (stored.get(waiting.id).asked_reporter, stored.get(other.id).asked_reporter) == (asked, None)


def test_a_purge_reaches_what_was_cached_of_a_report_with_a_follow_up(trained):
    bug = trained.sample.file_detailed()
    trained.sandbox.comment(bug.id, "It also needs a second screen.")
    trained("poll")
    key = filing_key(trained.project().store.issues.get(bug.id))
    assert trained.on_disk(f"{key}-")
    trained("forget", bug.key)
    assert not trained.on_disk(key)


def test_a_rule_on_a_rider_is_owned_up_to_and_one_on_a_remark_is_refused(trained):
    old = next(bug for bug in trained.sandbox.issues.values() if "stale value on reset" in bug.summary)
    trained.configure(tracker={"user": trained.sandbox.account}, apply=[{"on": "related", "above": 0, "tag": "seen"}])
    record = said(trained, old.summary, old.description, components=old.components)
    assert not record["advice"] and "Similar: " in record["comment"] and "added the tag seen" in record["comment"]
    trained.configure(tracker={"user": trained.sandbox.account}, apply=[{"on": "not_a_bug", "above": 0, "tag": "spam"}])
    assert "not_a_bug shows only on the page" in trained("status", succeeds=False).err
