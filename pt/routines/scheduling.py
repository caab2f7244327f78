"""Keeping the crontab and the record in step. Hold `locking.exclusive()` around what writes."""

import os
from collections.abc import Sequence
from importlib.util import find_spec

from pt import config, installed, lockfile, programs
from pt.errors import Declined, PtError, Unanswered
from pt.installed import Installed
from pt.routines import crontab, jobs, record
from pt.routines.jobs import Job
from pt.routines.record import Record
from pt.session import Session
from pt.tree import Tree


def runners() -> tuple[str, ...]:
    """What could run a routine on this machine, the best first."""
    if not (config.texts("chat").get("model") and find_spec("pydantic_ai")):
        return ("plank",)
    return ("plank", "chat") if programs.plank() or os.environ.get("PT_PLANK") else ("chat",)


def environment() -> dict[str, str]:
    """What cron lacks and a run needs, to find programs. Nothing else is kept: it may be secret."""
    kept = {"PATH": os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))}
    if named := os.environ.get("PT_PLANK"):
        kept["PT_PLANK"] = os.path.abspath(programs.plank()) if programs.plank() else named
    return kept


def unagreed(found: Sequence[Job], state: Record) -> list[Job]:
    """The routines that could run, but would do more than the user agreed to."""
    ready = (job for job in found if not job.obstacle)
    return [job for job in ready if not job.terms.within(state.agreed.get(job.name))]


def ask(name: str, asking: Sequence[Job], session: Session) -> None:
    """Return if the user lets these routines run; else raise Declined or Unanswered."""
    if asking:
        details = [line for job in asking for line in job.describe()]
        session.consent(f"`{name}` would run this unattended", details, "Schedule it?")


def widened(before: Installed, after: Tree, state: Record) -> list[Job]:
    """The routines to ask about when a folder changes. One that was already waiting is not."""
    if state.profile != before.name or not state.runners:
        return []
    old = {j.name: j.terms for j in jobs.of(jobs.files_of(before), state.runners) if not j.obstacle}
    waiting = unagreed(jobs.of(after, state.runners), state)
    return [job for job in waiting if job.terms != old.get(job.name)]


def refresh(before: Installed, session: Session) -> list[str]:
    """Follow a change to the profile in use. Returns what the user should know."""
    state, name = record.read(), before.name
    if not state.runners:
        return []
    folder = jobs.files_of(installed.inspect(name, lockfile.read()))
    found, asking = jobs.of(folder, state.runners), widened(before, folder, state)
    try:
        ask(name, asking, session)
    except (Declined, Unanswered, KeyboardInterrupt):
        asking = []
    if asking and session.yes:
        session.ui.note(f"`{name}` will run this unattended:")
        for line in (line for job in asking for line in job.describe()):
            session.ui.note(f"  {line}")
    agreed = {job.name: state.agreed[job.name] for job in found if job.name in state.agreed}
    after = state._replace(agreed=agreed | {job.name: job.terms for job in asking})

    notes = [
        f"the routine `{job.name}` is off until you accept what it runs; run `pt use {name}`"
        for job in unagreed(found, after)
    ]
    stuck = {job.name: job.obstacle for job in jobs.of(jobs.files_of(before), state.runners)}
    notes += [
        f"the routine `{job.name}` is off: {job.obstacle}"
        for job in found
        if job.obstacle and job.obstacle != stuck.get(job.name)
    ]
    edited = settle(after, found)
    for job in found:
        key = crontab.key(name, job.name)
        if key in edited and state.written.get(key) != crontab.line(name, job.name, job.schedule):
            notes.append(f"you edited the cron line of `{job.name}`, so it was not moved")
    return notes


def abandon(session: Session) -> list[str]:
    """Unschedule a profile that was uninstalled. Whatever cron says, it is no longer in use."""
    state = record.read().idle()
    record.save(state)
    try:
        settle(state, [])
    except PtError as error:
        return [f"its cron lines remain, and run nothing: {error.message}; run `pt off`"]
    return []


def wanted_lines(state: Record, found: Sequence[Job]) -> dict[str, str]:
    """The cron line of each routine that can run and is agreed to, by its key."""
    return {
        crontab.key(state.profile, job.name): crontab.line(state.profile, job.name, job.schedule)
        for job in found
        if not job.obstacle and job.terms.within(state.agreed.get(job.name))
    }


def is_edited(have: list[str], wrote: str | None, want: str | None) -> bool:
    """Whether the user has changed, added to or deleted a routine's line."""
    return bool(have or wrote) and have not in ([wrote], [want])


def settle(state: Record, found: Sequence[Job], sweep: bool = False) -> dict[str, list[str]]:
    """Make the crontab match `state`, then save that. Returns the edited lines that were left.

    With `sweep`, deleted lines come back, and lines that pt has no record of are looked for.
    """
    wanted, before = wanted_lines(state, found), record.read()
    written, parked, edited = dict(wanted), dict(state.parked), {}
    if wanted or state.written or (sweep and crontab.is_installed()):
        table = crontab.Table()
        own, lines = table.own(), {}
        for key in (*wanted, *(own.keys() - wanted.keys())):
            have, wrote, want = own.get(key, []), state.written.get(key), wanted.get(key)
            if not want:
                parked |= {key: have} if is_edited(have, wrote, want) else {}
            elif is_edited(have, wrote, want) and (have or not sweep):
                lines[key], edited[key], written[key] = have, have, wrote or want
            elif key in parked:
                lines[key] = edited[key] = parked.pop(key)
            else:
                lines[key] = [want]
        if any(before.parked.get(key) != kept for key, kept in parked.items()):
            # The user's lines are on disk before they leave the crontab.
            before = before._replace(parked={**before.parked, **parked})
            record.save(before)
        table.write(lines)
    if (after := state._replace(written=written, parked=parked)) != before:
        record.save(after)
    return edited
