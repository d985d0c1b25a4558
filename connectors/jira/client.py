"""One Jira project, on Cloud or Data Center, through the jira library."""

import json
from collections.abc import Callable, Iterator
from datetime import datetime
from email.utils import parsedate_to_datetime
from functools import partial
from itertools import islice
from typing import Any, TypeVar

import requests
from jira import JIRA, JIRAError

from connectors.errors import BadCredentials, Hidden, Refused, TrackerError
from connectors.issue import Comment, Issue
from connectors.jira.parse import INTERNAL, account, parse_issue
from connectors.note import MARKER
from connectors.tracker import Edit, Json, Page, Rights, Site, Vocabulary, moment, page_of
from connectors.transport import http_failure, network_failure, with_retries

T = TypeVar("T")

PAGE = 100
WANTED = (
    "project,summary,description,issuetype,status,resolution,resolutiondate,priority,components,versions,labels,"
    "reporter,assignee,created,updated,security,issuelinks,attachment,comment"
)


class JiraTracker:
    def __init__(self, site: Site, project: str) -> None:
        self.site, self.project = site, project.upper()
        auth: dict[str, Any] = {}
        if site.token:
            auth = {"basic_auth": (site.user, site.token)} if site.user else {"token_auth": site.token}
        # With any retries allowed, the library repeats a POST after a dropped connection.
        connect = partial(JIRA, site.url, max_retries=0, timeout=site.timeout, logging=False, **auth)
        self._jira = with_retries(lambda: self._guarded(connect))
        self._cloud = self._jira.deploymentType == "Cloud"
        self.account: str | None = None
        self._replied_at = ""
        self._done: dict[str, bool] | None = None
        self._service_desk = False
        self._severity = ""
        self._shown_to_customers = False
        listed = ", ".join(json.dumps(name, ensure_ascii=False) for name in site.components)
        self._filter = (f" AND component in ({listed})" if listed else "") + (f" AND ({site.jql})" if site.jql else "")

    def check_in(self) -> datetime:
        if self.site.token:  # an expired Cloud token makes searches run anonymously, and succeed
            try:
                self.account = account(self._get("myself"))
            except Refused as error:
                raise self._bad_credentials(str(error)) from None
        if self._done is None:
            try:
                project = self._get(f"project/{self.project}")
            except Hidden:
                raise TrackerError(f"this account sees no project with the key {self.project!r}", "key") from None
            self.project = project.get("key", self.project)  # after a rename, the old key still finds it
            self._service_desk = project.get("projectTypeKey") == "service_desk"
            self._severity = self._severity_field()
            self._done = {s["id"]: s["statusCategory"]["key"] == "done" for s in self._get("status")}
        stated = self._get("serverInfo").get("serverTime")  # withheld from anonymous callers
        return moment(stated) if stated else parsedate_to_datetime(self._replied_at)

    def projects(self) -> dict[str, str]:
        found = self._all("project/search", "values") if self._cloud else self._get("project")
        return {project["key"]: project["name"] for project in found}

    def vocabulary(self) -> Vocabulary:
        def listed(path: str) -> list[Json]:
            try:
                return self._get(path)
            except Refused:  # many sites keep their lists from anonymous callers
                return []

        kinds, severities = listed(f"project/{self.project}/statuses"), []
        if self._severity:  # only an administrator may list a custom field's options, so they are read off issues
            condition = f" AND cf[{self._severity.rpartition('_')[2]}] is not EMPTY"
            pages = islice(self._search(condition, 0, fields=f"created,summary,{self._severity}"), 5)
            severities = sorted({parse_issue(record, self._severity).severity for page in pages for record in page})
        return Vocabulary(
            severities=severities,
            priorities=[priority["name"] for priority in listed("priority")],
            statuses={s["name"]: s["statusCategory"]["key"] == "done" for kind in kinds for s in kind["statuses"]},
            resolutions=[resolution["name"] for resolution in listed("resolution")],
            kinds=[kind["name"] for kind in kinds],
            components=sorted(self.active_components()),
            custom_fields={field["id"]: field["name"] for field in listed("field") if field.get("custom")},
        )

    def rights(self) -> Rights:
        names = "ADD_COMMENTS", "EDIT_ISSUES"
        wanted = {"permissions": ",".join(names)} if self._cloud else {}
        granted = self._get("mypermissions", projectKey=self.project, **wanted)["permissions"]
        return Rights(*(granted.get(name, {}).get("havePermission") for name in names))

    def changed(self, since: datetime | None, resume: str = "") -> Iterator[Page]:
        recent = f" AND updated >= {_epoch_minute(since)}" if since else ""
        for records in self._search(recent, int(resume or 0), fields=self._fields, expand="changelog"):
            yield page_of(records, self._whole, str(_filed(records[-1])))

    def ids(self) -> set[str]:
        return {record["id"] for records in self._search("", 0, fields="created") for record in records}

    def read(self, id: str) -> Issue | None:
        try:
            issue = self._whole(self._get(f"issue/{int(id)}", fields=self._fields, expand="changelog"))
        except Hidden:
            return None
        if not issue or issue.project != self.project or not self.site.covers(issue):
            return None
        # Only a search can tell whether it still matches a JQL filter.
        return issue if not self.site.jql or any(self._search(f" AND id = {int(id)}", 0, fields="created")) else None

    def active_components(self) -> set[str]:
        return {c["name"] for c in self._get(f"project/{self.project}").get("components", ()) if not c.get("archived")}

    def own_comment(self, issue: Issue) -> Comment | None:
        return next((c for c in issue.comments if MARKER in c.text and c.author == self.account), None)

    def post(self, issue: Issue, text: str) -> str:
        if self._shown_to_customers:
            raise Refused("Jira showed an internal comment to customers, so no more are posted")
        properties: list[Json] = [{"key": "triage-bot", "value": {"marker": MARKER}}]
        if self._service_desk:
            properties.append({"key": INTERNAL, "value": {"internal": True}})
        kind, _, name = self.site.visibility.partition(":")
        audience = {"visibility": {"type": kind, "value": name}} if name else {}
        body = json.dumps({"body": text, "properties": properties} | audience)
        reply = self._guarded(lambda: self._send("POST", f"issue/{int(issue.id)}/comment", data=body))
        self._shown_to_customers = self._service_desk and reply.get("jsdPublic") is True
        return str(reply["id"])

    def edit(self, issue: Issue, edit: Edit) -> None:
        """Lists are added to, so that nothing set meanwhile is lost."""
        update: Json = {"labels": [{"add": tag} for tag in edit.tags]} if edit.tags else {}
        for field, value in edit.fields.items():
            named = {"value" if field == "severity" else "name": value}
            update[self._severity if field == "severity" else field] = [
                {"add" if field == "components" else "set": named}
            ]
        self._guarded(lambda: self._send("PUT", f"issue/{int(issue.id)}", data=json.dumps({"update": update})))

    @property
    def _fields(self) -> str:
        return f"{WANTED},{self._severity}" if self._severity else WANTED

    def _severity_field(self) -> str:
        wanted = self.site.severity_field.lower()
        if not wanted:
            return ""
        for field in self._get("field"):
            if wanted in (field["id"].lower(), field["name"].lower()):
                return field["id"]
        raise TrackerError(f"this Jira has no field {self.site.severity_field!r}", "severity_field")

    def _search(self, condition: str, filed_from: int, **params: str) -> Iterator[list[Json]]:
        """Orders by filing time, which no edit changes. Data Center restarts from the last issue's minute on
        each page, as its offsets shift when an issue leaves the results and may stop working past 10,000."""
        position: Json = {}
        while True:
            bound = f" AND created >= {filed_from}" if filed_from else ""
            jql = f"project = {json.dumps(self.project)}{self._filter}{condition}{bound} ORDER BY created ASC, key ASC"
            try:
                path = "search/jql" if self._cloud else "search"
                reply = self._get(path, jql=jql, maxResults=PAGE, **params, **position)
            except Refused as error:
                error.setting = "jql" if self.site.jql else "components" if self.site.components else error.setting
                raise
            if records := reply["issues"]:
                yield records
            if self._cloud:
                if not reply.get("nextPageToken"):
                    return
                position = {"nextPageToken": reply["nextPageToken"]}
            elif not records or (seen := position.get("startAt", 0) + len(records)) >= reply["total"]:
                return
            elif _filed(records[-1]) > filed_from:
                filed_from, position = _filed(records[-1]), {}
            else:
                position = {"startAt": seen}

    def _whole(self, record: Json) -> Issue | None:
        """Fetches the comments and history that Jira cut short. None where the issue vanished meanwhile."""
        fields, path = record["fields"], f"issue/{record['id']}"
        if fields.get("security"):
            return parse_issue(record)
        comments, changelog = fields.get("comment") or {"comments": []}, record.get("changelog") or {"histories": []}
        # Data Center marks an internal note only in a property, which it leaves out of inline comments.
        unmarked = self._service_desk and not self._cloud and comments["comments"]
        try:
            if unmarked or len(comments["comments"]) < comments.get("total", 0):
                fields["comment"] = self._all(f"{path}/comment", "comments", expand="properties")
            if len(changelog["histories"]) < changelog.get("total", 0):
                if self._cloud:
                    record["changelog"] = {"histories": self._all(f"{path}/changelog", "values")}
                else:
                    record["changelog"] = self._get(path, fields="created", expand="changelog")["changelog"]
        except Hidden:
            return None
        return parse_issue(record, self._severity, self._done)

    def _all(self, path: str, name: str, **params: str) -> list[Json]:
        entries: list[Json] = []
        while True:
            reply = self._get(path, startAt=len(entries), maxResults=PAGE, **params)
            entries += reply[name]
            if not reply[name] or len(entries) >= reply["total"]:
                return entries

    def _get(self, path: str, **params: object) -> Any:
        return with_retries(lambda: self._guarded(lambda: self._send("GET", path, params=params)))

    def _send(self, method: str, path: str, **arguments: Any) -> Any:
        """The library wraps neither the changelog nor comment properties, so requests go to its session."""
        response = self._jira._session.request(method, self._jira._get_url(path), **arguments)
        if self.site.token and "FAILED" in response.headers.get("X-Seraph-LoginReason", ""):
            raise self._bad_credentials("it has expired or is not valid")
        self._replied_at = response.headers.get("Date", "")
        if not isinstance(reply := {} if response.status_code == 204 else response.json(), dict | list):
            raise ValueError("not Jira's JSON")
        return reply

    def _guarded(self, request: Callable[[], T]) -> T:
        try:
            return request()
        except JIRAError as error:
            detail = "" if "<" in (error.text or "") else (error.text or "").replace(self.site.token or "\0", "[token]")
            failure = network_failure(error) if error.response is None else http_failure(error.response, detail)
            headers = {} if error.response is None else error.response.headers
            if isinstance(failure, BadCredentials) or "FAILED" in headers.get("X-Seraph-LoginReason", ""):
                failure = self._bad_credentials(str(failure))
        except (requests.RequestException, KeyError, TypeError, ValueError) as error:
            failure = network_failure(error)
        raise failure  # outside the handlers, so that no chained exception carries the request's headers

    def _bad_credentials(self, detail: str) -> BadCredentials:
        hint = "" if self.site.user else "; Jira Cloud also needs `user`, the account's e-mail address"
        return BadCredentials(f"Jira refused the token ({detail}){hint}" if self.site.token else "Jira needs a token")


def _epoch_minute(when: datetime) -> int:
    """JQL reads a bare number as epoch milliseconds, free of the account's time zone."""
    return int(when.timestamp()) // 60 * 60_000


def _filed(record: Json) -> int:
    return _epoch_minute(moment(record["fields"]["created"]))
