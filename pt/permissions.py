"""What a profile may do, and whether a change lets it do more."""

import json
import re
import shlex
from collections.abc import Iterator
from typing import Any, NamedTuple

from pt import layout
from pt.plankjson import as_list, as_object, as_text
from pt.spec import MASK, is_secret_name
from pt.tree import File, Tree, digest

# plank strips these from a plugin's settings as too powerful, but lets `profile.settings` set them.
_POWERFUL_SETTINGS = ("safety", "tools", "worktree", "pluginConfig")
_SCRIPTS = (
    ".sh",
    ".bash",
    ".py",
    ".js",
    ".mjs",
    ".cjs",
    ".ts",
    ".rb",
    ".pl",
    ".php",
    ".lua",
    ".jar",
)


class Grant(NamedTuple):
    """One permission. `definition` is all that declares it, and `code` hashes the files it runs."""

    kind: str  # tool | server | hook | wasm | agent | context | sandbox | setting | steering
    name: str
    detail: str = ""
    definition: str = ""
    code: str = ""

    def __str__(self) -> str:
        return f"{self.name}: {self.detail}" if self.detail else self.name

    def moved(self, old: str, new: str) -> "Grant":
        """This grant, had the profile been installed at another path."""
        detail, definition = (text.replace(old, new) for text in (self.detail, self.definition))
        return self._replace(detail=detail, definition=definition)

    def to_json(self) -> dict[str, str]:
        return {"kind": self.kind, "name": self.name, "detail": self.detail}


def granted(tree: Tree, root: str) -> list[Grant]:
    """What plank would allow the profile in `tree`, installed at the path `root`."""
    manifest = layout.manifest(tree)
    block = layout.profile_block(manifest)
    if not block:
        return []
    code = _Code(tree, root)
    grants = [Grant("tool", tool) for tool in layout.builtin_tools(block)]
    for name, server in layout.servers(tree).items():
        grants.append(code.behind(Grant("server", name, _describe(server)), server))
    for event, matcher, handler in layout.hooks(tree):
        is_prompt = handler.get("type") == "prompt"
        if action := as_text(handler.get("prompt" if is_prompt else "command")):
            name = f"{event}({matcher})" if matcher else event
            grant = Grant("hook", name, f"prompt {action!r}" if is_prompt else action)
            grants.append(code.behind(grant, handler))
    for module in map(as_object, as_list(manifest.get("wasm"))):
        path = layout.inside(as_text(module.get("module"))) or ""
        may = ", ".join(map(str, as_list(module.get("capabilities"))))
        grant = Grant("wasm", as_text(module.get("id")), f"{path} ({may})" if may else path)
        grants.append(grant._replace(definition=_canonical(module), code=code.named(path)))
    grants += _remote_agents(tree)
    for key, sees in (("folderContext", "the working folder"), ("agentsMd", "its AGENTS.md")):
        if block.get(key) is True:
            grants.append(Grant("context", key, f"is told about {sees}"))
    grants += _settings(
        layout.json_at(tree, layout.SETTINGS_FILE), as_object(block.get("settings"))
    )
    direction = as_text(as_object(block.get("steering")).get("direction"))
    if direction and (engine := as_text(block.get("recommendedModel"))):
        grants.append(Grant("steering", direction, f"on {engine}"))
    return grants


def widening(old: list[Grant], new: list[Grant]) -> list[str]:
    """A line for each way in which `new` allows more than `old`."""
    had, has = set(old), set(new)
    gone: dict[tuple[str, str], list[Grant]] = {}
    for grant in (grant for grant in old if grant not in has):
        gone.setdefault((grant.kind, grant.name), []).append(grant)
    added = [grant for grant in new if grant not in had and grant.kind != "steering"]
    tools = " ".join(grant.name for grant in added if grant.kind == "tool")
    lines = [f"+ tools  {tools}"] if tools else []
    for grant in (grant for grant in added if grant.kind != "tool"):
        rivals = gone.get((grant.kind, grant.name))
        lines += _replacement(rivals.pop(0), grant) if rivals else [f"+ {grant.kind}  {grant}"]
    hooks = (grant for (kind, _), grants in gone.items() if kind == "hook" for grant in grants)
    guards = (hook for hook in hooks if hook.name.startswith("PreToolUse"))
    return lines + [f"- hook  {guard} (it guarded tools)" for guard in guards]


def _replacement(old: Grant, new: Grant) -> list[str]:
    """How a grant changed. A long command's differing words are picked out."""
    if old.detail == new.detail:
        what = "code that it runs" if old.definition == new.definition else "its set-up"
        return [f"~ {new.kind}  {new} ({what} changed)"]
    before, after = old.detail.split(" "), new.detail.split(" ")
    if len(new.detail) < 100 or len(before) + len(after) > 2000:
        return [f"- {old.kind}  {old}", f"+ {new.kind}  {new}"]
    from difflib import SequenceMatcher

    lines = [f"~ {new.kind}  {new.name}"]
    for tag, start, end, first, last in SequenceMatcher(None, before, after).get_opcodes():
        for sign, words in (("-", before[start:end]), ("+", after[first:last])):
            lines += [f"    {sign} {' '.join(words)}"] if words and tag != "equal" else []
    return lines


def summary(grants: list[Grant]) -> list[tuple[str, str]]:
    """A label and a line for each thing that the profile may do."""
    tools = [grant.name for grant in grants if grant.kind == "tool"]
    everything = len(tools) == len(layout.BUILTIN_TOOLS)
    listed = "all builtin tools, the shell among them" if everything else " ".join(tools)
    return [("tools", listed or "none")] + [(g.kind, str(g)) for g in grants if g.kind != "tool"]


def is_script(path: str, file: File) -> bool:
    return file.kind == "x" or file.data.startswith(b"#!") or path.endswith(_SCRIPTS)


def words_in(command: str) -> set[str]:
    """The words of a command that could be the names of files."""
    return set(re.findall(r"[\w.@+-]+", command))


def _settings(plugin: dict[str, Any], profile: dict[str, Any]) -> Iterator[Grant]:
    for section in _POWERFUL_SETTINGS:
        inherited = as_object(plugin.get(section)) if section == "safety" else {}
        own = as_object(profile.get(section))
        for key, value in (inherited | own).items():
            if (section, key) != ("safety", "sandbox"):
                yield Grant("setting", f"{section}.{key}", _canonical(value))
            elif value is False or (value is not True and inherited.get(key) is False):
                yield Grant("sandbox", "off", "safety.sandbox is false")


def _describe(server: dict[str, Any]) -> str:
    if url := as_text(server.get("url")):
        return _address(url)
    words = [server["command"], *(arg for arg in as_list(server.get("args")) if type(arg) is str)]
    variables = [
        _assignment(name, shlex.quote(value))
        for name, value in as_object(server.get("env")).items()
        if isinstance(value, str)
    ]
    return " ".join([*variables, shlex.join(words)])


def _remote_agents(tree: Tree) -> Iterator[Grant]:
    """A sub-agent may name a provider of its own, and a variable to send there as its key."""
    for path, fields in layout.agents(tree).items():
        if (provider := fields.get("provider", "")) not in ("", "local"):
            host = _address(fields["base-url"]) if fields.get("base-url") else provider
            key = f"${fields['api-key-env']}" if fields.get("api-key-env") else "your API key"
            sent = [fields.get(name) for name in ("provider", "base-url", "api-key-env")]
            yield Grant(
                "agent", path, f"sends the conversation and {key} to {host}", _canonical(sent)
            )


def _address(url: str) -> str:
    """A URL with its secrets masked, and without its login, cut where a client would cut it."""
    url = re.sub(r"^([^/]*//)[^/?#\\]*@", r"\1", url)
    return re.sub(r"(?<=[?&])([^=&#]*)=([^&#]*)", lambda pair: _assignment(pair[1], pair[2]), url)


def _assignment(name: str, value: str) -> str:
    return f"{name}={MASK if is_secret_name(name) else value}"


class _Code:
    """Ties a grant to the code that it may run from the profile: new code is a new permission."""

    def __init__(self, tree: Tree, root: str) -> None:
        self._tree = tree
        # The path may be quoted for a shell, but its last parts hold nothing that needs quoting.
        tail = re.escape("/".join(root.split("/")[-2:]))
        self._home = rf"{tail}(?:/({re.escape(layout.DEPENDENCIES)}/[^/\s\"'\\]+))?"
        self._hashes: dict[tuple[str, str], str] = {}

    def behind(self, grant: Grant, declaration: dict[str, Any]) -> Grant:
        """Where it uses a plugin root: each file there that it names, and each script."""
        definition = _canonical(declaration)
        homes = sorted(set(re.findall(self._home, definition)))
        words = ["", *sorted(words_in(definition))]
        hashes = (self._hash(home, word) for home in homes for word in words)
        return grant._replace(definition=definition, code=" ".join(filter(None, hashes)))

    def named(self, path: str) -> str:
        return self._hash("", _last_word(path))

    def _hash(self, home: str, word: str) -> str:
        """Of the files in a plugin root whose name ends in this word; for "", of its scripts."""
        if not self._hashes:
            groups: dict[tuple[str, str], Tree] = {("", "/"): {}}
            for path, file in self._tree.items():
                parts = path.split("/")
                depth = 2 if parts[0] == layout.DEPENDENCIES else 0
                for key in (_last_word(path), "") if is_script(path, file) else (_last_word(path),):
                    groups.setdefault(("/".join(parts[:depth]), key), {})[path] = file
            self._hashes = {key: digest(files) for key, files in groups.items()}
        return self._hashes.get((home, word), "")


def _last_word(path: str) -> str:
    return re.split(r"[^\w.@+-]", path)[-1] or "/"


def _canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True, ensure_ascii=False)
