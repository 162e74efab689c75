"""A limit on work, counted in nominal seconds so that a result does not depend on the machine or its load."""

from dataclasses import dataclass

from explorer.core.errors import InputError
from explorer.core.execution import Progress
from explorer.sampling.samplers.base import Sampler, SamplerParameters

# A job plans its work to end within its budget. One that reaches this all the same is refused.
MAX_WORK_SECONDS = 50.0

_SECONDS_PER_STEP = 150e-6
_SECONDS_PER_LEAPFROG = 25e-6
_SECONDS_PER_COORDINATE = 20e-9
_SECONDS_PER_MULTIPLICATION = 0.1e-9
# The cost of a gradient, as a multiple of that of the log density.
_GRADIENT_COST_RATIO = 2.2
# The assumed ratio of all work to the warm-up so far, and the assumed work after the chains stop.
_WORK_PER_WARM_UP, _MIN_REMAINING_SECONDS = 4, 0.2


@dataclass
class WorkBudget:
    """The nominal seconds that a job may spend, has spent, and expects to have spent when its chains stop."""

    limit: float
    progress: Progress | None = None
    spent: float = 0.0
    expected: float | None = None  # None until the warm-up has ended

    @property
    def remaining(self) -> float:
        """The nominal seconds that are left."""
        return self.limit - self.spent

    def report(self, pending_seconds: float = 0.0) -> None:
        """Report the completed fraction, including `pending_seconds`. This raises if the job was canceled.

        It is a fraction of the expected work, not of the limit, because a scheduler infers the job's length from it.
        """
        if self.progress:
            used = self.spent + pending_seconds
            total = _WORK_PER_WARM_UP * used if self.expected is None else max(self.expected, used)
            self.progress(used / (total + _MIN_REMAINING_SECONDS))

    def require(self, seconds: float) -> None:
        """Raise InputError if `seconds` more would pass MAX_WORK_SECONDS."""
        if self.spent + seconds > MAX_WORK_SECONDS:
            raise InputError("model_too_slow")

    def spend(self, seconds: float) -> None:
        """Record `seconds` of work."""
        self.require(seconds)
        self.spent += seconds
        self.report()


def estimate_gradient_seconds(call_seconds: float, point_seconds: float, column_count: int) -> float:
    """Return the nominal time of the gradients at `column_count` positions."""
    return _GRADIENT_COST_RATIO * (call_seconds + column_count * point_seconds)


def estimate_transition_seconds(
    sampler: Sampler, parameters: SamplerParameters, chain_count: int, evaluation_count: float
) -> float:
    """Return the nominal time of one step of all chains that reported `evaluation_count`."""
    target, cost = parameters.target, sampler.cost
    coordinate_seconds = target.dimension * _SECONDS_PER_COORDINATE
    metric_seconds = chain_count * (
        coordinate_seconds + 2 * parameters.metric.factor.size * _SECONDS_PER_MULTIPLICATION
    )
    if sampler.uses_gradient:
        gradient_seconds = estimate_gradient_seconds(target.call_seconds, target.point_seconds, chain_count)
        gradient_count = max(evaluation_count / (target.dimension * chain_count), 1)
        # The chains of NUTS all wait for the longest trajectory.
        factor = 1.0 if sampler.can_reject else 3.0
        return _SECONDS_PER_STEP + factor * gradient_count * (_SECONDS_PER_LEAPFROG + gradient_seconds + metric_seconds)
    call_count: float
    point_count: float
    # The nominal costs are for two coordinates; slice sampling and Gibbs sampling visit each in turn.
    if sampler.name in ("slice", "gibbs"):
        updates = target.conditional_updates if sampler.name == "gibbs" else ()
        exact = [update for update in updates if update.method == "exact"]
        slice_count = target.dimension - sum(len(update.indices) for update in exact)
        call_count, point_count = 3 * len(exact) + 3 * slice_count, 2 * len(exact) + 35 * slice_count
        fixed_seconds = _SECONDS_PER_STEP * (len(exact) / 2 + slice_count)
    else:
        call_count, point_count, fixed_seconds = cost.call_count, cost.points_per_chain, cost.fixed_seconds
    point_seconds = chain_count * point_count * (target.point_seconds + coordinate_seconds / 10)
    return fixed_seconds + call_count * target.call_seconds + point_seconds + metric_seconds
