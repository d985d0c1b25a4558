"""A project's history, code and live model, held in memory and kept current."""

from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING

from bot.cluster import spread_over
from connectors.errors import InputError
from connectors.git.links import Linker
from connectors.git.mirror import is_url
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
    from models.training import Training


class Memory:
    def __init__(self, project: "Project") -> None:
        self._project = project
        self._archive = Archive([], cache=project.cache)
        self._searcher: Searcher | None = None
        self._issues: list[Issue] = []
        self._changes = ChangeLog([], project.cache)
        self._linker = Linker(project.cache, project.config.commit_patterns)
        self._model: tuple[int | None, Model] = None, Model.built_in(project.config)
        self._encoders: dict[str, Encoder] = {}

    def knowledge(self, issues: list[Issue] | None = None) -> Knowledge:
        """Of the stored issues, unless given others."""
        project, issues = self._project, self._project.issues.all() if issues is None else issues
        if issues != self._issues:
            self._issues, self._archive = issues, Archive(issues, self._archive)
        return Knowledge(self._archive, self._current_searcher() if project.code.sources else None)

    def training(self, as_of: datetime | None, progress: Progress) -> "Training":
        """Set up on the issues as they stood then."""
        from models.training import Training

        issues = (
            [rewind(issue, as_of) for issue in self._project.issues.all() if issue.created < as_of] if as_of else None
        )
        return Training(
            self.knowledge(issues),
            as_of or datetime.now(UTC),
            self._project.config,
            progress,
            spread_over(self._project.workspace.config.dask_scheduler),
        )

    def model(self) -> tuple[int | None, Model]:
        """The live version and its model; before any training, no version and the built-in settings."""
        live = self._project.versions.live()
        if live and live.version != self._model[0]:
            path = self._project.versions.path(live.version)
            try:
                self._model = live.version, MODEL.validate_json(path.read_bytes())
            except (OSError, ValueError):
                raise InputError(f"the model file {path} is missing or damaged: run `bot retrain`") from None
            self._encoders = {name: e for name, e in self._encoders.items() if name in self._model[1].encoders}
        return self._model

    def encoder(self, version: str) -> Encoder:
        if version not in self._encoders:
            self._encoders[version] = Encoder(self._project.workspace.encoders / version, self._project.cache)
        return self._encoders[version]

    def forget_vectors(self, issue: Issue) -> None:
        self._project.cache.forget(Report(issue).key)

    def _current_searcher(self) -> Searcher:
        project, archive, last = self._project, self._archive, self._searcher
        sources = zip(project.code.sources.values(), project.code.codebase.repositories.values(), strict=True)
        if any(is_url(source) and not repository.folder.exists() for source, repository in sources):
            project.code.fetch()
        project.code.codebase.refresh()
        if self._changes.history is not project.code.codebase.history:
            self._changes = ChangeLog(project.code.codebase.history, project.cache, self._changes)
        if not last or last.archive is not archive or last.changes is not self._changes:
            links = self._linker.links(archive.issues, project.code.codebase.history)
            last = self._searcher = Searcher(self._index, self._changes, archive, links)
        return last

    @cached_property
    def _index(self) -> CodeIndex:
        return CodeIndex(self._project.code.codebase, self._project.cache)
