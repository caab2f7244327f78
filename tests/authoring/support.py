"""Running `pt validate` and reading what it found."""

MARKET = ".claude-plugin/marketplace.json"
PLUGIN = ".claude-plugin/plugin.json"


def findings(world, *args):
    return world.pt("validate", "--format", "json", *args, code=None).json["findings"]


def rules(world, *args):
    return sorted(finding["rule"] for finding in findings(world, *args))


def places(world, *args):
    return [(finding["rule"], finding["path"]) for finding in findings(world, *args)]


def text_at(world, finding):
    """The rest of the line that a finding points into."""
    lines = (world.work / finding["path"]).read_text("utf-8-sig").split("\n")
    return lines[finding["line"] - 1][finding["column"] - 1 :]


def hook(command):
    return [{"hooks": [{"type": "command", "command": command}]}]
