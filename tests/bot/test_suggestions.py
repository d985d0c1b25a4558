"""What a comment says, how that is given as JSON, and how it is judged."""

import pytest

from bot.store.suggestions import Suggestion
from bot.suggestions.hindsight import Hindsight
from bot.suggestions.scorecard import judged, outcome
from bot.suggestions.situation import OtherIssues
from bot.triage import triage_all
from connectors.git.codebase import LandedCommit
from connectors.git.repository import FileEdit
from connectors.sandbox.state import edited
from models.settings import ModelSettings
from tests.factories import Repo, day, issue, searcher

NOTHING = {"duplicate": None, "function": None, "warning": False}
NOTHING |= {name: [] for name in ("similar", "owners", "risks", "likely", "files")}
RESOLVED = {"state": "resolved", "resolution": "FIXED"}
AS_DUPLICATE = {"state": "resolved", "resolution": "DUPLICATE"}


def test_said_holds_exactly_what_the_comment_says(trained):
    trained.configure(show_files=True)
    first = trained.sample.file_detailed()
    twin, vague = trained.sample.file_duplicate(first), trained.sample.file_vague()
    record = trained.suggest(twin)
    assert record["said"]["duplicate"] == first.key and f"duplicate: bug {first.key}" in record["comment"]
    listed = [line.split()[0].rstrip(",") for line in record["comment"].splitlines() if line.startswith("  src/")]
    assert record["said"]["files"] == listed and listed[0].endswith("BreakpointController.java")
    assert not record["said"]["warning"] and trained.suggest(vague)["said"]["warning"]

    trained.configure(show_files=True, hide_lines=["duplicate", "related", "files", "reopen", "reassign", "likely"])
    hidden = trained.suggest(twin)
    assert hidden["said"] == NOTHING and hidden["duplicates"] == record["duplicates"] and hidden["files"]


@pytest.mark.parametrize(
    ("settings", "ending"),
    [
        ({"file_urls": {"code": "https://example.org/{path}#n{line}"}}, ".java#n10>, toggleBreakpoint at line 10 ("),
        ({"file_urls": {"code": "https://example.org/#/{path}"}}, ".java>, toggleBreakpoint at line 10 ("),
        ({"hide_lines": ["function"]}, "Controller.java (in the stack trace)"),
        ({"thresholds": {"function": 1.0}}, "Controller.java (in the stack trace)"),
    ],
)
def test_a_function_is_named_beside_its_file_and_the_link_opens_there(trained, settings, ending):
    trained.configure(show_files=True, **settings)
    record = trained.suggest(trained.sample.file_detailed())
    assert ending in record["comment"]
    assert record["said"]["function"] == ("toggleBreakpoint" if "line 10" in ending else None)


def test_no_function_is_named_where_files_may_not_be(trained):
    record = trained.suggest(trained.sample.file_detailed())
    assert record["comment"] and "toggleBreakpoint at" not in record["comment"] and not record["said"]["function"]


def test_a_function_was_right_only_if_the_fix_changed_it(tmp_path):
    repo, bug = Repo(tmp_path / "app"), issue(1, **RESOLVED)
    repo.commit(0, files={"a.py": "def start():\n  pass\ndef stop():\n  pass\n"})
    repo.commit(2, "Bug 1: wait", {"a.py": "def start():\n  pass\ndef stop():\n  wait()\n"})
    known = searcher(repo, [bug])

    def verdict(name, commits):
        hindsight = Hindsight(ModelSettings(), lambda: [bug], commits, functions=known.index.functions)
        return judged(Suggestion(bug.id, "function", ("a.py", name), 0, True, False), bug, hindsight).verdict.name

    fix = {bug.id: [link.commit for link in known.links]}
    assert [verdict("stop", fix), verdict("start", fix), verdict("stop", {})] == ["FOLLOWED", "OVERRULED", "UNDECIDED"]


def test_wording_needs_neither_the_store_nor_the_tracker(trained):
    first = trained.sample.file_detailed()
    twin = trained.sample.file_duplicate(first)
    trained("sync")
    workspace = trained.workspace()
    project = workspace.project("app")
    (triage,), writer = triage_all(project.memory, [project.store.issues.get(twin.id)]), project.commenter().writer
    workspace.close()
    (trained.folder / "data/bot.db").unlink()
    trained.server.requests.clear()

    def text(**others):
        return writer.write(triage, triage.report.filed, OtherIssues(**others)).text

    assert f"Possible duplicate: bug {first.key}, {first.summary} (open)" in text()
    assert f"Possible duplicate: bug {first.key}\n" in text(unquotable={first.id})
    assert f"bug {first.key}" not in text(withheld={first.id}) and not trained.server.requests


def outcome_of(kind, value, bug, *others, days=5, applied=False, fix=()):
    """How a suggestion that was made on the first day counts some days later."""
    commits = {bug.id: [LandedCommit("c", 0, 0, "ann", "Fix", tuple(FileEdit(*edit) for edit in fix))]} if fix else {}
    suggestion = Suggestion(bug.id, kind, (value,), day(1).timestamp(), True, applied)
    hindsight = Hindsight(ModelSettings(priorities={"Soon": "high"}), lambda: [bug, *others], commits)
    return outcome(judged(suggestion, bug, hindsight), day(days).timestamp()).name.lower()


@pytest.mark.parametrize(
    ("filed", "then", "options", "expected"),
    [
        ("Medium", {"priority": "Soon"}, {}, "followed"),
        ("Medium", {"priority": "Low"}, {}, "overruled"),
        ("Medium", {}, {}, "undecided"),
        ("Medium", {}, {"days": 100}, "left"),
        ("Medium", RESOLVED, {}, "left"),
        ("", RESOLVED, {"days": 100}, "undecided"),
        ("", RESOLVED, {"applied": True}, "followed"),
        ("", {}, {"applied": True, "days": 100}, "followed"),
    ],
)
def test_a_label_change_is_judged_by_what_people_did_to_the_field(filed, then, options, expected):
    bug = edited(issue(9, priority=filed), day(2), "ann", **then)
    assert outcome_of("priority", "high", bug, **options) == expected


def test_without_a_history_any_other_value_overrules():
    assert outcome_of("priority", "high", issue(9, priority="Low", history=None)) == "overruled"


@pytest.mark.parametrize(
    ("bug", "other", "expected"),
    [
        (AS_DUPLICATE | {"duplicate_of": ("1",)}, {}, "followed"),
        (AS_DUPLICATE | {"duplicate_of": ("2",)}, {"duplicate_of": ("2",)}, "followed"),
        ({}, {"duplicate_of": ("9",)}, "followed"),
        (AS_DUPLICATE | {"duplicate_of": ("2",)}, {}, "overruled"),
        (RESOLVED, {}, "left"),
        (AS_DUPLICATE, {}, "undecided"),
        ({}, {}, "undecided"),
    ],
)
def test_a_duplicate_is_right_if_people_joined_the_two_in_any_way(bug, other, expected):
    assert outcome_of("duplicate", "1", issue(9, **bug), issue(1, **other)) == expected


@pytest.mark.parametrize(
    ("fix", "files", "warning"),
    [
        ([("a.c", "1", "2")], "followed", "overruled"),
        ([("b.c", "1", "2")], "overruled", "followed"),
        ([("new.c", "", "2")], "undecided", "overruled"),
        ([], "undecided", "overruled"),
    ],
)
def test_files_and_the_warning_are_judged_by_the_fix(fix, files, warning):
    found = [outcome_of(kind, "a.c", issue(9, **RESOLVED), days=999, fix=fix) for kind in ("files", "warning")]
    assert found == [files, warning]


@pytest.mark.parametrize(
    ("bug", "expected"),
    [
        ({"asked_reporter": day(9)}, "followed"),
        (RESOLVED | {"asked_reporter": day(9)}, "followed"),
        ({"state": "resolved", "resolution": "WORKSFORME"}, "followed"),
        (AS_DUPLICATE, "overruled"),
        ({"state": "resolved", "resolution": "WONTFIX"}, "undecided"),
        ({}, "undecided"),
    ],
)
def test_the_warning_is_right_if_the_report_proved_incomplete(bug, expected):
    assert outcome_of("warning", "a.c", issue(9, **bug), days=999) == expected


def test_the_scorecard_evaluate_and_the_report_agree_on_the_same_duplicates(trained):
    # Each of 14 new bugs repeats an open one. People join 4, fix 5, send 1 elsewhere, close 1 with no link, leave 3.
    trained.configure(repositories=[])
    names = [f"{first}{second}" for first in ("Otter", "Heron") for second in "Den Log Map Pad Set Tab Way".split()]
    originals = [trained.sandbox.file(f"{name}.load drops {name.lower()}s", f"{name}Cache is empty.") for name in names]
    copies = [trained.sandbox.file(bug.summary, bug.description) for bug in originals]
    trained("poll")
    named = [record["said"]["duplicate"] for record in trained("suggest", *(c.key for c in copies), "--json").json]
    fates = [AS_DUPLICATE | {"duplicate_of": (key,)} for key in named[:4]]
    fates += [*[RESOLVED] * 5, AS_DUPLICATE | {"duplicate_of": ("6",)}, AS_DUPLICATE]
    for copy, fate in zip(copies, fates, strict=False):
        trained.sandbox.edit(copy.id, **fate)
    trained("sync")

    rows = trained("scorecard", "--json").json[0]["scorecard"]
    live = next(row for row in rows if (row["kind"], row["month"]) == ("duplicate", "all"))
    assert (live["made"], live["undecided"], live["precision"]) == (14, 4, 4 / 10)

    # The replay also covers the newest sample bugs, all fixed, so any duplicate claimed among those is wrong.
    (report,) = trained("report", "--output", trained.folder / "report.html", "--json").json
    row = next(row for row in report["kinds"] if row["kind"] == "duplicate")
    figures = trained("evaluate", "--only", "labels", "--json").json[0]["figures"]
    evaluated = next(each for each in figures if each["figure"] == "duplicate_precision")
    assert (row["right"], row["said"] - row["known"]) == (4, 4)
    assert (evaluated["value"], evaluated["cases"]) == (4 / row["known"], row["known"])
