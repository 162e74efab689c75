"""Detects an improper posterior whose infinite mass lies where no chain would ever go."""

import numpy as np

from explorer.core.arrays import Array
from explorer.modeling.laws import FamilyLaw
from explorer.modeling.model import Model
from explorer.modeling.target import ModelTarget

# The probes' distances beyond a draw: for a real parameter in standard deviations, and for a positive one in
# logarithms.
_REAL_DISTANCES = 2.0 ** np.arange(3, 24)
_LOG_DISTANCES = np.array([2.5, 5, 10, 20])
# A tail that falls like 1 / x, the limit of integrability, loses log 2 when the distance doubles.
_MIN_DROP = 0.75
_MAX_PROBED_ELEMENTS = 30
_MAX_PROBE_SECONDS = 2.0


def _is_only_degrees_of_freedom(model: Model, name: str) -> bool:
    """Return whether `name` is only the df of Student's t. The likelihood then tends to a positive limit."""
    laws = [child.law for child in model.list_children(name)]
    return all(
        isinstance(law, FamilyLaw)
        and law.family.name == "StudentT"
        and law.arguments[0] is model.variables[name].node
        and all(name not in argument.inputs for argument in law.arguments[1:])
        for law in laws
    )


def find_improper_parameter(target: ModelTarget, position: Array, scale: Array) -> str:
    """Return a parameter with an improper prior along which the density does not decay, or "" if there is none.

    `position` is one draw, and `scale` the spread of each coordinate.
    """
    model, spent_seconds = target.model, 0.0
    for parameter in (one for one in model.parameters if not one.law.is_proper):
        if _is_only_degrees_of_freedom(model, parameter.name):
            return parameter.name
        rows = model.parameter_rows[parameter.name]
        is_real = parameter.law.get_bounds(parameter.node)[0] is None
        for index in range(rows.start, rows.stop)[:_MAX_PROBED_ELEMENTS]:
            distances = scale[index] * _REAL_DISTANCES if is_real else _LOG_DISTANCES
            values = position[index] + np.concatenate([distances, -distances])[:, None]
            for side in target.compute_log_density_along(position[:, None], index, values).reshape(2, -1):
                # Further out the density may overflow or underflow.
                tail = side[np.logical_and.accumulate(np.isfinite(side))]
                if len(tail) > 1 and tail[-2] - tail[-1] < _MIN_DROP and abs(tail[-1]) < 1e13:
                    return target.parameter_names[index]
            if (spent_seconds := spent_seconds + len(values) * target.point_seconds) > _MAX_PROBE_SECONDS:
                return ""
    return ""
