"""The link keys `loss`, `reject` and `mistake`, and the decision that they lead to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.core.arrays import Array, Values
from explorer.core.errors import InputError
from explorer.core.lists import MAX_LIST_LENGTH, parse_entry, split_entries
from explorer.core.parameters import Number, Text, define_count
from explorer.core.query import Query
from explorer.stats.loss_matrix import ABSTAIN, LossMatrix

LOSS = Text("loss", max_length=MAX_LIST_LENGTH)
REJECT = Number("reject", np.nan, low=0, slider=(0, 1), label="reject_cost")
MISTAKE_KEY = "mistake"
LOSS_KEYS = (LOSS.name, REJECT.name, MISTAKE_KEY)
_LOSS_ENTRY = Number(LOSS.name, 1)

# The indices of the true class and of the decision.
type Cell = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Costs:
    """A loss matrix, its `entries` as they were typed, and the cells that have a slider, by the slider's key."""

    matrix: LossMatrix
    entries: list[list[str]]
    slider_cells: dict[str, Cell]

    @property
    def values(self) -> dict[str, float]:
        """The current value of each slider, by key."""
        losses = {key: float(self.matrix.losses[cell]) for key, cell in self.slider_cells.items()}
        return losses | {REJECT.name: self.matrix.reject}

    def build_matrix(self, values: Values) -> LossMatrix:
        """Return the losses at the slider `values`, with one matrix for each frame."""
        losses = np.tile(self.matrix.losses, (max(np.size(values[key]) for key in self.slider_cells), 1, 1))
        for key, (truth, decision) in self.slider_cells.items():
            losses[:, truth, decision] = np.ravel(values[key])
        return LossMatrix(losses, values[REJECT.name])


@dataclass(frozen=True)
class Decision:
    """The conditional risk of each decision, and the `choice` of least risk, which is None for abstaining."""

    risk: dict[str, float]
    choice: str | None

    def to_report(self) -> dict[str, Any]:
        """Return the report fields `risk` and `decision`."""
        return {"risk": self.risk, "decision": self.choice}


def map_by_name(names: Sequence[str], values: Array) -> dict[str, float]:
    """Return one value for each class, by the class's name."""
    return dict(zip(names, np.ravel(values).tolist(), strict=True))


def make_decision(costs: Costs, names: Sequence[str], posterior: Array) -> Decision:
    """Return the decision of least conditional risk under one `posterior`."""
    column = posterior.reshape(-1, 1)
    index = int(costs.matrix.decide(column)[0])
    return Decision(map_by_name(names, costs.matrix.compute_risks(column)), None if index == ABSTAIN else names[index])


def list_mistakes(class_count: int) -> list[Cell]:
    """Return the off-diagonal cells in row-major order. The key `mistake` counts them from 1."""
    return [(truth, decision) for truth in range(class_count) for decision in range(class_count) if truth != decision]


def _read_slider_cells(query: Query, class_count: int) -> dict[str, Cell]:
    """Return both off-diagonal cells of two classes; of more classes, the one that `mistake` selects."""
    cells = list_mistakes(class_count)
    if class_count > 2:
        mistake = define_count(MISTAKE_KEY, len(cells), (1, len(cells)), low=1, high=len(cells))
        cells = [cells[int(query.read(mistake)) - 1 if query.has(MISTAKE_KEY) else -1]]
    return {f"loss_{truth + 1}_{decision + 1}": (truth, decision) for truth, decision in cells}


def read_costs(query: Query, names: Sequence[str]) -> Costs:
    """Read the losses for the classes `names`. The default is 0-1 loss without abstaining."""
    size = len(names)
    losses = 1 - np.eye(size)
    entries = np.where(losses, "1", "0").tolist()
    if text := query.read(LOSS):
        entries = [split_entries(row) for row in re.split("[;；\n]", text) if row.strip()]
        if len(entries) != size or any(len(row) != size for row in entries):
            raise InputError("loss_matrix_shape", key=LOSS.name, size=size)
        for truth, decision in np.ndindex(size, size):
            entry_name = f"{names[truth]} → {names[decision]}"
            losses[truth, decision] = parse_entry(_LOSS_ENTRY, entries[truth][decision], entry_name)
    return Costs(LossMatrix(losses, query.read(REJECT)), entries, _read_slider_cells(query, size))
