"""A team's `pt.toml` and `pt.lock`, and installing exactly what a lock names."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Unpack

from pt import config, files, installed, lockfile, paths, resolve
from pt import spec as specs
from pt.api import begin
from pt.api.install import PLANNING_MODULES, check_free
from pt.errors import NotFound, PtError, UsageError, did_you_mean
from pt.installed import Installed
from pt.lockfile import Entry, Lock, Pin
from pt.plan.applying import execute
from pt.plan.model import Change, Failure, Plan
from pt.resolve import Resolved, catalog
from pt.resolve.package import each_member
from pt.session import Options, Session
from pt.spec import Spec
from pt.vectors import store as vector_store

TEAM_LOCK = Path("pt.lock")


class Relocked(NamedTuple):
    """A profile whose pins changed. A version is None where it was not, or is no longer, locked."""

    name: str
    before: str | None
    after: str | None


def lock(
    *, check: bool = False, upgrade: bool = False, **options: Unpack[Options]
) -> list[Relocked]:
    """Write `./pt.lock` for `./pt.toml`, keeping the pins that still fit unless `upgrade` is set.

    With `check`, nothing is fetched or written, and a lock that is out of date is an error.
    """
    with begin(options) as session:
        wanted, old = _wanted(session), _read(TEAM_LOCK)
        if check:
            _check(wanted, old, session)
            return []

        def pin_down(name: str) -> Entry:
            entry = old.profiles.get(name)
            if entry and not upgrade and _fits(entry, wanted[name], session):
                return entry
            return _locked(name, wanted[name], entry, upgrade, session)

        entries = dict(
            zip(wanted, session.gather_all("Locking", pin_down, list(wanted)), strict=True)
        )
        content = lockfile.dumps(_moved(Lock(entries, {}), _relative))
        if not session.dry_run and not (TEAM_LOCK.exists() and TEAM_LOCK.read_bytes() == content):
            files.replace(TEAM_LOCK, content)
    sides = {
        name: (old.profiles.get(name), entries.get(name))
        for name in sorted({*old.profiles, *entries})
    }
    return [
        Relocked(name, was.pin.version if was else None, now.pin.version if now else None)
        for name, (was, now) in sides.items()
        if was != now
    ]


def sync(path: Path | str | None = None, **options: Unpack[Options]) -> Plan:
    """Install exactly what a lock names, in one transaction, leaving other profiles alone.

    The default is `./pt.lock` if there is one, else the user's own lock.
    """
    with begin(options) as session:
        source = _lock_to_sync(path, session)
        return execute(lambda own: _decide(source, own, session), session)


def save_wanted(changes: Sequence[Change], session: Session) -> None:
    """List installed profiles in `./pt.toml`, with the marketplaces that they come from."""
    profiles: dict[str, Any] = {}
    for change in (change for change in changes if change.live and change.built):
        assert change.built
        pin = change.built.entry.pin
        text = _relative(pin._replace(range="").asked)
        profiles[change.name] = {"source": text, "version": pin.range} if pin.range else text
        market = resolve.spec_of(pin).location if resolve.spec_of(pin).kind == "marketplace" else ""
        if market not in ("", catalog.BUNDLED_NAME):
            config.edit("marketplaces", {market: _relative(pin.marketplace)}, config.TEAM_FILE)
    if profiles:
        config.edit("profiles", profiles, config.TEAM_FILE)
        session.ui.note(f"Saved to {config.TEAM_FILE}; `pt lock` pins it for the team")


def _wanted(session: Session) -> dict[str, Spec]:
    """The profiles of `./pt.toml`. Its marketplaces become the session's."""
    if not config.TEAM_FILE.is_file():
        raise NotFound(
            "there is no pt.toml in this folder", "start one with `pt install --save SOURCE`"
        )
    document = config.read(config.TEAM_FILE)
    known = ("profiles", "marketplaces", "require-signature", "validate")
    if unknown := sorted(document.keys() - set(known)):
        raise PtError(
            f"pt.toml has the unknown key `{unknown[0]}`",
            did_you_mean(unknown[0], known, "remove it"),
        )
    listed = document.get("profiles", {})
    if not isinstance(listed, dict):
        raise PtError(
            "`profiles` in pt.toml must be a table",
            'write `[profiles]`, then `hal = "owner/repo:HAL"`',
        )
    taken: dict[str, str] = {}
    try:
        for name, source in config.texts("marketplaces", config.TEAM_FILE).items():
            session.marketplaces[name] = str(specs.parse(source))
        for name in listed:
            check_free(name, taken)
        return {name: _spec(name, listed[name]) for name in sorted(listed)}
    except UsageError as error:
        raise PtError(f"pt.toml: {error.message}", error.hint) from None


def _spec(name: str, written: Any) -> Spec:
    table = {"source": written} if isinstance(written, str) else written
    keys = {"source", "version", "ref"}
    sound = isinstance(table, dict) and "source" in table and table.keys() <= keys
    if not sound or not all(isinstance(value, str) for value in table.values()):
        hint = 'write `"SOURCE"`, or `{ source = "SOURCE", version = ">=1,<2" }`'
        raise UsageError(
            f"`{name}` is neither a source nor a table of `source`, `version` and `ref`", hint
        )
    spec = specs.parse(table["source"])
    version = "".join(table.get("version", "").split())
    if version and spec.range:
        raise UsageError(f"`{name}` has two version ranges", "keep one of them")
    spec = spec._replace(range=spec.range or ("==" * version[:1].isdigit() + version))
    return specs.with_ref(spec, table.get("ref", "").strip())


def _fits(entry: Entry, spec: Spec, session: Session) -> bool:
    """Whether an entry still answers what `pt.toml` asks. A folder must also be unchanged."""
    pin = entry.pin
    bare = spec.kind == "marketplace" and not spec.location
    source = pin.source.partition("@")[0] if bare else pin.source
    if (source, pin.ref, pin.range) != (spec.text, spec.ref, spec.range):
        return False
    for each in (pin, *entry.dependencies):
        if session.marketplaces.get(each.source.partition("@")[2]) not in (None, each.marketplace):
            return False
    return resolve.folders_unchanged(entry, session)


def _check(wanted: dict[str, Spec], old: Lock, session: Session) -> None:
    faults = [f"`{name}` is not locked" for name in wanted if name not in old.profiles]
    faults += [f"`{name}` is no longer wanted" for name in old.profiles if name not in wanted]
    stale = [n for n, e in old.profiles.items() if n in wanted and not _fits(e, wanted[n], session)]
    faults += [f"`{name}` has changed" for name in stale]
    if faults or not TEAM_LOCK.exists():
        raise PtError("pt.lock is out of date with pt.toml", "run `pt lock`", faults)


def _locked(name: str, spec: Spec, old: Entry | None, upgrade: bool, session: Session) -> Entry:
    from pt.plan import building, placing

    resolved = resolve.resolve(spec, session, keep=old.dependencies if old and not upgrade else ())
    members = each_member(resolved.package)
    named = members if len(members) == 1 else [each for each in members if each.pin.name == name]
    if not named:
        raise NotFound(
            f"{spec} lists no `{name}`", did_you_mean(name, [m.pin.name for m in members])
        )
    entry = building.build_profile(name, resolved._replace(package=named[0]), None).entry
    same = old if old and placing.same_source(old.pin, entry.pin) else None
    building.check_signers(entry, same, session)
    return entry


def _lock_to_sync(path: Path | str | None, session: Session) -> Path:
    if path is not None:
        found = Path(path) / TEAM_LOCK if Path(path).is_dir() else Path(path)
        if not found.is_file():
            raise NotFound(f"{paths.pretty(found)} does not exist", "check the path")
        return found
    if config.TEAM_FILE.exists() and "profiles" in config.read(config.TEAM_FILE):
        _check(_wanted(session), _read(TEAM_LOCK), session)
    if not TEAM_LOCK.exists() and not paths.lockfile().exists():
        raise NotFound("there is no lock to sync", "name one, as in `pt sync path/to/pt.lock`")
    return TEAM_LOCK if TEAM_LOCK.exists() else paths.lockfile()


def _decide(path: Path, own: Lock, session: Session) -> Plan:
    written = lockfile.read(path)
    wanted = _read(path, written)
    taken = {each.casefold(): each for each in (*installed.folder_names(), *own.profiles)}
    for name in wanted.profiles:
        check_free(name, taken)
    lacking = {
        k: e for k, e in wanted.vector_files.items() if not _is_stored(e, own.vector_files.get(k))
    }
    entries = wanted.profiles | lacking
    fetched = session.gather(
        "Fetching", lambda e: resolve.restore(e, session), list(entries.values()), PLANNING_MODULES
    )
    from pt.plan import placing

    changes, failures = [], []
    for (name, entry), resolved in zip(entries.items(), fetched, strict=True):
        if isinstance(resolved, PtError):
            if not (absent := _absent_folder(written.profiles.get(name) or entry)):
                raise resolved
            hint = "copy it here and sync again, or install it from where it is now"
            failures.append(
                Failure(
                    name, PtError(f"`{name}` needs {absent}, which is not on this machine", hint)
                )
            )
        elif name in wanted.profiles:
            changes.append(_synced(installed.inspect(name, own), entry, resolved, session))
        else:
            changes.append(placing.vectors_file(resolved.package, own, session, entry))
    return Plan(tuple(changes), tuple(failures))


def _synced(live: Installed, entry: Entry, resolved: Resolved, session: Session) -> Change:
    from pt.plan import building, placing

    earlier = live.entry if live.entry and placing.same_source(live.entry.pin, entry.pin) else None
    if earlier and entry.choices == lockfile.Choices():
        entry = entry._replace(choices=earlier.choices)
    if earlier:
        entry = entry._replace(pinned=entry.pinned or earlier.pinned)
    built = building.build_profile(live.name, resolved, entry)
    building.check_signers(built.entry, earlier, session)
    before = live.built_from
    if before and placing.same_source(before.pin, entry.pin) and live.tree is not None:
        return placing.upgrade(live, built, "update", session)
    return placing.install(live, built, session)


def _is_stored(entry: Entry, own: Entry | None) -> bool:
    """Whether a vectors file has nothing to add. No copy of one is kept, so this saves a fetch."""
    return entry == own and {pin[:2] for pin in entry.vectors} <= vector_store.names()


def _absent_folder(entry: Entry) -> str:
    """A path of another machine. A team's paths are relative, so none of them counts."""
    places = (pin.url for pin in (entry.pin, *entry.dependencies))
    return next(
        (place for place in places if place.startswith("/") and not os.path.exists(place)), ""
    )


def _read(path: Path, written: Lock | None = None) -> Lock:
    """A lock whose relative paths are made absolute."""

    def absolute(text: str) -> str:
        return (
            _with_path(text, lambda place: os.path.realpath(path.parent / place))
            if text.startswith(".")
            else text
        )

    return _moved(written or lockfile.read(path), absolute)


def _relative(text: str) -> str:
    def relative(place: str) -> str:
        way = os.path.relpath(place)
        return way if way.split("/")[0] in (".", "..") else f"./{way}"

    return _with_path(text, relative) if text.startswith("/") else text


def _with_path(text: str, change: Callable[[str], str]) -> str:
    place, colon, rest = text.partition(":")
    return change(place) + colon + rest


def _moved(lock: Lock, move: Callable[[str], str]) -> Lock:
    def moved(pin: Pin) -> Pin:
        return pin._replace(
            source=move(pin.source), url=move(pin.url), marketplace=move(pin.marketplace)
        )

    return lock._replace(
        profiles={
            name: entry._replace(
                pin=moved(entry.pin), dependencies=tuple(map(moved, entry.dependencies))
            )
            for name, entry in lock.profiles.items()
        }
    )
