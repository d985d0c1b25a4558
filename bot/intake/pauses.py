"""Leaving a tracker alone after it has turned the bot away. A pause is stored, so it holds across restarts."""

import hashlib
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime
from math import ceil

from bot.feed import Feed
from bot.store.pauses import Pause, PauseStore
from connectors.errors import BadCredentials, Throttled, TrackerError, Unavailable

# In seconds, by the number of failures in a row. Mozilla's Bugzilla bans an address for an hour after five wrong keys
# in a minute, and starts the hour again at each request, so only a longer silence ends a ban.
AFTER_BAD_LOGIN = (0, 0, 300, 900, 3900)
LONGEST = 86_400


class Paused(TrackerError):
    """The tracker is being left alone for now, so no request was sent."""


def backing_off(feed: Feed) -> AbstractContextManager[None]:
    """Goes around all talk with the tracker. It refuses during a pause, and starts one when the tracker asks for it."""
    return _pausing(feed.pauses, feed.address, asks_for_a_pause, feed.kind.pauses_after_throttling)


def sign_in(feed: Feed) -> datetime:
    """Checks in with the tracker and gives its time. A login that keeps failing is paused until the token changes."""
    site = feed.site()
    digest = hashlib.sha256(repr((site.url, site.user, site.token, site.auth)).encode()).hexdigest()
    login = f"login {digest[:8]}"  # too short to give the token away
    with _pausing(feed.pauses, login, lambda error: isinstance(error, BadCredentials), AFTER_BAD_LOGIN, "token_env"):
        return feed.tracker.check_in()


def asks_for_a_pause(error: TrackerError) -> bool:
    return isinstance(error, Throttled) or (isinstance(error, Unavailable) and error.retry_after > 0)


@contextmanager
def _pausing(
    store: PauseStore,
    subject: str,
    counts: Callable[[TrackerError], bool],
    lengths: Sequence[float],
    setting: str = "url",
) -> Iterator[None]:
    """Refuses while the subject is paused, and pauses it after an error that `counts`, for longer each time."""
    earlier = store.get(subject)
    if earlier and 0 < (left := earlier.until - time.time()) <= LONGEST:  # a wrong clock set any longer one
        raise Paused(f"{earlier.reason}; it is not tried again for {ceil(left / 60)} min", setting)
    try:
        yield
    except TrackerError as error:
        if counts(error):
            strikes = earlier.strikes + 1 if earlier else 1
            length = getattr(error, "retry_after", 0) or lengths[min(strikes, len(lengths)) - 1]
            store.save(Pause(subject, time.time() + min(length, LONGEST), strikes, str(error)))
        raise
    if earlier:
        store.end(earlier)
