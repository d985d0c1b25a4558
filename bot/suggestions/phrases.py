"""The pieces of a line that several kinds use."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from bot.suggestions.situation import OtherIssues
from connectors.issue import Issue
from connectors.note import Citation, Quote, Span

if TYPE_CHECKING:
    from models.labels.model import Prediction


def percent(chance: float) -> str:
    """Words a chance, without ever claiming certainty."""
    return f"{min(max(chance, 0.01), 0.99):.0%}"


def joined(parts: Sequence[Sequence[Span]], separator: str) -> list[Span]:
    return [span for part in parts for span in (separator, *part)][1:]


def in_quotes(words: Sequence[str]) -> list[Span]:
    return joined([['"', Quote(word), '"'] for word in words], ", ")


def cite(issue: Issue, others: OtherIssues) -> Citation:
    """Names an issue by its key. Trackers link that, and show the issue only to those who may see it."""
    return Citation(issue.id, others.latest(issue).key)


def introduce(issue: Issue, others: OtherIssues) -> list[Span]:
    """Names an issue with its summary and state, where they may be quoted."""
    issue = others.latest(issue)
    if not others.may_quote(issue):
        return [cite(issue, others)]
    state = "open" if issue.state == "open" else issue.resolution.lower() or "resolved"
    return [Citation(issue.id, issue.key, quoted=True), ", ", Quote(issue.summary), " (", Quote(state), ")"]


def reason_for(prediction: Prediction, others: OtherIssues) -> list[Span]:
    """Ends a line with a head's best reason, if it has one: similar issues, or else the report's own words."""
    if examples := list(filter(others.may_name, prediction.examples))[:2]:
        return [", like ", *joined([[cite(issue, others)] for issue in examples], " and ")]
    return [", because of ", *in_quotes(prediction.words)] if prediction.words else []
