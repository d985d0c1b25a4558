"""Answers the sandbox's requests as Bugzilla 5.2 does, with the habits that trip clients up."""

import re
from base64 import b64encode
from datetime import datetime
from itertools import groupby

from connectors.bugzilla.parse import FIELDS
from connectors.issue import Attachment, Comment, Issue, Person
from connectors.sandbox.state import File, Reply, Request, Sandbox
from connectors.tracker import Json, moment

API_NAMES = {ours: theirs for theirs, ours in FIELDS.items()} | {"state": "status"}
STATUS = {"open": "CONFIRMED", "resolved": "RESOLVED"}
UNSET = {"priority": "---", "severity": "---", "versions": "unspecified"}
LISTED = {"bug_severity": "severity", "priority": "priority", "resolution": "resolution"}
LONGEST_COMMENT = 65_535


def answer(sandbox: Sandbox, request: Request) -> Reply:
    key = request.get("Bugzilla_api_key")
    if sandbox.ban.turns_away(sandbox.now(), wrong_key=key not in ("", sandbox.token)):
        return Reply("Too many requests", 429)
    root, _, path = request.path.removeprefix("/").partition("/")
    if root != "rest.cgi" and not (root == "rest" and sandbox.rewrites_urls):
        return Reply("<html>Not found</html>", 404)
    if key and key != sandbox.token:
        return _error(400, 306, "The API key you specified is invalid. Please check that you typed it correctly.")
    return _route(sandbox, request, path, signed_in=bool(key))


def _route(sandbox: Sandbox, request: Request, path: str, signed_in: bool) -> Reply:
    if path == "version":
        return Reply({"version": "5.2"})
    if path == "time":
        return Reply({"db_time": _time(sandbox.now()), "web_time": _time(sandbox.now())})
    if path == "valid_login":
        return Reply({"result": signed_in and request.get("login") == sandbox.account})
    if path == "product":
        return Reply({"products": _products(sandbox, request) if sandbox.admits(signed_in) else []})
    if path == "user":
        return _user(sandbox, request.get("names"))
    if (found := re.fullmatch(r"field/bug/(\w+)/values", path)) and found[1] in LISTED:
        return Reply({"values": sandbox.offered(LISTED[found[1]])})
    if (found := re.fullmatch(r"editcomments/comment/(\d+)", path)) and sandbox.comments_are_editable and signed_in:
        id = next(bug.id for bug in sandbox.issues.values() if found[1] in (comment.id for comment in bug.comments))
        return Reply({"text": sandbox.reword(id, found[1], request.body["new_comment"]).text})
    if path.startswith("field/bug"):
        wanted = [field for field in _fields(sandbox) if path in ("field/bug", f"field/bug/{field['name']}")]
        return Reply({"fields": wanted})
    if path == "bug":
        return _search(sandbox, request, signed_in)
    if found := re.fullmatch(r"bug/attachment/(\d+)", path):
        return _download(sandbox, found[1], signed_in)
    if found := re.fullmatch(r"bug/(\d+)(?:/(comment|history|attachment))?", path):
        return _bugs(sandbox, request, [found[1], *request.query.get("ids", [])], found[2], signed_in)
    return _error(404, 32614, f"A REST API resource was not found for '{request.method} /{path}'.")


def _user(sandbox: Sandbox, login: str) -> Reply:
    if not (person := sandbox.person(login)):
        return _error(404, 51, f"There is no user named '{login}'.")
    if "browse users" in sandbox.denied and login != sandbox.account:
        return _error(401, 304, "You are not authorized to access that user.")
    groups = [] if "edit" in sandbox.denied else [{"name": "editbugs"}]
    return Reply({"users": [_detail(sandbox, login) | {"can_login": person.active, "groups": groups}]})


def _detail(sandbox: Sandbox, login: str) -> Json:
    return {"name": login, "real_name": sandbox.people.get(login, Person(login)).name}


def _products(sandbox: Sandbox, request: Request) -> list[Json]:
    names = {sandbox.project, *(issue.project for issue in sandbox.issues.values())}
    usual = {"default_assigned_to": sandbox.default_assignee}
    components = [usual | {"name": name, "is_active": name not in sandbox.retired} for name in sandbox.components()]
    wanted = (name for name in names if name.lower() == request.get("names", name).lower())
    return [{"name": name, "components": components} for name in wanted]


def _fields(sandbox: Sandbox) -> list[Json]:
    """Describes the bug fields and their values. As on a real server, disabled values are listed like the others."""
    values: Json = {
        name: [{"name": value} for value in ["---", *sandbox.values(ours)]] for name, ours in LISTED.items()
    }
    values["bug_status"] = [{"name": name, "is_open": state == "open"} for state, name in STATUS.items()]
    return [{"name": name, "display_name": name, "is_custom": False, "values": values[name]} for name in values]


def _search(sandbox: Sandbox, request: Request, signed_in: bool) -> Reply:
    bugs = [bug for bug in sandbox.search(request.get("product"), signed_in) if bug.project == request.get("product")]
    if components := request.query.get("component"):
        bugs = [bug for bug in bugs if {*components} & {*bug.components}]
    if since := request.get("last_change_time"):
        bugs = [bug for bug in bugs if bug.updated >= moment(since)]
    if (request.get("f1"), request.get("o1")) == ("bug_id", "greaterthan"):
        bugs = [bug for bug in bugs if int(bug.id) > int(request.get("v1"))]
    bugs.sort(key=lambda bug: int(bug.id), reverse=request.get("order") != "bug_id")
    limit = min(int(request.get("limit", "0")) or sandbox.page_size, sandbox.page_size)
    return Reply({"bugs": [_bug(sandbox, bug, request) for bug in bugs[:limit]]})


def _bugs(sandbox: Sandbox, request: Request, ids: list[str], part: str | None, signed_in: bool) -> Reply:
    """Answers a request under `bug/ID`. One bug that the caller may not see fails the whole request."""
    for id in ids:
        if id not in sandbox.issues:
            return _error(404, 101, f"Bug #{id} does not exist.")
        if not sandbox.sees(sandbox.issues[id], signed_in):
            return _error(401, 102, f"You are not authorized to access bug #{id}.")
        if id in sandbox.broken:
            return Reply("<html>Error</html>", sandbox.broken[id])
    bugs = [sandbox.issues[id] for id in ids]
    if request.method == "POST":
        return _add_comment(sandbox, ids[0], request.body, signed_in)
    if request.method == "PUT":
        return _update(sandbox, ids[0], request.body, signed_in)
    if part == "comment":
        return Reply({"bugs": {bug.id: {"comments": _comments(bug, signed_in)} for bug in bugs}, "comments": {}})
    if part == "history":
        return Reply({"bugs": [{"alias": [], "id": int(bug.id), "history": _history(bug)} for bug in bugs]})
    if part == "attachment":
        return Reply({"attachments": {}, "bugs": {bug.id: _attachments(sandbox, bug, signed_in) for bug in bugs}})
    return Reply({"bugs": [_bug(sandbox, bug, request) for bug in bugs], "faults": []})


def _update(sandbox: Sandbox, id: str, body: Json, signed_in: bool) -> Reply:
    if not signed_in or "edit" in sandbox.denied or ("assigned_to" in body and "assign" in sandbox.denied):
        return _error(401, 115, "Only a user with the required permissions may change that field.")
    if "assigned_to" in body and not sandbox.can_take_issues(body["assigned_to"]):
        return _error(400, 504, f"User '{body['assigned_to']}' is not able to edit the '{sandbox.project}' product.")
    fields = {FIELDS[name]: (value,) if name == "component" else value for name, value in body.items() if name != "ids"}
    sandbox.edit(id, sandbox.account, **fields)
    return Reply({"bugs": [{"id": int(id)}]})


def _add_comment(sandbox: Sandbox, id: str, body: Json, signed_in: bool) -> Reply:
    text = body.get("comment", "")
    if not signed_in:
        return _error(401, 410, "You must log in before using this part of Bugzilla.")
    if "comment" in sandbox.denied:
        return _error(401, 109, f"You are not permitted to edit bugs in product {sandbox.project}.")
    if not text.strip():
        return _error(400, 50, "The function requires a comment argument, and that argument was not set.")
    if len(text) > LONGEST_COMMENT:
        return _error(400, 114, f"Comments cannot be longer than {LONGEST_COMMENT} characters.")
    stored = text.partition("\0")[0].replace("\r\n", "\n").rstrip()
    return Reply({"id": int(sandbox.comment(id, stored, sandbox.account, body.get("is_private", False)).id)}, 201)


def _bug(sandbox: Sandbox, issue: Issue, request: Request) -> Json:
    bug = {
        "id": int(issue.id),
        "product": issue.project,
        "summary": issue.summary,
        "creator": issue.reporter,
        "creator_detail": _detail(sandbox, issue.reporter),
        "assigned_to": issue.assignee,
        "assigned_to_detail": _detail(sandbox, issue.assignee),
        "creation_time": _time(issue.created),
        "last_change_time": _time(issue.updated),
        "status": STATUS[issue.state],
        "is_open": issue.state == "open",
        "resolution": issue.resolution,
        "dupe_of": int(issue.duplicate_of[0]) if issue.duplicate_of else None,
        "severity": issue.severity or UNSET["severity"],
        "priority": issue.priority or UNSET["priority"],
        "component": next(iter(issue.components), ""),
        "version": next(iter(issue.versions), UNSET["versions"]),
        "op_sys": issue.op_sys,
        "platform": issue.platform,
        "keywords": list(issue.keywords),
        "whiteboard": issue.whiteboard,
        "groups": ["security"] if issue.restricted else [],
    } | ({"type": issue.kind} if issue.kind else {})
    wanted = request.get("include_fields")
    names = set(wanted.split(",") if wanted else bug) - sandbox.omitted
    return {name: value for name, value in bug.items() if name in names}


def _comments(issue: Issue, signed_in: bool) -> list[Json]:
    first = Comment(issue.id, issue.reporter, issue.created, issue.description)
    return [
        {
            "id": int(comment.id),
            "bug_id": int(issue.id),
            "count": count,
            "creator": comment.author,
            "creation_time": _time(comment.created),
            "time": _time(comment.created),
            "text": comment.text,
            "is_private": comment.private,
            "attachment_id": int(issue.id) if issue.attachments and not count else None,
            "tags": [],
        }
        for count, comment in enumerate([first, *issue.comments])
        if signed_in or not comment.private
    ]


def _attachments(sandbox: Sandbox, issue: Issue, signed_in: bool) -> list[Json]:
    records = (_attachment(sandbox, entry) for entry in issue.attachments)
    return [record for record in records if signed_in or not record["is_private"]]


def _attachment(sandbox: Sandbox, entry: Attachment) -> Json:
    """Writes an attachment's record. One that the sandbox has no data for gets no id, so that nobody asks for it."""
    file = sandbox.files.get(entry.id, File())
    return {
        "file_name": entry.name,
        "content_type": entry.content_type,
        "creation_time": _time(entry.created),
        "size": entry.size,
        "is_private": int(file.private),
        "is_obsolete": int(file.obsolete),
    } | ({"id": int(entry.id)} if entry.id in sandbox.files else {})


def _download(sandbox: Sandbox, id: str, signed_in: bool) -> Reply:
    if not (entry := sandbox.attached(id, signed_in)) or (sandbox.files[id].private and not signed_in):
        return _error(401, 304, f"Sorry, you are not authorized to access attachment #{id}.")
    record = _attachment(sandbox, entry) | {"data": b64encode(sandbox.files[id].data).decode()}
    return Reply({"attachments": {id: record}, "bugs": {}})


def _history(issue: Issue) -> list[Json]:
    def spelt(field: str, value: str) -> str:
        return STATUS[value] if field == "state" else value or UNSET.get(field, "")

    entries = [
        {
            "when": _time(when),
            "who": who,
            "changes": [
                {
                    "field_name": API_NAMES[c.field],
                    "removed": spelt(c.field, c.removed),
                    "added": spelt(c.field, c.added),
                }
                for c in changes
            ],
        }
        for (when, who), changes in groupby(issue.changes(*API_NAMES), lambda change: (change.when, change.who))
    ]
    if issue.asked_reporter:
        flag = {"field_name": "flagtypes.name", "removed": "", "added": f"needinfo?({issue.reporter})"}
        entries.append({"when": _time(issue.asked_reporter), "who": "", "changes": [flag]})
    return entries


def _time(when: datetime) -> str:
    return f"{when:%Y-%m-%dT%H:%M:%SZ}"


def _error(status: int, code: int, message: str) -> Reply:
    documentation = "https://bugzilla.readthedocs.org/en/5.0/api/"
    return Reply({"code": code, "documentation": documentation, "error": True, "message": message}, status)
