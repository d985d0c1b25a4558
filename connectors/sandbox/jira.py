"""Answers the sandbox's requests as Jira Cloud or Data Center does, with the habits that trip clients up."""

import re
from base64 import b64encode
from dataclasses import replace

from connectors.issue import Issue
from connectors.jira.parse import INTERNAL
from connectors.sandbox.jira_records import SEVERITY_FIELD, STATUSES, Records, timestamp
from connectors.sandbox.state import Reply, Request, Sandbox
from connectors.tracker import Json

JQL = re.compile(
    r'project = "(?P<project>\w+)"(?: AND component in \((?P<components>[^)]+)\))?'
    r'(?: AND \((?P<field>issuetype|priority|labels) = "?(?P<value>[\w -]+)"?\))?(?: AND id = (?P<id>\d+))?'
    r"(?P<severity> AND cf\[10100\] is not EMPTY)?"
    r"(?: AND updated >= (?P<updated>\d+))?(?: AND created >= (?P<created>\d+))? ORDER BY created ASC, key ASC"
)
LONGEST_COMMENT = 32_767


def answer(sandbox: Sandbox, request: Request) -> Reply:
    cloud, given = sandbox.dialect == "jira-cloud", request.headers.get("authorization")
    basic = "Basic " + b64encode(f"{sandbox.account}:{sandbox.token}".encode()).decode()
    signed_in = given == (basic if cloud else f"Bearer {sandbox.token}")
    if given and not signed_in and not cloud:
        return _error(401, "The token is not valid.")
    reply = _route(sandbox, request, Records(sandbox, signed_in, _in_english(request)))
    # Cloud runs the call anonymously, and only a header says so.
    return (
        replace(reply, headers={"X-Seraph-LoginReason": "AUTHENTICATED_FAILED"}) if given and not signed_in else reply
    )


def _in_english(request: Request) -> bool:
    """Tells whether a request gets English names. Jira uses the account's language unless another is forced."""
    forced = request.headers.get("x-force-accept-language") == "true"
    return forced and request.headers.get("accept-language", "").startswith("en")


def _route(sandbox: Sandbox, request: Request, records: Records) -> Reply:
    path = request.path.removeprefix("/rest/api/2/")
    if path == "serverInfo":
        deployment, version = ("Cloud", [1001, 0, 0]) if records.cloud else ("Server", [10, 3, 0])
        clock = {"serverTime": timestamp(sandbox.now())} if records.signed_in else {}
        return Reply({"deploymentType": deployment, "versionNumbers": version, **clock})
    if path == "myself":
        return Reply(records.user(sandbox.account)) if records.signed_in else _error(401, "You are not authenticated.")
    if path in ("user", "user/assignable/search"):
        if not records.signed_in:
            return _error(401, "You are not authenticated.")
        return (_user if path == "user" else _assignable)(sandbox, request, records)
    if path == "status":
        return Reply(list(STATUSES.values()))
    if path == "field":
        return Reply([{"id": SEVERITY_FIELD, "name": "Severity", "custom": True}])
    if path in ("priority", "resolution"):
        return Reply([records.named(name) for name in sandbox.offered(path)])
    if path == "mypermissions":
        rights = {"ADD_COMMENTS": "comment", "EDIT_ISSUES": "edit", "ASSIGN_ISSUES": "assign"}
        rights["USER_PICKER"] = "browse users"
        held = {name: records.signed_in and right not in sandbox.denied for name, right in rights.items()}
        return Reply({"permissions": {name: {"havePermission": has} for name, has in held.items()}})
    if path == ("project/search" if records.cloud else "project"):
        projects = [{"key": sandbox.project, "name": sandbox.project.title()}]
        return Reply(
            {"values": projects[int(request.get("startAt", "0")) :], "total": 1} if records.cloud else projects
        )
    if path == f"project/{sandbox.project}/statuses":
        usual = {"id": "1", "self": "", "subtask": False, "statuses": list(STATUSES.values())}
        return Reply([usual | {"name": name} for name in dict.fromkeys(["Bug", *sandbox.values("kind")])])
    if path.removeprefix("project/") in (sandbox.project, *sandbox.former_keys) and sandbox.admits(records.signed_in):
        return Reply(_project(sandbox, request, records))
    if path == f"issue/createmeta/{sandbox.project}/issuetypes/1" and records.signed_in:
        return Reply(records.form())
    if path == "search" and records.cloud:
        return _error(410, "The requested API has been removed. Please migrate to /rest/api/3/search/jql.")
    if path == ("search/jql" if records.cloud else "search"):
        return _search(sandbox, request, records)
    if found := re.fullmatch(r"attachment/content/(\d+)" if records.cloud else r"/secure/attachment/(\d+)/.+", path):
        return _download(sandbox, request, records, found[1])
    if found := re.fullmatch(r"issue/([\w-]+)(?:/(comment|changelog|assignee))?(?:/(\d+))?", path):
        return _route_issue(sandbox, request, records, *found.groups())
    return _error(404, "No such resource.")


def _route_issue(
    sandbox: Sandbox, request: Request, records: Records, id_or_key: str, part: str | None, comment_id: str | None
) -> Reply:
    """Answers a request under `issue/`, if the caller may see the issue."""
    issue = sandbox.issues.get(id_or_key) or next((i for i in sandbox.issues.values() if i.key == id_or_key), None)
    if not issue or not sandbox.sees(issue, records.signed_in):
        return _error(404, "Issue does not exist or you do not have permission to see it.")
    if issue.id in sandbox.broken:
        return _error(sandbox.broken[issue.id], "The issue could not be loaded.")
    if part == "assignee":
        return _assign(sandbox, request, records, issue)
    if comment_id:
        return _comment(sandbox, request, records, issue, comment_id)
    return _issue(sandbox, request, records, issue, part)


def _download(sandbox: Sandbox, request: Request, records: Records, id: str) -> Reply:
    """Serves an attachment. Unless it is told not to, Cloud redirects to a service that holds the files."""
    if not sandbox.attached(id, records.signed_in):
        return _error(404, "The attachment does not exist.")
    if records.cloud and request.get("redirect") != "false":
        return Reply(b"", 303, {"Location": f"/media/{id}"})
    return Reply(sandbox.files[id].data, headers={"Content-Type": "application/octet-stream"})


def _account_named(sandbox: Sandbox, username: str) -> str:
    """Gives the key of the Data Center user who has this name. A renamed user's key is nobody's name."""
    keys = {name: key for key, name in sandbox.usernames.items()}
    return keys.get(username, "" if username in sandbox.usernames else username)


def _user(sandbox: Sandbox, request: Request, records: Records) -> Reply:
    if "browse users" in sandbox.denied:
        return _error(403 if records.cloud else 401, "You do not have the permission to browse users.")
    account = request.get("accountId" if records.cloud else "key") or _account_named(sandbox, request.get("username"))
    return Reply(records.user(account)) if sandbox.person(account) else _error(404, "The user does not exist.")


def _assignable(sandbox: Sandbox, request: Request, records: Records) -> Reply:
    """Answers a search for who can take an issue. A caller without the right to ask finds nobody."""
    account = request.get("accountId") if records.cloud else _account_named(sandbox, request.get("username"))
    may_ask = "assign" not in sandbox.denied or (records.cloud and "browse users" not in sandbox.denied)
    return Reply([records.user(account)] if may_ask and sandbox.can_take_issues(account) else [])


def _assign(sandbox: Sandbox, request: Request, records: Records, issue: Issue) -> Reply:
    if not records.signed_in or "assign" in sandbox.denied:
        return _error(403 if records.cloud else 401, "You do not have permission to assign issues.")
    body = request.body
    account = body.get("accountId", "") if records.cloud else _account_named(sandbox, body.get("name", ""))
    if not sandbox.can_take_issues(account):
        return _error(400, "That user cannot be assigned issues.")
    sandbox.edit(issue.id, sandbox.account, assignee=account)
    return Reply(None, 204)


def _project(sandbox: Sandbox, request: Request, records: Records) -> Json:
    project = {
        "id": "10000",
        "key": sandbox.project,
        "projectTypeKey": "service_desk" if sandbox.service_desk else "software",
        "components": [{"name": name} for name in sandbox.components() if name not in sandbox.retired],
        "issueTypes": [{"id": "1", "name": "Bug"}],
    }
    keys = {"projectKeys": [*sandbox.former_keys, sandbox.project]} if "projectKeys" in request.get("expand") else {}
    return project | keys | ({"simplified": sandbox.team_managed} if records.cloud else {})


def _comment(sandbox: Sandbox, request: Request, records: Records, issue: Issue, id: str) -> Reply:
    if not (comment := next((comment for comment in issue.comments if comment.id == id), None)):
        return _error(404, "No such comment.")
    if request.method == "PUT":
        if not records.signed_in or not sandbox.comments_are_editable or comment.author != sandbox.account:
            return _error(400, "You do not have the permission to edit this comment.")
        comment = sandbox.reword(issue.id, id, request.body["body"])
    return Reply(records.comment(comment, request))


def _search(sandbox: Sandbox, request: Request, records: Records) -> Reply:
    if not (jql := JQL.fullmatch(request.get("jql"))):
        return _error(400, "The sandbox does not understand this JQL.")
    project = sandbox.project if jql["project"] in sandbox.former_keys else jql["project"]
    issues = (
        sandbox.search(project, records.signed_in, request.query.get("reconcileIssues", ()))
        if records.signed_in or "authorization" not in request.headers
        else []
    )
    issues = [issue for issue in issues if _matches(issue, jql)]
    issues.sort(key=lambda issue: (issue.created, int(issue.id)))
    size = min(int(request.get("maxResults", "50")), sandbox.page_size)

    def page(shown: list[Issue], place: Json) -> Reply:
        """Builds the reply for one page. An issue that cannot be loaded fails any page that asks for its details."""
        if "changelog" in request.get("expand") and any(sandbox.broken.get(issue.id) == 500 for issue in shown):
            return _error(500, "An issue could not be loaded.")
        return Reply(place | {"issues": [records.issue(issue, request, in_search=True) for issue in shown]})

    if not records.cloud:
        start = int(request.get("startAt", "0"))
        return page(issues[start : start + size], {"startAt": start, "maxResults": size, "total": len(issues)})
    if token := request.get("nextPageToken"):
        created, id = token.split("/")
        issues = [issue for issue in issues if (issue.created.timestamp(), int(issue.id)) >= (float(created), int(id))]
    more = {"nextPageToken": f"{issues[size].created.timestamp()}/{issues[size].id}"} if len(issues) > size else {}
    return page(issues[:size], {"isLast": not more, **more})


def _matches(issue: Issue, jql: re.Match[str]) -> bool:
    values = {"issuetype": [issue.kind or "Bug"], "priority": [issue.priority], "labels": list(issue.keywords)}
    return (
        all(getattr(issue, name).timestamp() * 1000 >= int(jql[name] or 0) for name in ("updated", "created"))
        and (not jql["components"] or any(f'"{name}"' in jql["components"] for name in issue.components))
        and (not jql["field"] or jql["value"] in values[jql["field"]])
        and (not jql["severity"] or bool(issue.severity))
        and jql["id"] in (None, issue.id)
    )


def _update(sandbox: Sandbox, issue: Issue, update: Json) -> Reply:
    fields: Json = {}
    for name, steps in update.items():
        field = {"labels": "keywords", SEVERITY_FIELD: "severity"}.get(name, name)
        given = [value for step in steps for value in step.values()]
        values = [
            value if field == "keywords" else value["value" if field == "severity" else "name"] for value in given
        ]
        fields[field] = values[0] if "set" in steps[0] else (*getattr(issue, field), *values)
    sandbox.edit(issue.id, sandbox.account, **fields)
    return Reply(None, 204)


def _issue(sandbox: Sandbox, request: Request, records: Records, issue: Issue, part: str | None) -> Reply:
    if request.method != "GET" and not records.signed_in:
        return _error(401, "You are not authenticated.")
    if {"POST": "comment", "PUT": "edit"}.get(request.method) in sandbox.denied:
        return _error(400, "You do not have the permission to do this.")
    if request.method == "PUT":
        return _update(sandbox, issue, request.body["update"])
    if request.method == "POST":
        return _add_comment(sandbox, request, records, issue)
    start, size = int(request.get("startAt", "0")), min(int(request.get("maxResults", "100")), sandbox.page_size)
    if part == "comment":
        return Reply(records.comments(issue, request, start, size))
    if part == "changelog":
        if not records.cloud:
            return _error(404, "No such resource.")
        entries = records.histories(issue)
        place = {"startAt": start, "maxResults": size, "total": len(entries), "isLast": start + size >= len(entries)}
        return Reply(place | {"values": entries[start : start + size]})
    return Reply(records.issue(issue, request, in_search=False))


def _add_comment(sandbox: Sandbox, request: Request, records: Records, issue: Issue) -> Reply:
    if not 0 < len(request.body.get("body", "").strip()) <= LONGEST_COMMENT:
        return _error(400, f"The comment must hold between 1 and {LONGEST_COMMENT} characters.")
    internal = any(p["key"] == INTERNAL and p["value"]["internal"] for p in request.body.get("properties", ()))
    private = (internal and sandbox.service_desk) or "visibility" in request.body
    comment = sandbox.comment(issue.id, request.body["body"], sandbox.account, private)
    return Reply(records.comment(comment, request), 201)


def _error(status: int, message: str) -> Reply:
    return Reply({"errorMessages": [message], "errors": {}}, status)
