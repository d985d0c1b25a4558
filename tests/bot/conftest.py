import json
import os
import shutil
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from io import StringIO
from unittest.mock import patch

import pytest

from bot.cli import main
from bot.config import load_config
from bot.workspace import Workspace
from connectors.sandbox.sample import Sample, make_sample
from connectors.sandbox.server import SandboxServer
from connectors.sandbox.state import Sandbox


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return [json.loads(line) for line in self.out.splitlines()]


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {toml(item)}" for key, item in value.items()) + "}"
    return f"[{', '.join(map(toml, value))}]" if isinstance(value, list) else json.dumps(value)


class Installation:
    """A configured bot and the sandbox tracker that it talks to."""

    def __init__(self, folder, sample, server, base):
        self.folder, self.sample, self.sandbox, self.server, self.base = folder, sample, sample.sandbox, server, base
        self.config = folder / "config.toml"
        self.configure()

    def configure(self, top=(), encoder=(), tracker=(), extra="", **project):
        user = {"user": self.sandbox.account} if self.sandbox.dialect == "jira-cloud" else {}
        kind, usual = self.sandbox.dialect.partition("-")[0], {"post": True, "settle_minutes": 0}
        sections = {
            "": dict(top),
            "[encoder]": {"base": str(self.base), "synonyms": str(self.base), "epochs": 1} | dict(encoder),
            "[trackers.main]": {"kind": kind, "url": self.server.url, "token_env": "TEST_TOKEN"} | user | dict(tracker),
            "[projects.app]": {"tracker": "main", "key": self.sandbox.project, "repositories": ["code"]}
            | usual
            | project,
        }
        lines = [
            line for name, keys in sections.items() for line in [name, *(f"{k} = {toml(v)}" for k, v in keys.items())]
        ]
        self.config.write_text("\n".join([*lines, extra]))

    def __call__(self, *arguments, succeeds=True):
        """Runs a command in this process."""
        out, err = StringIO(), StringIO()
        argv = patch("sys.argv", ["bot", "--config", str(self.config), *map(str, arguments)])
        with (
            argv,
            patch.dict(os.environ, self.environment),
            redirect_stdout(out),
            redirect_stderr(err),
            pytest.raises(SystemExit) as ended,
        ):
            main()
        code = ended.value.code
        result = (
            Result(1, out.getvalue(), err.getvalue() + code)
            if isinstance(code, str)
            else Result(code or 0, out.getvalue(), err.getvalue())
        )
        assert succeeds is None or (result.status == 0) == succeeds, result
        return result

    @property
    def environment(self):
        return {"TEST_TOKEN": self.sandbox.token}

    def start(self, *arguments):
        command = [sys.executable, "-m", "bot", "--config", str(self.config), *map(str, arguments)]
        return subprocess.Popen(
            command, env=os.environ | self.environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )

    def workspace(self):
        return Workspace(load_config(self.config))

    def project(self, name="app"):
        return self.workspace().project(name)

    def on_disk(self, text):
        return [
            file.name
            for file in (self.folder / "data").rglob("*")
            if file.is_file() and text.encode() in file.read_bytes()
        ]

    def suggest(self, issue):
        self("sync")
        return self("suggest", issue.key, "--json").json[0]


@pytest.fixture
def install(tmp_path, tiny_roberta, waits):
    """Makes an installation with that many sample bugs, not yet synced."""
    servers = []

    def make(dialect="bugzilla", bugs=0, sample=None):
        sample = sample or make_sample(dialect, tmp_path / "code", bugs)
        servers.append(SandboxServer(sample.sandbox).__enter__())
        return Installation(tmp_path, sample, servers[-1], tiny_roberta)

    yield make
    for server in servers:
        server.__exit__()


@pytest.fixture
def fresh(install, dialect):
    """Synced, with code but no history. A vague bug gets the built-in warning."""
    bot = install(dialect)
    bot("sync")
    return bot


@pytest.fixture(scope="session")
def trained_once(tmp_path_factory, tiny_roberta):
    folder = tmp_path_factory.mktemp("trained")
    sample = make_sample("bugzilla", folder / "code")
    with SandboxServer(sample.sandbox) as server:
        bot = Installation(folder, sample, server, tiny_roberta)
        bot("sync")
        bot("retrain")
    return bot


@pytest.fixture
def trained(trained_once, install, tmp_path):
    """A private copy of a Bugzilla installation that has learnt from the sample."""
    shutil.copytree(trained_once.folder, tmp_path, dirs_exist_ok=True)
    sandbox = Sandbox("bugzilla", trained_once.sandbox.project, trained_once.sandbox.issues.values())
    bot = install(sample=Sample(sandbox, tmp_path / "code"))
    bot("moved")  # each copy's tracker has a port of its own
    return bot
