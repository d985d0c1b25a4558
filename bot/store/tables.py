"""The schema as the newest migration leaves it. Times are epoch seconds."""

from sqlalchemy import Boolean, Column, Double, Index, Integer, MetaData, Table, Text

metadata = MetaData()

issues = Table(
    "issues",
    metadata,
    Column("project", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("key", Text, nullable=False, index=True),
    Column("updated", Double, nullable=False),
    Column("imported", Boolean, nullable=False),  # never yet seen on the tracker
    Column("digest", Text, nullable=False),
    Column("record", Text, nullable=False),  # the Issue with its history, as JSON
    Index("ix_issues_digests", "project", "id", "digest"),  # finds what changed without reading any record
)
cursors = Table(
    "cursors",
    metadata,
    Column("project", Text, primary_key=True),
    Column("first_synced", Double, nullable=False),
    Column("synced", Double),
    Column("scan_started", Double),
    Column("resume", Text, nullable=False),
    Column("rescanned", Double, nullable=False),
    Column("scope", Text, nullable=False),
)
problems = Table(
    "problems",
    metadata,
    Column("project", Text, primary_key=True),
    Column("issue_id", Text, primary_key=True),
    Column("reason", Text, nullable=False),
)
links = Table(
    "links",
    metadata,
    Column("project", Text, primary_key=True),
    Column("issue_id", Text, primary_key=True),
    Column("commit_id", Text, primary_key=True),
)
models = Table(
    "models",
    metadata,
    Column("project", Text, primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("trained", Double, nullable=False),
    Column("live", Boolean, nullable=False),
    Column("pinned", Boolean, nullable=False),
    Column("summary", Text, nullable=False),
)
predictions = Table(
    "predictions",
    metadata,
    Column("project", Text, primary_key=True),
    Column("issue_id", Text, primary_key=True),
    Column("model_version", Integer),
    Column("made", Double, nullable=False),
    Column("record", Text, nullable=False),
)
suggestions = Table(
    "suggestions",
    metadata,
    Column("project", Text, primary_key=True),
    Column("issue_id", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("values", Text, nullable=False),
    Column("made", Double, nullable=False),
    Column("shown", Boolean, nullable=False),
    Column("applied", Boolean, nullable=False),
    Column("outcome", Text, nullable=False),
)

comments = Table(
    "comments",
    metadata,
    Column("tracker", Text, primary_key=True),  # not the project, so that a moved issue keeps its row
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
