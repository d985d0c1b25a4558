"""A consistent copy of what cannot be rebuilt: the database, the models and the encoders."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from sqlalchemy import Engine

from bot.store.database import FILE_NAME
from bot.workspace import Workspace
from connectors.errors import InputError


def back_up(workspace: Workspace, target: Path) -> None:
    """Writes a backup into a new folder, which appears only when it is whole. Polling goes on meanwhile."""
    if target.exists():
        raise InputError(f"{target} already exists: name a new folder")
    target.parent.mkdir(parents=True, exist_ok=True)
    with (
        workspace.retraining(),  # a retrain would prune files that the copied rows name
        tempfile.TemporaryDirectory(".partial", f"{target.name}.", target.parent) as scratch,
    ):
        draft = Path(scratch, target.name)
        draft.mkdir(mode=0o700)
        _copy_database(workspace.engine, draft)
        for folder in (workspace.config.models, workspace.config.encoders):
            if folder.exists():
                shutil.copytree(folder, draft / folder.name)
        draft.rename(target)


def _copy_database(engine: Engine, folder: Path) -> None:
    if engine.dialect.name == "sqlite":
        with engine.connect() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(folder / FILE_NAME),))
        return
    address = engine.url.set(drivername="postgresql")._replace(password=None).render_as_string()
    environment = os.environ | ({"PGPASSWORD": engine.url.password} if engine.url.password else {})
    command = ["pg_dump", "--no-owner", "--file", str(folder / "database.sql"), "--dbname", address]
    try:
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
    except FileNotFoundError:
        raise InputError("pg_dump is not installed: add PostgreSQL's client, at least as new as the server") from None
    if done.returncode:
        raise InputError(f"pg_dump failed: {' '.join(done.stderr.split())}")
