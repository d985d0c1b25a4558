"""A tracker kind holds everything that differs between tracker products, so that no other code asks which one it is.

To add a tracker, write a subclass of `TrackerKind` in a new file and list it in `connectors/kinds.py`. For a variant
of a supported product, subclass that product's kind, give it another `name` and override only what differs.

Every command imports every kind. So import an HTTP library or a client inside `connect`, not at the top of the file.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from connectors.issue import Markup
from connectors.note import Note, Span
from connectors.tracker import Json, Site, Tracker


@dataclass(frozen=True)
class Probe:
    """What a server answered to one anonymous request, sent to find out which tracker it is."""

    url: str  # the tracker's address if the request hit its API, after any redirect
    body: Json  # empty unless the reply was a success and a JSON object
    headers: Mapping[str, str]  # their names match in any letter case


@dataclass(frozen=True)
class Detected:
    """The tracker that `bot init` found at an address."""

    kind: TrackerKind
    url: str
    name: str  # the product with its edition or version, for people to read
    needs_user: bool = False  # whether a token only works together with its account's e-mail address


class TrackerKind(ABC):
    """One tracker product: how to reach it, which settings suit it, how it marks up text and how it names issues.

    A kind has no state, as one instance serves every project. What is not abstract has a default that suits a
    tracker whose issue keys are plain numbers.
    """

    name: str
    """The value of `kind` in the configuration."""

    markup: Markup = "plain"
    """The markup in which people write a report there. A draft given to `bot suggest` is read in it."""

    pauses_after_throttling: tuple[float, ...] = (60, 300, 900, 3900)
    """The seconds to stay away after the first, second and later throttled polls in a row. The last one repeats."""

    orders_severities: bool = False
    """Whether `Tracker.vocabulary` lists severities from high to low, so that `bot init` can class them by place."""

    filter_settings: tuple[str, ...] = ()
    """The project settings, other than `components`, that select which issues are read. `bot init` suggests them."""

    edit_permission: str = "the right to edit issues"
    """What the bot's account needs for `apply` rules, as `bot doctor` names it."""

    assign_permission: str = "the right to assign issues"
    """What it needs instead for a rule that assigns."""

    @property
    def title(self) -> str:
        """The product's name as messages spell it."""
        return self.name.capitalize()

    # Reaching the tracker

    @abstractmethod
    def connect(self, site: Site, project: str) -> Tracker:
        """Opens a client for one project. `project` is empty when the caller only wants the list of projects."""

    @abstractmethod
    def wrong_setting(self, site: Site, edits: bool, tracker_section: str) -> str | None:
        """Finds a project setting that cannot work on this tracker, and explains it as "SETTING: what to do".

        `edits` tells that the project has apply rules, and `tracker_section` is the NAME of its `[trackers.NAME]`.
        This runs whenever the configuration is loaded, so it must send no request, and `site` has no token.
        """

    def recognise(self, probe: Callable[[str], Probe]) -> Detected | None:
        """Tells `bot init` whether a server is this product. `probe("some/path")` sends the server one request.

        Only a class that defines this method itself is asked, so that a variant does not claim every server of the
        product that it inherits from. A kind without one still works when the configuration names it.
        """
        return None

    def front_page(self, url: str) -> str:
        """Reduces the configured `url` to the address of the tracker's front page, without a last slash.

        Stored issues are tied to the result, so all spellings of one tracker's address should give the same.
        """
        return url.rstrip("/")

    @abstractmethod
    def issue_page(self, url: str) -> str:
        """Gives what goes before an issue's key in a link to the issue, from the configured `url`."""

    # Writing a comment

    def render(self, note: Note) -> str:
        """Writes the bot's comment in this tracker's markup."""
        return note.render(self.render_span)

    @abstractmethod
    def render_span(self, span: Span) -> str:
        """Writes one piece of a comment's line: the bot's own words, a quote, a cited issue or a file name.

        All but the bot's own words come from other people. Pass them through `one_line` and escape them, so that
        they cannot act as markup, mention anyone or become a link.
        """

    # Naming issues

    @abstractmethod
    def numbers_named(self, text: str, prefix: str) -> list[str]:
        """Finds the numbers of the issues that a commit message or a report names, such as "12" in "Fix bug 12".

        Only issues whose `key_prefix` is `prefix` count. The results for commits are cached: after changing the
        rule of a released kind, raise the version in `MENTIONS_CACHE` in `connectors/git/links.py`.
        """

    def key_prefix(self, issue_key: str) -> str:
        """Gives what stands before the number in an issue's key, such as "APP-" in "APP-12"."""
        return ""

    def present_key(self, issue_key: str, project_keys: Sequence[str]) -> str:
        """Respells an issue's key from before its project was renamed. Any other text is returned as it is.

        `project_keys` holds the project's present key, and then its earlier ones.
        """
        return issue_key

    def every_key(self, issue_key: str, project_keys: Sequence[str]) -> list[str]:
        """Lists the keys that an issue has had under all of `project_keys`, since old commits use the old ones."""
        return [issue_key]
