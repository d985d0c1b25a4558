"""All that is stored of one project."""

import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from sqlalchemy import Engine

from bot.store.absences import Absence, AbsenceStore
from bot.store.cache import FileCache
from bot.store.citations import CitationStore
from bot.store.cursors import CursorStore
from bot.store.issues import IssueStore
from bot.store.outbox import Outbox
from bot.store.predictions import PredictionStore
from bot.store.sources import Source, SourceStore
from bot.store.suggestions import SuggestionStore
from bot.store.versions import Versions
from connectors.issue import Issue


class ProjectStore:
    """One project's rows in each table, and the changes that reach across tables."""

    def __init__(
        self, engine: Engine, cache: FileCache, models: Path, source: Source, translate: Callable[[Issue], Issue]
    ) -> None:
        self.cache = cache
        self.source = SourceStore(engine, source.project)
        self.issues = IssueStore(engine, source.project, translate)
        self.absences = AbsenceStore(engine, source.project)
        self.cursors = CursorStore(engine, source.project)
        self.outbox = Outbox(engine, source.project, source.tracker)
        self.citations = CitationStore(engine, source.project)
        self.suggestions = SuggestionStore(engine, source.project)
        self.predictions = PredictionStore(engine, source.project)
        self.versions = Versions(engine, source.project, models / source.project)
        # Held around each triage and each purge. The poller and the page share the project's indexes, and a triage
        # must not put a purged issue's vectors back into the cache.
        self.lock = threading.RLock()

    def save(self, issues: Sequence[Issue], now: float) -> None:
        """Stores issues from the tracker, and deletes the vectors made from any attachment that is no longer shown."""
        for earlier in self.issues.save(issues, now=now):
            self._forget_vectors(earlier)

    def hide(self, absences: Sequence[Absence]) -> None:
        """Keeps the issues from being cited, shown or learnt from, and loses nothing of them."""
        self.citations.doubt({absence.issue_id for absence in absences})
        self.absences.mark(absences)

    def purge(self, issue_id: str) -> None:
        """Deletes the issue's text, vectors and suggestions."""
        for issue in self.issues.stored([issue_id]).values():
            self.citations.doubt({issue_id})
            with self.lock:
                self._forget_vectors(issue)
                self.issues.purge(issue_id)

    def discard(self, issue_id: str) -> None:
        """Purges an issue that has left the tracker, and keeps no note of it."""
        self.purge(issue_id)
        self.absences.lift([issue_id])

    def _forget_vectors(self, issue: Issue) -> None:
        from models.text.report import filing_key

        with self.lock:
            self.cache.forget(filing_key(issue))
