"""Finds the linear predictors of a graph, and evaluates them as matrix products."""

from typing import Any

import numpy as np
lazy from scipy import sparse

from explorer.core.arrays import Array
from explorer.modeling.graph import Node, apply_operation, concatenate_nodes, list_ancestors, multiply_matrix
from explorer.modeling.operations import ELEMENTWISE_FUNCTIONS

# The coefficient vector of each term, which is a scalar node or a "take". None is the constant term.
type LinearForm = dict[Node | None, Array]

# Matrices with more elements are stored as sparse, if they index a group.
_MAX_DENSE_CELLS = 6000
_MAX_FORM_CELLS = 8_000_000
_MAX_COMPRESSED_COLUMNS = 1100
# Smaller eigenvalues of a Gram matrix with a unit diagonal have lost too many digits.
_MIN_EIGENVALUE = 1e-10


def _scale_form(form: LinearForm, factor: Array | float) -> LinearForm:
    return {term: coefficients * factor for term, coefficients in form.items()}


def _find_linear_form(node: Node, forms: dict[Node, LinearForm | None]) -> LinearForm | None:
    """Return `node` as a linear combination with constant coefficients, or None. `forms` caches the results."""
    if node.is_constant:
        return {None: node.payload.ravel()}
    if not node.size or node.operation == "take":
        return {node: np.ones(1)}
    if node not in forms:
        forms[node] = _combine_forms(node, forms)
    return forms[node]


def _combine_forms(node: Node, forms: dict[Node, LinearForm | None]) -> LinearForm | None:
    if node.operation not in ("+", "-", "*", "/", "negative"):
        return None
    parts = [form for argument in node.arguments if (form := _find_linear_form(argument, forms))]
    if len(parts) < len(node.arguments) or sum(map(len, parts)) * node.size > _MAX_FORM_CELLS:
        return None
    if node.operation == "negative":
        return _scale_form(parts[0], -1.0)
    left, right = node.arguments
    if node.operation in ("+", "-"):
        first, second = parts[0], parts[1] if node.operation == "+" else _scale_form(parts[1], -1.0)
        return first | {term: first[term] + value if term in first else value for term, value in second.items()}
    if node.operation == "/" and right.is_constant:
        return _scale_form(parts[0], 1 / right.payload.ravel())
    if left.is_constant and node.operation == "*":
        return _scale_form(parts[1], left.payload.ravel())
    if node.operation == "*" and not left.size:
        left, right, parts = right, left, parts[::-1]
    if not right.size and not any(term and term.size for term in parts[0]):
        return {apply_operation(node.operation, term or 1.0, right): value for term, value in parts[0].items()}
    return None


def _build_design(form: LinearForm, row_count: int) -> tuple[Any, Node, Array] | None:
    """Return a matrix, a vector node and an offset for which `matrix @ vector + offset` is the form."""
    terms = [term for term in form if term]
    if not all(np.isfinite(coefficients).all() for coefficients in form.values()):
        return None
    sources = [term.arguments[0] if term.size else term for term in terms]
    vector, rows = concatenate_nodes(sources), np.arange(row_count)
    starts = np.cumsum([0, *(source.size or 1 for source in sources)])
    columns = np.concatenate(
        [
            np.broadcast_to(start + (term.payload if term.size else 0), row_count)
            for term, start in zip(terms, starts, strict=False)
        ]
    )
    values = np.concatenate([np.broadcast_to(form[term], row_count) for term in terms])
    matrix = make_matrix(values, np.tile(rows, len(terms)), columns, (row_count, vector.size))
    return matrix, vector, np.broadcast_to(form.get(None, np.zeros(1)), row_count)


def make_matrix(values: Array, rows: Array, columns: Array, shape: tuple[int, int]) -> Any:
    """Return the matrix with these entries, each at a different position. It is sparse if that is faster."""
    if shape[0] * shape[1] > max(_MAX_DENSE_CELLS, 4 * len(values)):
        return sparse.csr_array((values, (rows, columns)), shape)
    matrix = np.zeros(shape)
    matrix[rows, columns] = values
    return matrix


def fuse_linear_predictors(node: Node) -> Node:
    """Return `node` with each linear combination of several terms replaced by one matrix product."""
    forms: dict[Node, LinearForm | None] = {}
    fused: dict[Node, Node] = {}

    def fuse_node(part: Node) -> Node:
        if not part.size or part.operation not in ELEMENTWISE_FUNCTIONS:
            return part
        if part not in fused:
            form = _find_linear_form(part, forms) or {}
            if len(form.keys() - {None}) > 1 and (design := _build_design(form, part.size)):
                matrix, vector, offset = design
                product = multiply_matrix(matrix, vector)
                fused[part] = product + part.graph.make_constant(offset) if offset.any() else product
            else:
                fused[part] = apply_operation(part.operation, *map(fuse_node, part.arguments))
        return fused[part]

    return fuse_node(node) if any(part.operation == "+" for part in list_ancestors([node])) else node


def compress_squares(residual: Node, weights: Array) -> tuple[Node, float] | None:
    """Return a shorter vector and a remainder for which sum(weights * residual²) = sum(vector²) + remainder.

    This reduces a normal regression to its sufficient statistics. Return None unless `residual` is linear in fewer
    terms than it has rows, with a design matrix whose rank is numerically clear.
    """
    form = _find_linear_form(residual, {})
    if (
        not form
        or (weights < 0).any()
        or not (design := _build_design(_scale_form(form, np.sqrt(weights)), residual.size))
    ):
        return None
    matrix, vector, offset = design
    if vector.size >= min(residual.size, _MAX_COMPRESSED_COLUMNS) or vector.size**2 > 60 * matrix.size:
        return None
    gram = matrix.T @ matrix
    gram = gram if isinstance(gram, np.ndarray) else gram.toarray()
    norms = np.sqrt(np.where(np.diag(gram) > 0, np.diag(gram), 1))
    if not np.isfinite(gram).all():
        return None
    eigenvalues, eigenvectors = np.linalg.eigh(gram / np.outer(norms, norms))
    is_kept, directions = eigenvalues > _MIN_EIGENVALUE, eigenvectors / norms[:, None]
    if not is_kept.any() or any(np.linalg.norm(matrix @ direction) > 1e-11 for direction in directions.T[~is_kept]):
        return None
    factor = (eigenvectors[:, is_kept] * np.sqrt(eigenvalues[is_kept])).T * norms
    solution = np.zeros(vector.size)
    for _ in range(3):  # Iterative refinement of the least-squares solution.
        projection = directions[:, is_kept].T @ (matrix.T @ (matrix @ solution + offset))
        solution -= directions[:, is_kept] @ (projection / eigenvalues[is_kept])
    remainder = float(np.square(matrix @ solution + offset).sum())
    return multiply_matrix(factor, vector - vector.graph.make_constant(solution)), remainder
