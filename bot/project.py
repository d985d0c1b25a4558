"""Everything that belongs to one configured project. Each part is opened when first used."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from filelock import FileLock, Timeout

from bot.code import ProjectCode
from bot.config import Config
from bot.mapping import translate
from bot.store.absences import Absence, AbsenceStore
from bot.store.cache import FileCache
from bot.store.citations import CitationStore
from bot.store.cursors import CursorStore
from bot.store.database import explaining_failures, open_database
from bot.store.issues import IssueStore
from bot.store.outbox import Outbox
from bot.store.pauses import PauseStore
from bot.store.sources import Source, SourceStore, assign_sources
from bot.store.suggestions import SuggestionStore
from bot.store.versions import Versions
from connectors.errors import InputError, RepositoryError, TrackerError, nearest
from connectors.kinds import KINDS
from connectors.note import Note
from connectors.tracker import Tracker, front_page

if TYPE_CHECKING:
    from bot.memory import Memory

log = logging.getLogger(__name__)


class Workspace:
    """A configuration with its data folder open."""

    def __init__(self, config: Config) -> None:
        self.config = config
        try:
            config.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"data_dir: cannot use {config.data_dir}: {error.strerror}") from None
        with explaining_failures():
            self.engine = open_database(config.data_dir, config.database_url)
            self.cache = FileCache(config.data_dir / "cache.db")
        self.encoders = config.data_dir / "encoders"
        self.thinking = threading.RLock()  # held around triage, as the poller and the web page share what is in memory
        self.pauses = PauseStore(self.engine)
        with explaining_failures():
            sources = self.assign_sources()
        self._projects = {name: Project(self, sources[name]) for name in config.projects}

    def assign_sources(self) -> dict[str, Source]:
        """Which rows are each configured project's."""
        return assign_sources(self.engine, [configured_source(self.config, name) for name in self.config.projects])

    def project(self, name: str) -> "Project":
        if name not in self._projects:
            known = nearest(name, self._projects) or f" (it has {', '.join(self._projects)})"
            raise InputError(f"the configuration has no [projects.{name}]{known}")
        return self._projects[name]

    def projects(self, name: str | None = None) -> list["Project"]:
        return [self.project(name)] if name else list(self._projects.values())

    @contextmanager
    def retraining(self) -> Iterator[None]:
        """Held by whatever writes or copies models. Another process waits its turn."""
        lock = FileLock(self.config.data_dir / "retrain.lock")
        try:
            held = lock.acquire(timeout=0)
        except Timeout:
            log.warning("waiting for a retrain or a backup to finish")
            held = lock.acquire()
        with held:
            yield

    def close(self) -> None:
        self.engine.dispose()
        self.cache.close()


def configured_source(config: Config, name: str) -> Source:
    """Where the configuration says that a project's issues come from. A change to HTTPS is no change of address."""
    project = config.projects[name]
    url = urlsplit(front_page(config.trackers[project.tracker].url))
    host = url.netloc.lower().removesuffix(":443" if url.scheme == "https" else ":80")
    return Source(name, name, project.tracker, host + url.path, (project.key,))


class Project:
    def __init__(self, workspace: Workspace, source: Source) -> None:
        name, engine = source.name, workspace.engine
        self.workspace, self.name, self.cache = workspace, name, workspace.cache
        self.config = workspace.config.projects[name]
        self.tracker_config = workspace.config.trackers[self.config.tracker]
        self.source = SourceStore(engine, source.project)
        self.issues = IssueStore(engine, source.project, partial(translate, config=self.config))
        self.absences = AbsenceStore(engine, source.project)
        self.suggestions = SuggestionStore(engine, source.project)
        self.citations = CitationStore(engine, source.project)
        self.cursors = CursorStore(engine, source.project)
        self.outbox = Outbox(engine, source.project, source.tracker)
        self.versions = Versions(engine, source.project, workspace.config.data_dir / "models" / source.project)
        self.code = ProjectCode(name, self.config, workspace.config.data_dir / "mirrors", self.cache)

    @cached_property
    def tracker(self) -> Tracker:
        return KINDS[self.tracker_config.kind].connect(self.workspace.config.site(self.config), self.config.key)

    @cached_property
    def memory(self) -> "Memory":
        from bot.memory import Memory  # it brings NumPy and SciPy, which an idle poll does without

        return Memory(self)

    def render(self, note: Note) -> str:
        return KINDS[self.tracker_config.kind].render(note)

    def hide(self, absences: Sequence[Absence]) -> None:
        """Keeps the issues from being cited, shown or learnt from, and loses nothing of them."""
        self.citations.doubt({absence.issue_id for absence in absences})
        self.absences.mark(absences)

    def purge(self, issue_id: str) -> None:
        """Deletes the issue's text, vectors and suggestions."""
        for issue in self.issues.stored([issue_id]).values():
            self.citations.doubt({issue_id})
            with self.workspace.thinking:
                self.memory.forget_vectors(issue)
                self.issues.purge(issue_id)

    @contextmanager
    def naming_settings(self) -> Iterator[None]:
        """Puts the setting to look at in front of a tracker's or a repository's error."""
        try:
            yield
        except TrackerError as error:
            section = (
                f"projects.{self.name}"
                if error.setting in ("key", "jql", "components")
                else f"trackers.{self.config.tracker}"
            )
            error.args = (f"{section}.{error.setting}: {error}",)
            raise
        except RepositoryError as error:
            raise InputError(f"projects.{self.name}.repositories: {error}") from None
