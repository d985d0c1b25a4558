"""Writes `format-1.tar.xz`, a small installation as commit 57bdac3 leaves it. Run it with that commit's code:

    PYTHONPATH=CHECKOUT_OF_57bdac3 python -P tests/released/write_format_1.py

Beside the data folder it keeps the sample repository, a hub cache with a tiny random RoBERTa, the tracker's issues, and
what that commit's commands printed.
"""

import json
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import torch
from pydantic import TypeAdapter
from tokenizers.pre_tokenizers import ByteLevel
from transformers import RobertaConfig, RobertaForMaskedLM

from connectors.issue import Issue
from connectors.sandbox.sample import make_sample
from connectors.sandbox.server import SandboxServer
from connectors.sandbox.state import Reply

REVISION = "1" * 40
CONFIG = """\
[encoder]
base = "example/tiny-roberta"
epochs = 1
[trackers.main]
kind = "bugzilla"
url = "{url}"
token_env = "TEST_TOKEN"
[projects.app]
tracker = "main"
key = "SAMPLE"
repositories = ["code"]
post = {post}
settle_minutes = 0
show_files = true
"""


def write_base_model(hub):
    home = hub / "models--example--tiny-roberta"
    folder = home / "snapshots" / REVISION
    tokens = ["<s>", "<pad>", "</s>", "<unk>", *sorted(ByteLevel.alphabet()), "<mask>"]
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    network = RobertaForMaskedLM(RobertaConfig(vocab_size=len(tokens), max_position_embeddings=100, **sizes))
    network.save_pretrained(folder)
    (folder / "vocab.json").write_text(json.dumps({token: id for id, token in enumerate(tokens)}))
    (folder / "merges.txt").write_text("#version: 0.2\n")
    (home / "refs").mkdir()
    (home / "refs/main").write_text(REVISION)


def live_a_little(folder, sample, server):
    """Leaves comments that were posted, previewed, skipped, refused and are waiting. Gives what the commands print."""
    sandbox = sample.sandbox
    environment = os.environ | {"TEST_TOKEN": sandbox.token, "HF_HUB_CACHE": str(folder / "hub")}

    def bot(*arguments, post="true", check=True):
        (folder / "config.toml").write_text(CONFIG.format(url=server.url, post=post))
        command = [sys.executable, "-P", "-m", "bot", *arguments, "--json"]
        done = subprocess.run(command, cwd=folder, env=environment, check=check, stdout=subprocess.PIPE, text=True)
        return [json.loads(line) for line in done.stdout.splitlines()]

    for command in ("sync", "retrain", "retrain"):
        bot(command)
    first = sample.file_detailed()
    twin = sample.file_duplicate(first)
    sandbox.file("Tidy the build", kind="Task")
    bot("poll")
    sandbox.edit(first.id, components=("Debugger",))
    sandbox.comment(twin.id, f"{sandbox.bot_comments(twin.id)[0]}\n\nI disagree.", "lead@example.org")
    sandbox.edit(twin.id, "lead@example.org", components=("Editor",))
    sample.file_duplicate(first)
    bot("poll", post="false")
    sample.file_detailed()
    server.intercept = lambda request, carry_out: Reply({}, 403) if request.method == "POST" else carry_out()
    bot("poll", check=False)
    sample.file_detailed()
    bot("sync")
    exported = {"id": 900, "summary": "Only ever exported", "creation_time": "2020-01-01T00:00:00Z"}
    (folder / "export.json").write_text(json.dumps(exported))
    bot("import", "export.json")
    return {command: bot(command) for command in ("status", "scorecard", "models")} | {
        "suggest": bot("suggest", twin.key)
    }


def without_owner(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch)
    write_base_model(folder / "hub")
    sample = make_sample("bugzilla", folder / "code", bugs=100)
    with SandboxServer(sample.sandbox) as server:
        (folder / "printed.json").write_text(json.dumps(live_a_little(folder, sample, server)))
    (folder / "tracker.json").write_bytes(TypeAdapter(list[Issue]).dump_json(list(sample.sandbox.issues.values())))
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz"), "w:xz") as archive:
        for name in ("data", "hub", "code/HEAD", "code/objects", "code/refs", "printed.json", "tracker.json"):
            archive.add(folder / name, name, filter=without_owner)
