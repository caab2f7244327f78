"""Packages in other agents' formats, converted into profiles that plank loads.

Each format is a module with a `convert(draft)`, imported only when that format is seen.
"""

from collections.abc import Collection
from importlib import import_module

from pt import layout
from pt.findings import Report
from pt.tree import Tree

MULTICA_PROMPTS = (
    *("identity.md", "soul.md", "tools.md", "memory.md", "bootstrap.md"),
    *("user.md", "workspace.md"),
)
_OWN_NAMES = {
    "hermes": {"distribution.yaml", "soul.md", "config.yaml", "mcp.json"},
    "apx": {"profile.json", "profile.md", "config.schema.json", "routines"},
    "multica": {*MULTICA_PROMPTS, "heartbeat.md", "config.json", "skills"},
}


def recognises(names: Collection[str]) -> bool:
    """Whether a folder that holds these names, and no plugin manifest, is a package."""
    return bool(_of_folder(names))


def names_its_folder(name: str, names: Collection[str]) -> bool:
    """Whether a file is one of those that make the folder, which holds `names`, a package."""
    return name.casefold() in _OWN_NAMES.get(_of_folder(names), ())


def stands_alone(name: str, data: bytes) -> bool:
    """Whether a file is a package by itself: an agent's page, or Task Monki's records."""
    if name.lower().endswith(".md"):
        from pt.formats import claude_code

        return claude_code.is_agent(name, data)
    if name.lower().endswith(".json") and b'"instructions"' in data:
        from pt.formats import task_monki

        return task_monki.is_library(data)
    return False


def members(package: Tree) -> list[str]:
    """The names of the profiles in a package that holds a list of them; else empty."""
    kind, path = _identify(package)
    if kind != "task_monki":
        return []
    from pt.formats import task_monki

    return task_monki.members(package[path].data)


def convert(package: Tree, name: str, member: str, report: Report) -> Tree:
    """The package in plank's own format. `name` is its folder's, for a format that has no name.

    A package that is in no other format comes back as it is, and one that is refused, empty.
    """
    kind, path = _identify(package)
    if not kind:
        return package
    from pt.formats.draft import Draft, Refused

    draft = Draft(package, name, path, member, report)
    try:
        import_module(f"{__name__}.{kind}").convert(draft)
    except Refused:
        return {}
    return draft.finished()


def is_paperwork(name: str) -> bool:
    """Whether a name is one that any repository may have, whatever it holds."""
    about = (".", "readme", "changelog", "contributing")
    return name.casefold().startswith(about) or is_licence(name)


def is_licence(name: str) -> bool:
    return name.casefold().startswith(("license", "licence", "copying", "notice"))


def _identify(package: Tree) -> tuple[str, str]:
    """The module for a package's format, and the file that is the package if one is."""
    if layout.first_of(package, layout.MANIFESTS):
        return "", ""
    if kind := _of_folder({path.partition("/")[0] for path in package}):
        return kind, ""
    top = [path for path in package if "/" not in path]
    found = [path for path in top if stands_alone(path, package[path].data)]
    if len(package) == 1 and not found:
        found = [path for path in top if path.lower().endswith(".md")]
    if len(found) != 1:
        return "", ""
    return "claude_code" if found[0].lower().endswith(".md") else "task_monki", found[0]


def _of_folder(names: Collection[str]) -> str:
    folded = {name.casefold() for name in names if not is_paperwork(name)}
    if "distribution.yaml" in names:
        return "hermes"
    if "profile.json" in folded and len(folded & _OWN_NAMES["apx"]) > 1:
        return "apx"
    # multica has no manifest and its other names are common, so they count only on their own.
    configured = "config.json" in folded and not folded.isdisjoint(MULTICA_PROMPTS)
    telling = configured or not folded.isdisjoint(("identity.md", "soul.md"))
    return "multica" if "soul.md" in names or (telling and folded <= _OWN_NAMES["multica"]) else ""
