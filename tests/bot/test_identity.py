"""The store knows whose rows it holds, follows renames, and forgets on request."""

import json
import sqlite3
from dataclasses import replace
from datetime import timedelta

import pytest

from bot.store import tables
from connectors.note import MARKER
from connectors.sandbox.sample import Sample
from connectors.sandbox.state import Sandbox
from tests.factories import issue


def another_tracker(install, bot, issues):
    """The same data folder, with `url` pointing at a tracker that has these issues."""
    return install(sample=Sample(Sandbox(bot.sandbox.dialect, "SAMPLE", issues), bot.sample.repository))


def status(bot):
    return bot("status", "--json").json[0]


def test_another_tracker_is_refused_until_the_project_is_forgotten(install, dialect):
    old = install(dialect, bugs=6)
    old("sync")
    new = another_tracker(install, old, [issue(number, "Unrelated") for number in range(1, 4)])
    (new.folder / "bugs.json").write_text(json.dumps({"id": 9, "summary": "x", "creation_time": "2020-01-01"}))
    for command in (["sync"], ["poll"], ["import", new.folder / "bugs.json"]):
        error = new(*command, succeeds=False).err
        assert error.startswith("error: trackers.main.url: ") and old.server.url[7:-1] in error
        assert "bot moved --project app" in error and "bot forget --project app --all" in error
    assert not new.server.requests
    assert "other issues under the ids" in new("moved", succeeds=False).err and status(new)["issues"] == 6
    new("forget", "--project", "app", "--all")
    new("sync")
    filed = new.sample.file_vague()
    new("poll")
    assert filed.id == "4" and new.sandbox.bot_comments("4") and status(new)["issues"] == 4


def test_a_tracker_that_moved_keeps_its_rows_once_the_admin_says_so(install, fresh):
    posted = fresh.sample.file_vague()
    fresh("poll")
    moved = another_tracker(install, fresh, fresh.sandbox.issues.values())
    filed = moved.sample.file_vague()
    moved("poll", succeeds=False)
    moved("moved")
    moved("poll")
    assert status(moved)["comments"] == {"posted": 2}
    assert [len(moved.sandbox.bot_comments(each.id)) for each in (posted, filed)] == [1, 1]


def test_another_tracker_at_the_same_address_is_refused(install, dialect):
    bot = install(dialect, bugs=6)
    bot("sync")
    bot.server.sandbox = Sandbox(dialect, "SAMPLE")
    bot.server.sandbox.file("Unrelated")
    assert "other issues under the ids" in bot("poll", succeeds=False).err
    assert bot.on_disk("Unrelated") == [] and status(bot)["issues"] == 6


def test_a_wrong_address_costs_nothing_while_the_store_is_empty(install):
    bot = install(bugs=2)
    bot.configure(tracker={"url": bot.server.url + "typo"})
    bot("sync", succeeds=False)
    bot.configure()
    assert bot("sync", "--json").json[0]["stored"] == 2


def test_an_imported_issue_of_another_tracker_does_not_block_a_new_bug_with_its_id(install):
    bot = install()
    bot("sync")
    (bot.folder / "bugs.json").write_text(json.dumps({"id": 1, "summary": "Foreign", "creation_time": "2020-01-01"}))
    bot("import", bot.folder / "bugs.json")
    filed = bot.sample.file_vague()
    bot("poll")
    assert filed.id == "1" and bot.sandbox.bot_comments("1")


def test_renaming_the_sections_strands_nothing(trained):
    posted = trained.sample.file_detailed()
    trained("poll")
    waiting = trained.sample.file_detailed()
    trained("sync")
    before = status(trained)
    renamed = (
        trained.config.read_text().replace("projects.app", "projects.studio").replace("trackers.main", "trackers.bz")
    )
    trained.config.write_text(renamed.replace('"main"', '"bz"'))
    assert status(trained) == before | {"project": "studio"} and before["comments"] == {"posted": 1, "waiting": 1}
    trained("poll")
    assert [len(trained.sandbox.bot_comments(each.id)) for each in (posted, waiting)] == [1, 1]
    assert trained("retrain", "--json").json[0]["summary"]["parts"]["encoder"]["outcome"].startswith("kept")


def test_a_new_project_may_take_the_name_that_another_had(install):
    bot = install(bugs=4)
    bot.sandbox.edit("4", project="OTHER")
    bot("sync")
    bot.configure(key="OTHER", extra='[projects.first]\ntracker = "main"\nkey = "SAMPLE"')
    assert [row["issues"] for row in bot("status", "--json").json] == [0, 3]
    assert [row["stored"] for row in bot("sync", "--json").json] == [1, 3]


def test_a_key_that_names_another_project_is_refused(install):
    bot = install(bugs=4)
    bot.sandbox.edit("4", project="OTHER")
    bot("sync")
    bot.configure(key="OTHER")
    assert "projects.app.key: data_dir holds the issues of SAMPLE, not OTHER" in bot("sync", succeeds=False).err
    assert len(bot.project().store.issues.all()) == 3


def test_a_renamed_bugzilla_product_fails_by_the_settings_name_and_goes_on_under_the_new_one(install, monkeypatch):
    from bot.service.scheduler import Service

    bot = install()
    for number in range(1, 21):
        bot.sandbox.add(issue(number))
    bot("sync")
    monkeypatch.setenv("TEST_TOKEN", bot.sandbox.token)
    service = Service(bot.workspace(), bot.config)
    service.poll_all()
    bot.sandbox.rename_project("Renamed")
    bot.sandbox.clock_offset = timedelta(days=1)
    filed = bot.sample.file_vague()
    service.poll_all()
    assert service.vitals.failures["poll"] == 1 and status(bot)["issues"] == 20
    assert "projects.app.key: this account sees no product named 'SAMPLE'" in bot("poll", succeeds=False).err
    bot.configure()
    bot("poll")
    assert bot.sandbox.bot_comments(filed.id) and (status(bot)["issues"], status(bot)["hidden"]) == (21, 0)


@pytest.mark.parametrize("dialect", ["jira-cloud", "jira-dc"])
def test_a_renamed_jira_key_keeps_comments_and_fix_links(install, dialect, monkeypatch):
    from bot.intake.poller import poll

    bot = install(dialect, bugs=12)
    bot("sync")
    monkeypatch.setenv("TEST_TOKEN", bot.sandbox.token)
    poll(running := bot.project())
    bot.sandbox.rename_project("FRESH")
    filed = bot.sample.file_vague()
    assert [(key, entry.state) for key, entry in poll(running).finished] == [("FRESH-13", "posted")]
    assert {issue.key for issue in running.store.issues.all()} == {f"FRESH-{number}" for number in range(1, 14)}
    assert bot("retrain", "--json").json[0]["summary"]["fixes"] == 12
    for data_dir in ("data", "begun-after-the-rename"):
        bot.configure(top={"data_dir": data_dir})
        bot("sync")
        assert bot("retrain", "--json").json[0]["summary"]["fixes"] == 12
    assert len(bot.sandbox.bot_comments(filed.id)) == 1


def test_a_renamed_component_is_stored_proposed_and_scored_under_its_new_name(trained):
    earlier = trained.sample.file_detailed()
    trained("poll")
    trained.sandbox.rename_component("Debugger", "Debugging")
    trained.sandbox.edit(earlier.id, components=("Debugging",))
    filed = trained.sample.file_detailed()
    trained("poll")
    assert "Component: Debugging rather than General" in trained.sandbox.bot_comments(filed.id)[0]
    record = trained.suggest(filed)
    assert record["advice"]["component"] == "Debugging" and "Debugger" not in record["component"]
    project = trained.project()
    assert not any("Debugger" in issue.components for issue in project.store.issues.all())
    assert [each.verdict for each in project.store.suggestions.all([earlier.id]) if each.kind == "component"] == [
        "followed"
    ]


def test_disabled_values_are_proposed_nowhere(trained):
    trained.sandbox.retired |= {"Debugger", "critical"}
    filed = trained.sample.file_detailed()
    trained("poll")
    (text,) = trained.sandbox.bot_comments(filed.id)
    assert "Priority: Highest" in text and "Component" not in text and "critical" not in text
    record = trained("suggest", filed.key, "--json").json[0]
    assert record["advice"] == {"priority": "high"} and "Debugger" not in record["component"]


def test_a_class_whose_usual_value_is_disabled_is_worded_in_the_next(trained):
    trained.sandbox.edit("1", severity="S1")
    trained.sandbox.retired.add("critical")
    assert "Severity: S1 rather than normal" in trained.suggest(trained.sample.file_detailed())["comment"]


@pytest.mark.parametrize("token_env", ["TEST_TOKEN", ""])
def test_a_person_who_quotes_the_bot_keeps_their_comment_and_their_changes(fresh, token_env):
    filed = fresh.sample.file_vague()
    fresh.sandbox.add(replace(filed, priority=""))
    fresh("poll")
    (said,) = fresh.sandbox.bot_comments(filed.id)
    for text in (f"> {said}\nNo.", said):
        fresh.sandbox.comment(filed.id, text, "lead@example.org")
    fresh.sandbox.edit(filed.id, "lead@example.org", priority="High")
    fresh.configure(post=False, tracker={"token_env": token_env, "user": ""} if not token_env else {})
    fresh("sync")
    stored = fresh.project().store.issues.get(filed.id)
    assert [(comment.author, MARKER in comment.text) for comment in stored.comments] == [("lead@example.org", True)] * 2
    assert stored.priority == "High" and len(stored.changes("priority")) == 1


def test_a_forgotten_issue_is_gone_everywhere_and_stays_out_until_that_is_undone(trained):
    secret = trained.sandbox.file("The zanzibar ledger leaks", "Call 555 0100 about the zanzibar ledger")
    twin = trained.sample.file_duplicate(replace(secret, summary="The ledger leaks"))
    trained.sandbox.edit(twin.id, description="Call about the ledger")
    trained("poll")
    trained("forget", secret.key)
    trained.sandbox.hidden.add(twin.id)
    trained("forget", twin.key)
    trained.sandbox.comment(secret.id, "Still on the tracker")
    trained("sync")
    assert trained.on_disk("zanzibar") == [] and trained.project().store.issues.get(secret.id) is None
    assert "has no stored issue 999" in trained("forget", "999", succeeds=False).err
    trained("forget", "--undo", secret.key)
    trained("sync")
    assert trained.project().store.issues.get(secret.id).summary == secret.summary


@pytest.mark.parametrize("still_configured", [True, False])
def test_a_forgotten_project_leaves_no_row_model_encoder_or_text(trained, still_configured):
    trained.sample.file_detailed()
    trained("poll")
    if not still_configured:
        trained.config.write_text(
            trained.config.read_text().replace("projects.app", "projects.b").replace("SAMPLE", "B")
        )
        assert "Not in the configuration: app" in trained("status").out
    assert "one of the two" in trained("forget", "--all", succeeds=False).err
    assert "161 issues" in trained("forget", "--project", "app", "--all").out
    with sqlite3.connect(trained.folder / "data/bot.db") as database:
        filled = [name for name in tables.metadata.tables if database.execute(f"SELECT * FROM {name}").fetchone()]
    assert filled == ["sources"] and not list((trained.folder / "data").glob("*/*"))
    assert trained.on_disk("I lose my changes") == trained.on_disk("cosmet") == []
