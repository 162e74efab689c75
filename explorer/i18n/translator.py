"""Look-up of the app's strings, in English and Chinese.

Each package keeps its strings in `strings/<language>/*.toml`. A key is `file.table.name`. The `params` and `errors`
tables of all files share one namespace each: `params.<link key>` and `errors.<code>`.
"""

import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from explorer.core.errors import InputError
from explorer.core.parameters import LANGUAGE

_PACKAGE_DIRECTORY = Path(__file__).parents[1]
# The details of an InputError that hold a link key.
_KEY_DETAILS = ("key", "other")


def flatten_table(prefix: str, table: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Yield the dotted key and the text of each string in a nested TOML table."""
    for name, entry in table.items():
        if isinstance(entry, dict):
            yield from flatten_table(name if name in ("params", "errors") else f"{prefix}.{name}", entry)
        else:
            yield f"{prefix}.{name}", entry


def list_string_files(language: str) -> list[Path]:
    """Return every package's TOML files for `language`."""
    return sorted(_PACKAGE_DIRECTORY.glob(f"**/strings/{language}/*.toml"))


@cache
def load_strings(language: str) -> dict[str, str]:
    """Return all strings of `language` by key."""
    return {
        key: text
        for file in list_string_files(language)
        for key, text in flatten_table(file.stem, tomllib.loads(file.read_text("utf-8")))
    }


def get_language(keys: Mapping[str, str]) -> str:
    """Return the language that a link's keys ask for, or the default."""
    language = keys.get(LANGUAGE.name, "").strip().lower()
    return language if language in LANGUAGE.options else LANGUAGE.default


@dataclass(frozen=True)
class Translator:
    """Formats the strings of one language."""

    language: str

    def __call__(self, key: str, /, **fields: object) -> str:
        return self.get_template(key).format(**fields)

    def get_template(self, key: str) -> str:
        """Return the string for `key` with its fields unfilled."""
        return load_strings(self.language)[key]

    def has(self, key: str) -> bool:
        """Return whether a string exists for `key`."""
        return key in load_strings(self.language)

    def describe_error(self, error: InputError, labels: Mapping[str, str] | None = None) -> str:
        """Return the message for `error`.

        A page passes `labels`, its controls' visible labels by link key, which replace the keys in the message.
        A key without a control takes its `params` string. Where `errors.<code>_page` exists, a page uses it in place of
        the command's wording.
        """
        fields = {
            name: self.describe_error(detail, labels) if isinstance(detail, InputError) else detail
            for name, detail in error.details.items()
        }
        if labels is None:
            return self(f"errors.{error.code}", **fields)
        for name in _KEY_DETAILS:
            key, bracket, entry = str(fields.get(name)).partition(" (")
            default_label = self(f"params.{key}") if self.has(f"params.{key}") else ""
            if label := labels.get(key, default_label):
                fields[name] = self("common.quoted", text=label) + bracket + entry
        page_key = f"errors.{error.code}_page"
        return self(page_key if self.has(page_key) else f"errors.{error.code}", **fields)
