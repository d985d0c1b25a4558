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

from bot.intake.identity import check_in
from bot.intake.pauses import Paused, asks_for_a_pause, backing_off
from bot.intake.poller import Round, poll
from bot.project import Project
from bot.service.logs import start_logging
from bot.service.monitoring import Vitals
from bot.service.nightly import Nightly
from bot.store.database import explaining_failures
from bot.web.server import CannotListen, listen
from bot.workspace import Workspace
from connectors.errors import DamagedModel, InputError, TrackerError, Unavailable
from connectors.git.command import interrupt_remotes

log = logging.getLogger(__name__)

BETWEEN_EARLY_RETRAINS = 6 * 3600  # seconds


class Service:
    def __init__(self, workspace: Workspace, config_file: Path) -> None:
        self.workspace, self._config_file = workspace, config_file
        settings = workspace.config.service
        defaults = {"coalesce": True, "misfire_grace_time": None}
        self.scheduler = BackgroundScheduler(timezone=settings.time_zone or None, job_defaults=defaults)
        self.scheduler.add_job(
            self.poll_all, "interval", seconds=settings.poll_seconds, next_run_time=datetime.now(UTC)
        )
        self.scheduler.add_job(self.retrain, Nightly(settings.retrain_at, self.scheduler.timezone))
        self.vitals = Vitals(workspace)
        self.stopping = threading.Event()
        self._trained_early: dict[tuple[str, str], float] = {}  # when, by project and need
        self._settling: dict[str, set[str]] = {}  # the issues that the log has mentioned, by project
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
        interrupt_remotes()
        self.scheduler.shutdown()
        log.info("stopped")

    def poll_all(self) -> None:
        for project in self.workspace.projects():
            if self.stopping.is_set():
                return
            try:
                with project.naming_settings(), explaining_failures():
                    self._poll(project)
            except InputError as error:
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

        try:
            result = poll(project, carry_on)
        except DamagedModel:
            self._train_early(project, "damaged")
            raise
        if not result.error:
            self.vitals.progressed(project.name)
        self._log(project, result)
        if not project.store.versions.live():
            self._train_early(project, "untrained")
        if result.error:
            raise result.error

    def _log(self, project: Project, result: Round) -> None:
        """Logs what a round did. No purge reaches a log, so it gets no issue's text."""
        settling = {entry.issue_id for entry in result.settling}
        for id in sorted(settling - self._settling.get(project.name, set())):
            if issue := project.store.issues.get(id):
                log.info(
                    "%s: %s is new, and settles for %g min", project.name, issue.key, project.config.settle_minutes
                )
        self._settling[project.name] = settling
        for key, entry in result.finished:
            log.info("%s: %s %s%s", project.name, key, entry.state, entry.reason and f": {entry.reason}")

    def _train_early(self, project: Project, need: str) -> None:
        """Starts a retrain without waiting for the night. One that does not help is not repeated for some hours."""
        last = self._trained_early.get((project.name, need))
        if not self.stopping.is_set() and (last is None or time.monotonic() - last > BETWEEN_EARLY_RETRAINS):
            self._trained_early[project.name, need] = time.monotonic()
            self.scheduler.add_job(self.retrain, args=["--project", project.name])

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
        """Stops the start at a wrong setting in a new project, or at other faults if no project is left to serve."""
        faults = []
        for project in self.workspace.projects():
            try:
                with project.naming_settings(), backing_off(project.feed):
                    check_in(project.feed, project.store)
            except Paused:
                continue  # the polls wait for it to end, and say so
            except TrackerError as error:
                if not isinstance(error, Unavailable) and not project.store.cursors.get():
                    raise
                if not asks_for_a_pause(error):
                    faults.append(error)
        if len(faults) == len(self.workspace.projects()):
            raise faults[0]
