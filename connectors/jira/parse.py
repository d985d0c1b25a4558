"""Parses Jira's JSON for an issue, from version 2 or 3 of the API, into an `Issue`."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import filterfalse
from typing import Any

from connectors.accounts import is_programs_name
from connectors.issue import WAITING_STATUS, Attachment, Change, Comment, Issue, Person, people_of
from connectors.tracker import Json, attachment_id, moment

# From a field's name in the changelog to the `Issue` attribute.
CHANGED_FIELDS = {
    "summary": "summary",
    "description": "description",
    "priority": "priority",
    "resolution": "resolution",
    "assignee": "assignee",
    "issuetype": "kind",
    "component": "components",
    "version": "versions",
    "project": "project",
    "severity": "severity",
}
# Export files do not say which category an earlier status belonged to.
USUALLY_DONE = ("resolved", "closed", "done", "verified", "released", "cancelled", "canceled", "rejected")
NO_PRIORITY = ("none", "undefined")
INTERNAL = "sd.public.comment"  # the comment property that marks a service desk's internal note


def parse_issue(
    record: Json, severity_field: str = "", done: Mapping[str, bool] | None = None, severity_names: Collection[str] = ()
) -> Issue:
    """Parses an issue whose record has its comments and changelog inline.

    `done` tells, by status id, whether a status is in the `done` category. `severity_field` is the id of the custom
    field that holds the severity. `severity_names` are its names, which is all that Data Center's changelog gives.
    """
    fields = record["fields"]
    status = fields.get("status") or {}
    resolved = _is_resolved(fields)
    done = {**(done or {}), str(status.get("id")): resolved}
    comments = fields.get("comment") or []
    comments = comments["comments"] if isinstance(comments, dict) else comments
    changelog = record.get("changelog")
    has_whole_history = changelog is not None and len(changelog["histories"]) >= changelog.get("total", 0)
    histories = changelog["histories"] if changelog else []
    severity = _name(fields.get(severity_field))
    names = severity_names or (_likely_names(histories, severity) if severity_field else ())
    reporter = fields.get("reporter") or fields.get("creator")
    users = [reporter, *(each.get("author") for each in (*comments, *histories))]
    public_authors = [each.get("author") for each in (*filterfalse(_is_private, comments), *histories)]
    return Issue(
        id=str(int(record["id"])),
        key=_key(record),
        project=str((fields.get("project") or {}).get("key") or record["key"].rpartition("-")[0]),
        created=moment(fields["created"]),
        updated=moment(fields.get("updated") or fields["created"]),
        summary=str(fields["summary"] or ""),
        description=_body(fields.get("description")),
        markup="adf" if isinstance(fields.get("description"), dict) else "wiki",
        reporter=account(reporter),
        assignee=account(fields.get("assignee")),
        kind=_name(fields.get("issuetype")),
        state="resolved" if resolved else "open",
        resolution=_name(fields.get("resolution")),
        resolved_at=moment(fields["resolutiondate"]) if resolved and fields.get("resolutiondate") else None,
        severity=severity,
        priority=_priority(_name(fields.get("priority"))),
        components=_names(fields.get("components")),
        versions=_names(fields.get("versions")),
        keywords=_names(fields.get("labels")),
        duplicate_of=_originals(fields),
        restricted=is_restricted(fields),
        comments=(parsed_comments := tuple(map(_comment, comments))),
        attachments=tuple(_attachment(entry, fields, parsed_comments) for entry in fields.get("attachment") or ()),
        history=tuple(_changes(histories, severity_field, names, done)) if has_whole_history else None,
        programs=tuple(sorted({account(user) for user in users if user and _is_program(user)})),
        asked_reporter=_asked_reporter(fields, histories),
        people=people_of(person(user) for user in (*public_authors, reporter, fields.get("assignee")) if user),
    )


def _asked_reporter(fields: Json, histories: list[Json]) -> datetime | None:
    """Finds when the issue first went into a status such as "Waiting for Reporter"."""
    times = [
        moment(entry["created"])
        for entry in histories
        for item in entry["items"]
        if item["field"].lower() == "status" and WAITING_STATUS.search(_name(item.get("toString")))
    ]
    if not times and WAITING_STATUS.search(_name(fields.get("status"))):
        return moment(fields.get("updated") or fields["created"])
    return min(times, default=None)


def is_restricted(fields: Json) -> bool:
    """Tells whether only some of the project's readers may see the issue.

    A company-managed project restricts an issue by a security level, and a team-managed one by naming roles.
    """
    roles = (fields.get("issuerestriction") or {}).get("issuerestrictions") or {}
    return bool(fields.get("security")) or any(roles.values())


def account(user: Json | None) -> str:
    """Gives a user's lasting id: `accountId` on Cloud, and on Data Center `key`, or else the changeable `name`."""
    return str(next((user[name] for name in ("accountId", "key", "name") if user and user.get(name)), ""))


def person(user: Json) -> Person:
    return Person(account(user), _name(user.get("displayName")).strip(), user.get("active") is not False)


def _is_resolved(fields: Json) -> bool:
    """Tells whether an issue is resolved, by its status's category or, in an export without one, by the usual signs."""
    status = fields.get("status") or {}
    if "statusCategory" in status:
        return bool(status["statusCategory"].get("key") == "done")
    return bool(fields.get("resolution")) or _name(status).lower() in USUALLY_DONE


def _originals(fields: Json) -> tuple[str, ...]:
    """Gives the keys of the issues that this one is linked to as a duplicate."""
    links = (link for link in fields.get("issuelinks") or () if "duplicat" in _name(link.get("type")).lower())
    return tuple(_key(link["outwardIssue"]) for link in links if "outwardIssue" in link)


def _attachment(entry: Json, fields: Json, comments: Sequence[Comment]) -> Attachment:
    return Attachment(
        name=_name(entry.get("filename")),
        content_type=_name(entry.get("mimeType")),
        created=moment(entry["created"]),
        id=(id := attachment_id(entry)),
        size=int(entry.get("size") or 0),
        readable=bool(id) and "comment" in fields and _is_public(entry, fields, comments),
    )


def _is_public(attachment: Json, fields: Json, comments: Sequence[Comment]) -> bool:
    """Tells whether a file is for all who read the issue. Jira does not say which comment, if any, it was added in.

    So its author must be the reporter or have shown it in a public comment, and no private comment may name it or be
    by its author.
    """
    name, author = _name(attachment.get("filename")), account(attachment.get("author"))
    if not author or any(each.private and (each.author == author or name in each.text) for each in comments):
        return False
    is_shown = any(each.author == author and f"^{name}]" in each.text for each in comments)  # as in [^crash.log]
    return is_shown or author == account(fields.get("reporter"))


def _is_program(user: Json) -> bool:
    names = (user.get(field) for field in ("displayName", "name", "emailAddress"))
    return user.get("accountType") == "app" or any(is_programs_name(str(name)) for name in names if name)


def _priority(name: str) -> str:
    return "" if name.lower() in NO_PRIORITY else name


def _key(record: Json) -> str:
    if not re.fullmatch(r"\w+-\d+", record["key"]):
        raise ValueError("an issue key is not like KEY-12")
    return record["key"]


def _name(value: Any) -> str:
    return str((value.get("name") or value.get("value") or "") if isinstance(value, dict) else value or "")


def _names(values: list[Any] | None) -> tuple[str, ...]:
    return tuple(sorted(map(_name, values or ())))


def _body(body: Any) -> str:
    return json.dumps(body) if isinstance(body, dict) else str(body or "")


def _is_private(comment: Json) -> bool:
    internal = any(p["key"] == INTERNAL and p["value"].get("internal") for p in comment.get("properties") or ())
    return bool(comment.get("visibility")) or comment.get("jsdPublic") is False or internal


def _comment(entry: Json) -> Comment:
    return Comment(
        id=str(entry.get("id", "")),
        author=account(entry.get("author")),
        created=moment(entry["created"]),
        text=_body(entry.get("body")),
        private=_is_private(entry),
    )


def _in_order(histories: list[Json]) -> list[Json]:
    return sorted(histories, key=lambda entry: (moment(entry["created"]), int(entry.get("id", 0))))


def _likely_names(histories: list[Json], severity: str) -> set[str]:
    """Guesses the severity field's name, which an export does not give.

    It is taken to be the custom field that was last set to the issue's present severity.
    """
    items = (item for entry in _in_order(histories) for item in entry["items"])
    last = {item["field"]: item.get("toString") for item in items if item.get("fieldtype") == "custom"}
    matching = {name for name, value in last.items() if severity and value == severity}
    if named_so := {name for name in matching if "severity" in name.lower()}:
        return named_so
    return matching if len(matching) == 1 else {"severity"}


def _changed_field(item: Json, severity_field: str, severity_names: Collection[str]) -> str:
    """Names the field that a changelog item changes: one of Jira's own, "severity", or "" for any other.

    A custom field is never taken for one of Jira's own, whatever it is called.
    """
    name, id = item["field"].lower(), item.get("fieldId")
    named_as_severity = item.get("fieldtype") != "jira" and name in map(str.lower, severity_names)
    if severity_field and (id == severity_field if id else named_as_severity):
        return "severity"
    return "" if item.get("fieldtype") == "custom" or name == "severity" else name


def _changes(
    histories: list[Json], severity_field: str, severity_names: Collection[str], done: Mapping[str, bool]
) -> Iterator[Change]:
    for entry in _in_order(histories):
        when, who = moment(entry["created"]), account(entry.get("author"))
        for item in entry["items"]:
            name = _changed_field(item, severity_field, severity_names)
            yield from (Change(when, who, *edit) for edit in _edits(item, name, done))


def _edits(item: Json, name: str, done: Mapping[str, bool]) -> Iterator[tuple[str, str, str]]:
    """Reads one changelog item of the field `name` as edits: an `Issue` attribute, what it lost and what it gained."""
    removed, added = _name(item.get("fromString")), _name(item.get("toString"))
    if name == "status":
        before, after = _state(item.get("from"), removed, done), _state(item.get("to"), added, done)
        if before != after:
            yield "state", before, after
    elif name == "labels":  # the whole list each time
        old, new = set(removed.split()), set(added.split())
        yield from (("keywords", label, "") for label in sorted(old - new))
        yield from (("keywords", "", label) for label in sorted(new - old))
    elif name == "assignee":
        yield name, _name(item.get("from")), _name(item.get("to"))
    elif name == "priority":
        yield name, _priority(removed), _priority(added)
    elif name in CHANGED_FIELDS:
        yield CHANGED_FIELDS[name], removed, added


def _state(status_id: object, status_name: str, done: Mapping[str, bool]) -> str:
    return "resolved" if done.get(str(status_id), status_name.lower() in USUALLY_DONE) else "open"
