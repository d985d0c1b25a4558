"""Opens export files and folders of them, and tells their formats apart."""

import logging
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, tzinfo
from pathlib import Path

from connectors.bugzilla.parse import parse_bug
from connectors.errors import InputError
from connectors.exports.contents import Contents
from connectors.exports.dates import DateOrder
from connectors.exports.from_csv import csv_records
from connectors.exports.from_json import json_records
from connectors.exports.from_xml import xml_records
from connectors.exports.records import Cause, Options, Record, Records, Skipped
from connectors.issue import Issue
from connectors.jira.parse import parse_issue
from connectors.tracker import MALFORMED, describe

SUFFIXES = (".csv", ".tsv", ".xml", ".json", ".jsonl", ".ndjson")
JSON_UNDER_A_TITLE = re.compile(r'(?:.*\n){1,3}(?:\[\s*)?\{\s*"\w+"\s*:')  # as a download script may log

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Fault:
    """A part of an export that gave no issue."""

    where: str
    reason: str
    cause: Cause

    def __str__(self) -> str:
        return f"{self.where}: {self.reason}"


def export_files(path: Path) -> list[Path]:
    """Lists the exports in a folder and below it. A file stands for itself."""
    if not path.is_dir():
        return [path]
    found = [file for file in sorted(path.rglob("[!.]*")) if file.name.lower().removesuffix(".gz").endswith(SUFFIXES)]
    if not found:
        raise InputError(f"{path} holds no {', '.join(SUFFIXES)} file")
    return found


def read_export(
    path: Path, severity_field: str = "", zone: tzinfo = UTC, date_order: DateOrder | None = None
) -> Iterator[Issue | Fault]:
    """Gives every whole issue in a file, and a fault for everything else.

    `zone` is for times that state none, and `date_order` for a CSV whose dates do not show their own.
    """
    try:
        with path.open("rb") as file:
            yield from _read(path, Contents(file), Options(severity_field, zone, date_order))
    except OSError as error:
        yield Fault(str(path), f"it cannot be read: {error.strerror or error}", Cause.REFUSED_FILE)


def _read(path: Path, contents: Contents, options: Options) -> Iterator[Issue | Fault]:
    last_cause = None
    try:
        for place, record in _reader_for(contents.beginning)(contents, options):
            found = _parse(f"{path} {place}".rstrip(), record, options.severity_field)
            last_cause = found.cause if isinstance(found, Fault) else None
            yield found
    except InputError as error:
        # Where reading stopped early, that explains whatever else is wrong with the file.
        cause = contents.ending.cause if contents.ending else Cause.REFUSED_FILE
        yield Fault(str(path), str(contents.ending or error), cause)
        return
    if contents.ending and not (contents.ending.cause is last_cause is Cause.CUT_OFF):
        yield Fault(str(path), str(contents.ending), contents.ending.cause)
    if not contents.encoding.lower().startswith("utf"):
        log.warning("%s was read as %s. If its letters come out wrong, save it as UTF-8", path, contents.encoding)


def _reader_for(beginning: str) -> Callable[[Contents, Options], Records]:
    if not beginning:
        raise InputError("it is empty")
    if beginning.startswith("<"):
        return xml_records
    return json_records if beginning.startswith(("{", "[")) or JSON_UNDER_A_TITLE.match(beginning) else csv_records


def _parse(where: str, record: Record, severity_field: str) -> Issue | Fault:
    if isinstance(record, Skipped):
        return Fault(where, str(record), record.cause)
    try:
        built = record()
        return (parse_issue if "fields" in built else parse_bug)(built, severity_field)
    except InputError as error:
        return Fault(where, str(error), Cause.BAD_RECORD)
    except MALFORMED as error:
        return Fault(where, describe(error), Cause.BAD_RECORD)
