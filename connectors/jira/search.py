"""Searches one Jira project with JQL, and pages through the results as Cloud and Data Center each require."""

import json
from collections.abc import Iterator
from datetime import datetime

from connectors.errors import Refused, ServerFault
from connectors.jira.rest import PAGE, Rest
from connectors.tracker import Json, moment


class Search:
    """Searches among those of a project's issues that the site's `components` and `jql` settings let through."""

    def __init__(self, rest: Rest, project: str) -> None:
        self._rest, self._project = rest, project
        site = rest.site
        listed = ", ".join(json.dumps(name, ensure_ascii=False) for name in site.components)
        self._filter = (f" AND component in ({listed})" if listed else "") + (f" AND ({site.jql})" if site.jql else "")

    def pages(self, condition: str, filed_from: int, **params: object) -> Iterator[list[Json]]:
        """Gives the pages of the project's issues that meet a JQL condition, oldest first.

        `condition` is empty or starts with AND. `filed_from` is the earliest filing time in epoch milliseconds, or 0.
        """
        search = self._cloud_pages if self._rest.cloud else self._data_center_pages
        site = self._rest.site
        try:
            yield from filter(None, search(condition, filed_from, {"maxResults": PAGE} | params))
        except Refused as error:
            error.setting = "jql" if site.jql else "components" if site.components else error.setting
            raise

    def _cloud_pages(self, condition: str, filed_from: int, params: Json) -> Iterator[list[Json]]:
        """Pages through a search on Cloud, where each reply holds a token for the next page."""
        position: Json = {}
        while True:
            reply = self._page({"jql": self._jql(condition, filed_from)} | params | position)
            yield reply["issues"]
            if not reply.get("nextPageToken"):
                return
            position = {"nextPageToken": reply["nextPageToken"]}

    def _data_center_pages(self, condition: str, filed_from: int, params: Json) -> Iterator[list[Json]]:
        """Pages through a search on Data Center, starting it afresh from the minute in which the last issue was filed.

        Offsets shift when an issue leaves the results, and may stop working past 10,000. They serve only where a
        whole page was filed in one minute.
        """
        offset = 0
        while True:
            position = {"startAt": offset} if offset else {}
            reply = self._page({"jql": self._jql(condition, filed_from)} | params | position)
            records = reply["issues"]
            yield records
            offset += len(records)
            if not records or offset >= reply["total"]:
                return
            if filing_minute(records[-1]) > filed_from:
                filed_from, offset = filing_minute(records[-1]), 0

    def _jql(self, condition: str, filed_from: int) -> str:
        """Writes the query for a search. It orders by filing time, which no edit changes."""
        bound = f" AND created >= {filed_from}" if filed_from else ""
        return f"project = {json.dumps(self._project)}{self._filter}{condition}{bound} ORDER BY created ASC, key ASC"

    def _page(self, params: Json) -> Json:
        """Fetches one page of a search.

        One damaged issue can fail a page of whole issues. The page is then fetched again with their filing times alone.
        """
        path = "search/jql" if self._rest.cloud else "search"
        try:
            return self._rest.get(path, **params)
        except ServerFault:
            if not params.pop("expand", None):
                raise
        return self._rest.get(path, **params | {"fields": "created"})


def epoch_minute(when: datetime) -> int:
    """Writes a time for JQL: rounded down to the minute, in epoch milliseconds, which no account's time zone shifts."""
    return int(when.timestamp()) // 60 * 60_000


def filing_minute(record: Json) -> int:
    """Gives the minute in which an issue was filed, from which a search can start afresh."""
    return epoch_minute(moment(record["fields"]["created"]))
