"""The link keys of the Estimates page."""

from dataclasses import dataclass, replace

import numpy as np

from explorer.core.arrays import Span
from explorer.core.errors import InputError
from explorer.core.formula import Formula, FormulaParameter
from explorer.core.number_text import round_significant
from explorer.core.parameters import LEVEL, SEED, Choice, Number, Text, define_positive
from explorer.core.query import Query
from explorer.data.tables import Table
from explorer.data.typed import read_typed
from explorer.stats.conjugate.base import ScalarModel
from explorer.stats.conjugate.registry import SCALAR_MODELS
from explorer.stats.custom_losses import DrawnLoss, TypedLoss
from explorer.stats.distributions.continuous import Posterior
from explorer.stats.distributions.transformed import Transformed, compute_image
from explorer.stats.estimators import Estimators
from explorer.stats.losses import LOSSES, Loss
from explorer.topics.shared.draws import QUANTILES, QUANTITY, read_sampled_posterior
from explorer.topics.shared.prior_forms.config import PriorSpec, parse_heights, read_prior
from explorer.topics.shared.problem.config import (
    COLUMN,
    DATA,
    EXAMPLE_KEY,
    SCALAR_MODEL,
    SIMULATE,
    SOURCE,
    Problem,
    read_scalar_problem,
)
from explorer.topics.shared.problem.ranges import round_to_spread
from explorer.topics.shared.problem.samples import ListedSample
from explorer.topics.shared.tables.link_keys import FILE

LOSS = Choice("loss", (*LOSSES, "formula", "drawn"))
VIEW = Choice("view", ("decide", "repeat"))
GUESS = Number("guess", np.nan)
FORMULA = FormulaParameter("formula", "where(guess < theta, 3, 1) * abs(guess - theta)", ("guess", "theta"))
G = FormulaParameter("g", "", ("theta",))
DRAWN_LOSS = Text("drawn_loss", "9,9,9,9,8,7,6,4,2,1,0,0.5,1,1.5,2,2.5,3,3,3,3,3", 4000)
TRUTH_KEY, MAX_ERROR_KEY = "truth", "reach"
REDRAW_ACTION = "redraw"
OPENING_TOSSES = "HHHHTTTTTT"


@dataclass(frozen=True)
class Inference:
    """The problem and the prior that a posterior comes from. `posterior` is that of θ itself."""

    problem: Problem
    model: ScalarModel
    spec: PriorSpec
    posterior: Posterior
    g: Formula | None


@dataclass(frozen=True)
class EstimatesConfig:
    """A posterior with a loss.

    Attributes:
        inference: Where the posterior comes from, or None if the link holds its quantiles.
        posterior: The posterior of the quantity that is estimated.
        spread: Its standard deviation, or a substitute where its tails are too heavy for one.
        values: Every number by its link key.
        quantity_name: The user's name for a quantity whose quantiles are in the link.
        asks_for_risk: Whether the link asks about repeated samples, by its view or by giving the true value.
    """

    inference: Inference | None
    posterior: Posterior
    spread: float
    loss: Loss
    values: dict[str, float]
    view: str = VIEW.default
    quantity_name: str = ""
    asks_for_risk: bool = False

    @property
    def loss_parameters(self) -> tuple[Number, ...]:
        """The sliders of the chosen loss."""
        return self.loss.define_parameters(self.spread)

    @property
    def has_default_guess(self) -> bool:
        """Whether the guess is still the default, which is a quantile of the posterior."""
        return self.values[GUESS.name] == _compute_default_guess(self.posterior)

    def get_estimators(self, inference: Inference) -> Estimators:
        """Return the estimators of `inference` under the chosen loss."""
        return Estimators(inference.spec.prior, self.loss, inference.g)


def _read_problem(query: Query, table: Table | None) -> tuple[Problem, ScalarModel]:
    """Return the link's problem. Without any data, the default model opens on a typed sequence of tosses."""
    model = SCALAR_MODELS[SCALAR_MODEL.default]
    data_keys = [SOURCE.name, DATA.name, SIMULATE.name, FILE.name, COLUMN.name, EXAMPLE_KEY]
    data_keys += [parameter.name for parameter in model.summary_params]
    has_data = table is not None or any(query.has(key) for key in data_keys)
    if has_data or query.keys.get(SCALAR_MODEL.name, model.name) != model.name:
        return read_scalar_problem(query, table)
    query.read(SCALAR_MODEL)
    source, text = query.read(SOURCE.with_default("typed")), query.read(replace(DATA, default=OPENING_TOSSES))
    sample = ListedSample(read_typed(DATA.name, text, model.kind))
    return Problem(model, source, sample, query.read_all(model.prior_params)), model


def _read_inference(query: Query, table: Table | None) -> Inference:
    problem, model = _read_problem(query, table)
    spec, stats = read_prior(query, problem, model), problem.compute_statistics()
    values = problem.values | spec.values
    spec.prior.check_posterior(values, stats)
    g = G.compile(text) if (text := query.read(G)) else None
    return Inference(problem, model, spec, spec.prior.compute_posterior(values, stats), g)


def _compute_spread(posterior: Posterior) -> float:
    central_width, sd = float(posterior.ppf(0.84) - posterior.ppf(0.16)), float(posterior.sd)
    candidates = (sd if sd < 20 * central_width else central_width, sd)
    return next((width for width in candidates if 1e-25 < width < 1e25), 1.0)


def _read_loss(query: Query, spread: float, bounds: Span) -> Loss:
    name = query.read(LOSS.with_default("formula") if query.has(FORMULA.name) else LOSS)
    if name == "formula":
        return TypedLoss(bounds, FORMULA.compile(query.read(FORMULA)))
    if name == "drawn":
        heights = parse_heights(DRAWN_LOSS.name, query.read(DRAWN_LOSS))
        return DrawnLoss(bounds, heights, query.read(define_positive(MAX_ERROR_KEY, round_significant(4 * spread, 1))))
    return LOSSES[name]


def _read_decision(query: Query, inference: Inference | None, posterior: Posterior, bounds: Span) -> EstimatesConfig:
    """Return the config with the loss, and with the parameters of every loss, since the table scores them all."""
    spread = _compute_spread(posterior)
    loss = _read_loss(query, spread, bounds)
    values = inference.problem.values | inference.spec.values if inference else {}
    for other in LOSSES.values():
        for parameter in other.define_parameters(spread):
            is_read = other is loss or query.has(parameter.name)
            values[parameter.name] = query.read(parameter) if is_read else parameter.default
    # It raises if c is too large for the posterior of a probability.
    if query.has("c"):
        LOSSES["linex"].find_best_guess(posterior, values)
    if isinstance(loss, TypedLoss):
        points = posterior.ppf(np.linspace(0.01, 0.99, 21))
        if np.isnan(loss.evaluate(points[:, None], points + 1e-9 * spread, values)).any(axis=1).all():
            raise InputError("undefined_on_posterior", key=FORMULA.name)
    return EstimatesConfig(inference, posterior, spread, loss, values)


def _compute_default_guess(posterior: Posterior) -> float:
    return float(np.clip(np.nan_to_num(round_to_spread(posterior.ppf(0.93), posterior)), GUESS.low, GUESS.high))


def _read_guess(query: Query, posterior: Posterior, *, is_shown: bool) -> float:
    default = _compute_default_guess(posterior)
    return query.read(GUESS.with_default(default)) if is_shown or query.has(GUESS.name) else default


def define_truth(inference: Inference) -> Number:
    """Return the parameter of the true value. Its default is a low but plausible value under the posterior."""
    parameter, posterior = inference.model.truth_params[0], inference.posterior
    candidates = (round_to_spread(posterior.ppf(0.3), posterior), float(posterior.ppf(0.5)))
    is_valid = (parameter.low < value < parameter.high and not 0 < value < 1e-29 for value in candidates)
    default = next((value for value, valid in zip(candidates, is_valid, strict=True) if valid), parameter.default)
    return parameter.with_default(inference.problem.values.get(TRUTH_KEY, default))


def parse_config(query: Query, table: Table | None) -> EstimatesConfig:
    """Read the link. Raise InputError if a key is invalid."""
    if query.has(QUANTILES.name):
        sampled = read_sampled_posterior(query)
        config = _read_decision(query, None, sampled, sampled.compute_bounds())
        guess = _read_guess(query, sampled, is_shown=True)
        return replace(config, values=config.values | {GUESS.name: guess}, quantity_name=query.read(QUANTITY))
    inference, view = _read_inference(query, table), query.read(VIEW)
    posterior, bounds = inference.posterior, inference.model.support
    if inference.g:
        posterior, bounds = Transformed(posterior, inference.g), compute_image(inference.g, bounds)
    config = _read_decision(query, inference, posterior, bounds)
    values = config.values | {GUESS.name: _read_guess(query, posterior, is_shown=view == "decide")}
    asks_for_risk = view == "repeat" or query.has(TRUTH_KEY)
    if asks_for_risk:
        values[TRUTH_KEY] = query.read(define_truth(inference))
        values[LEVEL.name] = query.read(LEVEL) if view == "repeat" or query.has(LEVEL.name) else LEVEL.default
    if view == "repeat":
        values[SEED.name] = query.read(SEED)
    return replace(config, values=values, view=view, asks_for_risk=asks_for_risk)
