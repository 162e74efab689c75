"""The decision of least conditional risk. A posterior has its classes along the second-last axis."""

from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Array, Real

ABSTAIN = -1
# Risks this close differ only by rounding.
_TIE_TOLERANCE = 1e-12


@dataclass(frozen=True, eq=False)
class LossMatrix:
    """The loss of each decision under each true class, with the option of abstaining."""

    losses: Array  # a row is the truth and a column the decision
    reject: Real = np.nan  # the cost of abstaining, or NaN where that is not allowed

    def compute_risks(self, posterior: Array) -> Array:
        """Return the conditional risk of each decision."""
        return np.swapaxes(self.losses, -1, -2) @ posterior

    def decide(self, posterior: Array) -> Array:
        """Return the index of the least risk, or ABSTAIN. A tie goes to the earlier class, and against abstaining."""
        risks = self.compute_risks(posterior)
        min_risk = risks.min(axis=-2)
        tolerance = _TIE_TOLERANCE * np.abs(min_risk)
        # Class by class, since argmax across a short axis is several times slower.
        is_minimal = risks <= (min_risk + tolerance)[..., None, :]
        is_undecided, choices = np.ones(min_risk.shape, bool), np.zeros(min_risk.shape, np.int16)
        for index in range(risks.shape[-2] - 1):
            is_undecided &= ~is_minimal[..., index, :]
            choices += is_undecided
        return np.where(self.reject < min_risk - tolerance, ABSTAIN, choices)

    def compute_mean_loss(self, confusion: Array) -> Real:
        """Return the mean loss of `confusion`: counts by truth and decision, with abstentions in the last column."""
        abstained = confusion[..., -1].sum(axis=-1) * np.nan_to_num(np.ravel(self.reject))
        return ((confusion[..., :-1] * self.losses).sum(axis=(-1, -2)) + abstained) / confusion.sum(axis=(-1, -2))
