import json
from dataclasses import astuple, replace

import numpy as np
import pytest

from explorer.core.execution import run_inline
from explorer.i18n.translator import Translator
from explorer.sampling.diagnostics import diagnose_chains
from explorer.sampling.plan import RunPlan, run_plan
from explorer.sampling.samplers.registry import SAMPLERS
from explorer.sampling.targets.shapes import CorrelatedNormal
from explorer.topics.shared.runs.assessment import DrawFilter, assess_checkpoints, list_checkpoint_steps
from explorer.topics.shared.runs.walker_lanes import compute_zoom_levels, track_replicas
from explorer.topics.shared.runs.walker_layout import Plane
from explorer.topics.shared.runs.walker_player import build_walker_player
from explorer.views.figure import Panel
from explorer.views.packing import read_header
from explorer.views.player import Playback, conceal_player


@pytest.fixture(scope="module")
def run():
    return run_plan(RunPlan(CorrelatedNormal(0.5), SAMPLERS["metropolis"], 4, 400))


@pytest.fixture(scope="module")
def player(run):
    plane, playback = Plane((1, 0), ("second", "first")), Playback(100, "60", ("slow", "60"))
    return build_walker_player(run, DrawFilter(40), plane, playback, Translator("en"), run_id="test")


def test_a_filter_selects_thinned_draws_after_burn_in(run):
    assert np.array_equal(DrawFilter(10, 3).select_draws(run, 18)[:, 2], run.path[:, [11, 14, 17], 2])
    assert np.diff(DrawFilter(10, drops_rejections=True).select_draws(run, run.step_count)).all()


def test_checkpoints_follow_the_burn_in_and_end_with_the_run(run):
    assert list_checkpoint_steps(run, DrawFilter(40)) == (50, 70, 100, 150, 200, 300, 400)
    assert list_checkpoint_steps(run, DrawFilter(399)) == (400,)


@pytest.mark.parametrize("draw_filter", [DrawFilter(40), DrawFilter(11, 3), DrawFilter(10, 2, drops_rejections=True)])
def test_each_checkpoint_diagnoses_exactly_the_draws_so_far(run, draw_filter):
    for assessment in assess_checkpoints(run, draw_filter, (1, 0), run_inline):
        draws = draw_filter.select_draws(run, assessment.step_count, (1, 0))
        expected = [astuple(diagnose_chains(chains)) for chains in draws]
        np.testing.assert_allclose([astuple(diagnosis) for diagnosis in assessment.diagnoses], expected)


def test_the_map_zooms_only_until_a_chain_first_enters_it():
    path = np.array([[8, 4, 1.2, 0.5, 6, 0], [0] * 6])[:, :, None]
    levels = compute_zoom_levels(Panel((-1, 1), (-1, 1)), path)
    assert [step for step, _ in levels] == [1, 2, 3]
    assert all(distance < zoom < 1.35 * distance for (_, zoom), distance in zip(levels, (8, 4, 1.2), strict=True))


def test_replicas_are_tracked_through_swaps():
    is_swapped = np.array([[True, False], [False, True], [False, False]])
    assert track_replicas(is_swapped).tolist() == [[0, 1, 2], [1, 0, 2], [1, 2, 0], [1, 2, 0]]


def test_an_estimated_landscape_holds_the_draws(run, player):
    panel = read_header(player.run)["panels"][0]
    assert panel["x_title"] == "second"
    assert np.mean((panel["x"][0] < run.path[1]) & (run.path[1] < panel["x"][1])) > 0.99


def test_annotations_can_be_built_for_any_step(player):
    first, last = player.annotate(0), player.annotate(400)
    assert (first["first_step"], last["first_step"] + len(last["annotations"]) - 1) == (1, 400)
    assert player.annotate(100)["annotations"] == player.cue["annotations"]
    assert json.dumps(last, allow_nan=False)


@pytest.mark.parametrize("keeps_marks", [False, True])
def test_a_concealed_player_states_no_diagnostics(player, keeps_marks):
    assert "R-hat" in json.dumps(player.cue)
    concealed = conceal_player(player, "Predict", keeps_marks)
    assert "R-hat" not in json.dumps(concealed.cue)
    assert (concealed.cue["prompt"], concealed.cue["hides_revealing"]) == ("Predict", not keeps_marks)
    assert replace(concealed, cue=player.cue) == player
