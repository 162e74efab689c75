"""A parameter's name, allowed values and slider. It drives the widget, the link and the validation."""

import math
from dataclasses import dataclass, replace
from typing import Protocol, Self

from explorer.core.arrays import Span
from explorer.core.errors import InputError, truncate_text
from explorer.core.number_text import normalize_text, parse_number, serialize_number

MAX_MAGNITUDE = 1e30
MIN_MAGNITUDE = 1e-30
# Past this, a posterior is too narrow for double precision to give its quantiles.
MAX_COUNT = 1e12


class Parameter[T](Protocol):
    """A link key with a default and a parser that raises InputError."""

    @property
    def name(self) -> str:
        """The link key."""

    @property
    def default(self) -> T:
        """The value of an absent key."""

    def parse(self, text: str) -> T:
        """Return the value in `text`."""


@dataclass(frozen=True)
class Number:
    """A number in [low, high], or (low, high) if `strict`. A NaN default leaves the choice to the topic."""

    name: str
    default: float
    low: float = -MAX_MAGNITUDE
    high: float = MAX_MAGNITUDE
    strict: bool = False
    is_integer: bool = False
    slider: Span = (-10, 10)
    logarithmic: bool = False
    excluded: float | None = None  # one value inside the range that is not allowed
    at_most: str = ""  # the key of another number that this one may not exceed
    label: str = ""  # its `params.*` string, where the key has several meanings

    def parse(self, text: str) -> float:
        """Return the number in `text`, or raise InputError if it is not an allowed one."""
        value = parse_number(text)
        details = {"key": self.name, "value": truncate_text(text)}
        if math.isnan(value):
            raise InputError("not_number", **details)
        if value < self.low or (self.strict and value == self.low):
            raise InputError("not_above" if self.strict else "too_low", **details, limit=serialize_number(self.low))
        if value > self.high or (self.strict and value == self.high):
            raise InputError("not_below" if self.strict else "too_high", **details, limit=serialize_number(self.high))
        if self.low == 0 and 0 < value < MIN_MAGNITUDE:
            raise InputError("too_low", **details, limit=serialize_number(MIN_MAGNITUDE))
        if value == self.excluded:
            raise InputError("never", **details)
        if self.is_integer and not value.is_integer():
            raise InputError("not_whole", **details)
        return value

    def with_slider(self, low: float, high: float) -> Self:
        """Return a copy whose slider spans `low` to `high`."""
        return replace(self, slider=(float(low), float(high)))

    def with_linear_slider(self, low: float, high: float) -> Self:
        """Return a copy with a linear slider from `low` to `high`."""
        return replace(self.with_slider(low, high), logarithmic=False)

    def with_default(self, default: float) -> Self:
        """Return a copy with this default."""
        return replace(self, default=float(default))


def define_positive(
    name: str, default: float, slider: Span = (0.1, 100), high: float = MAX_MAGNITUDE, label: str = ""
) -> Number:
    """Return a strictly positive parameter with a logarithmic slider."""
    return Number(name, default, 0, high, strict=True, slider=slider, logarithmic=True, label=label)


def define_count(name: str, default: float, slider: Span, low: float = 0, high: float = MAX_COUNT) -> Number:
    """Return an integer parameter."""
    return Number(name, default, low, high, is_integer=True, slider=slider)


@dataclass(frozen=True)
class Choice:
    """One of some ids; the first is the default."""

    name: str
    options: tuple[str, ...]

    @property
    def default(self) -> str:
        """The first option."""
        return self.options[0]

    def parse(self, text: str) -> str:
        """Return the option that `text` names, in any letter case."""
        option = normalize_text(text).lower()
        if option not in self.options:
            raise InputError("not_option", key=self.name, value=truncate_text(text), options=", ".join(self.options))
        return option

    def with_default(self, default: str) -> Self:
        """Return a copy with the option `default` moved first."""
        return replace(self, options=(default, *(option for option in self.options if option != default)))


@dataclass(frozen=True)
class Text:
    """Free text of at most `max_length` characters."""

    name: str
    default: str = ""
    max_length: int = 1000

    def parse(self, text: str) -> str:
        """Return `text` without outer whitespace."""
        if len(text) > self.max_length:
            raise InputError("too_long", key=self.name, limit=self.max_length)
        return text.strip()


def parse_numbers(name: str, text: str, size: int) -> tuple[float, ...]:
    """Parse exactly `size` comma-separated numbers, such as a point or a box."""
    numbers = tuple(parse_number(part) for part in normalize_text(text).strip("()[]").split(","))
    if len(numbers) != size or not all(abs(number) <= MAX_MAGNITUDE for number in numbers):
        raise InputError("not_numbers", key=name, value=truncate_text(text), size=size)
    return numbers


LANGUAGE = Choice("lang", ("en", "zh"))
SEED = define_count("seed", 1, (1, 100), high=1e15)
LEVEL = Number("level", 0.95, 0, 1, strict=True, slider=(0.5, 0.99))


def serialize_next_seed(seed: float) -> str:
    """Return the link text of the seed after `seed`. The largest wraps around."""
    return serialize_number((seed + 1) % SEED.high)
