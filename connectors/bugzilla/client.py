"""Implements the `Tracker` protocol for Bugzilla."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from connectors.bugzilla.parse import FIELDS, ROLES, UNSET, is_readable, parse_bug, person
from connectors.bugzilla.rest import Deleted, Rest, UnknownName
from connectors.errors import BadCredentials, Hidden, NoProject, Refused, ServerFault, TrackerError, Unreadable, nearest
from connectors.issue import Attachment, Comment, Issue, Person
from connectors.note import MARKER
from connectors.tracker import Choices, Edit, Json, Page, Rights, Site, Vocabulary, moment, page_of, read_alone
from connectors.transport import read_anonymously

BATCH = 100  # more ids than this can overrun a server's limit on URL length
LISTING_PAGE = 1000
USER_RECORDS = [f"{role}_detail" for role in ROLES]
WANTED = ",".join([*FIELDS, *USER_RECORDS, "id,creator,creation_time,last_change_time,status,is_open,dupe_of,groups"])


class BugzillaTracker:
    """A client for one Bugzilla product. `Tracker` says what each public method does."""

    def __init__(self, site: Site, product: str, front_page: str) -> None:
        self.site, self.product = site, product
        self.signed_in = bool(site.token)
        self._rest = Rest(site, front_page)
        self._verified = False
        self._wanted = ",".join(filter(None, [WANTED, site.severity_field]))
        self.account = site.user or None
        self.keys: tuple[str, ...] = (product,)
        self._components: list[Json] = []
        self._others: set[str] = set()  # logins that are known not to be the bot's

    def check_in(self) -> datetime:
        if not self._verified and self.signed_in and self.site.user and not self._signed_in_as(self.site.user):
            raise BadCredentials(f"the API key does not belong to {self.site.user}", "user")
        self._verified = True
        self._check_product()
        return moment(self._rest.get("time")["db_time"])

    def projects(self) -> dict[str, str]:
        products = self._rest.get("product", type="accessible", include_fields="name")["products"]
        return {product["name"]: product["name"] for product in products}

    def vocabulary(self) -> Vocabulary:
        fields = {field["name"]: field for field in self._rest.get("field/bug", exclude_fields="values")["fields"]}

        def values(name: str) -> list[Json]:
            found = self._rest.get(f"field/bug/{name}")["fields"][0].get("values", []) if name in fields else []
            return [value for value in found if value["name"] and value["name"].lower() not in UNSET]

        def names(name: str) -> list[str]:
            return [value["name"] for value in values(name)]

        return Vocabulary(
            severities=names(self.site.severity_field or "bug_severity"),
            priorities=names("priority"),
            statuses={value["name"]: not value["is_open"] for value in values("bug_status")},
            resolutions=names("resolution"),
            kinds=names("bug_type"),
            components=sorted(self._active_components()),
            custom_fields={name: field["display_name"] for name, field in fields.items() if field["is_custom"]},
        )

    def rights(self) -> Rights:
        """Tells what the account may do, as far as the API shows it.

        Whoever is signed in may comment, unless the product has a group for that, which the API does not show.
        """
        if not self.signed_in:
            return Rights(False, False, False)
        users = self._rest.get("user", names=self.site.user, include_fields="groups")["users"] if self.site.user else []
        may_edit = any(group["name"] == "editbugs" for user in users for group in user.get("groups", ()))
        return Rights(comment=True, edit=may_edit or None, assign=may_edit or None)

    def changed(self, since: datetime | None, resume: str = "") -> Iterator[Page]:
        recent = {"last_change_time": f"{since.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"} if since else {}
        after = int(resume or 0)
        while True:
            try:
                bugs, last = self._search(self._wanted, BATCH, after, **recent)
                page = page_of(self._with_details(bugs), self._parse, str(last))
            except Refused, ServerFault:  # one bug can fail its whole page, so each is read alone
                bugs, last = self._search("id,product", BATCH, after, **recent)
                page = page_of(bugs, lambda bug: self.read(str(bug["id"])), str(last))
            if last == after:
                return
            yield page
            after = last

    def listing(self, dated: bool = False) -> dict[str, datetime | None]:
        listed: dict[str, datetime | None] = {}
        after = 0
        while True:
            bugs, last = self._search("id,product,last_change_time", LISTING_PAGE, after)
            if last == after:
                return listed
            listed |= {str(bug["id"]): moment(bug["last_change_time"]) for bug in bugs}
            after = last

    def read(self, id: str) -> Issue | None:
        return read_alone(lambda: self._read(id), probe=lambda: self._rest.get("time"))

    def has_left(self, id: str) -> bool:
        try:
            (bug,) = self._rest.get(f"bug/{int(id)}", include_fields="id,product,component")["bugs"]
        except Refused as error:
            return isinstance(error, Deleted)
        components = bug["component"] if isinstance(bug["component"], list) else [bug["component"]]
        return not self._in_product([bug]) or not self.site.covers(components)

    def anyone_may_read(self, id: str) -> bool:
        reply = read_anonymously(self._rest.url(f"bug/{int(id)}"), self.site.timeout, include_fields="id")
        return isinstance(reply, dict) and bool(reply.get("bugs"))

    def download(self, attachment: Attachment) -> bytes:
        record, data = self._rest.attachment(int(attachment.id), attachment.size)
        if not is_readable(record) or len(data) != attachment.size:
            raise Refused("it has been hidden or changed since it was listed")
        return data

    def choices(self) -> Choices:
        severities = self._active_values(self.site.severity_field or "bug_severity")
        return Choices(self._active_components(), severities, self._active_values("priority"))

    def assignable(self, issue: Issue, account: str) -> Person | None:
        """Goes by the account's record alone, as Bugzilla has no call that tells who can take a bug."""
        if not self.signed_in:
            raise Refused("Bugzilla tells only those who are signed in whether an account is disabled")
        try:
            users = self._rest.get("user", names=account, include_fields="name,real_name,can_login")["users"]
        except UnknownName:
            return None
        return next((found for user in users if (found := person(account, user)).active), None)

    def default_assignee(self, issue: Issue) -> str:
        defaults = (each.get("default_assigned_to") for each in self._components if each["name"] in issue.components)
        return next(defaults, None) or ""

    def is_own(self, account: str) -> bool:
        """Tells whether `account` is the bot's. Without the `user` setting, the tracker is asked about each login."""
        if self.signed_in and not self.account and account not in self._others:
            if self._signed_in_as(account):
                self.account = account
            else:
                self._others.add(account)
        return bool(self.account) and account.lower() == str(self.account).lower()

    def own_comment(self, issue: Issue) -> Comment | None:
        return next((c for c in issue.comments if MARKER in c.text and self.is_own(c.author)), None)

    def reword(self, issue: Issue, comment: Comment, text: str) -> None:
        self._rest.edit_comment(int(comment.id), text)

    def post(self, issue: Issue, text: str) -> str:
        body = {"comment": text, "is_markdown": False} | ({"is_private": True} if self.site.visibility else {})
        return self._rest.add_comment(int(issue.id), body)

    def edit(self, issue: Issue, step: Edit) -> None:
        names = {"severity": self.site.severity_field or "severity", "priority": "priority", "components": "component"}
        names["assignee"] = "assigned_to"
        body = {names[field]: value for field, value in step.fields.items()}
        if step.tags:
            body["whiteboard"] = issue.whiteboard + "".join(f"[{tag}]" for tag in step.tags)
        self._rest.update_bug(int(issue.id), body)

    def _check_product(self) -> None:
        """Checks that the product and the configured components exist, and adopts the tracker's spelling of them.

        A search would find nothing, and report no error, in a product or component that Bugzilla does not know.
        """
        products = self._rest.get("product", names=self.product, include_fields="name,components")["products"]
        if not products:
            raise NoProject(
                f"this account sees no product named {self.product!r}: was it renamed, or access taken away?"
            )
        self._components = products[0].get("components", [])
        # On PostgreSQL a search minds letter case.
        names = {component["name"].lower(): component["name"] for component in self._components}
        if unknown := [name for name in self.site.components if name.lower() not in names]:
            raise TrackerError(f"there is no component {unknown[0]}{nearest(unknown[0], names.values())}", "components")
        self.product = products[0]["name"]
        self.keys = (self.product,)
        self.site = replace(self.site, components=tuple(names[name.lower()] for name in self.site.components))

    def _active_components(self) -> tuple[str, ...]:
        return tuple(component["name"] for component in self._components if component.get("is_active", True))

    def _active_values(self, field: str) -> tuple[str, ...]:
        """Lists the values that a field can be given today.

        The field's own record is the second choice: it lists disabled values too, and stock Bugzilla does not mark
        them.
        """
        with suppress(Refused):
            if active := self._rest.get(f"field/bug/{field}/values").get("values"):
                return tuple(active)
        with suppress(Refused):
            fields = self._rest.get(f"field/bug/{field}")["fields"]
            return tuple(v["name"] for found in fields for v in found.get("values", ()) if v.get("is_active", True))
        return ()

    def _read(self, id: str) -> Issue | None:
        try:
            bugs = self._rest.get(f"bug/{int(id)}", include_fields=self._wanted)["bugs"]
        except Hidden:
            return None
        return next(map(self._parse, self._with_details(self._in_product(bugs))), None)

    def _parse(self, bug: Json) -> Issue | None:
        if self.signed_in and "groups" not in bug:
            raise Unreadable("the tracker did not say whether it is restricted")
        issue = parse_bug(bug, self.site.severity_field)
        return issue if self.site.covers(issue.components) else None

    def _signed_in_as(self, login: str) -> bool:
        """Tells whether the API key belongs to this login.

        Stock Bugzilla has no `whoami`, and sites that have it may lack `valid_login`.
        """
        try:
            return self._rest.get("whoami")["name"].lower() == login.lower()
        except Refused:
            return bool(self._rest.get("valid_login", login=login)["result"])

    def _search(self, fields: str, limit: int, after: int, **filters: str) -> tuple[list[Json], int]:
        """Fetches one page of bugs, and gives the id after which the next begins. At the end, that is `after` itself.

        Pages go by id, since offsets skip bugs that are edited meanwhile. A server may cut any page short.
        """
        query = {"product": self.product, "include_fields": fields, "limit": limit, "order": "bug_id", **filters}
        query |= {"component": list(self.site.components)} if self.site.components else {}
        bugs = self._rest.get("bug", **query, f1="bug_id", o1="greaterthan", v1=after)["bugs"]
        last = max((bug["id"] for bug in bugs), default=after)
        if bugs and last <= after:
            raise TrackerError("this Bugzilla ignores paging by bug id")
        return self._in_product(bugs), last

    def _in_product(self, bugs: list[Json]) -> list[Json]:
        return [bug for bug in bugs if bug["product"].lower() == self.product.lower()]

    def _with_details(self, bugs: list[Json]) -> list[Json]:
        """Adds each bug's comments, history and attachments to its record.

        Nothing more is fetched of a restricted bug, and a bug that was hidden meanwhile is left out.
        """
        public = [bug["id"] for bug in bugs if not bug.get("groups")]
        comments = self._batch("comment", public)
        history = self._batch("history", public)
        attaching = [id for id, entries in comments.items() if any(entry.get("attachment_id") for entry in entries)]
        attachments = self._batch("attachment", attaching, exclude_fields="data")
        return [
            bug | {"comments": comments.get(id), "history": history.get(id), "attachments": attachments.get(id)}
            for bug in bugs
            if (id := bug["id"]) not in public or (id in comments and id in history)
        ]

    def _batch(self, part: str, ids: list[int], **params: str) -> dict[int, list[Json]]:
        """Fetches the comments, history or attachments of many bugs in one request, and gives them by bug id."""
        if not ids:
            return {}
        try:
            bugs = self._rest.get(f"bug/{ids[0]}/{part}", ids=ids[1:], **params)["bugs"]
        except Hidden:  # one unreadable bug fails the whole batch
            if not (half := len(ids) // 2):
                return {}
            return self._batch(part, ids[:half], **params) | self._batch(part, ids[half:], **params)
        if part == "history":
            return {bug["id"]: bug["history"] for bug in bugs}
        return {int(id): entry["comments"] if part == "comment" else entry for id, entry in bugs.items()}
