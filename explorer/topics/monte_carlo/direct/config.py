"""The link keys of the methods that make independent draws."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from explorer.core.arrays import Span, Values
from explorer.core.errors import InputError, truncate_text
from explorer.core.formula import Formula, FormulaParameter
from explorer.core.parameters import SEED, Choice, Number, Text, define_count, define_positive, parse_numbers
from explorer.core.query import Query
from explorer.topics.monte_carlo.direct.hull import find_concave_support
from explorer.topics.monte_carlo.direct.proposals import Proposal
from explorer.topics.monte_carlo.direct.target import BOUNDS_KEY, FUNCTION_KEY, LOGP_KEY, IntervalDensity

MAX_DRAWS = 10_000_000

TYPED = "typed"
# The default log density and bounds of each target.
TARGETS = {
    "two-hills": ("log(exp(-2*(x+1.5)^2) + 0.6*exp(-(x-1.5)^2))", "-5,5"),
    "beta": ("4*log(x) + 6*log(1-x)", "0,1"),
    "gamma": ("2*log(x) - x", "0,14"),
    "normal": ("-x^2/2", "-6,6"),
    "heavy": ("-2*log(1 + x^2/3)", "-12,12"),
    TYPED: ("-abs(x)", "-10,10"),
}
TARGET = Choice("target", tuple(TARGETS))
FUNCTION = FormulaParameter(FUNCTION_KEY, "x", ("x",))
DRAWS = replace(define_count("draws", 1000, (1, 100_000), low=1, high=MAX_DRAWS), logarithmic=True)
# A hull tightens within its first few draws, so its slider stops at each of them.
ADAPTIVE_DRAWS = DRAWS.with_default(50).with_slider(1, 1000)
CENTER_KEY, SCALE_KEY = "centre", "scale"
ENVELOPE = Number("envelope", 1, 1e-3, 1e3, slider=(0.2, 2))
DIMENSIONS = define_count("dimensions", 10, (1, 60), low=1, high=1000)
SPREAD = Number("spread", 1.2, 1, 100, slider=(1, 2))

# These cache their integrals, which the frames of a slider share.
get_proposal = lru_cache(maxsize=8)(Proposal)
_get_density = lru_cache(maxsize=8)(IntervalDensity)


@dataclass(frozen=True)
class Expectation:
    """The expectation of `function` under `target`. Its `sd` is infinite if it does not exist, and NaN if unknown."""

    target: IntervalDensity
    function: Formula
    mean: float
    sd: float

    @cached_property
    def default_proposal(self) -> Proposal:
        """The proposal that a link gets if it names none."""
        return Proposal.fit_to_target(self.target)


@dataclass(frozen=True)
class DirectConfig:
    """The settings of a run of independent draws.

    Attributes:
        method: The value of the key `method`.
        draws_parameter: The key `draws`, with a slider that ends at the larger of its usual range and its value.
        parameters: The method's own numbers, other than `draws` and `seed`.
        values: All the numbers, by link key.
        target_name: The value of the key `target`, or "" if the method has no choice of target.
        chosen_expectation: What is estimated, or None if the method has no choice of target.
    """

    method: str
    draws_parameter: Number
    parameters: tuple[Number, ...]
    values: dict[str, float]
    target_name: str = ""
    chosen_expectation: Expectation | None = None

    @property
    def expectation(self) -> Expectation:
        """`chosen_expectation`, for a method that has one."""
        assert self.chosen_expectation is not None
        return self.chosen_expectation

    @property
    def draw_count(self) -> int:
        """The number of draws, accepted or not."""
        return int(self.values[DRAWS.name])

    @property
    def exact_moments(self) -> tuple[float, float]:
        """The mean that is estimated, and the standard deviation of one value under the target."""
        if self.method == "pi":
            return np.pi, float(np.sqrt(np.pi * (4 - np.pi)))
        if self.method == "dimensions":
            return 1, float(np.sqrt(2 / self.values[DIMENSIONS.name]))
        return self.expectation.mean, self.expectation.sd

    def get_proposal(self, values: Values) -> Proposal:
        """Return the proposal at `values`."""
        return get_proposal(self.expectation.target, values[CENTER_KEY], values[SCALE_KEY])


@lru_cache(maxsize=16)
def _compute_expectation(logp: Formula, bounds: Span, function: Formula) -> Expectation:
    target = _get_density(logp, bounds)
    return Expectation(target, function, *target.compute_moments(function))


def _parse_bounds(text: str) -> Span:
    low, high = parse_numbers(BOUNDS_KEY, text, 2)
    if not high - low > 1e-9 * max(abs(low), abs(high), 1e-20):
        raise InputError("bounds_order", key=BOUNDS_KEY, value=truncate_text(text))
    return low, high


def _read_expectation(query: Query, method: str) -> tuple[str, Expectation]:
    default_name = "gamma" if method == "adaptive-rejection" else TARGET.default
    name = query.read(TARGET.with_default(TYPED if query.has(LOGP_KEY) else default_name))
    logp = FormulaParameter(LOGP_KEY, TARGETS[name][0], ("x",))
    formula, bounds = logp.compile(query.read(logp)), _parse_bounds(query.read(Text(BOUNDS_KEY, TARGETS[name][1])))
    expectation = _compute_expectation(formula, bounds, FUNCTION.compile(query.read(FUNCTION)))
    if method == "adaptive-rejection":
        find_concave_support(expectation.target)
    elif method == "rejection" and not expectation.target.is_bounded:
        raise InputError("no_envelope", key=LOGP_KEY, other=BOUNDS_KEY)
    return name, expectation


def _define_proposal_parameters(proposal: Proposal) -> tuple[Number, ...]:
    centre, scale = proposal.centre, proposal.scale
    return (
        Number(CENTER_KEY, centre, slider=(centre - 2 * scale, centre + 2 * scale), label="proposal_centre"),
        define_positive(SCALE_KEY, scale, (scale / 10, scale * 5), label="proposal_scale"),
    )


def parse_direct_config(query: Query, method: str) -> DirectConfig:
    """Read the keys of `method`. Raise InputError if one is invalid, or the method cannot sample the target."""
    name, expectation = ("", None) if method in ("pi", "dimensions") else _read_expectation(query, method)
    parameters: tuple[Number, ...] = (DIMENSIONS, SPREAD) if method == "dimensions" else ()
    if expectation and method in ("rejection", "importance"):
        parameters = _define_proposal_parameters(expectation.default_proposal)
    if method == "rejection":
        parameters += (ENVELOPE,)
    draws = ADAPTIVE_DRAWS if method == "adaptive-rejection" else DRAWS
    values = query.read_all((draws, SEED, *parameters))
    draws = draws.with_slider(1, max(draws.slider[1], values[DRAWS.name]))
    return DirectConfig(method, draws, parameters, values, name, expectation)
