"""Making sure that a comment names and quotes only the issues that it may, so that nothing restricted leaks."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from bot.store.issues import IssueStore
from bot.suggestions.comment import BotComment, Writer
from bot.suggestions.situation import OtherIssues
from connectors.issue import Issue, Person, same_issue
from connectors.note import Citation
from connectors.tracker import Edit
from models.triage import Triage


@dataclass(frozen=True)
class Commenter:
    """The one way to a comment: it has a draft written, checks each issue in it, and repeats until all pass.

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
        others, checked = OtherIssues(), set[Citation]()
        while True:
            draft = self.writer.write(triage, now or triage.report.settled, others, made)
            known = self._check(draft.citations - checked, others)
            if known == others:
                return draft
            others, checked = known, checked | draft.citations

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
