"""CSV: Jira's export, with its repeated columns, and a Bugzilla bug list, also as a spreadsheet saves them."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import IO

from connectors.errors import InputError
from connectors.exports.records import LARGEST, Options, Records, day_comes_first, iso_time, whole
from connectors.tracker import Json

# Other spellings of a column, after `_plain` has been applied.
SAME_AS = {
    **{
        "key": "issuekey",
        "type": "issuetype",
        "worktype": "issuetype",
        "workitemkey": "issuekey",
        "component": "components",
    },
    **{"id": "bugid", "shortdesc": "summary", "opendate": "opened", "changeddate": "changed", "bugstatus": "status"},
    **{"bugseverity": "severity", "assignedto": "assignee", "opsys": "os", "repplatform": "hardware"},
}
REQUIRED = {"issuekey": ("Issue id", "Summary", "Created"), "bugid": ("Summary", "Opened")}
DATES = ("created", "updated", "resolved", "opened", "changed")
TITLE_ROWS = 20


@dataclass(frozen=True)
class _Row:
    cells: dict[str, list[str]]  # those that are filled, by column
    time: Callable[[str], str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, [""])[0]

    def date(self, column: str) -> str | None:
        return self.time(self[column]) if self[column] else None


def csv_records(file: IO[str], options: Options) -> Records:
    csv.field_size_limit(LARGEST)
    header, lines = _table(whole(file))
    kind = "issuekey" if "issuekey" in header else "bugid"
    if missing := [name for name in REQUIRED[kind] if _plain(name) not in header]:
        raise InputError(f"it has no {' or '.join(map(repr, missing))} column: export it again with that")
    rows = [(number, cells) for number, line in lines if (cells := _cells(header, line))]
    day_first = day_comes_first(text for _, cells in rows for column in DATES for text in cells.get(column, ()))
    time = partial(iso_time, zone=options.zone, day_first=day_first)
    build = partial(_issue, severity_field=options.severity_field) if kind == "issuekey" else _bug
    return ((f"row {number}", partial(build, _Row(cells, time))) for number, cells in rows)


def _plain(column: str) -> str:
    name = re.sub(r"[\W_]+", "", column.lower())
    return SAME_AS.get(name, name)


def _table(text: str) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    """The header is the first row that names an issue's id and something more, under whichever separator."""
    for separator in ",;\t|":
        lines = enumerate(csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True), 1)
        for _, line in islice(lines, TITLE_ROWS):
            if len(header := list(map(_plain, line))) > 1 and REQUIRED.keys() & header:
                return header, lines
    raise InputError("it is not JSON or XML, and as CSV it has no 'Issue key' or 'Bug ID' column")


def _cells(header: list[str], line: list[str]) -> dict[str, list[str]]:
    cells = defaultdict(list)
    for column, text in zip(header, line, strict=False):
        if text.strip():
            cells[column].append(text.strip())
    return {} if list(map(_plain, line[:3])) == header[:3] else dict(cells)  # joined pages repeat the header


def _whole_number(text: str) -> str:
    """As a spreadsheet may have formatted it: 12,444 or 12444.0."""
    if not re.fullmatch(r"\d+(?:[.,]0)?|\d{1,3}(?:[,.\s']\d{3})+", text):
        raise InputError(f"its id, {text[:40]!r}, is not a whole number")
    return re.sub(r"[.,]0$|\D", "", text)


def _bug(row: _Row) -> Json:
    fields = {
        name: row[name]
        for name in ("summary", "description", "product", "version", "severity", "priority", "resolution")
    }
    return fields | {
        "id": _whole_number(row["bugid"]),
        "creation_time": row.time(row["opened"]),
        "last_change_time": row.date("changed"),
        "status": row["status"].upper(),
        "component": row["components"],
        "creator": row["reporter"],
        "assigned_to": row["assignee"],
        "op_sys": row["os"],
        "platform": row["hardware"],
        "keywords": row["keywords"].split(", "),
    }


def _issue(row: _Row, severity_field: str) -> Json:
    def parts(column: str) -> Iterator[list[str]]:
        """Such a cell is `time;author;rest`. A spreadsheet spills an overlong comment into cells that are not."""
        return (
            found
            for text in row.cells.get(column, ())
            if len(found := text.split(";", 3)) > 2 and re.search(r"^\d.{5,25}\d:\d\d", found[0])
        )

    category = {"statusCategory": {"key": "done"}} if row["statuscategory"].lower() == "done" else {}
    fields = {name: row[name] for name in ("summary", "description", "issuetype", "priority")} | {
        "created": row.time(row["created"]),
        "updated": row.date("updated"),
        "resolutiondate": row.date("resolved"),
        "status": {"name": row["status"], **category},
        "resolution": "" if row["resolution"].lower() == "unresolved" else row["resolution"],
        "security": row["securitylevel"],
        "reporter": {"name": row["reporterid"] or row["reporter"]},
        "assignee": {"name": row["assigneeid"] or row["assignee"]},
        "components": row.cells.get("components"),
        "versions": row.cells.get("affectsversions"),
        "labels": row.cells.get("labels"),
        "issuelinks": [
            {"type": "Duplicate", "outwardIssue": {"key": key}}
            for key in row.cells.get("outwardissuelinkduplicate", ())
        ],
        "attachment": [{"created": row.time(time), "filename": name} for time, _, name, *_ in parts("attachment")],
        # The export does not say which comments are restricted, so none's text is taken.
        "comment": [{"created": row.time(time), "author": {"name": author}} for time, author, *_ in parts("comment")],
        severity_field: row[_plain(f"Custom field ({severity_field})")],
    }
    return {"id": _whole_number(row["issueid"]), "key": row["issuekey"].upper(), "fields": fields}
