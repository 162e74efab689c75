import pickle

import numpy as np
import pytest

from explorer.core.errors import InputError
from explorer.core.query import Query
from explorer.i18n.translator import Translator
from explorer.sampling.cost import MAX_RUN_SECONDS, estimate_step_seconds
from explorer.sampling.plan import RunPlan, compute_tuning_curve, get_default_step_count, run_plan
from explorer.sampling.runner import extend_run
from explorer.sampling.samplers.registry import SAMPLERS
from explorer.sampling.targets.logistic import build_bioassay
from explorer.sampling.targets.shapes import Banana, CorrelatedNormal
from explorer.topics.shared.targets.config import TARGET, read_target_spec
from tests.sampling.exact_targets import MultivariateNormal

for_every_sampler = pytest.mark.parametrize("sampler", SAMPLERS.values(), ids=SAMPLERS)


@for_every_sampler
def test_an_extended_run_equals_the_run_made_at_once(sampler):
    whole, run = (run_plan(RunPlan(Banana(), sampler, 4, count, adaptation_step_count=110)) for count in (130, 0))
    for step_count in (37, 100, 101, 130):
        run = extend_run(run, step_count)
    for name in ("path", "acceptance_rates", "evaluation_counts", "is_divergent", "divergence_positions"):
        assert np.array_equal(getattr(run, name), getattr(whole, name))
    assert all(map(np.array_equal, run.records, whole.records, strict=True))


@for_every_sampler
@pytest.mark.parametrize(("target", "axes"), [(Banana(), (0, 1)), (MultivariateNormal(), (4, 0))], ids=["2", "5"])
def test_annotations_end_where_the_run_went(sampler, target, axes):
    run = run_plan(RunPlan(target, sampler, 12, 106, adaptation_step_count=100))
    for index, phases in enumerate(run.annotate_steps(94, 106, 3, axes), 94):
        ends = [mark.points[:, -1] for mark in phases[-1].marks if mark.role == "accepted"]
        assert run.path[axes, index + 1, 3] == pytest.approx(ends[-1] if ends else run.path[axes, index, 3])
        for translate in map(Translator, ("en", "zh")):
            assert all(translate(f"player.phase.{phase.code}", **phase.values) for phase in phases)
            assert max(phase.line for phase in phases) <= len(translate(f"samplers.{sampler.name}.code").splitlines())


@pytest.mark.parametrize("name", TARGET.options)
def test_plans_and_runs_survive_pickling(name):
    target = read_target_spec(Query({"target": name}), None).target
    for sampler in (SAMPLERS["gibbs"], SAMPLERS["nuts"], SAMPLERS["adaptive"]):
        plan = RunPlan(target, sampler, 4, 3, adaptation_step_count=2)
        run = run_plan(plan)
        copied_plan, copied_run = pickle.loads(pickle.dumps((plan, run)))
        assert copied_plan == plan
        assert (run_plan(copied_plan).path == run.path).all()
        assert (extend_run(copied_run, 5).path == extend_run(run, 5).path).all()


@pytest.mark.parametrize("name", TARGET.options)
def test_every_default_run_is_within_the_cost_limit(name):
    target = read_target_spec(Query({"target": name}), None).target
    for sampler in SAMPLERS.values():
        step_seconds = estimate_step_seconds(target, sampler, sampler.default_chain_count)
        assert step_seconds * get_default_step_count(target, sampler) < MAX_RUN_SECONDS / 3


def test_the_cost_of_nuts_follows_its_number_of_leapfrog_steps():
    target, sampler = CorrelatedNormal(0), SAMPLERS["nuts"]
    counts = [run_plan(RunPlan(target, sampler, 4, 20, step_size=size)).evaluation_counts.sum() for size in (0.4, 0.04)]
    costs = [estimate_step_seconds(target, sampler, 4, size) for size in (0.4, 0.04)]
    assert costs[1] / costs[0] == pytest.approx(counts[1] / counts[0], rel=0.3)
    assert estimate_step_seconds(target, sampler, 1) * 600_000 > 5 * MAX_RUN_SECONDS


def test_starts_have_positive_density():
    target, sampler = build_bioassay(), SAMPLERS["ensemble"]
    for start in ("spread", "far", "map", (0, 0)):
        assert np.isfinite(run_plan(RunPlan(target, sampler, 16, 0, start=start)).state.log_density).all()
    with pytest.raises(InputError, match="start_at_zero"):
        run_plan(RunPlan(target, sampler, 16, 0, start=(0, -5)))


def test_the_tuning_curve_peaks_near_the_tuned_step():
    curve = compute_tuning_curve(RunPlan(CorrelatedNormal(0), SAMPLERS["metropolis"], 8, 100))
    assert (np.diff(curve.acceptance_rates) < 0).all()
    assert 0.5 < curve.factors[curve.ess_fractions.argmax()] < 2
