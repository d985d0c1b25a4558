"""Which new issues get no comment."""

from datetime import datetime, timedelta

from bot.config import ProjectConfig
from bot.intake.automation import is_program
from bot.store.issues import IssueStore
from connectors.issue import Issue

TOO_OLD = "it is too old"


def why_ineligible(
    issue: Issue, config: ProjectConfig, issues: IssueStore, own_account: str | None, now: datetime | None
) -> str | None:
    """Gives the reason why a new issue gets no comment, if there is one. Without `now`, its age does not count."""
    said = [
        issue.summary,
        issue.description,
        issue.whiteboard,
        *issue.keywords,
        *(comment.text for comment in issue.comments),
    ]
    reasons = {
        "it is not a bug": not issue.is_bug_report,
        "it is already resolved": issue.state != "open",
        TOO_OLD: now and now - issue.created > timedelta(days=config.max_age_days),
        "its reporter is ignored": issue.reporter.lower() in map(str.lower, config.ignore_reporters),
        "it opted out": config.opt_out and any(config.opt_out.lower() in text.lower() for text in said),
    }
    if reason := next((reason for reason, holds in reasons.items() if holds), None):
        return reason
    history = issues.all()
    if any(not is_program(account, issue, history) for account in _triagers(issue)):
        return "a person has already triaged it"
    if issue.reporter == own_account or is_program(issue.reporter, issue, history):
        return "a bot filed it"
    return None


def _triagers(issue: Issue) -> set[str]:
    """Gives those, other than the reporter, who have both judged it and answered."""
    judges = {change.who for change in issue.changes("severity", "priority", "components", "assignee")}
    return (judges & {comment.author for comment in issue.comments}) - {issue.reporter}
