"""Keys that hold a list, such as `names=ill,well`. An entry with a comma in it goes in double quotes."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from explorer.core.errors import InputError, truncate_text
from explorer.core.parameters import Number

MAX_LIST_LENGTH = 200_000

_ENTRY = re.compile(r'\s*"((?:[^"]|"")*)"\s*[,，]|([^,，]*)[,，]')


def split_entries(text: str) -> list[str]:
    """Split a comma-separated list, honouring double quotes and the full-width comma."""
    if not text.strip():
        return []
    return [(quoted.replace('""', '"') or bare).strip() for quoted, bare in _ENTRY.findall(text + ",")]


def join_entries(entries: Iterable[str]) -> str:
    """Join entries with commas, the inverse of `split_entries`."""
    return ",".join('"' + entry.replace('"', '""') + '"' if re.search('[,，"]', entry) else entry for entry in entries)


def check_distinct(key: str, entries: Sequence[str]) -> None:
    """Raise InputError if the list of `key` has a duplicate entry."""
    seen: set[str] = set()
    for entry in entries:
        if entry in seen:
            raise InputError("entry_twice", key=key, value=truncate_text(entry))
        seen.add(entry)


def parse_entry(parameter: Number, entry: str, entry_name: str) -> float:
    """Parse one entry of a list. An error names the key and the entry, as in `prior (ill)`."""
    return replace(parameter, name=f"{parameter.name} ({truncate_text(entry_name)})").parse(entry)
