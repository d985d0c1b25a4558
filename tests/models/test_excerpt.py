"""Tests what is kept of an attached log, and how a report reads it."""

from dataclasses import replace
from datetime import timedelta

from connectors.issue import Attachment
from models.text.excerpt import excerpt
from models.text.report import Report, filing_key
from models.text.traces import find_traces
from tests.factories import day, issue

CHATTER = "".join(f"10:00:{n % 60:02} INFO signed in as customer{n}\n" for n in range(200))


def trace(exception="IllegalStateException", place="Saver", depth=2):
    frames = [f"\tat org.app.{place}.step{n}({place}.java:{n + 1})\n" for n in range(depth)]
    return "".join([f"java.lang.{exception}: no room\n" if exception else "", *frames])


def places(text):
    return [found.frames[0].file for found in find_traces(text)]


def report(log, description="It stops.", seconds=0, **fields):
    attached = Attachment("a.log", "text/plain", day(1) + timedelta(seconds=seconds), excerpt=excerpt(log))
    return Report(issue(1, "Crash", description, attachments=(attached,), **fields), timedelta(minutes=3))


def test_only_traces_and_error_lines_are_kept():
    log = CHATTER + "10:01 \x1b[31mERROR the disk is full\n" + CHATTER + trace() + CHATTER
    kept = excerpt(log.replace("\n", "\r\n"))
    assert trace().strip() in kept and "ERROR the disk is full" in kept and "customer" not in kept
    assert excerpt(CHATTER) == ""


def test_of_many_traces_the_first_and_the_last_distinct_ones_are_kept():
    log = CHATTER.join(trace(place=place) for place in ("Aa", "Bb", "Cc", "Dd", "Ee", "Ee", "Ee"))
    assert places(excerpt(log + CHATTER + trace("", "Idle"))) == ["Aa.java", "Dd.java", "Ee.java"]


def test_traces_without_an_exception_stay_apart():
    assert places(excerpt(trace("", "Aa") + CHATTER + trace("", "Bb"))) == ["Aa.java", "Bb.java"]


def test_a_long_trace_keeps_its_top_and_its_root_cause():
    kept = excerpt(trace(depth=500) + "Caused by: " + trace("OutOfMemoryError", "Pool"))
    (found,) = find_traces(kept)
    assert len(kept) < 2100 and found.exceptions == ("IllegalStateException", "OutOfMemoryError")
    assert (found.frames[0].function, found.frames[-1].file) == ("org.app.Saver.step0", "Pool.java")


def test_error_lines_are_few_and_short_and_a_repeated_one_counts_once():
    repeated = "".join(f"10:{n} ERROR request {n} timed out\n" for n in range(50))
    varied = "".join(f"ERROR {letter * 1000}\n" for letter in "abcdefghijklmnop")
    lines = excerpt(varied + repeated).splitlines()
    assert (len(lines), max(map(len, lines)), lines[-1]) == (8, 300, "10:49 ERROR request 49 timed out")


def test_a_report_reads_an_attached_trace_after_its_own():
    found = report(trace(), "Like this:\n" + trace("", "Own"))
    assert [each.frames[0].file for each in found.traces] == ["Own.java", "Saver.java"]
    assert found.description[found.traces[1].start : found.traces[1].end] == trace().strip()
    assert "saver" in found.terms


def test_an_excerpt_is_not_taken_for_wiki_markup():
    assert "[main|7] *disk* {panel}" in report("ERROR [main|7] *disk* {panel}", markup="wiki").text


def test_the_prose_that_comments_quote_has_only_the_names_of_attached_exceptions():
    assert report("ERROR hunter2 was refused\n\n" + trace()).prose == "Crash\n\nIt stops.\n\nIllegalStateException"


def test_only_an_excerpt_from_the_settling_time_changes_the_text_and_the_key():
    early, late, empty = report(trace()), report(trace(), seconds=181), report(CHATTER)
    plain = Report(replace(early.issue, attachments=()))
    assert (late.text, late.key) == (empty.text, empty.key) == ("Crash\n\nIt stops.", plain.key)
    assert early.key.startswith(f"{filing_key(plain.issue)}-") and early.key != report(trace(place="Other")).key
