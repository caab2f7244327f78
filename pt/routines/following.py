"""What a change to the profile in use does to its routines. Hold `locking.exclusive()`."""

from collections.abc import Sequence

from pt import installed, lockfile, tree
from pt.errors import Declined, PtError, Unanswered
from pt.installed import Installed
from pt.routines import crontab, jobs, record, scheduling
from pt.routines.jobs import Job
from pt.routines.record import Record
from pt.session import Session
from pt.tree import Tree


def widened(before: Installed, after: Tree, state: Record) -> list[Job]:
    """The routines to ask about when a folder changes. One that was already waiting is not."""
    if state.profile != before.name or not state.runners:
        return []
    old = {j.name: j.terms for j in jobs.of(before.files, state.runners) if not j.obstacle}
    found = jobs.of(tree.follow_links(after, before.folder), state.runners)
    return [job for job in scheduling.unagreed(found, state) if job.terms != old.get(job.name)]


def refresh(before: Installed, after: Tree, session: Session) -> list[str]:
    """Follow the folder's change to `after`. Returns what the user should know."""
    state, name = record.read(), before.name
    accepted = _accepted(name, widened(before, after, state), session)
    if session.dry_run or not state.runners:
        return []
    found = jobs.of(tree.follow_links(after, before.folder), state.runners)
    agreed = {job.name: state.agreed[job.name] for job in found if job.name in state.agreed}
    state = state._replace(agreed=agreed | {job.name: job.terms for job in accepted})
    edited = scheduling.settle(state, found)

    stuck = {job.name: job.obstacle for job in jobs.of(before.files, state.runners)}
    notes = _waiting(found, state)
    for job in found:
        key = crontab.key(name, job.name)
        if job.obstacle and job.obstacle != stuck.get(job.name):
            notes.append(f"the routine `{job.name}` is off: {job.obstacle}")
        if key in edited and state.written.get(key) != crontab.line(name, job.name, job.schedule):
            notes.append(f"you edited the cron line of `{job.name}`, so it was not moved")
    return notes


def catch_up(session: Session) -> list[str]:
    """Follow the profile in use as it now is, with no knowledge of what it was."""
    state = record.read()
    live = installed.inspect(state.profile, lockfile.read())
    if live.tree is None:
        return [] if live.entry else abandon(session)
    if not state.runners:
        return []
    found = jobs.of(live.files, state.runners)
    scheduling.settle(state, found)
    return _waiting(found, state)


def abandon(session: Session) -> list[str]:
    """Unschedule a profile that was uninstalled. Whatever cron says, it is no longer in use."""
    state = record.read().idle()
    if not session.dry_run:
        try:
            scheduling.settle(state, [])
        except PtError as error:
            record.save(record.read().idle())
            return [f"its cron lines remain, and run nothing: {error.message}; run `pt off`"]
    if names := ", ".join(crontab.routines(state.written)):
        session.ui.note(f"{'Would unschedule' if session.dry_run else 'Unscheduled'} {names}")
    return []


def _accepted(name: str, asking: Sequence[Job], session: Session) -> Sequence[Job]:
    """Ask, and show the routines even where no question does."""
    try:
        scheduling.ask(name, asking, session)
    except (Declined, Unanswered, KeyboardInterrupt):
        return []
    if asking and (session.yes or session.dry_run):
        session.ui.note(f"`{name}` {'would' if session.dry_run else 'will'} run unattended:")
        for line in (line for job in asking for line in job.describe()):
            session.ui.note(f"  {line}")
    return asking


def _waiting(found: Sequence[Job], state: Record) -> list[str]:
    use = f"run `pt use {state.profile}`"
    return [
        f"the routine `{job.name}` is off until you accept what it runs; {use}"
        for job in scheduling.unagreed(found, state)
    ]
