"""A project's state, read from the store alone."""

from datetime import UTC, datetime
from typing import Any

from bot.intake.quotes import exposed_quotes
from bot.project import Project
from bot.store.absences import Why
from bot.store.outbox import State


def status(project: Project) -> dict[str, Any]:
    """Gives the object that `status --json` prints."""
    store = project.store
    cursor, live = store.cursors.get(), store.versions.live()
    failed = {entry.issue_id: entry.reason for entry in store.outbox.entries(State.FAILED)}
    return {
        "project": project.name,
        "issues": store.issues.count(),
        "hidden": store.issues.count() - len(store.issues.ids()),
        "linked": store.issues.count_linked(),
        "synced": f"{datetime.fromtimestamp(cursor.synced, UTC):%Y-%m-%dT%H:%M:%SZ}"
        if cursor and cursor.synced
        else None,
        "post": project.config.post,
        "comments": store.outbox.counts(),
        "set_aside": {id: absence.detail for id, absence in store.absences.all(Why.UNREADABLE).items()} | failed,
        "exposed_quotes": exposed_quotes(store),
        "quiet": project.quiet_kinds(),
        "model": live and live.as_json(),
    }
