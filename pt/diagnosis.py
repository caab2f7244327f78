"""`pt doctor`: what is missing, each with the command that mends it."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from typing import Literal, NamedTuple

from pt import build, config, engines, git, layout, paths, programs, transaction, tree
from pt.errors import PtError
from pt.findings import Report
from pt.installed import Installed
from pt.plankjson import as_list, as_object, as_text
from pt.session import Session
from pt.vectors import store

_OLDEST_GIT, _OLDEST_PLANK = (2, 29), (6, 0)


class Trouble(NamedTuple):
    severity: Literal["error", "warning"]
    subject: str
    message: str
    mend: str


def of_git(session: Session) -> Iterator[Trouble]:
    try:
        said = git.run(["--version"], session).decode(errors="replace").strip()
    except PtError as error:
        yield Trouble("error", "git", error.message, "install git with your package manager")
        return
    if _version(said) < _OLDEST_GIT:
        yield Trouble("error", "git", f"{said} is too old: pt needs 2.29", "upgrade git")


def of_plank() -> Iterator[Trouble]:
    """With a model saved for the built-in runner, pt can do without plank."""
    program, mend = programs.plank(), programs.INSTALL_PLANK
    dock = "" if os.environ.get("PT_PLANK") else next(iter(programs.on_path("plank")), "")
    severity: Literal["error", "warning"] = "warning" if config.texts("chat") else "error"
    if not program:
        what = (
            f"{dock} is the Linux dock of that name, not the agent"
            if dock
            else "it is not installed"
        )
        other = "; or save a model for the built-in runner with `pt config --set`" * (
            severity == "error"
        )
        yield Trouble(severity, "plank", what, mend + other)
        return
    try:
        answer = subprocess.run(
            [program, "--version"], capture_output=True, timeout=10, stdin=subprocess.DEVNULL
        )
        said = answer.stdout.decode(errors="replace").strip()
    except (OSError, subprocess.TimeoutExpired) as error:
        yield Trouble("error", "plank", f"{program} does not start: {error}", mend)
        return
    if not re.match(r"plank (v\d|[1-9])", said):
        yield Trouble(
            "error",
            "plank",
            f"{program} is not the agent; it may be the Linux dock of that name",
            mend,
        )
    elif _version(said) < _OLDEST_PLANK:
        yield Trouble("error", "plank", f"{said} is too old: profiles need 6.0.0", mend)


def of_home() -> Iterator[Trouble]:
    for path in transaction.leftovers():
        yield Trouble(
            "warning",
            "pt",
            f"an interrupted command left {paths.pretty(path)}",
            "run `pt cache clean`",
        )
    try:
        store.names()
    except PtError as error:
        yield Trouble("error", "vectors", error.message, error.hint)


def of_profile(live: Installed) -> Iterator[Trouble]:
    name = live.name
    if live.tree is None:
        yield Trouble(
            "error",
            name,
            "it is locked, but its folder is gone",
            f"run `pt sync`, or `pt uninstall {name}`",
        )
        return
    if live.state == "stale":
        yield Trouble(
            "error", name, "its folder is not the build that the lock names", "run `pt sync`"
        )
    elif live.state == "unmanaged" and (live.entry or live.source):
        yield Trouble(
            "warning",
            name,
            "pt did not install this folder",
            f"run `pt update {name}` to take it over",
        )
    files = tree.follow_links(live.tree, live.folder)
    report = Report()
    build.check(files, report)
    for finding in report.at_level("error", "repaired"):
        yield Trouble("error", name, str(finding), f"run `pt edit {name}`: {finding.mend}")
    for finding in report.at_level("warning"):
        if finding.rule.id == "mcp-variable":
            yield Trouble("warning", name, finding.message, f"run `pt edit {name}`: {finding.mend}")
    if hidden := engines.hidden(name):
        yield Trouble("error", name, hidden.message, hidden.hint)
    yield from _of_servers(name, files)
    yield from _of_engine(name, files)


def _of_servers(name: str, files: tree.Tree) -> Iterator[Trouble]:
    for server, fields in layout.servers(files).items():
        command = as_text(fields.get("command"))
        path = as_text(as_object(fields.get("env")).get("PATH")) or None
        if not fields.get("url") and not shutil.which(command, path=path):
            message = f"the server `{server}` runs `{command}`, which is not on PATH"
            package = {"npx": "Node.js", "node": "Node.js", "uvx": "uv"}.get(
                command, f"`{command}`"
            )
            yield Trouble("error", name, message, f"install {package}")
    for variable in map(as_object, as_list(layout.manifest(files).get("requiresEnv"))):
        key = as_text(variable.get("name"))
        if key and not os.environ.get(key):
            purpose = (
                f" ({as_text(variable.get('description'))})" if variable.get("description") else ""
            )
            needed = variable.get("required") is not False
            yield Trouble(
                "error" if needed else "warning",
                name,
                f"{key} is not set{purpose}",
                f"run `export {key}=...`",
            )


def _of_engine(name: str, files: tree.Tree) -> Iterator[Trouble]:
    block = layout.profile_block(layout.manifest(files))
    engine = as_text(block.get("recommendedModel"))
    if engine and not engines.is_available(engine):
        known = bool(engines.role_files(engine))
        message = f"its recommended engine `{engine}` is not {'downloaded' if known else 'known'}"
        mend = (
            f"run `plank --model {engine}` once"
            if known
            else "add it to ~/.plank/engines.local.json"
        )
        yield Trouble("warning", name, message, mend)
    try:
        missing = engines.missing_direction(name, block)
    except PtError:
        return  # `of_home` reports a store that cannot be read.
    if missing:
        yield Trouble(
            "error" if engines.will_steer(block, {}) else "warning",
            name,
            missing.message,
            missing.hint,
        )


def _version(text: str) -> tuple[int, ...]:
    found = re.search(r"\d+(\.\d+)+", text)
    return tuple(map(int, found[0].split("."))) if found else ()
