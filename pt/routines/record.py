"""What pt remembers about the profile in use. Loads nothing slow."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from pt import files, paths, records


class Terms(NamedTuple):
    """What a routine may do unattended, and so what the user agrees to.

    `code` hashes the profile's files that the commands name. `runner` is empty with no agent.
    """

    commands: tuple[str, ...] = ()
    code: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    runner: str = ""

    def within(self, other: "Terms | None") -> bool:
        return (
            other is not None
            and self.runner in ("", other.runner)
            and {*self.commands} <= {*other.commands}
            and {*self.code} <= {*other.code}
            and {*self.tools} <= {*other.tools}
        )


class Record(NamedTuple):
    """`runners` could be used at consent, the best first; with none, routines are not wanted.

    `written` holds the cron lines as pt wrote them, and `parked` those that the user edited and pt
    then took out, until their routine is scheduled again. Both go by `crontab.key`.
    """

    profile: str = ""
    runners: tuple[str, ...] = ()
    environment: Mapping[str, str] = {}
    agreed: Mapping[str, Terms] = {}
    written: Mapping[str, str] = {}
    parked: Mapping[str, list[str]] = {}

    def idle(self) -> "Record":
        """This record with no profile in use."""
        return Record(written=self.written, parked=self.parked)


def read() -> Record:
    stored = records.read(_path())
    if not stored:
        return Record()
    try:
        agreed = {
            name: Terms(tuple(t["commands"]), tuple(t["code"]), tuple(t["tools"]), t["runner"])
            for name, t in stored["agreed"].items()
        }
        environment = {name: str(value) for name, value in stored["environment"].items()}
        written = {key: str(line) for key, line in stored["written"].items()}
        parked = {key: [*map(str, lines)] for key, lines in stored["parked"].items()}
        profile, runners = str(stored["profile"]), tuple(stored["runners"])
        return Record(profile, runners, environment, agreed, written, parked)
    except (KeyError, TypeError, AttributeError):
        message = f"{paths.pretty(_path())} is damaged"
        raise records.Damaged(message, "move it aside, then run `pt use NAME`") from None


def save(record: Record) -> None:
    """Hold `locking.exclusive()` around this and the `read` before it."""
    agreed = {name: terms._asdict() for name, terms in record.agreed.items()}
    files.replace(_path(), records.dumps(record._asdict() | {"agreed": agreed}), 0o600)


def log_path(profile: str, routine: str) -> Path:
    return paths.data() / "routines" / profile / f"{routine}.log"


def _path() -> Path:
    return paths.data() / "routines.json"
