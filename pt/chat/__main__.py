"""Settles everything that can be refused before it loads the agent library, which is slow."""

import os
import sys

from pt import console, paths
from pt.chat import options
from pt.errors import PtError, UsageError


def main(arguments: list[str]) -> int:
    """Run with `--profile NAME` and the user's arguments. Returns the exit status."""
    try:
        wanted = options.parse(arguments)
        return _launch(wanted) if wanted else 0
    except PtError as error:
        console.fail(error)
        return error.exit_code
    except BrokenPipeError:
        # Python flushes stdout once more as it exits, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        place = f": {paths.pretty(error.filename)}" if error.filename else ""
        console.fail(PtError(f"{error.strerror or error}{place}"))
        return 1
    except KeyboardInterrupt:
        return 130


def _launch(wanted: options.Options) -> int:
    from pt.chat import endpoint, saved, snapshot

    if wanted.resume is None:
        conversation = saved.Conversation(snapshot=snapshot.take(wanted))
        profile = conversation.snapshot
    else:
        conversation = saved.find(wanted.profile, wanted.resume)
        profile = conversation.snapshot.adjusted(wanted)
    target = endpoint.choose(wanted, conversation.endpoint, profile.suggested)
    conversation.endpoint = target.public()
    prompt = _prompt(wanted)

    from pt.chat import talk

    return talk.run(talk.Talk(wanted, conversation, profile, target), prompt)


def _prompt(wanted: options.Options) -> str | None:
    """The one prompt of a headless run; None when a person is there to type."""
    prompt = wanted.prompt
    if prompt is None and sys.stdin.isatty():
        if sys.stdout.isatty():
            return None
        raise UsageError("a conversation needs a terminal for its output", "pass `-p TEXT`")
    if prompt is None or prompt == "-":
        prompt = sys.stdin.buffer.read(options.TEXT.most + 1).decode("utf-8-sig", "replace")
    if len(prompt.encode()) > options.TEXT.most:
        raise UsageError(options.TEXT.excess("the prompt"), "send less")
    if not prompt.strip():
        raise UsageError("the prompt is empty", "pass `-p TEXT`, or run this in a terminal")
    return prompt


if __name__ == "__main__":
    console.prepare_streams()
    sys.exit(main(sys.argv[1:]))
