"""A Metropolis run as a NumPy script that makes the same draws."""

import numpy as np

from explorer.sampling.runner import BLOCK_SIZE
from explorer.topics.mcmc.analysis import McmcResult
from explorer.topics.shared.codegen import IMPORTS, generate_literal
from explorer.topics.shared.targets.codegen import generate_density_lines

_SCRIPT = """steps, burn, thin, level = {steps}, {burn}, {thin}, {level!r}
step_size = {step_size}[:, None]  # the proposal's standard deviation in x and in y
position = np.array([{start_x}, {start_y}])  # the start of each chain
rng = np.random.default_rng()
rng.bit_generator.state = {rng_state!r}  # as the page's generator was after choosing the starts


def log_target(point):
    with np.errstate(all="ignore"):
        is_inside = ((point.T >= low) & (point.T <= high)).all(axis=1)
        return np.where(is_inside, np.nan_to_num(log_density(*point), nan=-np.inf), -np.inf)


current, draws = log_target(position), []
while len(draws) < steps:
    noises = rng.standard_normal(({block_size}, *position.shape))
    for noise, uniform in zip(noises, rng.random(({block_size}, position.shape[1]))):
        proposal = position + step_size * noise
        proposed = log_target(proposal)
        is_accepted = np.log(uniform) < proposed - current
        position, current = np.where(is_accepted, proposal, position), np.where(is_accepted, proposed, current)
        draws.append(position)  # a rejection repeats the state

kept = np.concatenate(draws[burn:steps:thin], axis=1)
print(json.dumps({{
    "mean": kept.mean(axis=1).tolist(),
    "sd": kept.std(axis=1, ddof=1).tolist(),
    "median": np.median(kept, axis=1).tolist(),
    "eti": np.quantile(kept, [(1 - level) / 2, (1 + level) / 2], axis=1).T.tolist(),
}}, indent=2))
"""


def generate_script(result: McmcResult) -> str | None:
    """Return a script that prints the page's estimates, or None unless the run is plain Metropolis."""
    config, run = result.config, result.assessments[0].run
    if run.sampler.name != "metropolis" or config.draw_filter.drops_rejections:
        return None
    steps = _SCRIPT.format(
        steps=run.step_count,
        burn=config.draw_filter.burn,
        thin=config.draw_filter.thin,
        level=config.level,
        step_size=generate_literal(np.ravel(run.parameters.scale_step(np.ones((2, 1))))),
        start_x=generate_literal(run.path[0, 0]),
        start_y=generate_literal(run.path[1, 0]),
        rng_state=dict(run.checkpoints[0].rng_state),
        block_size=BLOCK_SIZE,
    )
    return IMPORTS + generate_density_lines(config.spec.target) + steps
