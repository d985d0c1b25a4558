"""What the bot made of each new bug at the moment when it wrote, or withheld, its comment."""

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Engine, select

from bot.store import tables
from bot.store.database import upsert


@dataclass(frozen=True)
class StoredTriage:
    made: datetime
    model_version: int | None  # None for the built-in settings
    record: dict[str, Any]  # as `suggest --json` gave it, but for the text; it may name issues that are now hidden


class PredictionStore:
    def __init__(self, engine: Engine, project: str) -> None:
        self._engine, self._project = engine, project

    def record(self, issue_id: str, model_version: int | None, record: Mapping[str, Any]) -> None:
        """Stores a triage without its comment, since only the outbox is cleared of quotes after a purge."""
        row = {"project": self._project, "issue_id": issue_id, "model_version": model_version, "made": time.time()}
        with self._engine.begin() as connection:
            upsert(connection, tables.predictions, row | {"record": json.dumps({**record, "comment": None})})

    def get(self, issue_id: str) -> StoredTriage | None:
        query = select(tables.predictions).filter_by(project=self._project, issue_id=issue_id)
        with self._engine.connect() as connection:
            row = connection.execute(query).first()
        if not row:
            return None
        return StoredTriage(datetime.fromtimestamp(row.made, UTC), row.model_version, json.loads(row.record))
