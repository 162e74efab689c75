"""A view as an audience sees it: a pure function of the view and the keys that hide, lock and pin."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from explorer.core.errors import InputError
from explorer.i18n.translator import Translator
from explorer.lectures.hiding import hide_posterior, remove_revealing
from explorer.lectures.host_keys import AXES, HIDDEN, PINNED
from explorer.lectures.locked_axes import lock_axes, serialize_axes
from explorer.lectures.pinning import add_pinned_curves, matches_current_curve
from explorer.views.controls import Slider
from explorer.views.elements import Element, Note, Player, Plot
from explorer.views.figure import Figure
from explorer.views.view import View
lazy from explorer.views.player import conceal_player


def _present_figure(
    figure: Figure, tool_keys: Mapping[str, str], slider_keys: Collection[str], translate: Translator
) -> tuple[Figure, list[InputError]]:
    """Return the figure with the tools applied, and an error for each tool whose text does not fit it."""
    is_hidden, axes, pin, errors = HIDDEN in tool_keys, tool_keys.get(AXES), tool_keys.get(PINNED), []
    if is_hidden and figure.build_neutral:
        neutral_figure = figure.build_neutral()
        if axes == serialize_axes(figure):
            # Axes that were locked on this very posterior would reveal it.
            axes = None
        figure = neutral_figure
    try:
        figure = lock_axes(figure, axes) if axes else figure
    except InputError as error:
        errors.append(error)
    shown = hide_posterior(figure, translate("lecture.prompt"), slider_keys) if is_hidden else figure
    try:
        if pin and not (is_hidden and matches_current_curve(figure, pin)):
            shown = add_pinned_curves(shown, pin, translate("lecture.pinned"))
    except InputError as error:
        errors.append(error)
    return shown, errors


def apply_figure_tools(view: View, tool_keys: Mapping[str, str], translate: Translator) -> View:
    """Return `view` with its posterior hidden, and its main figure locked and pinned, as `tool_keys` say."""
    if not view.has_posterior:
        tool_keys = {key: text for key, text in tool_keys.items() if key != HIDDEN}
    is_hidden = HIDDEN in tool_keys
    errors: list[InputError] = []
    if is_hidden:
        view = view.map(remove_revealing)
    picture, slider_keys = view.picture, {element.key for element in view.iterate() if isinstance(element, Slider)}

    def present_element(element: Element) -> Element:
        if isinstance(element, Player) and is_hidden:
            return conceal_player(element, translate("lecture.run_prompt"))
        if isinstance(element, Plot) and element is picture:
            figure, figure_errors = _present_figure(element.figure, tool_keys, slider_keys, translate)
            errors.extend(figure_errors)
            return replace(element, figure=figure)
        if isinstance(element, Plot) and is_hidden:
            figure = element.figure.build_neutral() if element.figure.build_neutral else element.figure
            return replace(element, figure=hide_posterior(figure, "", slider_keys))
        return element

    view = view.map(present_element)
    return replace(view, main=[*(Note(translate.describe_error(error), "rejected") for error in errors), *view.main])
