"""What both trackers' HTTP calls share: back-off for reads, and errors that hold no credential."""

import logging
import time
from collections.abc import Callable
from email.utils import mktime_tz, parsedate_tz
from typing import TypeVar

import requests
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt, wait_random_exponential

from connectors.errors import BadCredentials, Hidden, Refused, TrackerError, Unavailable

T = TypeVar("T")

ATTEMPTS = 4
LONGEST_WAIT = 120  # seconds; asked to wait longer, a read fails and the service comes back later

# Below these levels they log request URLs and parameters, where Bugzilla's key travels.
for _name in ("urllib3", "bugzilla", "jira"):
    logging.getLogger(_name).setLevel(logging.ERROR)


def with_retries(read: Callable[[], T]) -> T:
    """For reads only: a repeated write can post twice."""
    jitter = wait_random_exponential(multiplier=0.25, max=10)

    def wait(state: RetryCallState) -> float:
        return getattr(state.outcome and state.outcome.exception(), "retry_after", 0) + jitter(state)

    passing = retry_if_exception(lambda error: isinstance(error, Unavailable) and error.retry_after <= LONGEST_WAIT)
    return Retrying(retry=passing, wait=wait, stop=stop_after_attempt(ATTEMPTS), reraise=True)(read)


def http_failure(response: requests.Response, detail: str = "") -> TrackerError:
    status = response.status_code
    message = f"the tracker answered HTTP {status}" + (f": {' '.join(detail.split())[:200]}" if detail else "")
    if status in (408, 429) or status >= 500:
        return Unavailable(message, _retry_after(response.headers.get("Retry-After", "")), turned_away=status == 429)
    if status == 401:
        return BadCredentials(message)
    return Hidden(message) if status == 404 else Refused(message)


def network_failure(error: Exception) -> TrackerError:
    """The error's own text is left out, because it can quote the URL with its key."""
    if isinstance(error, requests.exceptions.SSLError):
        return TrackerError("the tracker's TLS certificate was not accepted (REQUESTS_CA_BUNDLE names a private CA)")
    if isinstance(error, requests.Timeout):
        return Unavailable("the tracker did not answer in time")
    if isinstance(error, requests.RequestException) and not isinstance(error, ValueError):
        return Unavailable("the tracker cannot be reached")
    return Unavailable("the reply was not the tracker's JSON")


def _retry_after(header: str) -> float:
    if date := parsedate_tz(header):
        return max(mktime_tz(date) - time.time(), 0)
    return float(header) if header.isdecimal() else 0
