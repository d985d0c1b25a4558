"""A project's trained models: a file each, and a row that says which one is live."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, delete, select, update

from bot.store import tables
from bot.store.model_summary import ModelSummary
from connectors.errors import InputError

KEPT = 7


@dataclass(frozen=True)
class Version:
    version: int
    trained: float
    live: bool
    pinned: bool  # a rollback holds it live
    summary: ModelSummary

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"summary": self.summary.as_json()}


class Versions:
    def __init__(self, engine: Engine, project: str, folder: Path) -> None:
        self._engine, self._project, self._folder = engine, project, folder
        self._mine = tables.models.c.project == project

    def all(self) -> list[Version]:
        query = select(tables.models).where(self._mine).order_by(tables.models.c.version)
        with self._engine.connect() as connection:
            return [
                Version(r.version, r.trained, r.live, r.pinned, ModelSummary.from_json(json.loads(r.summary)))
                for r in connection.execute(query)
            ]

    def live(self) -> Version | None:
        return next((version for version in self.all() if version.live), None)

    def path(self, number: int) -> Path:
        return self._folder / f"{number}.json"

    def add(self, model: bytes, trained: float, summary: ModelSummary) -> Version:
        """Stores a model, which goes live unless a rollback holds. Its file is whole before any row names it."""
        number = max((version.version for version in self.all()), default=0) + 1
        self._folder.mkdir(parents=True, exist_ok=True)
        with self.path(number).open("wb") as file:
            file.write(model)
            file.flush()
            os.fsync(file.fileno())
        row = {"project": self._project, "version": number, "trained": trained, "live": False, "pinned": False}
        with self._engine.begin() as connection:
            connection.execute(tables.models.insert(), row | {"summary": json.dumps(summary.as_json())})
            if not connection.scalar(select(tables.models.c.version).where(self._mine, tables.models.c.pinned)):
                self._make_live(connection, number, pinned=False)
        self._prune()
        return self.all()[-1]

    def roll_back(self, number: int | None) -> int:
        """Makes a version live and holds it there. Without a number, it is the one before the live one."""
        numbers, live = [version.version for version in self.all()], self.live()
        number = number or max((n for n in numbers if live and n < live.version), default=0)
        if number not in numbers:
            raise InputError(f"{self._project} has no such model to return to; it has versions {numbers}")
        with self._engine.begin() as connection:
            self._make_live(connection, number, pinned=True)
        return number

    def release(self) -> int:
        """Ends a rollback's hold, and makes the newest version live."""
        if not (versions := self.all()):
            raise InputError(f"{self._project} has no model yet: run `bot retrain`")
        with self._engine.begin() as connection:
            self._make_live(connection, versions[-1].version, pinned=False)
        return versions[-1].version

    def _make_live(self, connection: Connection, number: int, pinned: bool) -> None:
        chosen = tables.models.c.version == number
        connection.execute(
            update(tables.models).where(self._mine).values(live=chosen, pinned=chosen if pinned else False)
        )

    def _prune(self) -> None:
        for version in self.all()[:-KEPT]:
            with self._engine.begin() as connection:
                old = self._mine, tables.models.c.version == version.version, ~tables.models.c.live
                pruned = connection.execute(delete(tables.models).where(*old)).rowcount
            if pruned:
                self.path(version.version).unlink(missing_ok=True)


def encoders_in_use(engine: Engine) -> set[str]:
    """Gives the encoders of every kept model, even of a project that the configuration leaves out for now."""
    with engine.connect() as connection:
        summaries = connection.scalars(select(tables.models.c.summary))
        return {name for summary in summaries for name in json.loads(summary)["encoders"]}
