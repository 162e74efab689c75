"""The link keys of the Markov chain, and the text form of its matrix."""

import re
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from explorer.core.arrays import Array
from explorer.core.errors import InputError, truncate_text
from explorer.core.number_text import normalize_text, parse_number
from explorer.core.parameters import MAX_MAGNITUDE, MIN_MAGNITUDE, SEED, Number, Text, define_count
from explorer.core.query import Query
from explorer.topics.monte_carlo.markov.chain import MarkovChain, build_metropolis_matrix
from explorer.views.player import Playback, define_speeds, read_playback

MAX_STATES = 50
# It lets 0.3333 stand for a third.
_ROW_SUM_TOLERANCE = 2e-4

MATRIX = Text("matrix", "0.6,0.3,0.1\n0.1,0.6,0.3\n0.4,0.1,0.5", max_length=60_000)
# The matrix from which the Metropolis matrix was made, so that the action can be undone.
PROPOSAL = Text("proposal", max_length=MATRIX.max_length)
TARGET_WEIGHTS = Text("target_weights", max_length=2000)
STATE_KEY = "state"
STEPS = Number("steps", 30, 1, 1000, is_integer=True, slider=(5, 200), label="markov_steps")
SPEED = define_speeds("2", "slow", "6", "20")


def _parse_row(text: str, row: int) -> list[float]:
    cells = [cell for cell in re.split(r"[,\s、]+", re.sub(r"\s*/\s*", "/", text).strip("[](), ")) if cell]
    for cell in cells:
        if not ((number := parse_number(cell)) == 0 or MIN_MAGNITUDE <= number <= MAX_MAGNITUDE):
            raise InputError("bad_transition", key=MATRIX.name, row=row, value=truncate_text(cell))
    return [parse_number(cell) for cell in cells]


def parse_square_matrix(text: str) -> Array:
    """Parse non-negative rows, separated by semicolons or line breaks. They need not sum to 1."""
    lines = [line for line in re.split(r"[;\n]|\]\s*,?\s*\[", normalize_text(text)) if line.strip()]
    if not 1 <= len(lines) <= MAX_STATES:
        raise InputError("matrix_size", key=MATRIX.name, limit=MAX_STATES, size=len(lines))
    rows = [_parse_row(line, row) for row, line in enumerate(lines, 1)]
    for row, entries in enumerate(rows, 1):
        if len(entries) != len(rows):
            raise InputError("matrix_not_square", key=MATRIX.name, row=row, size=len(entries), rows=len(rows))
    return np.array(rows)


def normalize_rows(matrix: Array, tolerance: float = np.inf) -> Array:
    """Return `matrix` with rows that sum to 1. Raise InputError if a sum is 0, or further from 1 than `tolerance`."""
    for row, total in enumerate(matrix.sum(axis=1), 1):
        if total == 0 or abs(total - 1) > tolerance:
            raise InputError("row_sum", key=MATRIX.name, row=row, value=f"{total:.6g}")
    return matrix / matrix.sum(axis=1, keepdims=True)


def _serialize_entry(entry: float) -> str:
    """Return a short decimal, or else a simple fraction if there is one."""
    decimal, fraction = f"{entry:.8g}", Fraction(entry).limit_denominator(200)
    return str(fraction) if len(decimal) > 6 and abs(fraction - entry) < 1e-12 * entry else decimal


def serialize_matrix(matrix: Array) -> str:
    """Return `matrix` with a row on each line."""
    return "\n".join(",".join(map(_serialize_entry, row)) for row in matrix.tolist())


@dataclass(frozen=True, eq=False)
class MarkovConfig:
    """A chain, its run, and the `target` distribution of the Metropolis matrix for which it is the proposal."""

    chain: MarkovChain
    target: Array
    parameters: tuple[Number, ...]
    values: dict[str, float]
    playback: Playback
    has_proposal: bool

    @property
    def start(self) -> int:
        """The index of the initial state."""
        return int(self.values[STATE_KEY]) - 1

    @property
    def step_count(self) -> int:
        """The number of steps."""
        return int(self.values[STEPS.name])

    @property
    def metropolis_matrix(self) -> Array:
        """The transition matrix of the Metropolis–Hastings chain."""
        return build_metropolis_matrix(self.chain.matrix, self.target)


def _read_target(query: Query, state_count: int) -> Array:
    """Return the normalised target weights, which are 1, 2, 3, … by default."""
    weights = np.arange(1.0, state_count + 1)
    if text := normalize_text(query.read(TARGET_WEIGHTS)):
        weights = np.array([parse_number(cell) for cell in re.split(r"[,;\s]+", text.strip("[](), "))])
        if len(weights) != state_count or not ((weights >= MIN_MAGNITUDE) & (weights <= MAX_MAGNITUDE)).all():
            raise InputError("bad_target_weights", key=TARGET_WEIGHTS.name, size=state_count, value=truncate_text(text))
    return weights / weights.sum()


def parse_markov_config(query: Query) -> MarkovConfig:
    """Read the keys of the Markov chain."""
    matrix = normalize_rows(parse_square_matrix(query.read(MATRIX)), _ROW_SUM_TOLERANCE)
    parameters = define_count(STATE_KEY, 1, (1, len(matrix)), low=1, high=len(matrix)), STEPS
    values = query.read_all((*parameters, SEED))
    playback = read_playback(query, SPEED, int(values[STEPS.name]))
    target, has_proposal = _read_target(query, len(matrix)), bool(query.read(PROPOSAL))
    return MarkovConfig(MarkovChain(matrix), target, parameters, values, playback, has_proposal)
