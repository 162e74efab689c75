"""The one rule for when two cells hold the same categorical value."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from explorer.core.arrays import Array
from explorer.core.number_text import normalize_text

MISSING_CODE = -1

_DECIMAL = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)")
# Each letter occurs twice, as in Aa, AaBb and A/a. Letter case is then the information.
_GENOTYPE = re.compile(r"(?:([a-z])[/|]?\1[ ;]?)+", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Labels:
    """A categorical column: each row's index into `names`, or MISSING_CODE. Names are in order of first appearance."""

    codes: Array
    names: tuple[str, ...]


def make_label_key(text: str, *, is_case_sensitive: bool = False) -> str:
    """Return a key that all spellings of one value share.

    Spacing, full-width forms, the notation of a number (3 and 3.0) and letter case are ignored, except in a genotype.
    """
    text = " ".join(normalize_text(text).split())
    if _DECIMAL.fullmatch(text):
        digits = f"{Decimal(text):f}"
        digits = digits.rstrip("0").removesuffix(".") if "." in digits else digits
        return "0" if digits == "-0" else digits
    return text if is_case_sensitive or _GENOTYPE.fullmatch(text) else text.casefold()


def find_label(names: Sequence[str], text: str) -> int | None:
    """Return the index of the name that `text` means, or None if there is none or it is ambiguous."""
    if text in names:
        return names.index(text)
    for is_case_sensitive in (True, False):
        key = make_label_key(text, is_case_sensitive=is_case_sensitive)
        keys = [make_label_key(name, is_case_sensitive=is_case_sensitive) for name in names]
        if keys.count(key) == 1:
            return keys.index(key)
    return None


def merge_spellings(spellings: Sequence[str | None], counts: Sequence[int], *, is_case_sensitive: bool) -> Labels:
    """Return the label of each distinct spelling, which is None for a missing value and occurs `counts` times.

    A label is named by its most frequent spelling, or for a number by its shortest.
    """
    keys = {text: make_label_key(text, is_case_sensitive=is_case_sensitive) for text in spellings if text is not None}
    # One letter in both cases and nothing else, as with the alleles A and a, is a two-valued column.
    if len(distinct_keys := set(keys.values())) == 1 == len(distinct_keys.pop()):
        keys = {text: make_label_key(text, is_case_sensitive=True) for text in keys}
    frequencies: dict[str, Counter[str]] = {key: Counter() for key in keys.values()}
    for text, count in zip(spellings, counts, strict=True):
        if text is not None:
            frequencies[keys[text]][text.strip()] += count
    indices = {key: index for index, key in enumerate(frequencies)}
    codes = np.array([MISSING_CODE if text is None else indices[keys[text]] for text in spellings], np.int32)
    names = (
        min(counter, key=len) if _DECIMAL.fullmatch(key) else counter.most_common(1)[0][0]
        for key, counter in frequencies.items()
    )
    return Labels(codes, tuple(names))
