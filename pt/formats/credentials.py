"""Telling a secret that is written out in a configuration from a reference to one."""

import re
from typing import Any

_NAME = re.compile(
    r"(?i:(api|access|secret|private|auth)[_-]?key|token|secret|passw(or)?d|authorization|cookie)$"
    r"|(^|_)(KEY|PAT|PASS|CREDENTIALS?)$"
)
_VALUE = re.compile(
    r"(?<![\w-])(sk-|sk_live_|gh[pousr]_|github_pat_|glpat-|xox[abp]-|hf_|AKIA|AIza)[\w-]{12}"
    r"|://[^/\s:@]*:[^/\s@]+@"
    r"|(?i:\bbearer +\S|(key|token|secret|password)=[^\s&])"
)
_REFERENCE = re.compile(r"^\$[A-Z_]+$|\$\{[\w.]+(?::-([^{}]*))?\}")


def is_secret(name: Any, value: Any) -> bool:
    """Whether a value, by its look or by the name that it goes under, is a key or a password."""
    if type(value) is int:  # YAML makes a number of a password that is all digits.
        return value > 9999 and bool(_NAME.search(str(name)))
    if not isinstance(value, str):
        return False
    literal = _REFERENCE.sub(lambda match: match[1] or "", value).strip()
    if literal.casefold() in ("", "bearer", "basic", "token"):
        return False
    return bool(_NAME.search(str(name)) or _VALUE.search(literal))


def places(document: Any) -> list[str]:
    """The keys, at any depth, under which a document holds a secret."""
    found: list[str] = []
    seen: set[int] = set()  # A YAML alias can make a document hold itself.
    pending: list[tuple[str, Any]] = [("", document)]
    while pending:
        key, value = pending.pop()
        if not isinstance(value, dict | list):
            if is_secret(key, value):
                found.append(key)
        elif id(value) not in seen:
            seen.add(id(value))
            if isinstance(value, dict):
                pending += ((str(name), each) for name, each in value.items())
            else:
                if any(map(_follows_its_flag, value, value[1:])):
                    found.append(key)
                pending += ((key, each) for each in value)
    return sorted(set(found))


def _follows_its_flag(flag: Any, value: Any) -> bool:
    return isinstance(flag, str) and flag.startswith("--") and is_secret(flag, value)
