"""Learns which git author is which tracker account, from the bugs that their commits fixed."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

import numpy as np

from connectors.git.links import Link
from connectors.issue import Issue, rewind
from models.archive import Archive
from models.arrays import Array
from models.localization.history import ChangeLog
from models.owners.deeds import DAY, NOBODY, Deeds

# Each fix gives votes for who its author is. To speak right after a commit tells more than to be the assignee, who
# may be a tester or the patch's contributor.
AS_ASSIGNEE, AS_NEXT_TO_SPEAK = 1, 2
FEWEST_VOTES, FEWEST_VOTES_A_FIX = 3, 0.5
CLOCKS_DIFFER = 600  # seconds


class Authors:
    """A project's commits and fixes by their authors, who are numbered, and the evidence for who each author is.

    `stated` maps authors' e-mail addresses to accounts, and overrules the evidence. So does an address that is a login.
    """

    def __init__(self, archive: Archive, changes: ChangeLog, links: Sequence[Link], stated: Mapping[str, str]) -> None:
        self.changes, self._accounts = changes, archive.activity.numbers
        addresses = {commit.author.lower() for commit in (*changes.history, *(link.commit for link in links))}
        self._numbers = {address: number for number, address in enumerate(sorted(addresses))}
        self.of_commits = np.array([self._numbers[commit.author.lower()] for commit in changes.commits], int)
        self._by_file = changes.edits.tocsc()

        fixes, settled, votes = [], [], []
        for (position, author), link in self._first_links(links, archive).items():
            fixes.append((link.known, author, position))
            issue = archive.issues[position]
            if resolved := _first_resolved(issue):
                known = max(link.known, resolved.timestamp())
                settled.append((known, author, position))
                votes += [(known, self._accounts.get(each, NOBODY), author) for each in _votes(issue, resolved, link)]
        self.fixes, self._settled, self._votes = (
            Deeds.in_order(*np.array(rows, float).reshape(-1, 3).T) for rows in (fixes, settled, votes)
        )

        logins = {account.lower(): number for account, number in self._accounts.items()}
        known_authors = {address: logins[address] for address in addresses & logins.keys()}
        known_authors |= {address.lower(): logins.get(account.lower(), NOBODY) for address, account in stated.items()}
        self._stated = {self._numbers[each]: known_authors[each] for each in addresses & known_authors.keys()}

    def accounts(self, time: float, is_person: Array) -> Array:
        """Gives each author's account as far as the fixes showed it at that time, or `NOBODY`.

        An account loses the votes that it gets on anyone's fixes, as a build server or a tester does.
        """
        votes, settled = self._votes.before(time), self._settled.before(time)
        votes = votes[is_person[votes.who]]
        pairs, counts = np.unique(votes.on * len(is_person) + votes.who, return_counts=True)
        authors, accounts = np.divmod(pairs, len(is_person))
        fixes = np.bincount(settled.who, minlength=len(self._numbers))[authors]
        usual_a_fix = (np.bincount(votes.who)[accounts] - counts) / (len(settled) - fixes + 1)
        earned = counts - usual_a_fix * fixes

        most = np.zeros(len(self._numbers))
        np.maximum.at(most, authors, earned)
        wins = (earned == most[authors]) & (counts >= FEWEST_VOTES) & (earned >= FEWEST_VOTES_A_FIX * fixes)
        wins &= np.bincount(authors, wins)[authors] == 1  # a tie decides nothing

        found = np.full(len(self._numbers), NOBODY)
        found[authors[wins]] = accounts[wins]
        found[list(self._stated)] = list(self._stated.values())
        return found

    def commits_to(self, path: str) -> Array:
        """Gives the positions of the commits that changed a file, under this path or an earlier one."""
        column, _ = self.changes.identities.get(path, (0, 0))
        return self._by_file.indices[self._by_file.indptr[column] : self._by_file.indptr[column + 1]]

    def _first_links(self, links: Sequence[Link], archive: Archive) -> dict[tuple[int, int], Link]:
        """Gives the first link between each issue and each author, by the issue's position and the author's number."""
        newest_first = sorted(links, key=lambda link: -link.known)
        return {
            (archive.position[link.issue_id], self._numbers[link.commit.author.lower()]): link
            for link in newest_first
            if link.known >= archive.reports[archive.position[link.issue_id]].time
        }


def _first_resolved(issue: Issue) -> datetime | None:
    return min((change.when for change in issue.changes("state") if change.added == "resolved"), default=issue.resolved)


def _votes(issue: Issue, resolved: datetime, link: Link) -> Iterator[str]:
    """Names the accounts that may be the commit's author, once for each vote."""
    assignee = rewind(issue, resolved).assignee if issue.changes("assignee") else issue.assignee
    yield from [assignee] * AS_ASSIGNEE
    spoken = [(comment.created.timestamp(), comment.author) for comment in issue.comments]
    spoken += [(change.when.timestamp(), change.who) for change in issue.changes("state")]
    start, end = link.commit.time - CLOCKS_DIFFER, min(resolved.timestamp() + 1, link.commit.time + DAY)
    if soon_after := [(time, account) for time, account in spoken if start <= time <= end]:
        yield from [min(soon_after)[1]] * AS_NEXT_TO_SPEAK
