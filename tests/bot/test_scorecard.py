import time
from datetime import UTC, datetime

from bot.store.suggestions import Suggestion
from connectors.git.repository import git
from connectors.sandbox.sample import commit_commands


def totals(bot):
    rows = bot("scorecard", "--json").json[0]["scorecard"]
    assert {row["month"] for row in rows} == {f"{datetime.now(UTC):%Y-%m}", "all"}
    names = "followed", "overruled", "left", "undecided"
    return {row["kind"]: [row[name] for name in names] for row in rows if row["month"] == "all"}


def test_suggestions_are_counted_as_followed_overruled_left_or_undecided(trained):
    trained.configure(show_files=True)
    filed = [trained.sample.file_detailed() for _ in range(4)]
    trained("poll")
    trained.sandbox.edit(filed[0].id, components=("Debugger",), state="resolved", resolution="FIXED")
    trained.sandbox.edit(filed[1].id, components=("Editor",))
    trained.sandbox.edit(filed[2].id, state="resolved", resolution="DUPLICATE", duplicate_of=(filed[0].key,))
    fix = {"src/debugger/BreakpointController.java": "class Fixed {}"}
    stream = commit_commands(trained.sandbox.now(), f"Bug {filed[0].key}", fix, "refs/heads/main^0")
    git(trained.sample.repository, "fast-import", "--quiet", stdin="".join(stream))
    trained("sync")
    trained("retrain")
    found = totals(trained)
    assert (found["component"], found["severity"], found["files"]) == ([1, 1, 1, 1], [0, 0, 2, 2], [1, 0, 0, 3])
    assert found["duplicate"][:2] == [1, 0] and "0.333" in trained("scorecard").out


def test_a_kind_that_people_reject_goes_quiet_and_comes_back_when_it_would_have_been_right(trained):
    def record(first, count, outcome):
        for id in map(str, range(first, first + count)):
            store.record(id, [Suggestion(id, "component", ("Editor",), time.time(), True, False, outcome)])

    store = trained.project().store.suggestions
    record(1, 19, "overruled")
    assert trained("status", "--json").json[0]["quiet"] == {}
    record(20, 1, "left")
    assert "Quiet: component: people followed 0 of its last 20" in trained("status").out
    filed = trained.sample.file_detailed()
    trained("poll")
    (text,) = trained.sandbox.bot_comments(filed.id)
    assert "Severity:" in text and "Component:" not in text and "component" not in trained.suggest(filed)["advice"]
    assert [each.shown for each in store.all([filed.id]) if each.kind == "component"] == [False]
    record(21, 31, "followed")
    assert "component" in trained.suggest(filed)["advice"]


def test_a_threshold_makes_a_kind_quieter(trained):
    trained.configure(thresholds={"component": 1})
    assert set(trained.suggest(trained.sample.file_detailed())["advice"]) == {"severity", "priority"}
