"""The store and the outbox, on SQLite and on a real PostgreSQL server."""

import glob
import json
import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from bot.store import tables
from bot.store.outbox import State
from connectors.issue import Change
from tests.factories import day, issue, needs


@pytest.fixture(scope="session")
def postgres():
    needs("psycopg")
    found = glob.glob("/usr/lib/postgresql/*/bin/initdb")  # noqa: PTH207
    if not found and not os.environ.get("CI"):
        pytest.skip("PostgreSQL is not installed")
    programs, user = Path(found[-1]).parent, "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        shutil.chown(folder, user or os.geteuid())
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()

        def run(program, *arguments):
            subprocess.run(
                [programs / program, *arguments], user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL
            )

        def new_database():
            run("createdb", "-h", "127.0.0.1", "-p", str(port), "-U", "bot", name := f"test_{uuid.uuid4().hex}")
            return f"postgresql://bot@127.0.0.1:{port}/{name}"

        run("initdb", "-D", "db", "-U", "bot", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        run("pg_ctl", "-D", "db", "-l", "log", "-o", f"-F -h 127.0.0.1 -p {port} -k {folder}", "-w", "start")
        yield new_database
        run("pg_ctl", "-D", "db", "-m", "immediate", "stop")


@pytest.fixture(params=["sqlite", "postgresql"])
def bot(request, install):
    installed = install(bugs=3)
    installed.configure(
        top={"database_url": request.getfixturevalue("postgres")() if request.param == "postgresql" else ""}
    )
    assert installed.workspace().engine.dialect.name == request.param
    return installed


def test_the_migrations_build_the_schema_that_the_store_uses(bot):
    with bot.workspace().engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


def test_an_issue_comes_back_as_it_went_in_and_an_older_copy_changes_nothing(bot):
    store = bot.project().store.issues
    original = issue(
        1, "NUL \0, quote ', \U0001f41b", updated=day(5), history=(Change(day(5), "a", "priority", "", "High"),)
    )
    store.save([original])
    store.save([replace(original, summary="Stale", updated=day(4))])
    assert bot.project().store.issues.all() == [original]
    store.save([replace(original, summary="Newer")])
    assert [found.summary for found in store.all()] == ["Newer"]
    store.purge(original.id)
    assert store.all() == []


def test_of_many_that_claim_a_comment_exactly_one_gets_it(bot):
    outboxes = [bot.project().store.outbox for _ in range(8)]
    for outbox in outboxes:
        outbox.queue([issue(1)])
    (entry,) = outboxes[0].entries(State.WAITING)
    with ThreadPoolExecutor(8) as pool:
        claims = list(pool.map(lambda outbox: outbox.advance(entry, state=State.SENDING, sent=1.0), outboxes))
    assert sum(map(bool, claims)) == 1
    outboxes[0].queue([issue(1)])
    assert outboxes[0].counts() == {"sending": 1}


def test_the_whole_loop_runs(bot):
    bot("sync")
    for command in ("retrain", "retrain", "rollback"):
        bot(command)
    filed = bot.sample.file_vague()
    bot("poll")
    bot("poll")
    status = bot("status", "--json").json[0]
    assert len(bot.sandbox.bot_comments(filed.id)) == 1
    assert (status["issues"], status["linked"], status["comments"], status["model"]["version"]) == (
        4,
        3,
        {"posted": 1},
        1,
    )


def test_a_database_from_a_newer_release_is_refused_untouched(bot):
    engine = bot.workspace().engine
    with engine.begin() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    assert "newer release" in bot("sync", succeeds=False).err
    with engine.connect() as connection:
        assert connection.execute(
            text("SELECT version_num, (SELECT count(*) FROM cursors) FROM alembic_version")
        ).one() == ("9999", 0)


def test_a_backup_holds_the_issues_and_models(bot):
    bot("sync")
    bot("retrain")
    bot("backup", target := bot.folder / "copy")
    (database,) = (file for file in target.iterdir() if file.is_file())
    assert bot.sandbox.issues["1"].summary.encode() in database.read_bytes() and (target / "models/app/1.json").exists()
    assert "already exists" in bot("backup", target, succeeds=False).err


def test_a_restored_backup_triages_as_before(trained):
    filed = trained.sample.file_detailed()
    before = trained.suggest(filed)
    trained("backup", trained.folder / "copy")
    shutil.rmtree(trained.folder / "data")
    (trained.folder / "copy").rename(trained.folder / "data")
    assert trained("suggest", filed.key, "--json").json == [before]


def test_a_database_that_is_down_gives_one_line_without_its_password(install, postgres):
    bot = install()
    bot.configure(top={"database_url": postgres().replace("bot@", "bot:s3cret@") + "_absent"})
    error = bot("status", succeeds=False).err
    assert "database_url" in error and "s3cret" not in error and "\n" not in error


def test_a_huge_atlassian_document_or_earlier_description_is_stored_cut_to_the_limit(bot):
    paragraph = {"type": "paragraph", "content": [{"type": "text", "text": "It crashes. " * 100}]}
    document = json.dumps({"type": "doc", "content": [paragraph] * 2000})
    store, edit = bot.project().store.issues, Change(day(2), "a", "description", "x" * 10**6, document)
    store.save([issue(1, description=document, markup="adf", history=(edit,))])
    stored = store.get("1")
    assert stored.description.startswith("It crashes. It crashes.")
    assert max(map(len, (stored.description, stored.history[0].removed, stored.history[0].added))) == 200_000


def test_a_hidden_issue_returns_and_a_forgotten_project_is_gone(bot):
    bot("sync")
    bot.sandbox.hidden.add("1")
    bot("sync")
    assert bot.project().store.issues.ids() == {"2", "3"}
    bot.sandbox.hidden.clear()
    bot("sync")
    assert bot.project().store.issues.ids() == {"1", "2", "3"}
    bot("forget", "--project", "app", "--all")
    assert bot("status", "--json").json[0]["issues"] == 0
