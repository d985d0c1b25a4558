"""A report is read as its reporter left it: with their early edits, without the form, and minding negation."""

from dataclasses import replace
from datetime import timedelta

import pytest

from connectors.issue import Attachment, Comment
from connectors.sandbox.state import edited
from models.text.negation import says_there_is_no_error, without_denials
from models.text.reader import Reader
from models.text.report import Report, filing_key
from tests.factories import MemoryCache, day, issue

SETTLING = timedelta(minutes=3)
FORM = """Thanks for taking the time to write to us!
[{tick}] I searched for an existing ticket
Steps to reproduce:
{text}
Running release 3.{number} on Linux"""
THINGS = "ruler caret folder margin tooltip palette cursor gutter".split()


def after(seconds):
    return day(1) + timedelta(seconds=seconds)


def in_form(number, text, tick="x", **fields):
    description = FORM.format(tick=tick, text=text, number=number)
    return issue(number, f"Fault {number}", description, **{"reporter": f"user{number}"} | fields)


def test_a_clone_that_is_rewritten_while_it_settles_is_read_as_rewritten():
    clone = issue(1, "CLONE - The ruler flickers", "It flickers.", reporter="ann", priority="Low")
    clone = edited(clone, after(40), "bob", summary="The caret jumps", description="It jumps.", priority="High")
    report = Report(edited(clone, after(600), "bob", summary="Fixed by a later patch"), SETTLING)
    assert report.text == "The caret jumps\n\nIt jumps."
    assert (report.filed.priority, report.settled.priority) == ("Low", "High")


def test_only_the_reporters_early_public_follow_ups_are_read():
    comments = (
        Comment("1", "ann", after(30), "It needs a second screen."),
        Comment("2", "bob", after(40), "A triager's guess."),
        Comment("3", "ann", after(50), "A secret.", private=True),
        Comment("4", "ann", after(200), "Too late."),
    )
    attachments = Attachment("early.log", "text/plain", after(60)), Attachment("late.log", "text/plain", after(900))
    report = Report(
        issue(1, "Flicker", "It flickers.", reporter="ann", comments=comments, attachments=attachments), SETTLING
    )
    assert report.description == "It flickers.\n\nIt needs a second screen."
    assert [each.name for each in report.filed.attachments] == ["early.log"]


def test_each_reading_has_a_key_of_its_own_that_a_purge_can_find():
    bug = in_form(1, "It flickers.", comments=(Comment("1", "user1", after(30), "More."),))
    bug = edited(bug, after(10), "user1", summary="Another summary")
    form = Reader().form_of([in_form(n, f"The {thing} is gone.") for n, thing in enumerate(THINGS)])
    readers = Reader(), Reader(timedelta(seconds=20)), Reader(SETTLING), Reader(SETTLING, form)
    keys = {reader.read([bug])[0].key for reader in readers}
    assert len(keys) == 4 and {key.partition("-")[0] for key in keys} == {filing_key(bug)}


def test_a_form_is_learnt_and_left_out_whatever_its_ticks_and_numbers():
    form = Reader().form_of([in_form(n, f"The {thing} is gone.") for n, thing in enumerate(THINGS)])
    (report,) = Reader(form=form, cache=MemoryCache()).read([in_form(77, "The minimap is upside down.", tick=" ")])
    assert report.description == "The minimap is upside down."


def test_a_report_without_the_form_keeps_its_key_when_a_form_is_learnt():
    form = Reader().form_of([in_form(n, f"The {thing} is gone.") for n, thing in enumerate(THINGS)])
    assert Reader(form=form).read([issue()])[0].key == Report(issue()).key


def test_what_many_people_report_is_not_taken_for_a_form():
    def learnt(line, change=lambda bug: bug):
        return Reader().form_of([change(issue(n, f"Fault {n}", line, reporter=f"user{n}")) for n in range(12)])

    said = "The window turns black after signing in"
    assert learnt(said)
    assert not learnt(said, lambda bug: replace(bug, created=day(1)))
    assert not learnt(said, lambda bug: replace(bug, reporter="ann"))
    assert not learnt(said, lambda bug: replace(bug, state="resolved", resolution="DUPLICATE"))
    assert not learnt("error: the disk is full")
    assert not learnt("java.io.IOException\n\tat app.Disk.write(Disk.java:3)\n\tat app.Main.run(Main.java:9)")


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("It never crashes and no work is lost.", "It  and ."),
        ("A typo, but it doesn't hang", "A typo, but it "),
        ("There is no crash or data loss here", "There is  here"),
        ("This is not a regression", "This is "),
        ("It saves without losing any data", "It saves "),
        ("Nothing is lost.", "."),
    ],
)
def test_a_harm_that_is_denied_is_left_out(text, left):
    assert without_denials(text) == left


@pytest.mark.parametrize(
    "text",
    [
        "It never starts",
        "It does not start and crashes",
        "No response, then it hangs",
        "It should not crash",
        "It shouldn't crash",
        "I cannot save without a crash",
        "Expected result:\nNo crash",
        "It never stops crashing",
    ],
)
def test_a_negation_that_is_part_of_the_fault_stays(text):
    assert without_denials(text) == text


def test_a_report_can_say_that_there_is_no_error():
    assert says_there_is_no_error("It quits. No error is shown.") and says_there_is_no_error("It fails silently")
    assert not says_there_is_no_error("It should not show an error")


@pytest.mark.parametrize(
    "fields",
    [
        {"severity": "enhancement"},
        {"kind": "Story"},
        {"keywords": ("meta",)},
        {"summary": "[META] Work on printing for 9.0"},
        {"summary": "Printing (tracking bug)"},
        {"summary": "Umbrella: make the tests pass on Windows"},
        {"summary": "Tracking bug for the next release"},
        {"description": "This is a tracking bug for the work on printing."},
    ],
)
def test_wishes_and_tracking_bugs_are_not_bug_reports_with_or_without_a_history(fields):
    assert not Report(issue(**fields)).is_bug_report and not Report(issue(**fields, history=None)).is_bug_report


@pytest.mark.parametrize("summary", ["Tracking number is cut off", "Meta key is ignored", "The issue tracker is down"])
def test_a_fault_in_something_that_tracks_is_a_bug_report(summary):
    assert Report(issue(summary=summary)).is_bug_report


def test_a_bug_that_people_later_call_a_wish_was_a_bug_report_when_it_was_filed():
    assert Report(edited(issue(1, severity="normal"), day(2), "ann", severity="enhancement"), SETTLING).is_bug_report
