"""Taking a quote out of a posted comment, once the issue that it quotes may no longer be read by all."""

import logging
import re
from contextlib import suppress

from bot.feed import Feed
from bot.store.absences import Why
from bot.store.citations import Cited, Quoting
from bot.store.outbox import State
from bot.store.project_store import ProjectStore
from connectors.errors import Refused, ServerFault, Unreadable

log = logging.getLogger(__name__)

MOST_CHECKS = 100  # in one round


def take_back_quotes(feed: Feed, store: ProjectStore, also_the_old: bool) -> None:
    """Cuts each quote that has come into doubt out of its posted comment, where the tracker allows that."""
    states = (Quoting.DOUBTED, Quoting.WATCHED, Quoting.EXPOSED) if also_the_old else (Quoting.DOUBTED,)
    for cited in store.citations.quotes(*states)[:MOST_CHECKS]:
        try:
            store.citations.settle(cited, _review(feed, store, cited))
        except Unreadable, ServerFault:
            store.citations.settle(cited, Quoting.WATCHED if cited.quote == Quoting.DOUBTED else cited.quote)


def exposed_quotes(store: ProjectStore) -> list[dict[str, str]]:
    """Gives the posted comments that an admin has to hide, unless the next poll can edit them."""
    return [
        {"issue": issue.key, "quotes": cited.cited_key, "state": cited.quote}
        for cited in store.citations.quotes(Quoting.DOUBTED, Quoting.EXPOSED)
        if _posted(store, cited) and (issue := store.issues.get(cited.issue_id))
    ]


def _posted(store: ProjectStore, cited: Cited) -> bool:
    entry = store.outbox.entry(cited.issue_id)
    return entry is not None and entry.sent is not None and entry.state not in (State.FAILED, State.DELAYED)


def _review(feed: Feed, store: ProjectStore, cited: Cited) -> Quoting:
    """Looks at one quote, cuts it out if need be, and gives its new state."""
    if not _posted(store, cited):
        return Quoting.NONE
    if not store.issues.get(cited.issue_id):  # the comment itself is out of reach for now
        return Quoting.WATCHED
    if _harmless(feed, store, cited.cited_id):
        return Quoting.STANDING if store.issues.get(cited.cited_id) else Quoting.WATCHED
    store.outbox.blank(cited.issue_id)
    return _cut_out(feed, cited)


def _harmless(feed: Feed, store: ProjectStore, id: str) -> bool:
    """Tells whether the issue may still be quoted."""
    if (absence := store.absences.get(id)) and absence.kind == Why.FORGOTTEN:
        return False
    public = feed.tracker.anyone_may_read(id)
    with suppress(Unreadable):
        if issue := feed.tracker.read(id):
            return (public or feed.config.quote_summaries) and not issue.restricted and not issue.is_invalid
    return public


def _cut_out(feed: Feed, cited: Cited) -> Quoting:
    if not feed.tracker.signed_in:
        return Quoting.EXPOSED
    if not (issue := feed.tracker.read(cited.issue_id)):
        return Quoting.WATCHED
    if not (comment := feed.tracker.own_comment(issue)):
        return Quoting.NONE
    text = re.sub(rf"(?m)(?<![\w-])({re.escape(cited.cited_key)}), .*$", r"\1", comment.text)
    try:
        if text != comment.text:
            feed.tracker.reword(issue, comment, text)
    except Refused:
        if not comment.private:
            if cited.quote != Quoting.EXPOSED:
                log.warning("%s: the comment on %s needs hiding: see `bot status`", feed.name, issue.key)
            return Quoting.EXPOSED
    return Quoting.NONE
