"""Triage on request: choosing stored issues or a draft, and giving the comment that each would get."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta

from bot.project import Project
from bot.store.issues import IssueStore
from bot.suggestions.comment import BotComment
from bot.triage import triage_all
from connectors.errors import InputError
from connectors.issue import Issue, Markup
from models.progress import Progress, silent


def suggest(project: Project, issues: Sequence[Issue], progress: Progress = silent) -> Iterator[BotComment]:
    """Gives the comment on each issue as it was filed, in filing order. It contacts no tracker."""
    return map(project.commenter().comment, triage_all(project.memory, issues, progress=progress))


def find_issues(issues: IssueStore, keys: Sequence[str], project_name: str) -> list[Issue]:
    """Gives the stored issues with these keys, or says which are missing and why."""
    stored = {issue.key.upper(): issue for issue in issues.all()}
    if unknown := [key for key in keys if key.upper() not in stored]:
        if hidden := set(map(str.upper, issues.keys().values())).intersection(map(str.upper, unknown)):
            raise InputError(f"{', '.join(sorted(hidden))} is hidden, as the tracker does not show it at present")
        raise InputError(
            f"{project_name} has no stored issue {', '.join(unknown)}: run `bot sync` or `bot import` first"
        )
    return [stored[key.upper()] for key in keys]


def filed_since(issues: IssueStore, since: datetime) -> list[Issue]:
    return [issue for issue in issues.all() if issue.created >= since]


def draft(text: str, project_key: str, markup: Markup) -> Issue:
    """Makes an issue, filed this moment, of a text whose first line is its summary."""
    summary, _, description = text.strip().partition("\n")
    if not summary:
        raise InputError("the draft is empty")
    now = datetime.now(UTC) + timedelta(seconds=1)
    return Issue("draft", "draft", project_key, now, now, summary.strip(), description.strip(), markup, history=())
