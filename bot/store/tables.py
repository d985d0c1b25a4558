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
    Column("rereading", Text),
)
sources = Table(
    "sources",
    metadata,
    Column("project", Text, primary_key=True),  # as in every other table: the name that the project had first
    Column("record", Text, nullable=False),  # the Source, as JSON
)
absences = Table(
    "absences",
    metadata,
    Column("project", Text, primary_key=True),
    Column("issue_id", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("since", Double, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("detail", Text, nullable=False),
)
citations = Table(
    "citations",
    metadata,
    Column("project", Text, primary_key=True),
    Column("issue_id", Text, primary_key=True),  # the issue that the comment is on
    Column("cited_id", Text, primary_key=True),
    Column("cited_key", Text, nullable=False),
    Column("quote", Text, nullable=False),
    Column("checked", Double, nullable=False),
)
pauses = Table(
    "pauses",
    metadata,
    Column("subject", Text, primary_key=True),
    Column("until", Double, nullable=False),
    Column("strikes", Integer, nullable=False),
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
