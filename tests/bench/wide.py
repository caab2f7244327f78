"""Every command on large inputs, and on a tenth of each.

A function takes a world and a size. It returns the command's trial, and the same call to the API.
"""

import json
from functools import cache

from tests.bench import inputs
from tests.bench.inputs import has, names, package, publish
from tests.bench.report import GROWTH, Workload, growth
from tests.bench.tools import PT, PYTHON
from tests.bench.world import Machine, Trial, remove
from tests.support import builders

WORKLOADS = []
ALWAYS = []

INSTALLED = ("{:,} installed profiles", 1000)
FILES = ("A profile of {:,} files", 5000)
STORE = ("A {} MB vector store", 100)
MARKET = ("A marketplace of {:,} entries", 2000)
TAGS = ("A repository with {:,} tags", 2000)
TOGETHER = ("{} profiles from one repository", 200)
APART = ("{} profiles from a repository each", 200)
GRAPH = ("A dependency graph {} deep", 200)
INDEX = ("An index of {:,} packages", 10_000)


def workload(subject, action, seconds=None):
    """One with a limit in `seconds` is part of every run."""
    wording, size = subject

    def register(function):
        def trials(world):
            for label, amount in (("N", size // 10), ("10N", size)):
                trial, call = function(world, amount)
                yield f"command {label}", trial
                yield f"API {label}", trial._replace(command=[PYTHON, "-c", f"import pt; {call}"])

        title = f"{wording.format(size)}: {action}"
        (ALWAYS if seconds else WORKLOADS).append(Workload(title, GROWTH, trials, growth(seconds)))
        return function

    return register


def both(machine, before, check, command, *args, api=""):
    """A command and the API's function of the same name, which prints what it returns."""
    call = f"pt.{api or command}(*{list(map(str, args))})"
    changes = command in ("install", "uninstall", "update", "rollback", "sync")
    trial = Trial(machine, [PT, *command.split(), *args], before, check)
    return trial, call if changes else f"print({call})"


def installing(world, packages, command, *args):
    machine = Machine(world)
    return both(machine, machine.wipe, lambda _: has(machine, packages), command, *args)


def stay():
    """Leave the scene, caches too, as it is."""


def says(text, times=1):
    return lambda output: output.count(text) >= times


def names_all(wanted):
    return lambda output: all(name in output for name in wanted)


def together(world, count, repository):
    """A repository with two releases of many packages: their files at `v2`, and their sources."""
    old, new = ({name: package(name, v) for name in names(count)} for v in ("1.0.0", "2.0.0"))
    url = publish(world, repository, inputs.market(old), inputs.market(new), tags=("v1", "v2"))
    return new, [f"{url}:{name}" for name in new]


def install_before_update(machine, repository, sources):
    machine.wipe()
    inputs.move(machine.world, repository, "v1")
    try:
        machine.pt("install", *sources)
    finally:
        inputs.move(machine.world, repository, "v2")
    machine.chill()


@cache
def crowded(world, count):
    """A machine with many profiles, fifty from each repository. One in fifty worries doctor."""
    machine, everyone = Machine(world), names(count)
    for start in range(0, count, 50):
        packages = {name: package(name) for name in everyone[start : start + 50]}
        last = everyone[start + 49]
        packages[last] = package(last, requiresEnv=[{"name": "UNSET", "required": False}])
        url = publish(world, f"crowd-{start}", inputs.market(packages))
        machine.pt("install", *(f"{url}:{name}" for name in packages))
    return machine


@workload(INSTALLED, "list")
def list_many(world, count):
    machine = crowded(world, count)
    return both(machine, machine.chill, names_all(names(count)), "list", api="list_profiles")


@workload(INSTALLED, "run (warm cache)")
def run(world, count):
    return both(
        crowded(world, count), stay, says("--profile"), "run", "p00007", api="prepare_launch"
    )


@workload(INSTALLED, "show")
def show(world, count):
    machine = crowded(world, count)
    return both(machine, machine.chill, says("p00007"), "show", "p00007")


@workload(INSTALLED, "doctor")
def doctor(world, count):
    machine = crowded(world, count)
    return both(machine, machine.chill, says("UNSET", count // 50), "doctor")


@workload(INSTALLED, "outdated")
def outdated(world, count):
    machine = crowded(world, count)
    return both(machine, machine.chill, says("current", count), "outdated")


def one_more(world, count, installed):
    """The crowded machine, the source of `small`, and a step that leaves that installed or not."""
    machine, url = crowded(world, count), publish(world, "small", package("small"))

    def before():
        if (machine.profiles / "small").exists() != installed:
            machine.pt(*(["install", url] if installed else ["uninstall", "small"]))
        machine.chill()

    return machine, url, before


@workload(INSTALLED, "install one more")
def install_one_more(world, count):
    machine, url, before = one_more(world, count, installed=False)
    return both(
        machine, before, lambda _: has(machine, {"small": package("small")}), "install", url
    )


@workload(INSTALLED, "uninstall one")
def uninstall_one(world, count):
    machine, _, before = one_more(world, count, installed=True)
    gone = machine.profiles / "small"
    return both(machine, before, lambda _: not gone.exists(), "uninstall", "small")


EDIT = {"notes/0/1.md": "My own note.\n"}


@cache
def bulky(world, count):
    """A profile's repository, URL and two releases, which differ in a tenth of their 1 KB files."""
    paths = [f"notes/{number // 100}/{number}.md" for number in range(count - 6)]
    old = package("bulky") | {path: inputs.noise(path, 750) for path in paths}
    new = old | package("bulky", "2.0.0") | {p: inputs.noise(p * 2, 750) for p in paths[::10]}
    repository = f"bulky-{count}"
    return repository, publish(world, repository, old, new, tags=("v1", "v2")), old, new


def edited(machine, count):
    repository, url, *_ = bulky(machine.world, count)
    install_before_update(machine, repository, [url])
    builders.write(machine.profiles / "bulky", EDIT)


@workload(FILES, "install")
def install_bulky(world, count):
    _, url, _, new = bulky(world, count)
    return installing(world, {"bulky": new}, "install", url)


@workload(FILES, "update with an edit")
def update_bulky(world, count):
    machine, merged = Machine(world), {"bulky": bulky(world, count)[3] | EDIT}
    return both(machine, lambda: edited(machine, count), lambda _: has(machine, merged), "update")


@workload(FILES, "diff")
def diff(world, count):
    machine = Machine(world)
    edited(machine, count)
    return both(machine, machine.chill, says("+My own note."), "diff", "bulky")


@workload(FILES, "rollback")
def rollback(world, count):
    machine, old = Machine(world), {"bulky": bulky(world, count)[2] | EDIT}

    def before():
        edited(machine, count)
        machine.pt("update")
        machine.chill()

    return both(machine, before, lambda _: has(machine, old), "rollback", "bulky")


@workload(FILES, "pack")
def pack(world, count):
    machine = Machine(world)
    folder = builders.write(machine.root / "bulky", bulky(world, count)[3])

    def check(_):
        return any(made.stat().st_size > count * 700 for made in machine.work.rglob("*.tar.gz"))

    return both(machine, machine.wipe, check, "pack", folder)


@workload(FILES, "validate")
def validate_bulky(world, count):
    machine = Machine(world)
    folder = builders.write(machine.root / "bulky", bulky(world, count)[3] | {"prompt.md": "Hi.\n"})
    return both(machine, machine.chill, says("tool-protocol"), "validate", folder)


def holds(path, wanted):
    return [vector["name"] for vector in json.loads(path.read_bytes())[0]["vectors"]] == wanted


@workload(STORE, "merge one vector")
def merge(world, megabytes):
    machine, wanted = Machine(world), [*inputs.stored_names(megabytes), "new"]
    builders.write(machine.root, {"vectors.json": inputs.vectors("new")})

    def before():
        machine.wipe()
        inputs.give_store(machine, megabytes)

    source = machine.root / "vectors.json"
    return both(machine, before, lambda _: holds(machine.store, wanted), "install", source)


@workload(STORE, "list")
def list_vectors(world, megabytes):
    machine, check = Machine(world), names_all(inputs.stored_names(megabytes))
    inputs.give_store(machine, megabytes)
    return both(machine, machine.chill, check, "vectors list", api="list_vectors")


@workload(STORE, "export")
def export(world, megabytes):
    machine, wanted = Machine(world), inputs.stored_names(megabytes)
    inputs.give_store(machine, megabytes)
    out = machine.work / "out.json"
    command = [PT, "vectors", "export", "--out", out]
    trial = Trial(machine, command, lambda: remove(out), lambda _: holds(out, wanted))
    return trial, "open('out.json', 'wb').write(pt.export_vectors())"


@cache
def market(world, count):
    return publish(world, f"market-{count}", inputs.market({n: package(n) for n in names(count)}))


def flawed_market(world, count):
    """A marketplace's folder, and a check that the one flaw, in its last package, was reported."""
    packages = {name: package(name) for name in names(count)}
    files = inputs.market(packages)
    files[".claude-plugin/marketplace.json"]["plugins"][-1]["version"] = "9.9.9"
    return builders.write(world.root / f"flawed-{count}", files), says("9.9.9")


def subscribed(world, url):
    """A machine, and a step that leaves it with just this marketplace added and a cold cache."""
    machine = Machine(world)

    def before():
        machine.wipe()
        machine.pt("marketplace", "add", url)
        machine.chill()

    return machine, before


@workload(MARKET, "add")
def add(world, count):
    machine, url = Machine(world), market(world, count)

    def check(output):
        return str(count) in output.replace(",", "")

    return both(machine, machine.wipe, check, "marketplace add", url, api="add_marketplace")


@workload(MARKET, "search")
def search(world, count):
    check = says("agent", count)
    return both(*subscribed(world, market(world, count)), check, "search", "agent")


@workload(MARKET, "install")
def install_entry(world, count):
    (machine, before), last = subscribed(world, market(world, count)), names(count)[-1]
    wanted = {last: package(last)}
    return both(machine, before, lambda _: has(machine, wanted), "install", f"{last}@market")


@workload(MARKET, "validate")
def validate_market(world, count):
    machine, (folder, check) = Machine(world), flawed_market(world, count)
    return both(machine, machine.chill, check, "validate", folder)


@workload(MARKET, "index")
def make_index(world, count):
    machine = Machine(world)
    folder = builders.write(
        machine.root / "market", inputs.market({n: package(n) for n in names(count)})
    )

    def check(_):
        listed = json.loads((machine.work / "site/index.json").read_bytes())["packages"]
        return len(listed) == count == len(list(machine.work.rglob("*.tar.gz")))

    trial = Trial(machine, [PT, "index", folder, "--out", "site"], machine.wipe, check)
    return trial, f"pt.index({str(folder)!r}, out='site')"


def tagged(world, count):
    versions = [f"1.{number}.0" for number in range(count)]
    releases = [package("tagged", version) for version in versions]
    return publish(world, f"tagged-{count}", *releases, tags=[f"v{each}" for each in versions])


@workload(TAGS, "install")
def install_tip(world, count):
    newest = {"tagged": package("tagged", f"1.{count - 1}.0")}
    return installing(world, newest, "install", tagged(world, count))


@workload(TAGS, "install by a range")
def install_range(world, count):
    wanted = {"tagged": package("tagged", "1.9.0")}
    return installing(world, wanted, "install", f"{tagged(world, count)}>=1.2,<1.10")


@workload(TAGS, "outdated, by a range")
def outdated_range(world, count):
    machine = Machine(world)
    machine.pt("install", f"{tagged(world, count)}>=1.2")
    return both(machine, machine.chill, says("current"), "outdated")


@workload(TOGETHER, "install")
def install_together(world, count):
    packages, sources = together(world, count, f"together-{count}")
    return installing(world, packages, "install", *sources)


@workload(TOGETHER, "sync")
def sync_together(world, count):
    packages, sources = together(world, count, f"together-{count}")
    return installing(world, packages, "sync", inputs.lock_of(world, *sources))


@workload(TOGETHER, "update")
def update_together(world, count):
    machine, repository = Machine(world), f"together-{count}"
    packages, sources = together(world, count, repository)

    def before():
        install_before_update(machine, repository, sources)

    return both(machine, before, lambda _: has(machine, packages), "update")


@workload(APART, "sync")
def sync_apart(world, count):
    packages, urls = inputs.apart(world, count)
    return installing(world, packages, "sync", inputs.lock_of(world, *urls))


def vendored(machine, name, wanted):
    """Whether a profile holds the skill of each of these plugins, given with their versions."""
    skills = (machine.profiles / name).rglob("SKILL.md")
    return set(wanted) <= {skill.read_text().splitlines()[-1] for skill in skills}


@workload(GRAPH, "install")
def install_graph(world, depth):
    """Each plugin needs the next two, so the paths to the last one are past counting."""
    machine, chain = Machine(world), names(depth)
    needs = [{"name": name, "version": "^1.0.0"} for name in chain]
    packages = {
        n: builders.plugin(n, dependencies=needs[at : at + 2]) for at, n in enumerate(chain, 1)
    }
    packages["top"] = package("top", dependencies=needs[:1])
    url = publish(world, f"graph-{depth}", inputs.market(packages))
    wanted = [f"{name} 1.0.0" for name in chain]
    return both(
        machine, machine.wipe, lambda _: vendored(machine, "top", wanted), "install", f"{url}:top"
    )


@workload(INDEX, "search", seconds=1)
def search_index(world, count):
    last = names(count)[-1]
    return both(*subscribed(world, inputs.index(world, count)), says(f"The {last}"), "search", last)


@workload(INDEX, "resolve and install, with 3 dependencies", seconds=1)
def resolve_index(world, count):
    (machine, before), last = subscribed(world, inputs.index(world, count)), names(count)[-1]

    def check(_):
        is_there = has(machine, {last: package(last, "1.1.0")})
        return is_there and vendored(machine, last, ["p00000 1.1.0"])

    return both(machine, before, check, "install", f"{last}@big<2")
