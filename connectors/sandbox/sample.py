"""Generates sample data: the bugs of a made-up text editor, and a git repository that fixes them."""

import random
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from connectors.git.command import git
from connectors.issue import Issue
from connectors.sandbox.state import Dialect, Sandbox, edited

PROJECT = "SAMPLE"
THINGS = {
    "Debugger": "breakpoint watchpoint stepping callstack locals attach assembly thread register memory tracer".split(),
    "Editor": "caret clipboard folding indent margin bracket snippet undo highlight ruler minimap".split(),
    "Network": "proxy socket download certificate timeout redirect cookie upload gateway tunnel mirror".split(),
    "Printing": "spooler paper duplex toner header watermark collate booklet landscape tray preview".split(),
}
ACTIONS = ("open", "reset", "resize", "rename", "refresh", "export", "toggle", "restore")
REOPENED_ACTIONS = ("reset", "restore", "export", "rename")  # the first fix of such a bug does not hold
# What goes wrong, and the severity and priority that triagers then give it.
SYMPTOMS = (
    ("crashes", "The application crashes and I lose my changes.", "critical", "Highest"),
    ("shows a stale value", "The old value stays until the next restart.", "normal", "Medium"),
    ("has a typo", "A cosmetic spelling mistake in the tooltip.", "trivial", "Low"),
)
VAGUE = ("It does not work", "Something is wrong", "Broken again", "Problem since yesterday", "Help needed")


@dataclass(frozen=True)
class Sample:
    """The sample's tracker and repository, with ways to file the kinds of bug that the bot comments on."""

    sandbox: Sandbox
    repository: Path

    def file_detailed(self) -> Issue:
        return self.sandbox.file(
            "Crash when I toggle a breakpoint",
            "Steps to reproduce:\n1. Start the debugger on a paused program\n2. Toggle a conditional breakpoint\n\n"
            "Expected: its red dot disappears from the gutter.\n"
            "The application crashes and I lose my changes.\n\n" + _trace("Debugger", "breakpoint", "toggle"),
            **DEFAULTS,
        )

    def file_vague(self) -> Issue:
        return self.sandbox.file("Nothing works any more", "Please help, it was fine last week.", **DEFAULTS)

    def file_duplicate(self, of: Issue) -> Issue:
        return self.sandbox.file(of.summary, f"{of.description}\n\nThis happens every time.", **DEFAULTS)


DEFAULTS: dict[str, Any] = {"severity": "normal", "priority": "Medium", "components": ("General",)}


def make_sample(dialect: Dialect, repository: Path, bugs: int = 160) -> Sample:
    """Generates a sandbox of fixed bugs, and creates a repository with a commit for each.

    The bugs were filed a day apart, and the last one 40 days ago.
    """
    chance, sandbox = random.Random(7), Sandbox(dialect, PROJECT)
    start = datetime.now(UTC).replace(microsecond=0) - timedelta(days=bugs + 40)
    files = {_path(area, thing): _source(area, thing) for area, things in THINGS.items() for thing in things}
    commits = [(start - timedelta(days=30), "Sample data: the first version", dict(files))]
    for number in range(1, bugs + 1):
        issue, path, action = _add_fixed_bug(sandbox, chance, start + timedelta(days=number), vague=number % 6 == 0)
        files[path] = files[path].replace(f".{action}();", f".{action}(); /* revision {number} */")
        name = f"Bug {issue.key}" if dialect == "bugzilla" else issue.key
        commits.append((issue.created + timedelta(hours=6), f"{name}: {issue.summary}", {path: files[path]}))
    repository.mkdir(parents=True)
    git(repository, "init", "--quiet", "--bare", "--initial-branch=main")
    commands = "".join(part for commit in commits for part in commit_commands(*commit))
    git(repository, "fast-import", "--quiet", stdin=commands)
    return Sample(sandbox, repository)


def _add_fixed_bug(sandbox: Sandbox, chance: random.Random, filed: datetime, vague: bool) -> tuple[Issue, str, str]:
    """Adds a random bug that was triaged and fixed, and gives it with the file and the action at fault."""
    area, action = chance.choice(list(THINGS)), chance.choice(ACTIONS)
    thing, (symptom, detail, severity, priority) = chance.choice(THINGS[area]), chance.choice(SYMPTOMS)
    summary = f"The {thing} {symptom} on {action}"
    text = f"Steps to reproduce: in the {area.lower()}, {action} the {thing}. {detail}"
    text += f"\n\n{_trace(area, thing, action)}" if symptom == "crashes" else ""
    labels = {"components": (area,), "severity": severity, "priority": priority}
    if vague:
        summary, text, labels = chance.choice(VAGUE), "No idea why.", DEFAULTS
    reporter = f"reporter-{chance.randrange(8)}@example.org"
    issue = sandbox.file(summary, text, **DEFAULTS, created=filed, updated=filed, reporter=reporter)
    issue = replace(issue, asked_reporter=filed + timedelta(hours=1) if vague else None)
    fix, reopen = {"state": "resolved", "resolution": "FIXED"}, {"state": "open", "resolution": ""}
    steps: list[Mapping[str, Any]] = [labels, fix, reopen, fix] if action in REOPENED_ACTIONS else [labels, fix]
    for number, fields in enumerate(steps, 1):
        issue = edited(issue, filed + timedelta(hours=4 * number), "triager@example.org", **fields)
    return sandbox.add(issue), _path(area, thing), action


def commit_commands(when: datetime, message: str, files: dict[str, str], parent: str = "") -> Iterator[str]:
    """Gives the input for `git fast-import` that makes one commit on the main branch."""
    yield f"commit refs/heads/main\ncommitter Sample <sample@example.org> {int(when.timestamp())} +0000\n"
    yield f"data {len(message.encode())}\n{message}\n" + (f"from {parent}\n" if parent else "")
    for path, text in files.items():
        yield f"M 100644 inline {path}\ndata {len(text.encode())}\n{text}\n"


def _path(area: str, thing: str) -> str:
    return f"src/{area.lower()}/{thing.title()}Controller.java"


def _source(area: str, thing: str) -> str:
    methods = "".join(f"    void {action}{thing.title()}() {{ {thing}.{action}(); }}\n" for action in ACTIONS)
    return f"package sample.{area.lower()};\n\nclass {thing.title()}Controller {{\n{methods}}}\n"


def _trace(area: str, thing: str, action: str) -> str:
    owner = f"{thing.title()}Controller"
    return (
        "java.lang.NullPointerException\n"
        f"\tat sample.{area.lower()}.{owner}.{action}{thing.title()}({owner}.java:12)\n"
        "\tat java.base/java.lang.Thread.run(Thread.java:1583)"
    )
