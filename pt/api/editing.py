"""Editing an installed profile through scratch copies, which are checked before any is written."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Unpack

from pt import build, files, installed, layout, locking, paths, tree
from pt.api import begin
from pt.build import plugin_root
from pt.errors import NotFound, PtError
from pt.findings import Report
from pt.recovery import settled_lock
from pt.session import Options
from pt.tree import File, Tree

Editor = Callable[[Sequence[Path], Sequence[str]], None]
"""Lets a person change these files. The second argument lists the mistakes of their last try."""


def edit(name: str, editor: Editor, **options: Unpack[Options]) -> list[str]:
    """Edit a profile's manifest, prompt, settings and servers. Returns the paths that changed.

    A mistake reopens the editor. Leaving it unmended gives up, and the copies are kept.
    """
    live, _ = installed.present(name, settled_lock())
    seen = live.files
    names = (
        layout.first_of(seen, layout.MANIFESTS),
        layout.prompt_path(seen),
        layout.SETTINGS_FILE,
        layout.MCP_FILE,
    )
    before = {path: File(seen[path].data) for path in names if path in seen}
    if not before:
        raise NotFound(
            f"`{live.name}` has no manifest to edit", "`pt install SOURCE --overwrite` mends it"
        )

    (paths.data() / "drafts").mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=f"{live.name}-", dir=paths.data() / "drafts"), live.name)
    tree.write(before, scratch)
    try:
        after = plugin_root.expand(_until_sound(seen, before, scratch, editor), str(live.folder))
        changed = tree.changed(before, after) if _drafts(before, scratch) != before else []
        with begin(options) as session, locking.exclusive(session):
            for path in changed:
                target = live.folder / path
                if not target.is_file() or target.read_bytes() != before[path].data:
                    raise PtError(f"{path} was changed by another program meanwhile")
            for path in changed if not session.dry_run else ():
                files.replace(live.folder / path, after[path].data)
    except (PtError, OSError) as error:
        if _drafts(before, scratch) == before:
            files.remove_tree(scratch.parent)
            raise
        details = error.details if isinstance(error, PtError) else ()
        raise PtError(
            str(error), f"your edits are kept in {paths.pretty(scratch)}", details
        ) from None
    files.remove_tree(scratch.parent)
    return changed


def _until_sound(folder: Tree, before: Tree, scratch: Path, editor: Editor) -> Tree:
    mistakes: list[str] = []
    last = before
    while True:
        editor([scratch / path for path in before], mistakes)
        drafts = _drafts(before, scratch)
        if drafts == before:
            return drafts
        if drafts == last:
            raise PtError("nothing was saved, since these mistakes remain:", details=mistakes)
        report = Report()
        build.check(folder | drafts, report)
        mistakes = [f"{each}; {each.mend}" for each in report.at_level("error", "repaired")]
        if not mistakes:
            return drafts
        last = drafts


def _drafts(before: Tree, scratch: Path) -> Tree:
    """A copy that was deleted counts as unchanged."""
    present = (path for path in before if (scratch / path).is_file())
    return before | {path: File((scratch / path).read_bytes()) for path in present}
