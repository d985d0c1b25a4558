from dataclasses import replace
from datetime import timedelta

import pytest

from connectors.sandbox.state import edited
from models.archive import Archive
from models.duplicates.groups import duplicate_groups
from models.duplicates.model import DuplicateModel
from models.duplicates.neighbours import find_neighbours
from models.duplicates.training import Case, train_duplicates
from tests.factories import day, issue

DUMP = " ".join(f"package{letter}{other} installed" for letter in "abcdefgh" for other in "abcdefgh")
SUMMARY = "Manifest is truncated when the path has spaces"
TEXT = "Saving a workspace with spaces in its path truncates the manifest, and the loader then rejects the bundle."
TRACE = "java.lang.NullPointerException\n" + "".join(
    f"\tat app.{name}.{method}({name}.java:{{line}})\n"
    for name, method in [("Lease", "renew"), ("Table", "sweep"), ("Timer", "run")]
)
OTHERS = [
    issue(n, f"The ruler flickers on screen {n}", "Lock nodes pile up on the leader.", 300 + n) for n in range(10, 80)
]


def found(*issues, vague=False):
    archive = Archive(issues)
    return DuplicateModel.built_in().find(find_neighbours(archive.reports[-1], archive, None), vague)


def claimed(*issues, **options):
    return [each.issue.key for each in found(*issues, **options) if each.likely]


def closed(bug, when, resolution, **fields):
    return edited(bug, day(when), "ann", state="resolved", resolution=resolution, **fields)


def test_a_report_that_repeats_an_open_one_is_claimed_with_nothing_learnt():
    again = issue(3, SUMMARY, TEXT.replace("then", "always"), reporter="bob")
    assert claimed(issue(1, SUMMARY, TEXT), issue(2, "Slow workspace load"), again) == ["1"]


def test_one_authors_reports_from_a_template_are_repeats_only_with_the_same_description():
    first = issue(1, SUMMARY, TEXT, reporter="ann")
    assert claimed(first, issue(2, f"{SUMMARY} inside", TEXT, reporter="ann")) == ["1"]
    assert claimed(first, issue(2, f"{SUMMARY} inside", f"{TEXT} Inside.", reporter="ann")) == []


def test_a_repeat_of_a_fixed_bug_may_be_a_regression_and_is_only_similar():
    (first,) = found(closed(issue(1, SUMMARY, TEXT), 2, "FIXED"), issue(400, SUMMARY, TEXT))
    assert first.related and not first.likely


def test_someone_who_sends_a_report_again_and_again_is_pointed_to_the_first_and_then_left_alone():
    copies = [issue(n, SUMMARY, TEXT, reporter="ann") for n in range(1, 5)]
    assert claimed(*copies[:3]) == ["1"] and claimed(*copies) == []


def test_reports_of_one_persons_batch_are_only_similar_but_those_of_an_outage_are_duplicates():
    def filed_by(*reporters, hours=1):
        places = "in the toolbar", "under a tab", "on each sidebar", "at that menu"
        return OTHERS + [
            replace(issue(n, f"{SUMMARY} {place}", TEXT, reporter=who), created=day(400) + timedelta(hours=n * hours))
            for n, (place, who) in enumerate(zip(places, reporters, strict=True), 1)
        ]

    audit = filed_by("ann", "ann", "ann", "bob")
    assert not claimed(*audit) and found(*audit)[0].related
    assert claimed(*filed_by("ann", "cy", "di", "bob")) == ["1"]
    assert claimed(*filed_by("ann", "ann", "ann", "bob", hours=100)) == ["1"]


def test_a_shared_version_dump_or_a_vague_report_is_not_enough():
    assert not claimed(issue(1, "Toolbar vanishes", DUMP), issue(2, "Compiler rejects lambdas", DUMP))
    assert not found(issue(1, "It crashes"), issue(2, "It crashes"), vague=True)[0].related


@pytest.mark.parametrize(
    ("summary", "text", "first", "second"),
    [
        ("Flaky {} in the nightly suite", "The harness gave up on {}. " + TEXT, "test_otter", "test_heron"),
        ("Flaky test in the nightly suite", "The harness gave up on {}. " + TEXT, "ui/otter.js", "ui/heron.js"),
        ("Move the bundled parser up to {}", TEXT, "4.30", "5.0"),
        ("Nightly build {} is missing its bundle", TEXT, "411", "412"),
        ("Add the {} spelling dictionary", TEXT, "German", "French"),
        ("The {} theme hides the bundle menu", "With the {} theme. " + TEXT, "dark", "sepia"),
        ("{}" + SUMMARY, TEXT, "", "CLONE - "),
        ("{}" + SUMMARY, TEXT, "", "Backport: "),
        ("{}" + SUMMARY, TEXT, "[8.0] ", "[7.1] "),
        ("{}" + SUMMARY, TEXT, "", "[7.x] "),
        (SUMMARY, "{}" + TEXT, "", "+++ This bug was initially created as a clone of Bug #77 +++\n"),
        (SUMMARY, TEXT + "{}", "", " See bug 1."),
    ],
)
def test_a_series_a_clone_a_backport_and_a_named_issue_are_neither_duplicates_nor_news(summary, text, first, second):
    one, other = (issue(n, summary.format(w), text.format(w), reporter=str(n)) for n, w in [(1, first), (2, second)])
    (best,) = found(one, other)
    assert not best.likely and not best.related


def test_one_message_with_other_numbers_is_not_a_series():
    summary = "IOException: the accepted epoch {} is less than the current one"
    one, other = (issue(n, summary.format(n + 8), TEXT, reporter=str(n)) for n in (1, 2))
    assert claimed(one, other) == ["1"]


@pytest.mark.parametrize(
    ("earlier", "later", "shares"),
    [
        (TRACE.format(line=12), TRACE.format(line=97), "stack trace"),
        (
            "java.io.IOException: The lease 0x1f on /var/a expired 9 seconds before its renewal",
            "java.io.IOException: The lease 0x9c on /srv/b expired 140 seconds before its renewal",
            "error message",
        ),
    ],
)
def test_the_same_failure_in_other_words_is_similar_however_old_it_is(earlier, later, shares):
    old = closed(issue(1, "Sweeper gives out", earlier), 2, "FIXED")
    similar = [each for each in found(old, *OTHERS, issue(999, "Lock nodes pile up", later)) if each.related]
    assert [each.shares for each in similar[:3] if each.issue.key == "1"] == [shares]


def test_traces_that_only_end_in_the_same_library_are_not_the_same():
    head = TRACE.format(line=1)
    one, other = (f"{head}\tat app.{name}.check({name}.java:5)" for name in ("OtterTest", "HeronTest"))
    assert not found(issue(1, "Otters", one), issue(2, "Herons", other))[0].shares


def test_a_duplicate_stands_for_its_original_as_far_as_that_was_known():
    original = issue(1, "Bundles come out short", "Their index ends early.")
    copy = issue(2, SUMMARY, TEXT)
    assert claimed(original, closed(copy, 3, "DUPLICATE", duplicate_of=("1",)), issue(4, SUMMARY, TEXT)) == ["1"]
    assert claimed(original, closed(copy, 5, "DUPLICATE", duplicate_of=("1",)), issue(4, SUMMARY, TEXT)) == ["2"]


def test_duplicates_of_each_other_end_the_search_for_an_original():
    ring = [closed(issue(n, SUMMARY, TEXT), 3, "DUPLICATE", duplicate_of=(str(3 - n),)) for n in (1, 2)]
    assert {each.issue.key for each in found(*ring, issue(4, SUMMARY, TEXT))} <= {"1", "2"}


def test_duplicates_of_duplicates_are_one_group():
    groups = duplicate_groups([issue(1), issue(2, duplicate_of=("1",)), issue(3, duplicate_of=("2",)), issue(4)])
    assert groups == {key: {"1", "2", "3"} for key in "123"}


def trained_on(issues):
    archive, groups = Archive(issues), duplicate_groups(issues)
    cases = [Case(find_neighbours(r, archive, None), groups.get(r.filed.key, set())) for r in archive.reports]
    return *train_duplicates(cases, "", 0.65), cases[-1].near


def test_a_project_learns_what_marks_its_own_duplicates():
    issues = []
    for number in range(12, 401):  # here only a shared reporter and version mark one; the words say nothing
        twin = number % 4 == 0
        owner = str(number - 11 * twin)
        noise = "z" + "".join(chr(ord("k") + int(digit)) for digit in str(number))
        bug = issue(number, "Broken", noise, reporter=owner, versions=(owner,))
        issues.append(closed(bug, number + 0.5, "DUPLICATE" if twin else "FIXED", duplicate_of=(owner,) * twin))
    model, skill, last = trained_on(issues)
    assert skill.proven
    assert [each.issue.key for each in model.find(last) if each.likely] == ["389"]


def test_repeats_are_no_longer_claimed_where_people_never_treat_them_as_duplicates():
    names = [f"{first}{second}ware" for first in "bcdfg" for second in "aeiou"]
    issues = [
        closed(
            issue(2 * n + copy, f"{name} {name}s fail", f"{name}er {name}ish", reporter=str(copy)), 2 * n + 5, "FIXED"
        )
        for n, name in enumerate(names)
        for copy in (1, 2)
    ]
    model, _, last = trained_on(issues)
    assert claimed(*issues) == ["49"] and not any(each.likely for each in model.find(last))
