"""Lists of observations that are typed into a link key."""

import re
from functools import lru_cache

import numpy as np
lazy import pandas as pd

from explorer.core.errors import InputError, truncate_text
from explorer.core.number_text import normalize_text, serialize_number
from explorer.data.cells import Column
from explorer.data.values import to_observations
from explorer.stats.observations import DataKind, Observations

MAX_TEXT_LENGTH = 20_000

_SEPARATORS = re.compile(r"[\s,;，；、]+")
_TOSSES = re.compile(r"[ht]+|[正反]+", re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"[+-]?[0-9]+(?:,[0-9]+)?")
_THOUSANDS = re.compile(r"[+-]?[0-9]{1,3}(?:,[0-9]{3})*(?:\.[0-9]+)?")


def _find_ambiguous_comma(text: str, kind: DataKind) -> str:
    """Return a piece such as 1,5 or 1,250 whose comma, judging by the other pieces, is not a separator; or ""."""
    if padded := re.search(r"(?<![0-9.])[0-9]+,0[0-9]+", text):
        return "" if re.search(r"(?:^|\s)0[0-9]", text) else padded.group()
    pieces = [piece.rstrip(",") for piece in re.split(r"[\s;]+", text)]
    joined = [piece for piece in pieces if re.search("[0-9],[0-9]", piece)]
    if len(pieces) < 2 or not joined:
        return ""
    is_decimal = not kind.is_discrete and all(map(_DECIMAL_COMMA.fullmatch, pieces))
    is_ambiguous = (is_decimal and (len(joined) > 1 or re.search("[;\n]", text))) or all(
        map(_THOUSANDS.fullmatch, pieces)
    )
    return joined[0] if is_ambiguous else ""


def _split_tosses(tokens: list[str], has_commas: bool) -> list[str]:
    tokens = [normalize_text(token) for token in tokens]
    # 0110 is four tosses, but the 10 in "1, 10, 0" is more likely a typo.
    has_digit_runs = (
        not has_commas
        and set("".join(tokens)) <= set("01")
        and (len(tokens) == 1 or max(map(len, tokens), default=0) > 2)
    )
    return [part for token in tokens for part in (token if has_digit_runs or _TOSSES.fullmatch(token) else [token])]


@lru_cache(maxsize=64)
def read_typed(key: str, text: str, kind: DataKind, success: str = "") -> Observations:
    """Parse `text`, the value of the link key `key`. It is cached because pandas has a high fixed cost."""
    text = re.sub(r"^c?[\[({（【]|[\])}）】。]$", "", text.strip()).strip()
    if kind is not DataKind.BINARY and (piece := _find_ambiguous_comma(text, kind)):
        raise InputError("typed_commas", key=key, value=truncate_text(piece))
    tokens = [token for token in _SEPARATORS.split(text) if token]
    if kind is DataKind.BINARY:
        tokens = _split_tosses(tokens, "," in normalize_text(text))
    cells = pd.Series(tokens, np.arange(len(tokens)) + 1, "str")
    return to_observations(Column(key, cells, is_typed=True, decimal="."), kind, success)


def write_typed(observations: Observations, kind: DataKind) -> str:
    """Return `observations` as text that `read_typed` parses."""
    values = np.repeat(observations.values, observations.weights.astype(int))
    if kind is DataKind.BINARY:
        return "".join("H" if value else "T" for value in values)
    return ",".join(map(serialize_number, values))
