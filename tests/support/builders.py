"""Small real things to test with: profiles, folders, archives and repositories."""

import base64
import io
import json
import os
import shutil
import struct
import subprocess
import tarfile
import zipfile
from pathlib import Path
from typing import NamedTuple

from tests.support.server import GIT

MANIFEST = ".plank-plugin/plugin.json"
PROMPT = "You are a test agent.\n\n{{plank:tool-protocol}}\n"


class Link(NamedTuple):
    target: str


class Script(NamedTuple):
    """An executable file."""

    text: str


def profile(name="hal", version="1.0.0", *, prompt=PROMPT, files=None, top=None, **block):
    """A profile's files. `block` goes into the `profile` object and `top` beside it."""
    block = {"systemPrompt": "prompt.md", "tools": {"builtin": ["read"]}, **block}
    manifest = {"name": name, "version": version, "description": f"The {name} agent"}
    manifest |= {"profile": block, **(top or {})}
    return {MANIFEST: manifest, "prompt.md": prompt, **(files or {})}


def plugin(name, version="1.0.0", *, files=None, **top):
    """A plugin that is no profile, with one skill named after it."""
    skill = f"---\nname: {name}\ndescription: A skill\n---\n{name} {version}\n"
    manifest = {"name": name, "version": version, **top}
    return {".claude-plugin/plugin.json": manifest, f"skills/{name}/SKILL.md": skill} | (
        files or {}
    )


def marketplace(name, *entries, **top):
    """A marketplace file. An entry given as a name has the source `./NAME`."""
    plugins = [{"name": e, "source": f"./{e}"} if isinstance(e, str) else e for e in entries]
    listing = {"name": name, "owner": {"name": name}, "plugins": plugins, **top}
    return {".claude-plugin/marketplace.json": listing}


def floats(*numbers):
    return base64.b64encode(struct.pack(f"<{len(numbers)}f", *numbers)).decode()


def vectors(model="toy", **values):
    """The content of a vectors file, from `name=number` pairs."""
    listed = [{"name": name, "value": floats(number)} for name, number in values.items()]
    return [{"model": model, "vectors": listed}]


def within(folder, files):
    return {f"{folder}/{path}": content for path, content in files.items()}


def as_bytes(content):
    if isinstance(content, Script):
        return content.text.encode()
    if isinstance(content, dict | list):
        return json.dumps(content, indent=2, ensure_ascii=False).encode() + b"\n"
    return content.encode() if isinstance(content, str) else content


def write(folder, files):
    """Write text, bytes, JSON values, Links and Scripts; None deletes."""
    folder.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        target = folder / path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.unlink(missing_ok=True)
        if isinstance(content, Link):
            target.symlink_to(content.target)
        elif content is not None:
            target.write_bytes(as_bytes(content))
            if isinstance(content, Script):
                target.chmod(0o755)
    return folder


def read(folder):
    """Every file below a folder, as bytes by path."""
    found = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in found}


def archive(path, files):
    """Write a zip or a tar, as the path's ending says."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as packed:
            for name, content in files.items():
                member = zipfile.ZipInfo(name)
                is_link = isinstance(content, Link)
                mode = (
                    0o120777 if is_link else 0o100755 if isinstance(content, Script) else 0o100644
                )
                member.external_attr = mode << 16
                packed.writestr(member, content.target if is_link else as_bytes(content))
        return path
    with tarfile.open(path, "w" if path.suffix == ".tar" else "w:gz") as packed:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, Link):
                member.type, member.linkname = tarfile.SYMTYPE, content.target
                packed.addfile(member)
            else:
                member.size = len(as_bytes(content))
                member.mode = 0o755 if isinstance(content, Script) else 0o644
                packed.addfile(member, io.BytesIO(as_bytes(content)))
    return path


class Repo:
    """A git repository with a work tree, which a Server can serve as it is."""

    def __init__(self, path, branch="main"):
        self.path = path
        path.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q", "--template=", "-b", branch)

    def git(self, *args):
        who = {"NAME": "Test", "EMAIL": "test@example.invalid"}
        env = {f"GIT_{role}_{key}": who[key] for role in ("AUTHOR", "COMMITTER") for key in who}
        env |= {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        command = [GIT, "-C", self.path, "-c", "maintenance.auto=false", *args]
        return (
            subprocess.run(command, env=env, check=True, capture_output=True)
            .stdout.decode()
            .strip()
        )

    def commit(self, files, tag=None, replace=False):
        """Commit `files` over what is there, or in place of it. Returns the commit."""
        for child in self.path.iterdir() if replace else ():
            if child.name != ".git":
                shutil.rmtree(child) if child.is_dir() else child.unlink()
        write(self.path, files)
        self.git("add", "-Af")
        self.git("commit", "-q", "--allow-empty", "-m", "Change")
        if tag:
            self.git("tag", "-f", tag)
        return self.git("rev-parse", "HEAD")
