"""Writes the sandbox's issues as Jira's JSON."""

from datetime import datetime, timedelta, timezone
from itertools import groupby

from connectors.issue import Attachment, Change, Comment, Issue, Person, rewind
from connectors.jira.parse import CHANGED_FIELDS, INTERNAL
from connectors.sandbox.state import Request, Sandbox
from connectors.tracker import Json

SEVERITY_FIELD = "customfield_10100"
# Named so that only the category tells which one is done.
STATUSES: dict[str, Json] = {
    "open": {"id": "1", "name": "Incoming", "statusCategory": {"key": "new"}},
    "resolved": {"id": "10001", "name": "Shipped", "statusCategory": {"key": "done"}},
}
ASKING = {"field": "status", "fieldtype": "jira", "from": "1", "fromString": "Incoming"}
ASKING |= {"to": "10002", "toString": "Waiting for Reporter"}
API_NAMES = {ours: theirs for theirs, ours in CHANGED_FIELDS.items()}
ACCOUNT_ZONE = timezone(timedelta(hours=-5))


def timestamp(when: datetime) -> str:
    local = when.astimezone(ACCOUNT_ZONE)
    return f"{local:%Y-%m-%dT%H:%M:%S}.{local.microsecond // 1000:03}{local:%z}"


class Records:
    """A writer of Jira's JSON for one request, which shows only what its caller may see, in the caller's language."""

    def __init__(self, sandbox: Sandbox, signed_in: bool, in_english: bool) -> None:
        self.sandbox, self.signed_in, self.cloud = sandbox, signed_in, sandbox.dialect == "jira-cloud"
        self._translations = {} if in_english else sandbox.translations

    def user(self, account: str) -> Json:
        person = self.sandbox.people.get(account, Person(account))
        shown = {"displayName": self.sandbox.apps.get(account, person.name), "active": person.active}
        if self.cloud:
            return shown | {"accountId": account, "accountType": "app" if account in self.sandbox.apps else "atlassian"}
        return shown | {"key": account, "name": self.sandbox.usernames.get(account, account)}

    def named(self, value: str) -> Json | None:
        return {"name": self._translations.get(value, value)} if value else None

    def form(self) -> Json:
        """Writes the form for filing a bug. Cloud leaves a disabled option out, and Data Center marks it."""
        sandbox = self.sandbox
        severities = sandbox.offered("severity") if self.cloud else sandbox.values("severity")
        allowed = {
            "priority": [self.named(name) for name in sandbox.offered("priority")],
            SEVERITY_FIELD: [{"value": name, "disabled": name in sandbox.retired} for name in severities],
        }
        usual = {"operations": ["set"], "required": False, "schema": {"type": "option"}}
        fields = [usual | {"fieldId": id, "key": id, "name": id, "allowedValues": allowed[id]} for id in allowed]
        return {"fields" if self.cloud else "values": fields, "total": len(fields)}

    def issue(self, issue: Issue, request: Request, in_search: bool) -> Json:
        """Writes an issue with the fields that the request asks for.

        Cloud cuts inline comments and history short, and gives only ids to a search that names no fields.
        """
        wanted = request.get("fields", "id" if self.cloud and in_search else "*all").split(",")
        fields = self._fields(issue) | {
            "comment": self.comments(issue, request, 0, 20 if self.cloud else len(issue.comments))
        }
        record: Json = {"id": issue.id, "key": issue.key}
        names = set(fields if "*all" in wanted else wanted) - self.sandbox.omitted
        if wanted != ["id"]:
            record["fields"] = {name: value for name, value in fields.items() if name in names}
        if "changelog" in request.get("expand"):
            entries = self.histories(issue)
            shown = entries[::-1][: 40 if in_search else 100] if self.cloud else entries
            record["changelog"] = {"startAt": 0, "maxResults": len(shown), "total": len(entries), "histories": shown}
        return record

    def comments(self, issue: Issue, request: Request, start: int, size: int) -> Json:
        seen = [comment for comment in issue.comments if self.signed_in or not comment.private]
        page = [self.comment(comment, request) for comment in seen[start : start + size]]
        return {"startAt": start, "maxResults": size, "total": len(seen), "comments": page}

    def comment(self, comment: Comment, request: Request) -> Json:
        record: Json = {"id": comment.id, "author": self.user(comment.author), "body": comment.text}
        record["created"] = timestamp(comment.created)
        if not self.sandbox.service_desk:
            return record | ({"visibility": {"type": "role", "value": "Developers"}} if comment.private else {})
        if self.cloud:
            record["jsdPublic"] = not comment.private
        if "properties" in request.get("expand"):
            record["properties"] = [{"key": INTERNAL, "value": {"internal": comment.private}}]
        return record

    def histories(self, issue: Issue) -> list[Json]:
        groups = groupby(issue.changes(*API_NAMES, "state", "keywords"), lambda change: (change.when, change.who))
        entries = [
            {
                "id": str(id),
                "author": self.user(who),
                "created": timestamp(when),
                "items": [_item(issue, c, self.cloud) for c in changes],
            }
            for id, ((when, who), changes) in enumerate(groups, 1)
        ]
        if issue.asked_reporter:
            entries.append({"id": str(len(entries) + 1), "created": timestamp(issue.asked_reporter), "items": [ASKING]})
        return entries

    def _privacy(self, issue: Issue) -> Json:
        """Writes the fields that show whether an issue is restricted. Data Center has `security` only if it is set."""
        level = {"name": "Staff"} if issue.restricted and not self.sandbox.team_managed else None
        if not self.cloud:
            return {"security": level} if level else {}
        roles = {"projectrole": [{"restrictionValue": "10002"}]} if issue.restricted and not level else {}
        return {"security": level, "issuerestriction": {"issuerestrictions": roles, "shouldDisplay": True}}

    def _fields(self, issue: Issue) -> Json:
        named = self.named
        return self._privacy(issue) | {
            "project": {"key": issue.project},
            "summary": issue.summary,
            "description": issue.description or None,
            "issuetype": named(issue.kind or "Bug"),
            "status": STATUSES[issue.state],
            "resolution": named(issue.resolution),
            "resolutiondate": issue.resolved and timestamp(issue.resolved),
            "priority": named(issue.priority),
            SEVERITY_FIELD: {"value": issue.severity} if issue.severity else None,
            "components": list(map(named, issue.components)),
            "versions": list(map(named, issue.versions)),
            "labels": list(issue.keywords),
            "reporter": self.user(issue.reporter),
            "assignee": self.user(issue.assignee) if issue.assignee else None,
            "created": timestamp(issue.created),
            "updated": timestamp(issue.updated),
            "issuelinks": [{"type": {"name": "Duplicate"}, "outwardIssue": {"key": key}} for key in issue.duplicate_of],
            "attachment": list(map(self._attachment, issue.attachments)),
        }

    def _attachment(self, entry: Attachment) -> Json:
        """Writes an attachment's record. One that the sandbox has no data for gets no id, so nobody asks for it."""
        record: Json = {"filename": entry.name, "mimeType": entry.content_type, "created": timestamp(entry.created)}
        if file := self.sandbox.files.get(entry.id):
            record |= {"id": entry.id, "size": entry.size, "author": self.user(file.author)}
        return record


def _item(issue: Issue, change: Change, cloud: bool) -> Json:
    """Writes one change as an item of the changelog. Only Cloud gives the changed field's id."""
    item = {"field": API_NAMES.get(change.field), "fromString": change.removed, "toString": change.added}
    if change.field == "state":
        old, new = STATUSES[change.removed], STATUSES[change.added]
        item = {
            "field": "status",
            "from": old["id"],
            "fromString": old["name"],
            "to": new["id"],
            "toString": new["name"],
        }
    elif change.field == "keywords":
        others = set(rewind(issue, change.when).keywords) - {change.added}
        before, after = (" ".join(sorted(others | {label} - {""})) for label in (change.removed, change.added))
        item = {"field": "labels", "fromString": before, "toString": after}
    elif change.field == "assignee":
        item |= {"from": change.removed, "to": change.added}
    elif change.field == "severity":
        item["field"] = "Severity"
    custom = change.field == "severity"
    item["fieldtype"] = "custom" if custom else "jira"
    item["fieldId"] = (SEVERITY_FIELD if custom else item["field"]) if cloud else None
    return {name: value for name, value in item.items() if value}
