"""`bot import`: storing the issues of export files, and accounting for all that is not stored."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, timedelta, tzinfo
from itertools import batched
from pathlib import Path

from bot.feed import Feed
from bot.intake.identity import check_before_import
from bot.intake.own_work import without_own_work
from bot.store.absences import Why
from bot.store.issues import IssueStore
from bot.store.project_store import ProjectStore
from connectors.errors import InputError
from connectors.exports.dates import DateOrder
from connectors.exports.files import Fault, export_files, read_export
from connectors.exports.records import Cause
from connectors.issue import Issue
from models.progress import Progress, silent

BATCH = 500
SHOWN = 10
# A few bad records are named and skipped. More than both of these in one file fail the command.
TOLERATED_BAD_RECORDS = 10
TOLERATED_BAD_SHARE = 0.1


@dataclass
class Imported:
    """What an import stored, and what it left out."""

    stored_ids: set[str] = field(default_factory=set)
    restricted: int = 0
    other_products: Counter[str] = field(default_factory=Counter)
    faults: list[Fault] = field(default_factory=list)
    losses: list[str] = field(default_factory=list)  # what must fail the command, though the rest was stored

    @property
    def issues(self) -> int:
        return len(self.stored_ids)

    @property
    def bad_records(self) -> list[Fault]:
        return [fault for fault in self.faults if fault.cause is Cause.BAD_RECORD]

    def left_out(self) -> dict[str, int]:
        """Counts the project's own records that were skipped, by reason. Only `unreadable` ones are lost."""
        reasons = Counter(fault.cause.value if fault.cause.is_stub else "unreadable" for fault in self.faults)
        return dict(Counter(restricted=self.restricted) + reasons)

    def counts(self) -> dict[str, object]:
        """Gives what `--json` prints. `file_faults` says how many of the unreadable were more than a bad record."""
        details = {
            "file_faults": Counter(fault.cause.value for fault in self.faults if fault.cause.is_fault_of_file),
            "other_products": self.other_products,
        }
        return {"imported": self.issues, **self.left_out(), **{name: each for name, each in details.items() if each}}

    def other_product_counts(self) -> str:
        return ", ".join(listed([f"{name!r}: {count}" for name, count in self.other_products.most_common()]))


def import_files(
    feed: Feed,
    store: ProjectStore,
    paths: Sequence[Path],
    progress: Progress = silent,
    zone: tzinfo = UTC,
    date_order: DateOrder | None = None,
) -> Imported:
    """Stores every whole issue of the project that the files hold. Fails if they hold nothing of the project's."""
    check_before_import(feed, store)
    result = Imported()
    for path in [file for given in paths for file in export_files(given)]:
        records = read_export(path, feed.tracker_config.severity_field, zone, date_order)
        _import_file(feed, store, path, progress(records, f"Importing {path.name}"), result)
    if not result.issues and not result.restricted:
        _refuse_if_fruitless(feed, paths[0], result)
    return result


def listed(items: Sequence[object]) -> list[str]:
    """Gives the first few items as text, and says how many more there are."""
    return [*map(str, items[:SHOWN]), *([f"and {len(items) - SHOWN} more"] if len(items) > SHOWN else [])]


def _import_file(
    feed: Feed, store: ProjectStore, path: Path, records: Iterable[Issue | Fault], result: Imported
) -> None:
    faults, readable = list[Fault](), 0
    for batch in batched(records, BATCH, strict=False):
        issues = [record for record in batch if isinstance(record, Issue)]
        faults += [record for record in batch if isinstance(record, Fault)]
        readable += len(issues)
        _store(feed, store, issues, result)
    result.faults += faults
    result.losses += [str(fault) for fault in faults if fault.cause.is_fault_of_file]
    bad = sum(fault.cause is Cause.BAD_RECORD for fault in faults)
    if bad > max(TOLERATED_BAD_RECORDS, TOLERATED_BAD_SHARE * (bad + readable)):
        result.losses.append(f"{path}: {bad} of its {bad + readable} records cannot be read")


def _store(feed: Feed, store: ProjectStore, issues: Sequence[Issue], result: Imported) -> None:
    source = store.source.get()
    accepted = {name.casefold() for name in ("", feed.config.key, *source.keys)}  # a record need not name its product
    accounts, kept_out = source.accounts, store.absences.all(Why.RESTRICTED, Why.FORGOTTEN)
    public = []
    for issue in issues:
        if issue.project.strip().casefold() not in accepted:
            result.other_products[issue.project] += 1
            if issue.restricted and _has_moved_away(store.issues, issue):
                store.purge(issue.id)
        elif issue.restricted or issue.id in kept_out:
            store.purge(issue.id)
            result.restricted += 1
        else:
            public.append(without_own_work(issue, accounts, bool(feed.config.apply), sure=bool(accounts)))
    store.issues.save(public, imported=True)
    result.stored_ids |= {issue.id for issue in public}


def _has_moved_away(issues: IssueStore, issue: Issue) -> bool:
    """Tells whether another product's issue is a stored one that was moved, and not a stranger with the same id.

    The creation times may differ by hours, as a CSV gives them in a time zone that it does not name.
    """
    stored = issues.stored([issue.id]).get(issue.id)
    return stored is not None and abs(stored.created - issue.created) < timedelta(days=1)


def _refuse_if_fruitless(feed: Feed, path: Path, result: Imported) -> None:
    """Says why nothing was stored. An export of nothing but the tracker's stubs is no failure."""
    if result.other_products:
        wrong_key = (
            f"every issue belongs to another product ({result.other_product_counts()}), "
            f"and projects.{feed.name}.key is {feed.config.key!r}: correct that, or choose another --project"
        )
        raise InputError("\nerror: ".join([wrong_key, *listed(result.losses)]))
    if unreadable := [fault for fault in result.faults if not fault.cause.is_stub]:
        raise InputError("\nerror: ".join(listed(unreadable)))
    if not result.faults:
        raise InputError(f"{path} holds no issues")
