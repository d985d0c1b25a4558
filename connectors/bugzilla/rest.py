"""Sends requests to Bugzilla's REST API, and turns its failures into errors that hold no API key."""

import json
from base64 import b64decode
from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import bugzilla
import requests
from bugzilla.exceptions import BugzillaError

from connectors.errors import BadCredentials, Hidden, Refused, ServerFault, TrackerError
from connectors.tracker import Json, Site
from connectors.transport import download, http_failure, network_failure, with_retries

AUTH_BY_DOMAIN = {".mozilla.org": "header", ".redhat.com": "bearer"}
STATUSES_WITH_AN_ERROR_CODE = (400, 401, 404)
RECORD_BYTES = 20_000  # allowed for all of an attachment's record but its data
# Bugzilla's own error codes
BAD_LOGIN = (300, 301, 305, 306, 307, 410)
NO_SUCH_BUG, NO_SUCH_NAME, UNSEEN = 101, 51, (100, 102)


class Deleted(Hidden):
    """Bugzilla says that the bug does not exist, rather than that this account may not see it."""


class UnknownName(Refused):
    """Bugzilla has no user, component or other such thing by the name that it was given."""


class _Session(requests.Session):
    """A session that applies the site's time-out to every request, as the library has no argument for one."""

    def __init__(self, timeout: float) -> None:
        super().__init__()
        self.timeout = timeout

    def request(self, *args: Any, **kwargs: Any) -> requests.Response:
        kwargs["timeout"] = self.timeout
        return super().request(*args, **kwargs)


class Rest:
    """A connection to one Bugzilla, opened through python-bugzilla. Reads are retried, and writes never are."""

    def __init__(self, site: Site, front_page: str) -> None:
        self._site = site
        try:
            self._library = self._connect(f"{front_page}/rest")
        except Refused:  # a server without URL rewriting
            self._library = self._connect(f"{front_page}/rest.cgi")

    def url(self, path: str) -> str:
        return f"{self._library.url}/{path}"

    def get(self, path: str, **params: object) -> Json:
        return with_retries(lambda: self._translating_errors(lambda: self._send("GET", path, params)))

    def attachment(self, id: int, size: int) -> tuple[Json, bytes]:
        """Fetches the record and the data of an attachment of a known size. This read is not retried."""

        def fetch() -> tuple[Json, bytes]:
            get = partial(self._library.get_requests_session().get, params=self._key_parameter())
            most_bytes = 2 * size + RECORD_BYTES  # the data comes in base64
            reply = json.loads(download(get, self.url(f"bug/attachment/{id}"), most_bytes, self._site.timeout))
            record = reply["attachments"][str(id)]
            return record, b64decode(record["data"])

        return self._translating_errors(fetch)

    def update_bug(self, id: int, changes: Json) -> None:
        self._translating_errors(lambda: self._library.update_bugs([id], changes))

    def add_comment(self, bug_id: int, comment: Json) -> str:
        """Posts a comment and gives its id."""
        return str(self._translating_errors(lambda: self._send("POST", f"bug/{bug_id}/comment", {}, comment)["id"]))

    def edit_comment(self, id: int, text: str) -> None:
        """Replaces a comment's text. Only Mozilla's EditComments extension has this call; other sites refuse it."""
        self._translating_errors(lambda: self._send("PUT", f"editcomments/comment/{id}", {}, {"new_comment": text}))

    def _connect(self, url: str) -> bugzilla.Bugzilla:
        token, style = self._site.token, _auth_style(self._site)
        session = _Session(self._site.timeout)
        if token and style == "header":
            session.headers["X-BUGZILLA-API-KEY"] = token
        if token and style == "bearer":
            session.headers["Authorization"] = f"Bearer {token}"
        key = token if token and style == "parameter" else None
        connect = partial(
            bugzilla.Bugzilla, url, api_key=key, use_creds=False, force_rest=True, requests_session=session
        )
        return with_retries(lambda: self._translating_errors(connect))

    def _send(self, method: str, path: str, params: Json, body: Json | None = None) -> Json:
        """Sends one request through the library's session, and gives the reply's JSON.

        The library's own calls fetch comments and history one bug at a time, give no new comment's id, and lack
        several paths that the bot needs, such as `time` and `whoami`.
        """
        session = self._library.get_requests_session()
        response = session.request(method, self.url(path), params=self._key_parameter() | params, json=body)
        reply = _json_object(response) if response.ok or response.status_code in STATUSES_WITH_AN_ERROR_CODE else None
        if reply and reply.get("error"):
            raise BugzillaError(reply["message"], code=reply["code"])
        response.raise_for_status()
        if reply is None:
            raise ValueError("not Bugzilla's JSON")
        return reply

    def _key_parameter(self) -> Json:
        # On Red Hat's site the library moves the key to a header, and the site refuses a parameter beside that.
        in_header = "Authorization" in self._library.get_requests_session().headers
        return {"Bugzilla_api_key": self._library.api_key} if self._library.api_key and not in_header else {}

    def _translating_errors[T](self, request: Callable[[], T]) -> T:
        """Runs a request, and raises a `TrackerError` in place of whatever it raises."""
        try:
            return request()
        except BugzillaError as error:
            failure = _failure_by_code(error.code or 0, str(error).replace(self._site.token or "\0", "[key]"))
        except requests.HTTPError as error:
            failure = _failure_by_status(error)
        except AttributeError as error:  # the library trips over an error reply whose JSON is not an object
            cause = error.__context__
            failure = _failure_by_status(cause) if isinstance(cause, requests.HTTPError) else network_failure(error)
        except (requests.RequestException, KeyError, TypeError, ValueError) as error:
            failure = network_failure(error)
        raise failure  # outside the handlers, so that no chained exception carries the key


def _auth_style(site: Site) -> str:
    """Chooses how the API key travels: as configured, or else as the site's domain is known to want it."""
    if site.auth != "auto":
        return site.auth
    host = urlsplit(site.url).hostname or ""
    return next((style for domain, style in AUTH_BY_DOMAIN.items() if host.endswith(domain)), "parameter")


def _json_object(response: requests.Response) -> Json | None:
    try:
        reply = response.json()
    except ValueError:
        return None
    return reply if isinstance(reply, dict) else None


def _failure_by_status(error: requests.HTTPError) -> TrackerError:
    """Classifies a failure that has no Bugzilla error code. Only a code can say that a bug is gone; a 404 cannot."""
    assert error.response is not None
    failure = http_failure(error.response)
    return Refused("no Bugzilla REST API answers there (HTTP 404)") if isinstance(failure, Hidden) else failure


def _failure_by_code(code: int, message: str) -> TrackerError:
    if code in BAD_LOGIN:
        return BadCredentials(f"Bugzilla refused the login: {message}")
    if code < 0 or code == 100500:  # faults of the server itself
        return ServerFault(message)
    if code == NO_SUCH_BUG:
        return Deleted(message)
    if code == NO_SUCH_NAME:
        return UnknownName(message)
    return Hidden(message) if code in UNSEEN else Refused(message)
