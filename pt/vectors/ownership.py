"""Which vectors a change adds, replaces, brings back or drops.

The lock says which profile claims which vector. The ledger, which is this machine's alone, says
which vectors pt put in the store, and keeps those that `--overwrite` displaced.
"""

import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from pt import paths, records
from pt.lockfile import Lock, VectorPin
from pt.session import Session
from pt.vectors.store import Key, Store, claim
from pt.vectors.values import Vector, hash_of


class Edit(NamedTuple):
    """One step on the store. It is taken only while the vector there has the hash `expected`."""

    action: str  # add | replace | restore | remove | skip
    model: str
    name: str
    expected: str = ""
    fields: dict[str, Any] | None = None


def claims(lock: Lock) -> dict[VectorPin, set[str]]:
    """Who in a lock names each vector."""
    found: dict[VectorPin, set[str]] = {}
    for owner, entry in (lock.profiles | lock.vector_files).items():
        for pin in entry.vectors:
            found.setdefault(pin, set()).add(owner)
    return found


class VectorPlan:
    """Decides every vector of one transaction, asking about conflicts. It writes nothing."""

    def __init__(self, old: Lock, new: Lock, session: Session) -> None:
        self.edits: list[Edit] = []
        self._old, self._new, self._session = claims(old), claims(new), session
        self._profiles = old.profiles.keys()
        self._incoming: dict[VectorPin, str] = {}
        self._planned: dict[Key, dict[str, Any] | None] = {}
        ledger = records.read(paths.vector_ledger())
        self._owned: dict[str, str] = ledger.get("owned", {})
        self._displaced: dict[str, list[dict[str, Any]]] = ledger.get("displaced", {})

    @cached_property
    def store(self) -> Store:
        return claim(self._session)

    @property
    def ledger(self) -> dict[str, Any]:
        return {"owned": self._owned, "displaced": {k: v for k, v in self._displaced.items() if v}}

    def bring(self, incoming: Mapping[str, Sequence[Vector]]) -> None:
        self._incoming = {v.pin: owner for owner, vectors in incoming.items() for v in vectors}
        for owner, vectors in incoming.items():
            for vector in vectors:
                self._bring(owner, vector)

    def release(self) -> None:
        """Give up what pt put there, that nobody needs any longer and nobody has changed."""
        needed = {pin[:2] for pin in self._new}
        for key in dict.fromkeys(pin[:2] for pin in self._old if pin not in self._new):
            pin = VectorPin(*key, self._owned.get(_label(key), ""))
            if not pin.hash or pin in self._new or self._old.get(pin, set()) - self._profiles:
                continue
            current = self._current(key)
            changed = current is None or hash_of(current) != pin.hash
            earlier = None if changed else self._take_displaced(key)
            if earlier is not None:
                self._edit("restore", key, pin.hash, earlier)
            elif changed or key not in needed:
                del self._owned[_label(key)]
                if not changed:
                    self._edit("remove", key, pin.hash, None)

    def remove(self, key: Key) -> None:
        """Drop a vector because the user says so."""
        self._owned.pop(_label(key), None)
        self._edit("remove", key, hash_of(self.store.vectors[key]), None)

    def _bring(self, owner: str, vector: Vector) -> None:
        pin, key, label = vector.pin, vector.pin[:2], _label(vector.pin[:2])
        current = self._current(key)
        if current is None:
            self._owned[label] = pin.hash
            self._edit("add", key, "", vector.fields)
            return
        there = pin._replace(hash=hash_of(current))
        if there == pin:
            return
        ours = self._owned.get(label) == there.hash
        follows = owner in self._profiles and owner in self._old.get(there, ())
        if not (ours and follows and there not in self._new):
            again = self._session.conflicts == "overwrite" and there not in self._incoming
            if owner in self._old.get(pin, ()) and not again:
                return  # Settled when this value first came.
            conflict = f"the vector `{pin.model}/{pin.name}` is in the store with another value"
            if rival := self._incoming.get(there):
                conflict = f"the vector `{pin.model}/{pin.name}` has another value in `{rival}`"
            if self._session.settle(conflict, [f"`{owner}` brings the new one"]) == "skip":
                self.edits.append(Edit("skip", *key))
                return
            self._displaced.setdefault(label, []).append({"vector": dict(current), "owned": ours})
        self._owned[label] = pin.hash
        self._edit("replace", key, there.hash, vector.fields)

    def _take_displaced(self, key: Key) -> dict[str, Any] | None:
        """The latest displaced vector that is someone else's, or that a profile still claims."""
        waiting = self._displaced.get(_label(key), [])
        while waiting:
            record = waiting.pop()
            fields: dict[str, Any] = record["vector"]
            if not record["owned"]:
                del self._owned[_label(key)]
                return fields
            if VectorPin(*key, hash_of(fields)) in self._new:
                self._owned[_label(key)] = hash_of(fields)
                return fields
        return None

    def _current(self, key: Key) -> dict[str, Any] | None:
        return self._planned[key] if key in self._planned else self.store.get(key)

    def _edit(self, action: str, key: Key, expected: str, fields: dict[str, Any] | None) -> None:
        self._planned[key] = fields
        self.edits.append(Edit(action, *key, expected, fields))


def _label(key: Key) -> str:
    return json.dumps(key)
