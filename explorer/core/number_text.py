"""Conversion between numbers and the text of a link or an input box."""

import math
import re
import unicodedata

DECIMAL_PATTERN = r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_NUMBER = re.compile(rf"({DECIMAL_PATTERN})\s*(?:(%)|/\s*({DECIMAL_PATTERN}))?")


def normalize_text(text: str) -> str:
    """Apply NFKC, replace the typographic minus with a hyphen, and strip outer whitespace."""
    return unicodedata.normalize("NFKC", text).replace("−", "-").strip()


def parse_number(text: str) -> float:
    """Parse a decimal, a fraction or a percentage (0.25, 1/4, 25%). Return NaN for any other text."""
    match = _NUMBER.fullmatch(normalize_text(text))
    if not match:
        return math.nan
    number, percent_sign, divisor = match.groups()
    return float(number) / (100 if percent_sign else float(divisor or 1) or math.nan)


def round_significant(value: float, digits: int) -> float:
    """Round `value` to `digits` significant digits. The result is never negative zero."""
    return float(f"{float(value):.{digits}g}") + 0.0


def serialize_number(value: float) -> str:
    """Return the shortest text that parses back to `value`."""
    return repr(float(value) + 0.0).removesuffix(".0")
