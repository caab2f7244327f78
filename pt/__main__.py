"""The `pt` command: its one error handler, and a short way in for commands that have no options."""

import errno
import gc
import os
import sys

from pt import console
from pt.errors import PtError

BUG = 70
INTERRUPTED = 130


def console_script() -> None:
    """Run as a process of its own, too short-lived to need collecting garbage or tearing down."""
    gc.disable()
    sys.setswitchinterval(0.001)  # Threads that wait on git must not queue behind an import.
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
        return _dispatch(args)
    except PtError as error:
        console.fail(error)
        return error.exit_code
    except KeyboardInterrupt:
        from pt import paths

        left = "nothing is left half done"
        if os.path.exists(paths.journal()):
            left = "the next pt command finishes the change that was under way"
        console.fail(PtError(f"interrupted; {left}"))
        return INTERRUPTED
    except BrokenPipeError:
        return 1
    except OSError as error:
        console.fail(_explain(error))
        return 1
    except Exception:
        import traceback

        console.fail(
            PtError(
                "pt has a bug",
                "please report it, with the lines above",
                traceback.format_exc().splitlines(),
            )
        )
        return BUG


def _dispatch(args: list[str]) -> int:
    """Loading click takes as long as these commands' own work, and they have nothing to parse."""
    import pt

    if args[:1] in (["run"], ["list"], ["show"]):
        _recover_aloud()
    match args:
        case ["run", target, *rest] if not target.startswith("-"):
            from pt.present.launches import run

            return run(target, rest)
        case ["list"] | ["list", "--json"]:
            from pt.present import tables

            return tables.profiles(pt.list_profiles(), "--json" in args)
    _stop_politely()
    if args[:1] in (["install"], ["update"], ["outdated"], ["sync"]) and not any(
        a.startswith("-") for a in args
    ):
        from pt.present import plans, tables
        from pt.present.terminal import Terminal

        match args:
            case ["install", _, *_]:
                return plans.show(pt.install(*args[1:], ui=Terminal()))
            case ["update", *names]:
                return plans.show(pt.update(*names, ui=Terminal()), idle=plans.NOTHING_INSTALLED)
            case ["outdated", *names]:
                return tables.standings(pt.outdated(*names, ui=Terminal()))
            case ["sync"] | ["sync", _]:
                return plans.show(pt.sync(*args[1:], ui=Terminal()), idle=plans.NOTHING_LOCKED)
    from pt import cli

    return cli.run(args)


def _recover_aloud() -> None:
    """These commands would finish an interrupted change in silence, whatever it set aside."""
    from pt import paths

    if paths.journal().exists():
        from pt.present.terminal import Terminal
        from pt.recovery import settled_lock
        from pt.session import Session

        settled_lock(Session(ui=Terminal(quiet=True)))


def _stop_politely() -> None:
    """Treat being told to end like Ctrl-C: undo what is half done, and leave no git behind."""
    import signal
    import threading

    for number in (signal.SIGTERM, signal.SIGHUP):
        if (
            threading.current_thread() is threading.main_thread()
            and signal.getsignal(number) == signal.SIG_DFL
        ):
            signal.signal(number, signal.default_int_handler)


def _explain(error: OSError) -> PtError:
    from pt import paths

    place = (
        f": {paths.pretty(os.fsdecode(error.filename))}"
        if isinstance(error.filename, str | bytes)
        else ""
    )
    hint = "check the path, then try again"
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        hint = "free some disk space, then try again; `pt cache clean` may help"
    elif error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
        hint = "check that you may read and write there, then try again"
    notes = getattr(error, "__notes__", ())
    return PtError(f"{(error.strerror or str(error)).lower()}{place}", hint, notes)


if __name__ == "__main__":
    console_script()
