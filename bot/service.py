"""The long-running bot. It polls in one thread and retrains in a process of its own."""

import logging
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from apscheduler.schedulers.background import BackgroundScheduler

from bot.logs import start_logging
from bot.monitoring import Vitals
from bot.poller import poll
from bot.project import Project, Workspace
from bot.store.database import explaining_failures
from bot.store.outbox import State
from bot.web.server import CannotListen, listen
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
        self.vitals = Vitals(workspace)
        self.stopping = threading.Event()
        self._resting: dict[str, float] = {}  # by tracker, until when
        self._first_trained: set[str] = set()
        self._children: set[subprocess.Popen[str]] = set()

    def run(self) -> None:
        start_logging(self.workspace.config.service.log_format)
        self._check_trackers()
        self._listen()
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
                with project.naming_settings(), explaining_failures():
                    self._poll(project)
            except InputError as error:
                rest = AFTER_BAD_LOGIN if isinstance(error, BadCredentials) else getattr(error, "retry_after", 0)
                self._resting[project.config.tracker] = time.monotonic() + rest
                self.vitals.failures["poll"] += 1
                log.error("%s", error)
            except Exception:
                self.vitals.failures["poll"] += 1
                log.exception("%s: the poll failed", project.name)

    def retrain(self, *options: str) -> None:
        if self.stopping.is_set():
            return
        command = [sys.executable, "-P", "-m", "bot", "--config", str(self._config_file), "retrain", *options]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as child:
            self._children.add(child)
            if self.stopping.is_set():
                child.terminate()
            with suppress(OSError):  # on Linux, if memory runs out, the retrain goes and the service stays
                Path(f"/proc/{child.pid}/oom_score_adj").write_text("1000")
            output = child.communicate()[0].strip()
        self._children.remove(child)
        if child.returncode:
            self.vitals.failures["retrain"] += 1
            log.error("retraining ended with status %d; the live models keep serving\n%s", child.returncode, output)
        else:
            log.info("retrained\n%s", output)

    def _poll(self, project: Project) -> None:
        def carry_on() -> bool:
            self.vitals.progressed(project.name)
            return not self.stopping.is_set()

        result = poll(project, carry_on)
        if not result.error:
            self.vitals.progressed(project.name)
        for key, entry in result.finished:
            detail = f"\n{entry.text}" if entry.state == State.PREVIEWED else entry.reason
            log.info("%s: %s %s %s", project.name, key, entry.state, detail)
        if project.name not in self._first_trained and not self.stopping.is_set() and not project.versions.live():
            self._first_trained.add(project.name)
            self.scheduler.add_job(self.retrain, args=["--project", project.name])
        if result.error:
            raise result.error

    def _listen(self) -> None:
        settings = self.workspace.config.service
        try:
            if settings.port:
                log.info("the web page is at %s", listen(self.workspace, self.vitals))
        except CannotListen as error:
            if settings.model_fields_set & {"host", "port"}:
                raise
            log.warning("%s; carrying on without the web page", error)  # such as a second instance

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
