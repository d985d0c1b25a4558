import os
import subprocess
import sys
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest

from connectors.git.repository import git
from connectors.sandbox.sample import commit_commands
from connectors.sandbox.state import edited

WARNING = "This report may not be enough to find the problem"


def test_sync_retrain_and_poll_twice_leave_one_comment_on_each_new_bug(install, dialect):
    bot = install(dialect, bugs=160)
    bot("sync")
    bot("retrain")
    detailed, vague = bot.sample.file_detailed(), bot.sample.file_vague()
    bot("poll")
    bot("poll")
    (advice,), (warning,) = bot.sandbox.bot_comments(detailed.id), bot.sandbox.bot_comments(vague.id)
    assert "Component: Debugger rather than General" in advice and "Priority: Highest rather than Medium" in advice
    assert ("Severity: critical rather than normal" in advice) == (dialect == "bugzilla")
    assert WARNING in warning and "steps to reproduce" in warning and WARNING not in advice
    assert "BreakpointController" not in advice  # file names stay out until the project allows them
    assert sum(len(bot.sandbox.bot_comments(id)) for id in bot.sandbox.issues) == 2


def test_triage_is_the_same_whether_or_not_later_issues_edits_and_commits_exist(trained):
    bot, sandbox = trained, trained.sandbox
    bot.configure(show_files=True)
    issue = bot.sample.file_detailed()
    before = bot.suggest(issue)
    assert before["files"] and before["duplicates"] and before["advice"] and before["query_quality"]

    sandbox.clock_offset = timedelta(hours=1)
    for _ in range(5):
        twin = bot.sample.file_duplicate(issue)
        sandbox.edit(twin.id, state="resolved", resolution="DUPLICATE", duplicate_of=(issue.key,))
    sandbox.edit(
        issue.id,
        summary="Proxy typo",
        components=("Network",),
        severity="trivial",
        state="resolved",
        resolution="FIXED",
    )
    sandbox.comment(issue.id, "It is in ProxyController", "triager@example.org")
    for earlier in [found["issue"] for found in before["duplicates"]]:
        sandbox.edit(earlier, summary="Rewritten", components=("Printing",), state="open", resolution="")
        sandbox.comment(earlier, "A later remark", "someone@example.org")
    files = {
        "src/debugger/BreakpointController.java": "class Gone {}",
        "src/ToggleBreakpointCrash.java": issue.description,
    }
    message = f"Bug {issue.key}, bug {before['duplicates'][0]['issue']}: {issue.summary}"
    stream = commit_commands(sandbox.now(), message, files, parent="refs/heads/main^0")
    git(bot.sample.repository, "fast-import", "--quiet", stdin="".join(stream))
    for file in (bot.folder / "data").glob("cache.db*"):
        file.unlink()
    assert bot.suggest(issue) == before
    assert bot("suggest", "--since", sandbox.issues["150"].created.isoformat(), "--json").json[11] == before


def test_training_as_of_a_moment_ignores_what_came_after(trained):
    moment = trained.sandbox.issues["120"].created.isoformat()
    first = trained("retrain", "--as-of", moment, "--json").json[0]
    for number in range(1, 161):
        trained.sandbox.edit(str(number), who=str(number), components=("Elsewhere",), state="open", resolution="")
    trained("sync")
    second = trained("retrain", "--as-of", moment, "--json").json[0]
    assert (first["summary"]["issues"], first["summary"]["fixes"]) == (119, 119)
    models = trained.folder / "data/models/app"
    assert (models / f"{first['version']}.json").read_bytes() == (models / f"{second['version']}.json").read_bytes()


def test_suggest_has_the_documented_shape(trained):
    trained.configure(show_files=True, extra='file_urls = { code = "https://example.org/{commit}/{path}" }')
    record = trained.suggest(trained.sample.file_detailed())
    keys = "issue component severity priority owners reopen reassign duplicates query_quality incomplete files"
    assert list(record) == [*keys.split(), "functions", "not_a_bug", "advice", "said", "comment"]
    assert set(record["severity"]) == {"severe", "normal", "minor"} and sum(
        record["priority"].values()
    ) == pytest.approx(1, abs=1e-3)
    assert record["advice"] == {"component": "Debugger", "severity": "severe", "priority": "high"}
    assert (len(record["duplicates"]), len(record["files"])) == (10, 20)
    path, head = (
        "src/debugger/BreakpointController.java",
        git(trained.sample.repository, "rev-parse", "HEAD").decode().strip(),
    )
    assert record["files"][0]["path"] == path
    assert (record["functions"][0]["name"], record["functions"][0]["lines"]) == ("toggleBreakpoint", [10, 10])
    link = f"<https://example.org/{head}/{path}#L10>"
    assert f"  {path} {link}, toggleBreakpoint at line 10 (in the stack trace)" in record["comment"]
    assert not trained.sandbox.bot_comments(record["issue"])


def test_a_draft_is_triaged_with_no_tracker(trained):
    like = next(
        bug for bug in trained.sandbox.issues.values() if "spooler" in bug.summary and len(bug.changes("state")) > 1
    )
    trained.server.requests.clear()
    trained.configure(show_files=True)
    (trained.folder / "draft.txt").write_text(f"{like.summary}\n{like.description}")
    text = trained("suggest", "--text", trained.folder / "draft.txt").out
    assert "SpoolerController.java" in text and "AUC" in text and "Reopen risk:" in text
    assert not trained.server.requests


def test_with_no_history_or_code_a_near_verbatim_duplicate_is_still_flagged(install):
    bot = install()
    bot.configure(repositories=[])
    bot("sync")
    first = bot.sample.file_detailed()
    other, twin = (
        bot.sandbox.file("The ruler is blue", "It should be grey, as the margin is."),
        bot.sample.file_duplicate(first),
    )
    bot("poll")
    assert f"Possible duplicate: bug {first.key}, {first.summary} (open)" in bot.sandbox.bot_comments(twin.id)[0]
    assert bot.sandbox.bot_comments(first.id) == bot.sandbox.bot_comments(other.id) == []


@pytest.mark.parametrize(
    ("bugs", "lacks", "part", "reason"),
    [
        (20, "", "severity", "20 issues have a known outcome, and it takes 40"),
        (60, "repository", "files", "the project has no repository"),
        (60, "links", "files", "0 fixed bugs link to a commit"),
        (60, "classes", "severity", "nearly every issue has the same value (normal)"),
    ],
)
def test_a_thin_project_trains_what_it_can_and_says_why_not_the_rest(install, bugs, lacks, part, reason):
    bot = install(bugs=bugs)
    bot.configure(repositories=[] if lacks == "repository" else ["code"])
    for id, issue in list(bot.sandbox.issues.items()):
        if lacks == "links":
            bot.sandbox.add(replace(bot.sandbox.issues.pop(id), id=f"9{id:0>3}", key=f"9{id:0>3}"))
        if lacks == "classes":
            bot.sandbox.add(edited(issue, issue.updated, "someone", severity="normal"))
    bot("sync")
    assert reason in " ".join(bot("retrain").out.split())
    parts = bot("status", "--json").json[0]["model"]["summary"]["parts"]
    assert reason in parts[part]["outcome"]
    assert ("whole reports" in parts["encoder"]["outcome"]) == (lacks in ("repository", "links"))
    record = bot.suggest(bot.sample.file_detailed())
    assert (record["severity"] is None, record["component"] is None) == (part == "severity", bugs == 20)
    assert bool(record["files"]) == (lacks != "repository")


def test_the_wheel_runs_the_demo_with_the_real_roberta_outside_the_checkout(tmp_path):
    def python(*arguments, **options):
        done = subprocess.run(
            [sys.executable, *map(str, arguments)], capture_output=True, text=True, cwd=tmp_path, **options
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    python("-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, Path(__file__).parents[2])
    python("-m", "zipfile", "-e", next(tmp_path.glob("*.whl")), "site")
    installed = {"env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}}
    assert python("-c", "import migrations; print(migrations.__file__)", **installed).startswith(str(tmp_path))
    intro, detailed, vague, duplicate = python("-m", "bot", "demo", **installed).split("\n=== ")
    assert "sample data" in intro and "tuned on key sentences" in intro
    assert "Component: Debugger" in detailed
    assert "BreakpointController.java, toggleBreakpoint at line 10 (in the stack trace)" in detailed
    assert WARNING in vague and "Possible duplicate: bug 161" in duplicate
