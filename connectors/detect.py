"""Finds out which tracker is behind an address, for `bot init`. No token is sent."""

from collections.abc import Iterator
from functools import partial
from urllib.parse import urlsplit

import requests

from connectors.errors import TrackerError
from connectors.kind import Detected, Probe
from connectors.kinds import TRACKER_KINDS
from connectors.transport import network_failure

TIMEOUT = 20
DEEPEST_PATH = 3


def detect(address: str) -> Detected:
    """Identifies the tracker, given the address of any of its pages.

    The kind that was registered last is asked first, so that a variant is asked before the product that it extends.
    """
    kinds = [kind for kind in TRACKER_KINDS.values() if "recognise" in vars(type(kind))]
    for base in _possible_front_pages(address):
        for kind in reversed(kinds):
            if detected := kind.recognise(partial(_probe, base)):
                return detected
    products = " nor ".join(f"{kind.title}'s" for kind in kinds)
    raise TrackerError(f"neither {products} REST API answers at that address")


def _possible_front_pages(address: str) -> Iterator[str]:
    """Gives the server's root and then each folder of the address, since a tracker may be installed in one."""
    parts = urlsplit(address)
    folders = [folder for folder in parts.path.split("/") if folder][:DEEPEST_PATH]
    for depth in range(len(folders) + 1):
        yield "/".join([f"{parts.scheme}://{parts.netloc}", *folders[:depth], ""])


def _probe(base: str, path: str) -> Probe:
    """Requests a path under a possible front page.

    After a redirect, as to HTTPS, the new address is the tracker's: a comment cannot be posted through a redirect.
    """
    try:
        response = requests.get(base + path, timeout=TIMEOUT)
    except requests.RequestException as error:
        raise network_failure(error) from None
    try:
        body = response.json() if response.ok else {}
    except ValueError:
        body = {}
    url = response.url.removesuffix(path) if response.url.endswith(path) else base
    return Probe(url, body if isinstance(body, dict) else {}, response.headers)
