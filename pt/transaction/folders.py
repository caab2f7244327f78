"""Swapping one profile's folder.

profiles/.pt-staging/draft/<name>/       the new folder, until the journal is written
profiles/.pt-staging/new/<name>/<hash>/  the new folder, which has that hash; then the old one
profiles/.pt-staging/old/<name>/<n>/     the old folder, where two renames stand in for an exchange

Replaying an exchange would undo it, so each step looks at receipts to see what is still to do.
"""

import os
import stat
from pathlib import Path
from typing import Any, NamedTuple

from pt import files, history, installed, lockfile, paths, tree
from pt.tree import RECEIPT, Tree


class Swap(NamedTuple):
    """`receipt` is the new folder's, and empty for a removal; `displaced` is the old folder's.

    The old folder becomes history's generation `number`, with the lock entry `entry`. `old_hash`
    is its hash when the change was planned, and `new_hash` that of the new folder.
    """

    name: str
    receipt: str
    displaced: str
    number: int
    entry: dict[str, Any] | None
    old_hash: str
    new_hash: str = ""

    @property
    def live(self) -> Path:
        return paths.profiles() / self.name

    @property
    def draft(self) -> Path:
        return paths.staging() / "draft" / self.name

    @property
    def new(self) -> Path:
        return paths.staging() / "new" / self.name / (_hex(self.new_hash) or "none")

    @property
    def old(self) -> Path:
        return paths.staging() / "old" / self.name

    def stage(self, folder: Tree | None) -> list[Path | str]:
        """Write the new folder aside. Returns what to sync."""
        # Every folder that a later step needs is made now, while a full disk does no harm.
        for needed in (self.draft.parent, self.new.parent, self.old):
            needed.mkdir(parents=True, exist_ok=True)
        written = tree.write(folder, self.draft) if folder is not None else []
        if written and self.live.is_dir():
            self.draft.chmod(stat.S_IMODE(self.live.stat().st_mode) | stat.S_IRWXU)
        return [*written, *self.draft.parents[:3]]

    def perform(self) -> None:
        occupied = os.path.lexists(self.live)
        if not self.receipt:
            if occupied and receipt_text(self.live) == self.displaced and not self._removed():
                self._move_aside()
            return
        if self.draft.is_dir():
            self.new.parent.mkdir(parents=True, exist_ok=True)
            os.rename(self.draft, self.new)
        if receipt_text(self.new) != self.receipt:
            return
        if occupied and files.exchange(self.new, self.live):
            return
        if occupied:
            self._move_aside()
        os.rename(self.new, self.live)

    def undo(self) -> None:
        if self.receipt and receipt_text(self.live) == self.receipt:
            if os.path.lexists(self.new):
                files.exchange(self.new, self.live)
            else:
                os.rename(self.live, self.new)
        for folder in self._set_aside():
            os.rename(folder, self.live)

    def retire(self) -> list[Path]:
        """Hand whatever was displaced to history. Returns the copies that the plan had not seen."""
        displaced = list(filter(os.path.lexists, [*self._set_aside(), self.new]))
        if self.entry and not self.receipt and not displaced:
            history.add(self.name, self.number, self.entry, None)
        kept = [
            _keep(self.name, self.number, self.entry if self._is_old(folder) else None, folder)
            for folder in displaced
        ]
        return [copy for copy in kept if _differs(copy, _hex(self.old_hash))]

    def _is_old(self, folder: Path) -> bool:
        return folder.is_symlink() or receipt_text(folder) == self.displaced

    def _removed(self) -> bool:
        retired = history.upcoming(self.name, self.number).folder
        return bool(self._set_aside()) or os.path.lexists(retired)

    def _set_aside(self) -> list[Path]:
        return sorted(self.old.iterdir()) if self.old.is_dir() else []

    def _move_aside(self) -> None:
        self.old.mkdir(parents=True, exist_ok=True)
        os.rename(self.live, self.old / str(len(self._set_aside())))


def sweep() -> list[Path]:
    """Remove the staging folder, which no journal may describe any longer.

    Whatever in it is not just as pt staged it goes to history first. Returns those copies.
    """
    kept = []
    for folder in sorted(paths.staging().glob("old/*/*")) + sorted(paths.staging().glob("new/*/*")):
        if folder.is_symlink() or not folder.is_dir() or _differs(folder, folder.name):
            receipt = installed.read_receipt(folder)
            entry = lockfile.to_table(receipt.entry) if receipt else None
            kept.append(_keep(folder.parent.name, 0, entry, folder))
    _discard(paths.staging() / "new")
    files.remove_tree(paths.staging())
    return kept


def receipt_text(folder: Path) -> str:
    receipt = folder / RECEIPT
    return receipt.read_text("utf-8", "replace") if receipt.is_file() else ""


def _keep(name: str, number: int, entry: dict[str, Any] | None, folder: Path) -> Path:
    copy = history.add(name, number, entry, folder).folder
    _discard(folder)
    return copy


def _discard(path: Path) -> None:
    """Move it out of the way first: half deleted, it would look like an edit to keep."""
    if os.path.lexists(path):
        os.rename(path, paths.staging() / f"discarded-{os.urandom(4).hex()}")


def _differs(folder: Path, expected: str) -> bool:
    if folder.is_symlink() or not folder.is_dir():
        return False
    try:
        return _hex(tree.digest(tree.read(folder))) != expected
    except OSError:
        return True


def _hex(digest: str) -> str:
    return digest.removeprefix("sha256:")
