"""A problem's data as lines of a script."""

from explorer.stats.observations import SufficientStatistics
from explorer.topics.shared.codegen import generate_assignments, generate_literal
from explorer.topics.shared.problem.config import EXPOSURE_KEY, Problem

# A larger sample appears in a script as its sufficient statistics.
_MAX_LISTED_COUNT = 120
_STATISTIC_CODE = {
    "n": "len(x)",
    "total": "x.sum()",
    "mean": "x.mean()",
    "scatter": "((x - x.mean()) ** 2).sum()",
    "largest": "x.max()",
}


def generate_data_lines(problem: Problem, stats: SufficientStatistics, uses: str) -> str:
    """Return lines that assign the known constants, and those fields of `stats` that the code `uses` mentions."""
    constants = {parameter.name: problem.values[parameter.name] for parameter in problem.model.known_params}
    names = [name for name in _STATISTIC_CODE if name == "n" or name in uses]
    if stats.relative_exposure is not None and stats.n:
        constants[EXPOSURE_KEY] *= stats.relative_exposure / stats.n  # the mean exposure of the rows seen
    observations = problem.observations and problem.observations.in_arrival_order
    if observations and 0 < stats.n <= _MAX_LISTED_COUNT and (observations.weights == 1).all():
        data_lines = f"x = {generate_literal(observations.values[: int(stats.n)])}\n"
        data_lines += "".join(f"{name} = {_STATISTIC_CODE[name]}\n" for name in names)
    else:
        data_lines = "# The sufficient statistics of the data.\n"
        data_lines += generate_assignments({name: getattr(stats, name) for name in names})
    return data_lines + generate_assignments(constants)
