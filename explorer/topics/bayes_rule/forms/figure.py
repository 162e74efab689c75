"""The rule in steps: prior × likelihood is the kernel, its total is the evidence, and dividing gives the posterior."""

import numpy as np

from explorer.core.arrays import Array, Span, Values
from explorer.i18n.number_format import format_exact, format_numbers, format_percents
from explorer.i18n.translator import Translator
from explorer.topics.bayes_rule.forms.analysis import STEPS, FormConfig
from explorer.topics.bayes_rule.forms.models import ContinuousForm, DiscreteForm
from explorer.views.axes import round_span, round_up
from explorer.views.densities import compute_extent
from explorer.views.figure import (
    Figure,
    Mark,
    Panel,
    RichText,
    Scene,
    fill_template,
    interpolate_ends,
    make_label,
    make_rectangle,
    stack_columns,
    vectorize_draw,
)

# The step that each panel shows, and its role.
_PHONE_CELLS = ((0, 0, 0.5, 1 / 3), (0.5, 0, 0.5, 1 / 3), (0, 1 / 3, 1, 1 / 3), (0, 2 / 3, 1, 1 / 3))
_PANEL_STEPS = ("prior", "likelihood", "kernel", "posterior")
_PANEL_ROLES = ("prior", "likelihood", "map", "posterior")
_KERNEL_PANEL, _POSTERIOR_PANEL = 2, 3
_SENTENCE_PART_COUNT = 8


def _compute_x_range(form: DiscreteForm | ContinuousForm, values: Values) -> Span:
    if isinstance(form, DiscreteForm):
        return -0.6, len(form.thetas) - 0.4
    prior, likelihood, _ = form.compute_distributions(values)
    if np.isfinite(prior.support).all():
        return prior.support
    ends = [*compute_extent(prior, 0.001), *compute_extent(likelihood, 0.001)]
    return round_span(min(ends), max(ends))


def _compute_traces(form: DiscreteForm | ContinuousForm, values: Values, span: Span) -> list[tuple[Array, Array]]:
    """Return the x coordinates and the heights of each panel's bars or curve."""
    log_functions = (form.log_prior, form.log_likelihood, form.log_kernel)
    if isinstance(form, DiscreteForm):
        heights = [
            *(np.exp(function(form.thetas, values)) for function in log_functions),
            form.compute_posterior(values),
        ]
        return [(np.arange(len(form.thetas)), np.atleast_2d(height)) for height in heights]
    distributions = form.compute_distributions(values)
    ends = [np.clip(stack_columns(*distribution.compute_visible_range()), *span) for distribution in distributions]
    traces = [
        (x, np.exp(function(interpolate_ends(x), values))) for x, function in zip(ends, log_functions, strict=True)
    ]
    return [*traces, (ends[-1], distributions[-1].pdf(interpolate_ends(ends[-1])))]


def _make_bar_marks(panel: int, heights: Array, top: float, *, is_filled: bool) -> list[Mark]:
    marks, role, outline = [], _PANEL_ROLES[panel], [0, 3, 2, 1]
    for index, height in enumerate(heights.T):
        bar, column = make_rectangle(role, (index - 0.3, index + 0.3), (0, height), panel), height[:, None]
        text = fill_template("{height}", height=format_numbers(height))
        outline_y = np.where(np.isnan(column), np.nan, bar.y[:, outline])
        marks += [
            Mark("region", role, bar.x, np.where(is_filled, bar.y, np.nan), panel, style="solid"),
            Mark("line", role, bar.x[:, outline], outline_y, panel, style="unbroken"),
            make_label(role, index, np.minimum(column, 0.85 * top), text, panel, "small"),
        ]
    return marks


def _describe_step(
    form: DiscreteForm | ContinuousForm, values: Values, evidence: list[str], translate: Translator
) -> RichText:
    if isinstance(form, DiscreteForm):
        kind, posterior = "sum", np.atleast_2d(form.compute_posterior(values))
        modes = [format_exact(theta) for theta in form.thetas[posterior.argmax(axis=1)]]
        fields = {"mode": modes, "probability": format_percents(posterior.max(axis=1))}
    else:
        kind, distributions = "integral", form.compute_distributions(values)
        fields = {"prior": format_numbers(distributions[0].mean), "posterior": format_numbers(distributions[2].mean)}
    step = STEPS[int(values["step"]) - 1]
    key = f"{form.name}.{step}" if step in ("prior", "likelihood") else f"{kind}.{step}"
    parts = fill_template(translate.get_template(f"bayes-rule.forms.{key}"), evidence=evidence, **fields)
    # The sentences of all steps are frames of one text, and so need the same number of parts.
    return [*parts, *[""] * (_SENTENCE_PART_COUNT - len(parts))]


def build_form_figure(config: FormConfig, translate: Translator) -> Figure:
    """Return four panels, which fill as the slider `step` advances."""
    form, span = config.form, _compute_x_range(config.form, config.values)
    labels = tuple(format_exact(theta) for theta in form.thetas) if isinstance(form, DiscreteForm) else ()
    panels = [
        Panel(
            span,
            (0, round_up(1.45 * heights.max(where=np.isfinite(heights), initial=0))),
            translate(f"bayes-rule.forms.{form.name}.axis"),
            cell=(index % 2 / 2, index // 2 / 2, 0.5, 0.5),
            phone_cell=_PHONE_CELLS[index],
            padding=(44, 26, 14, 44),
            title=translate(f"bayes-rule.forms.panel.{_PANEL_STEPS[index]}"),
            x_labels=labels,
            revealing_axes="y" if index >= _KERNEL_PANEL else "",
        )
        for index, (_, heights) in enumerate(_compute_traces(form, config.values, span))
    ]
    total_template = translate.get_template(f"bayes-rule.forms.{'sum' if labels else 'integral'}.total")

    def draw_step(values: Values) -> Scene:
        reached_steps = STEPS[: int(values["step"])]
        evidence, marks = format_numbers(np.exp(form.compute_log_evidence(values))), []
        totals = {
            _KERNEL_PANEL: ("evidence", [f"m(x) = {text}" for text in evidence]),
            _POSTERIOR_PANEL: ("posterior", ["1"]),
        }
        for index, (step, texts) in totals.items():
            top = panels[index].y[1] if step in reached_steps else np.nan
            marks.append(
                make_label(
                    _PANEL_ROLES[index], span[0], top, fill_template(total_template, total=texts), index, "small after"
                )
            )
        for index, (x, heights) in enumerate(_compute_traces(form, values, span)):
            heights = np.where(_PANEL_STEPS[index] in reached_steps, heights, np.nan)
            role, is_filled = _PANEL_ROLES[index], index != _KERNEL_PANEL or "evidence" in reached_steps
            if labels:
                marks += _make_bar_marks(index, heights, panels[index].y[1], is_filled=is_filled)
            else:
                marks.append(Mark("area", role, x, np.where(is_filled, heights, np.nan), index))
                marks.append(Mark("curve", role, x, heights, index, style="unbroken" if index == _KERNEL_PANEL else ""))
        return Scene(marks, _describe_step(form, values, evidence, translate))

    def draw(values: Values) -> Scene:
        return (vectorize_draw(draw_step) if np.ndim(values["step"]) else draw_step)(values)

    return Figure(panels, draw, config.values, 450, 540)
