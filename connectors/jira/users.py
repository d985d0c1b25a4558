"""Asks Jira about its users. Cloud knows each by one id, while Data Center has a lasting key and a changeable name."""

from contextlib import suppress

from connectors.errors import Hidden, Refused
from connectors.jira.parse import account as account_of
from connectors.jira.rest import PAGE, Rest
from connectors.tracker import Json


def user_record(rest: Rest, account: str) -> Json | None:
    """Fetches an account's record, or gives None if there is no such account.

    An issue from an export of Data Center may give the name in place of the key.
    """
    for parameter in ("accountId",) if rest.cloud else ("key", "username"):
        with suppress(Hidden):
            return rest.get("user", **{parameter: account})
    return None


def assignable_record(rest: Rest, issue_key: str, account: str, may_search: bool) -> Json | None:
    """Fetches the record of an account that can take the issue, or else gives None.

    Jira may answer a search that the bot has no right to with an empty list. So unless it `may_search`, and wherever
    the search is refused, any account that exists passes.
    """
    if rest.cloud and may_search:  # this right does not bring the right to read a plain record
        with suppress(Refused):
            found = rest.get("user/assignable/search", issueKey=issue_key, accountId=account)
            return next((user for user in found if account_of(user) == account), None)
    user = user_record(rest, account)
    if user and not rest.cloud and may_search:
        with suppress(Refused):
            # It finds every name that starts so, and a full page may have left this one out.
            found = rest.get("user/assignable/search", issueKey=issue_key, username=user["name"], maxResults=PAGE)
            return user if len(found) >= PAGE or account_of(user) in map(account_of, found) else None
    return user


def as_assignee(rest: Rest, account: str) -> Json:
    """Gives the body of a request that assigns an issue to the account."""
    if rest.cloud:
        return {"accountId": account}
    if not (user := user_record(rest, account)):
        raise Refused(f"Jira has no user {account}")
    return {"name": user["name"]}
