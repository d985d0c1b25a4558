"""Reading the logs that are attached to bugs, within limits that keep the load on the tracker small."""

import logging
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from bot.intake.receiving import Receiver
from connectors.decoding import decode_leniently
from connectors.errors import Refused, TrackerError, Unavailable
from connectors.issue import Attachment, Issue, with_excerpts
from models.text.excerpt import excerpt

log = logging.getLogger(__name__)

LARGEST = 2_000_000  # bytes
MOST_FILES = 3  # of one bug
MOST_FAILURES = 3  # of one file's download
# Of bugs that are not about to get a comment, only recent ones' files are read, and few at a time. Mozilla's Bugzilla
# bans an address that asks for more than 75 in a minute.
RECENT, MOST_AT_A_TIME = timedelta(days=30), 20

LOG_NAME = re.compile(r"(?i)\.(?:log|txt|out|err|crash|(?:stack|back)?trace)(?:\.[\d-]+)?$")
TEXT_TYPE = re.compile(r"(?i)text/(?:plain|x-log)\b")
# Browsers call these plain text too.
CODE_NAME = re.compile(r"(?i)\.(?:patch|diff|java|kt|cs|py|rb|php|[jt]s|go|rs|[ch](?:pp)?|cc|sh|sql|xml|html?)$")


class AttachmentReader:
    """Stores the excerpts of one project's attached logs, during one round. No failed download makes it raise."""

    def __init__(self, receiver: Receiver) -> None:
        self._receiver, self._feed, self._issues = receiver, receiver.feed, receiver.store.issues
        self._patience = MOST_FAILURES  # how many more downloads may fail before the rest are left for a later round

    def with_logs(self, issue: Issue) -> Issue:
        """Gives a bug that was just read from the tracker with the excerpts of all that has been attached so far."""
        if not _logs(issue):
            return issue
        self._receiver.receive([issue])  # a search that lags may not yet have shown its files
        for attachment in _unread(_logs(self._with_stored_excerpts(issue))):
            self._read(issue, attachment)
        return self._with_stored_excerpts(issue)

    def catch_up(self, carry_on: Callable[[], bool]) -> None:
        """Reads a few of the files that came with recent bugs while they settled, the newest bug's first."""
        since = self._receiver.now - RECENT
        settling = timedelta(minutes=self._feed.config.settle_minutes)
        bugs = [issue for issue in self._issues.synced_since(since) if issue.created >= since and issue.is_bug_report]
        due = [
            (bug, attachment)
            for bug in sorted(bugs, key=lambda bug: bug.created, reverse=True)
            for attachment in _unread(_logs(bug, until=bug.created + settling))
        ]
        for bug, attachment in due[:MOST_AT_A_TIME]:
            self._read(bug, attachment)
            if not carry_on():
                return

    def _with_stored_excerpts(self, issue: Issue) -> Issue:
        stored = self._issues.get(issue.id)
        return with_excerpts(issue, stored.attachments if stored else ())

    def _read(self, issue: Issue, attachment: Attachment) -> None:
        if self._patience <= 0:
            return
        try:
            data = self._feed.tracker.download(attachment)
        except TrackerError as error:
            log.warning("%s: attachment %s of %s was not read: %s", self._feed.name, attachment.id, issue.key, error)
            attachment = self._after_failure(attachment, error)
        else:
            attachment = replace(attachment, excerpt=excerpt(decode_leniently(data)))
        self._issues.note_reading(issue.id, attachment)

    def _after_failure(self, attachment: Attachment, error: TrackerError) -> Attachment:
        """Counts the failure. A refused file is given up, and a rate limit ends the downloads."""
        if isinstance(error, Refused):
            return replace(attachment, failures=MOST_FAILURES)
        is_rate_limit = isinstance(error, Unavailable) and (error.turned_away or error.retry_after)
        self._patience = 0 if is_rate_limit else self._patience - 1
        return replace(attachment, failures=attachment.failures + 1)


def _logs(issue: Issue, until: datetime | None = None) -> list[Attachment]:
    """Chooses the first few attachments that may be read and look like logs."""
    logs = [each for each in issue.attachments if each.readable and 0 < each.size <= LARGEST and _is_text(each)]
    first = sorted(logs, key=lambda each: each.created)[:MOST_FILES]
    return [each for each in first if until is None or each.created <= until]


def _is_text(attachment: Attachment) -> bool:
    is_plain = TEXT_TYPE.match(attachment.content_type) and not CODE_NAME.search(attachment.name)
    return bool(is_plain or LOG_NAME.search(attachment.name))


def _unread(logs: Sequence[Attachment]) -> list[Attachment]:
    return [each for each in logs if each.excerpt is None and each.failures < MOST_FAILURES]
