"""Packages in other agents' formats, converted into profiles that plank loads."""

from collections.abc import Collection

from pt.findings import Report
from pt.tree import Tree


def recognises(names: Collection[str]) -> bool:
    """Whether a folder that holds these names, and no plugin manifest, is a package."""
    return False


def members(package: Tree) -> list[str]:
    """The names of the profiles in a package that holds a list of them; else empty."""
    return []


def convert(package: Tree, name: str, member: str, report: Report) -> Tree:
    """The package in plank's own format. `name` is its folder's, for a format that has no name."""
    return package
