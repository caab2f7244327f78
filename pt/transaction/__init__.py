"""Changing folders, vectors and the lock together, or not at all.

plank honours neither our lock nor our journal, so the disk is usable after every step:

1. Write everything new aside, and sync it. A full disk stops here.
2. Write the journal. From now on a crash is finished by the next command.
3. Add vectors, swap each folder, replace the lock, drop vectors: all renames. An error undoes them.
4. Move the displaced folders into history, and remove the journal.

The journal holds intentions, not bytes, so finishing it later keeps what others wrote meanwhile.
Call `commit` and `recover` with `locking.exclusive` held.
"""

import os
from collections.abc import Sequence
from typing import Any

from pt import files, history, lockfile, paths, records, store
from pt.transaction.documents import Documents
from pt.transaction.folders import Swap
from pt.tree import Tree
from pt.vectors.store import Store


def commit(
    swaps: Sequence[tuple[Swap, Tree | None]],
    intent: dict[str, Any],
    keep: Sequence[Tree],
    lock: lockfile.Lock,
    vectors: Store | None,
) -> None:
    """Apply one change. `intent` is what `Documents` takes; `lock` and `vectors` are as on disk."""
    steps = [swap for swap, _ in swaps]
    documents = Documents(intent, lock, vectors)
    try:
        unsynced = [path for swap, tree in swaps for path in swap.stage(tree)]
        files.sync_all([*unsynced, *store.keep(keep), paths.own_home()])
        documents.prepare()
        journal = intent | {"swaps": [swap._asdict() for swap in steps]}
        files.replace(paths.journal(), records.dumps(journal))
        _publish(steps, documents)
    except BaseException:
        # Should undoing fail too, the journal stays and the next command finishes the work.
        for swap in reversed(steps):
            swap.undo()
        documents.undo()
        _clear()
        raise
    _finish(steps)


def recover() -> bool:
    """Finish an interrupted transaction, and sweep up after one that never began."""
    journal = records.read(paths.journal())
    if not journal:
        _clear()
        return False
    steps = [Swap(**swap) for swap in journal["swaps"]]
    documents = Documents(journal, lockfile.read(), None)
    documents.prepare()
    _publish(steps, documents)
    _finish(steps)
    return True


def leftovers() -> list[str]:
    """What an interrupted command has left lying about."""
    found = [paths.journal(), paths.staging(), *Documents.scratch_files()]
    return [str(path) for path in found if os.path.lexists(path)]


def _publish(steps: Sequence[Swap], documents: Documents) -> None:
    documents.publish_additions()
    for swap in steps:
        swap.perform()
    if steps:
        files.sync(paths.profiles())
    documents.publish_rest()


def _finish(steps: Sequence[Swap]) -> None:
    for swap in steps:
        swap.retire()
    _clear()
    history.prune(swap.name for swap in steps)


def _clear() -> None:
    if paths.journal().exists():
        paths.journal().unlink()
        files.sync(paths.data())
    for path in Documents.scratch_files():
        path.unlink()
    if paths.staging().exists():
        files.remove_tree(paths.staging())
