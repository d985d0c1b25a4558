"""`bot init`, `bot doctor`, and the mappings that they write and check."""

import os
import pty
import subprocess
import sys
import tomllib
from dataclasses import replace

import pytest

from bot.mapping import propose_classes
from connectors.sandbox.state import Reply
from models.labels.scales import PRIORITY, SEVERITY


def init(bot, *options, **keywords):
    bot.config.unlink(missing_ok=True)
    return bot("init", f"{bot.server.url}browse/SAMPLE-1", *options, **keywords)


def verdicts(bot, succeeds=True):
    return {row["check"]: (row["verdict"], row["detail"]) for row in bot("doctor", "--json", succeeds=succeeds).json}


def test_init_without_an_account_only_reads_and_writes_a_config_that_syncs(install, dialect):
    bot = install(dialect, bugs=12)
    bot.sandbox.edit("1", priority='2 - "High"\n[x]')
    found = {"bugzilla": "Bugzilla 5.2", "jira-cloud": "Jira Cloud", "jira-dc": "Jira Data Center"}[dialect]
    assert f"Found {found} at {bot.server.url}\n" in init(bot, "--repository", bot.folder / "code").out
    written = tomllib.loads(bot.config.read_text())
    project = written["projects"]["sample"]
    assert (project["post"], project["show_files"], project["priorities"]) == (
        False,
        False,
        {'2 - "High"\n[x]': "high"},
    )
    assert written["trackers"]["main"].get("severity_field") == (None if dialect == "bugzilla" else "customfield_10100")
    assert bot("sync", "--json").json[0]["stored"] == 12
    assert all(r.method == "GET" and bot.sandbox.token not in str(r) for r in bot.server.requests)


def test_init_asks_in_a_terminal_and_asks_again_after_a_useless_answer(install):
    bot = install("jira-cloud")
    bot.config.unlink()
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"TEST_TOKEN\nyes\n{bot.sandbox.account}\nsampel\nsample\ncode\ny\ny\n".encode())
    command = [sys.executable, "-m", "bot", "init", bot.server.url]
    subprocess.run(command, stdin=terminal, cwd=bot.folder, env=os.environ | bot.environment, check=True)
    assert bot.project("sample").config.show_files and bot.sandbox.token not in bot.config.read_text()
    assert bot.project("sample").config.quote_summaries
    assert verdicts(bot)["identity"] == ("ok", f"signed in as {bot.sandbox.account}")


def test_init_names_the_option_at_fault_and_overwrites_nothing(install):
    bot = install("jira-cloud")
    assert "already exists" in bot("init", bot.server.url, succeeds=False).err
    assert "did you mean SAMPLE?" in init(bot, "--project", "sampel", succeeds=False).err
    assert "--user: Jira Cloud needs" in init(bot, "--token-env", "TEST_TOKEN", succeeds=False).err
    assert "not the token itself" in init(bot, "--token-env", bot.sandbox.token, "--user", "a", succeeds=False).err
    assert "--repository: " in init(bot, "--repository", bot.folder / "missing", succeeds=False).err
    bot.server.intercept = lambda *_: Reply("<html>")
    assert "neither Bugzilla's nor Jira's" in init(bot, succeeds=False).err
    assert not bot.config.exists()


def test_classes_are_proposed_by_a_word_or_by_place_and_otherwise_left_open():
    values = ["Showstopper", "2 - Major", "Annoying", "minor", "Cosmetic"]
    expected = {"Showstopper": "severe", "2 - Major": "severe", "Annoying": None, "Cosmetic": "minor"}
    assert propose_classes(SEVERITY, values, ordered=True) == expected
    assert list(propose_classes(PRIORITY, ["Hoch", "Mittel", "Tief"], True).values()) == ["high", "medium", "low"]
    assert propose_classes(PRIORITY, ["Hoch", "Mittel", "Tief"], False) == dict.fromkeys(["Hoch", "Mittel", "Tief"])


def test_doctor_passes_a_working_project(trained):
    found = verdicts(trained)
    assert list(found) == ["identity", "permission", "mappings", "repository", "links", "model", "disk"]
    assert {verdict for verdict, _ in found.values()} == {"ok"}
    assert found["links"][1] == "160 of 160 fixed bugs (100%) link to a commit"


@pytest.mark.parametrize(
    ("change", "check", "words"),
    [
        ({"tracker": {"token_env": "UNSET"}}, "identity", "trackers.main.token_env"),
        ({"tracker": {"token_env": ""}}, "permission", "commenting needs an account"),
        ({"priorities": {"Medum": "high"}}, "mappings", "(did you mean Medium?)"),
        ({"issue_types": ["Bugg"]}, "mappings", "(did you mean Bug?)"),
        ({"jql": "nonsense("}, "mappings", "projects.app.jql"),
        ({"repositories": ["missing"]}, "repository", "Correct the path"),
        ({"exclude_paths": ["*"]}, "repository", "no source files"),
    ],
)
def test_doctor_says_how_to_fix_a_failure(install, change, check, words):
    bot = install("jira-dc", bugs=5)
    bot.configure(**change)
    verdict, detail = verdicts(bot, succeeds=False)[check]
    assert verdict == "failure" and words in detail


def test_doctor_sees_a_missing_right_a_lost_encoder_and_a_full_disk(trained, install, monkeypatch):
    trained.configure(tracker={"user": trained.sandbox.account}, apply=[{"on": "priority", "above": 0.9}])
    trained.sandbox.denied.add("edit")
    next((trained.folder / "data/encoders").glob("*/adapter.safetensors")).unlink()
    monkeypatch.setattr("bot.admin.doctor.LEAST_FREE", 10**18)
    failed = [name for name, (verdict, _) in verdicts(trained, succeeds=False).items() if verdict == "failure"]
    assert failed == ["permission", "model", "disk"]


def test_an_unmapped_value_is_reported_with_the_nearest(install):
    bot = install(bugs=3)
    bot.sandbox.edit("1", severity="Critcal")
    bot("sync")
    line = 'the severity "Critcal" has no class (did you mean critical?)'
    assert line in verdicts(bot)["mappings"][1] and line in bot("retrain").out


def test_a_projects_own_types_and_resolutions_can_be_named(install):
    bot = install("jira-dc", bugs=6)
    for issue in list(bot.sandbox.issues.values()):
        bot.sandbox.add(replace(issue, kind="Fehler" if int(issue.id) > 2 else "Aufgabe", resolution="Behoben"))
    bot("sync")
    assert "set `fixed_resolutions` from Behoben" in verdicts(bot)["mappings"][1]
    bot.configure(issue_types=["fehler"], fixed_resolutions=["Behoben"])
    assert verdicts(bot)["links"][1].startswith("4 of 4 fixed bugs")
    bug, task = (bot.sandbox.file("Nothing works", kind=kind) for kind in ("Fehler", "Aufgabe"))
    assert [(row["issue"], row["state"]) for row in bot("poll", "--json").json] == [
        (bug.key, "posted"),
        (task.key, "skipped"),
    ]


def test_doctor_says_when_no_type_is_taken_for_a_bug(install):
    bot = install("jira-dc", bugs=3)
    for issue in list(bot.sandbox.issues.values()):
        bot.sandbox.add(replace(issue, kind="Gremlin"))
    bot("sync")
    assert "set `issue_types` from" in verdicts(bot)["mappings"][1]
    bot.configure(issue_types=["Gremlin"])
    assert "issue_types" not in verdicts(bot)["mappings"][1]


def test_a_filter_limits_what_is_stored_and_commented_on_and_can_be_changed(install, dialect):
    bot = install(dialect, bugs=20)
    wanted = {id for id, issue in bot.sandbox.issues.items() if issue.components == ("Editor",)}
    bot("sync")
    bot.configure(components=["Editor"])
    bot("sync")
    assert bot.project().store.issues.ids() == wanted != set()
    inside, outside, leaves = (bot.sandbox.file("Help", components=(name,)) for name in ("Editor", "Network", "Editor"))
    bot("sync")
    bot.sandbox.edit(leaves.id, components=("Network",))
    assert [row["issue"] for row in bot("poll", "--json").json if row["state"] == "posted"] == [inside.key]
    bot.configure()
    assert bot("sync", "--json").json[0]["stored"] == 23 and not bot.sandbox.bot_comments(outside.id)


def test_a_jql_filter_is_checked_again_before_posting(install):
    bot = install("jira-cloud")
    bot.configure(jql="labels = public ORDER BY key")
    bot("sync")
    stays, leaves = (bot.sandbox.file("Help", keywords=("public",)) for _ in range(2))
    bot.sandbox.file("Help")
    bot("sync")
    bot.sandbox.edit(leaves.id, keywords=())
    bot("poll")
    assert [id for id in bot.sandbox.issues if bot.sandbox.bot_comments(id)] == [stays.id]
    assert bot.project().store.issues.ids() == {stays.id}


def test_the_comment_follows_its_template_and_visibility(install, dialect):
    bot = install(dialect)
    audience = "private" if dialect == "bugzilla" else "role:Developers"
    bot.configure(comment_template="Hello *there*\n$findings\n\n\n$code\n\nAsk the leads.", visibility=audience)
    bot("sync")
    filed = bot.sample.file_vague()
    for _ in range(2):
        bot("poll")
    (comment,) = bot.sandbox.issues[filed.id].comments
    assert comment.private and comment.text.startswith("Hello *there*\n\nThis report may")
    assert comment.text.endswith("\n\nAsk the leads.\n\n(triage-bot:v1)")


def test_the_shell_completes_commands_and_projects(install):
    bot = install()

    def complete(*words):
        asked = {"_BOT_COMPLETE": "complete_bash", "COMP_WORDS": " ".join(words), "COMP_CWORD": str(len(words) - 1)}
        command = [sys.executable, "-m", "bot"]
        return subprocess.check_output(command, env=os.environ | asked, cwd=bot.folder, text=True).split()

    assert complete("bot", "re") == ["retrain", "report"]
    assert complete("bot", "status", "--project", "a") == ["app"]


def test_the_sandbox_command_serves_an_export_and_files_its_newest_bugs_afresh(install):
    bot = install()
    line = '{{"id": {0}, "summary": "Help", "product": "P", "creation_time": "2020-01-0{0}T00:00:00Z"}}\n'
    (bot.folder / "bugs.jsonl").write_text("".join(map(line.format, range(1, 4))))
    with bot.start("sandbox", bot.folder / "bugs.jsonl", "--dialect", "bugzilla", "--port", 0, "--new", 1) as sandbox:
        try:
            bot.configure(key="P", tracker={"url": sandbox.stdout.readline().split()[-1]})
            assert bot("sync", "--json").json[0]["stored"] == 2
            bot("poll")
            assert next(line for line in sandbox.stdout if line.startswith("Filed")) == "Filed 3: Help\n"
            assert [row["state"] for row in bot("poll", "--json").json] == ["posted"]
            assert next(line for line in sandbox.stdout if line.strip()) == "Comment on 3:\n"
        finally:
            sandbox.kill()


def test_bugzilla_names_may_be_in_any_case_and_a_misspelt_component_purges_nothing(install):
    bot = install(bugs=20)
    bot.configure(key="sample", components=["EDITOR"])
    stored = bot("sync", "--json").json[0]["stored"]
    bot.configure(components=["Edtor"])
    assert (
        "projects.app.components: there is no component Edtor (did you mean Editor?)" in bot("sync", succeeds=False).err
    )
    assert bot.project().store.issues.count() == stored > 0


def test_init_on_bugzilla_asks_for_no_address_and_asks_again_for_an_empty_project(install):
    bot = install(bugs=2)
    bot.sandbox.edit("2", project="OTHER")
    bot.config.unlink()
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"\nsample\n\n")
    command = [sys.executable, "-m", "bot", "init", bot.server.url, "--token-env", "TEST_TOKEN"]
    asked = subprocess.check_output(
        command, stdin=terminal, cwd=bot.folder, env=os.environ | bot.environment, text=True
    )
    assert asked.count("Project: ") == 2 and "mail" not in asked and "quote" not in asked
    assert bot("sync", "--json").json[0]["stored"] == 1


def test_init_takes_a_project_without_issues_and_refuses_a_user_that_is_not_the_keys(install):
    bot = install()
    assert (
        "--user: the API key does not belong"
        in init(bot, "--token-env", "TEST_TOKEN", "--user", "x", succeeds=False).err
    )
    assert "give --token-env too" in init(bot, "--user", "x", succeeds=False).err
    init(bot, "--token-env", "TEST_TOKEN")
    assert not bot.project("sample").config.quote_summaries


def test_a_head_without_examples_says_why_there_are_none(install):
    bot = install(bugs=12)
    for issue in list(bot.sandbox.issues.values()):
        bot.sandbox.add(replace(issue, priority=""))
    bot("sync")
    outcome = bot("retrain", "--json").json[0]["summary"]["parts"]["priority"]["outcome"]
    assert outcome.endswith(
        "0 issues have a known outcome, and it takes 40; of the other bugs, 12 have no priority set"
    )
