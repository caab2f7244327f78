"""Generations: the folders that transactions displaced.

~/.plank/pt/history/<name>/<number>/folder/      as it stood, edits and all
~/.plank/pt/history/<name>/<number>/entry.json   its lock entry, if pt had built it
"""

import errno
import os
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from pt import files, installed, lockfile, paths, records, store, tree
from pt.lockfile import Entry

UNEDITED_KEPT = 5


class Generation(NamedTuple):
    number: int
    path: Path

    @property
    def folder(self) -> Path:
        return self.path / "folder"

    def entry(self) -> Entry | None:
        table = records.read(self.path / "entry.json").get("entry")
        return lockfile.from_table(table) if table else None

    def holds_edits(self) -> bool:
        """Judged from the files each time, so an edit that raced the swap counts too."""
        if self.folder.is_symlink() or not self.folder.is_dir():
            return os.path.lexists(self.folder)
        receipt = installed.read_receipt(self.folder)
        return not receipt or tree.digest(tree.read(self.folder)) != receipt.build


def names() -> list[str]:
    root = paths.data() / "history"
    return sorted(os.listdir(root)) if root.is_dir() else []


def generations(name: str) -> list[Generation]:
    """A profile's generations, the oldest first."""
    root = paths.data() / "history" / name
    found = os.listdir(root) if root.is_dir() else []
    return sorted(Generation(int(n), root / n) for n in found if n.isdecimal())


def upcoming(name: str, number: int = 0) -> Generation:
    """The generation of this number, by default the next one."""
    number = number or max((kept.number for kept in generations(name)), default=0) + 1
    return Generation(number, paths.data() / "history" / name / str(number))


def add(name: str, number: int, entry: dict[str, Any] | None, folder: Path | None) -> None:
    """Move a displaced folder into history. Safe to repeat after a crash."""
    generation = upcoming(name, number)
    if folder and os.path.lexists(generation.folder):
        generation = upcoming(name)
    files.replace(generation.path / "entry.json", records.dumps({"entry": entry}))
    if not folder:
        return
    try:
        os.rename(folder, generation.folder)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        _copy(folder, generation)
    files.sync_all([generation.path, *generation.path.parents[:2]])


def prune(profiles: Iterable[str]) -> None:
    """Drop these profiles' oldest generations, but none that holds an edit."""
    released: set[str] = set()
    for name in profiles:
        for generation in generations(name)[:-UNEDITED_KEPT]:
            if not generation.holds_edits():
                released |= _trees_of(generation.folder, generation.entry())
                doomed = generation.path.with_name("dropped")
                files.remove_tree(doomed)
                os.rename(generation.path, doomed)
                files.remove_tree(doomed)
    if released:
        store.forget(released - _trees_in_use())


def _copy(folder: Path, generation: Generation) -> None:
    """For when `profiles/` is on another filesystem. The original goes with the staging folder."""
    if folder.is_symlink() or not folder.is_dir():
        shutil.copy2(folder, generation.folder, follow_symlinks=False)
        return
    partial = generation.path / "partial"
    files.remove_tree(partial)
    shutil.copytree(folder, partial, symlinks=True, ignore=_special_files)
    files.sync_all(path for path in partial.rglob("*") if not path.is_symlink())
    os.rename(partial, generation.folder)


def _special_files(folder: str, names: list[str]) -> list[str]:
    copyable = (os.path.isfile, os.path.isdir, os.path.islink)
    return [name for name in names if not any(test(f"{folder}/{name}") for test in copyable)]


def _trees_of(folder: Path, entry: Entry | None) -> set[str]:
    receipt = installed.read_receipt(folder)
    entries = [each for each in (entry, receipt and receipt.entry) if each]
    packages = {pin.hash for each in entries for pin in (each.pin, *each.dependencies)}
    return packages | ({receipt.build} if receipt else set())


def _trees_in_use() -> set[str]:
    lock = lockfile.read()
    used = {entry.pin.hash for entry in lock.vector_files.values()}
    for name in {*lock.profiles, *installed.folder_names()}:
        used |= _trees_of(paths.profiles() / name, lock.profiles.get(name))
    for name in names():
        for generation in generations(name):
            used |= _trees_of(generation.folder, generation.entry())
    return used
