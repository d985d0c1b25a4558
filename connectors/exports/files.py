"""Opening export files and folders of them, and telling their formats apart."""

import gzip
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, tzinfo
from pathlib import Path

from connectors.bugzilla.parse import parse_bug
from connectors.errors import InputError
from connectors.exports.from_csv import csv_records
from connectors.exports.from_json import json_records
from connectors.exports.from_xml import xml_records
from connectors.exports.records import Options
from connectors.issue import Issue
from connectors.jira.parse import parse_issue
from connectors.tracker import MALFORMED, describe

SUFFIXES = (".csv", ".tsv", ".xml", ".json", ".jsonl", ".ndjson")
READERS = {"{": json_records, "[": json_records, "<": xml_records}


@dataclass(frozen=True)
class Fault:
    where: str
    reason: str


def export_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = [file for file in sorted(path.rglob("[!.]*")) if file.name.lower().removesuffix(".gz").endswith(SUFFIXES)]
    if not found:
        raise InputError(f"{path} holds no {', '.join(SUFFIXES)} file")
    return found


def read_export(path: Path, severity_field: str = "", zone: tzinfo = UTC) -> Iterator[Issue | Fault]:
    """A fault of the whole file, such as a missing column, comes last. `zone` is for times that state none."""
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(
            path, "rt", encoding="utf-8-sig", newline=""
        ) as file:
            reader = READERS.get(file.read(1000).lstrip()[:1], csv_records)
            file.seek(0)
            for place, build in reader(file, Options(severity_field, zone)):
                try:
                    record = build()
                    yield (parse_issue if "fields" in record else parse_bug)(record, severity_field)
                except InputError as error:
                    yield Fault(f"{path} {place}", str(error))
                except MALFORMED as error:
                    yield Fault(f"{path} {place}", describe(error))
    except InputError as error:
        yield Fault(str(path), str(error))
    except UnicodeDecodeError:
        yield Fault(str(path), "it is not UTF-8 text: save it as UTF-8, or end its name in .gz if it is gzipped")
    except (OSError, EOFError, zlib.error) as error:
        yield Fault(str(path), f"it cannot be read: {getattr(error, 'strerror', None) or error}")
