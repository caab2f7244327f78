"""Write the files that come from the code: `make generated`. A test fails when they drift."""

import json
from pathlib import Path

from index_schema.index import Index
from index_schema.lock import Lock
from index_schema.manifest import Manifest
from index_schema.marketplace import Marketplace
from index_schema.vectors import VectorsFile
from pt.validator.rules import all_rules

PROJECT = Path(__file__).parents[1]
MODELS = {
    "manifest": Manifest,
    "marketplace": Marketplace,
    "index": Index,
    "vectors": VectorsFile,
    "lock": Lock,
}

RULES = """\
# Rules

<!-- Written by `make generated` from the rules in the code. -->

`pt validate` and `pt install` share these rules. [maintainers.md](maintainers.md) says how to run
and to ignore them.

| Level | `pt validate` | `pt install` |
|---|---|---|
| error | error | refuses, if the rule concerns the package that it installs |
| repaired | error, since plank's own installer mends nothing | mends its copy, and says so |
| warning | warning | says so |
| advice | warning | says nothing |

| Rule | Level | What it finds | How to mend it |
|---|---|---|---|
"""


def schema(model):
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps(dialect | model.model_json_schema(), indent=2) + "\n"


def rule_reference():
    def row(*cells):
        return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |\n"

    return RULES + "".join(
        row(f"`{rule.id}`", rule.level, rule.summary, f"{rule.mend[0].upper()}{rule.mend[1:]}.")
        for rule in all_rules().values()
    )


def generated():
    """The text of each generated file, by its path in the project."""
    schemas = {f"index_schema/{name}.schema.json": schema(model) for name, model in MODELS.items()}
    return schemas | {"docs/rules.md": rule_reference()}


if __name__ == "__main__":
    for path, text in generated().items():
        (PROJECT / path).write_text(text, encoding="utf-8")
