"""Gives the models an issue as its reporter left it, in each of the forms that they read."""

import hashlib
from dataclasses import replace
from datetime import timedelta
from functools import cached_property

from connectors.issue import Issue, as_reported, rewind
from models.text.excerpt import GAP
from models.text.failures import failure_terms
from models.text.form import Form, without_lines
from models.text.markup import LONGEST, UNPRINTABLE, flatten
from models.text.negation import without_denials
from models.text.sentences import sentences
from models.text.tokens import count_terms
from models.text.traces import Trace, exception_names, find_traces, replace_traces

MOST_FOLLOW_UPS = 10


class Report:
    """A report is an issue as it stood when the bot would have spoken. Each form of its text is worked out on demand.

    `filed` has the fields as filed, with what the reporter wrote and attached during the `settling` time. `summary`
    and `description` are the reporter's own words: without the lines of `form`, and without harms that they deny.
    The `description` ends with the excerpts of attached logs, as if they had been pasted.
    """

    def __init__(self, issue: Issue, settling: timedelta = timedelta(), form: Form = frozenset()) -> None:
        self.issue, self.settling, self.form = issue, settling, form
        self.filed = as_reported(issue, issue.created + settling)
        self.time = issue.created.timestamp()

    @cached_property
    def settled(self) -> Issue:
        """The issue at the end of the settling time, with anything that people had changed by then."""
        return self.filed if self.issue.history is None else rewind(self.issue, self.issue.created + self.settling)

    @cached_property
    def is_bug_report(self) -> bool:
        """Where there is no history, only the final type and severity can tell this."""
        return (self.issue if self.issue.history is None else self.settled).is_bug_report

    @cached_property
    def key(self) -> str:
        """This hash of the report's text is its key in a cache. It starts with the `filing_key` of its issue."""
        filed, text = self.filed, _text_key(self.filed)
        as_filed = filing_key(self.issue) if self.issue.changes("summary", "description") else text
        if not filed.comments and not self.form and not self._excerpts and text == as_filed:
            return as_filed
        return f"{as_filed}-{_digest(text, *(c.text for c in filed.comments), str(sorted(self.form)), *self._excerpts)}"

    @cached_property
    def whole_description(self) -> str:
        """The description and the reporter's follow-ups as plain text, with the form still in them."""
        texts = [self.filed.description, *(comment.text for comment in self.filed.comments[:MOST_FOLLOW_UPS])]
        return UNPRINTABLE.sub(" ", "\n\n".join(flatten(text, self.filed.markup) for text in texts)[:LONGEST].strip())

    @cached_property
    def summary(self) -> str:
        return without_denials(UNPRINTABLE.sub(" ", self.filed.summary[:1000])).strip()

    @cached_property
    def description(self) -> str:
        return self._written + self._attached

    @cached_property
    def text(self) -> str:
        return f"{self.summary}\n\n{self.description}"

    @cached_property
    def traces(self) -> list[Trace]:
        shift = len(self._written)
        attached = (replace(each, start=each.start + shift, end=each.end + shift) for each in self._attached_traces)
        return [*self._written_traces, *attached]

    @cached_property
    def prose(self) -> str:
        """The prose is the summary and the description, with each stack trace replaced by its exception's name.

        Comments quote from the prose, and a file can be hidden later. So of attached logs it has only those names.
        """
        written = replace_traces(self._written, self._written_traces)
        return "\n\n".join([self.summary, written, *map(exception_names, self._attached_traces)]).strip()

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

    @cached_property
    def failure_terms(self) -> dict[str, int]:
        return failure_terms(self.text, self.traces)

    @cached_property
    def _written(self) -> str:
        return without_denials(without_lines(self.whole_description, self.form)).strip()

    @cached_property
    def _written_traces(self) -> list[Trace]:
        return find_traces(self._written)

    @property
    def _excerpts(self) -> list[str]:
        return [attachment.excerpt for attachment in self.filed.attachments if attachment.excerpt]

    @property
    def _attached(self) -> str:
        return "".join(GAP + excerpt for excerpt in self._excerpts)

    @cached_property
    def _attached_traces(self) -> list[Trace]:
        return find_traces(self._attached) if self._excerpts else []


def filing_key(issue: Issue) -> str:
    """Gives what every cache key of the issue starts with, however it is read, so that a purge can find them all."""
    return _text_key(rewind(issue) if issue.changes("summary", "description") else issue)


def _text_key(issue: Issue) -> str:
    return _digest(UNPRINTABLE.sub(" ", issue.summary[:1000]).strip(), issue.markup, issue.description)


def _digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:32]
