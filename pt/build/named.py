"""All that a profile must pass to be installed under a name. Install and validate both ask this."""

from collections.abc import Sequence

from pt.build import Ingredient, build
from pt.build.profile import check_name
from pt.findings import Report
from pt.lockfile import Choices
from pt.tree import Tree
from pt.vectors import values


def build_as(
    name: str,
    package: Ingredient,
    dependencies: Sequence[Ingredient],
    choices: Choices,
    root: str,
    report: Report,
) -> tuple[Tree, list[values.Vector]]:
    """The folder of the profile `name` at the path `root`, and the vectors that it brings."""
    folder = build(package, dependencies, choices, root, report)
    check_name(name, "", report)
    return folder, values.in_profile(folder, report)
