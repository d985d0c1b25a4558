"""One row for each new issue, which records what became of its one comment."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from sqlalchemy import Engine, func, select, update

from bot.store import tables
from bot.store.database import upsert
from connectors.issue import Issue


class State(StrEnum):
    """Where a comment stands. `bot.intake.lifecycle` moves it from one state to the next."""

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
        """Gives each issue a waiting entry.

        One that comes from another project, or back from hiding, starts again if no comment was tried.
        """
        columns = tables.comments.c
        with self._engine.begin() as connection:
            for issue in issues:
                entry = Entry(self._tracker, issue.id, self._project, issue.created.timestamp())
                upsert(connection, tables.comments, vars(entry), replace=False)
                untried = columns.sent.is_(None) & (columns.state != State.PREVIEWED)
                values = {"project": self._project, "state": State.WAITING, "reason": "", "turn": columns.turn + 1}
                connection.execute(update(tables.comments).where(self._row(issue.id), untried).values(values))

    def skipped(self, reason: str, filed_since: float) -> list[Entry]:
        columns = tables.comments.c
        wanted = columns.state == State.SKIPPED, columns.reason == reason, columns.filed >= filed_since
        with self._engine.connect() as connection:
            rows = connection.execute(select(tables.comments).where(self._mine, *wanted))
            return [Entry(**row._asdict()) for row in rows]

    def entries(self, *states: State) -> list[Entry]:
        """Gives the entries in these states, in the order of filing."""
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
        """Changes the entry's row, and gives the entry as it then is.

        Of two instances that try, exactly one succeeds. The other gets None.
        """
        changes["turn"] = entry.turn + 1
        statement = update(tables.comments).where(self._row(entry.issue_id), tables.comments.c.turn == entry.turn)
        with self._engine.begin() as connection:
            return replace(entry, **changes) if connection.execute(statement.values(changes)).rowcount else None

    def sent_since(self, since: float) -> int:
        """Counts the comments that have, or may have, reached the tracker since then."""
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

    def _row(self, issue_id: str) -> Any:
        return (tables.comments.c.tracker == self._tracker) & (tables.comments.c.issue_id == issue_id)
