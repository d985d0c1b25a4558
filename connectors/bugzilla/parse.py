"""Parses Bugzilla's JSON for a bug into an `Issue`."""

import re
from collections.abc import Iterator
from datetime import datetime
from itertools import zip_longest

from connectors.issue import WAITING_STATUS, Attachment, Change, Comment, Issue, Person, people_of
from connectors.tracker import Json, attachment_id, moment

# From Bugzilla's name for a field to the `Issue` attribute.
FIELDS = {
    "summary": "summary",
    "product": "project",
    "component": "components",
    "version": "versions",
    "keywords": "keywords",
    "severity": "severity",
    "priority": "priority",
    "op_sys": "op_sys",
    "platform": "platform",
    "resolution": "resolution",
    "assigned_to": "assignee",
    "type": "kind",
    "whiteboard": "whiteboard",
}
OLD_NAMES = {"short_desc": "summary", "bug_severity": "severity", "bug_status": "status", "rep_platform": "platform"}
OLD_NAMES |= {"status_whiteboard": "whiteboard"}
ROLES = ("creator", "assigned_to")  # each comes with a user record, under its name and "_detail"
UNSET = ("---", "--", "unspecified", "n/a")
CLOSED = ("RESOLVED", "VERIFIED", "CLOSED")
DUPLICATE_NOTICE = re.compile(r"\*\*\* (?:This bug|Bug \d+) has been marked as a duplicate of [\w ]+\.? \*\*\*")


def parse_bug(bug: Json, severity_field: str = "") -> Issue:
    """Parses a bug whose record has its `comments`, `history` and `attachments` inline.

    `severity_field` names the custom field that holds the severity, on a site that uses one.
    """
    created = moment(bug["creation_time"])
    numbered = [(entry.get("count", n), entry) for n, entry in enumerate(bug.get("comments") or ())]
    first: Json = next((entry for count, entry in numbered if count == 0 and not entry.get("is_private")), {})
    resolution = _value(bug.get("resolution"))
    is_open = bug.get("is_open", not resolution and bug.get("status") not in CLOSED)
    history = bug.get("history")
    return Issue(
        id=str(int(bug["id"])),
        key=str(int(bug["id"])),
        project=_value(bug.get("product")),
        created=created,
        updated=moment(bug.get("last_change_time") or bug["creation_time"]),
        summary=str(bug["summary"] or ""),
        description=str(first.get("text") or bug.get("description") or ""),
        reporter=_value(bug.get("creator")),
        assignee=_value(bug.get("assigned_to")),
        kind=_value(bug.get("type")),
        state="open" if is_open else "resolved",
        resolution=resolution,
        resolved_at=moment(bug["cf_last_resolved"]) if bug.get("cf_last_resolved") and not is_open else None,
        severity=_value(bug.get(severity_field or "severity")),
        priority=_value(bug.get("priority")),
        op_sys=_value(bug.get("op_sys")),
        platform=_value(bug.get("platform")),
        components=_values(bug.get("component")),
        versions=_values(bug.get("version")),
        keywords=_values(bug.get("keywords")),
        whiteboard=_value(bug.get("whiteboard")),
        duplicate_of=_values(bug.get("dupe_of")),
        restricted=bool(bug.get("groups")),
        comments=tuple(_comment(entry, count) for count, entry in numbered if count != 0),
        attachments=tuple(_attachments(bug)),
        history=None if history is None else tuple(_changes(history, severity_field)),
        asked_reporter=_asked_reporter(bug),
        people=people_of(person(_value(bug.get(role)), bug.get(f"{role}_detail") or {}) for role in ROLES),
    )


def person(login: str, user: Json) -> Person:
    """Parses a user's record. Only the call for users, and only when signed in, says whether they can log in."""
    return Person(login, _value(user.get("real_name")).strip(), bool(user.get("can_login", True)))


def _asked_reporter(bug: Json) -> datetime | None:
    """Finds when someone first asked the reporter for more, by a status such as NEEDINFO or by the needinfo flag."""
    reporter = _value(bug.get("creator"))

    def asks(change: Json) -> bool:
        name, added = OLD_NAMES.get(change["field_name"], change["field_name"]), _value(change["added"])
        if name == "flagtypes.name":
            return not {"needinfo?", f"needinfo?({reporter})"}.isdisjoint(added.split(", "))
        return name == "status" and bool(WAITING_STATUS.search(added))

    times = [moment(entry["when"]) for entry in bug.get("history") or () if any(map(asks, entry["changes"]))]
    if not times and WAITING_STATUS.search(_value(bug.get("status"))):
        return moment(bug.get("last_change_time") or bug["creation_time"])
    return min(times, default=None)


def _value(value: object) -> str:
    return "" if value is None or str(value).lower() in UNSET else str(value)


def _values(value: object) -> tuple[str, ...]:
    """Reads a field as a sorted tuple. Red Hat's Bugzilla gives lists where the stock one gives a single value."""
    return tuple(sorted(filter(None, map(_value, value if isinstance(value, list) else [value]))))


def _comment(entry: Json, count: int) -> Comment:
    return Comment(
        id=str(entry.get("id", count)),
        author=_value(entry.get("creator") or entry.get("author")),
        created=moment(entry.get("creation_time") or entry["time"]),
        text=DUPLICATE_NOTICE.sub("", entry.get("text") or "").strip(),
        private=bool(entry.get("is_private")),
    )


def is_readable(attachment: Json) -> bool:
    """Tells whether an attachment's record says that it is public, and neither obsolete nor a patch."""
    return not (attachment.get("is_private", True) or attachment.get("is_obsolete") or attachment.get("is_patch"))


def _attachments(bug: Json) -> Iterator[Attachment]:
    """Reads the attachments that are not private. One that came with a private comment is listed, but not readable."""
    in_private = [entry.get("attachment_id") for entry in bug.get("comments") or () if entry.get("is_private")]
    for entry in bug.get("attachments") or ():
        if not entry.get("is_private"):
            yield Attachment(
                name=_value(entry.get("file_name")),
                content_type=_value(entry.get("content_type")),
                created=moment(entry["creation_time"]),
                id=(id := attachment_id(entry)),
                size=int(entry.get("size") or 0),
                readable=bool(id) and is_readable(entry) and entry["id"] not in in_private,
            )


def _changes(history: list[Json], severity_field: str) -> Iterator[Change]:
    """Reads a bug's history as changes, oldest first, with one of `state` wherever it was resolved or reopened."""
    fields = {theirs: ours for theirs, ours in FIELDS.items() if ours != "severity"}
    fields[severity_field or "severity"] = "severity"
    state = "open"
    for entry in sorted(history, key=lambda entry: moment(entry["when"])):
        when, who = moment(entry["when"]), _value(entry.get("who"))
        edits = {}
        for change in entry["changes"]:
            name = OLD_NAMES.get(change["field_name"], change["field_name"])
            edits[name] = removed, added = _value(change["removed"]), _value(change["added"])
            if name == "keywords":
                for old, new in zip_longest(removed.split(", "), added.split(", "), fillvalue=""):
                    yield Change(when, who, name, old, new)
            elif name in fields:
                yield Change(when, who, fields[name], removed, added)
        if (after := _state_after(edits, state)) != state:
            yield Change(when, who, "state", state, after)
            state = after


def _state_after(edits: dict[str, tuple[str, str]], state: str) -> str:
    """Works out whether a bug is open or resolved after one entry of its history.

    Sites name their statuses freely, so the resolution decides wherever it changed.
    """
    if "resolution" in edits:
        return "resolved" if edits["resolution"][1] else "open"
    status = edits.get("status", ("", ""))[1]
    if status in CLOSED:
        return "resolved"
    return "open" if status == "REOPENED" else state
