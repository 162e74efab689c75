"""The estimates on the posterior, the loss of one guess, and the expected loss of every guess."""

from dataclasses import replace

import numpy as np

from explorer.core.arrays import Real, Span, Values
from explorer.i18n.number_format import format_number, format_numbers
from explorer.i18n.translator import Translator
from explorer.stats.custom_losses import DrawnLoss
from explorer.stats.distributions.continuous import Distribution
from explorer.stats.distributions.numerical import NumericalDistribution
from explorer.stats.distributions.transformed import Transformed
from explorer.stats.estimators import ESTIMATOR_NAMES
from explorer.topics.estimates.analysis import EstimatesResult
from explorer.topics.estimates.config import DRAWN_LOSS, EstimatesConfig
from explorer.topics.estimates.frames import Frames, FrameSource
from explorer.views.axes import round_span, round_up
from explorer.views.densities import compute_axis_height, compute_axis_range, compute_extent, make_stem
from explorer.views.figure import Figure, Mark, Panel, RichText, Scene, fill_template, make_label, stack_columns

_POSTERIOR_PANEL, _LOSS_PANEL, _EXPECTED_LOSS_PANEL = range(3)
# A guess whose expected loss exceeds the least by less than this fraction counts as the best.
_MATCH_TOLERANCE = 0.0005


def get_quantity_title(config: EstimatesConfig, translate: Translator) -> str:
    """Return the axis title of the quantity that is estimated."""
    if (inference := config.inference) is None:
        return f"θ = {config.quantity_name}" if config.quantity_name else "θ"
    if inference.g:
        return f"g(θ) = {inference.g.text.replace('**', '^').replace('theta', 'θ')[:40]}"
    return translate(f"models.{inference.model.name}.axis")


def compute_guess_range(result: EstimatesResult) -> Span:
    """Return a range over the posterior and the estimates. It ignores the guess, so that it holds still in a drag."""
    posterior = result.config.posterior
    if posterior.support[1] == 1 and posterior.sd > 0.05:
        return 0, 1
    if isinstance(posterior, Transformed):
        low, high = compute_extent(posterior, 0.002)
        margin = 0.1 * (high - low) if posterior.atoms[1].sum() > 0.01 else 0
        low, high = round_span(low - margin, high + margin) if high > low else (low - 1, high + 1)
    else:
        low, high = compute_axis_range(posterior, zoom="posterior")
    width = high - low
    estimates = [x for name in ESTIMATOR_NAMES if low - 3 * width < (x := result.estimates[name]) < high + 3 * width]
    if all(low <= estimate <= high for estimate in estimates):
        return low, high
    return round_span(min(low, min(estimates) - 0.05 * width), max(high, max(estimates) + 0.05 * width))


def _list_non_revealing_curves(config: EstimatesConfig) -> dict[str, Distribution]:
    """Return the prior and the likelihood by role, where they are distributions of the quantity on the axis."""
    if (inference := config.inference) is None or inference.g:
        return {}
    prior = inference.spec.prior.get_distribution(config.values)
    likelihood = inference.model.compute_likelihood(config.values, inference.problem.compute_statistics())
    pairs = ("prior", prior), ("likelihood", likelihood)
    return {role: clue for role, clue in pairs if clue is not None and np.isfinite(clue.ppf(0.5))}


def _describe_guess(guess_loss: float, least_loss: float, translate: Translator) -> str:
    excess = np.divide(guess_loss - least_loss, abs(least_loss))
    if np.isnan(guess_loss) or np.isnan(least_loss):
        return ""
    if not excess > _MATCH_TOLERANCE:
        return translate("estimates.matched")
    if np.isinf(excess):
        return translate("estimates.worse")
    if excess < 1 or least_loss < 0:
        return translate("estimates.worse_by", excess=f"{excess:.1%}")
    return translate("estimates.worse_times", ratio=format_number(excess + 1))


def _write_sentence(result: EstimatesResult, frames: Frames, guess: Real, translate: Translator) -> RichText:
    if not frames.is_exact:
        return fill_template("{note}", note=[translate("estimates.release")] * len(frames.expected_losses))
    spread, best = result.config.spread, frames.estimates["bayes"]
    fields = {"guess": format_numbers(guess, spread), "guess_loss": format_numbers(frames.guess_loss)}
    if np.isnan(best).all():
        key = "estimates.no_minimum" if result.is_converged else "estimates.no_convergence"
        return fill_template(translate.get_template(key), **fields)
    pairs = zip(
        *(np.ravel(part).tolist() for part in np.broadcast_arrays(frames.guess_loss, frames.least_loss)), strict=True
    )
    return fill_template(
        translate.get_template("estimates.reading"),
        **fields,
        best=format_numbers(best, spread),
        least_loss=format_numbers(frames.least_loss),
        verdict=[_describe_guess(guess_loss, least_loss, translate) for guess_loss, least_loss in pairs],
    )


def _compute_loss_range(source: FrameSource) -> Span:
    """Return a range that shows the expected loss around its minimum."""
    result, is_finite = source.result, np.isfinite(source.expected_losses)
    centre = np.nan_to_num(result.estimates["bayes"], nan=np.mean(source.span))
    is_near = is_finite & (np.abs(source.guesses - centre) < 2.5 * result.config.spread)
    losses = source.expected_losses[is_near if is_near.any() else is_finite]
    if not len(losses):
        losses = result.config.loss.evaluate(centre, source.guesses[0], result.config.values)
        losses = np.append(losses[np.isfinite(losses)], 0)
    least = np.min(source.expected_losses, where=is_finite, initial=losses.min())
    high = max(min(losses[0], losses[-1]), np.median(losses), least + 0.3 * abs(least))
    return (0, round_up(1.3 * high)) if least >= 0 else round_span(1.15 * least, max(high, 0))


def _build_panels(source: FrameSource, height: float, translate: Translator) -> list[Panel]:
    config, title = source.config, get_quantity_title(source.config, translate)
    posterior = Panel(source.span, (0, height), title, translate("common.density"), (0, 0, 1, 0.53), (0, 0, 1, 0.38))
    posterior = replace(
        posterior, padding=(58, 26, 14, 46), drags="guess", title=translate("estimates.posterior_title")
    )
    loss = replace(
        posterior,
        y=_compute_loss_range(source),
        y_title=translate("estimates.loss_axis"),
        cell=(0, 0.53, 0.44, 0.47),
        phone_cell=(0, 0.7, 1, 0.3),
        drags="",
        title=translate("estimates.loss_title"),
    )
    expected_loss = replace(
        loss,
        x_title=translate("estimates.guess_axis"),
        y_title=translate("estimates.expected_axis"),
        cell=(0.44, 0.53, 0.56, 0.47),
        phone_cell=(0, 0.38, 1, 0.32),
        drags="guess",
        title=translate("estimates.expected_title"),
    )
    if isinstance(config.loss, DrawnLoss):
        loss = replace(
            loss,
            x=(-config.loss.max_error, config.loss.max_error),
            y=(0, max(10, *config.loss.heights)),
            x_title=translate("estimates.error_axis"),
            title=translate("estimates.draw_here"),
            sketches=DRAWN_LOSS.name,
        )
    return [posterior, loss, expected_loss]


def _make_estimate_marks(result: EstimatesResult, frames: Frames, height: float, translate: Translator) -> list[Mark]:
    marks: list[Mark] = []
    names = sorted(ESTIMATOR_NAMES, key=lambda name: np.nan_to_num(result.estimates[name], nan=-np.inf))
    for name, side, fraction in zip(names, ("before", "", "after"), (0.68, 0.84, 0.68), strict=True):
        estimate = frames.estimates[name]
        texts = (
            format_numbers(estimate, result.config.spread) if frames.is_exact else [""] * len(frames.expected_losses)
        )
        label = fill_template(translate(f"estimates.{name}") + " {value}", value=texts)
        marks += make_stem(name, estimate, fraction * height, label, side=side)
    return [*marks, Mark("stems", "map", [np.nan, *result.modes[1:]], 0.68 * height)]


def _make_guess_marks(
    config: EstimatesConfig, values: Values, panels: list[Panel], translate: Translator
) -> list[Mark]:
    """Return the user's guess and its loss, which reveal nothing once the user has moved it."""
    guess, loss, top = values["guess"], config.loss, 0.3 * panels[_POSTERIOR_PANEL].y[1]
    marks = [
        *make_stem("guess", guess, top, translate("estimates.your_guess")),
        Mark("points", "guess", guess, top, style="handle"),
    ]
    if isinstance(loss, DrawnLoss):
        marks.append(Mark("line", "guess", loss.knots, loss.heights, _LOSS_PANEL, style="sketched"))
    else:
        theta = np.linspace(*panels[_LOSS_PANEL].x, 241)
        marks.append(Mark("line", "guess", theta, loss.evaluate(guess, theta, values), _LOSS_PANEL))
        marks.append(Mark("points", "guess", guess, panels[_LOSS_PANEL].y[0], _LOSS_PANEL))
    return [replace(mark, reveals=config.has_default_guess and mark.style != "sketched") for mark in marks]


def build_decision_figure(result: EstimatesResult, translate: Translator, *, is_neutral: bool = False) -> Figure:
    """Return the figure. A neutral one shows the prior and the likelihood, on axes that are fitted to them."""
    config, posterior = result.config, result.config.posterior
    clues = _list_non_revealing_curves(config) if is_neutral else {}
    if clues:
        span = compute_axis_range(next(iter(clues.values())), clues.values(), "whole")
        height = compute_axis_height(clues.values(), span, 2)
    else:
        span = compute_guess_range(result)
        height = compute_axis_height([posterior], span, 1.6)
    source = FrameSource(result, span)
    panels = [
        replace(panel, revealing_axes="" if panel.sketches or (clues and index == 0) else "y" if clues else "xy")
        for index, panel in enumerate(_build_panels(source, height, translate))
    ]
    atoms, masses = posterior.atoms if isinstance(posterior, Transformed) else (np.empty(0), np.empty(0))
    fixed_marks = [Mark("stems", "posterior", [np.nan, *atoms], [np.nan, *(0.6 * height * masses)], style="bars")]
    for role, clue in clues.items():
        x = np.unique(np.clip([*np.linspace(*span, 150), *clue.ppf(np.linspace(0.001, 0.999, 60))], *span))
        y = np.minimum(np.nan_to_num(clue.pdf(x)), 2 * height)
        label = make_label(role, x[y.argmax()], min(y.max(), 0.9 * height), translate(f"common.{role}"))
        fixed_marks += [Mark("line", role, x, y), label]

    def draw(values: Values) -> Scene:
        frames, guess = source.compute_frames(values), values["guess"]
        bayes, guess_loss = frames.estimates["bayes"], np.minimum(frames.guess_loss, panels[_EXPECTED_LOSS_PANEL].y[1])
        marks = [
            Mark("area", "posterior", *frames.density),
            Mark(
                "line" if isinstance(posterior, NumericalDistribution) else "curve",
                "posterior",
                *frames.density,
                style="thin",
            ),
            *fixed_marks,
            *_make_estimate_marks(result, frames, height, translate),
            *_make_guess_marks(config, values, panels, translate),
            Mark("curve", "muted", stack_columns(*span), frames.expected_losses, _EXPECTED_LOSS_PANEL),
            Mark("points", "bayes", bayes, frames.least_loss, _EXPECTED_LOSS_PANEL),
            make_label("bayes", bayes, frames.least_loss, translate("estimates.minimum"), _EXPECTED_LOSS_PANEL),
            Mark("points", "guess", guess, guess_loss, _EXPECTED_LOSS_PANEL, style="handle"),
        ]
        return Scene(marks, _write_sentence(result, frames, guess, translate))

    figure = Figure(panels, draw, config.values, 460, 620)
    if is_neutral:
        return figure
    return replace(figure, build_neutral=lambda: build_decision_figure(result, translate, is_neutral=True))
