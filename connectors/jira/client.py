"""Implements the `Tracker` protocol for Jira."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from email.utils import parsedate_to_datetime
from functools import partial
from itertools import islice

from connectors.errors import BadCredentials, Hidden, NoProject, Refused, TrackerError, Unreadable
from connectors.issue import Attachment, Comment, Issue, Person, is_bug_type
from connectors.jira.parse import INTERNAL, account, is_restricted, parse_issue, person
from connectors.jira.rest import Rest
from connectors.jira.search import Search, epoch_minute, filing_minute
from connectors.jira.users import as_assignee, assignable_record
from connectors.note import MARKER
from connectors.tracker import Choices, Edit, Json, Page, Rights, Site, Vocabulary, moment, page_of, read_alone
from connectors.transport import read_anonymously

LISTING_PAGE = 5000
SAMPLED_PAGES = 5
WANTED = (
    "project,summary,description,issuetype,status,resolution,resolutiondate,priority,components,versions,labels,"
    "reporter,assignee,created,updated,security,issuelinks,attachment,comment"
)


class JiraTracker:
    """A client for one Jira project, on Cloud or Data Center. `Tracker` says what each public method does."""

    def __init__(self, site: Site, project: str) -> None:
        self.site, self.project = site, project.upper()
        self.signed_in = bool(site.token)
        self._rest = Rest(site)
        self._cloud = self._rest.cloud
        self.account: str | None = None
        self._done: dict[str, bool] | None = None  # by status id, whether the status ends an issue
        self.keys: tuple[str, ...] = (self.project,)
        self._project_record: Json = {}
        self._severity, self._severity_names = "", set[str]()
        self._shown_to_customers = False

    def check_in(self) -> datetime:
        if self.signed_in:  # an expired Cloud token makes searches run anonymously, and succeed
            try:
                self.account = account(self._rest.get("myself"))
            except Refused as error:
                raise self._rest.bad_credentials(str(error)) from None
        try:
            self._project_record = self._rest.get(f"project/{self.project}", expand="projectKeys")
        except Refused:
            raise NoProject(f"this account sees no project with the key {self.project!r}") from None
        self.project = self._project_record.get("key", self.project)  # after a rename, the old key still finds it
        self.keys = tuple(dict.fromkeys([self.project, *self._project_record.get("projectKeys", ()), *self.keys]))
        if self._done is None:
            self._severity, self._severity_names = self._severity_field()
            self._done = {s["id"]: s["statusCategory"]["key"] == "done" for s in self._rest.get("status")}
        stated = self._rest.get("serverInfo").get("serverTime")  # withheld from anonymous callers
        return moment(stated) if stated else parsedate_to_datetime(self._rest.replied_at)

    def projects(self) -> dict[str, str]:
        found = self._rest.all("project/search", "values") if self._cloud else self._rest.get("project")
        return {project["key"]: project["name"] for project in found}

    def vocabulary(self) -> Vocabulary:
        def listed(path: str) -> list[Json]:
            try:
                return self._rest.get(path)
            except Refused:  # many sites keep their lists from anonymous callers
                return []

        issue_types = listed(f"project/{self.project}/statuses")
        return Vocabulary(
            severities=self._severities_in_use(),
            priorities=[priority["name"] for priority in listed("priority")],
            statuses={
                s["name"]: s["statusCategory"]["key"] == "done" for each in issue_types for s in each["statuses"]
            },
            resolutions=[resolution["name"] for resolution in listed("resolution")],
            kinds=[each["name"] for each in issue_types],
            components=sorted(self._active_components()),
            custom_fields={field["id"]: field["name"] for field in listed("field") if field.get("custom")},
        )

    def rights(self) -> Rights:
        return Rights(*self._holds("ADD_COMMENTS", "EDIT_ISSUES", "ASSIGN_ISSUES"))

    def changed(self, since: datetime | None, resume: str = "") -> Iterator[Page]:
        recent = f" AND updated >= {epoch_minute(since)}" if since else ""
        for records in self._search.pages(recent, int(resume or 0), **self._whole_issue_params):
            yield page_of(records, self._from_search, str(filing_minute(records[-1])))

    def listing(self, dated: bool = False) -> dict[str, datetime | None]:
        """Lists the id of every issue, with the time of its last change on Data Center or if `dated` is set.

        Cloud gives pages fifty times as long to a search that asks for nothing but ids.
        """
        dated = dated or not self._cloud
        pages = self._search.pages("", 0, fields="created,updated" if dated else "id", maxResults=LISTING_PAGE)
        return {r["id"]: moment(r["fields"]["updated"]) if dated else None for page in pages for r in page}

    def read(self, id: str) -> Issue | None:
        issue = self._read_alone(lambda: self._fetch(id))
        if not issue or issue.project != self.project or not self.site.covers(issue.components):
            return None
        if not self.site.jql:
            return issue
        # Only a search can tell whether it still matches a JQL filter, and Cloud's lags unless it is told the id.
        fresh = {"reconcileIssues": int(id)} if self._cloud else {}
        return issue if any(self._search.pages(f" AND id = {int(id)}", 0, fields="created", **fresh)) else None

    def has_left(self, id: str) -> bool:
        """Tells whether the issue has moved out of the project or its `components`.

        A deletion is never certain, as Jira gives one answer for a deleted issue and for a hidden one.
        """
        try:
            fields = self._rest.get(f"issue/{int(id)}", fields="project,components")["fields"]
        except Refused, BadCredentials:
            return False
        components = (component["name"] for component in fields.get("components") or ())
        return fields["project"]["key"] != self.project or not self.site.covers(components)

    def anyone_may_read(self, id: str) -> bool:
        reply = read_anonymously(self._rest.url(f"issue/{int(id)}"), self.site.timeout, fields="created")
        return isinstance(reply, dict) and reply.get("id") == id

    def download(self, attachment: Attachment) -> bytes:
        data = self._rest.attachment(int(attachment.id), attachment.name, attachment.size)
        if len(data) != attachment.size:  # Data Center may answer a token with its login page
            raise Refused("the tracker sent something other than the file")
        return data

    def choices(self) -> Choices:
        offered = self._bug_form()
        with suppress(Refused):
            offered["priority"] = offered.get("priority") or tuple(each["name"] for each in self._rest.get("priority"))
        return Choices(self._active_components(), offered.get(self._severity, ()), offered.get("priority", ()))

    def assignable(self, issue: Issue, account: str) -> Person | None:
        if not self.signed_in:
            raise Refused("Jira tells only those who are signed in about its users")
        may_assign, may_browse_users = self._holds("ASSIGN_ISSUES", "USER_PICKER")
        may_search = bool(may_assign or (self._cloud and may_browse_users))
        user = assignable_record(self._rest, issue.key, account, may_search)
        return replace(found, account=account) if user and (found := person(user)).active else None

    def default_assignee(self, issue: Issue) -> str:
        return ""

    def is_own(self, account: str) -> bool:
        return account == self.account

    def own_comment(self, issue: Issue) -> Comment | None:
        return next((c for c in issue.comments if MARKER in c.text and self.is_own(c.author)), None)

    def post(self, issue: Issue, text: str) -> str:
        if self._shown_to_customers:
            raise Refused("Jira showed an internal comment to customers, so no more are posted")
        role_or_group, _, name = self.site.visibility.partition(":")
        body = self._comment_body(text, {"type": role_or_group, "value": name} if name else None)
        reply = self._rest.write("POST", f"issue/{int(issue.id)}/comment", data=body)
        self._shown_to_customers = self._service_desk and reply.get("jsdPublic") is True
        return str(reply["id"])

    def reword(self, issue: Issue, comment: Comment, text: str) -> None:
        path = f"issue/{int(issue.id)}/comment/{int(comment.id)}"
        send = partial(
            self._rest.write, "PUT", path, data=self._comment_body(text, self._rest.get(path).get("visibility"))
        )
        if self._cloud:
            with suppress(Refused):  # it may take an administrator to keep the edit from mailing the watchers
                send(params={"notifyUsers": "false"})
                return
        send()

    def edit(self, issue: Issue, step: Edit) -> None:
        if "assignee" in step.fields:  # this call takes Assign Issues alone, and the field need be on no screen
            body = as_assignee(self._rest, step.fields["assignee"])
            self._rest.write("PUT", f"issue/{int(issue.id)}/assignee", data=json.dumps(body))
        else:
            self._update(issue, step)

    def _update(self, issue: Issue, edit: Edit) -> None:
        """Fills fields and adds labels in one request. Lists are added to, so that nothing set meanwhile is lost."""
        update: Json = {"labels": [{"add": tag} for tag in edit.tags]} if edit.tags else {}
        for field, value in edit.fields.items():
            if field == "severity":
                update[self._severity] = [{"set": {"value": value}}]
            else:
                update[field] = [{"add" if field == "components" else "set": {"name": value}}]
        self._rest.write("PUT", f"issue/{int(issue.id)}", data=json.dumps({"update": update}))

    def _holds(self, *permissions: str) -> list[bool | None]:
        """Tells of each permission whether the account has it in the project, or None where Jira does not say."""
        wanted = {"permissions": ",".join(permissions)} if self._cloud else {}
        granted = self._rest.get("mypermissions", projectKey=self.project, **wanted)["permissions"]
        return [granted.get(name, {}).get("havePermission") for name in permissions]

    @property
    def _search(self) -> Search:
        """A search under the project's current key, which `check_in` changes after a rename."""
        return Search(self._rest, self.project)

    @property
    def _service_desk(self) -> bool:
        return self._project_record.get("projectTypeKey") == "service_desk"

    @property
    def _whole_issue_params(self) -> dict[str, str]:
        """The request parameters that ask for all that the bot reads of an issue.

        Without `failFast`, Cloud silently leaves out a field that it fails to load.
        """
        fields = [WANTED, self._severity, "issuerestriction" if self._cloud else ""]
        strict = {"failFast": "true"} if self._cloud else {}
        return {"fields": ",".join(filter(None, fields)), "expand": "changelog", **strict}

    def _severities_in_use(self) -> list[str]:
        """Reads the severity field's values off issues, as only an administrator may list a custom field's options."""
        if not self._severity:
            return []
        condition = f" AND cf[{self._severity.rpartition('_')[2]}] is not EMPTY"
        pages = islice(self._search.pages(condition, 0, fields=f"created,summary,{self._severity}"), SAMPLED_PAGES)
        return sorted({parse_issue(record, self._severity).severity for page in pages for record in page})

    def _bug_form(self) -> dict[str, tuple[str, ...]]:
        """Reads the values that the form for filing a bug offers, by field id. It takes the right to file one."""
        bug_types = [each for each in self._project_record.get("issueTypes", ()) if is_bug_type(each["name"])]
        if not bug_types:
            return {}
        chosen = next((each for each in bug_types if each["name"] == "Bug"), bug_types[0])
        try:
            form = self._rest.get(f"issue/createmeta/{self.project}/issuetypes/{chosen['id']}", maxResults=200)
        except Refused:
            return {}
        return {field["fieldId"]: _allowed_values(field) for field in form.get("fields") or form.get("values") or ()}

    def _active_components(self) -> tuple[str, ...]:
        return tuple(each["name"] for each in self._project_record.get("components", ()) if not each.get("archived"))

    def _comment_body(self, text: str, visibility: Json | None) -> str:
        properties: list[Json] = [{"key": "triage-bot", "value": {"marker": MARKER}}]
        if self._service_desk:
            properties.append({"key": INTERNAL, "value": {"internal": True}})
        return json.dumps({"body": text, "properties": properties} | ({"visibility": visibility} if visibility else {}))

    def _severity_field(self) -> tuple[str, set[str]]:
        """Looks up the configured severity field, and gives its id and all the names that it goes by."""
        wanted = self.site.severity_field.lower()
        if not wanted:
            return "", set()
        for field in self._rest.get("field"):
            names = {field["name"], field.get("untranslatedName", field["name"]), *field.get("clauseNames", ())}
            if wanted in map(str.lower, (field["id"], *names)):
                return field["id"], names
        raise TrackerError(f"this Jira has no field {self.site.severity_field!r}", "severity_field")

    def _from_search(self, record: Json) -> Issue | None:
        """Turns a search's record into an issue, and fetches the issue by itself if the search left something out."""
        bare = record["fields"].keys() == {"created"}
        if bare or (self._privacy_field == "issuerestriction" and not record["fields"].get("issuerestriction")):
            return self._read_alone(lambda: self._fetch(record["id"]))
        return self._read_alone(lambda: self._parse_whole(record))

    def _read_alone(self, read: Callable[[], Issue | None]) -> Issue | None:
        return read_alone(read, probe=lambda: self._rest.get("serverInfo"))

    def _fetch(self, id: str) -> Issue | None:
        try:
            return self._parse_whole(self._rest.get(f"issue/{int(id)}", **self._whole_issue_params))
        except Hidden:
            return None
        except BadCredentials:
            if self.signed_in:
                raise
            return None  # Data Center asks an anonymous reader of a restricted issue to sign in

    @property
    def _privacy_field(self) -> str | None:
        """The field that must be in a reply for an issue to count as public.

        An anonymous reader needs none. Nor does Data Center, which leaves `security` out unless it is set.
        """
        if not self._cloud or not self.signed_in:
            return None
        return "issuerestriction" if self._project_record.get("simplified") else "security"

    def _parse_whole(self, record: Json) -> Issue | None:
        """Parses a record after fetching what Jira cut short. It gives None if the issue vanished meanwhile."""
        fields = record["fields"]
        if is_restricted(fields):
            return parse_issue(record)
        if self._privacy_field and self._privacy_field not in fields:
            raise Unreadable("the tracker did not say whether it is restricted")
        try:
            self._complete_comments(record)
            self._complete_history(record)
        except Hidden:
            return None
        return parse_issue(record, self._severity, self._done, self._severity_names)

    def _complete_comments(self, record: Json) -> None:
        """Puts all of an issue's comments into its record, if Jira cut them short or left out which are internal."""
        inline = record["fields"].get("comment") or {"comments": []}
        # Data Center marks an internal note only in a property, which it leaves out of inline comments.
        unmarked = self._service_desk and not self._cloud and inline["comments"]
        if unmarked or len(inline["comments"]) < inline.get("total", 0):
            path = f"issue/{record['id']}/comment"
            record["fields"]["comment"] = self._rest.all(path, "comments", expand="properties")

    def _complete_history(self, record: Json) -> None:
        """Puts all of an issue's changelog into its record, if Jira cut it short."""
        inline, path = record.get("changelog") or {"histories": []}, f"issue/{record['id']}"
        if len(inline["histories"]) >= inline.get("total", 0):
            return
        if self._cloud:
            record["changelog"] = {"histories": self._rest.all(f"{path}/changelog", "values")}
        else:
            record["changelog"] = self._rest.get(path, fields="created", expand="changelog")["changelog"]


def _allowed_values(field: Json) -> tuple[str, ...]:
    options = (option for option in field.get("allowedValues", ()) if isinstance(option, dict))
    return tuple(option.get("name") or option.get("value", "") for option in options if not option.get("disabled"))
