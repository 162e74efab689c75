"""Walkers on a chain's graph, the flow along each edge, and the distribution over time."""

import numpy as np

from explorer.core.arrays import Array, Values
from explorer.i18n.number_format import format_percent, format_percents
from explorer.i18n.translator import Translator
from explorer.topics.monte_carlo.markov.analysis import WALKER_COUNT, MarkovResult
from explorer.views.elements import Player
from explorer.views.figure import Figure, Mark, Panel, Scene, join_shapes, make_bars, make_label
from explorer.views.palette import get_class_role
from explorer.views.player import (
    Lane,
    PackedPhase,
    PlayerLabels,
    Series,
    build_player,
    compute_run_id,
    pack_phase,
    pack_run,
)

_GRAPH, _BARS, _HISTORY = range(3)
_MAX_LABELED_EDGES = 12
# The limit on edges times steps, above which the arrows show the last step's flows throughout.
_MAX_ANIMATED_EDGE_FRAMES = 30_000
_MAX_LISTED_TRANSITIONS = 6
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


class _ChainFigure:
    """The figure of a chain. Points of the graph are complex numbers, so that a rotation is a product."""

    def __init__(self, result: MarkovResult, translate: Translator) -> None:
        self._result, self._translate = result, translate
        self._matrix, self._step_count = result.config.chain.matrix, result.config.step_count
        count = len(self._matrix)
        # An even number of nodes is turned by half a position, so that the top of the graph is level.
        self._nodes = 1j * np.exp(-2j * np.pi * (np.arange(count) - (0 if count % 2 else 0.5)) / count)
        self._nodes -= 1j * (self._nodes.imag.max() + self._nodes.imag.min()) / 2
        self._radius = min(0.27, 1.3 / count)
        names = tuple(str(state + 1) if count <= 15 or state % 5 == 4 else "" for state in range(count))
        probability, state, step = (
            translate(f"monte-carlo.markov.{name}") for name in ("probability", "state", "step")
        )
        self._panels = [
            Panel(
                (-1.45, 1.45),
                (-1.35, 1.35),
                cell=(0, 0, 0.5, 1),
                phone_cell=(0, 0, 1, 0.5),
                padding=(4, 26, 4, 4),
                ticks="",
                title=translate("monte-carlo.markov.graph"),
                has_equal_scale=True,
            ),
            Panel(
                (-0.6, count - 0.4), (0, 1.1), state, probability, (0.5, 0, 0.5, 0.5), (0, 0.5, 1, 0.25), x_labels=names
            ),
            Panel((0, self._step_count), (0, 1), step, probability, (0.5, 0.5, 0.5, 0.5), (0, 0.75, 1, 0.25)),
        ]

    def _locate_edges(self, start: Array, end: Array) -> tuple[Array, Array, Array]:
        """Return each edge's tail and tip, and the unit normal along which it is offset from the reverse edge."""
        direction = (self._nodes[end] - self._nodes[start]) / np.abs(self._nodes[end] - self._nodes[start])
        normal = 1j * direction
        offset, gap = 0.36 * self._radius * normal, 1.05 * self._radius * direction
        return self._nodes[start] + offset + gap, self._nodes[end] + offset - gap, normal

    def _make_flow_marks(self, probabilities: Array) -> list[Mark]:
        start, end = np.nonzero(np.where(np.eye(len(self._matrix), dtype=bool), 0, self._matrix))
        if not len(start):
            return []
        distributions, transition_probabilities = self._result.distributions, self._matrix[start, end]
        is_static = len(start) * self._step_count > _MAX_ANIMATED_EDGE_FRAMES
        flows = (distributions[-1:] if is_static else probabilities)[:, start] * transition_probabilities
        reference_flow = (distributions[-2:, start] * transition_probabilities).max() or 1
        tail, tip, normal = self._locate_edges(start, end)
        half_width = self._radius * (0.02 + 0.17 * np.minimum(flows / reference_flow, 1.5)) * normal
        neck, barb = tip + 0.55j * self._radius * normal, half_width + 0.13 * self._radius * normal
        outline = (
            tail + half_width,
            neck + half_width,
            neck + barb,
            tip,
            neck - barb,
            neck - half_width,
            tail - half_width,
        )
        x, y = (join_shapes(*map(get_part, outline)) for get_part in (np.real, np.imag))
        marks = [Mark("region", "muted", x, y, style="solid")]
        if len(start) <= _MAX_LABELED_EDGES:
            for point, flow in zip(0.42 * tail + 0.58 * tip + 0.24 * normal, flows.T, strict=True):
                texts = format_percents(flow.round(3))
                text = [texts if len(texts) > 1 else texts[0]]
                marks.append(make_label("plain", point.real, point.imag, text, style="small middle"))
        return marks

    def _draw_scene(self, values: Values) -> Scene:
        steps, distributions = np.ravel(values["at"]), self._result.distributions
        probabilities, circle, marks = (
            distributions[steps],
            self._radius * np.exp(2j * np.pi * np.linspace(0, 1, 41)),
            [],
        )
        for state, node in enumerate(self._nodes):
            role, label_point = get_class_role(state), node * (1 + (self._radius + 0.12) / abs(node)) if node else 0.4j
            marks += [
                Mark("line", role, (node + circle).real, (node + circle).imag, style="filled"),
                make_label(role, label_point.real, label_point.imag, str(state + 1), style="middle"),
                make_bars(role, (np.array([state - 0.3]), state + 0.3), (0, probabilities[:, [state]]), _BARS),
                Mark("line", role, np.arange(self._step_count + 1), distributions[:, state], _HISTORY, style="thin"),
                Mark("points", role, steps[:, None], probabilities[:, [state]], _HISTORY),
            ]
        if (stationary := self._result.config.chain.stationary) is not None:
            states, legend = np.arange(len(stationary)), self._translate("monte-carlo.markov.stationary")
            ticks = join_shapes(states - 0.42, states + 0.42), join_shapes(stationary, stationary)
            marks += [
                Mark("line", "guess", *ticks, _BARS),
                make_label("plain", states[-1] + 0.55, 1, legend, _BARS, "small"),
            ]
        return Scene(marks + self._make_flow_marks(probabilities))

    def pack(self) -> bytes:
        """Return the packed run."""
        # Each walker has its own position within a node, on a Fermat spiral. The first is at the centre.
        indices = np.arange(WALKER_COUNT)
        offsets = 0.82 * self._radius * np.sqrt(indices / WALKER_COUNT) * np.exp(1j * _GOLDEN_ANGLE * indices)
        points = self._nodes[self._result.paths] + offsets
        series = [Series(self._panels[_GRAPH], axis, part) for axis, part in enumerate((points.real, points.imag))]
        pseudocode = self._translate("monte-carlo.markov.code").splitlines()
        return pack_run(
            Figure(self._panels, self._draw_scene, {"at": 0}, 420, 640),
            [Lane(series, pseudocode, _GRAPH, shows_history=False)],
            self._step_count,
            compute_run_id(self._matrix.tobytes(), self._result.config.values),
            self._translate,
            frame_stops=range(self._step_count + 1),
            labels=PlayerLabels("monte-carlo.markov.picture", "monte-carlo.markov.hint"),
        )

    def _make_arrows(self, role: str, start: int, ends: Array) -> list[Mark]:
        tails, tips, _ = self._locate_edges(np.array(start), ends[ends != start])
        return [Mark("arrow", role, points.real, points.imag) for points in np.column_stack([tails, tips])]

    def annotate_step(self, step: int) -> list[PackedPhase]:
        """Explain the first walker's transition at `step`, counted from 1."""
        translate, (old, new) = self._translate, self._result.paths[step - 1 : step + 1, 0]
        reachable = np.flatnonzero(self._matrix[old])
        listed = np.sort(reachable[np.argsort(-self._matrix[old, reachable])[:_MAX_LISTED_TRANSITIONS]])
        entries = [f"{end + 1}: {format_percent(self._matrix[old, end])}" for end in listed]
        row = translate("monte-carlo.comma").join(entries if len(listed) == len(reachable) else [*entries, "…"])
        outcome = translate(
            f"monte-carlo.markov.{'stays' if old == new else 'moves'}",
            state=new + 1,
            step=step,
            probability=format_percent(self._result.distributions[step, new]),
        )
        lookup = translate("monte-carlo.markov.lookup", state=old + 1, row=row)
        return [
            pack_phase(1, lookup, self._make_arrows("proposal", old, reachable), self._panels),
            pack_phase(2, outcome, self._make_arrows("accepted", old, np.array([new])), self._panels),
        ]


def build_chain_player(result: MarkovResult, translate: Translator) -> Player:
    """Return the player of the chain's walkers and distribution."""
    figure, config = _ChainFigure(result, translate), result.config
    return build_player(figure.pack(), config.playback, config.step_count, figure.annotate_step)
