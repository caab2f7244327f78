"""The single files of a transaction: the vector store, its ledger and the lock."""

import os
import shutil
from pathlib import Path
from typing import Any

from pt import files, lockfile, paths, records
from pt.errors import PtError
from pt.vectors import store as vector_store
from pt.vectors.store import Store

_BACKUP = ".pt-old"


class Overtaken(PtError):
    """Another program wrote to the vector store while pt was about to."""


class Documents:
    """Prepares new files beside their targets, then publishes them by renaming.

    `intent` has `profiles` and `vector_files` (lock tables by name, None to remove), `vectors`
    (edits of the store) and `ledger` (its new content, or None).
    """

    def __init__(self, intent: dict[str, Any], lock: lockfile.Lock, store: Store | None) -> None:
        self._intent, self._lock, self._store = intent, lock, store
        self._first: list[tuple[Path, Path]] = []
        self._last: list[tuple[Path, Path]] = []
        self._existed: dict[Path, bool] = {}
        self._expected: dict[Path, list[int]] = {}

    @staticmethod
    def scratch_files() -> list[Path]:
        targets = (paths.lockfile(), paths.vector_store(), paths.vector_ledger(), paths.journal())
        real = [target.resolve() for target in targets]
        return [path for target in real for path in target.parent.glob(f".{target.name}.pt-*")]

    def prepare(self) -> None:
        if self._intent["profiles"] or self._intent["vector_files"]:
            lock = self._lock.updated(
                *(_entries(self._intent[key]) for key in lockfile.Lock._fields)
            )
            self._stage(self._last, paths.lockfile(), lockfile.dumps(lock))
        if self._intent["ledger"] is not None:
            self._stage(self._first, paths.vector_ledger(), records.dumps(self._intent["ledger"]))
        if self._intent["vectors"]:
            self._prepare_store()

    def publish_additions(self) -> None:
        self._publish(self._first)

    def publish_rest(self) -> None:
        self._publish(self._last)
        if self._store and self._store.path.resolve() in self._existed:
            vector_store.remember(files.fingerprint(self._store.path), list(self._store.vectors))

    def undo(self) -> None:
        for target, existed in self._existed.items():
            if existed:
                os.replace(_backup(target), target)
            else:
                target.unlink(missing_ok=True)

    def _prepare_store(self) -> None:
        from pt.vectors.values import hash_of

        store = self._store = self._store or Store()
        self._expected[store.path.resolve()] = store.fingerprint
        added, dropped = False, []
        for _, model, name, expected, fields in self._intent["vectors"]:
            current = store.get((model, name))
            if expected != ("" if current is None else hash_of(current)):
                continue
            if fields is None:
                dropped.append((model, name))
            else:
                store.put((model, name), fields)
                added = True
        if added:
            self._stage(self._first, store.path, vector_store.dumps(store.models))
        if dropped:
            store.drop(dropped)
            self._stage(self._last, store.path, vector_store.dumps(store.models))

    def _stage(self, queue: list[tuple[Path, Path]], path: Path, content: bytes) -> None:
        target = path.resolve()
        suffix = files.PENDING + ("-first" if queue is self._first else "-last")
        queue.append((files.write_beside(target, content, suffix), target))

    def _publish(self, queue: list[tuple[Path, Path]]) -> None:
        for staged, target in queue:
            if self._expected.get(target, files.fingerprint(target)) != files.fingerprint(target):
                raise Overtaken(f"{paths.pretty(target)} keeps changing", "try again")
            if target not in self._existed:
                if existed := target.exists():
                    _back_up(target)
                self._existed[target] = existed
            os.replace(staged, target)
            if target in self._expected:
                self._expected[target] = files.fingerprint(target)
            files.sync(target.parent)


def _entries(tables: dict[str, Any]) -> lockfile.Changes:
    return {name: table and lockfile.from_table(table) for name, table in tables.items()}


def _backup(target: Path) -> Path:
    return target.with_name(f".{target.name}{_BACKUP}")


def _back_up(target: Path) -> None:
    _backup(target).unlink(missing_ok=True)
    try:
        os.link(target, _backup(target))
    except OSError:
        shutil.copy2(target, _backup(target))
