"""The priors above their posteriors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from explorer.core.arrays import Array, Real, Span, Values
from explorer.i18n.number_format import format_exact_numbers, format_percents
from explorer.i18n.translator import Translator
from explorer.stats.distributions.continuous import Distribution
from explorer.stats.priors import DensityPrior, DrawnDensity
from explorer.topics.priors.analysis import PriorsResult, compute_overlap
from explorer.topics.priors.config import PriorsConfig
from explorer.views.axes import round_span, round_up
from explorer.views.densities import compute_axis_range, compute_extent
from explorer.views.figure import Figure, Mark, Panel, RichText, Scene, fill_template, make_label
from explorer.views.palette import get_class_role

ROLES = ("prior", get_class_role(0), get_class_role(2), get_class_role(3))
_PRIOR_PANEL, _POSTERIOR_PANEL = 0, 1


def list_prior_names(config: PriorsConfig, translate: Translator) -> list[str]:
    """Return the short name of each prior."""
    return [
        translate("priors.numbered", number=number)
        if spec.form == "conjugate"
        else f"{number}. {translate(f'priors.form.{spec.form}')}"
        for number, spec in enumerate(config.specs, 1)
    ]


def get_scale_name(config: PriorsConfig, axis: str) -> str:
    """Return "plain", "logit" or "log": what the `axis` option means for this model."""
    return "plain" if axis == "plain" else "logit" if config.model.support[1] == 1 else "log"


@dataclass(frozen=True)
class _Scale:
    """θ itself, its log-odds or its logarithm. The same distribution has a different density on each."""

    name: str

    def transform(self, theta: Real) -> Real:
        """Return the position of `theta` on this scale."""
        return theta if self.name == "plain" else special.logit(theta) if self.name == "logit" else np.log(theta)

    def invert(self, x: Array) -> tuple[Array, Real]:
        """Return θ at the positions `x`, and the log of the Jacobian dθ/dx."""
        if self.name == "plain":
            return x, 0.0
        return (special.expit(x), 2 * special.log_expit(x) - x) if self.name == "logit" else (np.exp(x), x)

    def compute_range(self, focal: Sequence[Distribution], others: Sequence[Distribution]) -> Span:
        """Return an axis range that shows all of each `focal` distribution and the bulk of the `others`."""
        everything = [*focal, *others]
        if self.name != "plain":
            ends = np.array([self.transform(one.ppf(np.array([0.005, 0.995]))) for one in everything])
            return round_span(*np.clip([np.nanmin(ends), np.nanmax(ends)], -30, 30 if self.name == "logit" else 70))
        ranges = np.array([compute_axis_range(one, everything, "whole") for one in focal or others])
        return ranges.min(), ranges.max()

    def list_points(self, span: Span, distributions: Sequence[Distribution]) -> Array:
        """Return even points, with more where each density is high, and one just outside its lower edge."""
        width, parts = span[1] - span[0], [np.linspace(*span, 110)]
        for distribution in distributions:
            ends = self.transform(np.array(compute_extent(distribution, 1e-4)))
            parts += [ends[:1] - 1e-4 * width, ends + 1e-4 * width]
            if np.ptp(ends) < 0.4 * width:
                parts.append(np.linspace(ends[0], ends[1], 40))
        points = np.unique(np.concatenate(parts))
        return np.clip(
            points[(points >= span[0]) & (points <= span[1])], span[0] + 1e-6 * width, span[1] - 1e-6 * width
        )


def _find_peak(x: Array, densities: Array) -> float:
    """Return the greatest density away from the ends of `x`, where it may be unbounded."""
    margin = 0.02 * (x[-1] - x[0])
    is_inner = (x > x[0] + margin) & (x < x[-1] - margin)
    # A narrow peak beside an end is bounded, unless the density is highest at the end itself.
    is_bounded = 0 < np.nan_to_num(densities[0]).argmax() < len(x) - 1
    return float(np.max(densities[0], where=(is_inner | is_bounded) & np.isfinite(densities[0]), initial=0))


def _make_curve(role: str, name: str, x: Array, densities: Array, panel: Panel, index: int, style: str) -> list[Mark]:
    """Return a curve and the label on its highest point. Of equally high points, the most central is chosen."""
    capped = np.minimum(np.nan_to_num(densities), 0.85 * panel.y[1])
    highest = (capped * (1 - 1e-6 * np.abs(panel.to_fractions(0, x) - 0.5))).argmax(axis=1)[:, None]
    y = np.where(np.isnan(densities).all(axis=1, keepdims=True), np.nan, np.take_along_axis(capped, highest, 1))
    marks = Mark("line", role, x, densities, index, style=style), make_label(role, x[highest], y, name, index, "small")
    return [replace(mark, reveals=index == _POSTERIOR_PANEL and role != "likelihood") for mark in marks]


class _PriorsPicture:
    """The panels of the figure, and its scenes. A neutral one has axes that do not depend on the posteriors."""

    def __init__(self, result: PriorsResult, translate: Translator, *, is_neutral: bool) -> None:
        self.result, self.config, self.translate = result, result.config, translate
        config, self.scale = self.config, _Scale(get_scale_name(result.config, result.config.axis))
        self.priors, self.shows_likelihood = [spec.prior for spec in config.specs], is_neutral or len(config.specs) == 1
        first = self.priors[0]
        density = first.density if isinstance(first, DensityPrior) and self.scale.name == "plain" else None
        self.drawing = density if isinstance(density, DrawnDensity) else None
        # The axes suit all the data, so that they hold still while the data play.
        values, stats = config.values | {"seen": np.inf}, config.problem.compute_statistics()
        proper_priors = [predictive.distribution for predictive in result.predictives if predictive]
        likelihood = config.model.compute_likelihood(values, stats)
        likelihoods = [likelihood] if np.isfinite(likelihood.ppf(0.5)) else []
        posteriors = [prior.compute_posterior(values, stats) for prior in self.priors]
        is_neutral = is_neutral and bool(likelihoods or proper_priors)
        others = [*proper_priors, *likelihoods] if self.shows_likelihood else proper_priors
        prior_range, posterior_range = self._choose_ranges(
            likelihoods if is_neutral else posteriors, others, is_neutral
        )
        self.prior_x = self.scale.list_points(prior_range, proper_priors)
        self.posterior_x = self.scale.list_points(posterior_range, [*posteriors, *likelihoods])
        prior_curves = self._compute_priors(values)
        peaks = [_find_peak(self.prior_x, curve) for curve in prior_curves]
        is_proper = [predictive is not None for predictive in result.predictives]
        top = round_up(1.3 * max(np.compress(is_proper, peaks), default=1))
        unit = 1.0
        if self.drawing and isinstance(first, DensityPrior):
            top, unit = max(10, *self.drawing.heights), np.exp(first.kernel.log_normalizer)
        # An improper prior has no scale of its own, so it is drawn at a height that shows its shape.
        self.factors = [
            unit if proper else 0.6 * top / (peak or 1) for proper, peak in zip(is_proper, peaks, strict=True)
        ]
        curves = [self._compute_likelihood(values)] if is_neutral else self._compute_posteriors(values)
        peak = max(_find_peak(self.posterior_x, curve) for curve in curves) or top
        self.panels = self._build_panels(
            (prior_range, posterior_range), (top, round_up((1.8 if is_neutral else 1.3) * peak))
        )
        if not is_neutral:
            self.panels = [
                replace(panel, revealing_axes=axes) for panel, axes in zip(self.panels, ("x", "xy"), strict=True)
            ]

    def _choose_ranges(
        self, focal: Sequence[Distribution], others: Sequence[Distribution], is_neutral: bool
    ) -> tuple[Span, Span]:
        """Return the range of each panel. The lower one zooms in if the `focal` distributions would be spikes."""
        whole = self.drawing.span if self.drawing else self.scale.compute_range(focal, others)
        if is_neutral or self.scale.name != "plain":
            return whole, whole
        ranges = np.array([compute_axis_range(distribution, zoom="posterior") for distribution in focal])
        return whole, (ranges.min(), ranges.max()) if np.ptp(ranges) < 0.15 * (whole[1] - whole[0]) else whole

    def _build_panels(self, ranges: tuple[Span, Span], tops: tuple[float, float]) -> list[Panel]:
        translate, is_plain = self.translate, self.scale.name == "plain"
        axis = translate(f"models.{self.config.model.name}.axis" if is_plain else f"priors.axis.{self.scale.name}")
        plurality = "one" if len(self.priors) == 1 else "many"
        upper = Panel(
            ranges[0], (0, tops[0]), "", translate("common.density"), (0, 0, 1, 0.46), padding=(58, 26, 14, 26)
        )
        upper = replace(upper, title=translate(f"priors.prior_title.{plurality}"))
        lower = replace(
            upper, x=ranges[1], y=(0, tops[1]), x_title=axis, cell=(0, 0.46, 1, 0.54), padding=(58, 26, 14, 46)
        )
        if self.drawing:
            upper = replace(upper, sketches="drawn", ticks="x", y_title="", title=translate("priors.draw_here"))
        return [upper, replace(lower, title=translate(f"priors.posterior_title.{plurality}"))]

    def _compute_priors(self, values: Values) -> list[Array]:
        theta, log_jacobian = self.scale.invert(self.prior_x)
        return [np.atleast_2d(np.exp(prior.compute_log_prior(theta, values) + log_jacobian)) for prior in self.priors]

    def _compute_posteriors(self, values: Values) -> list[Array]:
        (theta, log_jacobian), stats = (
            self.scale.invert(self.posterior_x),
            self.config.problem.compute_statistics(values),
        )
        return [
            np.atleast_2d(np.exp(prior.compute_log_posterior(theta, values, stats) + log_jacobian))
            for prior in self.priors
        ]

    def _compute_likelihood(self, values: Values) -> Array:
        likelihood = self.config.model.compute_likelihood(values, self.config.problem.compute_statistics(values))
        theta, log_jacobian = self.scale.invert(self.posterior_x)
        return np.atleast_2d(np.exp(likelihood.logpdf(theta) + log_jacobian))

    def _write_sentence(self, values: Values, curves: list[Array]) -> RichText:
        n = format_exact_numbers(self.config.problem.compute_statistics(values).n)
        if len(self.priors) == 1:
            return fill_template(self.translate.get_template("priors.reading_one"), n=n)
        posteriors = [posterior for posterior in self.result.posteriors if posterior is not None]
        if all(np.ndim(value) == 0 for value in values.values()) and values == self.config.values:
            overlap = compute_overlap(posteriors) if len(posteriors) == len(self.priors) else np.nan
        else:
            overlap = np.trapezoid(np.minimum.reduce(np.broadcast_arrays(*curves)), self.posterior_x, axis=1)
            overlap = np.round(overlap, 2)  # The drawn points give no more digits than these.
        percents = format_percents(np.clip(overlap, 0, 1))
        return fill_template(self.translate.get_template("priors.reading"), n=n, overlap=percents)

    def draw(self, values: Values) -> Scene:
        """Return the scene at `values`."""
        names, marks = list_prior_names(self.config, self.translate), []
        for role, name, curve, factor in zip(ROLES, names, self._compute_priors(values), self.factors, strict=False):
            if self.drawing and role == ROLES[0]:
                marks.append(Mark("line", role, self.drawing.knots, self.drawing.heights, style="sketched unbroken"))
            else:
                marks += _make_curve(role, name, self.prior_x, curve * factor, self.panels[0], _PRIOR_PANEL, "dashed")
        curves, lower = self._compute_posteriors(values), self.panels[_POSTERIOR_PANEL]
        legend = (
            zip(ROLES, names, strict=False) if len(names) > 1 else [("posterior", self.translate("common.posterior"))]
        )
        for (role, name), curve in zip(legend, curves, strict=True):
            marks += _make_curve(role, name, self.posterior_x, curve, lower, _POSTERIOR_PANEL, "unbroken")
        if self.shows_likelihood:
            name, curve = self.translate("common.likelihood"), self._compute_likelihood(values)
            marks += _make_curve("likelihood", name, self.posterior_x, curve, lower, _POSTERIOR_PANEL, "")
        return Scene(marks, self._write_sentence(values, curves))


def build_priors_figure(result: PriorsResult, translate: Translator, *, is_neutral: bool = False) -> Figure:
    """Return the figure of the priors and their posteriors."""
    picture = _PriorsPicture(result, translate, is_neutral=is_neutral)
    figure = Figure(picture.panels, picture.draw, result.config.values, 450, 440)
    if is_neutral:
        return figure
    return replace(figure, build_neutral=lambda: build_priors_figure(result, translate, is_neutral=True))
