"""One project's issues. Restricted issues and private comments are never written, and absent ones never read."""

import hashlib
import json
import re
import threading
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import asdict, fields, replace
from datetime import datetime
from math import inf
from typing import NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import Engine, delete, func, select, update

from bot.store import tables
from bot.store.database import upsert
from connectors.issue import Attachment, Change, Comment, Issue, with_excerpts
from models.text.markup import flatten

RECORD = TypeAdapter(Issue)
LONGEST_TEXT = 200_000
SURROGATE = re.compile(r"[\ud800-\udfff]")


class Stamp(NamedTuple):
    updated: float
    imported: bool


class IssueStore:
    def __init__(self, engine: Engine, project: str, translate: Callable[[Issue], Issue]) -> None:
        self._engine, self._project, self._translate = engine, project, translate
        self._mine = tables.issues.c.project == project
        self._absent = select(tables.absences.c.issue_id).where(tables.absences.c.project == project)
        self._in_sight = self._mine & tables.issues.c.id.not_in(self._absent)
        self._loaded: dict[str, tuple[str, Issue]] = {}
        self._loading = threading.Lock()  # the poller and the web page share what is loaded

    def all(self) -> list[Issue]:
        """Gives the issues that are not hidden. One that has not changed since the last call is the same object."""
        columns = tables.issues.c
        with self._loading, self._engine.connect() as connection:
            rows = connection.execute(select(columns.id, columns.digest).where(self._in_sight))
            digests = {id: digest for id, digest in rows}
            self._loaded = {id: entry for id, entry in self._loaded.items() if digests.get(id) == entry[0]}
            stale = digests.keys() - self._loaded.keys()
            query = select(columns.id, columns.digest, columns.record).where(self._in_sight)
            for id, digest, record in connection.execute(
                query.where(columns.id.in_(stale)) if len(stale) < 900 else query
            ):
                self._loaded[id] = digest, self._translate(RECORD.validate_json(record))
            return [issue for _, issue in self._loaded.values()]

    def get(self, id: str) -> Issue | None:
        """Gives the issue, or None where it is not stored or is hidden."""
        with self._engine.connect() as connection:
            record = connection.scalar(select(tables.issues.c.record).where(self._in_sight, tables.issues.c.id == id))
        return self._translate(RECORD.validate_json(record)) if record else None

    def synced_since(self, since: datetime) -> list[Issue]:
        """Gives the issues that changed at or after a time, except those that are hidden or only imported."""
        columns = tables.issues.c
        query = select(columns.record).where(self._in_sight, ~columns.imported, columns.updated >= since.timestamp())
        with self._engine.connect() as connection:
            return [self._translate(RECORD.validate_json(record)) for record in connection.scalars(query)]

    def ids(self) -> set[str]:
        """Gives the ids of the issues that are not hidden."""
        with self._engine.connect() as connection:
            return set(connection.scalars(select(tables.issues.c.id).where(self._in_sight)))

    def count(self) -> int:
        """Counts the stored issues, hidden or not."""
        with self._engine.connect() as connection:
            return connection.scalar(select(func.count()).where(self._mine)) or 0

    def stamps(self, ids: Collection[str] | None = None) -> dict[str, Stamp]:
        """Tells when each stored issue, hidden or not, last changed, and whether only an export has shown it."""
        columns = tables.issues.c
        query = select(columns.id, columns.updated, columns.imported).where(self._mine)
        with self._engine.connect() as connection:
            rows = connection.execute(query if ids is None else query.where(columns.id.in_(ids)))
            return {id: Stamp(updated, imported) for id, updated, imported in rows}

    def stored(self, ids: Collection[str] | None = None) -> dict[str, Issue]:
        """Gives the issues as they were saved, in the tracker's own words, hidden or not."""
        query = select(tables.issues.c.id, tables.issues.c.record).where(self._mine)
        with self._engine.connect() as connection:
            rows = connection.execute(query if ids is None else query.where(tables.issues.c.id.in_(ids)))
            return {id: RECORD.validate_json(record) for id, record in rows}

    def keys(self) -> dict[str, str]:
        """Gives each stored issue's key, hidden or not, by its id."""
        query = select(tables.issues.c.id, tables.issues.c.key).where(self._mine)
        with self._engine.connect() as connection:
            return {id: key for id, key in connection.execute(query)}

    def save(self, issues: Sequence[Issue], imported: bool = False, now: float = inf) -> list[Issue]:
        """Stores the issues, unless a copy is older than the stored one, or is an export that says less.

        `now` is the tracker's time. A stored copy from after that was stamped by a clock that has since been put back.
        The excerpts of attachments are kept while their files may be read. It gives the replaced copies that lost one.
        """
        columns, lost_an_excerpt = tables.issues.c, []
        with self._engine.begin() as connection:
            query = select(tables.issues).where(self._mine, columns.id.in_([issue.id for issue in issues]))
            stored = {row.id: row for row in connection.execute(query)}
            for issue in issues:
                if issue.restricted:
                    raise ValueError("a restricted issue must be purged, not saved")
                old = stored.get(issue.id)
                if old and issue.updated.timestamp() < old.updated <= now and (imported or not old.imported):
                    continue
                if old and imported and (not old.imported or _thinner(issue, RECORD.validate_json(old.record))):
                    continue
                if old:
                    earlier = RECORD.validate_json(old.record)
                    issue = with_excerpts(issue, earlier.attachments)
                    lost_an_excerpt += [earlier] if _excerpts(earlier) - _excerpts(issue) else []
                record = serialise(issue)
                row = {"project": self._project, "id": issue.id, "key": issue.key, "imported": imported}
                row |= {"updated": issue.updated.timestamp(), "digest": _digest(record)}
                if not old or (old.digest, old.imported) != (row["digest"], imported):
                    upsert(connection, tables.issues, row | {"record": record})
        return lost_an_excerpt

    def note_reading(self, id: str, attachment: Attachment) -> None:
        """Stores what came of reading an attachment, unless it or its issue has gone or been hidden meanwhile."""
        columns = tables.issues.c
        row = self._mine & (columns.id == id)
        with self._engine.begin() as connection:
            if old := connection.execute(select(columns.digest, columns.record).where(row)).first():
                record = serialise(with_excerpts(RECORD.validate_json(old.record), [attachment]))
                unchanged = update(tables.issues).where(row, columns.digest == old.digest)
                connection.execute(unchanged.values(record=record, digest=_digest(record)))

    def purge(self, id: str) -> None:
        """Deletes the issue, and blanks its comment and those that cite it.

        The comments' rows stay, so that nothing is posted twice.
        """
        comments, citations = tables.comments.c, tables.citations.c
        citing = select(citations.issue_id).where(citations.project == self._project, citations.cited_id == id)
        naming = (comments.project == self._project) & ((comments.issue_id == id) | comments.issue_id.in_(citing))
        with self._engine.begin() as connection:
            connection.execute(delete(tables.issues).where(self._mine, tables.issues.c.id == id))
            for table in (tables.links, tables.predictions, tables.suggestions):
                connection.execute(delete(table).where(table.c.project == self._project, table.c.issue_id == id))
            connection.execute(update(tables.comments).where(naming).values(text=None))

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


def _digest(record: str) -> str:
    return hashlib.sha1(record.encode()).hexdigest()


def _excerpts(issue: Issue) -> set[str]:
    return {attachment.excerpt for attachment in issue.attachments if attachment.excerpt}


def _thinner(new: Issue, old: Issue) -> bool:
    """Tells whether an export says less than the stored record.

    Unless a history shows a later change, a blank may only mean that the export left the field out.
    """

    def filled(issue: Issue) -> set[str]:
        names = {field.name for field in fields(issue) if getattr(issue, field.name) not in ("", (), None)}
        return names | ({"history"} if issue.history is not None else set())

    def text(issue: Issue) -> int:
        return sum(len(comment.text) for comment in _public(issue))

    blanks_count = new.history is None or new.updated == old.updated
    return blanks_count and (not filled(old) <= filled(new) or text(new) < text(old))


def _public(issue: Issue) -> list[Comment]:
    return [comment for comment in issue.comments if not comment.private]


def _shortened(change: Change) -> Change:
    if max(len(change.removed), len(change.added)) <= LONGEST_TEXT:
        return change
    return replace(change, removed=change.removed[:LONGEST_TEXT], added=change.added[:LONGEST_TEXT])


def serialise(issue: Issue) -> str:
    """Gives the issue as JSON, without its private comments and with every text cut to the limit."""
    if issue.markup == "adf" and len(issue.description) > LONGEST_TEXT:  # a document cut short could not be parsed
        issue = replace(issue, description=flatten(issue.description, "adf"))
    kept = replace(
        issue,
        summary=issue.summary[:LONGEST_TEXT],
        description=issue.description[:LONGEST_TEXT],
        comments=tuple(replace(c, text=c.text[:LONGEST_TEXT]) for c in _public(issue)),
        history=issue.history and tuple(map(_shortened, issue.history)),
    )
    # Half an emoji, left by a tracker that cut the text, cannot be stored as UTF-8.
    return SURROGATE.sub("\ufffd", json.dumps(asdict(kept), default=datetime.isoformat, ensure_ascii=False))
