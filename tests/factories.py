import importlib
import os
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from connectors.issue import Issue
from connectors.kinds import TRACKER_KINDS
from connectors.tracker import Site

START = datetime(2024, 1, 1, tzinfo=UTC)


def day(number):
    return START + timedelta(days=number)


def issue(number=1, summary="It crashes", description="", filed=None, **fields):
    created = day(number if filed is None else filed)
    usual = {"key": str(number), "project": "P", "created": created, "updated": created, "history": ()}
    return Issue(id=str(number), summary=summary, description=description, **usual | fields)


def client(server, **changes):
    sandbox = server.sandbox
    site = {
        "url": server.url,
        "token": sandbox.token,
        "user": sandbox.account if sandbox.dialect == "jira-cloud" else "",
    }
    project = changes.pop("project", sandbox.project)
    tracker = TRACKER_KINDS[sandbox.dialect.partition("-")[0]].connect(Site(**site | changes), project)
    tracker.check_in()
    return tracker


class Repo:
    """A real git repository whose commits are dated in days from START."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(parents=True)
        self.git("init", "-q", "--initial-branch=main")

    def git(self, *arguments, when=0):
        date = f"@{int(day(when).timestamp())} +0000"
        environment = os.environ | {
            "GIT_AUTHOR_DATE": date,
            "GIT_COMMITTER_DATE": date,
            "GIT_CONFIG_GLOBAL": os.devnull,
        }
        command = ["git", "-C", self.folder, "-c", "user.name=Test", "-c", "user.email=test@example.org", *arguments]
        return subprocess.run(command, env=environment, check=True, capture_output=True, text=True).stdout.strip()

    def commit(self, when, message="change", files=()):
        """Commits files on the given day, and gives the commit's id. A file whose content is None is deleted."""
        for path, content in dict(files).items():
            file = self.folder / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.unlink() if content is None else file.write_text(content)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message, when=when)
        return self.git("rev-parse", "HEAD")


class MemoryCache:
    def __init__(self):
        self.values = {}

    def get(self, kind, keys):
        return {key: self.values[kind, key] for key in keys if (kind, key) in self.values}

    def put(self, kind, values):
        self.values |= {(kind, key): value for key, value in values.items()}


def codebase(*folders, cache=None, excludes=()):
    from connectors.git.codebase import Codebase
    from connectors.git.repository import Repository

    code = Codebase({folder.name: Repository(folder) for folder in folders}, cache or MemoryCache(), excludes)
    code.refresh()
    return code


def searcher(repo, issues=(), cache=None, kind=TRACKER_KINDS["bugzilla"]):
    from connectors.git.links import Linker
    from models.archive import Archive
    from models.localization.history import ChangeLog
    from models.localization.index import CodeIndex
    from models.localization.search import Searcher

    cache = cache or MemoryCache()
    code, archive = codebase(repo.folder, cache=cache), Archive(issues)
    return Searcher(
        CodeIndex(code, cache),
        ChangeLog(code.history, cache),
        archive,
        Linker(cache, kind).links(archive.issues, code.history),
        kind,
    )


def search(repo, summary, description="", earlier=(), filed=100, **fields):
    from models.text.report import Report

    return searcher(repo, earlier).search(Report(issue(999, summary, description, filed, **fields)))


def needs(module):
    """Imports an optional package, or skips the test without it. CI has them all, so there its absence is a failure."""
    return importlib.import_module(module) if os.environ.get("CI") else pytest.importorskip(module)
