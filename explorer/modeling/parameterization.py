"""The map from a sampler's unconstrained coordinates to a model's parameters, and the log density in them.

A bounded parameter is transformed by a logarithm or a logit. A parameter whose prior has a location m and an unknown
scale s can also be written as u = m + s·w, where

    w = r²·s·(h − I·m) + r·z,    r = 1 / sqrt(1 + I·s²),

and z is the coordinate. If the likelihood of u were normal with precision I and mean h / I, z would be standard normal
whatever m and s are, so there is no funnel. I = 0 is the non-centred form, and a large I approaches the centred one.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from explorer.core.arrays import Array
from explorer.modeling.autodiff import build_gradient
from explorer.modeling.graph import Graph, Node, apply_operation, broadcast_node, concatenate_nodes, copy_node
from explorer.modeling.laws import FamilyLaw, Law, build_sign_check
from explorer.modeling.model import Model, RandomVariable
from explorer.modeling.program import Program
from explorer.modeling.summation import sum_elements, sum_log_density


class Site(NamedTuple):
    """A normal approximation to the likelihood of each element: its precision I, and h = I × its mean."""

    precision: Array
    shift: Array


class Standardization(NamedTuple):
    """The nodes u, w, r and s of a parameter with a site."""

    value: Node
    offset: Node
    ratio: Node
    scale: Node


def list_hierarchical_parameters(model: Model) -> list[RandomVariable]:
    """Return the parameters whose prior has a scale that depends on another parameter."""
    return [
        parameter
        for parameter in model.parameters
        if isinstance(law := parameter.law, FamilyLaw)
        and law.family.approximate
        and not law.family.approximate(*law.arguments)[1].is_constant
        and (parameter.size or law.family.is_location_scale)
        and find_data_bounds(model, parameter) == (None, None)
    ]


def find_data_bounds(model: Model, parameter: RandomVariable) -> tuple[float | None, float | None]:
    """Return the bounds that data put on a scalar parameter which is itself a bound of their support."""
    lows, highs = [], []
    for observation in [] if parameter.size or parameter.law.is_discrete else model.observations:
        low, high = observation.law.get_bounds(observation.node)
        if high is parameter.node:
            lows.append(float(observation.node.payload.max()))
        if low is parameter.node:
            highs.append(float(observation.node.payload.min()))
    return max(lows, default=None), min(highs, default=None)


def _get_bounds(model: Model, parameter: RandomVariable, law: Law, value: Node) -> tuple[Node | None, Node | None]:
    bounds = list(law.get_bounds(value))
    for index, limit in enumerate(find_data_bounds(model, parameter)):
        if limit is not None:
            constant = value.graph.make_constant(limit)
            bounds[index] = apply_operation("min" if index else "max", bounds[index] or constant, constant)
    return bounds[0], bounds[1]


def _constrain_node(free: Node, low: Node | None, high: Node | None) -> tuple[Node, Node]:
    """Return the bounded value of `free`, and the logarithm of its derivative."""
    if low and high:
        log_jacobian = (
            apply_operation("log", high - low)
            + apply_operation("log_expit", free)
            + apply_operation("log_expit", -free)
        )
        return low + (high - low) * apply_operation("expit", free), log_jacobian
    if low:
        return low + apply_operation("exp", free), free
    return (high - apply_operation("exp", free), free) if high else (free, free.graph.make_constant(0.0))


def _unconstrain_node(value: Node, low: Node | None, high: Node | None) -> Node:
    """Return the inverse of `_constrain_node`. A value that has rounded onto a bound stays finite."""

    def build_log_distance(distance: Node) -> Node:
        return apply_operation("log", apply_operation("max", distance, 1e-300))

    if low and high:
        return build_log_distance(value - low) - apply_operation(
            "log", apply_operation("max", high - value, 1e-16 * (high - low))
        )
    if low:
        return build_log_distance(value - low)
    return build_log_distance(high - value) if high else value


def _build_site_terms(law: Law, site: Site, size: int) -> tuple[Node, Node, Node, Node]:
    """Return m, s, r and the mean of w."""
    assert isinstance(law, FamilyLaw) and law.family.approximate
    location, scale = law.family.approximate(*law.arguments)
    graph = scale.graph
    if not site.precision.any():
        return location, scale, graph.make_constant(1.0), graph.make_constant(0.0)
    precision, shift = (graph.make_constant(values if size else values[0]) for values in site)
    variance_ratio = 1 / (1 + precision * apply_operation("square", scale))
    return (
        location,
        scale,
        apply_operation("sqrt", variance_ratio),
        variance_ratio * scale * (shift - precision * location),
    )


@dataclass(frozen=True, eq=False)
class _Forward:
    inputs: list[Node]
    values: list[Node]
    standardizations: dict[str, Standardization]
    factors: dict[str, Node]


@dataclass(frozen=True, eq=False)
class Parameterization:
    """A model in unconstrained coordinates. Parameters named in `sites` are standardized, and others centred."""

    model: Model
    sites: Mapping[str, Site]

    @cached_property
    def _forward(self) -> _Forward:
        graph, copies = Graph(), dict[Node, Node]()
        forward = _Forward([], [], {}, {})
        for variable in (*self.model.parameters, *self.model.observations):
            law, name = variable.law.map_arguments(lambda node: copy_node(node, graph, copies)), variable.name
            if variable.role == "observed":
                log_density = law.build_log_density(copy_node(variable.node, graph, copies))
            else:
                forward.inputs.append(graph.make_input(name, variable.size))
                copies[variable.node], log_density = self._build_parameter(variable, law, forward)
                forward.values.append(copies[variable.node])
            forward.factors[name] = broadcast_node(log_density, variable.size)
        return forward

    def _build_parameter(self, parameter: RandomVariable, law: Law, forward: _Forward) -> tuple[Node, Node]:
        """Return the parameter's value, and its log prior density in terms of its coordinate."""
        free = forward.inputs[-1]
        if law.is_discrete:
            return free, law.build_log_density(free)
        log_scale = free.graph.make_constant(0.0)
        if parameter.name in self.sites:
            location, scale, ratio, mean_offset = _build_site_terms(law, self.sites[parameter.name], parameter.size)
            offset = mean_offset + ratio * free
            free, log_scale = location + scale * offset, apply_operation("log", scale) + apply_operation("log", ratio)
            forward.standardizations[parameter.name] = Standardization(free, offset, ratio, scale)
            if isinstance(law, FamilyLaw) and law.family.is_location_scale:
                # In terms of w, the density keeps its digits when s is tiny. The last term rejects a negative s.
                standard = (free.graph.make_constant(value) for value in (0.0, 1.0))
                standard_law = FamilyLaw(law.family, (*law.arguments[:-2], *standard))
                return free, standard_law.build_log_density(offset) + apply_operation("log", ratio) + build_sign_check(
                    scale
                )
        value, log_jacobian = _constrain_node(free, *_get_bounds(self.model, parameter, law, free))
        return value, law.build_log_density(value, checks_support=False) + log_jacobian + log_scale

    @cached_property
    def _log_density(self) -> Node:
        terms = [sum_log_density(factor) for factor in self._forward.factors.values()]
        # One sum of all terms is cheaper than an addition for each.
        return sum_elements(concatenate_nodes(terms)) if len(terms) > 6 else sum(terms[1:], terms[0])

    @cached_property
    def log_density(self) -> Program:
        """Computes the log density."""
        return Program(self._forward.inputs, [self._log_density])

    @cached_property
    def log_density_and_gradient(self) -> Program:
        """Computes the log density and its gradient, which is 0 for a discrete parameter."""
        inputs = self._forward.inputs
        continuous = [node for node, one in zip(inputs, self.model.parameters, strict=True) if not one.law.is_discrete]
        gradients = dict(zip(continuous, build_gradient(self._log_density, continuous), strict=True))
        gradient = concatenate_nodes([gradients.get(node) or node.graph.make_constant(0.0) for node in inputs])
        return Program(inputs, [self._log_density, gradient])

    @cached_property
    def factors(self) -> Program:
        """Computes the log density of each element of each parameter and observation, in that order."""
        return Program(self._forward.inputs, list(self._forward.factors.values()))

    @cached_property
    def constrain(self) -> Program:
        """Computes the parameters from the coordinates."""
        return Program(self._forward.inputs, [concatenate_nodes(self._forward.values)])

    @cached_property
    def unconstrain(self) -> Program:
        """Computes the coordinates from the parameters."""
        graph, coordinates = Graph(), []
        copies = {one.node: graph.make_input(one.name, one.size) for one in self.model.parameters}
        inputs = list(copies.values())
        for parameter, free in zip(self.model.parameters, inputs, strict=True):
            law = parameter.law.map_arguments(lambda node: copy_node(node, graph, copies))
            if not law.is_discrete:
                free = _unconstrain_node(free, *_get_bounds(self.model, parameter, law, free))
            if parameter.name in self.sites:
                location, scale, ratio, mean_offset = _build_site_terms(law, self.sites[parameter.name], parameter.size)
                free = ((free - location) / scale - mean_offset) / ratio
            coordinates.append(free)
        return Program(inputs, [concatenate_nodes(coordinates)])

    def evaluate_standardization(self, name: str, position: Array) -> list[Array]:
        """Return u, w, r and s of the parameter `name` at one position, each with one entry for each element."""
        nodes = self._forward.standardizations[name]
        return [value.ravel() for value in Program(self._forward.inputs, nodes)(position[:, None])]
