"""The view of the methods that make independent draws."""

from collections.abc import Iterator
from string import Template

import numpy as np

from explorer.data.exports import write_draws_csv
from explorer.i18n.number_format import format_exact, format_number, format_percent
from explorer.i18n.translator import Translator
from explorer.topics.monte_carlo.direct.analysis import (
    BLOCK_SIZE,
    MAX_DRAW_STOPS,
    MIN_ESS,
    DirectResult,
    iterate_draw_columns,
)
from explorer.topics.monte_carlo.direct.config import TARGET, DirectConfig
from explorer.topics.monte_carlo.direct.figures import build_draws_figure
from explorer.topics.monte_carlo.direct.target import BOUNDS_KEY, FUNCTION_KEY, LOGP_KEY
from explorer.views.controls import make_select, make_slider, make_sliders, make_text_box
from explorer.views.elements import DataTable, Download, Element, Group, Markdown, Note, Plot, Text, make_formula
from explorer.views.view import View

# Each stop of a proposal's slider is a run of its own.
_MAX_PROPOSAL_STOPS = 31
_PROPORTION_FIELDS = ("acceptance", "expected_acceptance", "uncovered")


def _format_statistic(name: str, value: float) -> str:
    if name.endswith("ess"):
        return format_exact(round(value, 1 if value < 100 else 0)) if np.isfinite(value) else format_number(value)
    if name in _PROPORTION_FIELDS:
        return format_percent(value)
    return format_exact(value) if isinstance(value, int) else format_number(value)


def _build_controls(config: DirectConfig, translate: Translator) -> list[Element]:
    controls: list[Element] = []
    if config.target_name:
        boxes = [
            make_text_box(BOUNDS_KEY, translate, label_key="interval_bounds"),
            make_text_box(FUNCTION_KEY, translate, label_key="integrand"),
        ]
        controls += [
            make_select(TARGET, config.target_name, "monte-carlo.target.{}", translate),
            make_text_box(LOGP_KEY, translate, label_key="interval_logp"),
            *boxes,
        ]
    if sliders := make_sliders(config.parameters, config.values, translate, max_stops=_MAX_PROPOSAL_STOPS):
        controls.append(Group(sliders, name="proposal", style="role-prior"))
    return controls


def _build_formula(result: DirectResult, translate: Translator) -> list[Element]:
    """Return the method's formula with the current numbers, or nothing if one of them does not exist."""
    config, estimate, key = result.config, result.estimate, f"monte-carlo.formula.{result.config.method}"
    values = config.values | result.method_statistics | {"estimate": estimate.mean, "se": estimate.se}
    if config.method == "pi":
        values["inside"] = round(estimate.mean * config.draw_count / 4)
    elif config.method == "rejection":
        values["constant"] = values["envelope"] * np.exp(config.get_proposal(values).log_max_ratio)
    if not all(np.isfinite(values[name]) for name in Template(translate.get_template(key)).get_identifiers()):
        return []
    return [make_formula(translate, key, values, reveals=False)]


def _build_notes(result: DirectResult, translate: Translator) -> list[Element]:
    notes: list[Element] = []
    if (verdict := result.verdict) != "ok" and result.config.method != "dimensions":
        fields = {name: _format_statistic(name, value) for name, value in result.method_statistics.items()}
        text = translate(f"monte-carlo.verdict.{verdict}.why", min_ess=MIN_ESS, **fields)
        notes.append(Note(text, "likelihood", translate(f"monte-carlo.verdict.{verdict}.name"), name="verdict"))
    if bounds := result.piled_bounds:
        sides = translate("targets.comma").join(f"x = {format_exact(bound)}" for bound in bounds)
        notes.append(Note(translate("targets.piled", bounds=sides), "likelihood", name="piled_bounds"))
    return notes


def _build_table(result: DirectResult, translate: Translator) -> DataTable:
    estimate, statistics, cells = result.estimate, result.method_statistics, {}
    if result.config.method != "dimensions":
        cells["estimate"] = format_number(estimate.mean, estimate.se)
        cells["se"] = format_number(estimate.se, digits=2)
        cells["exact"] = format_number(result.config.exact_moments[0], estimate.se)
    omitted = () if statistics.get("uncovered") else ("uncovered", "unweighted")
    cells |= {name: _format_statistic(name, value) for name, value in statistics.items() if name not in omitted}
    rows = [[translate(f"monte-carlo.number.{name}"), cell] for name, cell in cells.items()]
    return DataTable(["", translate("monte-carlo.value")], rows, name="summary")


def _write_draws(config: DirectConfig) -> Iterator[bytes]:
    for index, columns in enumerate(iterate_draw_columns(config)):
        yield from write_draws_csv(columns, index * BLOCK_SIZE)


def build_direct_view(result: DirectResult, translate: Translator) -> View:
    """Return the view, without the controls that all methods share."""
    config = result.config
    slider = make_slider(
        config.draws_parameter, config.draw_count, translate, max_stops=MAX_DRAW_STOPS, plays=True, is_steady=False
    )
    plot = Plot(build_draws_figure(result, translate), name="figure")
    about = [Text(translate("monte-carlo.why"), "heading"), Markdown(translate(f"monte-carlo.about.{config.method}"))]
    numbers: list[Element] = [Text(translate("common.numbers"), "heading"), _build_table(result, translate)]
    if config.draw_count > BLOCK_SIZE:
        # The host offers the download of a stored run. A longer run is repeated in blocks as the file is sent.
        label, file_name = translate("data.save.draws"), "monte-carlo-draws.csv"
        numbers.append(Download(label, file_name, "text/csv", lambda: _write_draws(config), name="save-draws"))
    return View(
        [plot, slider, *_build_notes(result, translate), *_build_formula(result, translate)],
        _build_controls(config, translate),
        [Group([Group(about), Group(numbers)], "columns", (1, 1))],
        main_sliders=[slider.key],
        has_posterior=False,
    )
