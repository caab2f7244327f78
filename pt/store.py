"""Kept trees: the packages and builds that merges, rollbacks and rebuilds need, by their hash.

~/.plank/pt/trees/<hash>.zip    one file a tree, so that keeping one costs one sync
"""

import io
import os
import re
import zipfile
from collections.abc import Iterable
from pathlib import Path

from pt import files, paths, tree
from pt.tree import File, Tree


def keep(trees: Iterable[Tree]) -> list[Path]:
    """Write the trees that are not kept yet. Returns what to sync."""
    written: list[Path] = []
    for files_to_keep in trees:
        path = _path(tree.digest(files_to_keep))
        if path in written or (tree.SIGNATURE not in files_to_keep and zipfile.is_zipfile(path)):
            continue
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as packed:
            for name, file in files_to_keep.items():
                member = zipfile.ZipInfo(name)
                member.external_attr = file.mode << 16
                packed.writestr(member, file.data)
        files.replace_cached(path, buffer.getvalue())
        written.append(path)
    return [*written, written[0].parent] if written else []


def kept(digest: str) -> Tree | None:
    """The tree with this hash; None when it is not kept, or no longer whole."""
    try:
        with zipfile.ZipFile(_path(digest)) as packed:
            members = packed.infolist()
            found = {m.filename: File(packed.read(m), m.external_attr >> 16) for m in members}
    except (OSError, zipfile.BadZipFile):
        return None
    return found if tree.digest(found) == digest else None


def kept_build(digest: str) -> Tree | None:
    """A build may share its hash with its package, whose signature is no part of it."""
    found = kept(digest)
    return None if found is None else tree.content(found)


def forget(digests: Iterable[str]) -> None:
    for digest in digests:
        if os.path.exists(_path(digest)):
            _path(digest).unlink()


def _path(digest: str) -> Path:
    return paths.data() / "trees" / f"{re.sub('[^0-9a-f]', '', digest.removeprefix('sha256:'))}.zip"
