"""Making sure that a comment names and quotes only the issues and people that it may, so that nothing leaks."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from bot.store.issues import IssueStore
from bot.suggestions.comment import BotComment, Writer
from bot.suggestions.situation import OtherIssues, People
from connectors.issue import Issue, Person, same_issue
from connectors.note import Citation
from connectors.tracker import Edit
from models.triage import Triage


@dataclass(frozen=True)
class Commenter:
    """The one way to a comment: it has a draft written, checks each issue and person, and repeats until all pass.

    A comment that will be posted is checked against the tracker. Others go by what the tracker last said.
    """

    writer: Writer
    issues: IssueStore
    anyone_may_read: Callable[[str], bool]  # given an issue's id
    read: Callable[[str], Issue | None] | None = None  # gives the issue as it is this moment, if it may be used
    person: Callable[[str], Person | None] | None = None  # gives an account's record, if it can take the bug now
    default_assignee: Callable[[Issue], str] | None = None  # gives the assignee that stands for nobody on an issue

    def comment(self, triage: Triage, now: Issue | None = None, made: Edit | None = None) -> BotComment:
        """Gives the comment on a bug that stands as `now`, or as it had settled. See `Writer.write` for `made`."""
        now = now or triage.report.settled
        others, checked = OtherIssues(), set[Citation]()
        people = People(default_assignee=self.default_assignee(now) if self.default_assignee else "")
        while True:
            draft = self.writer.write(triage, now, others, made, people)
            known = self._check(draft.citations - checked, others), self._ask_about(draft.accounts, people)
            if known == (others, people):
                return draft
            (others, people), checked = known, checked | draft.citations

    def _ask_about(self, accounts: set[str], people: People) -> People:
        """Adds the tracker's records of the accounts to what is known."""
        if not self.person:
            return people
        asked = {account: self.person(account) for account in sorted(accounts - people.records.keys())}
        return replace(people, records={**people.records, **asked})

    def _check(self, citations: Iterable[Citation], others: OtherIssues) -> OtherIssues:
        """Adds what is found out about the cited issues to what is known."""
        for citation in sorted(citations, key=lambda citation: citation.id):
            id = citation.id
            if self.read:
                fresh, stored = self.read(id), self.issues.get(id)
                if not fresh or not stored or not same_issue(fresh, stored):
                    others = replace(others, withheld=others.withheld | {id})
                    continue
                others = replace(others, fresh={**others.fresh, id: fresh})
            if citation.quoted and not self._may_quote(id):
                others = replace(others, unquotable=others.unquotable | {id})
        return others

    def _may_quote(self, id: str) -> bool:
        if (stored := self.issues.get(id)) and stored.is_invalid:
            return False
        return self.writer.settings.quote_summaries or self.anyone_may_read(id)
