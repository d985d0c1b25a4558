"""Sends requests to Jira's REST API, and turns its failures into errors that hold no token."""

from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import quote

import requests
from jira import JIRA, JIRAError

from connectors.errors import BadCredentials
from connectors.tracker import Json, Site
from connectors.transport import download, http_failure, network_failure, with_retries

PAGE = 100
# Jira otherwise translates the names of types, resolutions and priorities into the account's language.
ENGLISH = {"Accept-Language": "en", "X-Force-Accept-Language": "true"}


class Rest:
    """A connection to one Jira, opened through the jira library. Reads are retried, and writes never are."""

    def __init__(self, site: Site) -> None:
        self.site = site
        auth: dict[str, Any] = {}
        if site.token:
            auth = {"basic_auth": (site.user, site.token)} if site.user else {"token_auth": site.token}
        # With any retries allowed, the library repeats a POST after a dropped connection.
        connect = partial(
            JIRA, site.url, {"headers": ENGLISH}, max_retries=0, timeout=site.timeout, logging=False, **auth
        )
        self._jira = with_retries(lambda: self._translating_errors(connect))
        self.cloud = self._jira.deploymentType == "Cloud"
        self.replied_at = ""  # the last reply's Date header

    def all(self, path: str, name: str, **params: str) -> list[Json]:
        """Fetches every page of a paged reply, and joins the lists that they hold under `name`."""
        entries: list[Json] = []
        while True:
            reply = self.get(path, startAt=len(entries), maxResults=PAGE, **params)
            entries += reply[name]
            if not reply[name] or len(entries) >= reply["total"]:
                return entries

    def get(self, path: str, **params: object) -> Any:
        return with_retries(lambda: self._translating_errors(lambda: self._send("GET", path, params=params)))

    def attachment(self, id: int, name: str, size: int) -> bytes:
        """Fetches an attachment of a known size. This read is not retried.

        Data Center's REST API does not serve files. Their address is built on the configured one, and not taken from
        the attachment's record, which could name another host.
        """
        if self.cloud:
            url = self.url(f"attachment/content/{id}?redirect=false")
        else:
            url = f"{self._jira.server_url}/secure/attachment/{id}/{quote(name, safe='', errors='replace')}"
        get = partial(requests.get, auth=self._jira._session.auth)  # the library's session reads every reply whole
        return self._translating_errors(lambda: download(get, url, size, self.site.timeout))

    def write(self, method: str, path: str, **arguments: Any) -> Any:
        """Sends one request, which is never repeated."""
        return self._translating_errors(lambda: self._send(method, path, **arguments))

    def url(self, path: str) -> str:
        return f"{self._jira.server_url}/rest/api/2/{path}"

    def _send(self, method: str, path: str, **arguments: Any) -> Any:
        """Sends one request, and gives the reply's JSON."""
        try:
            # No public call gives the changelog, comment properties or a reply's headers, nor the session itself.
            response = self._jira._session.request(method, self.url(path), **arguments)
        except JIRAError as error:
            takes_a_right = path.startswith(("issue/", "user"))
            if error.response is not None and error.status_code == 401 and self.site.token and takes_a_right:
                self._send("GET", "myself")  # Data Center answers so for a missing right too, with a good token
                error.response.status_code = 403
            raise
        if self.site.token and "FAILED" in response.headers.get("X-Seraph-LoginReason", ""):
            raise self.bad_credentials("it has expired or is not valid")
        self.replied_at = response.headers.get("Date", "")
        if not isinstance(reply := {} if response.status_code == 204 else response.json(), dict | list):
            raise ValueError("not Jira's JSON")
        return reply

    def _translating_errors[T](self, request: Callable[[], T]) -> T:
        """Runs a request, and raises a `TrackerError` in place of whatever it raises."""
        try:
            return request()
        except JIRAError as error:
            detail = "" if "<" in (error.text or "") else (error.text or "").replace(self.site.token or "\0", "[token]")
            failure = network_failure(error) if error.response is None else http_failure(error.response, detail)
            headers = {} if error.response is None else error.response.headers
            if isinstance(failure, BadCredentials) or "FAILED" in headers.get("X-Seraph-LoginReason", ""):
                failure = self.bad_credentials(str(failure))
        except (requests.RequestException, KeyError, TypeError, ValueError) as error:
            failure = network_failure(error)
        raise failure  # outside the handlers, so that no chained exception carries the request's headers

    def bad_credentials(self, detail: str) -> BadCredentials:
        hint = "" if self.site.user else "; Jira Cloud also needs `user`, the account's e-mail address"
        return BadCredentials(f"Jira refused the token ({detail}){hint}" if self.site.token else "Jira needs a token")
