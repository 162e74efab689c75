"""Array types shared by the mathematics and the figures."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
# One number, or a column of them: one row for each stop of a slider.
type Real = Any
type Values = Mapping[str, Real]
type Span = tuple[float, float]


def suppress_float_warnings() -> np.errstate:
    """Return a context that silences NumPy's warnings. Infinity and NaN encode quantities that do not exist."""
    return np.errstate(all="ignore")
