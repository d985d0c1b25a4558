"""Whose issues each project's rows are, and what was last learnt about that project on its tracker."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import Engine, delete, select

from bot.store import tables
from bot.store.database import upsert
from connectors.tracker import Choices


@dataclass(frozen=True)
class Source:
    """Where a project's issues come from.

    Its rows stay under the names that the project and its tracker had first, so renaming a section moves nothing.
    """

    project: str
    name: str  # the project's in the configuration
    tracker: str
    address: str  # empty where the store is older than this record
    keys: tuple[str, ...]  # the present key or product name, then the earlier ones
    accounts: tuple[str, ...] = ()  # those that the bot has signed in as
    public: bool = False  # whether issues can be read without signing in
    choices: Choices = field(default_factory=Choices)
    renamed_components: dict[str, str] = field(default_factory=dict)  # from an earlier name to the present one

    def has_key(self, key: str) -> bool:
        return key.lower() in map(str.lower, self.keys)


RECORD = TypeAdapter(Source)


class SourceStore:
    def __init__(self, engine: Engine, project: str) -> None:
        self._engine, self.project = engine, project

    def get(self) -> Source:
        query = select(tables.sources.c.record).where(tables.sources.c.project == self.project)
        with self._engine.connect() as connection:
            return RECORD.validate_json(connection.execute(query).scalar_one())

    def update(self, **changes: Any) -> None:
        if (source := self.get()) != (changed := replace(source, **changes)):
            _save(self._engine, changed)


def all_sources(engine: Engine) -> list[Source]:
    with engine.connect() as connection:
        return [RECORD.validate_json(record) for record in connection.scalars(select(tables.sources.c.record))]


def assign_sources(engine: Engine, configured: Sequence[Source]) -> dict[str, Source]:
    """Finds each configured project's rows, by its name. A project that has none gets a source of its own."""
    stored = all_sources(engine)
    found = _match(configured, stored)
    for wanted in configured:
        source = found.get(wanted.name)
        if not source or (not _same_place(wanted, source) and not holds_rows(engine, source.project)):
            others = [other for other in all_sources(engine) if other != source]
            project = source.project if source else _unused(wanted.name, {other.project for other in others})
            source = replace(wanted, project=project, tracker=_tracker_name(wanted, others))
        source = replace(
            source, name=wanted.name, tracker=source.tracker or wanted.tracker, keys=source.keys or wanted.keys
        )
        if source not in stored:
            _save(engine, source)
        found[wanted.name] = source
    return found


def holds_rows(engine: Engine, project: str) -> bool:
    queries = (select(table.c.project).where(table.c.project == project) for table in (tables.cursors, tables.issues))
    with engine.connect() as connection:
        return any(connection.scalar(query.limit(1)) for query in queries)


def delete_project(engine: Engine, project: str) -> None:
    """Deletes the project's rows from every table."""
    with engine.begin() as connection:
        for table in tables.metadata.tables.values():
            if "project" in table.c:
                connection.execute(delete(table).where(table.c.project == project))


def _match(configured: Sequence[Source], stored: Sequence[Source]) -> dict[str, Source]:
    """Pairs configured projects with stored ones.

    The surest matches are made first: nothing changed, then only the section's name, then anything but that.
    """
    tests: list[Callable[[Source, Source], bool]] = [
        lambda wanted, source: wanted.name == source.name and _same_place(wanted, source),
        lambda wanted, source: bool(source.keys) and _same_place(wanted, source),
        lambda wanted, source: wanted.name == source.name,
    ]
    found: dict[str, Source] = {}
    for matches in tests:
        for wanted in configured:
            free = (source for source in stored if source not in found.values() and matches(wanted, source))
            if wanted.name not in found and (source := next(free, None)):
                found[wanted.name] = source
    return found


def _same_place(wanted: Source, source: Source) -> bool:
    return source.address in ("", wanted.address) and (not source.keys or source.has_key(wanted.keys[0]))


def _tracker_name(wanted: Source, others: Sequence[Source]) -> str:
    """Chooses the name under which a project's comments are stored.

    Projects on one tracker share it, so that an issue that moves between them gets one comment.
    """
    if shared := next((other.tracker for other in others if other.address == wanted.address), None):
        return shared
    return _unused(wanted.tracker, {other.tracker for other in others if other.address})


def _unused(name: str, taken: Collection[str]) -> str:
    return next(each for each in chain([name], (f"{name}-{n}" for n in count(2))) if each not in taken)


def _save(engine: Engine, source: Source) -> None:
    with engine.begin() as connection:
        upsert(connection, tables.sources, {"project": source.project, "record": RECORD.dump_json(source).decode()})
