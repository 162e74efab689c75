"""Links that open another page's problem on the Model page, with its exact answer."""

import zlib
from collections.abc import Iterable, Mapping
from types import MappingProxyType

import numpy as np

from explorer.core.arrays import Array
from explorer.core.errors import InputError
from explorer.core.number_text import parse_number, serialize_number
from explorer.core.query import MAX_LINK_LENGTH, is_query_longer
from explorer.i18n.translator import Translator
from explorer.modeling.limits import MAX_CODE_LENGTH
from explorer.stats.distributions.continuous import Distribution
lazy from explorer.views.elements import Element, Link

# The marginal density of each quantity, as increasing points and the density or probability at each.
type ExactDensities = Mapping[str, tuple[Array, Array]]

EXACT_KEY = "exact"
_MAX_POINTS = 120
_TAIL_PROBABILITY = 5e-4


def format_data(name: str, values: Iterable[float]) -> str:
    """Return the statement that defines `name` as a list of data."""
    return f"{name} = [{', '.join(map(serialize_number, values))}]"


def quote_name(name: str) -> str:
    """Return a column's name as a model writes it: in backticks unless it is an identifier."""
    return name if name.isidentifier() and name not in ("and", "or", "not") else f"`{name}`"


def tabulate_density(distribution: Distribution) -> tuple[Array, Array]:
    """Return points that span `distribution`, and its density at each."""
    low, high = float(distribution.ppf(_TAIL_PROBABILITY)), float(distribution.isf(_TAIL_PROBABILITY))
    # Half of the points follow the quantiles, which resolves the peak of a heavy-tailed density.
    quantiles = distribution.ppf(np.linspace(0.01, 0.99, _MAX_POINTS // 2))
    points = np.concatenate([np.linspace(low, high, _MAX_POINTS // 2), quantiles])
    points = np.unique(np.round(points) if distribution.is_discrete else points)
    return points, distribution.pdf(points)


def _compute_checksum(code: str) -> str:
    return f"{zlib.crc32(''.join(code.split()).encode(errors='replace')):08x}"


def encode_exact_densities(code: str, densities: ExactDensities) -> str:
    """Return the text of the key `exact`: the checksum of `code`, then `name:origin:offsets:densities` entries."""
    entries = [_compute_checksum(code)]
    for name, (points, density) in densities.items():
        indices = np.flatnonzero(np.isfinite(points) & np.isfinite(density))
        if len(indices) > _MAX_POINTS:
            indices = indices[np.linspace(0, len(indices) - 1, _MAX_POINTS).round().astype(int)]
        if len(indices):
            origin = points[indices[np.argmax(density[indices])]]
            lists = (
                ",".join([f"{value:.{digits}g}" for value in values.tolist()])
                for values, digits in ((points[indices] - origin, 6), (density[indices], 4))
            )
            entries.append(":".join([name, serialize_number(origin), *lists]))
    return ";".join(entries)


def decode_exact_densities(code: str, text: str) -> ExactDensities:
    """Parse the key `exact`. It holds nothing if it was written for another model than `code`."""
    checksum, *entries = text.split(";")
    if checksum != _compute_checksum(code):
        return {}
    densities = {}
    for entry in entries:
        name, *fields = entry.split(":")
        arrays = [np.array([parse_number(number) for number in field.split(",")]) for field in fields]
        is_valid = len(arrays) == 3 and len(arrays[0]) == 1 and len(arrays[1]) == len(arrays[2])
        if not is_valid or not all((np.abs(array) < 1e100).all() for array in arrays):
            raise InputError("model_exact", key=EXACT_KEY)
        densities[name] = arrays[0] + arrays[1], arrays[2]
    return densities


def build_model_link(
    code: str,
    translate: Translator,
    *,
    exact: ExactDensities = MappingProxyType({}),
    table_keys: Mapping[str, str] = MappingProxyType({}),
) -> list[Element]:
    """Return the link "Open as a model" for the model text `code`, or nothing if the text does not fit in a link."""
    keys = {"example": "own", "code": code}
    if table_keys:
        keys |= {**table_keys, "source": "file"}
    if exact:
        keys[EXACT_KEY] = encode_exact_densities(code, exact)
    if len(code) > MAX_CODE_LENGTH or is_query_longer(keys, MAX_LINK_LENGTH - 1000):
        return []
    return [Link(translate("model.open_as_model"), "model", keys, name="open_as_model")]
