"""The conditional risk of each decision, against the posterior probability of one hypothesis."""

from dataclasses import replace

import numpy as np

from explorer.core.arrays import Array, Real, Values
from explorer.i18n.translator import Translator
from explorer.stats.hypotheses import replace_probability, update_sequentially
from explorer.stats.loss_matrix import ABSTAIN
from explorer.topics.bayes_rule.analysis import EvidenceResult
from explorer.topics.shared.decisions.figures import (
    DecisionBars,
    build_decision_fields,
    find_top_indices,
    shorten_label,
)
from explorer.views.axes import round_up
from explorer.views.densities import make_stem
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

# This many decisions of least risk get a line, besides each one that is optimal somewhere on the axis.
_LEAST_RISK_COUNT = 4


def _sweep_focus(posterior: Array, focus: int, probabilities: Array) -> Array:
    """Return the posteriors in which hypothesis `focus` has each of `probabilities`. The others keep their ratios."""
    start, end = (replace_probability(posterior, focus, np.array(bound))[..., None] for bound in (0, 1))
    return start + (end - start) * probabilities


def _make_risk_marks(labels: dict[int, str], panel: Panel, risks: Array, choices: Array, reject: Real) -> list[Mark]:
    """Return a line for each decision in `labels`, and a band over the interval in which it is optimal."""
    bands, lines = [], []
    for index, label in labels.items():
        role = "muted" if index == ABSTAIN else get_class_role(index)
        line = reject + np.zeros((1, len(SPACING))) if index == ABSTAIN else risks[:, index]
        optimal_x = np.where(choices == index, np.linspace(0, 1, choices.shape[-1]), np.nan)
        start, end = np.fmin.reduce(optimal_x, axis=1), np.fmax.reduce(optimal_x, axis=1)
        bands.append(make_rectangle(role, (start, end), panel.y))
        # A label stands where its decision is optimal or, if that is nowhere, at the lower end of its line.
        label_x = np.where(np.isnan(start), np.where(line[:, 0] < line[:, -1], 0.1, 0.9), (start + end) / 2)[:, None]
        label_y = np.minimum(line[:, :1] + label_x * (line[:, -1:] - line[:, :1]), 0.9 * panel.y[1])
        lines += [Mark("curve", role, stack_columns(0, 1), line), make_label(role, label_x, label_y, label)]
    # With two hypotheses, the lines depend on the losses alone.
    return [*bands, *(replace(mark, reveals=risks.shape[1] > 2) for mark in lines)]


def build_decision_figure(result: EvidenceResult, translate: Translator) -> Figure:
    """Return the risk lines with the posterior marked on them, beside bars of the posterior and of the risks."""
    config, names, matrix = result.config, result.config.translate_names(translate), result.config.costs.matrix
    bars = DecisionBars(names, result.history[:, -1:], matrix, translate)
    grid = np.linspace(0, 1, 801 if len(names) <= 10 else 41)
    grid_risks = matrix.compute_risks(_sweep_focus(result.posterior, config.focus, grid))
    current_risks = np.array(list(result.decision.risk.values()))
    indices = {*find_top_indices(-current_risks, _LEAST_RISK_COUNT), *grid_risks.argmin(axis=-2).ravel().tolist()}
    labels = {index: translate("decisions.decide", name=shorten_label(names[index], 16)) for index in sorted(indices)}
    labels[ABSTAIN] = translate("decisions.abstaining")
    low = min(grid_risks.min(), 0)
    neutral_height = 2.2 * (grid_risks.min(axis=-2).max() - low)

    def build(height: float) -> Figure:
        panel = Panel(
            (0, 1),
            (low, low + round_up(height)),
            translate("bayes-rule.risk_axis", name=shorten_label(names[config.focus])),
            translate("decisions.risk"),
            (0, 0, 0.7, 1),
            (0, 0, 1, 0.6),
            (58, 26, 14, 46),
            title=translate("bayes-rule.risk_title"),
        )

        def draw(values: Values) -> Scene:
            history, _ = update_sequentially(*config.compute_probabilities(values), config.outcomes)
            posterior, losses = history[..., -1:], config.costs.build_matrix(values)
            risks = losses.compute_risks(_sweep_focus(posterior[..., 0], config.focus, SPACING))
            choices = losses.decide(_sweep_focus(posterior[..., 0], config.focus, grid))
            x, min_risk = (
                posterior[:, config.focus],
                np.fmin(losses.compute_risks(posterior).min(axis=-2), losses.reject),
            )
            top = panel.y[1] - low
            marks = [
                *_make_risk_marks(labels, panel, risks, choices, losses.reject),
                *make_stem("prior", history[:, config.focus, :1], low + 0.55 * top, translate("common.prior")),
                *make_stem("posterior", x, low + 0.72 * top, translate("common.posterior")),
                Mark("points", "posterior", x, min_risk),
                *bars.build_marks(posterior, losses, 1),
            ]
            fields = build_decision_fields(posterior, losses, names, translate)
            return Scene(marks, fill_template(translate.get_template("decisions.sentence"), **fields))

        panels = [panel, *bars.build_panels((0.7, 0, 0.3, 1), (0, 0.6, 1, 0.4))]
        return Figure(panels, draw, config.values | config.costs.values, 450, 520)

    figure = build(max(neutral_height, 1.3 * (np.sort(current_risks)[1] - low)))
    return replace(figure, build_neutral=lambda: build(neutral_height))
