"""The long-running bot. It polls in one thread and retrains in a process of its own."""

import logging
import signal
import subprocess
import sys
import threading
import time
from datetime import UTC, datetime
from pathlib import Path

from apscheduler.schedulers.background import BackgroundScheduler

from bot.poller import poll
from bot.project import Project, Workspace
from connectors.errors import BadCredentials, InputError, Unavailable

log = logging.getLogger(__name__)

AFTER_BAD_LOGIN = 3600  # seconds; trackers lock out an account that keeps failing


class Service:
    def __init__(self, workspace: Workspace, config_file: Path) -> None:
        self.workspace, self._config_file = workspace, config_file
        settings = workspace.config.service
        defaults = {"coalesce": True, "misfire_grace_time": None}
        self.scheduler = BackgroundScheduler(timezone=settings.time_zone or None, job_defaults=defaults)
        self.scheduler.add_job(
            self.poll_all, "interval", seconds=settings.poll_seconds, next_run_time=datetime.now(UTC)
        )
        at = settings.retrain_at
        self.scheduler.add_job(self.retrain, "cron", hour=at.hour, minute=at.minute, second=at.second)
        self.stopping = threading.Event()
        self._resting: dict[str, float] = {}  # by tracker, until when
        self._first_trained: set[str] = set()
        self._children: set[subprocess.Popen[str]] = set()

    def run(self) -> None:
        logging.getLogger("bot").setLevel(logging.INFO)
        logging.getLogger("apscheduler").setLevel(logging.ERROR)
        self._check_trackers()
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: self.stopping.set())
        self.scheduler.start()
        log.info("started")
        self.stopping.wait()
        for child in list(self._children):
            child.terminate()
        self.scheduler.shutdown()
        log.info("stopped")

    def poll_all(self) -> None:
        for project in self.workspace.projects():
            if self.stopping.is_set() or time.monotonic() < self._resting.get(project.config.tracker, 0):
                continue
            try:
                with project.naming_settings():
                    self._poll(project)
            except InputError as error:
                rest = AFTER_BAD_LOGIN if isinstance(error, BadCredentials) else getattr(error, "retry_after", 0)
                self._resting[project.config.tracker] = time.monotonic() + rest
                log.error("%s", error)
            except Exception:
                log.exception("%s: the poll failed", project.name)

    def retrain(self, *options: str) -> None:
        if self.stopping.is_set():
            return
        command = [sys.executable, "-P", "-m", "bot", "--config", str(self._config_file), "retrain", *options]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as child:
            self._children.add(child)
            output = child.communicate()[0].strip()
        self._children.remove(child)
        if child.returncode:
            log.error("retraining ended with status %d; the live models keep serving\n%s", child.returncode, output)
        else:
            log.info("retrained\n%s", output)

    def _poll(self, project: Project) -> None:
        result = poll(project, self.stopping)
        for key, entry in result.finished:
            log.info("%s: %s %s %s", project.name, key, entry.state, entry.reason)
        if project.name not in self._first_trained and not self.stopping.is_set() and not project.versions.live():
            self._first_trained.add(project.name)
            self.scheduler.add_job(self.retrain, args=["--project", project.name])
        if result.error:
            raise result.error

    def _check_trackers(self) -> None:
        """A wrong setting stops the start. An outage does only if no project is left to serve."""
        outages = []
        for project in self.workspace.projects():
            try:
                with project.naming_settings():
                    project.tracker.check_in()
            except Unavailable as error:
                outages.append(error)
        if len(outages) == len(self.workspace.projects()):
            raise outages[0]
