"""Whose rows the store holds, which issues are out of sight, what comments cite, and when to leave a tracker alone."""

import json
import re

from alembic import op
from sqlalchemy import Column, Connection, Double, Integer, Text, text

revision = "0002"
down_revision = "0001"

# How format 1 cites an issue on Bugzilla and on Jira, and the lines on which it quotes the summary too.
CITED = re.compile(r"(?m)(^(?:Possible duplicate|Related): )?(?:\bbug (\d+)|\b(\w+-\d+))\b")


def upgrade() -> None:
    sources = op.create_table(
        "sources", Column("project", Text, primary_key=True), Column("record", Text, nullable=False)
    )
    op.create_table(
        "absences",
        Column("project", Text, primary_key=True),
        Column("issue_id", Text, primary_key=True),
        Column("kind", Text, nullable=False),
        Column("since", Double, nullable=False),
        Column("attempts", Integer, nullable=False),
        Column("detail", Text, nullable=False),
    )
    citations = op.create_table(
        "citations",
        Column("project", Text, primary_key=True),
        Column("issue_id", Text, primary_key=True),
        Column("cited_id", Text, primary_key=True),
        Column("cited_key", Text, nullable=False),
        Column("quote", Text, nullable=False),
        Column("checked", Double, nullable=False),
    )
    op.create_table(
        "pauses",
        Column("subject", Text, primary_key=True),
        Column("until", Double, nullable=False),
        Column("strikes", Integer, nullable=False),
        Column("reason", Text, nullable=False),
    )
    op.execute("INSERT INTO absences SELECT project, issue_id, 'unreadable', 0, 0, reason FROM problems")
    op.drop_table("problems")
    # Format 1 dropped the comments and changes of people who quoted the bot, so every issue is read again.
    op.add_column("cursors", Column("rereading", Text))
    op.execute("UPDATE cursors SET rereading = '', rescanned = 0")
    op.bulk_insert(sources, _sources(op.get_bind()))
    op.bulk_insert(citations, _citations(op.get_bind()))


def _sources(connection: Connection) -> list[dict[str, object]]:
    """Gives each stored project a source. Format 1 has no address, so the next sync checks the configured one."""

    def by_project(query: str) -> dict[str, str]:
        return {project: value for project, value in connection.execute(text(query))}

    scopes = by_project("SELECT project, scope FROM cursors")
    trackers = by_project("SELECT project, tracker FROM comments ORDER BY filed")
    others = connection.scalars(text("SELECT project FROM issues UNION SELECT project FROM models"))
    rows: list[dict[str, object]] = []
    for name in sorted({*scopes, *trackers, *others}):
        keys = json.loads(scopes[name])[:1] if scopes.get(name) else _only_product(connection, name)
        record = {"project": name, "name": name, "tracker": trackers.get(name, ""), "address": "", "keys": keys}
        rows.append({"project": name, "record": json.dumps(record)})
    return rows


def _only_product(connection: Connection, project: str) -> list[str]:
    """Finds the key of a project that was never synced, where its imported issues all name the same one."""
    records = connection.scalars(text("SELECT record FROM issues WHERE project = :project"), {"project": project})
    products = {json.loads(record)["project"] for record in records} - {""}
    return list(products) if len(products) == 1 else []


def _citations(connection: Connection) -> list[dict[str, object]]:
    ids = {(project, key): id for project, key, id in connection.execute(text("SELECT project, key, id FROM issues"))}
    rows: dict[tuple[str, str, str], dict[str, object]] = {}
    comments = text("SELECT project, issue_id, text FROM comments WHERE text IS NOT NULL")
    for project, issue_id, comment in connection.execute(comments):
        for quoting, number, key in sorted(CITED.findall(comment)):  # of two citations, the quote is kept
            if cited_id := ids.get((project, number or key)):
                row = {"project": project, "issue_id": issue_id, "cited_id": cited_id, "cited_key": number or key}
                rows[project, issue_id, cited_id] = row | {"quote": "standing" if quoting else "none", "checked": 0}
    return list(rows.values())
