"""Telling which accounts are programs: by what the tracker says of them, by their names, and by how they behave."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import timedelta

from connectors.accounts import is_programs_name
from connectors.issue import Issue

FEWEST_ISSUES = 10
NEARLY_ALL = 0.8
AT_ONCE = timedelta(seconds=60)


def is_program(account: str, issue: Issue, history: Sequence[Issue]) -> bool:
    """Tells whether an account that appears on the issue is a program's. `history` is the project's stored issues."""
    if account in issue.programs or is_programs_name(account):
        return True
    return bool(account) and (_files_from_a_template(account, history) or _answers_at_once(account, history))


def _files_from_a_template(account: str, history: Sequence[Issue]) -> bool:
    """Tells whether it has filed reports that open alike on many days, and has never said anything else."""
    filed = [issue for issue in history if issue.reporter == account]
    if len({issue.created.date() for issue in filed}) < FEWEST_ISSUES:
        return False
    openings = Counter(tuple(re.findall(r"[^\W\d]+", issue.summary.lower())[:2]) for issue in filed)
    remarks = (comment for issue in history for comment in issue.comments if comment.author == account)
    return max(openings.values()) >= NEARLY_ALL * len(filed) and not any(remarks)


def _answers_at_once(account: str, history: Sequence[Issue]) -> bool:
    """Tells whether it nearly always comments on others' reports sooner than a person could have read them."""
    delays = [
        first.created - issue.created
        for issue in history
        if issue.reporter != account and (first := next((c for c in issue.comments if c.author == account), None))
    ]
    return len(delays) >= FEWEST_ISSUES and sum(delay <= AT_ONCE for delay in delays) >= NEARLY_ALL * len(delays)
