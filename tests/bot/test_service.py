import json
import signal
import socket
import time
from datetime import UTC, datetime, timedelta

import requests
from filelock import FileLock

from bot.service import Service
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
    bot.configure(extra="[service]\npoll_seconds = 0.2\nport = 0")
    project = bot.project()
    with FileLock(bot.folder / "data/retrain.lock") as training_held, bot.start("run") as service:
        try:
            until(lambda: (cursor := project.cursors.get()) and cursor.synced, service)
            early = bot.sample.file_vague()
            until(lambda: bot.sandbox.bot_comments(early.id), service)
            assert not project.versions.live()
            training_held.release()
            until(project.versions.live, service)
            late = bot.sample.file_detailed()
            until(lambda: bot.sandbox.bot_comments(late.id), service)
        finally:
            service.send_signal(signal.SIGTERM)
        assert service.wait() == 0
    assert "Component: Debugger" in bot.sandbox.bot_comments(late.id)[0]


def test_the_nightly_retrain_is_scheduled_in_the_configured_zone(install):
    bot = install()
    bot.configure(extra='[service]\nretrain_at = 02:30:00\ntime_zone = "Asia/Tokyo"')
    service = Service(bot.project().workspace, bot.config)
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
            until(project.versions.live, service)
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
