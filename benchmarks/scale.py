"""Times the commands, the service, the page and its API as users call them, on a corpus behind the sandbox tracker.

The corpus's newest bugs are held back and filed afresh. With --copies, its issues and files are multiplied.
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import numpy as np
import requests

from benchmarks.corpora import parser, print_row
from connectors.exports.files import read_export
from connectors.git.repository import git
from connectors.issue import Issue, rewind
from connectors.sandbox.sample import commit_commands
from connectors.sandbox.server import SandboxServer
from connectors.sandbox.state import Reply, Request, Sandbox
from models.archive import filing_order

NEW, A_DAY = 60, 10
ID_STEP = 1_000_000


class Installation:
    def __init__(self, folder: Path, server: SandboxServer, encoder: str, components: list[str]) -> None:
        self.folder, self.server, self.sandbox = folder, server, server.sandbox
        self.others = len(components)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.command = [sys.executable, "-m", "bot", "--config", str(folder / "config.toml")]
        (folder / "config.toml").write_text(
            f"[service]\npoll_seconds = {5 if components else 0.05}\nport = {self.port}\n"
            f'[encoder]\nreuse = "{encoder}"\n'
            f'[trackers.main]\nkind = "bugzilla"\nurl = "{server.url}"\ntoken_env = "TOKEN"\n'
            '[projects.app]\ntracker = "main"\nkey = "P"\nrepositories = ["code"]\n'
            "post = true\nsettle_minutes = 0\nshow_files = true\ncomments_per_hour = 1000\n"
            + "".join(
                f'[trackers.t{n}]\nkind = "bugzilla"\nurl = "{server.url}"\n'
                f'[projects.p{n}]\ntracker = "t{n}"\nkey = "P"\ncomponents = [{json.dumps(name)}]\n'
                for n, name in enumerate(components)
            )
        )

    def time(self, label: str, *arguments: str) -> None:
        start = time.perf_counter()
        with subprocess.Popen([*self.command, *arguments], stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, f"{label} failed"
        print_row(label, time.perf_counter() - start, usage.ru_maxrss // 1024)

    def file(self, bug: Issue) -> Issue:
        now = self.sandbox.now()
        return self.sandbox.add(replace(rewind(bug), created=now, updated=now, attachments=(), reporter="someone"))

    def commit(self, number: int) -> None:
        stream = commit_commands(
            self.sandbox.now() - timedelta(seconds=1), "Add a file", {f"New{number}.cs": "class New {}"}, "HEAD^0"
        )
        git(self.folder / "code", "fast-import", "--quiet", stdin="".join(stream))

    def serve(self, bugs: list[Issue]) -> None:
        """Times the service on new bugs, from the search that returns each until the first project has commented."""
        times: dict[bool, list[float]] = {False: [], True: []}
        found: list[float] = []

        def notice(request: Request, carry_out: Callable[[], Reply]) -> Reply:
            reply = carry_out()
            searching = request.path == "/rest/bug" and "component" not in request.query
            if searching and any(str(bug["id"]) == wanted.id for bug in reply.body["bugs"]):
                found.append(time.perf_counter())
            return reply

        wanted, self.server.intercept = bugs[0], notice
        with subprocess.Popen([*self.command, "run"], stderr=subprocess.PIPE, text=True) as service:
            assert service.stderr
            try:
                for number, wanted in enumerate(bugs):
                    if committed := number % 3 == 2:
                        self.commit(number)
                    self.sandbox.clock_offset += timedelta(minutes=30)
                    time.sleep(0.3)
                    found.clear()
                    key = self.file(wanted).key
                    next(line for line in service.stderr if f"INFO app: {key} " in line)
                    times[committed].append(time.perf_counter() - found[0])
                print_row("The service's first bug", times[False].pop(0), "")
                for label, own in (("A new bug", times[False]), ("A new bug after a commit", times[True])):
                    print_row(
                        f"{label}, median and 95th percentile",
                        "{:.2f}, {:.2f}".format(*np.percentile(own, [50, 95])),
                        "",
                    )
                self._browse(key, wanted)
                print_row("The service", "", megabytes(service.pid))
                for n in range(self.others):
                    address = f"http://127.0.0.1:{self.port}/api/projects/p{n}/draft"
                    requests.post(address, json={"text": wanted.summary}, timeout=600).raise_for_status()
                print_row(f"The service, with {self.others} more projects' models loaded", "", megabytes(service.pid))
            finally:
                service.terminate()

    def _browse(self, key: str, draft: Issue) -> None:
        site, text = f"http://127.0.0.1:{self.port}", {"text": f"{draft.summary} again\n{draft.description}"}
        for label, path, body in (
            ("The list page, first", "/projects/app/issues", None),
            ("The list page, again", "/projects/app/issues", None),
            ("An issue's page", f"/projects/app/issues/{key}", None),
            ("A draft through the API", "/api/projects/app/draft", text),
        ):
            start = time.perf_counter()
            requests.request("POST" if body else "GET", site + path, json=body, timeout=600).raise_for_status()
            print_row(label, time.perf_counter() - start, "")


def megabytes(process: int) -> int:
    return int(Path(f"/proc/{process}/status").read_text().partition("VmRSS:")[2].split()[0]) // 1024


def multiplied(issues: list[Issue], copies: int) -> Iterator[Issue]:
    """Makes a larger history out of copies, each of an earlier era and with words of its own."""
    span = issues[-1].created - issues[0].created
    for copy in range(1, copies):
        for issue in issues:
            id, filed = str(int(issue.id) + copy * ID_STEP), issue.created - copy * span / copies
            yield replace(issue, id=id, key=id, created=filed - span, summary=f"{issue.summary} w{id}", duplicate_of=())
    yield from issues


def copy_code(source: str, target: Path, before: float, copies: int) -> None:
    """Copies the repository's history until then. Further copies of the tree come in one last commit."""
    git(
        target.parent,
        "clone",
        "--quiet",
        "--bare",
        "--shared",
        "--single-branch",
        str(Path(source).resolve()),
        target.name,
    )
    tip = git(target, "rev-list", "-1", "--first-parent", f"--before=@{int(before)}", "HEAD").decode().strip()
    git(target, "update-ref", "refs/heads/main", tip)
    git(target, "symbolic-ref", "HEAD", "refs/heads/main")
    tree = git(target, "rev-parse", "HEAD^{tree}").decode().strip()
    start = f"commit refs/heads/main\ncommitter Sample <sample@example.org> {int(before)} +0000\ndata 0\nfrom {tip}\n"
    git(target, "fast-import", "--quiet", stdin=start + "".join(f"M 040000 {tree} copy{n}\n" for n in range(1, copies)))


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--copies", type=int, default=1)
    options.add_argument(
        "--projects", type=int, default=1, help="each of the others is a small component, with no code"
    )
    options.add_argument("--encoder", default="", help="an encoder's folder to reuse, which saves tuning")
    arguments = options.parse_args()
    name, _, repository = arguments.corpora[0].partition("=")
    records = read_export(arguments.folder / f"{name}.issues.jsonl.gz")
    issues = sorted((record for record in records if isinstance(record, Issue)), key=filing_order)
    older, held = issues[: -NEW - A_DAY], issues[-NEW - A_DAY :]
    sandbox = Sandbox("bugzilla", "P", multiplied(older, arguments.copies))
    os.environ["TOKEN"] = sandbox.token
    with tempfile.TemporaryDirectory() as scratch, SandboxServer(sandbox) as server:
        copy_code(repository, Path(scratch, "code"), held[0].created.timestamp(), arguments.copies)
        sizes = Counter(name for issue in older for name in issue.components)
        small = [name for name, size in sizes.most_common()[::-1] if size >= 30]
        bot = Installation(Path(scratch), server, arguments.encoder, small[: arguments.projects - 1])
        own = "--project", "app"
        print_row(f"{len(sandbox.issues)} issues", "seconds", "MB")
        bot.time("sync", "sync", *own)
        bot.time("The first retrain", "retrain", *own)
        for command in ("sync", "retrain") if bot.others else ():
            bot.time(f"{command} of all {bot.others + 1} projects", command)
        for bug in held[:A_DAY]:
            filed = bot.file(bug)
        bot.time("sync of a day's issues", "sync", *own)
        bot.time("suggest, of a new issue, from cold", "suggest", *own, filed.key)
        bot.time("The nightly retrain", "retrain", *own)
        bot.time("poll, of a day's issues", "poll", *own)
        for label, command in (("poll, idle", "poll"), ("status", "status"), ("--help", "--help")):
            bot.time(label, command)
        bot.serve(held[A_DAY:])


if __name__ == "__main__":
    main()
