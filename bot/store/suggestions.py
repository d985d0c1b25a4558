"""Each suggestion made, and what people then did about it."""

import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from sqlalchemy import Engine, delete, select, update

from bot.store import tables
from bot.store.database import upsert


@dataclass(frozen=True)
class Suggestion:
    issue_id: str
    kind: str
    values: tuple[str, ...]  # any of which would make it right
    made: float
    shown: bool  # not while its kind is quiet
    applied: bool
    outcome: str = ""


class SuggestionStore:
    def __init__(self, engine: Engine, project: str) -> None:
        self._engine, self._project = engine, project
        self._columns = tables.suggestions.c

    def record(self, issue_id: str, suggestions: Iterable[Suggestion]) -> None:
        rows = [vars(each) | {"project": self._project, "values": json.dumps(each.values)} for each in suggestions]
        with self._engine.begin() as connection:
            mine = self._columns.project == self._project, self._columns.issue_id == issue_id
            connection.execute(delete(tables.suggestions).where(*mine))
            for row in rows:
                upsert(connection, tables.suggestions, row)

    def all(self, issue_ids: Collection[str] | None = None) -> list[Suggestion]:
        """The oldest first."""
        query = select(tables.suggestions).where(self._columns.project == self._project).order_by(self._columns.made)
        with self._engine.connect() as connection:
            rows = connection.execute(
                query if issue_ids is None else query.where(self._columns.issue_id.in_(issue_ids))
            )
            return [
                Suggestion(
                    r["issue_id"],
                    r["kind"],
                    tuple(json.loads(r["values"])),
                    r["made"],
                    r["shown"],
                    r["applied"],
                    r["outcome"],
                )
                for r in rows.mappings()
            ]

    def settle(self, suggestion: Suggestion, outcome: str) -> None:
        if outcome != suggestion.outcome:
            key = {"project": self._project, "issue_id": suggestion.issue_id, "kind": suggestion.kind}
            with self._engine.begin() as connection:
                connection.execute(update(tables.suggestions).filter_by(**key).values(outcome=outcome))
