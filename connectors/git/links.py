"""Links bugs to the commits that fixed them."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, pairwise
from math import inf
from zlib import crc32

from connectors.cache import Cache, Memo
from connectors.git.codebase import LandedCommit
from connectors.issue import Issue
from connectors.kind import TrackerKind

# A commit that is about more files, or names more issues, is a clean-up or a release and no one bug's fix.
MOST_FILES = 30
MOST_ISSUES = 3
LATEST_FOLLOW_UP = 365 * 86_400  # seconds after an issue was resolved
SHORT_ID = 7  # the fewest characters by which people cite a commit
MENTIONS_CACHE = "mentions-2"

TRAILER = re.compile(r"(?im)^[ \t]{0,8}(?:git-svn-id:|svn path=|change-id:|signed-off-by:|co-authored-by:).*")
BLAMED = re.compile(r"(?i)\b(?:caused|introduced|broken) (?:by|in) (?:the fix for |bug )?\S*\d")
REVERT = re.compile(r"(?i)\A\W*(?:[\w-]+\d\W+)?(?:revert|back(?:ed|ing)? ?out\b|roll(?:ed|ing)? ?back\b)")
REVERTED = re.compile(r"(?i)(?:reverts commit|backed out changeset) ([0-9a-f]{7,64})\b")
CITED_FIX = re.compile(
    r"(?i)(?:\b(?:fixed|committed|pushed|landed|merged|resolved|applied)\b(?:(?!against)[^\n]){0,100}?[\s:/(@]"
    r"|/commit/|\bcommit:? |[;?&](?:h|id)=)([0-9a-f]{7,64})\b"
)
NOT_A_FIX = re.compile(r"(?i)\b(?:caused|introduced|regress\w+|broken?|bisect\w*|still|not fixed)\b[^\n]*\Z")
INCLUDES_FIX = re.compile(r"(?i)\b(?:included|contained|picked up|pulled in) (?:in|by|with)\b[^\n]*\Z")


@dataclass(frozen=True, slots=True)
class Link:
    """A record that a commit was made for an issue.

    It holds from `known`, when the bot could first have seen it, until the commit was `reverted`. Both are in epoch
    seconds. A link to a release branch also ends when the main line gets a fix of its own.
    """

    issue_id: str
    commit: LandedCommit
    known: float
    reverted: float = inf

    def holds_at(self, time: float) -> bool:
        return self.known <= time < self.reverted


class Linker:
    """Finds the commits that were made for issues, from commit messages and from the issues' comments.

    `patterns` are the project's own ways to name an issue, each with the number or key as its first group. A linker
    that is kept reads each commit, and each state of an issue, only once.
    """

    def __init__(self, cache: Cache, kind: TrackerKind, patterns: Sequence[str] = ()) -> None:
        self._cache, self._kind, self._patterns = cache, kind, patterns
        self._cited = Memo(cache, "cited-fixes-2", _cited_fixes)
        self._on_main_line, self._on_branches = _Commits(()), _Commits(())

    def links(
        self,
        issues: Sequence[Issue],
        history: Sequence[LandedCommit],
        keys: Sequence[str] = (),
        branch_history: Sequence[LandedCommit] = (),
    ) -> list[Link]:
        """Links each issue to every commit made for it. `keys` are all the keys that the project has had.

        Commits on release branches count only while the main line has none for the issue.
        """
        by_key = {key: issue for issue in issues for key in self._kind.every_key(issue.key, keys)}
        prefixes = tuple(sorted({self._kind.key_prefix(key) for key in by_key}))
        main_line = self._on_main_line = self._read(self._on_main_line, history, prefixes)
        branches = self._on_branches = self._read(self._on_branches, branch_history, prefixes)
        # A revert on a branch undoes nothing on the main line.
        reverts = {False: [main_line.reverted], True: [main_line.reverted, branches.reverted]}
        mentioned = chain(main_line.mentioned, branches.mentioned)
        named = ((by_key[key], commit, commit.landed) for commit, key in mentioned if key in by_key)
        links: dict[tuple[str, str, str], Link] = {}
        for issue, commit, known in chain(named, self._cited_in_comments(issues)):
            if _could_fix(commit, issue):
                reverted = min(each.get(commit.id[:SHORT_ID], inf) for each in reverts[bool(commit.branch)])
                links.setdefault((issue.id, commit.id, commit.branch), Link(issue.id, commit, known, reverted))
        return _without_backports(list(links.values()))

    def _cited_in_comments(self, issues: Sequence[Issue]) -> Iterator[tuple[Issue, LandedCommit, float]]:
        """Finds the commits that an issue's comments give as its fix, each with the time from which that was known."""
        discussed = [issue for issue in issues if issue.comments]
        states = [f"{i.project} {i.id} {i.updated.timestamp()} {len(i.comments)}" for i in discussed]
        for issue, cited in zip(discussed, self._cited.of(states, discussed), strict=True):
            for id, time in json.loads(cited) if cited else ():
                for commits in (self._on_main_line, self._on_branches):
                    for commit in commits.by_short_id.get(id[:SHORT_ID], ()):
                        if commit.id.startswith(id):
                            yield issue, commit, max(commit.landed, time)

    def _read(self, commits: _Commits, history: Sequence[LandedCommit], prefixes: tuple[str, ...]) -> _Commits:
        """Reads the messages of a history. Where it has only grown beyond `commits`, only the new ones are read."""
        if commits.prefixes != prefixes or history[: len(commits.history)] != commits.history:
            commits = _Commits(prefixes)
        new = history[len(commits.history) :]
        name = f"{MENTIONS_CACHE}-{crc32(repr((self._kind.name, prefixes, self._patterns)).encode())}"
        read = partial(_read_message, self._kind, prefixes, self._patterns)
        readings = Memo(self._cache, name, read).of([commit.id for commit in new], new)
        commits.extend(new, readings)
        return commits


class _Commits:
    """An index of what a history's commit messages say.

    `by_short_id` and `mentioned` hold only the commits whose messages could be those of fixes.
    """

    def __init__(self, prefixes: tuple[str, ...]) -> None:
        self.prefixes = prefixes
        self.history: list[LandedCommit] = []
        self.reverted: dict[str, float] = {}  # from a commit's short id to when its revert landed
        self.by_short_id: dict[str, list[LandedCommit]] = defaultdict(list)
        self.mentioned: list[tuple[LandedCommit, str]] = []

    def extend(self, commits: Sequence[LandedCommit], readings: list[bytes]) -> None:
        self.history += commits
        for commit, reading in zip(commits, readings, strict=True):
            is_revert, named = json.loads(reading) if reading else (False, ())
            if is_revert:
                self.reverted |= {id[:SHORT_ID]: self.reverted.get(id[:SHORT_ID], commit.landed) for id in named}
            elif len(named) <= MOST_ISSUES:
                self.by_short_id[commit.id[:SHORT_ID]].append(commit)
                self.mentioned += [(commit, key) for key in named]


def _without_backports(links: Sequence[Link]) -> list[Link]:
    """Cuts the links to release branches down to the times at which they were an issue's only fix."""
    of_issue: dict[str, list[Link]] = {link.issue_id: [] for link in links if link.commit.branch}
    for link in links:
        if link.issue_id in of_issue:
            of_issue[link.issue_id].append(link)
    on_main_line = [link for link in links if not link.commit.branch]
    return on_main_line + [link for rivals in of_issue.values() for link in _standing_in(rivals)]


def _standing_in(links: Sequence[Link]) -> list[Link]:
    """Gives those of one issue's links that stand in for a fix on the main line, each for as long as it does.

    While the main line has no fix, the branch that was fixed first stands in, so that copies of a fix count once.
    """
    moments = sorted({moment for link in links for moment in (link.known, link.reverted)})
    spans: dict[tuple[str, float], Link] = {}  # by the commit and the span's end
    for start, end in pairwise(moments):
        holding = [link for link in links if link.holds_at(start)]
        if holding and all(link.commit.branch for link in holding):
            _, first_branch = min((link.known, link.commit.branch) for link in holding)
            for link in holding:
                if link.commit.branch == first_branch:
                    so_far = spans.pop((link.commit.id, start), replace(link, known=start))
                    spans[link.commit.id, end] = replace(so_far, reverted=end)
    return list(spans.values())


def _read_message(kind: TrackerKind, prefixes: Sequence[str], patterns: Sequence[str], commit: LandedCommit) -> bytes:
    """Reads what a commit's message says, as JSON for the cache.

    That is whether it is a revert, with the commits that it undoes or else the issues that it names. The result is
    empty if it does neither.
    """
    undone = REVERTED.findall(commit.message)
    is_revert = bool(undone or REVERT.match(commit.message))
    named = undone if is_revert else sorted(mentions(commit.message, kind, prefixes, patterns))
    return json.dumps([is_revert, named]).encode() if is_revert or named else b""


def mentions(text: str, kind: TrackerKind, prefixes: Iterable[str], patterns: Sequence[str] = ()) -> set[str]:
    """Finds the keys of the issues that a text names, among those whose `kind.key_prefix` is one of `prefixes`.

    An issue that is only blamed, as in "caused by bug 12", does not count.
    """
    text = BLAMED.sub("", TRAILER.sub("", text[:10_000]))
    by_pattern = [match[1] or "" for pattern in patterns for match in re.finditer(pattern, text)]
    return {
        f"{prefix}{int(name)}" if name.isdecimal() else name.upper()
        for prefix in prefixes
        for name in by_pattern + kind.numbers_named(text, prefix)
    }


def fixing_commits(issues: Sequence[Issue], links: Iterable[Link], time: float) -> dict[str, list[LandedCommit]]:
    """Maps the id of each bug that is resolved as fixed to its fixing commits, as they were known at `time`."""
    fixed = {issue.id for issue in issues if issue.is_bug and issue.is_fixed}
    commits = defaultdict(list)
    for link in links:
        if link.issue_id in fixed and link.holds_at(time):
            commits[link.issue_id].append(link.commit)
    return dict(commits)


def _could_fix(commit: LandedCommit, issue: Issue) -> bool:
    """Tells whether a commit's date and size allow it to be a fix of the issue."""
    is_timely = commit.time >= int(issue.created.timestamp()) and not _long_resolved(issue, commit.time)
    return is_timely and 0 < len(commit.main_edits) <= MOST_FILES


def _long_resolved(issue: Issue, time: int) -> bool:
    """Tells whether the issue had been resolved for over a year when a commit named it.

    A number that turns up so much later usually belongs to another tracker.
    """
    if issue.history is None:
        resolved = issue.resolved_at
    else:
        changes = [change for change in issue.changes("state") if change.when.timestamp() <= time]
        resolved = changes[-1].when if changes and changes[-1].added == "resolved" else None
    return bool(resolved and time - resolved.timestamp() > LATEST_FOLLOW_UP)


def _cited_fixes(issue: Issue) -> bytes:
    """Finds the commit ids that an issue's comments give as its fix, as JSON for the cache.

    Each id comes with its comment's time. The result is empty if there is none.
    """
    cited = [(id, comment.created.timestamp()) for comment in issue.comments for id in _fixes_in(comment.text)]
    return json.dumps(cited).encode() if cited else b""


def _fixes_in(comment: str) -> list[str]:
    """Finds the commit ids that a comment gives as a fix.

    In "fixed in A, which is included in commit B", B only brings the fix in, often from another repository.
    """
    ids: list[str] = []
    for match in CITED_FIX.finditer(comment[:10_000]):
        words = comment[max(match.start() - 80, 0) : match.end()]
        if not NOT_A_FIX.search(words) and not (ids and INCLUDES_FIX.search(words)):
            ids.append(match[1].lower())
    return ids
