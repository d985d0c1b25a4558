"""Each suggestion made, and what people then did about it."""

import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy import Engine, delete, select, update

from bot.store import tables
from bot.store.database import upsert

MOST_PARAMETERS = 900  # in one query


class Verdict(StrEnum):
    """What people did about a suggestion."""

    FOLLOWED = "followed"
    OVERRULED = "overruled"  # they chose something else
    LEFT = "left"  # they resolved the bug, and never acted on it
    UNCLEAR = "unclear"  # what they did tells nothing, however long it stays so
    UNDECIDED = ""


@dataclass(frozen=True)
class Suggestion:
    """One claim about one bug, in the form that is judged."""

    issue_id: str
    kind: str
    values: tuple[str, ...]
    made: float
    shown: bool  # not while its kind is quiet
    applied: bool  # the bot filled the value in
    verdict: Verdict = Verdict.UNDECIDED


class SuggestionStore:
    def __init__(self, engine: Engine, project: str) -> None:
        self._engine, self._project = engine, project
        self._columns = tables.suggestions.c
        self._mine = self._columns.project == project

    def record(self, issue_id: str, suggestions: Iterable[Suggestion]) -> None:
        """Replaces the issue's suggestions."""
        with self._engine.begin() as connection:
            connection.execute(delete(tables.suggestions).where(self._mine, self._columns.issue_id == issue_id))
            for each in suggestions:
                row = vars(each) | {"project": self._project, "values": json.dumps(each.values)}
                row["outcome"] = row.pop("verdict")
                upsert(connection, tables.suggestions, row)

    def all(self, issue_ids: Collection[str] | None = None) -> list[Suggestion]:
        """Gives the suggestions about these issues, or about any, the oldest first."""
        query = select(tables.suggestions).where(self._mine).order_by(self._columns.made)
        if issue_ids is not None and len(issue_ids) < MOST_PARAMETERS:
            query = query.where(self._columns.issue_id.in_(issue_ids))
        with self._engine.connect() as connection:
            return [
                Suggestion(issue_id, kind, tuple(json.loads(values)), made, shown, applied, Verdict(outcome))
                for _, issue_id, kind, values, made, shown, applied, outcome in connection.execute(query)
                if issue_ids is None or issue_id in issue_ids
            ]

    def settle(self, suggestion: Suggestion, verdict: Verdict) -> None:
        if verdict != suggestion.verdict:
            key = {"project": self._project, "issue_id": suggestion.issue_id, "kind": suggestion.kind}
            with self._engine.begin() as connection:
                connection.execute(update(tables.suggestions).filter_by(**key).values(outcome=verdict))
