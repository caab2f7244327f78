"""One validation: its options, and what it has found so far."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from pt.findings import Finding
from pt.session import Session

if TYPE_CHECKING:
    from pt.validator.since import Baseline


class Run:
    """`checked` has a word for each thing that was looked at, and `unchecked` names the rest."""

    def __init__(self, session: Session, remote: bool, since: str) -> None:
        self.session, self.remote, self.since = session, remote, since
        self.findings: list[Finding] = []
        self.checked: list[str] = []
        self.unchecked: list[str] = []

    def add(self, placed: Iterable[Finding]) -> None:
        self.findings.extend(list(placed))

    def baseline(self, root: str) -> "Baseline":
        """The checkout at `root` as it was at the `--since` ref."""
        from pt.validator.since import Baseline

        return self.session.once(
            ("baseline", root), lambda: Baseline(root, self.since, self.session)
        )
