"""One invariance and mixing harness for every sampler, and the properties of single samplers."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from explorer.core.formula import parse_formula
from explorer.sampling.diagnostics import diagnose_chains
from explorer.sampling.metric import Metric
from explorer.sampling.plan import RunPlan, run_plan
from explorer.sampling.runner import extend_run, start_run
from explorer.sampling.samplers.registry import SAMPLERS
from explorer.sampling.samplers.tempering import get_ladder
from explorer.sampling.targets.shapes import Banana, CorrelatedNormal, Funnel, Mixture
from explorer.sampling.targets.typed import TypedTarget
from tests.sampling.exact_targets import ExactBanana, MultivariateNormal

CHAIN_COUNT, MIN_P_VALUE = 4000, 1e-4
NORMAL = MultivariateNormal()

for_every_sampler = pytest.mark.parametrize("sampler", SAMPLERS.values(), ids=SAMPLERS)


def make_typed_target(logp, bounds):
    return TypedTarget(parse_formula("logp", logp, ("x", "y")), bounds)


def advance_chains(sampler, parameters, position, step_count=10):
    run = start_run(sampler, parameters, parameters.target.unconstrain(position), np.random.default_rng(7))
    return extend_run(run, step_count).path[:, -1]


def compute_invariance_p_value(target, sampler, step_size=None, metric=None):
    """Start chains from exact draws, and test that they still follow the target ten steps later."""
    parameters = RunPlan(target, sampler, CHAIN_COUNT, 10, step_size=step_size).build_parameters()
    parameters = replace(parameters, metric=metric or parameters.metric)
    if sampler.record:
        # The hotter replicas start at the cold one's position, and so are not yet in equilibrium.
        return compute_tempering_p_value(target, sampler, parameters)
    shape = target.dimension, 2 * CHAIN_COUNT // target.dimension
    start = target.transform_normals(np.random.default_rng(3).standard_normal(shape))
    return compute_normality_p_value(target.standardize(advance_chains(sampler, parameters, start)))


def compute_normality_p_value(z):
    p_values = [stats.kstest(coordinate, stats.norm.cdf).pvalue for coordinate in z]
    return min(*p_values, stats.kstest(np.square(z).sum(axis=0), stats.chi2(len(z)).cdf).pvalue)


def compute_tempering_p_value(target, sampler, parameters):
    """Start each replica from its tempered distribution. Both targets are normal under a map of constant Jacobian."""
    rng = np.random.default_rng(3)
    temperatures = get_ladder(run_plan(RunPlan(target, sampler, 1, 1))).temperatures
    shape = target.dimension, CHAIN_COUNT
    position = np.array([target.transform_normals(t**0.5 * rng.standard_normal(shape)) for t in temperatures])
    log_density = np.array([target.compute_log_density(replica) for replica in position])
    state = start_run(sampler, parameters, position[0], rng).state._replace(auxiliary=(position, log_density))
    for noise in sampler.draw_noise(rng, 10, shape):
        state = sampler.step(noise, state, parameters).state
    replicas = zip(state.auxiliary.position[:3], temperatures, strict=False)
    return min(compute_normality_p_value(target.standardize(replica) / t**0.5) for replica, t in replicas)


@for_every_sampler
@pytest.mark.parametrize(
    ("target", "step_size", "metric"),
    [
        (ExactBanana(), None, None),
        (ExactBanana(), 0.45, None),
        (NORMAL, None, None),
        (NORMAL, 0.8, Metric(NORMAL.factor)),
    ],
    ids=["banana, tuned", "banana, fixed step", "five dimensions, diagonal", "five dimensions, dense"],
)
def test_invariance(sampler, target, step_size, metric):
    assert compute_invariance_p_value(target, sampler, step_size, metric) > MIN_P_VALUE


@for_every_sampler
def test_invariance_beside_a_jump_inside_the_bounds(sampler):
    """The target is uniform on the triangle x > y, where x² and y/x are uniform."""
    rng, target = np.random.default_rng(3), make_typed_target("log(x > y)", ((0, 1), (0, 1)))
    x, parameters = np.sqrt(rng.random(1500)), RunPlan(target, sampler, 1500, 6).build_parameters()
    x, y = advance_chains(sampler, parameters, np.array([x, x * rng.random(1500)]), 6)
    assert min(stats.kstest(values, "uniform").pvalue for values in (x * x, y / x)) > MIN_P_VALUE


def test_invariance_of_a_slice_that_needs_many_rounds_of_shrinkage():
    assert compute_invariance_p_value(ExactBanana(), SAMPLERS["slice"], 1000) > MIN_P_VALUE


@pytest.mark.parametrize("target", [ExactBanana(), NORMAL], ids=["banana", "five dimensions"])
def test_the_harness_detects_a_biased_acceptance_rule(target):
    def take_biased_step(noise, state, parameters):
        return SAMPLERS["metropolis"].step((noise[0], noise[1] - 0.7), state, parameters)

    assert compute_invariance_p_value(target, replace(SAMPLERS["metropolis"], step=take_biased_step)) < MIN_P_VALUE


@for_every_sampler
@pytest.mark.parametrize(
    ("target", "start", "moments"),
    [
        (CorrelatedNormal(0.7), (3, -3), ([0, 0], [1, 1])),
        (NORMAL, (4, 0, -6, 20, 2), (NORMAL.location, NORMAL.scale)),
        (make_typed_target("-x+2*log(y)", ((0, 30), (0, 1))), "spread", ([1, 0.75], [1, 0.0375**0.5])),
        (make_typed_target("-(x/1e-4)^2/2-(y/1e4)^2/2", ((-1, 1), (-9e5, 9e5))), "spread", ([0, 0], [1e-4, 1e4])),
    ],
    ids=["two dimensions", "five dimensions", "bounds", "unequal scales"],
)
def test_mixing(sampler, target, start, moments):
    step_count = sampler.default_step_count * target.dimension // 12
    run = run_plan(RunPlan(target, sampler, 64, step_count, start=start, adaptation_step_count=step_count // 3))
    for chains, mean, sd in zip(run.path[:, step_count // 3 :].transpose(0, 2, 1), *moments, strict=True):
        diagnosis = diagnose_chains(chains, run.groups)
        assert diagnosis.ess_bulk > 300
        assert abs(diagnosis.mean - mean) < 4.5 * diagnosis.mcse
        assert diagnosis.sd == pytest.approx(sd, rel=0.1)


@pytest.mark.parametrize("name", ["metropolis", "slice", "mala", "hmc", "nuts", "tempering"])
def test_a_zero_row_of_the_metric_freezes_its_coordinate(name):
    parameters = RunPlan(NORMAL, SAMPLERS[name], 8, 10, step_size=0.3).build_parameters()
    parameters = replace(parameters, metric=Metric(np.diag([1.0, 0, 1, 1, 1])))
    start = np.tile(NORMAL.location[:, None], 8)
    has_moved = (advance_chains(SAMPLERS[name], parameters, start) != start).any(axis=1)
    assert has_moved.tolist() == [True, False, True, True, True]


def test_the_annotated_bracket_shrinks_around_the_chain():
    run = run_plan(RunPlan(Banana(), SAMPLERS["slice"], 8, 20, step_size=100))
    for index, phases in enumerate(run.annotate_steps(0, 20)):
        x_phases = phases[: [phase.code for phase in phases].index("inside") + 1]
        lows, highs = np.transpose([phase.marks[0].points[0] for phase in x_phases])
        assert (np.diff(lows) >= 0).all() and (np.diff(highs) <= 0).all()
        assert (np.diff(highs - lows)[:-1] < 0).all()
        assert all(lows[-1] < x < highs[-1] for x in run.path[0, index : index + 2, 0])


def test_nuts_stops_where_the_recursive_algorithm_does():
    def is_turning(states):
        span = states[-1][0] - states[0][0]
        return min(span @ states[0][1], span @ states[-1][1]) < 0

    def has_turning_subtree(states):
        half = len(states) // 2
        return half > 0 and (is_turning(states) or any(map(has_turning_subtree, (states[:half], states[half:]))))

    plan = RunPlan(Banana(), SAMPLERS["nuts"], 200, 0, step_size=0.1)
    tree, _, switches_end = plan.sampler.step(
        np.random.default_rng(0), run_plan(plan).state, plan.build_parameters()
    ).info
    for chain in range(plan.chain_count):
        states = list(zip(tree.trajectory.position[..., chain], tree.trajectory.momentum[..., chain], strict=True))
        trajectory, kept_count = states[:1], 0
        for depth, is_backward in enumerate(switches_end[:, chain].cumsum() % 2):
            subtree = states[2**depth : 2 ** (depth + 1)]
            if has_turning_subtree(subtree):
                break
            reversed_subtree = [(position, -momentum) for position, momentum in subtree[::-1]]
            trajectory = reversed_subtree + trajectory if is_backward else trajectory + subtree
            kept_count += 1
            if is_turning(trajectory):
                break
        assert (tree.was_growing[:, chain].sum(), tree.is_kept[:, chain].sum()) == (depth + 1, kept_count)


@pytest.mark.parametrize("name", ["hmc", "nuts"])
def test_a_tuned_trajectory_leaves_a_steep_start(name):
    assert run_plan(RunPlan(Banana(), SAMPLERS[name], 8, 150, start=(3, -2))).has_moved[100:].any(axis=0).all()


@pytest.mark.parametrize("name", ["hmc", "nuts"])
def test_divergences_are_located_in_the_neck_of_the_funnel(name):
    run = run_plan(RunPlan(Funnel(), SAMPLERS[name], 16, 100, step_size=0.6))
    assert run.divergence_positions.shape == (2, run.is_divergent.sum())
    # The leapfrog integrator is unstable where the step exceeds twice the conditional standard deviation of x.
    assert np.mean(2 * np.exp(run.divergence_positions[1] / 2) < 0.6) > 0.9


def test_adaptive_metropolis_learns_the_correlation_and_then_stops():
    run = run_plan(RunPlan(CorrelatedNormal(0.95), SAMPLERS["adaptive"], 8, 900, adaptation_step_count=500))
    covariance = run.parameters.proposal_factor @ run.parameters.proposal_factor.T
    assert covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1]) == pytest.approx(0.95, abs=0.04)
    assert run.parameters is run.checkpoints[5].parameters is not run.checkpoints[4].parameters


@pytest.mark.parametrize("chain_count", [4, 5, 9, 33, 64])
def test_a_partner_is_in_the_other_half_of_the_same_ensemble(chain_count):
    groups = SAMPLERS["ensemble"].assign_groups(chain_count, 2)
    for halves in SAMPLERS["ensemble"].draw_noise(np.random.default_rng(0), 20, (2, chain_count)):
        for half, partners, *_ in halves:
            assert (groups[partners] == groups[half]).all()
            assert not set(partners) & set(range(chain_count)[half])


@pytest.mark.parametrize("gap", [12, 60])
def test_tempering_finds_the_mode_that_metropolis_misses(gap):
    metropolis, tempering = (
        run_plan(RunPlan(Mixture(gap), SAMPLERS[name], 32, 1500, start="map", step_size=1.5))
        for name in ("metropolis", "tempering")
    )
    assert (metropolis.path[0] > 0).all()
    assert np.mean(tempering.path[0, 700:] < 0) == pytest.approx(0.3, abs=0.05)


def test_the_ladder_records_the_first_chains_replicas_and_swaps():
    run = run_plan(RunPlan(CorrelatedNormal(0), SAMPLERS["tempering"], 2, 3000))
    ladder = get_ladder(run)
    assert (ladder.path[:, :, 0] == run.path[:, :, 0]).all()
    assert ladder.path[:, 200:].std(axis=(0, 1)) == pytest.approx(np.sqrt(ladder.temperatures), rel=0.12)
    # For a bivariate normal, neighbours whose temperatures have the ratio r swap with probability 2 / (1 + r).
    assert ladder.swap_rates == pytest.approx(2 / (1 + ladder.temperatures[1]), abs=0.06)
