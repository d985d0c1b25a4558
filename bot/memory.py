"""A project's history, code and live model, held in memory and kept current."""

import hashlib
import logging
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING

from bot.learning.cluster import cluster_map
from connectors.errors import DamagedModel, RepositoryError
from connectors.git.links import Linker
from connectors.issue import Issue, rewind
from models.archive import Archive
from models.keys4br.encoder import Encoder
from models.localization.history import ChangeLog
from models.localization.index import CodeIndex
from models.localization.search import Searcher
from models.model import MODEL, Knowledge, Model
from models.progress import Progress
from models.text.report import Report

if TYPE_CHECKING:
    from bot.project import Project
    from bot.store.versions import Version
    from models.training import Training

log = logging.getLogger(__name__)


class Memory:
    def __init__(self, project: "Project") -> None:
        self._project = project
        self._archive = Archive([], cache=project.cache)
        self._searcher: Searcher | None = None
        self._issues: list[Issue] = []
        self._changes = ChangeLog([], project.cache)
        self._linker = Linker(project.cache, project.config.commit_patterns)
        self._model = Model.built_in(project.config)
        self._model_identity: tuple[object, ...] | None = None
        self._encoders: dict[str, Encoder] = {}

    def knowledge(self) -> Knowledge:
        """What triage needs. While a repository cannot be read it has no code, so nothing is said about files."""
        archive = self._current_archive(self._project.issues.all())
        try:
            return Knowledge(archive, self._current_searcher())
        except RepositoryError as error:
            log.warning("projects.%s.repositories: %s; going on without the code", self._project.name, error)
            return Knowledge(archive, None)

    def training(self, as_of: datetime | None, progress: Progress, with_code: bool = True) -> "Training":
        """Set up on the issues as they stood then. A repository that cannot be read is an error."""
        from models.training import Training

        issues = self._project.issues.all()
        if as_of:
            issues = [rewind(issue, as_of) for issue in issues if issue.created < as_of]
        archive = self._current_archive(issues)
        return Training(
            Knowledge(archive, self._current_searcher() if with_code else None),
            as_of or datetime.now(UTC),
            self._project.config,
            progress,
            cluster_map(self._project.workspace.config.dask_scheduler),
        )

    def model(self) -> tuple[int | None, Model]:
        """The live version and its model; before any training, no version and the built-in settings."""
        live = self._project.versions.live()
        # The number alone will not do: a project that was forgotten starts again from version 1.
        identity = (live.version, live.trained, live.summary.get("sha256")) if live else None
        if identity != self._model_identity:
            self._model = self._read_model(live) if live else Model.built_in(self._project.config)
            self._model_identity = identity
            self._encoders = {name: e for name, e in self._encoders.items() if name in self._model.encoders}
        return live.version if live else None, self._model

    def encoder(self, version: str) -> Encoder:
        if version not in self._encoders:
            self._encoders[version] = Encoder(self._project.workspace.encoders / version, self._project.cache)
        return self._encoders[version]

    def forget_vectors(self, issue: Issue) -> None:
        self._project.cache.forget(Report(issue).key)

    def _read_model(self, version: "Version") -> Model:
        path = self._project.versions.path(version.version)
        with suppress(OSError, ValueError, KeyError, TypeError):
            stored = path.read_bytes()
            if version.summary.get("sha256") in (None, hashlib.sha256(stored).hexdigest()):  # release 0.1.0 wrote none
                return MODEL.validate_json(stored)
        raise DamagedModel(f"the model file {path} is missing or damaged: run `bot retrain`")

    def _current_archive(self, issues: list[Issue]) -> Archive:
        if issues != self._issues:
            self._issues, self._archive = issues, Archive(issues, self._archive)
        return self._archive

    def _current_searcher(self) -> Searcher | None:
        project, archive, last = self._project, self._archive, self._searcher
        if not project.code.sources:
            return None
        project.code.codebase.refresh()
        if self._changes.history is not project.code.codebase.history:
            self._changes = ChangeLog(project.code.codebase.history, project.cache, self._changes)
        if not last or last.archive is not archive or last.changes is not self._changes:
            links = self._linker.links(archive.issues, project.code.codebase.history, project.source.get().keys)
            last = self._searcher = Searcher(self._index, self._changes, archive, links)
        return last

    @cached_property
    def _index(self) -> CodeIndex:
        return CodeIndex(self._project.code.codebase, self._project.cache)
