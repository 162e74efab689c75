"""Evaluation of a user's formula in logarithms, so that intermediate results neither overflow nor underflow."""

import ast
import operator
from collections.abc import Mapping
from functools import reduce

import numpy as np

from explorer.core.arrays import Array, Real, suppress_float_warnings
from explorer.core.formula import Formula
from explorer.stats.quadrature import LogValues

_COMPARISONS = {
    ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge,
    ast.Eq: operator.eq, ast.NotEq: operator.ne,
}  # fmt: skip
_MAX_CONSTANTS = 12
_MIN_NORMAL_FLOAT = np.finfo(float).tiny


class _Number:
    """A value in two forms. `plain` keeps its full precision unless it left the range of floats."""

    def __init__(self, plain: Real, logs: LogValues | None = None) -> None:
        log_magnitude, sign = np.log(np.abs(plain)), np.sign(plain)
        if logs is not None:
            is_in_range = (np.abs(plain) >= _MIN_NORMAL_FLOAT) & (np.abs(plain) < np.inf)
            log_magnitude = np.where(is_in_range, log_magnitude, logs.log_magnitude)
            sign = np.where(is_in_range, sign, logs.sign)
            plain = np.where(is_in_range, plain, sign * np.exp(log_magnitude))
        self.plain, self.log_magnitude, self.sign = plain, log_magnitude, sign


def _negate(number: _Number) -> _Number:
    return _Number(-number.plain, LogValues(number.log_magnitude, -number.sign))


def _add(left: _Number, right: _Number) -> _Number:
    largest = np.maximum(left.log_magnitude, right.log_magnitude)
    shift = np.where(np.isfinite(largest), largest, 0)
    total = left.sign * np.exp(left.log_magnitude - shift) + right.sign * np.exp(right.log_magnitude - shift)
    return _Number(left.plain + right.plain, LogValues(shift + np.log(np.abs(total)), np.sign(total)))


def _multiply(left: _Number, right: _Number) -> _Number:
    logs = LogValues(left.log_magnitude + right.log_magnitude, left.sign * right.sign)
    # An indicator that is zero switches the other factor off, even where that is undefined.
    is_zero = (left.log_magnitude == -np.inf) | (right.log_magnitude == -np.inf)
    logs = LogValues(np.where(is_zero, -np.inf, logs.log_magnitude), np.where(is_zero, 0, logs.sign))
    return _Number(left.plain * right.plain, logs)


def _divide(left: _Number, right: _Number) -> _Number:
    sign = left.sign * np.where(right.sign == 0, 1, right.sign)
    return _Number(left.plain / right.plain, LogValues(left.log_magnitude - right.log_magnitude, sign))


def _raise_to_power(base: _Number, exponent: _Number) -> _Number:
    sign = np.power(np.where(base.sign == 0, 1, base.sign), exponent.plain)
    log_magnitude = np.where(np.isnan(sign), np.nan, exponent.plain * base.log_magnitude)
    return _Number(np.power(base.plain, exponent.plain), LogValues(log_magnitude, sign))


def _select(condition: Real, first: _Number, second: _Number) -> _Number:
    logs = LogValues(
        np.where(condition, first.log_magnitude, second.log_magnitude), np.where(condition, first.sign, second.sign)
    )
    return _Number(np.where(condition, first.plain, second.plain), logs)


def _compare(left: _Number, right: _Number) -> Real:
    """Return the sign of `left` − `right`."""
    return _add(left, _negate(right)).sign


def _call(name: str, arguments: list[_Number]) -> _Number:
    first = arguments[0]
    match name:
        case "exp":
            return _Number(np.exp(first.plain), LogValues(first.plain, 1.0))
        case "log":
            return _Number(np.where(first.sign < 0, np.nan, first.log_magnitude))
        case "sqrt":
            return _raise_to_power(first, _Number(0.5))
        case "abs":
            return _Number(np.abs(first.plain), LogValues(first.log_magnitude, np.abs(first.sign)))
        case "where":
            return _select(first.sign != 0, arguments[1], arguments[2])
        case "min":
            return reduce(lambda left, right: _select(_compare(left, right) < 0, left, right), arguments)
        case "max":
            return reduce(lambda left, right: _select(_compare(left, right) > 0, left, right), arguments)
        case _:
            return _Number(getattr(np, name)(first.plain))


_OPERATIONS = {
    ast.Add: _add,
    ast.Sub: lambda left, right: _add(left, _negate(right)),
    ast.Mult: _multiply,
    ast.Div: _divide,
    ast.Pow: _raise_to_power,
}


def _evaluate_node(node: ast.expr, variables: Mapping[str, _Number]) -> _Number:
    match node:
        case ast.Constant(value=float(value)):
            return _Number(np.float64(value))
        case ast.Name(id=name):
            return variables[name]
        case ast.UnaryOp(op=op, operand=operand):
            number = _evaluate_node(operand, variables)
            return _negate(number) if isinstance(op, ast.USub) else number
        case ast.BinOp(left=left, op=op, right=right):
            return _OPERATIONS[type(op)](_evaluate_node(left, variables), _evaluate_node(right, variables))
        case ast.Compare(left=left, ops=[comparison], comparators=[right]):
            sign = _compare(_evaluate_node(left, variables), _evaluate_node(right, variables))
            return _Number(np.where(_COMPARISONS[type(comparison)](sign, 0), 1.0, 0.0))
        case ast.Call(func=ast.Name(id=name), args=arguments):
            return _call(name, [_evaluate_node(argument, variables) for argument in arguments])
    raise TypeError(f"A validated formula cannot contain {ast.dump(node)}")


def evaluate_log(formula: Formula, *values: Real) -> LogValues:
    """Return the logarithm of the magnitude of `formula` at `values`, and its sign. Undefined values are NaN."""
    arrays = np.broadcast_arrays(*(np.asarray(value, float) for value in values))
    try:
        # Ordinary arithmetic is several times quicker, and is right if no step leaves the range of floats.
        with np.errstate(all="raise"):
            plain = formula(*arrays)
    except FloatingPointError:
        with suppress_float_warnings():
            variables = {name: _Number(array) for name, array in zip(formula.variables, arrays, strict=True)}
            number = _evaluate_node(formula.tree, variables | {"pi": _Number(np.pi)})
        return LogValues(*(np.broadcast_to(part, arrays[0].shape) for part in (number.log_magnitude, number.sign)))
    with suppress_float_warnings():
        return LogValues(np.log(np.abs(plain)), np.sign(plain))


def list_landmarks(formula: Formula) -> Array:
    """Return the points where a formula of one variable may have a narrow feature, from the constants in it."""
    constants = [node.value for node in ast.walk(formula.tree) if isinstance(node, ast.Constant)]
    values = np.unique(np.array(constants, float))
    pairs = values[-_MAX_CONSTANTS:]
    with suppress_float_warnings():
        combined = [operation.outer(pairs, pairs).ravel() for operation in (np.add, np.subtract, np.divide)]
        points = np.unique(np.concatenate([values, *combined]))
        points = np.concatenate([points, (points[:-1] + points[1:]) / 2])
    return np.unique(np.append(points, -points)[np.isfinite(np.append(points, points))])
