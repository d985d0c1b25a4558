"""Gives the models an issue as it was filed, in each of the forms that they read."""

import hashlib
import re
from functools import cached_property

from connectors.issue import Issue, rewind
from models.text.markup import flatten
from models.text.sentences import sentences
from models.text.tokens import count_terms
from models.text.traces import Trace, find_traces, replace_traces

UNPRINTABLE = re.compile(r"\x1b\[[0-9;]{0,20}[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")


class Report:
    """A report is an issue rewound to its filing. Each form of its text is worked out when first asked for."""

    def __init__(self, issue: Issue) -> None:
        self.filed = rewind(issue)
        self.time = issue.created.timestamp()
        self.summary = UNPRINTABLE.sub(" ", self.filed.summary[:1000]).strip()

    @cached_property
    def key(self) -> str:
        """This hash of the report's text is its key in a cache."""
        text = f"{self.summary}\0{self.filed.markup}\0{self.filed.description}"
        return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]

    @cached_property
    def description(self) -> str:
        return UNPRINTABLE.sub(" ", flatten(self.filed.description, self.filed.markup))

    @cached_property
    def text(self) -> str:
        return f"{self.summary}\n\n{self.description}"

    @cached_property
    def traces(self) -> list[Trace]:
        return find_traces(self.description)

    @cached_property
    def prose(self) -> str:
        """The prose is the summary and the description, with each stack trace replaced by its exception's name."""
        return f"{self.summary}\n\n{replace_traces(self.description, self.traces)}".strip()

    @cached_property
    def sentences(self) -> list[str]:
        return sentences(self.prose)

    @cached_property
    def terms(self) -> dict[str, int]:
        return count_terms(self.text)

    @cached_property
    def summary_terms(self) -> dict[str, int]:
        return count_terms(self.summary)

    @cached_property
    def prose_terms(self) -> dict[str, int]:
        return count_terms(self.prose)

    @cached_property
    def opening_terms(self) -> dict[str, int]:
        """These are the terms of the summary and the first lines, which come before any pasted log."""
        return count_terms(f"{self.summary} {self.text[:500]}")
