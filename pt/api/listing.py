"""Listing what is installed. Loads nothing slow."""

from typing import NamedTuple

from pt import installed, lockfile, paths
from pt.installed import State
from pt.lockfile import Lock


class Listed(NamedTuple):
    name: str
    version: str
    source: str
    state: State
    pinned: bool


def list_profiles() -> list[Listed]:
    """Every profile, those that plank installed or a person deleted too."""
    lock = settled_lock()
    lives = (installed.inspect(name, lock) for name in installed.names(lock))
    return [
        Listed(
            live.name, live.version, live.source, live.state, bool(live.entry and live.entry.pinned)
        )
        for live in lives
    ]


def settled_lock() -> Lock:
    """The user's lock, after finishing any transaction that was interrupted."""
    if not paths.journal().exists():
        return lockfile.read()
    from pt.plan.applying import current_lock
    from pt.session import Session

    return current_lock(Session())
