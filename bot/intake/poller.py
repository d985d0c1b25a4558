"""One round for a project: read what changed, then give each new bug at most one comment."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from bot.intake.choices import refresh_choices
from bot.intake.lifecycle import Lifecycle
from bot.intake.pauses import asks_for_a_pause, backing_off
from bot.intake.quotes import take_back_quotes
from bot.intake.receiving import Receiver
from bot.intake.sync import CarryOn, keep_up, read_changes
from bot.project import Project
from bot.store.outbox import Entry, State
from connectors.errors import BadCredentials, Refused, TrackerError, Unavailable

FUTILE_RETRIES = 3  # of failed comments in one round; the others' turn comes in the next


@dataclass
class Round:
    """What one poll did. `error` is the first fault that left work for a later round."""

    finished: list[tuple[str, Entry]] = field(default_factory=list)  # with the key
    settling: list[Entry] = field(default_factory=list)
    error: TrackerError | None = None

    @contextmanager
    def surviving(self) -> Iterator[None]:
        """Goes around a step whose failure need not stop the next."""
        try:
            yield
        except (Unavailable, Refused) as error:
            if asks_for_a_pause(error):
                raise
            self.error = self.error or error


def poll(project: Project, carry_on: CarryOn = lambda: True) -> Round:
    """Does one round. `carry_on` is asked after each page read and each issue finished, and can end it early."""
    if project.config.post and not project.feed.tracker_config.token_env:
        raise BadCredentials("posting needs a token")
    result = Round()
    try:
        with backing_off(project.feed):
            receiver = read_changes(project.feed, project.store, carry_on=carry_on).receiver
            if (cursor := project.store.cursors.get()) and cursor.synced:  # otherwise the backfill was ended early
                _after_reading(project, receiver, result, carry_on)
    except TrackerError as error:
        if not result.finished:
            raise
        result.error = error
    return result


def _after_reading(project: Project, receiver: Receiver, result: Round, carry_on: CarryOn) -> None:
    listed = False
    with result.surviving():
        listed = keep_up(receiver, carry_on=carry_on)
    with result.surviving():
        take_back_quotes(project.feed, project.store, also_the_old=listed)

    lifecycle = Lifecycle(project, receiver)
    entries = lifecycle.unfinished()
    result.settling = list(filter(lifecycle.is_settling, entries))
    due = [entry for entry in entries if not lifecycle.is_settling(entry) and not lifecycle.waits_out_of_sight(entry)]
    if due:
        project.code.fetch()
    if due and not listed:  # a listing has just done this
        with result.surviving():
            refresh_choices(receiver)
    _attempt_in_turn(lifecycle, due, result, carry_on)


def _attempt_in_turn(lifecycle: Lifecycle, due: Sequence[Entry], result: Round, carry_on: CarryOn) -> None:
    """Attempts the retries first, or a steady flow of new bugs could hold them back until they are too old."""
    futile = 0
    for entry in sorted(due, key=lambda entry: (0, entry.failures) if entry.state == State.FAILED else (1, 0)):
        retry = entry.state == State.FAILED
        if (retry and futile >= FUTILE_RETRIES) or (entry.state == State.DELAYED and lifecycle.is_over_cap()):
            continue
        with result.surviving():
            if finished := lifecycle.attempt(entry):
                result.finished.append(finished)
                if not carry_on():
                    return
            futile += retry and not finished
