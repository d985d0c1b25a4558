"""The first tables."""

from alembic import op
from sqlalchemy import Boolean, Column, Double, Integer, Text

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "issues",
        Column("project", Text, primary_key=True),
        Column("id", Text, primary_key=True),
        Column("key", Text, nullable=False, index=True),
        Column("updated", Double, nullable=False),
        Column("imported", Boolean, nullable=False),
        Column("digest", Text, nullable=False),
        Column("record", Text, nullable=False),
    )
    op.create_index("ix_issues_digests", "issues", ["project", "id", "digest"])
    op.create_table(
        "cursors",
        Column("project", Text, primary_key=True),
        Column("first_synced", Double, nullable=False),
        Column("synced", Double),
        Column("scan_started", Double),
        Column("resume", Text, nullable=False),
        Column("rescanned", Double, nullable=False),
        Column("scope", Text, nullable=False),
    )
    op.create_table(
        "problems",
        Column("project", Text, primary_key=True),
        Column("issue_id", Text, primary_key=True),
        Column("reason", Text, nullable=False),
    )
    op.create_table(
        "links",
        Column("project", Text, primary_key=True),
        Column("issue_id", Text, primary_key=True),
        Column("commit_id", Text, primary_key=True),
    )
    op.create_table(
        "models",
        Column("project", Text, primary_key=True),
        Column("version", Integer, primary_key=True),
        Column("trained", Double, nullable=False),
        Column("live", Boolean, nullable=False),
        Column("pinned", Boolean, nullable=False),
        Column("summary", Text, nullable=False),
    )
    op.create_table(
        "predictions",
        Column("project", Text, primary_key=True),
        Column("issue_id", Text, primary_key=True),
        Column("model_version", Integer),
        Column("made", Double, nullable=False),
        Column("record", Text, nullable=False),
    )
    op.create_table(
        "suggestions",
        Column("project", Text, primary_key=True),
        Column("issue_id", Text, primary_key=True),
        Column("kind", Text, primary_key=True),
        Column("values", Text, nullable=False),
        Column("made", Double, nullable=False),
        Column("shown", Boolean, nullable=False),
        Column("applied", Boolean, nullable=False),
        Column("outcome", Text, nullable=False),
    )
    op.create_table(
        "comments",
        Column("tracker", Text, primary_key=True),
        Column("issue_id", Text, primary_key=True),
        Column("project", Text, nullable=False),
        Column("filed", Double, nullable=False),
        Column("state", Text, nullable=False, index=True),
        Column("turn", Integer, nullable=False),
        Column("failures", Integer, nullable=False),
        Column("sent", Double),
        Column("text", Text),
        Column("comment_id", Text),
        Column("reason", Text, nullable=False),
    )
