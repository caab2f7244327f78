"""new, validate and schema."""

import shlex

import click

import pt
from pt import console
from pt.commands import flags
from pt.errors import UsageError
from pt.present import findings

_STARTERS = "Begin with frontend, testing, security or protocol."
_FORMATS = click.Choice(findings.FORMATS)


@flags.command(*flags.CHANGING)
@click.argument("name")
@click.option("--starter", default="", metavar="KIND", help=_STARTERS)
@click.option(
    "--from",
    "installed",
    default="",
    metavar="INSTALLED",
    shell_complete=flags.profile_names,
    help="Copy an installed profile, with your edits.",
)
@click.option("--marketplace", is_flag=True, help="Make a marketplace, with its CI workflow.")
def new(name: str, starter: str, installed: str, marketplace: bool) -> None:
    """Start a profile or a marketplace in the folder NAME."""
    made = pt.new(
        name, starter=starter, from_installed=installed, marketplace=marketplace, **flags.options()
    )
    path = shlex.quote(str(made.folder) if made.folder.is_absolute() else f"./{made.folder}")
    flags.done("Created", "create", f"{path}, with {console.count(len(made.files), 'file')}")
    for note in made.notes:
        console.warn(note)
    if flags.given("json"):
        console.out_json(made._asdict() | {"folder": str(made.folder)})
    elif not flags.given("quiet") and not flags.given("dry_run"):
        trial = f"try it with `pt install -e {path}` and `pt run {shlex.quote(made.folder.name)}`"
        readme = "its README.md says how to turn on CI and add a profile"
        console.say(readme if marketplace else trial, "next:")


@flags.command("json")
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path())
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option("--remote", is_flag=True, help="Also fetch and check remote entries.")
@click.option("--since", default="", metavar="REF", help="Compare with a git commit or branch.")
@click.option("--ignore", multiple=True, metavar="RULE", help="Ignore a rule. May be repeated.")
@click.option("--format", "form", type=_FORMATS, default="text", help="How to print findings.")
def validate(
    paths: tuple[str, ...],
    strict: bool,
    remote: bool,
    since: str,
    ignore: tuple[str, ...],
    form: str,
) -> int:
    """Check profiles, plugins, marketplaces, archives, vectors files, indexes and locks."""
    if flags.given("json") and form not in ("text", "json"):
        message = f"`--json` and `--format {form}` contradict each other"
        raise UsageError(message, "pass one of them")
    result = pt.validate(
        *paths, strict=strict, remote=remote, since=since, ignore=ignore, **flags.options()
    )
    form = "json" if flags.given("json") else form
    return findings.show(result, form, flags.given("quiet"), fetched=remote)


@flags.command()
@click.argument("name")
def schema(name: str) -> None:
    """Print the JSON Schema of a manifest, marketplace, index, vectors file or lock."""
    console.out_json(pt.schema(name))
