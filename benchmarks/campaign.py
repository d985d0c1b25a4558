"""A seeded fault campaign: two instances share a database while requests fail, the instances are killed, and the
world around them changes.

It counts the bugs that got two comments, the eligible ones that got none, the others that got any, and the issues
of which the store lost something.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from itertools import cycle, islice
from math import ceil
from pathlib import Path
from typing import Any

from benchmarks.events import EVENTS, World
from bot.config import load_config
from bot.project import Project
from bot.store.outbox import State
from bot.store.suggestions import Suggestion
from bot.workspace import Workspace
from connectors.issue import Issue
from connectors.sandbox.sample import PROJECT, make_sample
from connectors.sandbox.server import SandboxServer
from connectors.sandbox.state import Dialect, Reply, Request, Sandbox

TIMEOUT = 2  # seconds
REQUESTS_IN_AN_EVENT = 120
FAULTS = ("dropped", "reply lost", "429", "503", "502 after writing", "late", "token expired", "garbage")
INELIGIBLE: list[dict[str, Any]] = [{"restricted": True}, {"kind": "Task"}, {"keywords": ("no-triage-bot",)}]
# `bot poll` in a loop, with the pauses between retries and after a bad login cut short, to keep the campaign brief.
INSTANCE = """
import logging, sys, time, types, tenacity.nap
import bot.intake.pauses
from pathlib import Path
from bot.config import load_config
from bot.intake.poller import poll
from bot.workspace import Workspace
from connectors.errors import TrackerError
tenacity.nap.time = types.SimpleNamespace(sleep=lambda seconds: None)
bot.intake.pauses.AFTER_BAD_LOGIN = (0, 0, 0.5)
logging.disable(logging.WARNING)
project = Workspace(load_config(Path(sys.argv[1]))).project("app")
while True:
    try:
        poll(project)
    except TrackerError:
        pass
    time.sleep(0.05)
"""


@dataclass
class Storm:
    """Stands between the sandbox and its clients."""

    sandbox: Sandbox
    chance: random.Random
    rate: float = 0.2
    on_post: Callable[[], None] = lambda: None

    def __post_init__(self) -> None:
        self.counts: Counter[str] = Counter()

    def __call__(self, request: Request, carry_out: Callable[[], Reply]) -> Reply | None:
        fault = self.chance.choice(FAULTS) if self.chance.random() < self.rate else ""
        self.counts.update(requests=1, faults=bool(fault))
        if request.method == "POST":
            self.on_post()
        if fault == "late" and request.method == "POST":  # stored after the client has given up
            threading.Timer(1.5 * TIMEOUT, carry_out).start()
        elif fault == "token expired":
            request.headers["authorization"], request.query["Bugzilla_api_key"] = "expired", ["expired"]
            return carry_out()
        elif fault in ("", "reply lost", "502 after writing", "garbage"):
            reply = carry_out()
            return {"": reply, "502 after writing": Reply({}, 502), "garbage": Reply("<html>")}.get(fault)
        return Reply({}, int(fault)) if fault.isdecimal() else None


def campaign(
    dialect: Dialect, folder: Path, issues: int, kills: int, seed: int = 0, database_url: str = ""
) -> dict[str, int]:
    chance, sandbox = random.Random(seed), make_sample(dialect, folder / "code", bugs=0).sandbox
    sandbox.page_size, sandbox.clock_offset, sandbox.search_lag = 25, timedelta(hours=-5), timedelta(seconds=1)
    long_ago = dict.fromkeys(("created", "updated"), sandbox.now() - timedelta(days=30))
    old = [sandbox.file(f"Old {number}", components=("Core",), **long_ago).id for number in range(20 + kills)]
    eligible: list[str] = []
    with SandboxServer(sandbox) as server:
        config, environment = _configure(server, folder, database_url), os.environ | {"TOKEN": sandbox.token}
        subprocess.run(
            [sys.executable, "-m", "bot", "--config", config, "sync"],
            env=environment,
            check=True,
            stdout=subprocess.DEVNULL,
        )

        project = Workspace(load_config(config)).project("app")
        world, scored = World(sandbox, folder / "data", old[5:], set()), set[str]()
        events = cycle(EVENTS)

        def let_the_world_change() -> None:
            """Gives each finished issue a scorecard row, which only a purge removes, and then lets events happen."""
            for id in {*old, *(entry.issue_id for entry in project.store.outbox.entries(State.POSTED))} - scored:
                project.store.suggestions.record(id, [Suggestion(id, "files", ("a.c",), time.time(), True, False)])
                scored.add(id)
            for event in islice(events, ceil(len(EVENTS) / kills)):
                with event(world):
                    wait_for(
                        lambda until=storm.counts["requests"] + REQUESTS_IN_AN_EVENT: storm.counts["requests"] > until
                    )

        def wait_for(condition: Callable[[], bool]) -> None:
            deadline = time.monotonic() + 120
            while not condition() and time.monotonic() < deadline:
                time.sleep(0.05)

        def start() -> subprocess.Popen[bytes]:
            return subprocess.Popen([sys.executable, "-c", INSTANCE, config], env=environment)

        def wait_until(backlog: int) -> None:
            """Gives up once no comment has been posted for two minutes."""
            posted, since = -1, time.monotonic()
            while len(eligible) - commented() > backlog and time.monotonic() - since < 120:
                if any(instance.poll() not in (None, -9) for instance in instances):
                    raise RuntimeError("an instance crashed")
                if posted != (posted := commented()):
                    since = time.monotonic()
                time.sleep(0.05)

        def commented() -> int:
            return sum(bool(sandbox.bot_comments(id)) for id in eligible)

        server.intercept = storm = Storm(sandbox, random.Random(seed))
        instances, posting = [start(), start()], threading.Event()
        storm.on_post = posting.set
        try:
            for round in range(kills):
                for number in range(issues * round // kills, issues * (round + 1) // kills):
                    fields = chance.choice(INELIGIBLE) if number % 20 == 19 else {}
                    filed = sandbox.file(f"Help {number}", **fields)  # vague, so that it earns the warning
                    eligible += [] if fields else [filed.id]
                    _meddle(sandbox, chance)
                sandbox.clock_offset += timedelta(minutes=4)
                posting.clear()
                posting.wait(30)
                time.sleep(chance.choice([0, 0, chance.random()]))  # in the middle of a post, or anywhere
                victim = instances.pop(chance.randrange(2))
                victim.kill()
                victim.wait()
                instances.append(start())
                let_the_world_change()
                wait_until(backlog=issues // kills)
            sandbox.clock_offset += timedelta(hours=1)  # by when whatever was hidden in error has been listed again
            wait_until(backlog=0)
            wait_for(lambda: not _lost(world, project, scored))
            time.sleep(7 * TIMEOUT)  # for anything still unsettled to be posted again, if it is going to be
        finally:
            for instance in instances:
                instance.kill()
                instance.wait()
    counts = {id: len(sandbox.bot_comments(id)) for id in sandbox.issues}
    outcome = {"doubled": sum(count > 1 for count in counts.values()), "missed": len(eligible) - commented()}
    outcome["unwanted"] = sum(counts[id] for id in counts.keys() - set(eligible))
    outcome["lost"] = len(_lost(world, project, scored))
    return {"issues": issues, "eligible": len(eligible), "kills": kills, **storm.counts, **outcome}


def _lost(world: World, project: Project, scored: set[str]) -> set[str]:
    """Finds the public issues that the store lacks, or holds without a person's comment or its scorecard row."""
    stored, sandbox = {issue.id: issue for issue in project.store.issues.all()}, world.sandbox

    def whole(issue: Issue) -> bool:
        said = [comment.text for comment in issue.comments if comment.author != sandbox.account]
        copy = stored.get(issue.id)
        return copy is not None and (copy.components, [c.text for c in copy.comments]) == (issue.components, said)

    expected = [issue for issue in sandbox.issues.values() if not issue.restricted and issue.id not in world.spoilt]
    unscored = scored - {suggestion.issue_id for suggestion in project.store.suggestions.all()}
    return {issue.id for issue in expected if not whole(issue)} | unscored


def _meddle(sandbox: Sandbox, chance: random.Random) -> None:
    """Edits a recent issue, and on Jira may give it a new key."""
    issue = sandbox.issues[chance.choice(list(sandbox.issues)[-50:])]
    rekeyed = (
        {"key": f"{sandbox.project}-{100_000 + int(issue.id)}"}
        if sandbox.dialect != "bugzilla" and chance.random() < 0.1
        else {}
    )
    sandbox.edit(issue.id, priority=chance.choice(["High", "Low"]), **rekeyed)


def _configure(server: SandboxServer, folder: Path, database_url: str) -> Path:
    sandbox, config = server.sandbox, folder / "config.toml"
    config.write_text(
        f'database_url = "{database_url}"\n[trackers.main]\nkind = "{sandbox.dialect.partition("-")[0]}"\n'
        f'url = "{server.url}"\ntoken_env = "TOKEN"\ntimeout_seconds = {TIMEOUT}\n'
        f'user = "{sandbox.account if sandbox.dialect == "jira-cloud" else ""}"\n'
        f'[projects.app]\ntracker = "main"\nkey = "{PROJECT}"\nrepositories = ["code"]\n'
        "post = true\nsettle_minutes = 0\ncomments_per_hour = 100000\n"
    )
    return config


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("dialects", nargs="*", default=["bugzilla", "jira-cloud", "jira-dc"])
    options.add_argument("--issues", type=int, default=2000)
    options.add_argument("--kills", type=int, default=50)
    options.add_argument("--seed", type=int, default=0)
    arguments = options.parse_args()
    for name in arguments.dialects:
        with tempfile.TemporaryDirectory() as scratch:
            print(
                name,
                json.dumps(campaign(name, Path(scratch), arguments.issues, arguments.kills, arguments.seed)),
                flush=True,
            )
