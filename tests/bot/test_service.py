import json
import logging
import signal
import socket
import sqlite3
import time
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
import requests
from filelock import FileLock

from bot import triage
from bot.config import ServiceConfig
from bot.service.logs import start_logging
from bot.service.nightly import Nightly
from bot.service.scheduler import Service
from connectors.sandbox.state import Reply


def until(condition, service):
    """The limit only keeps a broken test from hanging."""
    for _ in range(3000):
        if condition():
            return
        assert service.poll() is None, service.stdout.read()
        time.sleep(0.1)
    raise AssertionError("the service never got there")


def test_a_first_run_syncs_keeps_polling_while_it_trains_and_then_uses_the_model(install):
    bot = install(bugs=160)
    bot.configure(repositories=[], extra="[service]\npoll_seconds = 0.2\nport = 0")
    project = bot.project()
    with FileLock(bot.folder / "data/retrain.lock") as training_held, bot.start("run") as service:
        try:
            until(lambda: (cursor := project.store.cursors.get()) and cursor.synced, service)
            early = bot.sample.file_vague()
            until(lambda: bot.sandbox.bot_comments(early.id), service)
            assert not project.store.versions.live()
            training_held.release()
            until(project.store.versions.live, service)
            late = bot.sample.file_detailed()
            until(lambda: bot.sandbox.bot_comments(late.id), service)
        finally:
            service.send_signal(signal.SIGTERM)
        assert service.wait() == 0
    assert "Component: Debugger" in bot.sandbox.bot_comments(late.id)[0]


def test_the_nightly_retrain_is_scheduled_in_the_configured_zone(install):
    bot = install()
    bot.configure(extra='[service]\nretrain_at = 02:30:00\ntime_zone = "Asia/Tokyo"')
    service = Service(bot.workspace(), bot.config)
    (job,) = [job for job in service.scheduler.get_jobs() if job.func == service.retrain]
    noon = datetime(2030, 1, 1, 12, tzinfo=UTC)
    assert job.trigger.get_next_fire_time(None, noon) == noon + timedelta(hours=5, minutes=30)


def test_health_fails_while_polling_is_stalled_and_the_log_is_json(install):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    bot = install(bugs=1)
    bot.configure(extra=f'[service]\npoll_seconds = 0.2\nstalled_minutes = 0.05\nport = {port}\nlog_format = "json"')
    project = bot.project()

    def get(path):
        return requests.get(f"http://127.0.0.1:{port}/{path}", timeout=60)

    with bot.start("run") as service:
        try:
            until(project.store.versions.live, service)
            until(lambda: get("health").ok, service)
            assert 'triage_bot_issues{project="app"} 1.0' in get("metrics").text
            bot.server.intercept = lambda *_: Reply({}, 403)
            until(lambda: (get("health").status_code, get("health").json()) == (503, {"stalled": ["app"]}), service)
            assert 'triage_bot_failures_total{job="poll"} 0.0' not in get("metrics").text
            bot.server.intercept = lambda _request, carry_out: carry_out()
            until(lambda: get("health").ok, service)
        finally:
            service.send_signal(signal.SIGTERM)
        entries = [json.loads(line) for line in service.stdout]
    assert entries[-1]["message"] == "stopped" and any("HTTP 403" in entry["message"] for entry in entries)


@pytest.mark.parametrize("month", [3, 10])
def test_the_retrain_fires_once_a_night_when_clocks_change(month):
    """In Helsinki, 03:00 is skipped on 31 March 2030, and comes twice on 27 October."""
    zone = ZoneInfo("Europe/Helsinki")
    trigger, fired = Nightly(ServiceConfig().retrain_at, zone), [datetime(2030, month, 24, 12, tzinfo=UTC)]
    for _ in range(7):
        fired.append(trigger.get_next_fire_time(fired[-1], fired[-1]))
    assert [when.astimezone(zone).day for when in fired[1:]] == list(range(25, 32))


def test_the_log_tells_of_a_settling_bug_once_and_holds_no_issues_text(install, monkeypatch, capsys):
    bot = install()
    bot.configure(post=False, settle_minutes=3)
    bot("sync")
    monkeypatch.setenv("TEST_TOKEN", bot.sandbox.token)
    monkeypatch.setattr(logging.root, "handlers", [])
    start_logging("text")
    service, working = Service(bot.workspace(), bot.config), triage.triage
    monkeypatch.setattr(
        triage,
        "triage",
        lambda report, *rest: int(report.summary) if report.filed.id == "3" else working(report, *rest),
    )
    for _ in range(3):
        bot.sandbox.file("Vault corrupts the quarterly ledger", "Opening the treasury vault twice corrupts it")
    for minutes in (1, 2, 4):
        bot.sandbox.clock_offset = timedelta(minutes=minutes)
        service.poll_all()
    log = capsys.readouterr().err
    assert log.count("app: 2 is new, and settles for 3 min") == 1 and "app: 2 previewed" in log and "ValueError" in log
    assert "quarterly" in bot.project().store.outbox.entry("2").text and "quarterly" not in log


def test_a_damaged_encoder_starts_one_retrain(trained, monkeypatch):
    monkeypatch.setenv("TEST_TOKEN", trained.sandbox.token)
    next((trained.folder / "data/encoders").glob("*/adapter.safetensors")).write_bytes(b"damaged")
    service = Service(trained.workspace(), trained.config)
    trained.sample.file_detailed()
    for _ in range(2):
        service.poll_all()
    assert [job.args for job in service.scheduler.get_jobs() if job.args] == [("--project", "app")]


def test_a_crash_prints_no_issues_text_where_its_output_is_logged(install):
    bot = install(bugs=1)
    bot("sync")
    with sqlite3.connect(bot.folder / "data/bot.db") as database:
        database.execute("UPDATE issues SET record = 'the quarterly ledger'")
    with bot.start("retrain") as process:
        output = process.stdout.read()
    assert process.returncode == 1 and "ValidationError" in output and "quarterly" not in output
