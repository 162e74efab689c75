"""Reads a prior from a link, in whichever form it is given."""

from dataclasses import dataclass, field, replace

import numpy as np

from explorer.core.arrays import Span
from explorer.core.errors import InputError, truncate_text
from explorer.core.formula import FormulaParameter
from explorer.core.number_text import normalize_text, round_significant, serialize_number
from explorer.core.parameters import LEVEL, Choice, Number, Text, parse_numbers
from explorer.core.query import Query
from explorer.stats.conjugate.base import ScalarModel
from explorer.stats.distributions.continuous import Distribution
from explorer.stats.priors import (
    ConjugatePrior,
    DensityPrior,
    DrawnDensity,
    IntervalPrior,
    MixturePrior,
    Prior,
    ReferencePrior,
)
from explorer.topics.shared.problem.config import Problem
from explorer.topics.shared.problem.ranges import round_to_spread

BETWEEN, MIXTURE, OVER = Text("between"), Text("mixture"), Text("over")
DRAWN = Text("drawn", "0,1,3,6,8,9,8,6,4,3,2,2,3,4,5,6,5,4,2,1,0", 4000)
DENSITY = FormulaParameter("density", "", ("theta",))
BETWEEN_LEVEL = replace(LEVEL, name="between_level")
# The forms whose own key, if it is present, implies them.
_KEYED_FORMS = (BETWEEN.name, MIXTURE.name, DRAWN.name, DENSITY.name)
REFERENCE_FORMS = ("flat", "jeffreys")
FORM = Choice("form", ("conjugate", *_KEYED_FORMS, *REFERENCE_FORMS))
FORM_KEYS = frozenset({FORM.name, OVER.name, BETWEEN_LEVEL.name, *_KEYED_FORMS})
MAX_COMPONENTS = 12
MAX_HEIGHTS = 400
# For each further prior, by its number: the quantiles of the first prior that its default spans.
_FURTHER_PRIOR_QUANTILES = {2: (0.7, 0.97), 3: (0.02, 0.3), 4: (0.4, 0.6)}


@dataclass(frozen=True)
class PriorSpec:
    """A prior as the link states it. `choice` is the key of its form, and `parameters` are its sliders."""

    choice: Choice
    form: str
    prior: Prior
    parameters: tuple[Number, ...] = ()
    values: dict[str, float] = field(default_factory=dict)


def parse_heights(key: str, text: str) -> tuple[float, ...]:
    """Parse the heights of a drawing, which are not negative and not all zero."""
    count = min(max(normalize_text(text).count(",") + 1, 2), MAX_HEIGHTS)
    heights = parse_numbers(key, text, count)
    if min(heights) < 0 or not max(heights):
        raise InputError("bad_heights", key=key)
    return heights


def _read_span(query: Query, parameter: Text, default: Span, model: ScalarModel, *, is_strict: bool) -> Span:
    text = query.read(replace(parameter, default=",".join(map(serialize_number, default))))
    low, high = parse_numbers(parameter.name, text, 2)
    start, end = model.support
    if not (start < low < high < end if is_strict else start <= low < high <= end):
        bounds = {"low": serialize_number(start), "high": serialize_number(end)}
        raise InputError("span_outside", key=parameter.name, value=truncate_text(text), **bounds)
    return low, high


def _fit_rounded_prior(model: ScalarModel, conjugate: Distribution, quantiles: Span) -> dict[str, float]:
    """Return round parameters of a prior that spans these quantiles of `conjugate`, or else the model's defaults."""
    low, high = conjugate.ppf(np.array(quantiles))
    fitted = model.fit_prior_to_interval(low, high, 0.05)
    # A location needs as many digits as it takes to resolve the interval.
    location_digits = int(np.clip(np.nan_to_num(np.log10(max(abs(low), abs(high)) / (high - low))), 0, 12)) + 2
    rounded = {
        one.name: round_significant(float(fitted[one.name]), location_digits if one.low < 0 else 2)
        for one in model.prior_params
    }
    if all(one.low < rounded[one.name] < one.high and not 0 < rounded[one.name] < 1e-29 for one in model.prior_params):
        return rounded
    return {one.name: one.default for one in model.prior_params}


def read_interval_prior(query: Query, model: ScalarModel, default: Span) -> PriorSpec:
    """Return the conjugate prior with the interval `between`. Its probability is `between_level`, or else `level`."""
    low, high = _read_span(query, BETWEEN, default, model, is_strict=True)
    uses_level = query.has(LEVEL.name) and not query.has(BETWEEN_LEVEL.name)
    level = query.read(BETWEEN_LEVEL.with_default(query.read(LEVEL)) if uses_level else BETWEEN_LEVEL)
    tail = (1 - level) / 2
    prior = IntervalPrior(
        model,
        fitted=tuple((name, float(value)) for name, value in model.fit_prior_to_interval(low, high, tail).items()),
    )
    values = {"between_low": low, "between_high": high, BETWEEN_LEVEL.name: level}
    known = {parameter.name: parameter.default for parameter in model.known_params}
    fitted = prior.get_distribution(known | values)
    if fitted is None or not np.allclose([fitted.cdf(low), fitted.sf(high)], tail, rtol=1e-3):
        raise InputError("span_unreachable", key=BETWEEN.name)
    slider = model.support if model.support[1] == 1 else (max(2 * low - high, model.support[0]), 2 * high - low)
    ends = (Number(name, values[name], *model.support, strict=True, slider=slider) for name in list(values)[:2])
    return PriorSpec(FORM, BETWEEN.name, prior, (*ends, BETWEEN_LEVEL), values)


def _read_mixture(query: Query, model: ScalarModel, conjugate: Distribution) -> PriorSpec:
    default = ""
    if not query.has(MIXTURE.name):
        defaults = [
            (weight, *_fit_rounded_prior(model, conjugate, quantiles).values())
            for weight, quantiles in ((0.6, (0.05, 0.3)), (0.4, (0.7, 0.95)))
        ]
        default = ",".join(":".join(map(serialize_number, component)) for component in defaults)
    text = query.read(replace(MIXTURE, default=default))
    entries = [entry.split(":") for entry in normalize_text(text).replace(";", ",").split(",") if entry.strip()]
    parameters = (Number("weight", 1, 0), *model.prior_params)
    if not 0 < len(entries) <= MAX_COMPONENTS or any(len(entry) != len(parameters) for entry in entries):
        raise InputError("bad_mixture", key=MIXTURE.name, value=truncate_text(text), limit=MAX_COMPONENTS)
    components = tuple(
        tuple(
            replace(parameter, name=f"{MIXTURE.name} ({number})").parse(cell)
            for parameter, cell in zip(parameters, entry, strict=True)
        )
        for number, entry in enumerate(entries, 1)
    )
    if not (total := sum(component[0] for component in components)):
        raise InputError("bad_heights", key=MIXTURE.name)
    weight = Number("first_weight", components[0][0] / total, 0, 1, slider=(0, 1))
    sliders = (weight,) if len(components) > 1 else ()
    return PriorSpec(FORM, MIXTURE.name, MixturePrior(model, components), sliders, {weight.name: weight.default})


def compute_drawing_span(problem: Problem, model: ScalarModel) -> Span:
    """Return a round range for a drawn prior that covers both the conjugate prior and the likelihood."""
    if np.isfinite(model.support[1]):
        return model.support
    stats = problem.compute_statistics()
    likelihood, mle = model.compute_likelihood(problem.values, stats), model.compute_mle(problem.values, stats)
    # A heavy upper tail would leave the rest of the range no room.
    tail_end = np.fmin(likelihood.ppf(0.999), 3 * likelihood.ppf(0.9) - 2 * likelihood.ppf(0.1))
    points = [*model.get_prior(problem.values, stats).ppf(np.array([0.01, 0.9])), likelihood.ppf(0.001), tail_end, mle]
    finite_points = np.clip([point for point in points if np.isfinite(point)], -1e29, 1e29)
    low, high = finite_points.min(), finite_points.max()
    width = (high - low) or max(abs(high), 1)
    unit = 10.0 ** np.floor(np.log10(width / 5))
    low, high = np.floor((low - 0.15 * width) / unit) * unit, np.ceil((high + 0.15 * width) / unit) * unit
    return max(round_significant(low, 14), model.support[0]), round_significant(high, 14)


def _read_density(query: Query, model: ScalarModel, conjugate: Distribution) -> DensityPrior:
    lower, median, upper = conjugate.ppf(np.array([0.25, 0.5, 0.75]))
    centre, width = round_to_spread(median, conjugate), round_significant((upper - lower) / 2, 2)
    offset = f"{'-' if centre >= 0 else '+'} {serialize_number(abs(centre))}"
    default = f"exp(-abs(theta {offset}) / {serialize_number(width)})" if 0 < width < np.inf else "exp(-abs(theta))"
    return DensityPrior(model, DENSITY.compile(query.read(replace(DENSITY, default=default))))


def build_reference_prior(model: ScalarModel, form: str, suffix: str = "") -> ReferencePrior:
    """Return the flat prior or Jeffreys' prior, by `form`."""
    return ReferencePrior(model, suffix, form=form, density=DENSITY.compile("1" if form == "flat" else model.jeffreys))


def read_prior(query: Query, problem: Problem, model: ScalarModel) -> PriorSpec:
    """Return the first prior. Without `form`, its form is the one whose own key the link has."""
    implied_forms = [form for form in _KEYED_FORMS if query.has(form)]
    if len(implied_forms) > 1 and not query.has(FORM.name):
        raise InputError("two_forms", key=FORM.name, keys=", ".join(implied_forms))
    form = query.read(FORM.with_default(implied_forms[0]) if implied_forms else FORM)
    conjugate = model.get_prior(problem.values, problem.compute_statistics())
    match form:
        case "between":
            low, high = (
                round_to_spread(quantile, conjugate) or round_significant(quantile, 2)
                for quantile in conjugate.ppf(np.array([0.1, 0.7]))
            )
            return read_interval_prior(query, model, (low, high))
        case "mixture":
            return _read_mixture(query, model, conjugate)
        case "drawn":
            heights = parse_heights(DRAWN.name, query.read(DRAWN))
            span = _read_span(query, OVER, compute_drawing_span(problem, model), model, is_strict=False)
            return PriorSpec(FORM, form, DensityPrior(model, DrawnDensity(heights, span)))
        case "density":
            return PriorSpec(FORM, form, _read_density(query, model, conjugate))
        case "flat" | "jeffreys":
            return PriorSpec(FORM, form, build_reference_prior(model, form))
        case _:
            return PriorSpec(FORM, form, ConjugatePrior(model), problem.fit_sliders(model.prior_params))


def read_further_prior(query: Query, problem: Problem, model: ScalarModel, number: int) -> PriorSpec:
    """Return the second, third or fourth prior. By default these expect a high, a low and a central value."""
    suffix = f"_{number}"
    choice = Choice(FORM.name + suffix, (FORM.default, *REFERENCE_FORMS))
    if (form := query.read(choice)) in REFERENCE_FORMS:
        return PriorSpec(choice, form, build_reference_prior(model, form, suffix))
    defaults = {parameter.name: parameter.default for parameter in model.prior_params}
    if not all(query.has(name + suffix) for name in defaults):
        conjugate = model.get_prior(problem.values, problem.compute_statistics())
        defaults = _fit_rounded_prior(model, conjugate, _FURTHER_PRIOR_QUANTILES[number])
    parameters = tuple(
        replace(one, name=one.name + suffix, label=one.label or one.name, default=defaults[one.name])
        for one in problem.fit_sliders(model.prior_params)
    )
    return PriorSpec(choice, form, ConjugatePrior(model, suffix), parameters, query.read_all(parameters))
