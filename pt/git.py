"""The one door to the system's git: its environment, deadline, credentials and error wording."""

import os
import re
import selectors
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from pt import limits
from pt.errors import PtError, Unreachable
from pt.session import Session
from pt.spec import Spec, redact

# These tie git to one repository, as inside a hook. GIT_CONFIG_COUNT and its kin stay.
_REPOSITORY_VARIABLES = re.compile(
    r"GIT_(DIR|WORK_TREE|IMPLICIT_WORK_TREE|INDEX_FILE|COMMON_DIR|NAMESPACE|PREFIX|CONFIG"
    r"|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|QUARANTINE_PATH|SHALLOW_FILE|GRAFT_FILE"
    r"|REPLACE_REF_BASE|INTERNAL_SUPER_PREFIX)"
)
_WANTS_LOGIN = r"terminal prompts disabled|Permission denied \(|Host key verification failed"
_CA_VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE")
_HELPER = '!f() { printf "username=%s\\npassword=%s\\n" "$PT_GIT_USER" "$PT_GIT_SECRET"; }; f'
_TICK = 0.2
_prompting = threading.Lock()


class GitError(Unreachable):
    """git failed. `stderr` is all that it said, and `status` its exit status."""

    stderr = ""
    status = 0


def run(
    args: Sequence[str],
    session: Session,
    *,
    repo: Path | None = None,
    stdin: bytes = b"",
    remote: Spec | None = None,
    watch: Callable[[], None] = lambda: None,
) -> bytes:
    """Run git and return its output. `remote` marks a command that talks to that source.

    `watch` is called now and then while git works, and may raise to stop it.
    """
    env = {k: v for k, v in os.environ.items() if not _REPOSITORY_VARIABLES.fullmatch(k)}
    # Against a server that cannot filter, git's fetch of a missing object can recurse without end.
    env |= {"LC_ALL": "C", "LANGUAGE": "C", "GIT_NO_LAZY_FETCH": "1"}
    session.ui.trace(redact("git " + " ".join(args)))
    start = ["git", *([f"--git-dir={repo}"] if repo else []), "-c", "protocol.ext.allow=never"]
    login = remote.credentials if remote else None
    helper: list[str] = []
    if remote and login:
        # A helper keeps the token out of `ps`, and the empty one keeps the user's from storing it.
        origin = "{0.scheme}://{0.netloc}".format(urlsplit(remote.location))
        helper = ["-c", "credential.helper=", "-c", f"credential.{origin}.helper={_HELPER}"]
        env |= {"PT_GIT_USER": login[0], "PT_GIT_SECRET": login[1]}

    def attempt(prompt: bool = False) -> tuple[int, bytes, str]:
        is_ssh = remote and not remote.is_local and not remote.location.startswith("http")
        with session.ssh_connections if is_ssh else session.connections:
            return _call([*start, *helper, *args], env, stdin, session, remote, watch, prompt)

    status, output, said = attempt()
    if status and remote and "certificate" in said and (bundle := ca_bundle()):
        env["GIT_SSL_CAINFO"] = bundle
        status, output, said = attempt()
    if status and login and not login[1] and "Authentication failed" in said:
        helper = []  # It was a user's name and no token, so the user's own helper has the password.
        status, output, said = attempt()
    if status and remote and session.ui.interactive and re.search(_WANTS_LOGIN, said):
        with _prompting:
            status, output, said = attempt(prompt=True)
    if status:
        raise _failure(status, said, remote)
    return output


def ca_bundle() -> str:
    """The certificates that the usual variables name. git reads none of those itself."""
    return next((os.environ[name] for name in _CA_VARIABLES if os.environ.get(name)), "")


def _call(
    command: list[str],
    env: dict[str, str],
    stdin: bytes,
    session: Session,
    remote: Spec | None,
    watch: Callable[[], None],
    prompt: bool = False,
) -> tuple[int, bytes, str]:
    """Unless it may prompt, git gets no terminal, and a process group that can be killed whole."""
    stall = {
        "GIT_HTTP_LOW_SPEED_LIMIT": "1",
        "GIT_HTTP_LOW_SPEED_TIME": f"{session.patience() + 2:.0f}",
    }
    try:
        process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=stall | env | ({} if prompt else {"GIT_TERMINAL_PROMPT": "0"}),
            cwd="/",
            start_new_session=not prompt,
        )
    except FileNotFoundError:
        raise PtError("git is not installed", "install git, then try again") from None

    def stop() -> None:
        with suppress(ProcessLookupError, PermissionError):
            (os.kill if prompt else os.killpg)(process.pid, signal.SIGKILL)

    session.on_close.add(stop)
    with process:
        try:
            if session.closed:
                raise PtError("interrupted")
            if remote:
                session.waiting.set()
            output, said = _converse(process, stdin, session, None if prompt else remote, watch)
        except BaseException:
            stop()
            raise
        finally:
            session.on_close.discard(stop)
    return process.returncode, output, said.decode(errors="replace")


def _converse(
    process: "subprocess.Popen[bytes]",
    stdin: bytes,
    session: Session,
    remote: Spec | None,
    watch: Callable[[], None],
) -> tuple[bytes, bytes]:
    """Like `communicate`, but it is silence that times out, however long the work takes."""
    assert process.stdin and process.stdout and process.stderr
    output, said = bytearray(), bytearray()
    unsent = memoryview(stdin)
    with selectors.PollSelector() as selector:
        selector.register(process.stdin, selectors.EVENT_WRITE)
        selector.register(process.stdout, selectors.EVENT_READ, output)
        selector.register(process.stderr, selectors.EVENT_READ, said)
        patience, heard, watched = session.patience(), time.monotonic(), time.monotonic()
        while selector.get_map():
            ready = selector.select(min(_TICK, patience))
            now = time.monotonic()
            for key, _ in ready:
                if key.data is None:
                    try:
                        unsent = unsent[os.write(key.fd, unsent[:512]) :]
                    except BrokenPipeError:
                        unsent = unsent[:0]
                    if not unsent:
                        selector.unregister(process.stdin)
                        process.stdin.close()
                elif chunk := os.read(key.fd, 1 << 16):
                    key.data.extend(chunk)
                else:
                    selector.unregister(key.fileobj)
            if ready:
                heard = now
            elif process.poll() is not None and not selector.select(0):
                break  # An ssh master or a credential daemon outlives git and keeps the pipe.
            elif remote and now - heard > patience:
                message = f"{remote.location} was silent for {patience:.3g} s"
                raise Unreachable(message, "try again, or allow more seconds with PT_TIMEOUT")
            if now - watched > _TICK:
                watched = now
                watch()
            limits.PACKAGE.check(len(output) - 100 * limits.FILES.most, "the package")
    return bytes(output), bytes(said)


def _failure(status: int, said: str, remote: Spec | None) -> GitError:
    progress = re.compile(r"\d+% \(|objects: |^remote: Total|^warning: filtering|^hint:")
    lines = [line.strip() for line in redact(said).splitlines() if not progress.search(line)]
    reason = [line.removeprefix("fatal: ") for line in lines if line][-6:]
    if not remote:
        error = GitError("git failed", details=reason)
    else:
        hint = f"check the address, and that `git ls-remote {remote.location}` works"
        if re.search(_WANTS_LOGIN + "|Authentication failed", said):
            hint = (
                "check the address; a private repository needs a git credential helper or ssh key"
            )
        elif "No space left" in said:
            hint = "free some disk space; `pt cache clean` may help"
        error = GitError(f"could not fetch {remote.location}", hint, reason)
    error.stderr, error.status = said, status
    return error
