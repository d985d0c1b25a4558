"""Reads CSV exports: Jira's, with its repeated columns, and Bugzilla's bug list, also as a spreadsheet saves them."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

from connectors.errors import InputError
from connectors.exports.contents import Contents
from connectors.exports.dates import SPREADSHEET_DAYS, date_order, iso_time
from connectors.exports.records import FETCH_AGAIN, Cause, Options, Records, Skipped
from connectors.exports.table import Cells, Header, Table
from connectors.tracker import Json

# Other spellings of a column, after `_canonical` has been applied.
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
DATES = ("created", "opened", "updated", "resolved", "changed")  # an issue's earliest comes first
KNOWN_COLUMNS = {*SAME_AS.values(), *DATES, "issueid", "product", "priority", "description"}
WHOLE_NUMBER = re.compile(r"\d+(?:[.,]0+)?|\d{1,3}(?:[,.\s']\d{3})+")
ISSUE_KEY = re.compile(r"\w+-\d+")
LIKE_A_DATE = re.compile(rf"\d[/.-]\w+\.?[/.-]\d|\d:\d\d|[^\W\d]\.? (?:\d\d?, )?\d{{4}}|^{SPREADSHEET_DAYS.pattern}$")

log = logging.getLogger(__name__)

Filled = dict[str, list[str]]  # a row's cells that are not empty, by column


@dataclass(frozen=True)
class _Row:
    cells: Filled
    time: Callable[[str], str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, [""])[0]

    def date(self, column: str) -> str | None:
        return self.time(self[column]) if self[column] else None


def csv_records(contents: Contents, options: Options) -> Records:
    """Reads the records of a CSV export. All its rows are split first, as together they show how dates are written."""
    table = Table(contents.whole(), _header)
    if missing := _missing(table.header):
        raise InputError(f"it has no {' or '.join(map(repr, missing))} column: export it again with that")
    rows = [(place, cells if isinstance(cells, Skipped) else _filled(cells)) for place, cells in table.rows()]
    if rows and table.open_column is not None and _last_cell_is_cut(rows, table.open_column, contents):
        rows[-1] = rows[-1][0], Skipped(Cause.CUT_OFF, f"the file ends in the middle of this row: {FETCH_AGAIN}")
    elif table.open_column in KNOWN_COLUMNS:
        log.warning("%s ends without a line break: check that its last cell is whole", contents.name)
    order = options.date_order or date_order(_dates(cells) for _, cells in rows if isinstance(cells, dict))
    time = partial(iso_time, zone=options.zone, order=order)
    build = partial(_issue, severity_field=options.severity_field) if "issuekey" in table.header.columns else _bug
    for place, cells in rows:
        yield place, cells if isinstance(cells, Skipped) else partial(build, _Row(cells, time))


@lru_cache(maxsize=2000)
def _canonical(column: str) -> str:
    """Reduces a column's heading to the one name that this module knows it by."""
    name = re.sub(r"[\W_]+", "", column.lower())
    return SAME_AS.get(name, name)


def _header(cells: Cells) -> Header | None:
    """Reads a row as the table's header, or gives None if it is not one.

    A header names an issue's id and another known column. Any other row may hold one such word, as its summary.
    """
    columns = [_canonical(cell[:200]) for cell in cells]
    id_column = "issuekey" if "issuekey" in columns else "bugid"
    if id_column not in columns or len(KNOWN_COLUMNS.intersection(columns)) < 2:
        return None
    return Header(columns, partial(_names_an_issue, id_column, columns.index(id_column)))


def _missing(header: Header) -> list[str]:
    required = REQUIRED["issuekey" if "issuekey" in header.columns else "bugid"]
    return [name for name in required if _canonical(name) not in header.columns]


def _names_an_issue(id_column: str, position: int, cells: Cells) -> bool:
    """Tells whether the cells have an issue's id in its place, and a date."""
    shape = ISSUE_KEY if id_column == "issuekey" else WHOLE_NUMBER
    if position >= len(cells) or not shape.fullmatch(cells[position].strip()):
        return False
    return any(LIKE_A_DATE.search(cell[:50]) for at, cell in enumerate(cells) if at != position)


def _filled(cells: list[tuple[str, str]]) -> Filled:
    filled = defaultdict(list)
    for column, text in cells:
        if text.strip():
            filled[column].append(text.strip())
    return dict(filled)


def _last_cell_is_cut(rows: Sequence[tuple[str, Filled | Skipped]], column: str, contents: Contents) -> bool:
    """Tells whether the file was cut off in its last cell, which no quote or line break closes.

    Such a cut shows only in the gzip data, or in a date that is shorter than the rest.
    """
    if isinstance(rows[-1][1], Skipped):
        return False
    if contents.ending:
        return True
    if column not in DATES:
        return False
    *others, last = (re.sub(r"\d", "0", cells.get(column, [""])[0]) for _, cells in rows if isinstance(cells, dict))
    return bool(last) and last not in others and any(other.startswith(last) for other in others)


def _dates(cells: Filled) -> list[str]:
    events = [time for column in ("attachment", "comment") for time, *_ in _parts(cells, column)]
    return [text for column in DATES for text in cells.get(column, ())] + events


def _parts(cells: Filled, column: str) -> Iterator[list[str]]:
    """Splits each cell of Jira's comment or attachment columns, which has the form `time;author;rest`.

    Other cells are skipped, since a spreadsheet spills an overlong comment into them.
    """
    return (
        found
        for text in cells.get(column, ())
        if len(found := text.split(";", 3)) > 2 and re.search(r"^\d.{5,25}\d:\d\d", found[0])
    )


def _whole_number(text: str) -> str:
    """Reads an id as plain digits, although a spreadsheet may have formatted it as 12,444 or 12444.0."""
    if not WHOLE_NUMBER.fullmatch(text):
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
        "creator_detail": {"real_name": row["reporterrealname"]},
        "assigned_to": row["assignee"],
        "assigned_to_detail": {"real_name": row["assigneerealname"] or row["assignedtorealname"]},
        "op_sys": row["os"],
        "platform": row["hardware"],
        "keywords": row["keywords"].split(", "),
    }


def _user(row: _Row, role: str) -> Json:
    """Reads a Jira user. Cloud gives the display name beside a column of ids, and Data Center only the login."""
    return {"name": row[f"{role}id"], "displayName": row[role]} if row[f"{role}id"] else {"name": row[role]}


def _issue(row: _Row, severity_field: str) -> Json:
    parts = partial(_parts, row.cells)
    category = {"statusCategory": {"key": "done"}} if row["statuscategory"].lower() == "done" else {}
    fields = {name: row[name] for name in ("summary", "description", "issuetype", "priority")} | {
        "created": row.time(row["created"]),
        "updated": row.date("updated"),
        "resolutiondate": row.date("resolved"),
        "status": {"name": row["status"], **category},
        "resolution": "" if row["resolution"].lower() == "unresolved" else row["resolution"],
        "security": row["securitylevel"],
        "reporter": _user(row, "reporter"),
        "assignee": _user(row, "assignee"),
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
        severity_field: row[_canonical(f"Custom field ({severity_field})")],
    }
    return {"id": _whole_number(row["issueid"]), "key": row["issuekey"].upper(), "fields": fields}
