"""These errors have messages that are written for the person who runs the bot."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """Something is wrong that the user can put right. It is shown as one line, without a traceback."""


class RepositoryError(InputError):
    """A git repository cannot be read or fetched."""

    pass


class DamagedModel(InputError):
    """A trained model's or an encoder's file is missing or unreadable. A retrain replaces it."""


class TrackerError(InputError):
    """A request to the tracker failed. `setting` names the configuration key most likely at fault."""

    def __init__(self, message: str, setting: str = "url") -> None:
        super().__init__(message)
        self.setting = setting


class BadCredentials(TrackerError):
    """The tracker refused the token, or wants one where there is none."""

    def __init__(self, message: str, setting: str = "token_env") -> None:
        super().__init__(message, setting)


class NoProject(TrackerError):
    """The account sees no project by the configured name: it is misspelt or renamed, or access is gone."""

    def __init__(self, message: str, setting: str = "key") -> None:
        super().__init__(message, setting)


class Unavailable(TrackerError):
    """The tracker gave no usable answer, and may give one later. `retry_after` is the seconds that it asked for.

    After a write this leaves the outcome unknown, unless a rate limit `turned_away` the request.
    """

    def __init__(self, message: str, retry_after: float = 0, turned_away: bool = False) -> None:
        super().__init__(message)
        self.retry_after, self.turned_away = retry_after, turned_away


class ServerFault(Unavailable):
    """The tracker took the request and failed at it, which one damaged issue can cause."""


class Throttled(Unavailable):
    """A rate limit turned away every attempt at a read, and the tracker did not say how long to wait."""


class Unreadable(TrackerError):
    """One issue cannot be read, although the tracker answers other requests."""


class Refused(TrackerError):
    """The tracker understood the request and did not carry it out."""


class Hidden(Refused):
    """The thing asked for is deleted, or this account may not see it."""


def nearest(word: str, choices: Iterable[str]) -> str:
    """Suggests the choice closest to a misspelt word, as " (did you mean X?)". It is empty if none is close."""
    spelt = {choice.lower(): choice for choice in sorted(choices)}
    close = get_close_matches(word.lower(), spelt, 1)
    return f" (did you mean {spelt[close[0]]}?)" if close else ""
