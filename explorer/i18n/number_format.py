"""Formatting of numbers for display."""

import math
from functools import lru_cache

import numpy as np

from explorer.core.arrays import Real

# By number of decimals.
_FIXED_FORMATS = tuple(f".{count}f" for count in range(24))


def format_number(value: float, spread: float = math.nan, digits: int = 3) -> str:
    """Format `value` to `digits` significant digits, or more if needed to resolve `spread`. NaN gives a dash."""
    value = float(value)
    if not math.isfinite(value):
        return "—" if math.isnan(value) else "∞" if value > 0 else "−∞"
    if value == 0:
        return "0"
    exponent = math.floor(math.log10(abs(value)))
    if 0 < spread < math.inf:
        if abs(value) < spread * 1e-9:
            return "0"
        digits = min(max(digits, exponent - math.floor(math.log10(spread)) + 2), 15)
    if -5 < exponent < 12:
        text = format(value, _FIXED_FORMATS[digits - 1 - exponent if digits > exponent else 0])
    else:
        text = f"{value:.{digits - 1}e}".replace("e+", "e")
    return text.replace("-", "−")


def format_from_log(log_value: float) -> str:
    """Format exp(`log_value`), also where that would underflow or overflow a float."""
    if abs(log_value) < 700 or not math.isfinite(log_value):
        return format_number(math.exp(log_value))
    exponent, fraction = divmod(log_value / math.log(10), 1)
    if abs(exponent) >= 1e9:
        return f"exp({format_number(log_value)})"
    mantissa, _, carry = f"{10**fraction:.2e}".partition("e")
    return f"{mantissa}e{exponent + int(carry):.0f}".replace("-", "−")


def format_numbers(values: Real, spread: float = math.nan) -> list[str]:
    """Apply `format_number` to each value."""
    return [format_number(value, spread) for value in np.ravel(values).tolist()]


def format_exact(value: float, digits: int = 6) -> str:
    """Format a number that was entered or counted, without trailing zeros."""
    is_long = 10**digits / 10 <= abs(value) < 1e15
    return (f"{value:.0f}" if is_long else f"{value:.{digits}g}").replace("-", "−")


# The stops of sliders are round numbers, which recur in every sweep.
_format_recurring = lru_cache(maxsize=4096)(format_exact)


def format_exact_numbers(values: Real, digits: int = 6) -> list[str]:
    """Apply `format_exact` to each value. A negative zero gives "0"."""
    return [_format_recurring(value + 0.0, digits) for value in np.ravel(values).tolist()]


def format_percent(fraction: float) -> str:
    """Format a probability as a percentage with two decimals. Only 0 gives "0%", and only 1 gives "100%"."""
    if math.isnan(fraction):
        return "—"
    if 0 < fraction < 0.001:
        return f"{format_number(100 * fraction, digits=2)}%"
    if 0.999 < fraction < 1:
        return f"{100 * fraction:.4f}".rstrip("0") + "%" if fraction < 0.999999 else "> 99.9999%"
    return f"{100 * fraction:.2f}".rstrip("0").removesuffix(".") + "%"


def format_percents(fractions: Real) -> list[str]:
    """Apply `format_percent` to each value."""
    return [format_percent(fraction) for fraction in np.ravel(fractions).tolist()]


def format_probability(probability: float) -> str:
    """Format a probability to four significant digits, or more where that would round it to 1."""
    if probability in (0, 1):
        return f"{probability:.0f}"
    if 0.9999 < probability < 1:
        return f"{probability:.8f}".rstrip("0") if probability < 1 - 1e-8 else "> 0.99999999"
    return format_number(probability, digits=4)


def format_latex(value: float, digits: int = 5) -> str:
    """Format `value` for a LaTeX formula."""
    if not math.isfinite(value):
        return r"\text{—}" if math.isnan(value) else r"\infty" if value > 0 else r"-\infty"
    text = f"{value + 0.0:.0f}" if float(value).is_integer() and abs(value) < 1e13 else f"{value:.{digits}g}"
    mantissa, _, exponent = text.partition("e")
    return rf"{mantissa}{{\times}}10^{{{int(exponent)}}}" if exponent else text
