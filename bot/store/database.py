"""Opening the database, and bringing its schema up to date."""

from collections.abc import Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from filelock import FileLock
from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, inspect, text

import migrations
from connectors.errors import InputError

SCRIPTS = Path(migrations.__file__).parent
FILE_NAME = "bot.db"


def open_database(data_dir: Path, url: str = "") -> Engine:
    engine = create_engine(url or URL.create("sqlite", database=str(data_dir / FILE_NAME)), hide_parameters=True)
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


def upsert(connection: Connection, table: Table, row: Mapping[str, Any], replace: bool = True) -> None:
    """Without `replace`, an existing row stays as it is."""
    insert = resolve_name(f"sqlalchemy.dialects.{connection.dialect.name}:insert")(table)
    keys = list(table.primary_key)
    others = {name: insert.excluded[name] for name in row if name not in table.primary_key.columns}
    statement = insert.on_conflict_do_update(keys, set_=others) if replace else insert.on_conflict_do_nothing(keys)
    connection.execute(statement, row)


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
