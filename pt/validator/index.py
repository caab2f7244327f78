"""Validating an index: its shape, each archive against its hashes, and each newest package."""

from index_schema.base import salvage
from index_schema.index import Index, Project, Release
from pt import tree
from pt.errors import InvalidPackage, PtError
from pt.findings import Report, Rule
from pt.resolve import locate, versions
from pt.resolve import package as packages
from pt.resolve.catalog import Catalog
from pt.sources import open_source
from pt.validator import marketplace, package
from pt.validator.places import Entry, Site
from pt.validator.run import Run

BAD_RELEASE = Rule(
    "release-mismatch",
    "error",
    "An archive that an index lists is missing, or does not match the index's hashes.",
    "publish the archive, or write the index again with `pt index`",
)


def check(run: Run, catalog: Catalog, site: Site, report: Report) -> None:
    for problem in salvage(Index, catalog.document | {"packages": []})[1]:
        report.add(marketplace.BAD_MARKETPLACE, "", str(problem), problem.at)
    releases: list[tuple[Entry, Release, bool]] = []
    for entry in marketplace.entries_of(catalog, site, "packages", report):
        project, problems = salvage(Project, entry.fields)
        for problem in problems:
            message = f"the entry `{entry.name}`: {problem}"
            hint = "write the index again with `pt index`"
            report.add(marketplace.BAD_ENTRY, "", message, (*entry.at, *problem.at), hint=hint)
        if project and not problems:
            newest = versions.newest_first(release.version for release in project.versions)[0]
            for number, release in enumerate(project.versions):
                listed = entry._replace(fields=release.overlay, at=(*entry.at, "versions", number))
                releases.append((listed, release, release.version == newest))
    run.session.gather_all("Reading", lambda each: _check_release(run, *each), releases)


def _check_release(run: Run, entry: Entry, release: Release, is_newest: bool) -> None:
    """An older release is past mending, so only its hashes are checked."""
    title = f"{entry.name} {release.version}"
    try:
        spec = entry.catalog.archive(release.url, release.sha256)
        if not run.remote and not spec.is_local:
            run.unchecked.append(title)
            return
        opened = open_source(spec, run.session)
        path = locate.locate(opened, any_plugin=True)
        if tree.digest(packages.read(opened, path)[0]) != release.hash:
            raise InvalidPackage(f"the files of {title} do not match its `hash`")
    except PtError as error:
        run.add([entry.place(package.failure(BAD_RELEASE, error, "url"))])
        return
    if is_newest:
        package.check(run, opened, path, [entry], remote=True)
