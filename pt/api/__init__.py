"""The typed Python API. `import pt` exposes it, and every command is a call of it."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pt.session import Options, Session

PLANNING_MODULES = ("pt.plan.warmup",)


def begin(options: "Options") -> "Session":
    """A session for one call. A `pt.toml` in the working folder can require signatures."""
    from pt import config, paths
    from pt.errors import PtError
    from pt.session import Session

    session = Session(**options)
    required = config.read(paths.TEAM_FILE).get("require-signature", False)
    if not isinstance(required, bool):
        raise PtError("`require-signature` in pt.toml must be true or false", "remove its quotes")
    session.require_signature |= required
    return session
