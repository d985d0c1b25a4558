import gzip
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from bot.config import Config, ProjectConfig, ServiceConfig, TrackerConfig, load_config
from connectors.git.repository import git
from connectors.sandbox.sample import commit_commands
from models.settings import EncoderSettings

EXAMPLE = Path(__file__).parents[2] / "config.example.toml"
BUG = {"id": 7, "summary": "Crash", "creation_time": "2020-01-01T00:00:00Z"}


def modules_loaded_by(*arguments, environment=None):
    script = "import sys, atexit; atexit.register(lambda: print(*sys.modules)); from bot.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", script, *map(str, arguments)],
        capture_output=True,
        text=True,
        env=environment,
        check=True,
    )
    return set(done.stdout.split())


def test_a_command_that_has_loaded_the_training_libraries_exits_without_a_word():
    script = "import peft; from bot.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", script, "--help"], capture_output=True, text=True, check=True)
    assert done.stderr == ""


def test_help_status_and_an_idle_poll_load_no_model_library(trained):
    heavy = {"torch", "numpy", "sklearn"}
    assert not modules_loaded_by("--help") & (heavy | {"sqlalchemy"})
    assert not modules_loaded_by("--config", trained.config, "status") & heavy
    trained.server.requests.clear()
    assert not modules_loaded_by("--config", trained.config, "poll", environment=trained.environment) & heavy
    assert len(trained.server.requests) <= 5


def test_the_example_loads_and_shows_every_setting_at_its_default(tmp_path):
    (tmp_path / "all.toml").write_text(text := re.sub(r"(?m)^# (\w+ = )", r"\1", EXAMPLE.read_text()))
    (tmp_path / "plain.toml").write_text(EXAMPLE.read_text())
    assert load_config(tmp_path / "all.toml").model_dump() == load_config(tmp_path / "plain.toml").model_dump()
    names = {
        name
        for section in (Config, ProjectConfig, ServiceConfig, TrackerConfig, EncoderSettings)
        for name in section.model_fields
    }
    assert names == set(re.findall(r"(?m)^\[?(\w+)(?: = |[.\]])", text))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"setle_minutes": 1}, "projects.app.setle_minutes: no such setting (did you mean settle_minutes?)"),
        ({"settle_minutes": "soon"}, "projects.app.settle_minutes: Input should be a valid number"),
        ({"commit_patterns": ["bug"]}, "projects.app.commit_patterns.0: needs a (group)"),
        ({"key": "TYPO"}, "projects.app.key: this account sees no"),
        ({"tracker": {"kind": "github"}}, "trackers.main.kind: Input should be 'bugzilla' or 'jira'"),
        ({"tracker": {"url": "example.org"}}, "trackers.main.url: must be an address"),
        ({"tracker": {"url": "https://me:s3cret@example.org"}}, "trackers.main.url: must hold no credentials"),
        (
            {"tracker": {"token_env": "s3cret-token!"}},
            "trackers.main.token_env: must be the name of an environment variable",
        ),
        (
            {"tracker": {"token_env": "UNSET_VARIABLE"}},
            "trackers.main.token_env: the environment variable that it names is not set",
        ),
        ({"tracker": {"token_env": "WRONG"}}, "trackers.main.token_env: "),
        ({"tracker": {"token_env": ""}}, "trackers.main.token_env: posting needs a token"),
        ({"severities": {"S0": "sever"}}, "(did you mean severe?)"),
        ({"thresholds": {"componnet": 0.9}}, "projects.app.thresholds.componnet: Input should be 'component'"),
        ({"comment_template": "$finding\n$code"}, "$finding is not a placeholder (did you mean $findings?)"),
        ({"visibility": "Developers"}, "projects.app.visibility: on "),
        ({"apply": [{"on": "warning", "above": 0.9}]}, "projects.app.apply.0: a rule on warning needs a tag"),
        ({"apply": [{"on": "priority", "abov": 0.9}]}, "(did you mean above?)"),
        ({"extra": "post = = true"}, "is not valid TOML"),
    ],
)
def test_a_bad_setting_gives_one_line_that_names_it(install, dialect, monkeypatch, change, message):
    monkeypatch.setenv("WRONG", "s3cret")
    bot = install(dialect)
    bot.configure(**change)
    error = bot("poll", succeeds=False).err
    assert message in error and "\n" not in error and "s3cret" not in error


@pytest.mark.parametrize("command", ["sync", "run"])
def test_an_unreachable_tracker_gives_one_line_and_no_traceback(install, dialect, command):
    bot = install(dialect)
    bot.server.intercept = lambda *_: None
    process = bot.start(command)
    assert process.communicate()[0] == "error: trackers.main.url: the tracker cannot be reached\n"
    assert process.returncode == 1


def test_mistakes_on_the_command_line_say_what_to_do(install):
    bot = install(bugs=1)
    assert "run `bot sync` or `bot import` first" in bot("retrain", succeeds=False).err
    assert "did you mean app?" in bot("sync", "--project", "apps", succeeds=False).err
    assert "no stored issue 99" in bot("suggest", "99", succeeds=False).err
    assert "2026-03-31" in bot("suggest", "--since", "yesterday", succeeds=False).err
    bot("sync")
    bot.configure(repositories=["missing"])
    assert "projects.app.repositories: " in bot("retrain", succeeds=False).err


def test_import_keeps_good_lines_names_bad_ones_and_contacts_no_tracker(install):
    bot = install()
    lines = [
        json.dumps(BUG | {"summary": "Half an emoji \ud83d"}),
        "",
        "not json",
        '{"id": 8}',
        json.dumps(BUG | {"id": 9, "groups": ["x"]}),
    ]
    (bot.folder / "bugs.jsonl.gz").write_bytes(gzip.compress("\r\n".join(lines).encode("utf-8-sig")))
    result = bot("import", "--project", "app", bot.folder / "bugs.jsonl.gz", "--json")
    assert result.json == [{"imported": 1, "restricted": 1, "unreadable": 2}]
    assert "line 3: it is not a JSON object" in result.err and "line 4: it has no 'creation_time' field" in result.err
    assert bot.project().store.issues.get("7").summary == "Half an emoji \ufffd"
    assert not bot.server.requests


def test_a_thinner_export_does_not_replace_a_richer_one(install):
    bot = install()
    rich = BUG | {"history": [], "comments": [{"count": 0, "text": "Details"}]}
    for record in (rich, BUG):
        (bot.folder / "bugs.jsonl").write_text(json.dumps(record))
        assert bot("import", bot.folder / "bugs.jsonl", "--json").json == [{"imported": 1}]
    assert bot.project().store.issues.get("7").description == "Details"


def test_real_exports_in_json_lines_import_whole(install, shared):
    bot = install()
    bot.configure(key="Core")
    (counts,) = bot("import", shared / "exports/bugzilla-mozilla-rest.jsonl.gz", "--json").json
    assert (counts["imported"], sum(counts["other_products"].values())) == (33, 25)
    bot.configure(key="ZOOKEEPER", top={"data_dir": "other"})
    assert bot("import", shared / "corpora/zookeeper.issues.jsonl.gz", "--json").json == [{"imported": 1827}]


def test_a_repository_url_is_mirrored_kept_fresh_and_may_go_away(install):
    bot = install()
    bot.configure(repositories=[bot.sample.repository.as_uri()], show_files=True)
    bot("sync")
    stream = commit_commands(
        bot.sandbox.now(), "Add", {"LanternWick.go": "func trimLanternWick() {}"}, "refs/heads/main^0"
    )
    git(bot.sample.repository, "fast-import", "--quiet", stdin="".join(stream))
    for _ in range(2):
        filed = bot.sandbox.file("trimLanternWick burns the lantern wick")
        bot("poll")
        assert "LanternWick.go" in bot.sandbox.bot_comments(filed.id)[0]
        shutil.rmtree(bot.sample.repository, ignore_errors=True)
