"""What becomes of each issue that the tracker gives, or fails to give."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from bot.feed import Feed
from bot.intake.identity import check_namesakes
from bot.intake.own_work import without_own_work
from bot.store.absences import Absence, Why
from bot.store.project_store import ProjectStore
from bot.suggestions.hindsight import stored_hindsight
from bot.suggestions.scorecard import settle
from connectors.errors import ServerFault, Unreadable
from connectors.issue import Issue, same_issue
from connectors.note import MARKER

log = logging.getLogger(__name__)

CLOCK_SLACK = 600  # seconds for which a round may run after it has read the tracker's clock


@dataclass(frozen=True)
class Receiver:
    """Takes issues from a project's tracker into its store, during one round."""

    feed: Feed
    store: ProjectStore
    now: datetime  # by the tracker's clock, when the round began

    def receive(self, issues: Sequence[Issue]) -> None:
        """Stores the public issues, queues the new ones for a comment, and purges the restricted ones."""
        store, forgotten = self.store, self.store.absences.all(Why.FORGOTTEN)
        issues = [issue for issue in issues if issue.id not in forgotten]
        known = self._already_stored(issues)
        for issue in issues:
            if issue.restricted:
                self._keep_out(issue)
        public = self.as_people_left_them([issue for issue in issues if not issue.restricted])
        first = self._first_new_moment()
        # Queued before they are stored: after a crash in between they must still look new.
        store.outbox.queue(issue for issue in public if issue.id not in known and issue.created.timestamp() >= first)
        store.save(public, now=self.now.timestamp() + CLOCK_SLACK)
        store.absences.lift(issue.id for issue in public)
        store.citations.doubt({issue.id for issue in public if issue.is_invalid})
        settle(store.suggestions, public, stored_hindsight(store, self.feed.config, self.feed.kind))

    def as_people_left_them(self, issues: Sequence[Issue]) -> list[Issue]:
        """Gives the issues without the bot's comments and changes. The tracker is asked whose a marked comment is."""
        tracker = self.feed.tracker
        signers = {comment.author for issue in issues for comment in issue.comments if MARKER in comment.text}
        own = {tracker.account or "", *filter(tracker.is_own, signers)} - {""}
        accounts = tuple(sorted(own.union(self.store.source.get().accounts)))
        self.store.source.update(accounts=accounts)
        return [without_own_work(issue, accounts, bool(self.feed.config.apply), tracker.signed_in) for issue in issues]

    def look_up(self, id: str) -> Issue | None:
        """Gives the issue as it is this moment, if it may be used. Otherwise it is hidden or purged."""
        try:
            issue = self.feed.tracker.read(id)
        except Unreadable as error:
            self.set_aside({id: str(error)})
            return None
        if not issue:
            self._note_missing(id)
        elif issue.restricted:
            self._keep_out(issue)
            return None
        return issue

    def set_aside(self, reasons: Mapping[str, str]) -> None:
        """Hides the issues that could not be read, since nothing shows that they are still public."""
        for id, reason in reasons.items():
            earlier = self.store.absences.get(id)
            attempts = earlier.attempts + 1 if earlier and earlier.kind == Why.UNREADABLE else 1
            if attempts == 1:
                log.warning("%s: issue %s cannot be read, and is set aside: see `bot status`", self.feed.name, id)
            self.store.hide([Absence(id, Why.UNREADABLE, self.now.timestamp(), attempts, reason)])

    def _already_stored(self, issues: Sequence[Issue]) -> set[str]:
        """Gives the ids of those that are stored. One that only shares its id with a stored issue is new."""
        stored = self.store.issues.stored([issue.id for issue in issues])
        namesakes = {issue.id for issue in issues if issue.id in stored and not same_issue(stored[issue.id], issue)}
        if namesakes:
            synced = [id for id, stamp in self.store.issues.stamps(namesakes).items() if not stamp.imported]
            check_namesakes(self.feed, self.store, synced)
        return stored.keys() - namesakes

    def _keep_out(self, restricted: Issue) -> None:
        self.store.purge(restricted.id)
        self.store.hide([Absence(restricted.id, Why.RESTRICTED, restricted.updated.timestamp())])

    def _note_missing(self, id: str) -> None:
        """Hides an issue that the tracker did not give, or discards it if the tracker says that it has left."""
        stamp = self.store.issues.stamps([id]).get(id)
        if not stamp or (not stamp.imported and self._has_left(id)):
            self.store.discard(id)
        elif not (absence := self.store.absences.get(id)) or absence.kind != Why.UNSEEN:
            self.store.hide([Absence(id, Why.UNSEEN, self.now.timestamp())])

    def _has_left(self, id: str) -> bool:
        tracker = self.feed.tracker
        with suppress(ServerFault):
            if tracker.has_left(id):
                keys = tracker.keys
                tracker.check_in()  # after a rename, every issue would seem to have left
                return keys == tracker.keys
        return False

    def _first_new_moment(self) -> float:
        """Gives the time from which a bug is new.

        Clocks count whole seconds. Of the first sync's own second, the backfill's issues are old and later ones new.
        """
        if not (cursor := self.store.cursors.get()):  # the project has just been forgotten
            return float("inf")
        return cursor.first_synced + 1e-3 if cursor.synced is None else int(cursor.first_synced)
