"""Each model as a directed graph with one factor per node. A full conditional multiplies a variable's factors."""

from dataclasses import dataclass, replace

import numpy as np

from explorer.i18n.translator import Translator
lazy from explorer.views.figure import Figure, Mark, Panel, Scene, fill_template, make_label

# The key that a click on the graph sends, with the point.
PICK_KEY = "variable_point"
_NODE_RADIUS = 0.42


@dataclass(frozen=True)
class Node:
    """A variable, at `position` in the complex plane."""

    symbol: str
    position: complex
    is_observed: bool = False


@dataclass(frozen=True)
class ModelGraph:
    """The nodes by name, the parents of each, and the names of the variables that the user may choose."""

    nodes: dict[str, Node]
    parents: dict[str, tuple[str, ...]]
    variables: tuple[str, ...]

    def list_factors(self, variable: str) -> list[str]:
        """Return the nodes whose factors contain `variable`: its own and its children's."""
        return [name for name in self.nodes if variable in (name, *self.parents.get(name, ()))]

    def find_nearest_variable(self, position: complex) -> str:
        """Return the variable whose node is nearest to `position`."""
        return min(self.variables, key=lambda name: abs(self.nodes[name].position - position))


GRAPHS = {
    "changepoint": ModelGraph(
        {
            "before": Node("λ₁", 1 + 2.9j),
            "after": Node("λ₂", 6 + 2.9j),
            "switch": Node("k", 3.5 + 2.9j),
            "early": Node("y ≤k", 2.25 + 0.7j, is_observed=True),
            "late": Node("y >k", 4.75 + 0.7j, is_observed=True),
        },
        {"early": ("before", "switch"), "late": ("after", "switch")},
        ("before", "after", "switch"),
    ),
    "documents": ModelGraph(
        {
            "pi": Node("π", 0.7 + 1.8j),
            "label": Node("Lⱼ", 2.5 + 2.9j),
            "labels": Node("L₋ⱼ", 2.5 + 0.7j),
            "theta": Node("θ", 6.3 + 1.8j),
            "text": Node("Wⱼ", 4.5 + 2.9j, is_observed=True),
            "texts": Node("W₋ⱼ", 4.5 + 0.7j, is_observed=True),
        },
        {"label": ("pi",), "labels": ("pi",), "text": ("label", "theta"), "texts": ("labels", "theta")},
        ("label", "theta", "pi"),
    ),
}


def build_graph_figure(graph: ModelGraph, variable: str, translate: Translator) -> Figure:
    """Return the graph with the factors of `variable` highlighted."""
    factors, circle = graph.list_factors(variable), _NODE_RADIUS * np.exp(2j * np.pi * np.linspace(0, 1, 41))
    marks = []
    for name, node in graph.nodes.items():
        role, outline = "posterior" if name in factors else "muted", node.position + circle
        for parent in graph.parents.get(name, ()):
            origin = graph.nodes[parent].position
            gap = 1.15 * _NODE_RADIUS * (node.position - origin) / abs(node.position - origin)
            ends = np.array([origin + gap, node.position - gap])
            marks.append(Mark("arrow", role, ends.real, ends.imag, style="thin"))
        if node.is_observed or name == variable:
            marks.append(Mark("region", "muted" if node.is_observed else role, outline.real, outline.imag))
        marks += [
            Mark("line", role, outline.real, outline.imag, style="" if name == variable else "thin"),
            make_label("plain", node.position.real, node.position.imag, node.symbol, style="middle fixed"),
        ]
    sentence = fill_template(
        translate.get_template("gibbs.graph_sentence"),
        name=graph.nodes[variable].symbol,
        count=str(len(factors)),
        total=str(len(graph.nodes)),
    )
    scene = Scene([replace(mark, reveals=False) for mark in marks], sentence)
    title = translate("gibbs.graph_title")
    panel = Panel((0, 7), (0, 3.6), padding=(2, 26, 2, 2), ticks="", title=title, picks=PICK_KEY, has_equal_scale=True)
    return Figure([panel], lambda values: scene, {}, 280, 215)
