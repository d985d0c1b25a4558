"""Gives the trackers' clients what their HTTP calls share: retries for reads, and errors that hold no credential."""

import logging
import time
from collections.abc import Callable
from email.utils import mktime_tz, parsedate_tz
from typing import Any

import requests
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt, wait_random_exponential

from connectors.errors import BadCredentials, Hidden, Refused, ServerFault, Throttled, TrackerError, Unavailable

ATTEMPTS = 4
CHUNK = 16_384  # bytes
LONGEST_WAIT = 120  # seconds; asked to wait longer, a read fails and the service comes back later

# Below these levels they log request URLs and parameters, where Bugzilla's key travels.
for _name in ("urllib3", "bugzilla", "jira"):
    logging.getLogger(_name).setLevel(logging.ERROR)


def with_retries[T](read: Callable[[], T]) -> T:
    """Runs a read, and tries again with exponential back-off while the tracker is unavailable.

    Never use it for a write, which could then be carried out twice.
    """
    jitter = wait_random_exponential(multiplier=0.25, max=10)
    throttled: list[bool] = []  # for each failure, whether it was a 429 that named no time to wait

    def is_worth_retrying(error: BaseException) -> bool:
        if not isinstance(error, Unavailable):
            return False
        throttled.append(error.turned_away and not error.retry_after)
        return error.retry_after <= LONGEST_WAIT

    def wait(state: RetryCallState) -> float:
        return getattr(state.outcome and state.outcome.exception(), "retry_after", 0) + jitter(state)

    try:
        stop = stop_after_attempt(ATTEMPTS)
        return Retrying(retry=retry_if_exception(is_worth_retrying), wait=wait, stop=stop, reraise=True)(read)
    except Unavailable as error:
        if all(throttled):
            raise Throttled(str(error), turned_away=True) from None
        raise


def read_anonymously(url: str, timeout: float, **params: str) -> Any:
    """Fetches the JSON at an address as a visitor who has not signed in. It gives None if they get none."""
    try:
        # Without an `auth` of its own, requests would sign in from a .netrc file.
        reply = requests.get(url, params, auth=lambda request: request, timeout=timeout, allow_redirects=False)
        return reply.json() if reply.status_code == 200 else None
    except requests.RequestException:
        return None


def download(get: Callable[..., requests.Response], url: str, most_bytes: int, timeout: float) -> bytes:
    """Fetches a file with `get`, and stops once it proves too large or too slow.

    No redirect is followed, so the credentials go nowhere else and a login page is not taken for the file.
    """
    deadline, data = time.monotonic() + timeout, bytearray()
    with get(url, stream=True, allow_redirects=False, timeout=timeout) as reply:
        if 300 <= reply.status_code < 400:
            raise Refused("the tracker sent the request elsewhere")
        if reply.status_code == 401:  # both trackers answer so for one file that a good token does not open
            raise Refused("the tracker answered HTTP 401")
        if reply.status_code != 200:
            raise http_failure(reply)
        for chunk in reply.iter_content(CHUNK):
            data += chunk
            if len(data) > most_bytes:
                raise Refused("it is larger than the tracker said")
            if time.monotonic() > deadline:
                raise requests.Timeout
    return bytes(data)


def http_failure(response: requests.Response, detail: str = "") -> TrackerError:
    """Chooses the error to raise for a reply with a failing HTTP status."""
    status = response.status_code
    message = f"the tracker answered HTTP {status}" + (f": {' '.join(detail.split())[:200]}" if detail else "")
    retry_after = _retry_after(response.headers.get("Retry-After", ""))
    if status >= 500 and status != 503 and not retry_after:
        return ServerFault(message)
    if status in (408, 429) or status >= 500:
        return Unavailable(message, retry_after, turned_away=status == 429)
    if status == 401:
        return BadCredentials(message)
    return Hidden(message) if status == 404 else Refused(message)


def network_failure(error: Exception) -> TrackerError:
    """Chooses the error to raise for a request that got no usable reply.

    The original error's text is left out, because it can quote the URL with its key.
    """
    if isinstance(error, requests.exceptions.SSLError):
        return TrackerError("the tracker's TLS certificate was not accepted (REQUESTS_CA_BUNDLE names a private CA)")
    if isinstance(error, requests.Timeout):
        return Unavailable("the tracker did not answer in time")
    if isinstance(error, requests.RequestException) and not isinstance(error, ValueError):
        return Unavailable("the tracker cannot be reached")
    return Unavailable("the reply was not the tracker's JSON")


def _retry_after(header: str) -> float:
    """Reads a Retry-After header, which holds a date or a number, as the seconds to wait."""
    if date := parsedate_tz(header):
        return max(mktime_tz(date) - time.time(), 0)
    return float(header) if header.isdecimal() else 0
