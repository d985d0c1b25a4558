"""The worked steps in `docs/contributing.md`, each carried out in a copy of the source."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import requests

from connectors.git.repository import git
from connectors.sandbox.sample import commit_commands

ROOT = Path(__file__).parents[2]


@pytest.fixture
def follow(tmp_path, monkeypatch):
    """Makes the changes under one heading. Commands that are started afterwards run the changed copy."""
    copy = tmp_path / "source"
    for package in ("bot", "connectors", "migrations", "models"):
        shutil.copytree(ROOT / package, copy / package)
    monkeypatch.chdir(copy)

    def follow(heading):
        steps = (ROOT / "docs/contributing.md").read_text().split(f"### {heading}\n")[1].split("\n### ")[0]
        ((new_file, source),) = re.findall(r"(?s)```python\n# (\S+)\n(.*?)```", steps)
        ((registry, importing, place, entry),) = re.findall(r"```diff\n# (\S+)\n\+(.*\n) (.*\n)\+(.*\n)```", steps)
        before = (copy / registry).read_text()
        assert not (copy / new_file).exists() and place in before
        (copy / new_file).write_text(source)
        (copy / registry).write_text(before.replace("\nfrom ", f"\n{importing}from ", 1).replace(place, place + entry))

    return follow


def run(bot, *arguments):
    with bot.start(*arguments) as process:
        output = process.communicate()[0]
    assert process.returncode == 0, output
    return json.loads(output) if "--json" in arguments else output


def page(bot, path):
    with bot.start("serve") as server:
        try:
            return requests.get(f"{server.stdout.readline().split()[-1]}projects/app/{path}").text
        finally:
            server.kill()


def test_a_new_line_reaches_the_comment_the_json_the_page_the_scorecard_and_the_report(trained, follow):
    follow("A line")
    rules = [{"on": "regression", "above": 0.5, "tag": "bisect"}]
    tracker = {"user": trained.sandbox.account}
    trained.configure(tracker=tracker, apply=rules, repositories=[], extra="[service]\nport = 0")
    # Of the newest sample bugs, twelve say that it used to work, and people marked nine of those.
    for number in range(149, 161):
        bug = trained.sandbox.issues[str(number)]
        said = {"description": f"{bug.description}\n\nIt used to work.", "keywords": ("regression",) * (number > 151)}
        trained.sandbox.add(replace(bug, **said, updated=trained.sandbox.now()))
    filed = trained.sandbox.file("The ruler is gone", "It used to work.")

    run(trained, "poll")
    (comment,) = trained.sandbox.bot_comments(filed.id)
    assert "Possible regression: the report says" in comment and "added the tag bisect" in comment
    assert run(trained, "suggest", filed.key, "--json")["said"]["regression"] == ["regression"]
    assert "may be a regression" in page(trained, "issues")

    trained.sandbox.edit(filed.id, keywords=("regression",))
    run(trained, "sync")
    rows = run(trained, "scorecard", "--json")["scorecard"]
    assert [(row["made"], row["followed"]) for row in rows if row["kind"] == "regression"] == [(1, 1), (1, 1)]

    report = trained.folder / "report.html"
    summary = run(trained, "report", "--output", report, "--json")
    assert {"kind": "regression", "said": 13, "known": 13, "right": 10} in summary["kinds"]
    assert summary["figures"]["regression_precision"]["value"] == 10 / 13
    assert "A regression, which people then marked as one" in report.read_text()


def test_a_new_label_is_trained_said_and_measured_and_its_model_still_serves_without_it(trained, follow):
    follow("A label")
    for _ in range(6):  # so that the newest quarter holds the ten cases that it takes to prove a head
        trained.sandbox.edit(trained.sample.file_detailed().id, severity="critical", state="resolved")
    trained("sync")
    assert run(trained, "retrain", "--json")["summary"]["parts"]["escalation"]["outcome"] == "promoted"
    crash = trained.sample.file_detailed()  # in the sample, people raise every crash to critical
    trained("sync")
    record = run(trained, "suggest", crash.key, "--json")
    assert record["escalation"] > 0.8 and "escalation" in record["said"]["risks"]
    assert "Escalation risk:" in record["comment"]
    figures = run(trained, "evaluate", "--only", "labels", "--json")["figures"]
    assert next(row["value"] for row in figures if row["figure"] == "escalation_auc") > 0.95

    unchanged = trained.suggest(crash)
    assert "escalation" not in unchanged and unchanged["advice"] == record["advice"]
    trained("retrain")


def test_a_new_tracker_has_its_own_markup_and_its_own_way_to_name_a_bug_in_a_commit(install, follow):
    follow("A tracker")
    bot = install(bugs=5)  # each was fixed by a commit that says "Bug N", which this tracker's people never write
    bot.configure(tracker={"kind": "tickets"})
    fix = commit_commands(bot.sandbox.now(), "Mend T3", {"src/Fixed.java": "class Fixed {}"}, "refs/heads/main^0")
    git(bot.sample.repository, "fast-import", "--quiet", stdin="".join(fix))
    run(bot, "sync")
    assert run(bot, "retrain", "--json")["summary"]["fixes"] == 1
    first = bot.sample.file_detailed()
    twin = bot.sample.file_duplicate(first)
    run(bot, "poll")
    assert f"Possible duplicate: T{first.key}, " in bot.sandbox.bot_comments(twin.id)[0]
