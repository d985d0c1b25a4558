"""Which tracker is behind an address, such as that of any of its pages. No credential is sent."""

from dataclasses import dataclass
from urllib.parse import urlsplit

import requests

from connectors.errors import TrackerError
from connectors.transport import network_failure

TIMEOUT = 20
DEEPEST_PATH = 3


@dataclass(frozen=True)
class Detected:
    kind: str
    url: str
    name: str

    @property
    def needs_user(self) -> bool:
        return self.name == "Jira Cloud"


def detect(address: str) -> Detected:
    parts = urlsplit(address)
    folders = [folder for folder in parts.path.split("/") if folder][:DEEPEST_PATH]
    for depth in range(len(folders) + 1):
        base = "/".join([f"{parts.scheme}://{parts.netloc}", *folders[:depth], ""])
        url, reply, headers = _ask(base, "rest/api/2/serverInfo")
        # A Data Center that shows nothing without a login still names its visitor.
        if "deploymentType" in reply or "X-AUSERNAME" in headers:
            return Detected("jira", url, "Jira Cloud" if reply.get("deploymentType") == "Cloud" else "Jira Data Center")
        for path in ("rest/version", "rest.cgi/version"):  # a server without URL rewriting has only the second
            url, reply, _ = _ask(base, path)
            if "version" in reply:
                return Detected("bugzilla", url, f"Bugzilla {reply['version']}")
    raise TrackerError("neither Bugzilla's nor Jira's REST API answers at that address")


def _ask(base: str, path: str) -> tuple[str, dict[str, object], "requests.structures.CaseInsensitiveDict[str]"]:
    """A redirect, as to HTTPS, moves the base: a comment cannot be posted through one."""
    try:
        response = requests.get(base + path, timeout=TIMEOUT)
    except requests.RequestException as error:
        raise network_failure(error) from None
    try:
        reply = response.json() if response.ok else {}
    except ValueError:
        reply = {}
    url = response.url.removesuffix(path) if response.url.endswith(path) else base
    return url, reply if isinstance(reply, dict) else {}, response.headers
