"""Until when a tracker, or one login on it, is left alone. Times here are by this machine's clock."""

from dataclasses import dataclass

from sqlalchemy import Engine, delete, select

from bot.store import tables
from bot.store.database import upsert


@dataclass(frozen=True)
class Pause:
    subject: str
    until: float
    strikes: int  # failures in a row
    reason: str


class PauseStore:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def get(self, subject: str) -> Pause | None:
        with self._engine.connect() as connection:
            row = connection.execute(select(tables.pauses).where(tables.pauses.c.subject == subject)).first()
        return Pause(*row) if row else None

    def save(self, pause: Pause) -> None:
        with self._engine.begin() as connection:
            upsert(connection, tables.pauses, vars(pause))

    def end(self, pause: Pause) -> None:
        """Ends the pause, unless another instance has renewed it meanwhile."""
        with self._engine.begin() as connection:
            connection.execute(delete(tables.pauses).filter_by(subject=pause.subject, until=pause.until))
