"""`bot import`: storing the issues of export files."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, tzinfo
from itertools import islice
from pathlib import Path

from bot.project import Project
from bot.rules import without_own_work
from connectors.errors import InputError
from connectors.exports.files import Fault, export_files, read_export
from connectors.issue import Issue
from models.progress import Progress, silent


@dataclass(frozen=True)
class Imported:
    issues: int
    restricted: int
    faults: list[Fault]


def import_files(project: Project, paths: Sequence[Path], progress: Progress = silent, zone: tzinfo = UTC) -> Imported:
    stored: set[str] = set()
    restricted, faults = 0, []
    for path in [file for given in paths for file in export_files(given)]:
        records = iter(
            progress(read_export(path, project.tracker_config.severity_field, zone), f"Importing {path.name}")
        )
        while batch := list(islice(records, 500)):
            issues = [record for record in batch if isinstance(record, Issue)]
            faults += [record for record in batch if isinstance(record, Fault)]
            for issue in issues:
                if issue.restricted:
                    project.purge(issue.id)
                    restricted += 1
            public = [without_own_work(issue, (), sure=False) for issue in issues if not issue.restricted]
            project.issues.save(public, imported=True)
            stored |= {issue.id for issue in public}
    if not stored and not restricted:
        raise InputError(f"{faults[0].where}: {faults[0].reason}" if faults else f"{paths[0]} holds no issues")
    return Imported(len(stored), restricted, faults)
