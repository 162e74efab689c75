"""The view of the Monte Carlo page: that of the method, with the controls that all methods share."""

from dataclasses import replace

from explorer.core.parameters import SEED
from explorer.i18n.translator import Translator
from explorer.topics.monte_carlo.config import METHOD, REDRAW_ACTION, get_method
from explorer.topics.monte_carlo.direct.analysis import DirectResult
from explorer.topics.monte_carlo.direct.view import build_direct_view
from explorer.topics.monte_carlo.markov.analysis import MarkovResult
from explorer.topics.monte_carlo.markov.view import build_markov_view
from explorer.views.controls import Button, make_select, make_text_box
from explorer.views.elements import Fold
from explorer.views.view import View


def build_view(result: DirectResult | MarkovResult, translate: Translator) -> View:
    """Return the page's view."""
    if isinstance(result, DirectResult):
        view = build_direct_view(result, translate)
    else:
        view = build_markov_view(result, translate)
    label = translate("monte-carlo.method_title")
    controls = [
        make_select(METHOD, get_method(result.config), "monte-carlo.method.{}", translate, label=label),
        *view.controls,
        Button(translate("monte-carlo.redraw"), action=REDRAW_ACTION, icon="shuffle", name="redraw"),
        Fold(translate("common.more"), [make_text_box(SEED.name, translate)], name="more"),
    ]
    return replace(view, controls=controls)
