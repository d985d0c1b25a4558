"""Keeping up with the components, severities and priorities that the tracker offers."""

from bot.intake.receiving import Receiver
from connectors.tracker import Choices


def refresh_choices(receiver: Receiver) -> None:
    """Stores what the tracker offers. A rename marks no issue as changed, so after one all are read again."""
    source, offered = receiver.store.source.get(), receiver.feed.tracker.choices()
    if offered == source.choices:
        return
    if any(_withdrawn(source.choices, offered, field) for field in vars(offered)):
        receiver.store.cursors.update(rereading="")
    renamed = source.renamed_components
    for old in _withdrawn(source.choices, offered, "components"):
        if new := _new_name(receiver, old, {*offered.components} - {*source.choices.components}):
            renamed = {before: new if after == old else after for before, after in renamed.items()} | {old: new}
    renamed = {old: new for old, new in renamed.items() if old not in offered.components}
    receiver.store.source.update(choices=offered, renamed_components=renamed)


def _withdrawn(before: Choices, after: Choices, field: str) -> set[str]:
    return set(getattr(before, field)) - set(getattr(after, field)) if getattr(after, field) else set()


def _new_name(receiver: Receiver, old: str, new_names: set[str]) -> str | None:
    """Finds what a component was renamed to: an issue that was in it is in a new one, and nobody has moved it."""
    holders = [issue for issue in receiver.store.issues.all() if old in issue.components] if new_names else []
    for stored in sorted(holders, key=lambda issue: issue.updated)[:3]:
        fresh = receiver.look_up(stored.id)
        untouched = fresh and fresh.updated == stored.updated and old not in fresh.components
        if fresh and untouched and len(gained := new_names.intersection(fresh.components)) == 1:
            return gained.pop()
    return None
