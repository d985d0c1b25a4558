"""The issues that must not be cited, shown or learnt from at present, and why."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy import Engine, bindparam, delete, select

from bot.store import tables
from bot.store.database import upsert


class Why(StrEnum):
    UNSEEN = "unseen"  # deleted, moved or closed to the bot: the tracker has not said which
    UNLISTED = "unlisted"  # it can be read but no search finds it, as when it is archived
    UNREADABLE = "unreadable"  # reading it fails
    RESTRICTED = "restricted"  # only its id is kept, so that it is not read again until it changes
    FORGOTTEN = "forgotten"  # by `bot forget`


@dataclass(frozen=True)
class Absence:
    issue_id: str
    kind: str
    since: float  # by the tracker's clock
    attempts: int = 0  # reads that failed
    detail: str = ""

    @property
    def may_return(self) -> bool:
        """Tells whether the issue is only hidden, and its comment waits for it."""
        return self.kind not in (Why.RESTRICTED, Why.FORGOTTEN)


class AbsenceStore:
    def __init__(self, engine: Engine, project: str) -> None:
        self._engine, self._project = engine, project
        self._mine = tables.absences.c.project == project
        self._query = select(*(column for column in tables.absences.c if column.name != "project")).where(self._mine)

    def all(self, *kinds: Why) -> dict[str, Absence]:
        query = self._query.where(tables.absences.c.kind.in_(kinds)) if kinds else self._query
        with self._engine.connect() as connection:
            return {row.issue_id: Absence(*row) for row in connection.execute(query)}

    def get(self, issue_id: str) -> Absence | None:
        with self._engine.connect() as connection:
            row = connection.execute(self._query.where(tables.absences.c.issue_id == issue_id)).first()
        return Absence(*row) if row else None

    def mark(self, absences: Iterable[Absence]) -> None:
        """Records the absences. A forgotten issue stays forgotten, whatever the tracker says of it."""
        if not (absences := list(absences)):
            return
        forgotten = self.all(Why.FORGOTTEN)
        if rows := [vars(each) | {"project": self._project} for each in absences if each.issue_id not in forgotten]:
            with self._engine.begin() as connection:
                upsert(connection, tables.absences, *rows)

    def lift(self, issue_ids: Iterable[str], even_if_forgotten: bool = False) -> None:
        """Ends the issues' absences."""
        columns = tables.absences.c
        if rows := [{"id": id} for id in issue_ids]:
            statement = delete(tables.absences).where(self._mine, columns.issue_id == bindparam("id"))
            if not even_if_forgotten:
                statement = statement.where(columns.kind != Why.FORGOTTEN)
            with self._engine.begin() as connection:
                connection.execute(statement, rows)
