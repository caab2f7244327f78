"""`pt new`: the files that a profile or a marketplace starts with."""

import os
from pathlib import Path
from typing import Any

from pt import files, layout, plankjson, tree
from pt.errors import PtError, UsageError, did_you_mean
from pt.sources import BUNDLED
from pt.tree import File, Tree

FIRST_VERSION = "0.1.0"

_PROMPT = """\
You are {name}, a helpful assistant. Answer briefly, and say so when you do not know.

{token}
"""
_WORKFLOW = """\
name: Validate

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  validate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      # Replace OWNER/pt with the repository that you have pt from.
      - uses: OWNER/pt/.github/actions/validate@main
        with:
          strict: true
"""
_README = """\
# {name}

A marketplace of plank profiles. To use it:

    pt marketplace add OWNER/{name}
    pt search

To add a profile, run `pt new profiles/NAME`, list it under `plugins` in
`.claude-plugin/marketplace.json`, and check it with `pt validate --strict`:

    {{"name": "NAME", "source": "./profiles/NAME", "description": "What it is for"}}
"""


def name_of(folder: Path) -> str:
    """The name for what goes into a folder, which must be free."""
    name = folder.name
    if problem := layout.name_problem(name) or ("it holds `@`" if "@" in name else ""):
        hint = "use letters, digits and `-`, as in `pt new my-agent`"
        raise UsageError(f"`{name or folder}` cannot be a name: {problem}", hint)
    if os.path.lexists(folder) and (not folder.is_dir() or any(folder.iterdir())):
        raise PtError(f"{folder} already exists", "choose another name, or move that away")
    return name


def profile(name: str, starter: str = "") -> Tree:
    if not starter:
        block = {"systemPrompt": "prompt.md", "tools": {"builtin": ["read", "more"]}}
        manifest = {"description": f"The {name} agent", "profile": block}
        prompt = _PROMPT.format(name=name, token=layout.TOOL_PROTOCOL)
        return renamed({"prompt.md": File(prompt.encode())}, manifest, name)
    listed = plankjson.object_in((BUNDLED / layout.MARKETPLACES[1]).read_bytes())["plugins"]
    known = [entry["name"] for entry in listed]
    if (kind := starter.strip().lower()) not in known:
        hint = did_you_mean(starter, known, f"name one of {', '.join(known)}")
        raise UsageError(f"there is no starter `{starter}`", hint)
    # pt's own copy may be read-only.
    found = {path: File(file.data) for path, file in tree.read(BUNDLED / kind).items()}
    return renamed(found, layout.manifest(found), name)


def marketplace(name: str) -> Tree:
    listing = {"name": name, "owner": {"name": name}, "plugins": []}
    return {
        layout.MARKETPLACES[1]: File(plankjson.dumps(listing)),
        ".github/workflows/validate.yml": File(_WORKFLOW.encode()),
        "README.md": File(_README.format(name=name).encode()),
    }


def renamed(package: Tree, manifest: dict[str, Any], name: str) -> Tree:
    """A package as the first version of `name`, with this as its only manifest."""
    own = {"name": name, "version": FIRST_VERSION}
    rest = {path: file for path, file in package.items() if path not in layout.MANIFESTS}
    return rest | {layout.MANIFESTS[0]: File(plankjson.dumps(own | manifest | own))}


def write(package: Tree, folder: Path) -> None:
    """The folder appears whole or not at all. A rename fails on one that has gained a file."""
    target = folder.resolve()
    aside = target.with_name(f".pt-new-{os.urandom(4).hex()}")
    try:
        tree.write(package, aside)
        os.rename(aside, target)
    finally:
        files.remove_tree(aside)
