"""A plan, as the lines that tell what was done or would be."""

from pt import console, layout, paths
from pt.plan.model import Change, Plan
from pt.plankjson import as_list, as_object, as_text

NOTHING_INSTALLED = "No profiles are installed"
NOTHING_LOCKED = "The lock names nothing"

_VERBS = {
    "install": ("Installed", "Would install"),
    "update": ("Updated", "Would update"),
    "adopt": ("Adopted", "Would adopt"),
    "rollback": ("Rolled back", "Would roll back"),
    "uninstall": ("Uninstalled", "Would uninstall"),
    "configure": ("Configured", "Would configure"),
    "pin": ("Pinned", "Would pin"),
    "unpin": ("Unpinned", "Would unpin"),
    "add": ("Added", "Would add"),
    "replace": ("Replaced", "Would replace"),
    "restore": ("Restored", "Would restore"),
    "remove": ("Removed", "Would remove"),
    "skip": ("Skipped", "Would skip"),
}


def show(plan: Plan, *, as_json: bool = False, quiet: bool = False, idle: str = "") -> int:
    """Print a plan, and return the exit status. `idle` is said when it has nothing in it."""
    if as_json:
        console.out_json(plan.to_json())
    elif not quiet:
        _changes(plan, idle)
    for change in plan.changes:
        for finding in change.built.findings if change.built and change.folder else ():
            mended = "; mended in the installed copy" if finding.rule.level == "repaired" else ""
            console.warn(
                f"{change.name}: {finding}{mended or ('; ' + finding.hint) * bool(finding.hint)}"
            )
    for note in plan.notes:
        console.warn(note)
    for failure in plan.failures:
        console.fail(failure.error)
    return 1 if plan.failures else 0


def rows(labelled: list[tuple[str, str]]) -> list[str]:
    width = max((len(label) for label, _ in labelled), default=0)
    return [f"  {label:{width}}  {text}" for label, text in labelled]


def _changes(plan: Plan, idle: str) -> None:
    for change in plan.changes:
        if change.live and change.action not in ("unchanged", "record"):
            console.say(
                _title(change),
                _VERBS[change.action][plan.dry_run],
                "yellow" if change.action == "skip" else "green",
            )
            for line in _details(change, plan.dry_run):
                console.say(line)
    grouped: dict[str, list[str]] = {}
    for edit in plan.vectors:
        grouped.setdefault(edit.action, []).append(f"{edit.model}/{edit.name}")
    for action, names in grouped.items():
        listed = ", ".join(names[:8]) + (f" and {len(names) - 8} more" if len(names) > 8 else "")
        console.say(
            f"{'vectors' if names[1:] else 'vector'} {listed}",
            _VERBS[action][plan.dry_run],
            "green",
        )
    still = [c for c in plan.changes if c.action in ("unchanged", "record") and c.live]
    if len(still) > 3:
        console.say(f"{len(still)} profiles are up to date")
    for change in still if len(still) <= 3 else ():
        notes = change.built.notes if change.built else ()
        state = "is already installed" if change.built else "is up to date"
        console.say(
            "; ".join([" ".join(filter(None, (change.name, change.version, state))), *notes])
        )
    if not plan.vectors and any(not change.live and change.built for change in plan.changes):
        console.say("The vectors are already in the store")
    for question in dict.fromkeys(plan.questions):
        console.say(question, "Would ask:", "yellow")
    if idle and not (plan.changes or plan.failures or plan.vectors):
        console.say(idle)


def _title(change: Change) -> str:
    if change.action == "skip":
        return f"{change.name}: {'; '.join(change.notes)}"
    before, after = change.previous_version, change.version
    title = f"{change.name} {after}".strip()
    replaces = change.live and change.live.tree is not None
    if replaces and before != after and change.action != "install":
        return f"{change.name} {before or 'unversioned'} -> {after or 'unversioned'}"
    if (
        change.action == "update"
        and change.built
        and change.live
        and (old := change.live.built_from)
    ):
        same = old.builds_like(change.built.entry)
        return (
            title
            if same or old.pin.hash == change.built.entry.pin.hash
            else f"{title} (new content, same version)"
        )
    if change.action in ("install", "adopt") and change.built:
        return f"{title} from {paths.pretty(change.built.entry.pin.asked)}"
    return title


def _details(change: Change, dry_run: bool) -> list[str]:
    from pt.permissions import summary

    if change.action == "skip":
        return []
    labelled = summary(list(change.permissions)) if change.action in ("install", "adopt") else []
    if change.built and change.folder:
        old = change.live.built_from if change.live and change.live.tree is not None else None
        had = {pin.name: pin for pin in old.dependencies} if old else {}
        for pin in change.built.entry.dependencies:
            if pin.name not in had or had[pin.name].hash != pin.hash:
                was = f"{had[pin.name].version} -> " if pin.name in had else ""
                labelled.append(("with", f"{pin.name} {was}{pin.version}"))
        if change.action in ("install", "adopt"):
            wanted = map(as_object, as_list(layout.manifest(change.folder).get("requiresEnv")))
            names = [
                as_text(v.get("name")) + " (optional)" * (v.get("required") is False)
                for v in wanted
            ]
            labelled += [("needs", ", ".join(names))] if names else []
        labelled += [
            ("note", note) for note in change.built.notes if not note.startswith("`pt update")
        ]
    labelled += [("note", note) for note in change.notes]
    if change.merged:
        listed = ", ".join(change.merged[:6]) + (
            f" and {len(change.merged) - 6} more" if change.merged[6:] else ""
        )
        labelled.append(("edits", f"kept in {listed}"))
    if change.kept:
        labelled.append(
            (
                "edits",
                f"your copy {'would be' if dry_run else 'is'} kept at {paths.pretty(change.kept)}",
            )
        )
    return rows(labelled) + [
        f"  {line}" for line in change.widened if change.action not in ("install", "adopt")
    ]
