"""The Markov chain as a script."""

from explorer.topics.monte_carlo.markov.config import MarkovConfig

# The script's singular value decomposition loses the stationary distribution of a more nearly reducible chain.
_MIN_TRANSITION_PROBABILITY = 1e-6

_SCRIPT = """import json
import math

import numpy as np
from scipy import linalg

matrix = np.array({matrix!r})
size = len(matrix)

# A state is recurrent if it can be reached from every state that it leads to.
reaches = np.linalg.matrix_power(np.eye(size, dtype=bool) | (matrix > 0), size)
closed_classes = {{tuple(np.flatnonzero(row)) for row, column in zip(reaches, reaches.T) if column[row].all()}}

stationary, periods = np.zeros(size), []
for states in map(list, closed_classes):
    block = matrix[np.ix_(states, states)]
    pi = linalg.svd(block.T - np.eye(len(states)))[2][-1]  # solves π P = π
    stationary[states] = pi / pi.sum()
    cycle_lengths = [n for n in range(1, size + 1) if np.linalg.matrix_power(block > 0, n).diagonal().any()]
    periods.append(math.gcd(*cycle_lengths))
flows = stationary[:, None] * matrix

print(json.dumps({{
    "stationary": stationary.tolist() if len(closed_classes) == 1 else None,
    "reversible": bool(np.allclose(flows, flows.T, rtol=1e-5, atol=1e-14)),
    "period": math.lcm(*periods),
    "distribution": np.linalg.matrix_power(matrix, {step_count})[{start}].tolist(),
}}))
"""


def generate_markov_script(config: MarkovConfig) -> str | None:
    """Return the script, or None if the chain is too nearly reducible for it."""
    matrix = config.chain.matrix
    if matrix[matrix > 0].min() < _MIN_TRANSITION_PROBABILITY:
        return None
    return _SCRIPT.format(matrix=matrix.tolist(), step_count=config.step_count, start=config.start)
