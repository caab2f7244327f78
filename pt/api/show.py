"""Looking closely at one profile: what it is, and how it differs."""

import difflib
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple, Unpack

from index_schema.manifest import Profile
from pt import history, installed, layout, lockfile, permissions, tree
from pt.api import begin
from pt.api.routines import Scheduled, standing
from pt.errors import NotFound, PtError
from pt.installed import Installed, State
from pt.lockfile import Entry
from pt.permissions import Grant
from pt.plan import placing
from pt.plankjson import as_list, as_object, as_text
from pt.recovery import settled_lock
from pt.routines import record
from pt.session import Options, Session
from pt.tree import File, Tree


class Field(NamedTuple):
    """A setting or a key of the `profile` block, and who gave it its value."""

    key: str
    value: Any
    origin: Literal["manifest", "default", "user"]


class Kept(NamedTuple):
    """A generation that `rollback` can restore."""

    number: int
    version: str
    edited: bool
    folder: Path


class Details(NamedTuple):
    name: str
    version: str
    description: str
    source: str
    state: State
    folder: Path
    entry: Entry | None
    permissions: list[Grant]
    variables: list[str]
    prompt: str
    tokens: int
    fields: list[Field]
    generations: list[Kept]
    in_use: bool
    routines: list[Scheduled]

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {
            "folder": str(self.folder),
            "entry": self.entry and lockfile.to_table(self.entry),
            "permissions": [grant.to_json() for grant in self.permissions],
            "fields": [field._asdict() for field in self.fields],
            "routines": [routine.to_json() for routine in self.routines],
            "generations": [
                kept._asdict() | {"folder": str(kept.folder)} for kept in self.generations
            ],
        }


class Difference(NamedTuple):
    """One file that differs, as a unified diff."""

    path: str
    status: Literal["added", "deleted", "changed"]
    lines: list[str]


def show(name: str) -> Details:
    """All about one profile. One that was uninstalled still shows its generations."""
    lock = settled_lock()
    past = (
        None
        if installed.match(name, installed.names(lock))
        else installed.match(name, history.names())
    )
    live = installed.inspect(past or installed.find(name, lock), lock)
    files = tree.follow_links(live.tree or {}, live.folder)
    manifest, prompt = layout.manifest(files), layout.prompt(files)
    state = record.read()
    return Details(
        live.name,
        live.version,
        as_text(manifest.get("description")),
        live.source,
        live.state,
        live.folder,
        live.entry if live.state != "unmanaged" else None,
        permissions.granted(files, str(live.folder)),
        [as_text(as_object(each).get("name")) for each in as_list(manifest.get("requiresEnv"))],
        prompt,
        layout.tokens(prompt),
        _fields(live, layout.profile_block(manifest)),
        [_kept(generation) for generation in history.generations(live.name)],
        state.profile == live.name,
        _routines(live.name, files, state),
    )


def diff(name: str, *, upstream: bool = False, **options: Unpack[Options]) -> list[Difference]:
    """The user's edits to a profile or, with `upstream`, what an update would bring."""
    lock = settled_lock()
    live = installed.inspect(installed.find(name, lock), lock)
    if live.tree is None:
        raise NotFound(f"the folder of `{live.name}` is gone", "`pt sync` brings it back")
    with begin(options) as session:
        base, mine, theirs = _sides(live, live.tree, upstream, session)
    old, new = base, theirs if upstream else mine
    return [_difference(path, old.get(path), new.get(path)) for path in tree.changed(old, new)]


def _sides(live: Installed, mine: Tree, fetch: bool, session: Session) -> tuple[Tree, Tree, Tree]:
    """The build that the folder began as, the folder, and the source's latest build."""
    from pt.api.update import upstream
    from pt.plan.adoption import find_base

    base = placing.base_of(live)
    if base is not None and not fetch:
        return base, mine, base
    if not live.source and not live.receipt:
        raise PtError(
            f"`{live.name}` has no source to compare with", "install it with `pt install`"
        )
    latest = upstream(live, session)
    if base is not None:
        return base, mine, latest.tree
    origin = find_base(live, latest, session)
    mine = placing.as_pt_would_build(mine, origin or latest)
    return origin.tree if origin else mine if fetch else latest.tree, mine, latest.tree


def _difference(path: str, old: File | None, new: File | None) -> Difference:
    status: Literal["added", "deleted", "changed"] = (
        "changed" if old and new else "added" if new else "deleted"
    )
    lines = [
        f"--- {f'a/{path}' if old else '/dev/null'}",
        f"+++ {f'b/{path}' if new else '/dev/null'}",
    ]
    before, after = (file.data if file else b"" for file in (old, new))
    if old and new and old.kind != new.kind:
        kinds = {"f": "a file", "x": "an executable file", "l": "a link"}
        lines.append(f"was {kinds[old.kind]}, is {kinds[new.kind]}")
    if b"\0" in before + after or max(len(before), len(after)) > 1 << 22:
        return Difference(path, status, [*lines, "binary or large files differ"])
    sides = (
        data.decode(errors="replace").replace("\r\n", "\n").removesuffix("\n")
        for data in (before, after)
    )
    left, right = (text.split("\n") if text else [] for text in sides)
    hunks = list(difflib.unified_diff(left, right, lineterm=""))[2:]
    return Difference(
        path, status, lines + (hunks or ["only line endings differ"] * (before != after))
    )


def _fields(live: Installed, block: dict[str, Any]) -> list[Field]:
    base = placing.base_of(live)
    built = block if base is None else layout.profile_block(layout.manifest(base))
    choices = live.entry.choices if live.entry else lockfile.Choices()
    fields = []
    for key, model_field in (
        zip(Profile.keys(), Profile.model_fields.values(), strict=True) if block else ()
    ):
        default = (
            None
            if model_field.is_required()
            else model_field.get_default(call_default_factory=True)
        )
        chosen = key == "tools" and (choices.allow or choices.deny)
        if chosen or block.get(key) != built.get(key):
            fields.append(Field(key, block.get(key, default), "user"))
        else:
            fields.append(
                Field(key, block.get(key, default), "manifest" if key in block else "default")
            )
    return fields + _settings(live.name, choices)


def _settings(name: str, choices: lockfile.Choices) -> list[Field]:
    """With no package at hand, only the values that the user stored."""
    from pt.api.configuring import settings

    with suppress(PtError):
        found = settings(name, offline=True)
        return [
            Field(each.key, found.value(each), "user" if each.key in found.values else "default")
            for each in found.settings
        ]
    return [Field(key, value, "user") for key, value in choices.settings.items()]


def _routines(name: str, files: Tree, state: record.Record) -> list[Scheduled]:
    if not tree.under(files, layout.ROUTINES):
        return []
    from pt.routines import jobs, scheduling

    runners = (state.profile == name and state.runners) or scheduling.runners()
    return standing(name, jobs.of(files, runners), state)


def _kept(generation: history.Generation) -> Kept:
    entry = generation.entry()
    version = (
        entry.pin.version
        if entry
        else as_text(layout.manifest_in(generation.folder).get("version"))
    )
    return Kept(generation.number, version, generation.holds_edits(), generation.folder)
