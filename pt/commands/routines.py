"""use and off."""

import click

import pt
from pt import console, paths
from pt.commands import flags


@flags.command(*flags.CHANGING, "yes")
@click.argument("name", shell_complete=flags.profile_names)
@click.option("--force", is_flag=True, help="Replace another profile that is in use.")
@click.option("--no-routines", is_flag=True, help="Schedule nothing.")
def use(name: str, force: bool, no_routines: bool) -> None:
    """Make a profile the one that a bare `pt run` starts, and schedule its routines.

    You are shown each routine's commands and tools, and asked, before your crontab is changed.
    """
    result = pt.use(name, force=force, routines=not no_routines, **flags.options())
    flags.done("Using", "use", f"{result.name}; a bare `pt run` starts it")
    if flags.given("json"):
        console.out_json(result.to_json())
    for job, reason, log, edited in () if flags.given("json") else result.routines:
        if reason:
            console.say(f"{job.name}: {reason}", "Left off", "yellow")
        elif not flags.given("quiet"):
            title, *details = job.describe()
            flags.done(
                "Scheduled", "schedule", f"{job.name}  as you edited it" if edited else title
            )
            for line in [*details * (not result.asked), f"  log     {paths.pretty(log)}"]:
                console.say(line)
    for note in result.notes:
        console.warn(note)


@flags.command(*flags.CHANGING)
def off() -> None:
    """Unschedule every routine, deleting nothing: `pt use` brings it all back."""
    name, routines = result = pt.off(**flags.options())
    if flags.given("json"):
        console.out_json(result._asdict())
    if routines:
        flags.done("Unscheduled", "unschedule", ", ".join(routines))
    if name:
        flags.done("Turned off", "turn off", f"{name}; `pt use {name}` brings it back")
    elif not (routines or flags.given("json") or flags.given("quiet")):
        console.say("No profile is in use")
