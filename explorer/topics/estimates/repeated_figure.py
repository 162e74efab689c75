"""The frequentist view: sampling distributions, risk against the truth, and intervals from repeated samples."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from explorer.core.arrays import Array, Real, Span, Values
from explorer.i18n.number_format import format_exact_numbers
from explorer.i18n.translator import Translator
from explorer.stats.estimators import ESTIMATOR_NAMES
from explorer.topics.estimates.config import TRUTH_KEY, EstimatesConfig
from explorer.topics.estimates.repeated_sampling import RepeatedSampling, SampleGrid
from explorer.views.axes import round_span, round_up
from explorer.views.densities import make_stem
from explorer.views.figure import (
    Figure,
    Mark,
    Panel,
    Scene,
    fill_template,
    interpolate_ends,
    join_shapes,
    make_label,
    stack_columns,
)

INTERVAL_COUNT = 30
_MAX_STEM_COUNT = 40
_LABEL_FRACTIONS = {"mle": 0.62, "map": 0.85, "bayes": 0.15}
_SAMPLING_PANEL, _RISK_PANEL, _INTERVAL_PANEL = range(3)


def _compute_binned_masses(estimates: Array, weights: Array, edges: Array) -> Array:
    order = np.argsort(estimates)
    borders = (estimates[order][:-1] + estimates[order][1:]) / 2
    return np.diff(np.interp(edges, borders, np.cumsum(weights[order])[:-1]))


class _RepeatedPicture:
    """The panels of the figure, and its scenes."""

    def __init__(
        self, config: EstimatesConfig, repeated: RepeatedSampling, grid: SampleGrid, translate: Translator
    ) -> None:
        self.config, self.repeated, self.grid, self.translate = config, repeated, grid, translate
        self.experiment, self.estimators = repeated.experiment, repeated.experiment.estimators
        self.truths = interpolate_ends(stack_columns(*grid.truth_range))[0]
        self.probabilities = np.diff(self._compute_cdf(self.truths[:, None]))
        self.uniforms = np.random.default_rng(int(config.values["seed"])).random(INTERVAL_COUNT)
        self.panels = self._build_panels()

    def _compute_cdf(self, truth: Real) -> Array:
        """Return the sampling distribution's cdf at the borders between the grid's statistics."""
        statistics = self.grid.statistics
        inner = np.empty((np.size(truth), 0))
        if len(statistics) > 1:
            inner = np.atleast_2d(
                self.experiment.get_sampling_distribution(truth).cdf((statistics[:-1] + statistics[1:]) / 2)
            )
        return np.pad(inner, ((0, 0), (1, 1)), constant_values=((0, 0), (0, 1)))

    def _apply_rule(self, name: str, values: Values, indices: Array | slice = slice(None)) -> Array:
        if name in self.grid.rules:
            return np.atleast_2d(self.grid.rules[name][indices])
        return np.atleast_2d(self.experiment.apply_rule(values, name, self.grid.statistics[indices]))

    def _compute_risks(self, name: str, estimates: Array, values: Values) -> Array:
        """Return the risk at each truth on the axis. The grid cannot show a risk to be infinite, but the result can."""
        expanded = {key: np.expand_dims(value, -1) if np.ndim(value) else value for key, value in values.items()}
        quantities = self.estimators.compute_quantity(self.truths)[:, None]
        losses = self.config.loss.evaluate(estimates[:, None], quantities, expanded)
        risks = np.where(self.probabilities > 1e-9, losses * self.probabilities, 0).sum(axis=-1)
        return np.where(np.isfinite(risks) & np.isfinite(self.repeated.performances[name].risk), risks, np.nan)

    def _compute_estimate_range(self) -> Span:
        quantities = self.estimators.compute_quantity(np.linspace(*self.grid.truth_range, 41))
        truth = float(self.estimators.compute_quantity(np.float64(self.config.values[TRUTH_KEY])))
        finite = np.append(quantities, 0)[np.append(np.isfinite(quantities), not np.isfinite(quantities).any())]
        low, lower, upper, high = np.quantile(finite, [0, 0.2, 0.8, 1])
        # A function that grows without bound at an end of the range would leave the rest no room.
        low, high = max(low, 2 * lower - upper), min(high, 2 * upper - lower)
        return round_span(min(low, truth), max(high, truth)) if np.isfinite(truth) else round_span(low, high)

    def _build_panels(self) -> list[Panel]:
        translate, values = self.translate, self.config.values
        curves = [self._compute_risks(name, self._apply_rule(name, values), values)[0] for name in ESTIMATOR_NAMES]
        # The points of a curve crowd at its ends, where a risk may be unbounded.
        even = np.linspace(*self.grid.truth_range, 21)[1:-1]
        samples = [np.interp(even, self.truths, curve) for curve in curves]
        typical = [np.quantile(one[np.isfinite(one)], 0.7) for one in samples if np.isfinite(one).any()]
        at_truth = [one.risk for one in self.repeated.performances.values() if np.isfinite(one.risk)]
        least = float(np.fmin.reduce([0, *np.ravel(samples)]))
        top = 1.45 * max([*typical, min(at_truth, default=0)])
        axis = translate(f"models.{self.estimators.prior.model.name}.axis")
        sampling = Panel(
            self._compute_estimate_range(),
            (0, 3),
            translate("estimates.estimate_axis"),
            "",
            (0, 0, 0.6, 0.47),
            (0, 0, 1, 0.33),
        )
        sampling = replace(sampling, padding=(58, 26, 14, 46), ticks="x", title=translate("estimates.sampling_title"))
        risk = replace(
            sampling,
            x=self.grid.truth_range,
            y=(0, round_up(top)) if least >= 0 else round_span(least, max(top, 0)),
            x_title=translate("estimates.truth_axis", axis=axis),
            y_title=translate("estimates.risk_axis"),
            cell=(0, 0.47, 0.6, 0.53),
            phone_cell=(0, 0.33, 1, 0.34),
            ticks="xy",
            title=translate("estimates.risk_title"),
            drags=TRUTH_KEY,
        )
        intervals = replace(
            sampling,
            y=(0, INTERVAL_COUNT + 1),
            x_title="g(θ)" if self.estimators.g else axis,
            cell=(0.6, 0, 0.4, 1),
            phone_cell=(0, 0.67, 1, 0.33),
            padding=(20, 26, 14, 46),
            title=translate("estimates.intervals_title", count=INTERVAL_COUNT),
        )
        return [sampling, risk, intervals]

    def _make_sampling_mark(self, name: str, baseline: float, estimates: Array, weights: Array) -> Mark:
        if len(self.grid.statistics) <= _MAX_STEM_COUNT:
            tops = baseline + 0.8 * weights / weights.max(axis=1, keepdims=True)
            y = join_shapes(np.full_like(tops, baseline), tops)
            return Mark("line", name, join_shapes(estimates, estimates), y, style="unbroken")
        edges = np.linspace(*self.panels[_SAMPLING_PANEL].x, 81)
        rows = zip(*np.broadcast_arrays(estimates, weights), strict=True)
        masses = np.array([_compute_binned_masses(row, row_weights, edges) for row, row_weights in rows])
        y = baseline + 0.8 * masses / masses.max(axis=1, keepdims=True)
        return Mark("line", name, (edges[:-1] + edges[1:]) / 2, y, style="unbroken thin")

    def _make_risk_marks(self, name: str, risks: Array) -> list[Mark]:
        """Return a risk curve and its label. The three labels are at different truths, and within the panel."""
        panel = self.panels[_RISK_PANEL]
        preferred = np.interp(_LABEL_FRACTIONS[name], [0, 1], panel.x)
        is_visible = risks < panel.y[0] + 0.8 * (panel.y[1] - panel.y[0])
        index = np.where(is_visible, np.abs(self.truths - preferred), np.inf).argmin(axis=1)[:, None]
        y = np.take_along_axis(np.where(is_visible, risks, np.nan), index, axis=1)
        return [
            Mark("curve", name, stack_columns(*panel.x), risks, _RISK_PANEL),
            make_label(name, self.truths[index], y, self.translate(f"estimates.{name}"), _RISK_PANEL, "small"),
        ]

    def _make_interval_marks(self, values: Values, cdf: Array, truth: Real) -> tuple[list[Mark], Array]:
        """Return the intervals of the drawn samples, and how many of them cover the truth."""
        indices = np.minimum((cdf[:, 1:, None] < self.uniforms).sum(axis=1), len(self.grid.statistics) - 1)
        low, high = (self._apply_rule(name, values, indices) for name in ("low", "high"))
        is_covering, heights = (low <= truth) & (truth <= high), np.arange(INTERVAL_COUNT) + 1.0
        marks = [
            Mark(
                "line",
                role,
                join_shapes(*np.where(is_shown, [low, high], np.nan)),
                join_shapes(heights, heights),
                _INTERVAL_PANEL,
            )
            for role, is_shown in (("posterior", is_covering), ("rejected", ~is_covering))
        ]
        return marks, is_covering.sum(axis=1)

    def draw(self, moving_values: Values) -> Scene:
        """Return the scene for these values of the figure's sliders."""
        values, translate, marks = {**self.config.values, **moving_values}, self.translate, []
        truth, cdf = (
            self.estimators.compute_quantity(np.asarray(values[TRUTH_KEY])),
            self._compute_cdf(values[TRUTH_KEY]),
        )
        right_end, risk_panel = self.panels[_SAMPLING_PANEL].x[1], self.panels[_RISK_PANEL]
        for baseline, name in zip((2, 1, 0), ESTIMATOR_NAMES, strict=True):
            estimates = self._apply_rule(name, values)
            marks += [
                self._make_sampling_mark(name, baseline, estimates, np.diff(cdf)),
                make_label(name, right_end, baseline + 0.3, translate(f"estimates.{name}"), style="small before"),
                *self._make_risk_marks(name, self._compute_risks(name, estimates, values)),
            ]
        interval_marks, covering_counts = self._make_interval_marks(values, cdf, truth)
        top = risk_panel.y[0] + 0.85 * (risk_panel.y[1] - risk_panel.y[0])
        marks += [
            *interval_marks,
            Mark("stems", "truth", truth, 3),
            Mark("stems", "truth", truth, INTERVAL_COUNT + 1, _INTERVAL_PANEL),
            *make_stem("truth", values[TRUTH_KEY], top, translate("common.truth"), _RISK_PANEL),
        ]
        sentence = fill_template(
            translate.get_template("estimates.repeat_reading"),
            truth=format_exact_numbers(values[TRUTH_KEY]),
            n=format_exact_numbers(self.experiment.n),
            covered=format_exact_numbers(covering_counts),
            count=[str(INTERVAL_COUNT)],
        )
        return Scene(marks, sentence)


def build_repeated_figure(
    config: EstimatesConfig,
    repeated: RepeatedSampling,
    grid: SampleGrid,
    moving_keys: Collection[str],
    translate: Translator,
) -> Figure:
    """Return the figure, which follows the sliders of `moving_keys` during a drag."""
    picture = _RepeatedPicture(config, repeated, grid, translate)
    return Figure(picture.panels, picture.draw, {key: config.values[key] for key in moving_keys}, 460, 660)
