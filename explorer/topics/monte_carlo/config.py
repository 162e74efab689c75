"""The choice of method, and what a change of method or of density does to the other keys."""

from explorer.core.arrays import suppress_float_warnings
from explorer.core.number_text import normalize_text
from explorer.core.parameters import Choice
from explorer.core.query import Changes, Keys, Query
from explorer.topics.monte_carlo.direct.config import (
    CENTER_KEY,
    SCALE_KEY,
    TARGET,
    TYPED,
    DirectConfig,
    parse_direct_config,
)
from explorer.topics.monte_carlo.direct.target import BOUNDS_KEY, FUNCTION_KEY, LOGP_KEY
lazy from explorer.topics.monte_carlo.markov.config import MarkovConfig, parse_markov_config

type MonteCarloConfig = DirectConfig | MarkovConfig

MARKOV = "markov"
METHOD = Choice("method", ("pi", "average", "rejection", "adaptive-rejection", "importance", "dimensions", MARKOV))
# The keys that each target keeps for itself.
TARGET_KEYS = (LOGP_KEY, BOUNDS_KEY, CENTER_KEY, SCALE_KEY, "envelope")
REDRAW_ACTION = "redraw"

_NOT_LOG_CONCAVE_TARGETS = ("two-hills", "heavy")


def parse_config(query: Query) -> MonteCarloConfig:
    """Read the method and its keys."""
    method = query.read(METHOD)
    with suppress_float_warnings():
        return parse_markov_config(query) if method == MARKOV else parse_direct_config(query, method)


def get_method(config: MonteCarloConfig) -> str:
    """Return the value of the key `method`."""
    return config.method if isinstance(config, DirectConfig) else MARKOV


def _start_method(config: DirectConfig, keys: Keys, method: str) -> Keys:
    """Return the keys with which `method` first opens: the present expectation, if the method can estimate it."""
    if method == "adaptive-rejection" and config.target_name in _NOT_LOG_CONCAVE_TARGETS:
        return {}
    return {key: text for key, text in keys.items() if key in (TARGET.name, FUNCTION_KEY, *TARGET_KEYS)}


def apply_direct_edit(config: DirectConfig, keys: Keys, changes: Changes) -> Changes:
    """Return `changes` with their consequences for the target and the proposal."""
    if method := changes.get(METHOD.name):
        return {**_start_method(config, keys, normalize_text(method).lower()), **changes}
    if TARGET.name in changes or not changes.keys() & {LOGP_KEY, BOUNDS_KEY}:
        return changes
    if config.target_name != TYPED:
        # An edited built-in target becomes the typed one. A new formula does not inherit the old one's bounds.
        return {TARGET.name: TYPED, LOGP_KEY: keys.get(LOGP_KEY), **changes}
    # A proposal that the user has not changed follows the density.
    default_keys = [one.name for one in config.parameters if config.values[one.name] == one.default]
    return {**dict.fromkeys(default_keys), **changes}
