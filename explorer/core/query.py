"""Validated, read-only access to the keys of a link."""

import difflib
import math
from collections.abc import Iterable, Mapping
from urllib.parse import parse_qsl, urlencode

from explorer.core.errors import InputError, truncate_text
from explorer.core.execution import Executor, run_inline
from explorer.core.number_text import normalize_text, serialize_number
from explorer.core.parameters import Number, Parameter

type Keys = dict[str, str]
# New texts by key. None removes a key.
type Changes = Mapping[str, str | None]

# The web server rejects a request line above 64 kB.
MAX_LINK_LENGTH = 60_000
# Keys that a host reads: the language, lecture mode and embedding. No topic reads them.
HOST_KEYS = frozenset(
    {"lang", "embed", "embed_options", "lecture", "lecture_scene", "lecture_hide", "lecture_axes", "lecture_pin"}
)


class Query:
    """The keys of a link. Reading an invalid value raises InputError; the keys themselves never change.

    The query records which keys were read, and the defaults that were used, to derive the page's full address.
    """

    def __init__(self, keys: Mapping[str, str], executor: Executor = run_inline) -> None:
        # Runs the long jobs on which a default or a check depends.
        self.executor = executor
        # An empty `data` key means "no observations"; any other empty key means "use the default".
        self.keys: Mapping[str, str] = {
            key: text for key, text in keys.items() if text.strip() or key.startswith("data")
        }
        self._known_keys: set[str] = set()
        self._used_keys: Keys = {}
        # The parameters that were read, by key.
        self.parameters: dict[str, Parameter[object]] = {}

    def has(self, key: str) -> bool:
        """Return whether the link has `key`. This does not count as using the key."""
        self._known_keys.add(key)
        return key in self.keys

    def get_text(self, key: str) -> str:
        """Return the link's text for `key`, else the default that was read for it, else ""."""
        return self.keys.get(key, self._used_keys.get(key, ""))

    def peek[T](self, parameter: Parameter[T]) -> T:
        """Return the value of `parameter` without recording its key as used."""
        return parameter.parse(self.keys[parameter.name]) if self.has(parameter.name) else parameter.default

    def read[T](self, parameter: Parameter[T]) -> T:
        """Return the value of `parameter`, or its default, and record it for the address.

        An empty or NaN default is not recorded.
        """
        name, default = parameter.name, parameter.default
        self.parameters[name] = parameter
        if self.has(name):
            self._used_keys[name] = self.keys[name]
            return parameter.parse(self.keys[name])
        if isinstance(default, str) and default:
            self._used_keys[name] = default
        elif isinstance(default, int | float) and not math.isnan(default):
            self._used_keys[name] = serialize_number(default)
        return default

    def read_all(self, parameters: Iterable[Number]) -> dict[str, float]:
        """Read each parameter, and check the `at_most` constraints between them."""
        parameter_list = list(parameters)
        values = {parameter.name: self.read(parameter) for parameter in parameter_list}
        for parameter in parameter_list:
            if parameter.at_most and values[parameter.name] > values[parameter.at_most]:
                value, limit = (serialize_number(values[name]) for name in (parameter.name, parameter.at_most))
                raise InputError("passes", key=parameter.name, value=value, other=parameter.at_most, limit=limit)
        return values

    @property
    def used_keys(self) -> Keys:
        """The keys that were read, with defaults written out so that a link outlives a change of defaults."""
        return dict(self._used_keys)

    @property
    def ignored_keys(self) -> list[str]:
        """The link's keys that were not read, and so had no effect."""
        return [key for key in self.keys if key not in self._used_keys and key not in HOST_KEYS]

    def check_link(self) -> None:
        """Raise if the link is too long, or has an unknown key that nearly spells an absent one.

        Call it after all reads. Other unknown keys pass, because websites add their own keys to links.
        """
        if is_query_longer(self.keys, MAX_LINK_LENGTH):
            longest_key = max(self.keys, key=lambda key: len(self.keys[key]))
            raise InputError("link_too_long", key=truncate_text(longest_key), limit=f"{MAX_LINK_LENGTH:,}")
        absent_keys = sorted(self._known_keys - self.keys.keys())
        for key in self.ignored_keys:
            if key in self._known_keys or key[-1:].isdigit():
                continue
            if matches := difflib.get_close_matches(key.lower(), absent_keys, 1, 0.8):
                raise InputError("misspelt", key=truncate_text(key), meant=matches[0])


def remove_host_keys(keys: Mapping[str, str]) -> Keys:
    """Return the keys that belong to the page."""
    return {key: text for key, text in keys.items() if key not in HOST_KEYS}


def get_option(keys: Changes, key: str) -> str:
    """Return the unvalidated option in `keys[key]`, spelled as a Choice would return it, or "" if it is absent."""
    return normalize_text(keys.get(key) or "").lower()


def is_query_longer(keys: Mapping[str, str], max_length: int) -> bool:
    """Return whether the percent-encoded query of `keys` has more than `max_length` characters."""
    # Encoding is slow, and turns one character into at most 12.
    may_be_longer = sum(12 * (len(key) + len(text) + 1) for key, text in keys.items()) > max_length
    return may_be_longer and len(urlencode(keys, errors="replace")) > max_length


def apply_changes(keys: Mapping[str, str], changes: Changes) -> Keys:
    """Return a copy of `keys` with `changes` applied."""
    return {key: text for key, text in {**keys, **changes}.items() if text is not None}


def split_link(link: str) -> tuple[str, Query]:
    """Return the page slug and the query of a whole URL or of `page?query`."""
    address, _, query = link.strip().partition("#")[0].partition("?")
    path = address.partition("://")[2].partition("/")[2] if "://" in address else address
    return path.rstrip("/").rpartition("/")[2], Query(dict(parse_qsl(query, keep_blank_values=True)))


def build_link(page: str, keys: Mapping[str, str]) -> str:
    """Return `page?query`, the inverse of `split_link`."""
    return f"{page}?{urlencode(keys, safe=',:', errors='replace')}".removesuffix("?")
