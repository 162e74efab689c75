"""The controls of a problem's model, prior and data."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from explorer.core.arrays import Array, Span, Values
from explorer.core.parameters import SEED, Choice, Number
from explorer.i18n.number_format import format_exact
from explorer.i18n.translator import Translator
from explorer.stats.observations import DataKind
from explorer.topics.shared.problem.config import (
    CATEGORIES,
    DATA,
    SEEN,
    SIMULATE,
    TYPED_X,
    Problem,
    get_example_choice,
    get_source_choice,
)
from explorer.topics.shared.problem.edits import ADD_ACTION, INCREMENT_ACTION, NEW_OBSERVATION_KEY, suggest_observation
from explorer.topics.shared.problem.ranges import LOWER, UPPER
from explorer.views.axes import MAX_STOPS
from explorer.views.controls import Button, Select, Slider, TextBox, make_select, make_slider, make_text_box
from explorer.views.elements import Element, Group, TableSlot, Text

# Each stop of a true value simulates the whole sample again, so a large simulation gets fewer stops.
_LARGE_SIMULATION_SIZE, _LARGE_SIMULATION_STOPS = 1000, 21


def build_model_select(choice: Choice, problem: Problem, translate: Translator) -> Select:
    """Return the menu of the models in `choice`."""
    return make_select(choice, problem.model.name, "models.{}.name", translate, hides_label=True)


def build_scaled_note(problem: Problem, parameters: Iterable[Number], translate: Translator) -> list[Element]:
    """Return a note on those of `parameters` whose defaults were scaled to the data, if there are any."""
    scaled = [parameter for parameter in parameters if parameter.name in problem.scaled_keys]
    if not scaled:
        return []
    labels = (translate("common.quoted", text=translate(f"params.{one.label or one.name}")) for one in scaled)
    if scaled[0] in problem.known_params:
        return [Text(translate("problem.estimated", labels=translate("problem.comma").join(labels)), "aside")]
    is_whole_prior = len(scaled) == len(problem.model.prior_params)
    key = "problem.scaled" if is_whole_prior else "problem.partly_scaled"
    return [Text(translate(key, labels=translate("problem.comma").join(labels)), "aside")]


def build_prior_controls(problem: Problem, translate: Translator, *, heading: str = "") -> list[Element]:
    """Return the heading and the sliders of the conjugate prior, as one group named "prior"."""
    parameters = problem.model.prior_params
    sliders = [make_slider(one, problem.values[one.name], translate) for one in problem.fit_sliders(parameters)]
    title = Text(heading or translate("common.prior"), "heading", "prior")
    note = build_scaled_note(problem, parameters, translate)
    return [Group([title, *sliders, *note], name="prior", style="role-prior")]


def _reset_seen(stops: Array) -> Values:
    return {SEEN.name: np.inf}


def build_data_sliders(problem: Problem, translate: Translator, *, max_stops: int = MAX_STOPS) -> list[Slider]:
    """Return the sliders of the data and of the known constants. Dragging one brings all observations into use."""
    if problem.source == "simulate" and problem.values[SIMULATE.name] > _LARGE_SIMULATION_SIZE:
        max_stops = min(max_stops, _LARGE_SIMULATION_STOPS)
    return [
        make_slider(
            parameter,
            problem.values[parameter.name],
            translate,
            max_stops=max_stops,
            is_steady=not parameter.at_most,
            link_values=_reset_seen,
        )
        for parameter in problem.fit_sliders((*problem.data_params, *problem.known_params))
    ]


def _build_source_controls(problem: Problem, translate: Translator) -> list[Element]:
    kind = problem.model.kind
    if problem.source == "typed":
        if kind is DataKind.PAIR:
            return [make_text_box(TYPED_X.name, translate), make_text_box(DATA.name, translate, label_key=kind.value)]
        data_box = make_text_box(DATA.name, translate, label_key=kind.value, line_count=2)
        return [data_box, make_text_box(CATEGORIES.name, translate)] if kind is DataKind.CATEGORY else [data_box]
    if problem.source == "example":
        description, choice = (
            Text(translate(f"examples.{problem.example}.story"), "aside"),
            get_example_choice(problem.model),
        )
        if len(choice.options) == 1:
            return [description]
        return [make_select(choice, problem.example, "examples.{}.name", translate, hides_label=True), description]
    if problem.source == "file" and (observations := problem.observations) is not None:
        text = translate("problem.counted", n=format_exact(observations.n), skipped=observations.skipped)
        if observations.exposures is not None:
            exposure = translate("problem.mean_exposure", exposure=format_exact(observations.mean_exposure))
            text += translate("common.space") + exposure
        return [Text(text, "aside")]
    return []


def _build_add_controls(problem: Problem, translate: Translator) -> list[Element]:
    kind = problem.model.kind
    if problem.source == "file" or (kind is DataKind.PAIR and problem.source != "simulate"):
        return []
    if problem.source == "simulate":
        return [
            Button(translate("problem.draw_one"), action=f"{INCREMENT_ACTION}:{SIMULATE.name}", style="repeatable"),
            Button(translate("problem.redraw"), action=f"{INCREMENT_ACTION}:{SEED.name}", style="repeatable"),
        ]
    if kind is DataKind.BINARY:
        return [
            Button(translate("problem.add_success"), action=f"{ADD_ACTION}:H", style="repeatable"),
            Button(translate("problem.add_failure"), action=f"{ADD_ACTION}:T", style="repeatable"),
        ]
    if kind is DataKind.CATEGORY:
        pairs = zip(problem.compute_statistics().counts, problem.data_params, strict=False)
        return [
            Button(f"＋ {name}", action=f"{INCREMENT_ACTION}:{parameter.name}", style="repeatable")
            for name, parameter in pairs
        ]
    box = TextBox(
        NEW_OBSERVATION_KEY,
        translate("params.new_observation"),
        suggest_observation(problem),
        is_field=True,
        submit_action=ADD_ACTION,
        hides_label=True,
    )
    return [box, Button(translate("problem.add"), action=ADD_ACTION, style="repeatable")]


def build_data_controls(
    problem: Problem, translate: Translator, *, max_stops: int = MAX_STOPS, heading: str = "", can_add: bool = True
) -> list[Element]:
    """Return the heading, the choice of source and that source's controls, as one group named "data-controls"."""
    choice = get_source_choice(problem.model)
    add_controls = _build_add_controls(problem, translate) if can_add else []
    children = [
        Text(heading or translate("common.data"), "heading", "likelihood"),
        make_select(choice, problem.source, "problem.source.{}", translate, layout="buttons", hides_label=True),
        # Always present, so that the table's controls appear here while the file is still missing.
        TableSlot(),
        *_build_source_controls(problem, translate),
        *build_data_sliders(problem, translate, max_stops=max_stops),
        *build_scaled_note(problem, problem.known_params, translate),
        *([Group(add_controls, "row")] if add_controls else []),
    ]
    return [Group(children, name="data-controls", style="role-likelihood")]


def build_seen_slider(seen: float, n: float, translate: Translator, *, max_stops: int = MAX_STOPS) -> list[Slider]:
    """Return the slider that plays the `n` observations in one at a time, or nothing if there are none."""
    if not n:
        return []
    parameter = replace(SEEN, high=float(n)).with_slider(0, n)
    return [make_slider(parameter, min(seen, n), translate, max_stops=max_stops, plays=True, is_steady=False)]


def build_range_sliders(
    values: Values, span: Span, translate: Translator, *, is_integer: bool = False, reveals: bool = False
) -> Group:
    """Return the sliders of `lower` and `upper` over the axis range `span`, as a group named "range"."""
    low, high = (np.ceil(span[0]), np.floor(span[1])) if is_integer else span
    parameters = (replace(end, is_integer=is_integer).with_slider(low, high) for end in (LOWER, UPPER))
    sliders = [make_slider(parameter, values[parameter.name], translate, is_steady=False) for parameter in parameters]
    return Group(sliders, name="range", reveals=reveals)
