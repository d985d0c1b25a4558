"""Which issues each comment names, and which of them it quotes."""

import time
from collections.abc import Iterable, Set
from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy import Engine, delete, select

from bot.store import tables
from bot.store.database import upsert
from connectors.note import Citation


class Quoting(StrEnum):
    NONE = "none"  # the comment gives the key alone
    STANDING = "standing"
    DOUBTED = "doubted"  # the quoted issue has been hidden, purged or closed as invalid
    WATCHED = "watched"  # it is out of the store, but may still be read
    EXPOSED = "exposed"  # it may no longer be quoted, and the tracker refused the edit


@dataclass(frozen=True)
class Cited:
    project: str
    issue_id: str
    cited_id: str
    cited_key: str  # as the comment spells it
    quote: str
    checked: float = 0


class CitationStore:
    def __init__(self, engine: Engine, project: str) -> None:
        self._engine, self._project = engine, project
        self._columns = tables.citations.c
        self._mine = self._columns.project == project

    def record(self, issue_id: str, citations: Iterable[Citation]) -> None:
        """Replaces what the issue's comment cites."""
        with self._engine.begin() as connection:
            connection.execute(delete(tables.citations).where(self._mine, self._columns.issue_id == issue_id))
            for each in sorted(citations, key=lambda each: each.quoted):  # of two citations, the quote is kept
                quote = Quoting.STANDING if each.quoted else Quoting.NONE
                upsert(connection, tables.citations, vars(Cited(self._project, issue_id, each.id, each.key, quote)))

    def doubt(self, cited_ids: Set[str]) -> None:
        """Marks the quotes of these issues, so that the next poll looks at them."""
        if cited_ids:
            for cited in self.quotes(Quoting.STANDING, Quoting.WATCHED):
                if cited.cited_id in cited_ids:
                    self.settle(cited, Quoting.DOUBTED)

    def quotes(self, *states: Quoting) -> list[Cited]:
        """Gives the quotes in these states. Those that were checked longest ago come first."""
        query = select(tables.citations).where(self._mine, self._columns.quote.in_(states))
        with self._engine.connect() as connection:
            return [Cited(*row) for row in connection.execute(query.order_by(self._columns.checked))]

    def settle(self, cited: Cited, quote: str) -> None:
        with self._engine.begin() as connection:
            upsert(connection, tables.citations, vars(cited) | {"quote": quote, "checked": time.time()})

    def citing_hidden(self) -> set[str]:
        """Gives the issues whose comments name one that is hidden."""
        hidden = select(tables.absences.c.issue_id).where(tables.absences.c.project == self._project)
        query = select(self._columns.issue_id).where(self._mine, self._columns.cited_id.in_(hidden))
        with self._engine.connect() as connection:
            return set(connection.scalars(query))
