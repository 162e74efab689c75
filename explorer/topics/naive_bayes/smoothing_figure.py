"""What smoothing does to the smallest count, to its Dirichlet posterior, and to the class posterior."""

from dataclasses import dataclass, replace

import numpy as np

from explorer.core.arrays import Array, Real, Values
from explorer.i18n.number_format import format_exact, format_exact_numbers, format_percents, format_probability
from explorer.stats.distributions.continuous import Beta
from explorer.topics.naive_bayes.analysis import NaiveBayesResult, compute_log_terms, compute_posterior
from explorer.topics.naive_bayes.classifier import CategoricalLikelihood
from explorer.topics.naive_bayes.config import SMOOTHING
from explorer.topics.naive_bayes.display_names import DisplayNames
from explorer.topics.shared.decisions.figures import find_top_indices, shorten_label
from explorer.views.axes import extend_slider, round_span, round_up
from explorer.views.densities import compute_axis_height, make_stem, trace_density
from explorer.views.figure import (
    SPACING,
    Figure,
    Mark,
    Panel,
    Scene,
    fill_template,
    make_label,
    make_rectangle,
    stack_columns,
)
from explorer.views.palette import get_class_role

_MAX_LEVEL_COUNT = 6
_MAX_CURVE_COUNT = 4
_PADDING = (54, 30, 12, 46)


@dataclass(frozen=True)
class SmallestCount:
    """The smallest count that the query uses: the level `code` in the class `label`, with names for display."""

    likelihood: CategoricalLikelihood
    label: int
    code: int
    levels: list[str]
    title: str
    role: str

    @property
    def count(self) -> int:
        """The count itself."""
        return int(self.likelihood.counts[self.label, self.code])

    @property
    def total(self) -> int:
        """The sum of the counts of all levels in its class."""
        return int(self.likelihood.known_counts[self.label])

    def compute_marginal(self, smoothing: Real) -> Beta:
        """Return the posterior of this level's probability."""
        return self.likelihood.compute_marginal(self.label, self.code, smoothing)


def find_smallest_count(result: NaiveBayesResult, names: DisplayNames) -> SmallestCount:
    """Return the smallest count that the query uses, or without a categorical attribute the smallest class."""
    config, classifier = result.config, result.config.training.classifier
    candidates = [
        (likelihood.counts[label, int(config.query[index])], -likelihood.known_counts[label], index, label, likelihood)
        for index in result.used_indices
        if isinstance(likelihood := classifier.likelihoods[index], CategoricalLikelihood)
        for label in np.flatnonzero(likelihood.known_counts).tolist()
    ]
    if not candidates:
        code, sizes = int(classifier.class_sizes.argmin()), CategoricalLikelihood(classifier.class_sizes[None])
        return SmallestCount(
            sizes, 0, code, names.classes, names.translate("naive-bayes.class_prior"), get_class_role(code)
        )
    _, _, index, label, smallest = min(candidates, key=lambda candidate: candidate[:4])
    title = names.translate(
        "naive-bayes.among", name=names.format_attribute(index, 14), group=shorten_label(names.classes[label], 14)
    )
    levels = [names.translate_word(level) for level in config.attributes[index].levels]
    return SmallestCount(smallest, label, int(config.query[index]), levels, title, get_class_role(label))


def _build_count_marks(smallest: SmallestCount, codes: list[int], smoothing: Real) -> list[Mark]:
    marks = []
    for position, code in enumerate(codes):
        count, sides = smallest.likelihood.counts[smallest.label, code], (position - 0.35, position + 0.35)
        text = fill_template("{count} + {s}", count=format_exact(count), s=format_exact_numbers(smoothing, 3))
        marks += [
            make_rectangle("likelihood", sides, (0, count), style="solid"),
            make_rectangle("prior", sides, (count, count + smoothing), style="half"),
            make_label(
                smallest.role if code == smallest.code else "plain", position, count + smoothing, text, style="small"
            ),
        ]
    return [replace(mark, reveals=False) for mark in marks]


def _build_panels(smallest: SmallestCount, codes: list[int], names: DisplayNames) -> list[Panel]:
    translate, span = names.translate, extend_slider(SMOOTHING, names.config.settings["smoothing"]).slider
    max_count = smallest.likelihood.counts[smallest.label].max()
    counts_panel = Panel(
        (-0.5, len(codes) - 0.5), (0, round_up(1.35 * (max_count + span[1]))), "", translate("naive-bayes.count_axis"),
        (0, 0, 0.32, 1), (0, 0, 1, 0.33), _PADDING, title=smallest.title,
        x_labels=tuple(shorten_label(smallest.levels[code], 24 // len(codes) + 2) for code in codes),
    )  # fmt: skip
    widest = smallest.compute_marginal(span[1] / 2)
    view = (0, 1) if smallest.total < 50 else round_span(*np.nan_to_num(widest.compute_visible_range()))
    level = shorten_label(smallest.levels[smallest.code], 14)
    density_panel = Panel(
        view, (0, compute_axis_height([widest, smallest.compute_marginal(1.0)], view, 1.2)),
        translate("naive-bayes.probability_axis", level=level), translate("naive-bayes.density_axis"),
        (0.32, 0, 0.33, 1), (0, 0.33, 1, 0.33), _PADDING, title=translate("naive-bayes.dirichlet_title"),
    )  # fmt: skip
    posterior_panel = Panel(
        span, (0, 1.1), translate("params.class_smoothing"), translate("decisions.posterior"), (0.65, 0, 0.35, 1),
        (0, 0.66, 1, 0.34), _PADDING, title=translate("naive-bayes.effect_title"), drags=SMOOTHING.name,
    )  # fmt: skip
    return [counts_panel, density_panel, posterior_panel]


def build_smoothing_figure(result: NaiveBayesResult, names: DisplayNames) -> Figure:
    """Return the figure of the smoothing view."""
    config, translate, classes = result.config, names.translate, names.classes
    smallest = find_smallest_count(result, names)
    is_seen = smallest.likelihood.is_seen
    priorities = np.where(is_seen, smallest.likelihood.counts[smallest.label], -1.0)
    priorities[smallest.code] = np.inf
    codes = find_top_indices(priorities, min(_MAX_LEVEL_COUNT, int(is_seen.sum())))
    counts_panel, density_panel, posterior_panel = panels = _build_panels(smallest, codes, names)
    # The prior and the counts depend on the smoothing, and the densities only on the query.
    is_smoothed = [True, *(bool(attribute.levels) for attribute in config.attributes)]
    swept_terms = compute_log_terms(config, config.values | {"smoothing": (posterior_panel.x[1] * SPACING)[:, None]})
    smoothed_terms = [term for term, is_kept in zip(swept_terms, is_smoothed, strict=True) if is_kept]
    smoothed_logs: Array = np.sum(smoothed_terms, axis=0)[..., 0].T

    def draw(values: Values) -> Scene:
        smoothing, log_terms = values["smoothing"], compute_log_terms(config, values)
        posterior = compute_posterior(log_terms).reshape(-1, len(classes), 1)
        densities = [term for term, is_kept in zip(log_terms, is_smoothed, strict=True) if not is_kept]
        curves = compute_posterior([smoothed_logs, *densities])
        marginal = smallest.compute_marginal(np.asarray(smoothing, float))
        estimates = [format_probability(mean) for mean in np.ravel(marginal.mean).tolist()]
        mean_text = fill_template(translate.get_template("naive-bayes.mean"), mean=estimates)
        marks = [
            *_build_count_marks(smallest, codes, smoothing),
            make_label(
                "prior", -0.5, 0.87 * counts_panel.y[1], translate("naive-bayes.pseudo_counts"), style="small after"
            ),
            *(Mark(shape, "posterior", *trace_density(marginal, density_panel.x), 1) for shape in ("area", "curve")),
            *make_stem("plain", marginal.mean, 0.8 * density_panel.y[1], mean_text, 1, "after"),
            Mark("stems", "guide", smoothing, posterior_panel.y[1], 2),
        ]
        for index in find_top_indices(result.posterior, _MAX_CURVE_COUNT):
            role, probability = get_class_role(index), posterior[:, index]
            text = fill_template("{name} {p}", name=shorten_label(classes[index], 12), p=format_percents(probability))
            marks += [
                Mark("curve", role, stack_columns(*posterior_panel.x), curves[..., index, :], 2),
                Mark("points", role, smoothing, probability, 2),
                make_label(role, smoothing, probability, text, 2, "small after"),
            ]
        verdicts = [
            translate(f"naive-bayes.{'no_zero' if smallest.count else 'zero_smoothed' if amount else 'zero'}")
            for amount in np.ravel(smoothing).tolist()
        ]
        sentence = fill_template(
            translate.get_template("naive-bayes.smoothing_sentence"), where=smallest.title,
            level=shorten_label(smallest.levels[smallest.code], 14), count=format_exact(smallest.count),
            total=format_exact(smallest.total), s=format_exact_numbers(smoothing), probability=estimates,
        )  # fmt: skip
        return Scene(marks, [*sentence, verdicts if len(verdicts) > 1 else verdicts[0]])

    return Figure(panels, draw, config.values, 420, 660)
