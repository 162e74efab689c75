"""The explanation of one step of one chain: phases, each with values for its sentence and marks for the figure."""

from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Self

import numpy as np

from explorer.core.arrays import Array
from explorer.sampling.targets.base import Target

type Role = Literal["guide", "proposal", "accepted", "rejected"]

_ANGLES = np.linspace(0, 2 * np.pi, 41)
UNIT_CIRCLE = np.array([np.cos(_ANGLES), np.sin(_ANGLES)])


class Selection(NamedTuple):
    """The index of the chain to annotate, and the indices of the two coordinates on show."""

    chain: int
    axes: tuple[int, int]


@dataclass(frozen=True)
class Mark:
    """A shape through `points`, which are (dimension, k) as a sampler makes them and (2, k) once projected."""

    shape: Literal["points", "arrow", "path", "region"]
    role: Role
    points: Array


@dataclass(frozen=True)
class Phase:
    """One part of a step. `code` names its sentence, and `line` is its line of the pseudocode, counted from 1."""

    code: str
    line: int
    marks: list[Mark]
    values: dict[str, float | str] = field(default_factory=dict)

    def project(self, target: Target, axes: tuple[int, int]) -> Self:
        """Return the phase with its marks in the reported coordinates of `target`, reduced to `axes`."""
        marks = [replace(mark, points=target.constrain(mark.points)[list(axes)]) for mark in self.marks]
        return replace(self, marks=marks)


def make_points(role: Role, *positions: Array) -> Mark:
    """Return a dot at each position."""
    return Mark("points", role, np.column_stack(positions))


def make_arrow(role: Role, start: Array, end: Array) -> Mark:
    """Return an arrow from `start` to `end`."""
    return Mark("arrow", role, np.column_stack([start, end]))


def make_path(role: Role, *positions: Array) -> Mark:
    """Return a polyline through `positions`."""
    return Mark("path", role, np.column_stack(positions))


def make_ellipse(centre: Array, factor: Array, axes: tuple[int, int]) -> Mark:
    """Return the one-standard-deviation ellipse of the marginal on `axes` of Normal(centre, factor @ factor.T)."""
    left_vectors, singular_values, _ = np.linalg.svd(factor[list(axes)], full_matrices=False)
    points = np.repeat(centre[:, None], len(_ANGLES), axis=1)
    points[list(axes)] += (left_vectors * singular_values) @ UNIT_CIRCLE[: len(singular_values)]
    return Mark("region", "guide", points)
