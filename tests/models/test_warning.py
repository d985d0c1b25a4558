"""Which reports are too vague, what they are asked for, and how the warning learns."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import logit

from connectors.issue import Attachment
from models.archive import Archive
from models.quality.completeness import items_held, lacking
from models.quality.substance import Substance, substance
from models.quality.warning import Signs, WarningModel, train_warning
from models.text.report import Report
from tests.factories import day, issue

PARTS = "leader follower snapshot session watcher quota socket journal election lease".split()
FAULTS = "leaks stalls overflows expires repeats vanishes drifts shrinks flaps skews lags".split()
HISTORY = [
    issue(n, f"The {PARTS[n % 10]} {FAULTS[n % 11]}", "Seen on a BeeHive server, with one client.", project="BEEHIVE")
    for n in range(1, 121)
]


def substance_of(summary, description="", **fields):
    archive = Archive([*HISTORY, issue(500, summary, description, project="BEEHIVE", **fields)])
    return substance(archive.reports[-1], archive)


def asked_for(description, summary="It fails", **fields):
    requests = " ".join(lacking(Report(issue(1, summary, description, **fields))))
    return {word for word in ("steps", "error", "example", "name") if word in requests}


@pytest.mark.parametrize(
    ("summary", "description"),
    [
        ("Hangs", ""),
        ("BeeHive is totally unusable", "It was fine on Monday. Please look into this urgently!"),
        ("beehive doesn't work", "Tried reinstalling, same thing. Any ideas?"),
        ("Exception", "There is an error message when I launch the application"),
        ("The server keeps dying", "Our server dies randomly, and so does the client."),
        ("HELP!!!", "Nothing works, our customers are furious and we need a solution today. Kind regards, Sam"),
        ("Problem", "See https://example.org/some_page or write to some_one@example.org"),
    ],
)
def test_a_report_that_says_nothing_particular_lacks_substance(summary, description):
    assert substance_of(summary, description).is_lacking


@pytest.mark.parametrize(
    ("summary", "description"),
    [
        ("LeaseTable.renew is broken", ""),
        ("The follower's snapshot overflows its quota", ""),
        ("Crash", "java.lang.NullPointerException\n\tat a.Lease.renew(Lease.java:3)\n\tat a.Main.run(Main.java:9)"),
        ("Does not start", "It says: the accepted epoch is ahead of the current one"),
        ("Footnotes are dropped from nested tables", ""),
    ],
)
def test_a_short_report_can_have_substance(summary, description):
    assert not substance_of(summary, description).is_lacking


def test_the_products_name_is_no_substance_even_where_it_is_not_the_projects_key():
    history = [replace(bug, project="BH", summary=f"BeeHive: {bug.summary}") for bug in HISTORY]
    archive = Archive([*history, issue(500, "BeeHive is broken", project="BH")])
    assert substance(archive.reports[-1], archive).is_lacking


def test_an_attachment_is_substance():
    assert not substance_of("Hangs", attachments=(Attachment("threads.txt", "text/plain", day(500)),)).is_lacking


def test_chatter_is_off_topic_and_a_new_identifier_is_not():
    assert substance_of("My parrot adores mangoes", "And it rains in Lisbon").is_off_topic
    assert not substance_of("MangoPeeler adores parrots", "And it rains in Lisbon").is_off_topic
    assert not substance_of("The leader leaks a socket in Lisbon").is_off_topic


@pytest.mark.parametrize(
    "transcript",
    [
        "# hivectl init --force\nInit went wrong.",
        "$ make install\nnothing to be done",
        "[root@node1 ~]# hivectl stop\nstill running",
        "sam@laptop:~/hive$ ./run\nbye",
        "C:\\Users\\sam> hive.exe start\nStopped.",
        "hive=# select 1;\nno rows",
        ">>> hive.open()\nNone",
    ],
)
def test_a_transcript_is_steps_and_error_text(transcript):
    assert asked_for(f"On a clean host:\n{{code}}\n{transcript}\n{{code}}", markup="wiki") == set()


@pytest.mark.parametrize(
    ("description", "fields", "expected"),
    [
        ("It just stops.", {}, {"steps", "error", "example"}),
        ("It just stops, and no error is shown.", {}, {"steps", "example"}),
        ("It just stops. The log is attached.", {}, {"steps", "example"}),
        ("The message says: disk full", {}, {"steps", "example"}),
        ("Open a note, then choose landscape.", {}, {"error", "example"}),
        ("# Sign in\n# Wait a minute", {"markup": "wiki"}, {"error", "example"}),
        ("Steps to reproduce:\nHold the mouse over it", {}, {"error", "example"}),
        ("Steps to reproduce:\n\nExpected results:\n", {}, {"steps", "error", "example"}),
        ("int x = 1;", {}, {"error"}),
        ("1. Open it\n2. Look at it", {"summary": "The icon is blurry"}, set()),
        ("", {"attachments": (Attachment("repro.zip", "application/zip", day(1)),)}, {"error"}),
        ("", {"attachments": (Attachment("login-dialog.png", "image/png", day(1)),)}, {"steps", "error", "example"}),
        ("Created attachment 12\nA sample that shows it\n\nIt just stops.", {}, {"error"}),
        ("Created attachment 12 [details]\nBuild output\n\nIt just stops.", {}, {"steps", "example"}),
        ("Created attachment 12\nScreenshot of my project\n\nIt just stops.", {}, {"steps", "error", "example"}),
        ("Two small projects are attached.", {}, {"error"}),
        ("Stack trace\n\nAttached", {}, {"steps", "example"}),
        ("The error is at https://paste.example.org/1", {}, {"steps", "example"}),
        ("I get this error as the editor starts up:\n\nThe licence has run out", {}, {"steps", "example"}),
        ("It throws an Out Of Range Exception", {}, {"steps", "example"}),
        ("An exception is thrown now and then.", {}, {"steps", "error", "example"}),
    ],
)
def test_only_what_is_lacking_is_asked_for(description, fields, expected):
    assert asked_for(description, **fields) == expected


def test_completeness_sees_text_and_attachments():
    def held(description="", **fields):
        return {name for name, present in items_held(Report(issue(1, "Bad", description, **fields))).items() if present}

    assert held("It just stops.") == set()
    assert held("1. Open it\n2. Close it") == {"steps"}
    assert held(attachments=(Attachment("a.png", "image/png", day(1)),)) == {"screenshot"}


def signs(incomplete=0.1, from_anyone=None, amount=5, **others):
    head = SimpleNamespace(chances={"yes": incomplete}, from_anyone={"yes": from_anyone or incomplete})
    return replace(Signs(Substance(amount, False, False), ("steps",), 0, head), **others)


def test_a_plainly_vague_report_is_warned_unless_a_developer_wrote_it_or_nothing_can_be_asked_for():
    model = WarningModel.built_in(0.65)
    assert model.assess(signs(amount=0.2)).warn and not model.assess(signs()).warn
    assert not model.assess(signs(amount=0.2, fixes_by_reporter=3)).warn
    assert not model.assess(signs(0.99, amount=0.2, requests=())).warn


def test_being_new_never_brings_a_warning_and_experience_can_spare_one():
    model = WarningModel.built_in(0.65)
    assert model.assess(signs(0.95)).warn
    assert not model.assess(signs(0.95, from_anyone=0.1)).warn
    assert not model.assess(signs(0.1, from_anyone=0.95)).warn


def test_the_warning_learns_from_the_head_the_query_quality_and_the_movement():
    random = np.random.default_rng(0)
    incomplete, quality, movement = random.uniform(0.02, 0.98, (3, 2000))
    odds = incomplete / (1 - incomplete) * np.exp(2 - 3 * quality - 3 * movement)
    needed = random.random(2000) < odds / (1 + odds)
    cases = [signs(i, query_quality=q, movement=m) for i, q, m in zip(incomplete, quality, movement, strict=True)]
    model, skill = train_warning(list(zip(cases, needed, strict=True)), 0.65)
    assert skill.proven
    assert model.assess(signs(0.6, query_quality=0.1, movement=0.1)).warn
    assert not model.assess(signs(0.6, query_quality=0.9, movement=0.1)).warn
    assert not model.assess(signs(0.6, query_quality=0.1, movement=0.9)).warn


def test_the_built_in_warning_passes_on_the_heads_odds_undiminished():
    low, high = (logit(WarningModel.built_in(0.65).assess(signs(chance)).chance) for chance in (0.2, 0.8))
    assert high - low == pytest.approx(logit(0.8) - logit(0.2), rel=0.05)


def test_at_most_a_third_of_all_reports_are_warned_however_many_need_it():
    chances = np.random.default_rng(0).uniform(0.7, 0.99, 600)
    lack_something = [(signs(chance), n % 20 > 0) for n, chance in enumerate(chances)]
    cases = [case for pair in zip(lack_something, [(signs(requests=()), True)] * 600, strict=True) for case in pair]
    model, _ = train_warning(cases, 0.65)
    assert np.mean([model.assess(each).warn for each, _ in cases]) == pytest.approx(1 / 3, abs=0.04)
