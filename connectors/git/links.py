"""Links from bugs to the commits that fixed them."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from math import inf
from zlib import crc32

from connectors.cache import Cache, Memo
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


class Linker:
    """It reads each commit and each state of an issue once. A pattern's first group is an issue's number or key."""

    def __init__(self, cache: Cache, patterns: Sequence[str] = ()) -> None:
        self._cache, self._patterns = cache, patterns
        self._cited = Memo(cache, "cited-fixes-1", _cited_fixes)
        self._commits = _Commits(())

    def links(self, issues: Sequence[Issue], history: Sequence[LandedCommit], keys: Sequence[str] = ()) -> list[Link]:
        """Every commit made for one of the issues. `keys` are all that their Jira project has had."""
        by_key = _by_every_key(issues, keys)
        commits = self._read(history, tuple(sorted({key.rpartition("-")[0] for key in by_key})))
        links: dict[tuple[str, str], Link] = {}

        def add(issue: Issue, commit: LandedCommit, known: float) -> None:
            if commit.time >= int(issue.created.timestamp()) and not _long_resolved(issue, commit.time):
                reverted = commits.reverted.get(commit.id[:7], inf)
                links.setdefault((issue.id, commit.id), Link(issue.id, commit, known, reverted))

        for commit, key in commits.mentioned:
            if key in by_key:
                add(by_key[key], commit, commit.landed)
        discussed = [issue for issue in issues if issue.comments]
        states = [f"{i.project} {i.id} {i.updated.timestamp()} {len(i.comments)}" for i in discussed]
        for issue, cited in zip(discussed, self._cited.of(states, discussed), strict=True):
            for id, time in json.loads(cited) if cited else ():
                for commit in commits.by_prefix.get(id[:7], ()):
                    if commit.id.startswith(id):
                        add(issue, commit, max(commit.landed, time))
        return list(links.values())

    def _read(self, history: Sequence[LandedCommit], projects: tuple[str, ...]) -> "_Commits":
        """Where the history has only grown, only the new commits are read."""
        if self._commits.projects != projects or history[: len(self._commits.history)] != self._commits.history:
            self._commits = _Commits(projects)
        new = history[len(self._commits.history) :]
        kind = f"mentions-1-{crc32(repr((projects, self._patterns)).encode())}"
        readings = Memo(self._cache, kind, partial(_reading, projects, self._patterns)).of([c.id for c in new], new)
        self._commits.extend(new, readings)
        return self._commits


class _Commits:
    """What a history's messages say. Prefixes and `mentioned` are only of the commits that could be fixes."""

    def __init__(self, projects: tuple[str, ...]) -> None:
        self.projects = projects
        self.history: list[LandedCommit] = []
        self.reverted: dict[str, float] = {}
        self.by_prefix: dict[str, list[LandedCommit]] = defaultdict(list)
        self.mentioned: list[tuple[LandedCommit, str]] = []

    def extend(self, commits: Sequence[LandedCommit], readings: list[bytes]) -> None:
        self.history += commits
        for commit, reading in zip(commits, readings, strict=True):
            is_revert, named = json.loads(reading) if reading else (False, ())
            if is_revert:
                self.reverted |= {id[:7]: self.reverted.get(id[:7], commit.landed) for id in named}
            elif 0 < len(commit.edits) <= MOST_FILES and len(named) <= MOST_ISSUES:
                self.by_prefix[commit.id[:7]].append(commit)
                self.mentioned += [(commit, key) for key in named]


def _by_every_key(issues: Sequence[Issue], project_keys: Sequence[str]) -> dict[str, Issue]:
    """A renamed project keeps its issues' numbers, and older commits name them under the old key."""
    by_key, prefixes = {issue.key: issue for issue in issues}, {key.upper() for key in project_keys}
    for issue in issues if len(prefixes) > 1 else ():
        prefix, _, number = issue.key.rpartition("-")
        if prefix in prefixes:
            by_key |= {f"{other}-{number}": issue for other in prefixes}
    return by_key


def _reading(projects: Sequence[str], patterns: Sequence[str], commit: LandedCommit) -> bytes:
    """Whether it is a revert, with the commits that it undoes or else the issues that it names. Empty for neither."""
    undone = REVERTED.findall(commit.message)
    is_revert = bool(undone or REVERT.match(commit.message))
    named = undone if is_revert else sorted(mentions(commit.message, projects, patterns))
    return json.dumps([is_revert, named]).encode() if is_revert or named else b""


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


def _cited_fixes(issue: Issue) -> bytes:
    """The commits that its comments give as the fix, and when. Empty for none."""
    cited = [
        (match[1].lower(), comment.created.timestamp())
        for comment in issue.comments
        for match in CITED_FIX.finditer(comment.text[:10_000])
        if not NOT_A_FIX.search(comment.text[max(match.start() - 80, 0) : match.end()])
    ]
    return json.dumps(cited).encode() if cited else b""
