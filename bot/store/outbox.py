"""One row for each new issue, which records what became of its one comment."""

import json
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from sqlalchemy import Engine, func, select, update

from bot.store import tables
from bot.store.database import upsert
from connectors.issue import Issue


class State(StrEnum):
    WAITING = "waiting"
    DELAYED = "delayed"  # by the hourly cap or the tracker; it no longer ages out
    EDITING = "editing"  # an `apply` rule's change may or may not have been made
    SENDING = "sending"  # the tracker may or may not have it
    POSTED = "posted"
    PREVIEWED = "previewed"
    SKIPPED = "skipped"
    FAILED = "failed"  # refused, or its triage raised an error; it is tried again while it is eligible


@dataclass(frozen=True)
class Entry:
    tracker: str
    issue_id: str
    project: str
    filed: float
    state: str = State.WAITING
    turn: int = 0  # how often the row has changed
    failures: int = 0
    sent: float | None = None
    text: str | None = None
    comment_id: str | None = None
    reason: str = ""


class Outbox:
    def __init__(self, engine: Engine, project: str, tracker: str) -> None:
        self._engine, self._project, self._tracker = engine, project, tracker
        self._mine = (tables.comments.c.project == project) & (tables.comments.c.tracker == tracker)

    def queue(self, issues: Iterable[Issue]) -> None:
        """An issue that comes from another project, or back from hiding, starts again if no comment was tried."""
        columns = tables.comments.c
        with self._engine.begin() as connection:
            for issue in issues:
                entry = Entry(self._tracker, issue.id, self._project, issue.created.timestamp())
                upsert(connection, tables.comments, vars(entry), replace=False)
                untried = columns.sent.is_(None) & (columns.state != State.PREVIEWED)
                values = {"project": self._project, "state": State.WAITING, "reason": "", "turn": columns.turn + 1}
                connection.execute(update(tables.comments).where(self._row(issue.id), untried).values(values))

    def revive(self, reason: str, filed_since: float) -> None:
        """Takes up again the issues that were skipped for that reason. One that was sent is first read back."""
        columns = tables.comments.c
        skipped = columns.state == State.SKIPPED, columns.reason == reason, columns.filed >= filed_since
        with self._engine.connect() as connection:
            rows = connection.execute(select(tables.comments).where(self._mine, *skipped)).all()
        for entry in (Entry(**row._asdict()) for row in rows):
            self.advance(entry, state=State.SENDING if entry.sent else State.WAITING, reason="")

    def entries(self, *states: State) -> list[Entry]:
        columns = tables.comments.c
        query = select(tables.comments).where(self._mine, columns.state.in_(states))
        with self._engine.connect() as connection:
            return [
                Entry(**row._asdict()) for row in connection.execute(query.order_by(columns.filed, columns.issue_id))
            ]

    def entry(self, issue_id: str) -> Entry | None:
        with self._engine.connect() as connection:
            row = connection.execute(select(tables.comments).where(self._mine, self._row(issue_id))).first()
        return Entry(**row._asdict()) if row else None

    def advance(self, entry: Entry, **changes: Any) -> Entry | None:
        """None where another instance changed the row first. Of two that try, exactly one succeeds."""
        changes["turn"] = entry.turn + 1
        statement = update(tables.comments).where(self._row(entry.issue_id), tables.comments.c.turn == entry.turn)
        with self._engine.begin() as connection:
            return replace(entry, **changes) if connection.execute(statement.values(changes)).rowcount else None

    def sent_since(self, since: float) -> int:
        columns = tables.comments.c
        query = select(func.count()).where(
            self._mine, columns.sent > since, columns.state.in_([State.SENDING, State.POSTED])
        )
        with self._engine.connect() as connection:
            return connection.scalar(query) or 0

    def counts(self) -> dict[str, int]:
        query = select(tables.comments.c.state, func.count()).where(self._mine).group_by(tables.comments.c.state)
        with self._engine.connect() as connection:
            return {state: count for state, count in connection.execute(query)}

    def blank(self, issue_id: str) -> None:
        """Forgets the comment's text."""
        with self._engine.begin() as connection:
            connection.execute(update(tables.comments).where(self._row(issue_id)).values(text=None))

    def record_prediction(self, issue_id: str, model_version: int | None, prediction: Mapping[str, Any]) -> None:
        row = {"project": self._project, "issue_id": issue_id, "model_version": model_version, "made": time.time()}
        with self._engine.begin() as connection:
            upsert(connection, tables.predictions, row | {"record": json.dumps(prediction)})

    def _row(self, issue_id: str) -> Any:
        return (tables.comments.c.tracker == self._tracker) & (tables.comments.c.issue_id == issue_id)
