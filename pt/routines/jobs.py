"""A profile's routines as pt would run them, or the reason that it cannot."""

import re
from typing import Any, NamedTuple

from pt import layout, permissions, tree
from pt.build import routines
from pt.build.routines import Routine
from pt.routines import crontab, tools
from pt.routines.record import Terms
from pt.tree import File, Tree


class Job(NamedTuple):
    """With an `obstacle` the routine stays off, and the other fields may be empty."""

    name: str
    path: str
    obstacle: str = ""
    routine: Routine | None = None
    schedule: str = ""
    terms: Terms = Terms()
    flags: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()

    def describe(self) -> list[str]:
        """What the user reads before agreeing, with every command in full."""
        runner = "plank" if self.terms.runner == "plank" else "pt's built-in runner"
        agent = [("tools", f"{' '.join(self.terms.tools) or 'none'}, in {runner}")]
        rows = [
            *(self.routine.commands if self.routine else ()),
            *(agent if self.terms.runner else ()),
            *(("file", line.partition(" ")[2]) for line in self.terms.code),
            *(("note", remark) for remark in self.remarks),
        ]
        return [f"{self.name}  {self.schedule}", *(f"  {label:6}  {text}" for label, text in rows)]

    def to_json(self) -> dict[str, Any]:
        commands = self.routine.commands if self.routine else []
        return {
            "name": self.name,
            "schedule": self.schedule,
            "commands": [{"stage": stage, "command": command} for stage, command in commands],
            "runner": self.terms.runner,
            "tools": list(self.terms.tools),
            "notes": list(self.remarks),
        }


def of(folder: Tree, runners: tuple[str, ...]) -> list[Job]:
    """Each routine in a folder, named after its file."""
    found: list[Job] = []
    taken: set[str] = set()
    for path in routines.paths_in(folder):
        stem = path.removeprefix(f"{layout.ROUTINES}/").removesuffix(".json")
        name = re.sub(r"[^\w.-]+", "-", stem).strip("-.")[:60] or "routine"
        try:
            if name in taken:
                name = stem + ".json"
                raise ValueError("its name is too like another routine's; rename its file")
            found.append(_job(name, path, folder, runners))
        except ValueError as error:
            found.append(Job(name, path, str(error)))
        taken.add(name)
    return found


def _job(name: str, path: str, folder: Tree, runners: tuple[str, ...]) -> Job:
    routine = routines.parse(folder[path].data)
    _check(routine)
    job = Job(name, path, "", routine, crontab.schedule(routine.schedule))
    commands = tuple(f"{stage} {command}" for stage, command in routine.commands)
    code = tuple(f"{tree.digest({p: folder[p]})} {p}" for p in _code("\n".join(commands), folder))
    remarks = ["its output goes to the log, and to no channel"] if routine.deliver_to else []
    if routine.kind == "shell":
        return job._replace(terms=Terms(commands, code), remarks=tuple(remarks))
    runner, usable, flags = tools.choose(routine, folder, runners)
    if lacking := tools.lacking(routine, usable):
        remarks.append(f"it asks for {', '.join(lacking)}, which it will not have")
    if runner == "plank" and layout.hooks(folder):
        remarks.append("the profile's hooks run too")
    terms = Terms(commands, code, usable, runner)
    return job._replace(terms=terms, flags=flags, remarks=tuple(remarks))


def _code(commands: str, folder: Tree) -> list[str]:
    """The profile's files that commands can run: new code in one of them is a new command.

    Once a command reaches into the folder, that is any script, through `cd` or another script.
    """
    reaches = "CLAUDE_PLUGIN_ROOT" in commands or ".plank/profiles" in commands
    words = permissions.words_in(commands)

    def can_run(path: str, file: File) -> bool:
        is_named = path.rpartition("/")[2] in words
        return f"/{path}" in commands or (
            reaches and (is_named or permissions.is_script(path, file))
        )

    return sorted(path for path, file in folder.items() if can_run(path, file))


def _check(routine: Routine) -> None:
    needs = {"super_agent": "prompt", "shell": "command"}.get(routine.kind)
    if not needs:
        raise ValueError(f"pt cannot run the kind `{routine.kind[:80]}`")
    if not routine.enabled_by_default:
        raise ValueError("its file has `enabled_by_default` as false")
    if not getattr(routine.spec, needs).strip():
        raise ValueError(f"it has no `spec.{needs}`")
    starts = (text.lstrip(" \"'") for _, text in routine.commands)
    if any(start.startswith(routine.output_placeholder) for start in starts):
        raise ValueError("it would run the output of its pre-commands as a command")
