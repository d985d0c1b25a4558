"""One project's issues. Restricted issues, private comments and the bot's own comments are never written."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, fields, replace
from datetime import datetime

from pydantic import TypeAdapter
from sqlalchemy import Connection, Engine, Table, delete, func, select, update

from bot.store import tables
from bot.store.database import upsert
from connectors.issue import Comment, Issue
from connectors.note import MARKER

RECORD = TypeAdapter(Issue)
LONGEST_TEXT = 200_000
SURROGATE = re.compile(r"[\ud800-\udfff]")


class IssueStore:
    def __init__(self, engine: Engine, project: str, translate: Callable[[Issue], Issue]) -> None:
        self._engine, self._project, self._translate = engine, project, translate
        self._mine = tables.issues.c.project == project
        self._loaded: dict[str, tuple[str, Issue]] = {}

    def all(self) -> list[Issue]:
        """An issue that has not changed since the last call is the same object."""
        columns = tables.issues.c
        with self._engine.connect() as connection:
            digests = {
                id: digest for id, digest in connection.execute(select(columns.id, columns.digest).where(self._mine))
            }
            self._loaded = {id: entry for id, entry in self._loaded.items() if digests.get(id) == entry[0]}
            stale = digests.keys() - self._loaded.keys()
            query = select(columns.id, columns.digest, columns.record).where(self._mine)
            for id, digest, record in connection.execute(
                query.where(columns.id.in_(stale)) if len(stale) < 900 else query
            ):
                self._loaded[id] = digest, self._translate(RECORD.validate_json(record))
        return [issue for _, issue in self._loaded.values()]

    def get(self, id: str) -> Issue | None:
        with self._engine.connect() as connection:
            record = connection.scalar(select(tables.issues.c.record).where(self._mine, tables.issues.c.id == id))
        return self._translate(RECORD.validate_json(record)) if record else None

    def ids(self, synced_only: bool = False) -> set[str]:
        query = select(tables.issues.c.id).where(self._mine)
        with self._engine.connect() as connection:
            return set(connection.scalars(query.where(~tables.issues.c.imported) if synced_only else query))

    def count(self) -> int:
        with self._engine.connect() as connection:
            return connection.scalar(select(func.count()).where(self._mine)) or 0

    def known(self, ids: Sequence[str]) -> set[str]:
        with self._engine.connect() as connection:
            return set(connection.scalars(select(tables.issues.c.id).where(self._mine, tables.issues.c.id.in_(ids))))

    def save(self, issues: Sequence[Issue], imported: bool = False) -> None:
        """A copy older than the stored one changes nothing, and an export never replaces a richer record."""
        columns = tables.issues.c
        with self._engine.begin() as connection:
            query = select(tables.issues).where(self._mine, columns.id.in_([issue.id for issue in issues]))
            stored = {row.id: row for row in connection.execute(query)}
            for issue in issues:
                if issue.restricted:
                    raise ValueError("a restricted issue must be purged, not saved")
                old = stored.get(issue.id)
                if old and issue.updated.timestamp() < old.updated and (imported or not old.imported):
                    continue
                if old and imported and (not old.imported or _thinner(issue, RECORD.validate_json(old.record))):
                    continue
                record = serialise(issue)
                row = {"project": self._project, "id": issue.id, "key": issue.key, "imported": imported}
                row |= {"updated": issue.updated.timestamp(), "digest": hashlib.sha1(record.encode()).hexdigest()}
                if not old or (old.digest, old.imported) != (row["digest"], imported):
                    upsert(connection, tables.issues, row | {"record": record})
            self._forget(connection, tables.problems, [issue.id for issue in issues])

    def purge(self, issue: Issue) -> None:
        """Also blanks the stored comments that cite it. Their rows stay, so that nothing is posted twice."""
        comments = tables.comments.c
        with self._engine.begin() as connection:
            connection.execute(delete(tables.issues).where(self._mine, tables.issues.c.id == issue.id))
            for table in (tables.links, tables.predictions, tables.suggestions, tables.problems):
                self._forget(connection, table, [issue.id])
            quoting = (comments.issue_id == issue.id) | comments.text.contains(f" {issue.key},", autoescape=True)
            connection.execute(
                update(tables.comments).where(comments.project == self._project, quoting).values(text=None)
            )

    def set_aside(self, reasons: Mapping[str, str]) -> None:
        with self._engine.begin() as connection:
            for id, reason in reasons.items():
                upsert(connection, tables.problems, {"project": self._project, "issue_id": id, "reason": reason})

    def problems(self) -> dict[str, str]:
        query = select(tables.problems).where(tables.problems.c.project == self._project)
        with self._engine.connect() as connection:
            return {row.issue_id: row.reason for row in connection.execute(query)}

    def replace_links(self, links: Iterable[tuple[str, str]]) -> None:
        rows = [{"project": self._project, "issue_id": id, "commit_id": commit} for id, commit in set(links)]
        with self._engine.begin() as connection:
            connection.execute(delete(tables.links).where(tables.links.c.project == self._project))
            if rows:
                connection.execute(tables.links.insert(), rows)

    def count_linked(self) -> int:
        query = select(func.count(tables.links.c.issue_id.distinct())).where(tables.links.c.project == self._project)
        with self._engine.connect() as connection:
            return connection.scalar(query) or 0

    def _forget(self, connection: Connection, table: Table, ids: list[str]) -> None:
        connection.execute(delete(table).where(table.c.project == self._project, table.c.issue_id.in_(ids)))


def _thinner(new: Issue, old: Issue) -> bool:
    """Unless a history shows a later change, a blank may only mean that the export left the field out."""

    def filled(issue: Issue) -> set[str]:
        names = {field.name for field in fields(issue) if getattr(issue, field.name) not in ("", (), None)}
        return names | ({"history"} if issue.history is not None else set())

    def text(issue: Issue) -> int:
        return sum(len(comment.text) for comment in _public(issue))

    blanks_count = new.history is None or new.updated == old.updated
    return blanks_count and (not filled(old) <= filled(new) or text(new) < text(old))


def _public(issue: Issue) -> list[Comment]:
    return [comment for comment in issue.comments if not comment.private and MARKER not in comment.text]


def serialise(issue: Issue) -> str:
    description = issue.description if issue.markup == "adf" else issue.description[:LONGEST_TEXT]
    kept = replace(
        issue, description=description, comments=tuple(replace(c, text=c.text[:LONGEST_TEXT]) for c in _public(issue))
    )
    # Half an emoji, left by a tracker that cut the text, cannot be stored as UTF-8.
    return SURROGATE.sub("\ufffd", json.dumps(asdict(kept), default=datetime.isoformat, ensure_ascii=False))
