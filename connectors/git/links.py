"""Links from bugs to the commits that fixed them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import inf

from connectors.git.codebase import LandedCommit
from connectors.issue import Issue

MOST_FILES = 30
MOST_ISSUES = 3
LATEST_FOLLOW_UP = 365 * 86_400
END = r"(?![\w%]|[.,:/-]\d)"  # the number is not part of a version, date or hash

JIRA_KEY = re.compile(r"(?i)(?<![a-z0-9])([a-z][a-z0-9_]{1,30})[- ](\d{1,8})(?![a-z0-9]|\.\d)")
BUG_NUMBERS = re.compile(
    rf"""(?ix)
    (?:\b(?:bugs?|bugzilla|bz|defect|b(?==))[\s:=\#-]{{0,4}}(?:id[\s:=]{{0,3}})?
      | \b(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?)(?:\s+for)?[\s:]{{0,3}}\#
      | show_bug\.cgi\?id= | bugzil\.la/ )
    (\d{{1,8}}(?:(?:\s*,\s*|\s+and\s+|\s*&\s*)\#?\d{{3,8}}){{0,20}}){END}
    | (?<![\w\]])\[\#?(\d{{1,8}})\]"""
)
# On its own, a number must be too long to be a count or a year, or be tagged (pr1234), or open the message.
BARE_NUMBER = re.compile(
    r"(?i)(?:(?<![\w.@/=+-])(?<!\(#)(?<!revision )(?<!request #)(?<!line )(?=\d{5})"
    r"|\A\s*#?|\b[a-z]{2,3} ?#|\bpr|\bb[a-z]{2})"
    rf"(\d{{4,8}}){END}"
)
TRAILER = re.compile(r"(?im)^[ \t]{0,8}(?:git-svn-id:|svn path=|change-id:|signed-off-by:|co-authored-by:).*")
BLAMED = re.compile(r"(?i)\b(?:caused|introduced|broken) (?:by|in) (?:the fix for |bug )?\S*\d")
REVERT = re.compile(r"(?i)\A\W*(?:[\w-]+\d\W+)?(?:revert|back(?:ed|ing)? ?out\b|roll(?:ed|ing)? ?back\b)")
REVERTED = re.compile(r"(?i)(?:reverts commit|backed out changeset) ([0-9a-f]{7,64})\b")
CITED_FIX = re.compile(
    r"(?i)(?:\b(?:fixed|committed|pushed|landed|merged|resolved|applied)\b(?:(?!against)[^\n]){0,100}?[\s:/(@]"
    r"|/commit/|\bcommit:? |[;?&](?:h|id)=)([0-9a-f]{7,64})\b"
)
NOT_A_FIX = re.compile(r"(?i)\b(?:caused|introduced|regress\w+|broken?|bisect\w*|still|not fixed)\b[^\n]*\Z")


@dataclass(frozen=True, slots=True)
class Link:
    """It holds from `known` until the commit was reverted, in epoch seconds."""

    issue_id: str
    commit: LandedCommit
    known: float
    reverted: float = inf

    def holds_at(self, time: float) -> bool:
        return self.known <= time < self.reverted


def link_commits(issues: Sequence[Issue], history: Sequence[LandedCommit], patterns: Sequence[str] = ()) -> list[Link]:
    """Every commit made for one of the issues. The first group of a pattern is an issue's number or key."""
    by_key = {issue.key: issue for issue in issues}
    projects = {issue.key.rpartition("-")[0] for issue in issues}
    reverted = {id[:7]: commit.landed for commit in reversed(history) for id in REVERTED.findall(commit.message)}
    by_prefix: dict[str, list[LandedCommit]] = defaultdict(list)
    links: dict[tuple[str, str], Link] = {}

    def add(issue: Issue, commit: LandedCommit, known: float) -> None:
        if commit.time >= int(issue.created.timestamp()) and not _long_resolved(issue, commit.time):
            links.setdefault((issue.id, commit.id), Link(issue.id, commit, known, reverted.get(commit.id[:7], inf)))

    for commit in history:
        if not 0 < len(commit.edits) <= MOST_FILES or REVERT.match(commit.message) or REVERTED.search(commit.message):
            continue
        keys = mentions(commit.message, projects, patterns)
        if len(keys) <= MOST_ISSUES:
            by_prefix[commit.id[:7]].append(commit)
            for key in sorted(keys & by_key.keys()):
                add(by_key[key], commit, commit.landed)
    for issue in issues:
        for id, time in _cited_fixes(issue):
            for commit in by_prefix.get(id[:7], ()):
                if commit.id.startswith(id):
                    add(issue, commit, max(commit.landed, time))
    return list(links.values())


def mentions(text: str, projects: Iterable[str], patterns: Sequence[str] = ()) -> set[str]:
    """The issue keys that a text names. `projects` are Jira project keys; an empty one stands for Bugzilla."""
    text = BLAMED.sub("", TRAILER.sub("", text[:10_000]))
    keys = set()
    for project in projects:
        numbers = [match[1] or "" for pattern in patterns for match in re.finditer(pattern, text)]
        if project:
            numbers += [number for name, number in JIRA_KEY.findall(text) if name.upper() == project]
        else:
            numbers += re.findall(r"\d+", " ".join(map(" ".join, BUG_NUMBERS.findall(text))))
            numbers += BARE_NUMBER.findall(text)
        prefix = f"{project}-" if project else ""
        keys |= {f"{prefix}{int(number)}" if number.isdecimal() else number.upper() for number in numbers}
    return keys


def fixing_commits(issues: Sequence[Issue], links: Iterable[Link], time: float) -> dict[str, list[LandedCommit]]:
    """The commits known by `time`, for each of the bugs that is resolved as fixed."""
    fixed = {issue.id for issue in issues if issue.is_bug and issue.is_fixed}
    commits = defaultdict(list)
    for link in links:
        if link.issue_id in fixed and link.holds_at(time):
            commits[link.issue_id].append(link.commit)
    return dict(commits)


def _long_resolved(issue: Issue, time: int) -> bool:
    """A number that turns up so much later usually belongs to another tracker."""
    turns = [change for change in issue.changes("state") if change.when.timestamp() <= time]
    resolved = (
        issue.resolved_at if issue.history is None else turns and turns[-1].added == "resolved" and turns[-1].when
    )
    return bool(resolved and time - resolved.timestamp() > LATEST_FOLLOW_UP)


def _cited_fixes(issue: Issue) -> Iterator[tuple[str, float]]:
    for comment in issue.comments:
        text = comment.text[:10_000]
        for match in CITED_FIX.finditer(text):
            if not NOT_A_FIX.search(text[max(match.start() - 80, 0) : match.end()]):
                yield match[1].lower(), comment.created.timestamp()
