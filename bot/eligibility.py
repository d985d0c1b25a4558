"""Which new issues get no comment."""

import re
from datetime import datetime, timedelta

from bot.project import Project
from connectors.issue import Issue

BOT_NAME = re.compile(r"(?i)^[^@]*(?<![a-z])bot(?![a-z])")


def why_ineligible(issue: Issue, project: Project, now: datetime | None) -> str | None:
    """Without `now`, age does not count."""
    config = project.config
    said = [
        issue.summary,
        issue.description,
        issue.whiteboard,
        *issue.keywords,
        *(comment.text for comment in issue.comments),
    ]
    reasons = {
        "it is not a bug": not issue.is_bug,
        "it is already resolved": issue.state != "open",
        "it is too old": now and now - issue.created > timedelta(days=config.max_age_days),
        "a person has already triaged it": _triaged(issue),
        "a bot filed it": BOT_NAME.match(issue.reporter) or issue.reporter == project.tracker.account,
        "its reporter is ignored": issue.reporter.lower() in map(str.lower, config.ignore_reporters),
        "it opted out": config.opt_out and any(config.opt_out.lower() in text.lower() for text in said),
    }
    return next((reason for reason, holds in reasons.items() if holds), None)


def _triaged(issue: Issue) -> bool:
    """Someone other than the reporter has both judged it and answered. Automation rules tend to do only one."""
    judges = {change.who for change in issue.changes("severity", "priority", "components", "assignee")}
    return any(c.author in judges - {issue.reporter} and not BOT_NAME.match(c.author) for c in issue.comments)
