"""The changepoint model as a NumPy script that makes the same draws, and as a text for the Model page."""

from explorer.core.number_text import serialize_number
from explorer.topics.gibbs.changepoint.config import ChangepointConfig
from explorer.topics.gibbs.changepoint.sampler import JUMP_INTERVAL, ChangepointModel
from explorer.topics.shared.codegen import generate_literal
from explorer.topics.shared.model_links import format_data
from explorer.topics.shared.tables.codegen import generate_column_lines

_SCRIPT = """import json

import numpy as np
from scipy import special

{data}shape, rate = {shape!r}, {rate!r}
chains, sweeps, burn = {sizes.chain_count}, {sizes.step_count}, {sizes.burn}
rng = np.random.default_rng({sizes.seed})

n = len(counts)
ks = np.arange(1, n)  # the number of observations before the change
early = np.cumsum(counts)[:-1]
late = counts.sum() - early
{marginal}
k, draws = rng.integers(1, n, chains), []
for sweep in range(1, sweeps + 1):
    # Given k, each rate has a Gamma distribution.
    before = np.maximum(rng.standard_gamma(shape + early[k - 1]) / (rate + k), 1e-300)
    after = np.maximum(rng.standard_gamma(shape + late[k - 1]) / (rate + (n - k)), 1e-300)
    # Given the rates, k is drawn by inverting its cumulative distribution.
    scores = np.outer(np.log(before) - np.log(after), early) - np.outer(before - after, ks)
    cdf = special.softmax(scores, axis=1).cumsum(axis=1)
    k = ks[(cdf >= (1 - rng.random((chains, 1))) * cdf[:, -1:]).argmax(axis=1)]
    if sweep > burn:
        draws.append((before, after, k))
{jump}
before, after, k = np.concatenate(draws, axis=1)
print(json.dumps({{
    "before": {{"mean": before.mean(), "sd": before.std(ddof=1)}},
    "after": {{"mean": after.mean(), "sd": after.std(ddof=1)}},
    "switch": dict(zip(map(str, ks), np.bincount(k.astype(int), minlength=n)[1:] / len(k))),
}}))
"""
_MARGINAL = """# log p(k | counts), with both rates integrated out. Jumps are proposed from its square root.
marginal = special.gammaln(shape + early) - (shape + early) * np.log(rate + ks)
marginal += special.gammaln(shape + late) - (shape + late) * np.log(rate + (n - ks))
jump_cdf = special.softmax(marginal / 2).cumsum()
"""
_JUMP = f"""    if sweep % {JUMP_INTERVAL} == 0:  # a Metropolis step that can cross between distant changes
        proposal = np.searchsorted(jump_cdf, rng.random(chains) * jump_cdf[-1]) + 1
        k = np.where(np.log(rng.random(chains)) < (marginal[proposal - 1] - marginal[k - 1]) / 2, proposal, k)
"""


def _generate_count_lines(config: ChangepointConfig) -> str | None:
    table, (count_name, weight_name) = config.table, config.column_names
    if table is None:
        return f"counts = {generate_literal(config.model.counts)}\n"
    columns = {"counts": table.get_column("column", count_name)}
    if weight_name:
        columns["weights"] = table.get_column("weights", weight_name)
    if (lines := generate_column_lines(table, numbers=columns)) is None:
        return None
    if weight_name:
        lines += "counts = counts.repeat(np.nan_to_num(weights).astype(int))\n"
    return lines + "counts = counts[~np.isnan(counts)]\n"


def generate_changepoint_script(config: ChangepointConfig) -> str | None:
    """Return a script that prints the page's estimates, or None if the data can be neither inlined nor read."""
    if (data := _generate_count_lines(config)) is None:
        return None
    return _SCRIPT.format(
        data=data,
        shape=float(config.model.shape),
        rate=float(config.model.rate),
        sizes=config.sizes,
        marginal=_MARGINAL if config.has_jumps else "",
        jump=_JUMP if config.has_jumps else "",
    )


def generate_model_text(model: ChangepointModel) -> str:
    """Return `model` in the language of the Model page."""
    prior = f"Gamma({serialize_number(model.shape)}, {serialize_number(model.rate)})"
    statements = [
        format_data("y", model.counts),
        f"before ~ {prior}",
        f"after ~ {prior}",
        f"k ~ DiscreteUniform(1, {len(model.switches)})",
        "y ~ Poisson(where(row <= k, before, after))",
    ]
    return "\n".join(statements)
