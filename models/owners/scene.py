"""Shows what was known of a project's people when one report was filed."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from connectors.accounts import is_programs_name
from connectors.issue import Person
from models.archive import Archive
from models.arrays import Array
from models.localization.ranking import Ranking
from models.localization.search import LISTED
from models.owners.accounts import is_placeholders_name
from models.owners.authors import Authors
from models.owners.deeds import DAY, NOBODY, Deeds, Verb
from models.text.report import Report

LONGEST_IDLE = 120  # days without a comment, a change or a commit, after which someone counts as having left
MOST_DEEDS = 20_000  # the latest of each kind
# An account that has been given this many issues, and has done next to nothing, is a placeholder.
MANY_ISSUES, FEWEST_ACTS_AN_ISSUE = 5, 0.1
LEAST_RECORDED = 0.2  # the share of takings by people who ever commented or changed anything
NEAREST = 5  # issues, whose mean likeness to the report counts as 1
NO_DEEDS = Deeds(np.zeros(0), np.zeros(0, int), np.zeros(0, int))


def likely_files(ranking: Ranking | None) -> dict[str, float]:
    """Gives the best files of a ranking by their paths, each with the belief that the fix will change it."""
    if not ranking:
        return {}
    return {ranking.search.code.paths.all[row]: float(ranking.beliefs[row]) for row in ranking.rows[:LISTED]}


class Scene:
    """A scene holds what every signal needs. Its arrays have an entry for each account, or for each earlier issue."""

    def __init__(self, report: Report, archive: Archive, authors: Authors | None, files: Mapping[str, float]) -> None:
        self.report, self.archive, self.authors, self.files = report, archive, authors, files
        self.activity, self.earlier = archive.activity, archive.earlier(report)
        self.size = len(self.activity.names)
        self._deeds = {verb: deeds.before(report.time) for verb, deeds in self.activity.deeds.items()}
        self.reporter, self.filed_to = self.number(report.filed.reporter), self.number(report.filed.assignee)
        self.component = self.number(min(report.filed.components, default=""))

    def number(self, name: str) -> int:
        return self.activity.numbers.get(name, NOBODY)

    def person(self, number: int) -> Person:
        account = self.activity.names[number]
        return self.activity.people.get(account, Person(account))

    def deeds(self, *verbs: Verb) -> Deeds:
        first, *others = (self._deeds[verb][-MOST_DEEDS:] for verb in verbs)
        return sum(others, first)

    def count(self, *verbs: Verb) -> Array:
        """Counts each account's deeds."""
        return np.sum([np.bincount(self._deeds[verb].who, minlength=self.size) for verb in verbs], axis=0)

    def by_issue(self, verb: Verb) -> Array:
        """Gives, for each earlier issue, who last did that on it."""
        return self._deeds[verb].latest_on_each(self.earlier)

    @cached_property
    def components(self) -> Array:
        """The component that each earlier issue was in."""
        moved = self.by_issue(Verb.WAS_MOVED_TO)
        return np.where(moved == NOBODY, self.by_issue(Verb.WAS_FILED_IN), moved)

    @cached_property
    def takers(self) -> Array:
        """Who had last taken each earlier issue."""
        return self.deeds(Verb.TOOK, Verb.TOOK_OWN).latest_on_each(self.earlier)

    @cached_property
    def summary_cosines(self) -> Array:
        return self.archive.summary_cosines(self.report)

    @cached_property
    def cosines(self) -> Array:
        """The mean of each earlier issue's cosines with the report, by whole text, opening and summary."""
        archive, report = self.archive, self.report
        return (archive.text_cosines(report) + archive.opening_cosines(report) + self.summary_cosines) / 3

    @cached_property
    def likeness(self) -> Array:
        """The cosines, scaled so that the nearest issues have about 1."""
        return self.cosines / (np.sort(self.cosines)[-NEAREST:].sum() / NEAREST + 1e-9)

    @cached_property
    def signs_of_life(self) -> tuple[Verb, ...]:
        """The deeds that show someone at work. Where assignees' own are not recorded, as in a CSV, takings stand in."""
        has_acted = self.count(Verb.ACTED)[self.deeds(Verb.TOOK).who] > 0
        is_recorded = has_acted.sum() >= LEAST_RECORDED * len(has_acted)
        return Verb.FILED, *((Verb.ACTED,) if is_recorded else (Verb.ACTED, Verb.TOOK))

    @cached_property
    def is_inert(self) -> Array:
        """Marks the accounts that are given issues and never work on them, as a default assignee may be."""
        given = self.count(Verb.WAS_FILED_TO, Verb.TOOK)
        inert = (given >= MANY_ISSUES) & (self.count(*self.signs_of_life) < FEWEST_ACTS_AN_ISSUE * given)
        inert[NOBODY] = True
        return inert

    def is_placeholder(self, number: int) -> bool:
        person, is_idle = self.person(number), self.is_inert[number] and number not in self.commits.who
        return bool(is_idle) or any(map(is_placeholders_name, (person.account, person.name)))

    def is_program(self, number: int) -> bool:
        person = self.person(number)
        return person.account in self.activity.programs or any(map(is_programs_name, (person.account, person.name)))

    @cached_property
    def commits(self) -> Deeds:
        """The commits that had landed, by their authors' accounts. They are in the order of landing."""
        if not self.authors:
            return NO_DEEDS
        changes = self.authors.changes
        seen = np.arange(changes.seen_by(self.report.time))[-MOST_DEEDS:]
        times = np.minimum(changes.times[seen], self.report.time)
        return Deeds(times, self._accounts_of_authors[self.authors.of_commits[seen]], seen)

    @cached_property
    def linked_fixes(self) -> Deeds:
        """The earlier issues that commits were made for, by the authors' accounts."""
        if not self.authors:
            return NO_DEEDS
        linked = self.authors.fixes.before(self.report.time)
        return Deeds(linked.times, self._accounts_of_authors[linked.who], linked.on)

    @cached_property
    def fixes(self) -> Deeds:
        """The fixes of earlier issues, by who made a commit for them and by who closed them as fixed."""
        return self.linked_fixes + self.deeds(Verb.CLOSED_AS_FIXED)

    def commits_to(self, path: str) -> Deeds:
        """Gives those of the commits that changed a file."""
        if not self.authors or not len(self.commits):
            return NO_DEEDS
        places = self.authors.commits_to(path) - self.commits.on[0]
        return self.commits[places[(places >= 0) & (places < len(self.commits))]]

    @cached_property
    def last_news(self) -> float:
        """The time of the latest work on an issue other than filing one, or else the report's own."""
        work = self.deeds(Verb.ANSWERED, Verb.TOOK, Verb.CLOSED_AS_FIXED)
        return float(work.times[-1]) if len(work) else self.report.time

    @cached_property
    def idle_days(self) -> Array:
        """How long each account had done nothing, by the time of the last news."""
        last = np.zeros(self.size)
        for deeds in (self.commits, *(self._deeds[verb] for verb in self.signs_of_life)):
            np.maximum.at(last, deeds.who, deeds.times)
        return np.maximum(self.last_news - last, 0) / DAY

    @cached_property
    def _accounts_of_authors(self) -> Array:
        assert self.authors
        return self.authors.accounts(self.report.time, ~self.is_inert)
