"""Swapping one profile's folder.

profiles/.pt-staging/new/<name>/      the new folder; after an exchange, the old one
profiles/.pt-staging/old/<name>/<n>/  the old folder, where two renames stand in for an exchange

Replaying an exchange would undo it, so each step looks at receipts to see what is still to do.
"""

import os
import stat
from pathlib import Path
from typing import Any, NamedTuple

from pt import files, history, paths, tree
from pt.tree import RECEIPT, Tree


class Swap(NamedTuple):
    """`receipt` is the new folder's, and empty for a removal; `displaced` is the old folder's.

    The old folder becomes history's generation `number`, with the lock entry `entry`.
    """

    name: str
    receipt: str
    displaced: str
    number: int
    entry: dict[str, Any] | None

    @property
    def live(self) -> Path:
        return paths.profiles() / self.name

    @property
    def new(self) -> Path:
        return paths.staging() / "new" / self.name

    @property
    def old(self) -> Path:
        return paths.staging() / "old" / self.name

    def stage(self, folder: Tree | None) -> list[Path | str]:
        """Write the new folder aside. Returns what to sync."""
        self.new.parent.mkdir(parents=True, exist_ok=True)
        written = tree.write(folder, self.new) if folder is not None else []
        if written and self.live.is_dir():
            self.new.chmod(stat.S_IMODE(self.live.stat().st_mode) | stat.S_IRWXU)
        return [*written, *self.new.parents[:3]]

    def perform(self) -> None:
        occupied = os.path.lexists(self.live)
        if not self.receipt:
            if occupied and receipt_text(self.live) == self.displaced and not self._set_aside():
                self._move_aside()
        elif receipt_text(self.new) == self.receipt:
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

    def retire(self) -> None:
        """Hand whatever was displaced to history."""
        displaced = self._set_aside() + [self.new] * os.path.lexists(self.new)
        for folder in displaced:
            history.add(self.name, self.number, self.entry, folder)
        if self.entry and not self.receipt and not displaced:
            history.add(self.name, self.number, self.entry, None)

    def _set_aside(self) -> list[Path]:
        return sorted(self.old.iterdir()) if self.old.is_dir() else []

    def _move_aside(self) -> None:
        self.old.mkdir(parents=True, exist_ok=True)
        os.rename(self.live, self.old / str(len(self._set_aside())))


def receipt_text(folder: Path) -> str:
    receipt = folder / RECEIPT
    return receipt.read_text("utf-8", "replace") if receipt.is_file() else ""
