"""Opens the benchmark corpora as projects.

A corpus is `NAME.issues.jsonl.gz`, with `NAME.fixes.jsonl.gz` for scoring, and is named as NAME or NAME=GIT_FOLDER.
"""

import argparse
import gzip
import json
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from bot.config import Config
from bot.intake.importing import import_files
from bot.learning.setup import start_training
from bot.project import Project
from bot.workspace import Workspace
from connectors.exports.files import read_export
from connectors.issue import Issue
from models.evaluation.figures import time_cut
from models.progress import silent
from models.training import Training


@dataclass(frozen=True)
class Corpus:
    """A benchmark corpus opened as a project. `cut` divides its older issues from those that are scored."""

    name: str
    workspace: Workspace
    project: Project
    cut: datetime

    def older_part(self) -> Training:
        """Sets up training on the issues before the cut. Settings and built-in weights come from these alone."""
        return self.training(self.cut)

    def training(self, as_of: datetime | None = None) -> Training:
        return start_training(self.project.memory, "", as_of, silent)


def parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path, help="holds the corpora")
    parser.add_argument("corpora", nargs="+", metavar="NAME[=GIT_FOLDER]")
    parser.add_argument("--work", type=Path, default=Path("data/benchmarks"), help="keeps databases and caches")
    return parser


def open_corpus(arguments: argparse.Namespace, given: str) -> Corpus:
    """Opens the corpus that the command line names, and imports its issues on first use."""
    name, _, repository = given.partition("=")
    export = arguments.folder / f"{name}.issues.jsonl.gz"
    key = next(record.project for record in read_export(export) if isinstance(record, Issue))
    config = {
        "data_dir": arguments.work / name,
        "trackers": {"none": {"kind": tracker_kind(export), "url": "http://tracker.invalid/"}},
        "projects": {name: {"tracker": "none", "key": key, "repositories": [repository] if repository else []}},
    }
    workspace = Workspace(Config.model_validate(config))
    project = workspace.project(name)
    if not project.store.issues.count():
        import_files(project.feed, project.store, [export])
    return Corpus(name, workspace, project, time_cut(project.store.issues.all()))


def tracker_kind(export: Path) -> str:
    """Names the tracker that a corpus came from. Each line is in that tracker's REST shape, and Jira's has `fields`."""
    with gzip.open(export) as lines:
        return "jira" if "fields" in json.loads(lines.readline()) else "bugzilla"


def print_row(*cells: object) -> None:
    """Prints one row of a Markdown table."""
    print("|", " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)
