"""The view elements that edit a loss matrix and explain conditional risk."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from explorer.core.arrays import Array
from explorer.core.lists import join_entries
from explorer.core.parameters import Number
from explorer.core.query import Changes
from explorer.i18n.number_format import format_exact, format_number, format_probability
from explorer.i18n.translator import Translator
from explorer.topics.shared.decisions.config import LOSS, MISTAKE_KEY, REJECT, Cell, Costs, list_mistakes, make_decision
from explorer.topics.shared.decisions.figures import find_top_indices, shorten_label
from explorer.views.axes import MAX_STOPS, round_up
from explorer.views.controls import CellGrid, Select, make_slider, make_text_box
from explorer.views.elements import DataTable, Element, Formula, Group, Markdown, Text

RISK_LATEX = r"R(a \mid x) = \sum_c L(c, a)\, P(c \mid x)"
_GRID_KEY = "loss_cells"
_MAX_GRID_CLASSES = 12
_MAX_LISTED_TERMS = 6


def _describe_mistake(cell: Cell, names: Sequence[str], translate: Translator) -> str:
    truth, decision = (shorten_label(names[index], 16) for index in cell)
    return translate("decisions.mistake", truth=truth, decision=decision)


def _build_matrix_controls(costs: Costs, names: Sequence[str], translate: Translator, max_stops: int) -> list[Element]:
    labels = [shorten_label(name, 12) for name in names]
    elements: list[Element] = [
        CellGrid(_GRID_KEY, translate("decisions.grid_note"), labels, costs.entries, labels, error_key=LOSS.name)
    ]
    if len(names) > 2:
        mistakes = list_mistakes(len(names))
        options = {str(number): _describe_mistake(cell, names, translate) for number, cell in enumerate(mistakes, 1)}
        elements.append(Select(MISTAKE_KEY, translate("decisions.which"), options, text=str(len(mistakes))))
    for key, (truth, decision) in costs.slider_cells.items():
        label = _describe_mistake((truth, decision), names, translate)
        parameter = Number(key, 1, slider=(0, 10))
        slider = make_slider(parameter, costs.values[key], translate, label=label, max_stops=max_stops)
        elements.append(replace(slider, text=costs.entries[truth][decision]))
    return elements


def build_loss_controls(costs: Costs, names: Sequence[str], translate: Translator, max_stops: int = MAX_STOPS) -> Group:
    """Return the controls for the loss matrix and the cost of abstaining. `apply_loss_edit` handles their edits."""
    elements: list[Element] = [Text(translate("decisions.heading"), "heading")]
    if len(names) > _MAX_GRID_CLASSES:
        elements.append(make_text_box(LOSS.name, translate, label_key="loss_matrix"))
    else:
        elements += _build_matrix_controls(costs, names, translate, max_stops)
    # Abstaining is never optimal if it costs more than the minimax loss.
    reject = REJECT.with_slider(0, round_up(float(costs.matrix.losses.max(axis=0).min())))
    elements.append(make_slider(reject, costs.values[REJECT.name], translate, max_stops=max_stops))
    return Group(elements, name="loss")


def apply_loss_edit(costs: Costs, changes: Changes) -> Changes:
    """Return `changes` with those of grid cells and loss sliders replaced by a change of the key `loss`."""
    cells = {f"{_GRID_KEY}:{row}:{column}": (row, column) for row, column in np.ndindex(costs.matrix.losses.shape)}
    cells |= costs.slider_cells
    edited = {cells[key]: (text or "").strip() or "0" for key, text in changes.items() if key in cells}
    if not edited:
        return changes
    rows = (
        join_entries(edited.get((truth, decision), entry) for decision, entry in enumerate(entries))
        for truth, entries in enumerate(costs.entries)
    )
    return {key: text for key, text in changes.items() if key not in cells} | {LOSS.name: ";".join(rows)}


def build_risk_elements(costs: Costs, names: Sequence[str], posterior: Array, translate: Translator) -> list[Element]:
    """Return the definition of conditional risk, and a table that computes it for the decisions of least risk."""
    decision, probabilities = make_decision(costs, names, posterior), np.ravel(posterior)
    risks = np.array(list(decision.risk.values()))
    truths = find_top_indices(probabilities, _MAX_LISTED_TERMS)
    rows, best = [], []
    for row, index in enumerate(find_top_indices(-risks, _MAX_GRID_CLASSES)):
        terms = [
            f"{format_exact(costs.matrix.losses[truth, index])} × {format_probability(probabilities[truth])}"
            for truth in truths
        ]
        total = " + ".join(terms if len(truths) == len(names) else [*terms, "…"])
        rows.append([shorten_label(names[index]), total, format_number(risks[index], digits=4)])
        if names[index] == decision.choice:
            best.append((row, 1))
    if not math.isnan(costs.matrix.reject):
        if decision.choice is None:
            best.append((len(rows), 1))
        rows.append([translate("decisions.abstaining"), "", format_number(costs.matrix.reject, digits=4)])
    header = [translate(f"decisions.{key}") for key in ("decision", "sum", "risk")]
    return [
        Markdown(translate("decisions.definition")),
        Formula(RISK_LATEX),
        DataTable(header, rows, best, reveals=True),
    ]
