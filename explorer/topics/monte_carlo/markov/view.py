"""The view of the Markov chain."""

import numpy as np

from explorer.i18n.number_format import format_number, format_percent
from explorer.i18n.translator import Translator
from explorer.topics.monte_carlo.markov.analysis import MarkovResult
from explorer.topics.monte_carlo.markov.chain import MarkovChain
from explorer.topics.monte_carlo.markov.config import MATRIX, TARGET_WEIGHTS, MarkovConfig
from explorer.topics.monte_carlo.markov.edits import METROPOLIS_ACTION, NORMALIZE_ACTION, UNDO_ACTION
from explorer.topics.monte_carlo.markov.figures import build_chain_player
from explorer.views.controls import Button, make_slider, make_text_box
from explorer.views.elements import DataTable, Element, Group, Markdown, Note, Text, make_formula
from explorer.views.view import View

_MAX_LISTED_EDGES = 15
_MAX_TEXT_LINES = 8


def _build_controls(config: MarkovConfig, translate: Translator) -> list[Element]:
    line_count = int(np.clip(len(config.chain.matrix), 3, _MAX_TEXT_LINES))
    controls: list[Element] = [
        make_text_box(MATRIX.name, translate, line_count=line_count),
        Button(translate("monte-carlo.markov.normalise"), action=NORMALIZE_ACTION, kind="quiet"),
        *(
            make_slider(parameter, config.values[parameter.name], translate, is_steady=False, has_frames=False)
            for parameter in config.parameters
        ),
        make_text_box(TARGET_WEIGHTS.name, translate),
        Button(translate("monte-carlo.markov.metropolis"), action=METROPOLIS_ACTION, kind="primary"),
    ]
    if config.has_proposal:
        controls.append(Button(translate("monte-carlo.markov.undo"), action=UNDO_ACTION))
    return controls


def _build_behavior_note(result: MarkovResult, translate: Translator) -> Note:
    chain, behaviour, comma = result.config.chain, result.behaviour, translate("monte-carlo.comma")
    description = translate(
        f"monte-carlo.chain.{behaviour}.why",
        stationary=comma.join(map(format_percent, chain.class_distributions[0])),
        period=chain.period,
        classes=comma.join("{" + ", ".join(map(str, states + 1)) + "}" for states in chain.closed_classes),
    )
    balance = translate(f"monte-carlo.markov.{'reversible' if chain.is_reversible else 'irreversible'}")
    role = "posterior" if behaviour == "ergodic" else "likelihood"
    lead = translate(f"monte-carlo.chain.{behaviour}.name")
    return Note(description + translate("common.space") + balance, role, lead, name="verdict")


def _build_flow_table(chain: MarkovChain, translate: Translator) -> DataTable:
    """Return the stationary flows along the edges with the largest net flow."""
    flows = chain.flows
    net_flows = (flows - flows.T).round(7)
    edges = sorted(np.argwhere(np.triu(flows + flows.T, 1)).tolist(), key=lambda edge: -abs(net_flows[*edge]))
    rows = [
        [f"{i + 1} – {j + 1}", *(format_number(flow, digits=4) for flow in (flows[i, j], flows[j, i], net_flows[i, j]))]
        for i, j in edges[:_MAX_LISTED_EDGES]
    ]
    return DataTable(["i – j", "πᵢ Pᵢⱼ", "πⱼ Pⱼᵢ", translate("monte-carlo.markov.net")], rows, name="flows")


def build_markov_view(result: MarkovResult, translate: Translator) -> View:
    """Return the view, without the controls that all methods share."""
    about = [
        Text(translate("monte-carlo.why"), "heading"),
        Markdown(translate("monte-carlo.about.markov")),
        make_formula(translate, "monte-carlo.formula.markov", {}, reveals=False),
    ]
    flows = [Text(translate("monte-carlo.markov.flows"), "heading"), _build_flow_table(result.config.chain, translate)]
    return View(
        [build_chain_player(result, translate), _build_behavior_note(result, translate)],
        _build_controls(result.config, translate),
        [Group([Group(about), Group(flows)], "columns", (1, 1))],
        has_posterior=False,
    )
