"""The whole loop on a sandbox tracker, with sample data."""

import json
import os
import tempfile
import threading
from pathlib import Path

from bot.config import load_config
from bot.intake.poller import poll
from bot.intake.sync import sync
from bot.learning.retrain import retrain
from bot.workspace import Workspace
from connectors.sandbox.sample import PROJECT, make_sample
from connectors.sandbox.server import SandboxServer
from connectors.sandbox.state import Dialect
from models.progress import Progress

TOKEN_ENV = "SANDBOX_TOKEN"
CONFIG = """\
[encoder]
tuning_minutes = 0.5
{base}
[trackers.sandbox]
kind = "{kind}"
url = "{url}"
token_env = "{token_env}"
user = "{user}"

[projects.sample]
tracker = "sandbox"
key = "{key}"
repositories = ["sample.git"]
post = true
settle_minutes = 0
show_files = true
"""


def run_demo(dialect: Dialect, base: Path | None, stay: bool, progress: Progress) -> None:
    with tempfile.TemporaryDirectory(prefix="triage-bot-demo-") as folder:
        sample = make_sample(dialect, Path(folder, "sample.git"))
        with SandboxServer(sample.sandbox) as server:
            print(f"A sandbox tracker is running at {server.url}. Its project is generated sample data.", flush=True)
            config = Path(folder, "config.toml")
            config.write_text(_config(server, base))
            os.environ[TOKEN_ENV] = sample.sandbox.token
            workspace = Workspace(load_config(config))
            project = workspace.project("sample")
            synced = sync(project.feed, project.store, progress)
            print(f"Synced {synced} issues. Training (the first run downloads RoBERTa)...", flush=True)
            trained = retrain(workspace, project.memory, None, progress)
            print(f"Encoder: {trained.summary.encoder.outcome}.", flush=True)
            detailed = sample.file_detailed()
            filed = {
                "well-written": detailed,
                "vague": sample.file_vague(),
                "duplicate": sample.file_duplicate(detailed),
            }
            if error := poll(project).error:
                raise error
            for kind, issue in filed.items():
                read_back = project.feed.tracker.read(issue.id)
                comment = read_back and project.feed.tracker.own_comment(read_back)
                print(
                    f"\n=== A {kind} bug, {issue.key}: {issue.summary}\n\n{comment.text if comment else 'No comment.'}"
                )
            workspace.close()
            if stay:
                print(
                    f"\nTry: {TOKEN_ENV}={sample.sandbox.token} bot --config {config} serve\nCtrl-C ends the demo.",
                    flush=True,
                )
                threading.Event().wait()


def _config(server: SandboxServer, base: Path | None) -> str:
    sandbox = server.sandbox
    return CONFIG.format(
        base=f"base = {json.dumps(str(base.resolve()))}\n" if base else "",
        kind=sandbox.dialect.partition("-")[0],
        url=server.url,
        token_env=TOKEN_ENV,
        user="" if sandbox.dialect == "jira-dc" else sandbox.account,
        key=PROJECT,
    )
