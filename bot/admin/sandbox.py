"""Carries out `bot sandbox`, which serves exported issues as a tracker on loopback, for trying the bot out."""

import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from bot.intake.importing import listed
from connectors.errors import InputError
from connectors.exports.files import Fault, export_files, read_export
from connectors.issue import Issue, rewind
from connectors.note import one_line
from connectors.sandbox.server import SandboxServer
from connectors.sandbox.state import Dialect, Request, Sandbox, edited
from models.archive import filing_order


def serve_exports(paths: Sequence[Path], dialect: Dialect, port: int, held: int) -> None:
    """Serves the issues of export files as a tracker, until it is interrupted.

    The newest `held` bugs are kept back and filed afresh, one after each poll, so that the bot has new bugs to triage.
    """
    issues = _read_issues(paths)
    waiting = [issue for issue in reversed(issues) if issue.is_bug and not issue.restricted][:held]
    older = (_with_history(issue) for issue in issues if not waiting or filing_order(issue) < filing_order(waiting[-1]))
    key = issues[-1].project or "SANDBOX"
    sandbox = Sandbox(dialect, key if dialect == "bugzilla" else "".join(filter(str.isalnum, key.upper())), older)
    with SandboxServer(sandbox, port) as server:
        print(f"A sandbox tracker with {len(sandbox.issues)} issues of {sandbox.project} is running at {server.url}")
        print(f"Its account is {sandbox.account}, with the token {sandbox.token}. Ctrl-C ends it.", flush=True)
        _file_after_each_poll(server, waiting)


def _read_issues(paths: Sequence[Path]) -> list[Issue]:
    """Reads the exports' issues, oldest first, and prints what it had to skip."""
    records = [record for path in paths for file in export_files(path) for record in read_export(file)]
    faults = [record for record in records if isinstance(record, Fault) and not record.cause.is_stub]
    issues = sorted((record for record in records if isinstance(record, Issue)), key=filing_order)
    if not issues:
        raise InputError(str(faults[0]) if faults else f"{paths[0]} holds no issues")
    for line in listed(faults):
        print(f"skipped {line}", file=sys.stderr)
    return issues


def _file_after_each_poll(server: SandboxServer, waiting: list[Issue]) -> NoReturn:
    """Files the last of the waiting bugs whenever the bot has polled, and prints the bot's comments on those bugs."""
    sandbox, uncommented = server.sandbox, list[Issue]()
    while True:
        time.sleep(0.2)
        requests, server.requests = server.requests, []
        if waiting and any(map(_is_poll, requests)):
            bug = replace(_as_filed(waiting.pop()), created=sandbox.now(), updated=sandbox.now(), attachments=())
            uncommented.append(sandbox.add(bug))
            print(f"\nFiled {uncommented[-1].key}: {one_line(bug.summary)}", flush=True)
        for issue in [issue for issue in uncommented if sandbox.bot_comments(issue.id)]:
            uncommented.remove(issue)
            print(f"\nComment on {issue.key}:\n{sandbox.bot_comments(issue.id)[0]}", flush=True)


def _is_poll(request: Request) -> bool:
    return "last_change_time" in request.query or "updated >=" in request.get("jql")


def _as_filed(issue: Issue) -> Issue:
    """Rewinds an issue to its filing. Without a history it keeps its final type, since it must be filed as one."""
    filed = rewind(issue)
    return replace(filed, kind=issue.kind) if issue.history is None else filed


def _with_history(issue: Issue) -> Issue:
    """Gives an issue a history if its export has none, since a tracker always knows one.

    In the made-up history, the final values were set when the issue was resolved.
    """
    if issue.history is not None:
        return issue
    names = "severity", "priority", "components", "versions", "assignee", "state", "resolution", "duplicate_of"
    final = {name: getattr(issue, name) for name in names}
    filed = replace(_as_filed(issue), comments=issue.comments, attachments=issue.attachments, people=issue.people)
    return replace(edited(filed, issue.resolved or issue.updated, issue.key, **final), updated=issue.updated)
