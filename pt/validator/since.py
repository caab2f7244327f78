"""What a change does to a package's users: the working tree against an earlier commit."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pt import build, git, layout, permissions, plankjson, tree
from pt.build import components, servers
from pt.build.components import Components
from pt.errors import NotFound, PtError, UsageError
from pt.findings import Report, Rule
from pt.lockfile import Choices
from pt.permissions import Grant
from pt.plankjson import as_list, as_object, as_text
from pt.resolve import catalog as catalogs
from pt.resolve import versions
from pt.session import Session
from pt.sources import Opened, work_tree
from pt.sources.collect import collect
from pt.sources.remote import GitView, Remote
from pt.sources.view import join
from pt.spec import Spec
from pt.tree import FOLDER, File, Tree
from pt.validator.advice import plank_version
from pt.validator.places import shown
from pt.validator.run import Run
from pt.validator.subject import ROOT, Source, Subject

NOT_BUMPED = Rule(
    "version-not-bumped",
    "error",
    "With `--since`: a package's content changed and its version did not, so plank and Claude Code "
    "never offer the change to those who have it installed.",
    "raise the version",
)
WENT_DOWN = Rule(
    "version-went-down",
    "error",
    "With `--since`: a package's version is lower than it was.",
    "give it a version above the earlier one",
)
WIDENED = Rule(
    "permissions-widened",
    "advice",
    "With `--since`: a package may do more than it did. `pt update` asks each of its users first.",
    "check that this is meant",
)

# These belong to the repository, even when a package is the whole of it.
_HOUSEKEEPING = (".github/", ".gitignore", ".pre-commit-config.yaml", "pt.toml", "pt.lock")


class Baseline:
    """A checkout at the commit where its history left `ref`, or at `ref` in a shallow clone."""

    def __init__(self, root: str, ref: str, session: Session) -> None:
        self.root, self.session = root, session
        if not os.path.isdir(root) or not work_tree(root):
            raise UsageError(f"{shown(root)} is in no git checkout", "drop `--since`")
        commit = self._commit(ref)
        repo = Path(self._git("rev-parse", "--absolute-git-dir").removesuffix("\n"))
        self.view = GitView(Remote(Spec("git", root, root), session), repo, commit)
        # git knows what it ignores and which line ends it converts, so it says what was touched.
        changed = self._git("diff", "--name-only", "--no-renames", "-z", commit, "--")
        new = self._git("ls-files", "--others", "--exclude-standard", "-z")
        self.touched = set((changed + new).split("\0")[:-1])
        self.entries: dict[str, dict[str, Any]] = {}
        self._last: tuple[Source, Source | None, set[str]] | None = None

    def prepare(self, marketplace: str, folders: Iterable[str]) -> None:
        """Read a marketplace's earlier entries, and the files of its folders in one go."""
        opened = Opened(self.view.origin.spec, self.view, "")
        try:
            found = self.view.find("", [marketplace])
            self.entries = catalogs.read_at(opened, found, "").entries if found else {}
        except PtError:
            self.entries = {}
        pending, files = list(folders), []
        while pending:
            path = pending.pop()
            pending += [join(path, name) for name in self.view.names(path)]
            files += [path] * (self.view.mode(path) in (tree.REGULAR, tree.EXECUTABLE))
        self.view.read(files)

    def earlier(self, source: Source) -> tuple[Source | None, set[str]]:
        """A package as it was, if it was there, and the paths in it that have changed."""
        if not self._last or self._last[0] is not source:
            old = None
            if self.view.mode(source.path) == FOLDER:
                files = collect(self.view, source.path, Report())[0]
                old = Source(source.opened._replace(view=self.view), source.path, files, "")
            differing = tree.changed(old.tree, source.tree) if old else []
            self._last = source, old, {p for p in differing if self._was_touched(source, p)}
        return self._last[1:]

    def _was_touched(self, source: Source, path: str) -> bool:
        whole = join(source.path, path)
        if whole.startswith(_HOUSEKEEPING) or path in layout.MARKETPLACES:
            return False
        steps = [whole[:end] for end, letter in enumerate(whole + "/") if letter == "/"]
        real = source.opened.view.resolve(whole) if path in source.tree else None
        return real in self.touched or not self.touched.isdisjoint(steps)

    def _commit(self, ref: str) -> str:
        try:
            commit = self._git("rev-parse", "-q", "--verify", "--end-of-options", ref + "^{commit}")
        except git.GitError as error:
            if error.status != 1:
                raise
            hint = "fetch it first, as in `git fetch origin main`; CI often clones one commit only"
            raise NotFound(
                f"{shown(self.root)} has no commit, branch or tag `{ref}`", hint
            ) from None
        try:
            return self._git("merge-base", commit.strip(), "HEAD").strip()
        except git.GitError:
            return commit.strip()

    def _git(self, *args: str) -> str:
        return os.fsdecode(git.run(["-C", self.root, *args], self.session))


def check(run: Run, subject: Subject, parts: Components) -> None:
    baseline = run.baseline(subject.source.opened.spec.location)
    source, changed = baseline.earlier(subject.source)
    entry = subject.entry
    if not source or (entry and entry.name not in baseline.entries):
        return
    old_entry = entry and entry._replace(fields=baseline.entries[entry.name])
    old = Subject(source, old_entry, subject.name, subject.ingredient.member)
    if entry and not subject.is_profile and subject.source.path == entry.catalog.root:
        changed = _of_components(changed, parts) if subject.added.get("skills") else changed
    if _listing(old) != _listing(subject):
        changed = changed | {"its entry"}
    _check_version(old, subject, sorted(changed), run.since)
    if changed and (lines := _widening(old, subject)):
        message = f"`{subject.name}` may do more than at {run.since}: {'; '.join(lines)}"
        subject.report.add(WIDENED, "", " ".join(message.split()), ("profile", "tools"))


def _listing(subject: Subject) -> dict[str, Any]:
    """What the entry adds to the package, less the words that describe it."""
    return components.overlay_of(subject.added, has_manifest=True)


def _of_components(changed: set[str], parts: Components) -> set[str]:
    """An entry that shares its marketplace's root is only what it lists."""
    files = {*parts.agents.values(), *parts.commands.values()}
    files |= {each.path for each in parts.servers + parts.hooks}
    homes = tuple(f"{home}/" for home in parts.skills.values())
    return {path for path in changed if path in files or path.startswith(homes)}


def _check_version(old: Subject, new: Subject, changed: list[str], ref: str) -> None:
    before, now = old.version, new.version
    seen = plank_version(before) if new.is_profile else None
    if versions.is_lower(now, before):
        message = f"`{new.name}` was {before} at {ref}, and is now {now}"
        new.report.add(WENT_DOWN, "", message, ("version",))
    elif changed and now and (now == before or (seen and seen == plank_version(now))):
        more = f" and {len(changed) - 3} more" if len(changed) > 3 else ""
        state = f"is still {now}" if now == before else f"is {now}, to plank the same as {before}"
        message = f"{', '.join(changed[:3])}{more} changed since {ref}, but `{new.name}` {state}"
        new.report.add(NOT_BUMPED, "", message, ("version",))


def _widening(old: Subject, new: Subject) -> list[str]:
    had = _dependencies(old)
    needs = [f"+ dependency {name}" for name in _dependencies(new) if name not in had]
    return permissions.widening(_grants(old), _grants(new)) + needs


def _dependencies(subject: Subject) -> list[str]:
    written = as_list(subject.manifest.get("dependencies"))
    return [as_text(as_object(each).get("name", each)) for each in written]


def _grants(subject: Subject) -> list[Grant]:
    if subject.is_profile:
        return permissions.granted(
            build.build(subject.ingredient, [], Choices(), ROOT, Report()), ROOT
        )
    return permissions.granted(_as_profile(subject), "CLAUDE_PLUGIN_ROOT")


def _as_profile(plugin: Subject) -> Tree:
    """A profile with no tools, and with all of a plugin's servers and hooks."""
    parts = components.components(plugin.listed, plugin.name, Report(), plugin.source.outline)
    hooks: dict[str, list[Any]] = {}
    for _, document in parts.hooks:
        for event, groups in layout.hook_events(document).items():
            hooks.setdefault(event, []).extend(as_list(groups))
    declared = {k: v for _, each in parts.servers for k, v in servers.declared(each).items()}
    documents = {
        layout.MANIFESTS[0]: {"profile": {"systemPrompt": "-", "tools": {"builtin": []}}},
        layout.MCP_FILE: {"mcpServers": declared},
        layout.HOOK_FILES[0]: hooks,
    }
    return plugin.listed | {path: File(plankjson.dumps(each)) for path, each in documents.items()}
