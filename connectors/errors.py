"""Failures whose message is written for the person running the bot."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """Something that the user can put right. It is shown as one line, without a traceback."""


class RepositoryError(InputError):
    pass


class DamagedModel(InputError):
    """A trained model's or an encoder's file is missing or unreadable. A retrain replaces it."""


class TrackerError(InputError):
    """`setting` names the configuration key most likely at fault."""

    def __init__(self, message: str, setting: str = "url") -> None:
        super().__init__(message)
        self.setting = setting


class BadCredentials(TrackerError):
    def __init__(self, message: str, setting: str = "token_env") -> None:
        super().__init__(message, setting)


class NoProject(TrackerError):
    """The account sees no project by the configured name: it is misspelt or renamed, or access is gone."""

    def __init__(self, message: str, setting: str = "key") -> None:
        super().__init__(message, setting)


class Unavailable(TrackerError):
    """A fault that may pass. After a write it leaves the outcome unknown, unless the request was `turned_away`."""

    def __init__(self, message: str, retry_after: float = 0, turned_away: bool = False) -> None:
        super().__init__(message)
        self.retry_after, self.turned_away = retry_after, turned_away


class ServerFault(Unavailable):
    """The tracker took the request and failed at it, which one damaged issue can cause."""


class Throttled(Unavailable):
    """The tracker turned away every attempt at a read, and did not say for how long it would."""


class Unreadable(TrackerError):
    """One issue cannot be read, although the tracker answers other requests."""


class Refused(TrackerError):
    """The tracker understood the request and did not carry it out."""


class Hidden(Refused):
    """The thing asked for is deleted, or this account may not see it."""


def nearest(word: str, choices: Iterable[str]) -> str:
    """A hint to put after a message, or nothing."""
    spelt = {choice.lower(): choice for choice in sorted(choices)}
    close = get_close_matches(word.lower(), spelt, 1)
    return f" (did you mean {spelt[close[0]]}?)" if close else ""
