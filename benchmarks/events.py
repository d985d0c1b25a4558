"""Ordinary events around a running bot, for the fault campaign. Each lasts while its `with` block runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from connectors.note import MARKER
from connectors.sandbox.state import Sandbox


@dataclass
class World:
    """What events act on. One may spoil a `spare` old issue for good, and the bot need not show the `spoilt` ones."""

    sandbox: Sandbox
    data_dir: Path
    spare: list[str]
    spoilt: set[str]

    def spoil_one(self) -> str:
        self.spoilt.add(id := self.spare.pop())
        return id


@contextmanager
def access_is_lost_for_a_day(world: World) -> Iterator[None]:
    world.sandbox.has_access = False
    yield
    world.sandbox.clock_offset += timedelta(days=1)
    world.sandbox.has_access = True


@contextmanager
def most_issues_are_out_of_sight_for_an_hour(world: World) -> Iterator[None]:
    world.sandbox.hidden = set(list(world.sandbox.issues)[5:])
    world.sandbox.clock_offset += timedelta(hours=1)
    yield
    world.sandbox.hidden = set()
    world.sandbox.clock_offset += timedelta(hours=1)


@contextmanager
def the_project_is_renamed(world: World) -> Iterator[None]:
    """Renames the project: for good on Jira, and for a while on Bugzilla, where polls fail until it is undone."""
    name = world.sandbox.project
    world.sandbox.rename_project(f"{name.rstrip('0123456789')}{len(world.sandbox.former_keys)}")
    yield
    if world.sandbox.dialect == "bugzilla":
        world.sandbox.rename_project(name)


@contextmanager
def a_component_is_renamed(world: World) -> Iterator[None]:
    name = world.sandbox.components()[0]
    world.sandbox.rename_component(name, f"{name}+")
    yield


@contextmanager
def commenting_is_denied(world: World) -> Iterator[None]:
    world.sandbox.denied.add("comment")
    yield
    world.sandbox.denied.clear()


@contextmanager
def issues_break_or_are_archived(world: World) -> Iterator[None]:
    for status in (403, 500):
        world.sandbox.broken[id := world.spoil_one()] = status
        world.sandbox.comment(id, "This makes the next poll read it.")
    world.sandbox.archived.add(world.spoil_one())
    yield


@contextmanager
def the_clock_jumps_ahead_and_back(world: World) -> Iterator[None]:
    world.sandbox.clock_offset += timedelta(days=400)
    yield
    world.sandbox.clock_offset -= timedelta(days=400)


@contextmanager
def the_cache_is_damaged(world: World) -> Iterator[None]:
    (world.data_dir / "damaged").write_bytes(b"not a database" * 1000)
    (world.data_dir / "damaged").replace(world.data_dir / "cache.db")
    yield


@contextmanager
def someone_quotes_the_bot(world: World) -> Iterator[None]:
    for id in list(world.sandbox.issues)[-5:]:
        world.sandbox.comment(id, f"> Triage suggestions\n> ({MARKER})\nWhy?", "someone@example.org")
    yield


EVENTS = (
    access_is_lost_for_a_day,
    commenting_is_denied,
    issues_break_or_are_archived,
    the_project_is_renamed,
    someone_quotes_the_bot,
    most_issues_are_out_of_sight_for_an_hour,
    the_cache_is_damaged,
    the_clock_jumps_ahead_and_back,
    a_component_is_renamed,
)
