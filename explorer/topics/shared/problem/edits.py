"""Changes of link keys that add observations to a problem, or restate its data for another source."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

import numpy as np

from explorer.core.errors import InputError, truncate_text
from explorer.core.number_text import round_significant, serialize_number
from explorer.core.query import Changes, Keys
from explorer.data.observations import join_names
from explorer.data.typed import read_typed, write_typed
from explorer.stats.observations import DataKind, Observations
from explorer.topics.shared.problem.config import CATEGORIES, DATA, SOURCE, SUCCESS, TYPED_X, Problem

# The action of the buttons that add an observation. A fixed observation follows it after a colon.
ADD_ACTION = "add-observation"
# The action that adds 1 to the link key that follows it after a colon.
INCREMENT_ACTION = "increment"
# The field that holds the observation to add, and the key of the "x,y" that a click on a scatter plot sends.
NEW_OBSERVATION_KEY, POINT_KEY = "new_observation", "point"
# A larger sample is not written out as typed text.
MAX_TYPED_COUNT = 500


def serialize_values(values: Mapping[str, float], digits: int = 15) -> Keys:
    """Return `values` as link keys, with non-integers rounded to `digits` significant digits."""
    return {
        key: serialize_number(value if float(value).is_integer() else round_significant(value, digits))
        for key, value in values.items()
    }


def _list_in_arrival_order(problem: Problem) -> Observations | None:
    """Return the observations in the order in which they play, also where only their counts are known."""
    if (observations := problem.observations) is not None:
        return observations.in_arrival_order
    if problem.model.kind not in (DataKind.BINARY, DataKind.CATEGORY):
        return None
    prefixes = problem.compute_statistics({**problem.values, "seen": np.arange(problem.compute_statistics().n + 1)})
    if problem.model.kind is DataKind.BINARY:
        return Observations.from_values(np.diff(np.atleast_1d(prefixes.total)))
    counts = [int(np.max(count)) for count in prefixes.counts.values()]
    return Observations(np.arange(len(counts), dtype=float), np.array(counts, float)).shuffle_rows()


def write_typed_keys(problem: Problem) -> Keys:
    """Return the data as the keys of typed text. The text is omitted if the data are many or only a summary."""
    kind, stats = problem.model.kind, problem.compute_statistics()
    names = list(stats.counts)
    keys = {CATEGORIES.name: join_names(names)} if names else {}
    if stats.n > MAX_TYPED_COUNT or (rows := _list_in_arrival_order(problem)) is None or rows.exposures is not None:
        return keys
    if names:
        return keys | {DATA.name: join_names([names[int(index)] for index in rows.values])}
    keys[DATA.name] = write_typed(rows, kind)
    return keys if rows.x is None else keys | {TYPED_X.name: ",".join(map(serialize_number, rows.x))}


def suggest_observation(problem: Problem) -> str:
    """Return the typical value that is added when the user enters none."""
    stats = problem.compute_statistics()
    if problem.model.kind.is_discrete:
        return serialize_number(round(float(stats.mean)))
    digits = 3 + int(np.log10(max(abs(stats.mean) / stats.sd, 1))) if stats.sd else 3
    return serialize_number(round_significant(stats.mean, min(digits, 15)))


def _append_entry(text: str, entry: str) -> str:
    if not (text := text.strip().rstrip(",")):
        return entry
    if "\n" in text:
        return f"{text}\n{entry}"
    if "," in text:
        return f"{text}, {entry}" if ", " in text else f"{text},{entry}"
    return f"{text} {entry}" if " " in text else f"{text},{entry}"


def _extend_text(key: str, text: str, kind: DataKind, success: str, new_values: Iterable[float]) -> str | None:
    """Return `text` in the user's own notation with `new_values` appended, or None if no such text reads back."""
    new_values = list(new_values)
    expected = np.append(read_typed(key, text, kind, success).values, new_values)
    numbers = list(map(serialize_number, new_values))
    candidates = [_append_entry(text, ",".join(numbers)), _append_entry(text, " ".join(numbers))]
    if kind is DataKind.BINARY:
        tosses = "".join("H" if value else "T" for value in new_values)
        candidates = [text.strip() + tosses, text.strip() + "".join(numbers), *candidates]
    for candidate in candidates:
        with suppress(InputError):
            if np.array_equal(read_typed(key, candidate, kind, success).values, expected):
                return candidate
    return None


def _append_values(keys: Keys, key: str, kind: DataKind, new_values: Iterable[float]) -> Changes:
    """Return the changes that append `new_values` to the typed text of `key`, which must be valid."""
    text, success = keys.get(key, ""), keys.get(SUCCESS.name, "") if kind is DataKind.BINARY else ""
    if (extended_text := _extend_text(key, text, kind, success, new_values)) is not None:
        return {key: extended_text}
    values = np.append(read_typed(key, text, kind, success).values, list(new_values))
    return {key: write_typed(Observations.from_values(values), kind), SUCCESS.name: None}


def _parse_new_values(entry: str, kind: DataKind) -> list[float]:
    try:
        values = read_typed(NEW_OBSERVATION_KEY, entry, kind).values.tolist()
    except InputError:
        values = []
    if not values:
        raise InputError(f"new_not_{kind.value}", key=NEW_OBSERVATION_KEY, value=truncate_text(entry))
    return values


def add_observation(problem: Problem, keys: Keys, entry: str) -> Changes:
    """Return the changes that add the values in `entry` to the data. Raise InputError if one is not valid."""
    kind = problem.model.kind
    new_values = _parse_new_values(entry, kind)
    if problem.source == "typed":
        return _append_values(keys, DATA.name, kind, new_values)
    if problem.observations is not None and DATA.name in (typed_keys := write_typed_keys(problem)):
        return {SOURCE.name: "typed", **_append_values(typed_keys, DATA.name, kind, new_values)}
    stats = problem.compute_statistics()
    for value in new_values:
        stats = stats.add_observation(value)
    return {SOURCE.name: "sliders", **serialize_values(problem.model.to_summary(stats))}


def add_point(problem: Problem, keys: Keys, point: str) -> Changes:
    """Return the changes that add the point "x,y" to a regression's data."""
    x, _, y = point.partition(",")
    typed_keys = keys if problem.source == "typed" else write_typed_keys(problem)
    return {
        SOURCE.name: "typed",
        **_append_values(typed_keys, DATA.name, DataKind.REAL, _parse_new_values(y, DataKind.REAL)),
        **_append_values(typed_keys, TYPED_X.name, DataKind.REAL, _parse_new_values(x, DataKind.REAL)),
    }


def compute_starting_data(problem: Problem, source: str) -> Keys:
    """Return the data keys with which `source` first opens: the present data, as far as it can hold them."""
    model, stats = problem.model, problem.compute_statistics()
    if source == "sliders" and stats.n:
        return serialize_values(model.to_summary(stats), 12)
    if source == "typed":
        return write_typed_keys(problem)
    if source == "simulate" and model.kind not in (DataKind.BINARY, DataKind.CATEGORY, DataKind.PAIR):
        marginals = model.get_marginals(model.compute_posterior(problem.values, stats)).values()
        medians = (round_significant(marginal.ppf(0.5), 3) for marginal in marginals)
        return {
            parameter.name: serialize_number(median)
            for parameter, median in zip(model.truth_params, medians, strict=True)
            if parameter.low < median < parameter.high
        }
    return {}
