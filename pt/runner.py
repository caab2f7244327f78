"""`pt run`: read the lock, check that the launch can work, and become the agent.

It imports nothing slow, and reaches the API only to recover, install or rebuild.
"""

import os
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple, NoReturn

from pt import engines, installed, layout, paths, programs
from pt.api.listing import settled_lock
from pt.errors import NotFound, PtError

if TYPE_CHECKING:
    from pt.plan.model import Plan
    from pt.session import Options

_CHAT_FLAGS = {"--provider", "--tools-deny", "--tools-allow"}


class Launch(NamedTuple):
    """`runner` is `plank` or `chat`. `notes` are for the user to read first."""

    name: str
    runner: str
    command: list[str]
    notes: list[str]


def _no_options() -> "Options":
    return {}


def prepare_launch(
    target: str,
    args: Sequence[str] = (),
    *,
    runner: str = "",
    options: Callable[[], "Options"] = _no_options,
    report: Callable[["Plan"], object] = lambda plan: None,
    dry_run: bool = False,
) -> Launch:
    """The command that runs a profile, given by its name or its source.

    `options` are for an install or a rebuild, should one be needed, and `report` gets its plan.
    """
    lock, planned = settled_lock(), False
    if target[:1] in ".~" or not set("/:@").isdisjoint(target) or os.path.isfile(target):
        name = installed.match(target, installed.names(lock)) or ""
        if not name:
            from pt.api.launching import from_source

            name, plan = from_source(target, **options())
            report(plan)
            lock, planned = settled_lock(), plan.dry_run
    else:
        name = installed.find(target, lock)

    folder, entry, notes = paths.profiles() / name, lock.profiles.get(name), []
    if not folder.is_dir() and not planned:
        raise NotFound(f"the folder of `{name}` is gone", "`pt sync` brings it back")
    receipt = installed.read_receipt(folder)
    if entry and entry.editable and receipt:
        from pt.api.launching import refresh_link

        report(refresh_link(name, **options()))
    elif entry and receipt and installed.is_stale(name, entry, receipt):
        notes.append(f"`{name}` is not the build that the lock names; `pt sync` makes it so")
    block = layout.profile_block(layout.manifest_in(folder))
    if not block and not planned:
        raise PtError(f"the manifest of `{name}` is broken", f"`pt doctor {name}` says how")

    flags = engines.peek(args)
    plank = programs.plank()
    if not runner:
        lacks_plank = (
            not plank and not os.environ.get("PT_PLANK") and (not dry_run or _has_saved_model())
        )
        runner = "chat" if _CHAT_FLAGS & flags.keys() or lacks_plank else "plank"
    if runner == "chat":
        notes.append(_chat_note(bool(plank), dry_run))
        return Launch(
            name, runner, [sys.executable, "-P", "-m", "pt.chat", "--profile", name, *args], notes
        )

    if not plank and not dry_run:
        wanted = os.environ.get("PT_PLANK")
        raise NotFound(
            f"PT_PLANK names `{wanted}`, which is no program"
            if wanted
            else "plank is not installed",
            programs.INSTALL_PLANK,
        )
    trouble = engines.hidden(name)
    if not trouble and engines.will_steer(block, flags):
        trouble = engines.missing_direction(name, block)
    if trouble:
        raise trouble
    return Launch(
        name, runner, [os.environ.get("PT_PLANK") or "plank", "--profile", name, *args], notes
    )


def start(launch: Launch) -> NoReturn:
    programs.become(
        launch.command[0] if launch.runner == "chat" else programs.plank(), launch.command
    )


def _has_saved_model() -> bool:
    from pt import config

    return bool(config.texts("chat"))


def _chat_note(has_plank: bool, dry_run: bool) -> str:
    from importlib.util import find_spec

    if not dry_run and not find_spec("pydantic_ai"):
        lacks = "" if has_plank else "plank is not installed, and "
        hint = "reinstall pt with its `chat` extra" + (
            "" if has_plank else f"; or for plank, {programs.INSTALL_PLANK}"
        )
        raise PtError(f"{lacks}pt's built-in runner lacks its libraries", hint)
    return "Using pt's built-in runner" + (
        ", not plank" if has_plank else ": plank is not installed"
    )
