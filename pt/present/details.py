"""The result of `pt show`."""

import json
from collections.abc import Iterator

from pt import console, paths, permissions
from pt.api.show import Details
from pt.lockfile import Entry, Pin
from pt.present.plans import rows


def show(details: Details) -> None:
    console.out(f"{details.name} {details.version}".strip(), "bold")
    if details.description:
        console.out(details.description)
    entry = details.entry
    facts = [("state", details.state + ", pinned" * bool(entry and entry.pinned))]
    facts += [("source", paths.pretty(details.source)), ("folder", paths.pretty(details.folder))]
    if entry:
        facts += [
            ("commit", entry.pin.commit),
            ("hash", entry.pin.hash),
            ("signer", entry.pin.signer),
        ]
        facts += [("vectors", ", ".join(f"{pin.model}/{pin.name}" for pin in entry.vectors))]
    facts += [("prompt", f"about {details.tokens:,} tokens" * bool(details.prompt))]
    facts += [("needs", ", ".join(details.variables))]
    section("", rows([fact for fact in facts if fact[1]]))
    if details.fields:
        section("Permissions", rows(permissions.summary(details.permissions)))
    section("Dependencies", list(_tree(entry, entry.pin, "  ", set())) if entry else [])
    settings = [
        (field.key, f"{field.origin:8}  {_brief(field.value)}")
        for field in details.fields
        if field.origin != "default" or field.value not in (None, {})
    ]
    section("Settings", rows(settings))
    kept = [
        (
            str(each.number),
            (each.version or "unversioned")
            + f", edited: {paths.pretty(each.folder)}" * each.edited,
        )
        for each in reversed(details.generations)
    ]
    section("Generations", rows(kept))


def section(title: str, lines: list[str]) -> None:
    if lines:
        console.out()
        if title:
            console.out(title, "bold")
        for line in lines:
            console.out(line)


def _tree(entry: Entry, pin: Pin, indent: str, drawn: set[str]) -> Iterator[str]:
    by_name = {each.name.casefold(): each for each in (entry.pin, *entry.dependencies)}
    drawn.add(pin.name)
    children = [by_name[name.casefold()] for name in pin.requires if name.casefold() in by_name]
    for child in children:
        last, again = child is children[-1], child.name in drawn
        title = f"{child.name} {child.version}".strip()
        origin = "above" if again else paths.pretty(child.asked)
        yield f"{indent}{'└──' if last else '├──'} {title} ({origin})"
        if not again and len(indent) < 400:
            yield from _tree(entry, child, indent + ("    " if last else "│   "), drawn)


def _brief(value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 48 else text[:45] + "..."
