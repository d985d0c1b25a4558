import sqlite3
from datetime import timedelta

import pytest

from tests.factories import issue


def test_restricted_issues_private_comments_and_tokens_are_never_written(fresh):
    fresh.sandbox.file("Zero-day in the vault", restricted=True)
    fresh.sandbox.comment(fresh.sandbox.file("A public lantern").id, "The password is swordfish", private=True)
    fresh("poll")
    assert fresh.on_disk("A public lantern")
    assert fresh.on_disk("vault") == fresh.on_disk("swordfish") == fresh.on_disk(fresh.sandbox.token) == []


@pytest.mark.parametrize("fate", ["restricted", "hidden", "deleted", "moved"])
def test_an_issue_that_stops_being_public_is_not_cited_and_is_purged(fresh, fate):
    text = "Opening the treasury vault twice corrupts every ledger entry"
    secret = fresh.sandbox.file("Vault corrupts the quarterly ledger", text)
    cited = fresh.sandbox.file("Vault corrupts the ledger", text)
    fresh("poll")
    assert "quarterly" in fresh.sandbox.bot_comments(cited.id)[0]
    fresh.sandbox.hidden.add(cited.id)
    if fate == "hidden":
        fresh.sandbox.hidden.add(secret.id)
    elif fate == "deleted":
        del fresh.sandbox.issues[secret.id]
    else:
        fresh.sandbox.edit(secret.id, **{"restricted": True} if fate == "restricted" else {"project": "OTHER"})
    twin = fresh.sandbox.file("Vault corrupts the ledger", text)
    fresh("poll")
    assert "duplicate" not in "".join(fresh.sandbox.bot_comments(twin.id))
    assert fresh.project().store.issues.get(secret.id) is None
    # Jira answers for a deleted issue as for a hidden one, and either may come back.
    if fate == "hidden" or (fate == "deleted" and fresh.sandbox.dialect != "bugzilla"):
        assert fresh.on_disk("quarterly")
        fresh.sandbox.clock_offset = timedelta(days=8)
        fresh("poll")
    assert fresh.on_disk("quarterly") == []


def test_the_listing_hides_what_vanished_and_finds_what_was_bulk_imported(fresh):
    gone = fresh.sandbox.file("Vault corrupts the quarterly ledger")
    fresh("sync")
    fresh.sandbox.hidden.add(gone.id)
    fresh.sandbox.add(issue(500, "Migrated with its old dates"))
    fresh.sandbox.clock_offset = timedelta(minutes=55)
    fresh("poll")
    assert fresh.project().store.issues.ids() == {"500"}
    assert not fresh.sandbox.bot_comments("500")


def test_a_purge_removes_the_issues_vector(trained):
    def vectors():
        with sqlite3.connect(trained.folder / "data/cache.db") as cache:
            return cache.execute("SELECT count(*) FROM cache WHERE kind LIKE 'embedding-%'").fetchone()[0]

    filed = trained.sample.file_detailed()
    trained.suggest(filed)
    before = vectors()
    trained.sandbox.edit(filed.id, restricted=True)
    trained("sync")
    assert vectors() == before - 1
