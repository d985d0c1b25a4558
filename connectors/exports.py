"""Export files: Bugzilla or Jira REST issues, one JSON object a line, gzipped or not."""

import gzip
import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from connectors.bugzilla.parse import parse_bug
from connectors.errors import InputError
from connectors.issue import Issue
from connectors.jira.parse import parse_issue
from connectors.tracker import MALFORMED, describe


@dataclass(frozen=True)
class Fault:
    where: str
    reason: str


def read_export(path: Path, severity_field: str = "") -> Iterator[Issue | Fault]:
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rt", encoding="utf-8-sig") as lines:
            for number, line in enumerate(lines, 1):
                if line.strip():
                    yield _parse(line, f"{path} line {number}", severity_field)
    except UnicodeDecodeError:
        raise InputError(
            f"{path} is not UTF-8 text: save it as UTF-8, or end its name in .gz if it is gzipped"
        ) from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}") from None


def _parse(line: str, where: str, severity_field: str) -> Issue | Fault:
    try:
        record = json.loads(line)
        if not isinstance(record, dict) or "issues" in record or "bugs" in record:
            return Fault(where, "it is not a single issue (the file must hold one issue a line)")
        return parse_issue(record, severity_field) if "fields" in record else parse_bug(record)
    except json.JSONDecodeError as error:
        return Fault(where, f"it is not a JSON object ({error.msg})")
    except MALFORMED as error:
        return Fault(where, describe(error))
