"""Routines: the scheduled, unattended runs of the profile that is in use.

~/.plank/pt/routines.json                  the profile in use, and what the user agreed to
~/.plank/pt/routines/<name>/<routine>.log  a routine's output; `.lock` keeps its runs apart
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pt.errors import PtError
from pt.routines import record

if TYPE_CHECKING:
    from pt.plan.model import Change
    from pt.session import Session


def follow(changes: Sequence["Change"], session: "Session") -> list[str]:
    """Bring the crontab in line with committed changes. A failure becomes one of the notes."""
    try:
        name = record.read().profile
        change = next((each for each in changes if each.live and each.name == name), None)
        if not change or not change.live:
            return []
        if change.action != "uninstall" and change.folder is None:
            return []
        from pt.routines import scheduling

        if change.action == "uninstall":
            return scheduling.abandon(session)
        return scheduling.refresh(change.live, session)
    except (PtError, OSError) as error:
        return [f"the change is made, but routines were not refreshed: {error}; run `pt doctor`"]
