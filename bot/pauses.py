"""Leaving a tracker alone after it has turned the bot away. A pause is stored, so it holds across restarts."""

import hashlib
import time
from collections.abc import Iterator
from contextlib import contextmanager
from math import ceil

from bot.project import Project, configured_source
from bot.store.pauses import Pause
from connectors.errors import BadCredentials, Throttled, TrackerError, Unavailable

# In seconds, by the number of failures in a row. Mozilla's Bugzilla bans an address for an hour after five wrong keys
# in a minute, and starts the hour again at each request, so only a longer silence ends a ban.
AFTER_BAD_LOGIN = (0, 0, 300, 900, 3900)
AFTER_THROTTLING = {"bugzilla": (3900,), "jira": (60, 300, 900, 3900)}
LONGEST = 86_400


class Paused(Unavailable):
    """No request was sent."""


@contextmanager
def backing_off(project: Project) -> Iterator[None]:
    """Goes around all talk with the tracker. It refuses during a pause, and starts one when the tracker asks for it."""
    store, (tracker, login) = project.workspace.pauses, _subjects(project)
    earlier = store.of(tracker, login)
    for pause in earlier.values():
        if 0 < (left := pause.until - time.time()) <= LONGEST:  # a longer one was set by a clock that was wrong
            error = Paused(f"{pause.reason}. The tracker is left alone for another {ceil(left / 60)} min", left)
            if pause.subject == login:
                error.setting, error.args = "token_env", (f"{error}, or until the token changes",)
            raise error
    try:
        yield
    except TrackerError as error:
        if calls_for_a_pause(error):
            subject = login if isinstance(error, BadCredentials) else tracker
            strikes = earlier[subject].strikes + 1 if subject in earlier else 1
            store.save(Pause(subject, time.time() + _length(project, error, strikes), strikes, str(error)))
        raise
    for pause in earlier.values():
        store.end(pause)


def calls_for_a_pause(error: TrackerError) -> bool:
    return isinstance(error, BadCredentials | Throttled) or (isinstance(error, Unavailable) and error.retry_after > 0)


def _length(project: Project, error: TrackerError, strikes: int) -> float:
    if isinstance(error, Unavailable) and error.retry_after:
        return min(error.retry_after, LONGEST)
    lengths = AFTER_BAD_LOGIN if isinstance(error, BadCredentials) else AFTER_THROTTLING[project.tracker_config.kind]
    return lengths[min(strikes, len(lengths)) - 1]


def _subjects(project: Project) -> tuple[str, str]:
    """Names for the tracker and for this login on it. The second is too short to give the token away."""
    config = project.workspace.config
    site, address = config.site(project.config), configured_source(config, project.name).address
    digest = hashlib.sha256(repr((site.user, site.token, site.auth)).encode()).hexdigest()
    return address, f"{address} {digest[:6]}"
