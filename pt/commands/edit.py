"""edit."""

from collections.abc import Sequence
from pathlib import Path

import click

import pt
from pt import console
from pt.commands import flags
from pt.errors import PtError


@flags.command(*flags.CHANGING)
@click.argument("name", shell_complete=flags.profile_names)
def edit(name: str) -> None:
    """Edit a profile's manifest, prompt, settings and servers in $EDITOR.

    You edit copies. All are checked before any is written, and a mistake reopens them.
    """
    changed = pt.edit(name, _open, **flags.options())
    if flags.given("json"):
        console.out_json({"changed": changed})
    elif changed:
        flags.done("Saved", "save", ", ".join(changed))
    elif not flags.given("quiet"):
        console.say("Nothing was changed")


def _open(files: Sequence[Path], mistakes: Sequence[str]) -> None:
    for mistake in mistakes:
        console.say(mistake, "error:", "red")
    if mistakes:
        click.pause(
            "Press any key to mend it; leave the editor with no change to give up", err=True
        )
    try:
        click.edit(filename=[str(file) for file in files])
    except click.ClickException as error:
        raise PtError(f"the editor failed: {error.message}", "name another in EDITOR") from None
