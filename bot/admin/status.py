"""A project's state, read from the store alone."""

from datetime import UTC, datetime
from typing import Any

from bot.intake.quotes import exposed_quotes
from bot.project import Project
from bot.store.absences import Why
from bot.store.outbox import State
from bot.suggestions.scorecard import quiet_kinds


def status(project: Project) -> dict[str, Any]:
    cursor, live = project.cursors.get(), project.versions.live()
    failed = {entry.issue_id: entry.reason for entry in project.outbox.entries(State.FAILED)}
    return {
        "project": project.name,
        "issues": project.issues.count(),
        "hidden": project.issues.count() - len(project.issues.ids()),
        "linked": project.issues.count_linked(),
        "synced": f"{datetime.fromtimestamp(cursor.synced, UTC):%Y-%m-%dT%H:%M:%SZ}"
        if cursor and cursor.synced
        else None,
        "post": project.config.post,
        "comments": project.outbox.counts(),
        "set_aside": {id: absence.detail for id, absence in project.absences.all(Why.UNREADABLE).items()} | failed,
        "exposed_quotes": exposed_quotes(project),
        "quiet": quiet_kinds(project),
        "model": live and vars(live),
    }
