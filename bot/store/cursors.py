"""How far a project has been read. Every time here is by the tracker's clock."""

from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import Engine, select, update

from bot.store import tables
from bot.store.database import upsert


@dataclass(frozen=True)
class Cursor:
    project: str
    first_synced: float
    rescanned: float  # when all its issues were last listed
    synced: float | None = None  # when the last complete scan began
    scan_started: float | None = None  # with `resume`, an interrupted backfill
    resume: str = ""
    scope: str = ""  # the settings that decide what is read
    rereading: str | None = None  # where a second reading of every issue goes on, while one is under way


class CursorStore:
    def __init__(self, engine: Engine, project: str) -> None:
        self._engine, self._project = engine, project

    def get(self) -> Cursor | None:
        with self._engine.connect() as connection:
            row = connection.execute(select(tables.cursors).where(tables.cursors.c.project == self._project)).first()
        return Cursor(**row._asdict()) if row else None

    def start(self, now: float) -> Cursor:
        """Gives the cursor. The first call makes it, and so fixes the moment after which issues are new."""
        if cursor := self.get():
            return cursor
        with self._engine.begin() as connection:
            upsert(connection, tables.cursors, asdict(Cursor(self._project, now, 0)), replace=False)
        return self.start(now)

    def update(self, **changes: Any) -> None:
        """Changes only the given fields, as another instance may be changing the others."""
        with self._engine.begin() as connection:
            connection.execute(update(tables.cursors).where(tables.cursors.c.project == self._project).values(changes))
