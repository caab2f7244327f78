"""Deciding how a build replaces what is there: the user's edits, and new permissions."""

from pt import build, history, installed, layout, permissions, store, tree
from pt import spec as specs
from pt.errors import Declined
from pt.findings import Report
from pt.installed import Installed
from pt.lockfile import Entry, Lock, Pin
from pt.merge import Merged, merge, same_json
from pt.plan import building
from pt.plan.model import Action, Built, Change
from pt.resolve.package import Package
from pt.session import Session
from pt.tree import Tree


def install(live: Installed, built: Built, session: Session) -> Change:
    """Install a build under a name that may be free, taken by its earlier self, or by another."""
    if live.tree is None:
        return put(live, built, built.tree, "install", session)
    before = live.built_from
    differs = bool(tree.changed(as_pt_would_build(live.tree, built), built.tree))
    if before and same_source(before.pin, built.entry.pin):
        if session.conflicts == "overwrite":
            return put(live, built, built.tree, "update", session)
        if session.conflicts == "skip" and not before.builds_like(built.entry):
            return skip(live, "it differs from the source, and was left as it is")
        return upgrade(live, built, "update", session)
    if not before and not differs:
        return put(live, built, built.tree, "adopt", session)

    sources = [f"installed  {live.source or 'by hand'}", f"new        {built.entry.pin.asked}"]
    conflict = f"`{live.name}` is already installed from another source"
    hint = "`--as NAME` installs it beside the other"
    if not before:
        conflict = f"`{live.name}` is already there, not installed by pt, and differs"
        hint = (
            f"`pt update {live.name}` takes it over and keeps your edits" if live.source else hint
        )
    if session.settle(conflict, sources, hint) == "skip":
        return skip(live, "the installed copy was left as it is")
    return put(live, built, built.tree, "install", session)


def upgrade(
    live: Installed, built: Built, action: Action, session: Session, origin: Built | None = None
) -> Change:
    """Replace a profile with another build of itself, carrying the user's edits over.

    `origin` is the version that a folder from another installer began as.
    """
    if live.tree is None:
        return put(live, built, built.tree, action, session)
    base = origin.tree if origin else base_of(live, built)
    mine = live.tree if live.receipt else as_pt_would_build(live.tree, origin or built)
    folder, conflicts, held = carry_edits(live, base, mine, built, session)
    if not conflicts:
        edits = tuple(tree.changed(built.tree, folder))
        notes = tuple(f"{path} has your edits, so its update was skipped" for path in held)
        change = put(live, built, folder, action, session, notes)
        return change._replace(merged=edits, kept=None) if change.folder is not None else change

    conflict = (
        f"`{live.name}` has edits that conflict with {built.entry.pin.version or 'its source'}"
    )
    if base is None:
        conflict = (
            f"`{live.name}` differs from its source, and pt cannot tell your edits from upstream's"
        )
    hint = f"`pt diff {live.name}` shows yours, and `pt diff {live.name} --upstream` theirs"
    if session.settle(conflict, conflicts, hint) == "skip":
        return skip(live, f"left as it is: your edits conflict in {', '.join(conflicts)}")
    return put(live, built, built.tree, "update" if action == "adopt" else action, session)


def carry_edits(
    live: Installed, base: Tree | None, mine: Tree, built: Built, session: Session
) -> Merged:
    """Merge three ways, and check the result as a package would be."""
    if base is None:
        return Merged(built.tree, tree.changed(mine, built.tree), [])
    merged = merge(base, mine, built.tree, session)
    if (
        merged.conflicts
        or not tree.changed(merged.tree, built.tree)
        or not tree.changed(merged.tree, mine)
    ):
        return merged
    report, root = Report(), str(live.folder)
    seen = tree.follow_links(merged.tree, live.folder)
    checked = build.check(seen, report)
    faults = [f"{finding} (after merging)" for finding in report.at_level("error")]
    sides = (tree.follow_links(mine, live.folder), built.tree)
    allowed = {grant[:4] for side in sides for grant in permissions.granted(side, root)}
    extra = [grant for grant in permissions.granted(checked, root) if grant[:4] not in allowed]
    faults += [
        f"merging would grant {grant.kind} {grant}, which neither side does" for grant in extra
    ]
    mended = {
        p: checked[p] for p in tree.changed(seen, checked) if merged.tree.get(p) == seen.get(p)
    }
    return Merged(merged.tree | mended, faults, merged.held)


def base_of(live: Installed, built: Built | None = None) -> Tree | None:
    """The build that a folder began as, if it can be had."""
    if not live.receipt:
        return None
    if not live.edited:
        return tree.content(live.tree or {})
    if built and tree.digest(built.tree) == live.receipt.build:
        return built.tree
    return store.kept_build(live.receipt.build)


def as_pt_would_build(folder: Tree, built: Built) -> Tree:
    """A folder from another installer, with that installer's own traces taken for no edits.

    plank compacts JSON and skips folders named `target`; neither it nor the Rust tool repairs.
    """
    published = built.packages[0] if built.packages else {}
    alike = {
        path: built.tree[path]
        for path, file in folder.items()
        if path in built.tree
        and (tree.same(file, published.get(path)) or same_json(path, file, built.tree[path]))
    }
    skipped = {p: file for p, file in built.tree.items() if "target" in p.split("/")[:-1]}
    # What the build uses up, such as a settings schema, is no file that the user added.
    spent = {p for p in folder.keys() - built.tree.keys() if tree.same(folder[p], published.get(p))}
    spent.add(tree.SIGNATURE)
    return {path: file for path, file in (skipped | folder | alike).items() if path not in spent}


def put(
    live: Installed,
    built: Built,
    folder: Tree,
    action: Action,
    session: Session,
    notes: tuple[str, ...] = (),
) -> Change:
    """The change that leaves `folder` on disk, once any new permission has been agreed to."""
    entry, root = built.entry, str(live.folder)
    grants = permissions.granted(tree.follow_links(folder, live.folder), root)
    change = Change(live.name, action, live, built, folder, tuple(grants), notes=notes)
    if live.tree is None:
        return change
    if (
        live.receipt
        and live.receipt.build == tree.digest(built.tree)
        and not installed.is_stale(live.name, entry, live.receipt)
        and not tree.changed(live.tree, folder)
        and installed.source_record(live.folder) == source_record(entry.pin)
    ):
        return change._replace(action="unchanged" if entry == live.entry else "record", folder=None)

    return _reviewed(change, live, session)


def hand_back(live: Installed, folder: Tree, record: str, session: Session) -> Change:
    """Restore a folder that pt never built. It gets no lock entry and no receipt."""
    folder = folder | ({tree.SOURCE_RECORD: tree.File(f"{record}\n".encode())} if record else {})
    grants = permissions.granted(tree.follow_links(folder, live.folder), str(live.folder))
    change = Change(live.name, "rollback", live, None, folder, tuple(grants))
    return change if live.tree is None else _reviewed(change, live, session)


def _reviewed(change: Change, live: Installed, session: Session) -> Change:
    """Ask about whatever the change lets an installed profile do that it could not."""
    root, present = str(live.folder), live.tree or {}
    had = permissions.granted(tree.follow_links(present, live.folder), root)
    had = had or permissions.granted(base_of(live) or {}, root)
    if widened := permissions.widening(had, list(change.permissions)):
        title = f"`{live.name}` {change.version}".strip()
        try:
            session.consent(f"{title} asks for new permissions", widened)
        except Declined:
            return skip(live, "left as it is: its new permissions were not accepted")
    replaced = (
        live.edited and change.action != "adopt" and tree.changed(present, change.folder or {})
    )
    kept = history.upcoming(live.name).folder if replaced else None
    return change._replace(widened=tuple(widened), kept=kept)


def vectors_file(
    package: Package, lock: Lock, session: Session, locked: Entry | None = None
) -> Change:
    """Install a vectors file on its own: all of it, or the vectors that a lock's entry names."""
    built = building.build_vectors(package)
    building.check_signers(built.entry, None, session)
    if locked:
        wanted = tuple(vector for vector in built.vectors if vector.pin in locked.vectors)
        built = built._replace(entry=locked, vectors=wanted)
    same = lock.vector_files.get(package.pin.source) == built.entry
    return Change(package.pin.source, "unchanged" if same else "install", None, built)


def skip(live: Installed, reason: str) -> Change:
    return Change(live.name, "skip", live, notes=(reason,))


def same_source(one: Pin, other: Pin) -> bool:
    """Whether two pins are versions of one package, however its source was spelt."""
    if one.member != other.member:
        return False
    if one.source == other.source or (
        one.entry and (one.marketplace, one.entry) == (other.marketplace, other.entry)
    ):
        return True
    return specs.same_place(one.url, other.url) and (
        one.folder == other.folder or one.kind == "archive"
    )


def source_record(pin: Pin) -> str:
    """The line for `.plank-source`: what plank itself would write for this source."""
    if pin.kind == "folder" and not pin.marketplace:
        return f"{pin.url}/{pin.folder}".rstrip("/")
    return pin.marketplace or pin.asked


def uses_root(folder: Tree, root: str) -> bool:
    """Whether a build has its own path written into it."""
    named = (layout.MCP_FILE, *layout.HOOK_FILES)
    vendored = any(path.startswith(layout.DEPENDENCIES + "/") for path in folder)
    tail = "/".join(root.split("/")[-3:]).encode()
    return vendored or any(tail in folder[path].data for path in named if path in folder)
