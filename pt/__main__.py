"""The `pt` program: its start, its one error handler and its end."""

import errno
import gc
import os
import sys
from types import ModuleType

from pt import console
from pt.errors import PtError

BUG = 70
INTERRUPTED = 130


def console_script() -> None:
    """Run as a process of its own, too short-lived to need collecting garbage or tearing down."""
    gc.disable()
    sys.setswitchinterval(0.001)  # Threads that wait on git must not queue behind an import.
    _without_pydantic_plugins()
    status = main(sys.argv[1:])
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    except OSError:
        status = status or 1
    os._exit(status)


def main(args: list[str]) -> int:
    """Run a command line, and return its exit status."""
    console.prepare_streams()
    try:
        from pt import shortcuts

        if args[:1] not in (["run"], ["list"]):
            _stop_politely()
        if (status := shortcuts.run(args)) is not None:
            return status
        from pt import cli

        return cli.run(args)
    except PtError as error:
        console.fail(error)
        return error.exit_code
    except KeyboardInterrupt:
        console.fail(_interruption())
        return INTERRUPTED
    except BrokenPipeError:
        return 1
    except OSError as error:
        console.fail(_explain(error))
        return 1
    except Exception:
        import traceback

        lines = traceback.format_exc().splitlines()
        console.fail(PtError("pt has a bug", "please report it, with the lines above", lines))
        return BUG


def _without_pydantic_plugins() -> None:
    """pydantic would import `importlib.metadata` and scan every distribution, to find none.

    Its PYDANTIC_DISABLE_PLUGINS saves only the scan, and the agent would inherit it.
    """
    loader = ModuleType("pydantic.plugin._loader")

    def from_real_loader(name: str) -> object:
        if name.startswith("__"):
            raise AttributeError(name)
        del sys.modules[loader.__name__]
        return getattr(__import__(loader.__name__, fromlist=[name]), name)

    vars(loader).update(get_plugins=tuple, __getattr__=from_real_loader)
    sys.modules.setdefault(loader.__name__, loader)


def _stop_politely() -> None:
    """Treat being told to end like Ctrl-C: undo what is half done, and leave no git behind."""
    import signal
    import threading

    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, signal.default_int_handler)


def _interruption() -> PtError:
    from pt import paths

    if os.path.exists(paths.journal()):
        return PtError("interrupted; the next pt command finishes the change that was under way")
    return PtError("interrupted; nothing is left half done")


def _explain(error: OSError) -> PtError:
    from pt import paths

    message = (error.strerror or str(error)).lower()
    if isinstance(error.filename, str | bytes):
        message += f": {paths.pretty(os.fsdecode(error.filename))}"
    hint = "check the path, then try again"
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        hint = "free some disk space, then try again; `pt cache clean` may help"
    elif error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
        hint = "check that you may read and write there, then try again"
    return PtError(message, hint, getattr(error, "__notes__", ()))


if __name__ == "__main__":
    console_script()
