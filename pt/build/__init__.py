"""The build: a pure function from a package, its dependencies and the user's choices to a folder.

Each step takes a tree and a report, and returns a tree. Install refuses a build whose report holds
an error, and `pt validate` prints the same report, so what validates installs.
"""

from collections.abc import Sequence
from typing import NamedTuple

from pt import formats, tree
from pt.build import components, hooks, plugin_root, profile, servers, vendor
from pt.findings import Report
from pt.lockfile import Choices
from pt.tree import Tree


class Ingredient(NamedTuple):
    """A package as published. `overlay` is JSON: the manifest fields that a marketplace adds."""

    name: str
    tree: Tree
    member: str = ""
    overlay: str = ""


def native(package: Ingredient, report: Report) -> Tree:
    """A package as a plugin with a manifest, whatever format it came in."""
    listed = components.with_overlay(tree.content(package.tree), package.overlay)
    return formats.convert(listed, package.name, package.member, report)


def build(
    package: Ingredient,
    dependencies: Sequence[Ingredient],
    choices: Choices,
    root: str,
    report: Report,
) -> Tree:
    """The folder that plank should find at the path `root`."""
    folder = native(package, report)
    if report.at_level("error"):
        return folder
    folder = check(folder, report)
    folder = plugin_root.expand(folder, root)
    plugins = {each.name: components.with_overlay(each.tree, each.overlay) for each in dependencies}
    return vendor.vendor(folder, plugins, root, report)


def check(folder: Tree, report: Report) -> Tree:
    """Report what plank would refuse or misread in a profile, and repair what is safe to."""
    for step in (profile.check, servers.check, hooks.check):
        folder = step(folder, report)
    return folder
