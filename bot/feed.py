"""A project's way to its tracker."""

from dataclasses import replace
from functools import cached_property
from urllib.parse import urlsplit

from bot.config import Config, read_token
from bot.store.pauses import PauseStore
from bot.store.sources import Source
from connectors.kinds import TRACKER_KINDS
from connectors.tracker import Site, Tracker


class Feed:
    """The tracker that one project's issues come from, with the settings for reading it.

    Neither the token nor the network is touched until `tracker` is first used.
    """

    def __init__(self, config: Config, name: str, pauses: PauseStore) -> None:
        self.name, self.config, self.pauses = name, config.projects[name], pauses
        self.tracker_config = config.trackers[self.config.tracker]
        self.kind = TRACKER_KINDS[self.tracker_config.kind]
        self._anonymous_site = config.site(self.config)

    @cached_property
    def tracker(self) -> Tracker:
        return self.kind.connect(self.site(), self.config.key)

    @property
    def address(self) -> str:
        """The tracker's host and path, by which it is told from others. A change to HTTPS leaves it the same."""
        url = urlsplit(self.kind.front_page(self.tracker_config.url))
        return url.netloc.lower().removesuffix(":443" if url.scheme == "https" else ":80") + url.path

    def site(self) -> Site:
        token = read_token(self.tracker_config.token_env, f"trackers.{self.config.tracker}.token_env")
        return replace(self._anonymous_site, token=token)

    def as_source(self) -> Source:
        """Gives where the configuration says that the issues come from, to be held against what is stored."""
        return Source(self.name, self.name, self.config.tracker, self.address, (self.config.key,))
