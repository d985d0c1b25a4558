"""Opening the database, and bringing its schema up to date."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from filelock import FileLock
from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, inspect, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError

import migrations
from connectors.errors import InputError

SCRIPTS = Path(migrations.__file__).parent
FILE_NAME = "bot.db"
DRIVERS = {"sqlite": "sqlite", "postgresql": "postgresql+psycopg", "postgres": "postgresql+psycopg"}


def open_database(data_dir: Path, url: str = "") -> Engine:
    try:
        address = make_url(url) if url else URL.create("sqlite", database=str(data_dir / FILE_NAME))
        address = address.set(drivername=DRIVERS[address.get_backend_name()])
        engine = create_engine(address, hide_parameters=True, pool_pre_ping=True)
    except ArgumentError, KeyError, ValueError:
        raise InputError("database_url: write it as postgresql://USER@HOST/NAME") from None
    except ImportError:
        raise InputError("database_url: install the `postgres` extra") from None
    if engine.dialect.name == "sqlite":
        event.listen(engine, "connect", _configure_sqlite)
    known = sorted(script.name.partition("_")[0] for script in (SCRIPTS / "versions").glob("*.py"))
    with FileLock(data_dir / "migration.lock"), engine.connect() as connection:
        exists = inspect(connection).has_table("alembic_version")
        revision = connection.scalar(text("SELECT version_num FROM alembic_version")) if exists else None
        if revision and revision not in known:
            raise InputError(f"the database was written by a newer release (schema {revision}): upgrade triage-bot")
        if revision != known[-1]:
            _migrate(connection)
    return engine


@contextmanager
def explaining_failures() -> Iterator[None]:
    """Turns a full disk, a lock held too long or a server that is down into a message for the admin."""
    try:
        yield
    except (DBAPIError, sqlite3.Error) as error:
        reason = str(getattr(error, "orig", error)).partition("\n")[0]
        raise InputError(f"the database (data_dir or database_url) failed: {reason}") from None


def upsert(connection: Connection, table: Table, *rows: Mapping[str, Any], replace: bool = True) -> None:
    """Inserts the rows. One that exists is replaced or, without `replace`, left as it is."""
    insert = resolve_name(f"sqlalchemy.dialects.{connection.dialect.name}:insert")(table)
    keys = list(table.primary_key)
    others = {name: insert.excluded[name] for name in rows[0] if name not in table.primary_key.columns}
    statement = (
        insert.on_conflict_do_update(index_elements=keys, set_=others)
        if replace
        else insert.on_conflict_do_nothing(index_elements=keys)
    )
    connection.execute(statement, rows)


def _configure_sqlite(connection: Any, _record: object) -> None:
    connection.executescript("PRAGMA busy_timeout = 60000; PRAGMA secure_delete = ON")


def _migrate(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE")  # or the driver would commit each table by itself
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(SCRIPTS).replace("%", "%%"))
    command.upgrade(config, "head")
    connection.commit()
