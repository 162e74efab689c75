"""Hypotheses and evidence as areas, as natural frequencies, and as a sequence of posteriors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from explorer.core.arrays import Array, Values
from explorer.i18n.number_format import format_number, format_percents
from explorer.i18n.translator import Translator
from explorer.stats.hypotheses import update_sequentially
from explorer.topics.bayes_rule.analysis import EvidenceResult
from explorer.topics.bayes_rule.config import EvidenceConfig
from explorer.topics.shared.decisions.figures import find_top_indices, shorten_label
from explorer.views.figure import (
    Figure,
    Mark,
    Panel,
    RichText,
    Scene,
    fill_template,
    make_label,
    make_rectangle,
    stack_columns,
)
from explorer.views.palette import CLASSES, get_class_role

_COLUMN_COUNT, _ROW_COUNT = 25, 40
_SQUARE_COUNT = _COLUMN_COUNT * _ROW_COUNT
_MAX_STAGE_COUNT = 4
_MAX_POPULATION = 1e9
_AREA_PANEL, _GRID_PANEL, _STAGE_PANEL = range(3)


def choose_population(result: EvidenceResult) -> float:
    """Return a population in which at least one case has the hypothesis in focus and shows the last result."""
    probability = (result.last_prior * result.last_likelihood)[result.config.focus]
    if not probability:
        return _SQUARE_COUNT
    return float(np.clip(10 ** np.ceil(-np.log10(probability) - 1e-9), _SQUARE_COUNT, _MAX_POPULATION))


def format_frequency(count: float) -> str:
    """Format an expected number of cases, with decimals only if it is small and not whole."""
    return f"{count:,.0f}" if count >= 99.5 or abs(count - round(count)) < 1e-9 * count else format_number(count)


@dataclass(frozen=True)
class _Series:
    """The hypotheses as they are drawn. Beyond the number of colours, the least probable are merged.

    `membership` is 1 where a hypothesis (row) belongs to a series (column).
    """

    membership: Array
    names: list[str]
    roles: list[str]
    focus: int


def _select_series(result: EvidenceResult, translate: Translator) -> _Series:
    config, count = result.config, len(result.config.names)
    indices = find_top_indices(np.where(np.arange(count) == config.focus, np.inf, result.posterior), len(CLASSES))
    membership, all_names = np.eye(count)[:, indices], config.translate_names(translate)
    names = [shorten_label(all_names[index], 16) for index in indices]
    roles = [get_class_role(index) for index in range(len(indices))]
    if len(indices) < count:
        membership = np.column_stack([membership, 1 - membership.sum(axis=1)])
        names, roles = [*names, translate("bayes-rule.others")], [*roles, "muted"]
    return _Series(membership, names, roles, indices.index(config.focus))


def _compute_edges(sizes: Array) -> Array:
    return np.cumsum(np.pad(sizes, ((0, 0), (1, 0))), axis=1)


def _make_area_marks(series: _Series, prior: Array, kernel: Array) -> list[Mark]:
    edges, heights, marks = _compute_edges(prior), np.nan_to_num(kernel / prior), []
    for index, (name, role) in enumerate(zip(series.names, series.roles, strict=True)):
        span, width, height = (edges[:, index], edges[:, index + 1]), prior[:, index], heights[:, index]
        name_x, product_x = (
            np.where((width > min_width) | (index == series.focus), np.mean(span, axis=0), np.nan)[:, None]
            for min_width in (0.06, 0.2)
        )
        product = fill_template("{width} × {height}", width=format_percents(width), height=format_percents(height))
        marks += [
            make_rectangle(role, span, (height, 1), _AREA_PANEL),
            make_rectangle(role, span, (0, height), _AREA_PANEL, "solid"),
            make_label(role, name_x, 1, name, _AREA_PANEL),
            make_label(role, product_x, np.minimum(height[:, None], 0.9), product, _AREA_PANEL, "small"),
        ]
    # These show only the prior and the likelihood.
    return [replace(mark, reveals=False) for mark in marks]


def _make_square_run(role: str, start: Array, end: Array, style: str) -> Mark:
    """Return the squares from index `start` up to `end`, counted in rows from the bottom left."""
    (first_row, left), (last_row, right) = np.divmod(start, _COLUMN_COUNT), np.divmod(end, _COLUMN_COUNT)
    x = stack_columns(left, _COLUMN_COUNT, _COLUMN_COUNT, right, right, 0, 0, left)
    y = stack_columns(
        first_row, first_row, last_row, last_row, last_row + 1, last_row + 1, first_row + 1, first_row + 1
    )
    return Mark("region", role, x, y, _GRID_PANEL, style=style)


def _make_grid_marks(series: _Series, prior: Array, kernel: Array, population: float) -> list[Mark]:
    """Return the population as squares, with the cases that show the evidence at the bottom."""
    edges, count = np.round(_SQUARE_COUNT * _compute_edges(np.hstack([kernel, prior - kernel]))), len(series.names)
    marks = [
        _make_square_run(role, edges[:, index], edges[:, index + 1], "solid" if index < count else "")
        for index, role in enumerate(2 * series.roles)
    ]
    lines = [[(x, 0), (x, _ROW_COUNT), (np.nan, np.nan)] for x in range(_COLUMN_COUNT + 1)]
    lines += [[(0, y), (_COLUMN_COUNT, y), (np.nan, np.nan)] for y in range(_ROW_COUNT + 1)]
    grid_x, grid_y = np.reshape(lines, (-1, 2)).T
    marks.append(Mark("line", "paper", grid_x, grid_y, _GRID_PANEL, style="thin"))
    for index, (name, role) in enumerate(zip(series.names, series.roles, strict=True)):
        frequencies = [format_frequency(frequency) for frequency in (population * kernel[:, index]).tolist()]
        middle = np.where((kernel[:, index] > 0.03) | (count <= 3), (edges[:, index] + edges[:, index + 1]) / 2, np.nan)
        text = fill_template("{name}: {frequency}", name=name, frequency=frequencies)
        label_y = middle[:, None] / _COLUMN_COUNT + 0.5
        marks.append(make_label(role, _COLUMN_COUNT, label_y, text, _GRID_PANEL, "small after middle"))
    return marks


def _make_stage_marks(series: _Series, history: Array) -> list[Mark]:
    marks, stage_count = [], history.shape[-1]
    for stage in range(stage_count):
        probabilities = history[..., stage] @ series.membership
        edges, span = _compute_edges(probabilities), (stage - 0.38, stage + 0.38)
        stage_marks = [
            make_rectangle(
                role,
                span,
                (edges[:, index], edges[:, index + 1]),
                _STAGE_PANEL,
                "solid" if index == series.focus else "",
            )
            for index, role in enumerate(series.roles)
        ]
        text = fill_template("{probability}", probability=format_percents(probabilities[:, series.focus]))
        top = edges[:, series.focus + 1, None]
        stage_marks.append(make_label(series.roles[series.focus], stage, top, text, _STAGE_PANEL, "small"))
        marks += [replace(mark, reveals=stage == stage_count - 1) for mark in stage_marks]
    return marks


def _describe_update(
    config: EvidenceConfig, prior: Array, kernel: Array, population: float, translate: Translator
) -> RichText:
    def format_frequencies(probabilities: Array) -> list[str]:
        return [format_frequency(count) for count in (population * probabilities).tolist()]

    opening = translate("bayes-rule.after_earlier") if len(config.outcomes) > 1 else ""
    template = translate.get_template(f"bayes-rule.{config.example}.sentence_{'yes' if config.outcomes[-1] else 'no'}")
    return fill_template(
        opening + template,
        population=format_frequency(population),
        name=shorten_label(config.translate_names(translate)[config.focus], 40),
        cases=format_frequencies(prior[:, config.focus]),
        hits=format_frequencies(kernel[:, config.focus]),
        others=format_frequencies(np.delete(kernel, config.focus, axis=1).sum(axis=1)),
        prior=format_percents(prior[:, config.focus]),
        posterior=format_percents(kernel[:, config.focus] / kernel.sum(axis=1)),
    )


def _name_stages(outcomes: Sequence[bool], translate: Translator) -> tuple[str, ...]:
    if len(outcomes) == 1:
        return translate("common.prior"), translate("common.posterior")
    tests = (f"{number} {'+' if outcome else '−'}" for number, outcome in enumerate(outcomes, 1))
    return (translate("common.prior"), *tests)[-_MAX_STAGE_COUNT:]


def build_evidence_figure(result: EvidenceResult, translate: Translator) -> Figure:
    """Return the last test as areas and as a population, and the probabilities after each test."""
    config, series, population = result.config, _select_series(result, translate), choose_population(result)
    stages = _name_stages(config.outcomes.tolist(), translate)
    outcome = translate(f"bayes-rule.{config.example}.{'yes' if config.outcomes[-1] else 'no'}")
    area_panel = Panel(
        (0, 1),
        (0, 1.08),
        translate("bayes-rule.width_axis"),
        translate("bayes-rule.height_axis"),
        (0, 0, 0.4, 1),
        (0, 0, 1, 0.44),
        (54, 26, 12, 46),
        title=translate("bayes-rule.areas_title", outcome=outcome),
    )
    grid_panel = Panel(
        (0, 1.6 * _COLUMN_COUNT),
        (0, 1.08 * _ROW_COUNT),
        cell=(0.4, 0, 0.36, 1),
        phone_cell=(0, 0.44, 0.6, 0.56),
        padding=(12, 26, 0, 46),
        ticks="",
        title=translate(f"bayes-rule.{config.example}.population", population=format_frequency(population)),
    )
    stage_panel = Panel(
        (-0.5, len(stages) - 0.5),
        (0, 1.08),
        cell=(0.76, 0, 0.24, 1),
        phone_cell=(0.6, 0.44, 0.4, 0.56),
        padding=(4, 26, 4, 46),
        ticks="x",
        title=translate("bayes-rule.stages_title", name=series.names[series.focus]),
        x_labels=stages,
    )
    scale = translate("bayes-rule.each_square", count=format_frequency(population / _SQUARE_COUNT))

    def draw(values: Values) -> Scene:
        first_prior, likelihood = config.compute_probabilities(values)
        history, _ = update_sequentially(first_prior, likelihood, config.outcomes)
        prior = history[..., -2]
        kernel = prior * (likelihood if config.outcomes[-1] else 1 - likelihood)
        merged = prior @ series.membership, kernel @ series.membership
        marks = [
            *_make_area_marks(series, *merged),
            *_make_grid_marks(series, *merged, population),
            *_make_stage_marks(series, history[..., -len(stages) :]),
            make_label("plain", _COLUMN_COUNT / 2, _ROW_COUNT, scale, _GRID_PANEL, "small"),
        ]
        return Scene(marks, _describe_update(config, prior, kernel, population, translate))

    return Figure([area_panel, grid_panel, stage_panel], draw, config.values, 450, 510)
