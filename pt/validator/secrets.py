"""Secrets left in a package. A finding says where one is, and never what it is."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from pt import git, layout
from pt.findings import Report, Rule
from pt.plankjson import as_object, as_text
from pt.sources import work_tree
from pt.tree import Tree
from pt.validator.run import Run
from pt.validator.subject import Source

SECRET = Rule(
    "secret",
    "advice",
    "A file holds what looks like a token, a password or a private key, or a `.env` file that git "
    "does not ignore is inside the package.",
    "remove it, and revoke it if it was ever pushed; a server can read it from its environment",
)

# Each pattern opens with plain text, which is quick to look for.
_TOKENS = (
    ("a GitHub token", b"ghp_", rb"[A-Za-z0-9]{36}"),
    ("a GitHub token", b"gho_", rb"[A-Za-z0-9]{36}"),
    ("a GitHub token", b"github_pat_", rb"\w{60,}"),
    ("a GitLab token", b"glpat-", rb"[\w-]{20,}"),
    ("an API key", b"sk-", rb"(?:(?:ant|proj|or)-[\w-]{32,}|[A-Za-z0-9]{40,})"),
    ("a Stripe key", b"sk_live_", rb"[A-Za-z0-9]{20,}"),
    ("an AWS key", b"AKIA", rb"[A-Z0-9]{16}(?![\w+/])"),
    ("a Google key", b"AIza", rb"[\w-]{35}(?![\w+/])"),
    ("a Slack token", b"xox", rb"[bpa]-\d[\w-]{20,}"),
    ("a private key", b"PRIVATE KEY-----", rb"(?:\s|\\[rn]){1,99}[A-Za-z0-9+/]{40,}"),
)
_ANY = re.compile(b"|".join(start for _, start, _ in _TOKENS))  # Quicker on a short file.
_PLACEHOLDER = r"(?i)example|your|xxxx|\.\.\.|placeholder|change.?me|[$<{]"


def check_files(tree: Tree, report: Report) -> None:
    for path, file in tree.items():
        if path == layout.VECTORS_FILE or (len(file.data) < 2000 and not _ANY.search(file.data)):
            continue
        for kind, start, rest in _TOKENS:
            if start in file.data and (offset := _first(file.data, start, rest)) is not None:
                line = file.data.count(b"\n", 0, offset) + 1
                before = file.data[file.data.rfind(b"\n", 0, offset) + 1 : offset]
                column = len(before.decode(errors="replace")) + 1
                report.add(SECRET, path, f"this looks like {kind}", line=line, column=column)


def holds_token(text: str) -> bool:
    """Whether `check_files` reports this text wherever it stands."""
    data = text.encode(errors="backslashreplace")
    return any(_first(data, start, rest) is not None for _, start, rest in _TOKENS)


def masked(text: str) -> str:
    """A message without the tokens that it may quote."""
    data = text.encode(errors="backslashreplace")
    for _, start, rest in _TOKENS:
        if start in data:
            data = re.sub(start + rest, start + b"***", data)
    return data.decode()


def written_out(server: Any) -> Iterator[tuple[str, str]]:
    """The table and the name of each variable or header of a server that spells out a secret."""
    from pt.formats import credentials

    for table in ("env", "headers"):
        for name, value in as_object(as_object(server).get(table)).items():
            text = as_text(value)
            is_literal = len(text) >= 8 and not re.search(_PLACEHOLDER, text)
            if is_literal and credentials.is_secret(name, text):
                yield table, name


def check_left_out(run: Run, source: Source, left_out: Sequence[str], report: Report) -> None:
    """pt leaves `.env` files out of a package, but git and plank's installer do not."""
    for path in left_out:
        if not re.search(r"(?i)(^|/)\.env(\.[^/]*)?$", path):
            continue
        folder = source.site.label
        if source.opened.spec.kind != "folder" or not work_tree(folder):
            message = "pt leaves this file out, but plank's own installer would copy it"
            report.add(SECRET, path, message, hint="move it out of the package")
        elif not _is_ignored(run, folder, path):
            hint = "list it in .gitignore; if git tracks it, also `git rm --cached` it"
            report.add(SECRET, path, "git does not ignore this file of secrets", hint=hint)


def _first(data: bytes, start: bytes, rest: bytes) -> int | None:
    for match in re.finditer(start + rest, data):
        inside_a_word = data[max(match.start() - 1, 0) : match.start()].isalnum()
        if not inside_a_word and not re.search(_PLACEHOLDER, match[0].decode()):
            return match.start()
    return None


def _is_ignored(run: Run, folder: str, path: str) -> bool:
    try:
        return bool(git.run(["-C", folder, "check-ignore", "--", path], run.session))
    except git.GitError:
        return False
