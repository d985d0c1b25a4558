"""A project's state, read from the store alone."""

from datetime import UTC, datetime
from typing import Any

from bot.project import Project
from bot.scorecard import quiet_kinds
from bot.store.outbox import State


def status(project: Project) -> dict[str, Any]:
    cursor, live = project.cursors.get(), project.versions.live()
    failed = {entry.issue_id: entry.reason for entry in project.outbox.entries(State.FAILED)}
    return {
        "project": project.name,
        "issues": project.issues.count(),
        "linked": project.issues.count_linked(),
        "synced": f"{datetime.fromtimestamp(cursor.synced, UTC):%Y-%m-%dT%H:%M:%SZ}"
        if cursor and cursor.synced
        else None,
        "post": project.config.post,
        "comments": project.outbox.counts(),
        "set_aside": project.issues.problems() | failed,
        "quiet": quiet_kinds(project),
        "model": live and vars(live),
    }
