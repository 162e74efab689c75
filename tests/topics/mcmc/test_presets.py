"""Each preset, verdict and cure shows what its text claims."""

from functools import cache

import numpy as np
import pytest

from explorer.core.query import apply_changes, build_link
from explorer.sampling.diagnostics import MAX_RHAT
from explorer.sampling.samplers.registry import SAMPLERS
from explorer.topics.mcmc.config import OPENING_KEYS
from explorer.topics.mcmc.topic import TOPIC
from explorer.topics.shared.runs.verdicts import choose_advice, count_transient_steps
from explorer.views.packing import read_header
from tests.links import compute_numbers
from tests.topics.page_checks import build_link_view, compute_link_result

PRESETS = {preset.name: dict(preset.keys) for preset in TOPIC.presets}


@cache
def compute_result(link):
    return compute_link_result(link)[1]


def assess_preset(name, **changes):
    return compute_result(build_link("mcmc", apply_changes(PRESETS[name], changes))).assessments[0]


def get_playhead_note(keys):
    """Return the verdict that the player shows when the link opens."""
    cue = build_link_view(build_link("mcmc", keys)).picture.cue
    return next(entry for entry in reversed(cue["checkpoints"]) if entry["step"] <= cue["at"])["notes"][0]


def test_the_opening_run_passes_only_because_of_its_burn_in():
    assert get_playhead_note({})["role"] == "posterior"
    note = get_playhead_note({**OPENING_KEYS, "burn": "0"})
    assert "Not converged" in note["lead"]
    assert "Lengthen the burn-in" in note["text"]


def test_the_walk_in_from_a_far_start_is_visible_and_its_cure_repairs_the_run():
    failed = assess_preset("far_start")
    assert failed.verdict.code == "unconverged"
    assert 40 < count_transient_steps(failed) < int(OPENING_KEYS["burn"])
    assert np.mean(np.abs(failed.chains) > 4) > 0.02
    changes = build_link_view(build_link("mcmc", PRESETS["far_start"])).find("apply_cure").changes
    repaired = assess_preset("far_start", **changes)
    assert repaired.is_trusted
    assert np.mean(np.abs(repaired.chains) > 4) < 0.001


@pytest.mark.parametrize(
    ("name", "low", "high", "advice"), [("small_step", 0.9, 1, "larger"), ("large_step", 0, 0.05, "smaller")]
)
def test_a_bad_step_size_fails_and_the_tuned_one_is_offered(name, low, high, advice):
    assessment = assess_preset(name)
    assert low < assessment.acceptance_rate < high
    assert (assessment.verdict.code, choose_advice(assessment)) == ("unconverged", advice)
    cure = build_link_view(build_link("mcmc", PRESETS[name])).find("apply_cure")
    assert assess_preset(name, **cure.changes).is_trusted


def test_a_missed_mode_escapes_rhat_until_the_starts_are_spread():
    assessment = assess_preset("missed_mode")
    assert max(diagnosis.rhat for diagnosis in assessment.diagnoses) < MAX_RHAT
    assert assessment.chains[0].min() > 0
    assert "Parallel tempering" in get_playhead_note(PRESETS["missed_mode"])["text"]
    assert choose_advice(assess_preset("missed_mode", start="spread")) == "apart"


def test_tempering_finds_both_modes_in_proportion():
    assert np.mean(assess_preset("tempering").chains[0] < 0) == pytest.approx(0.3, abs=0.03)
    assert get_playhead_note(PRESETS["tempering"])["role"] == "posterior"
    view = build_link_view(build_link("mcmc", PRESETS["tempering"]))
    assert (
        read_header(view.picture.run)["lanes"][0]["ladder"]["replicas"]["columns"] == len(view.find("ladder").rows) + 1
    )


def test_divergences_gather_in_the_neck_and_gibbs_sampling_reaches_it():
    assessment = assess_preset("funnel")
    assert assessment.verdict.code == "divergent"
    assert np.mean(assessment.run.divergence_positions[1] < -1) > 0.8
    assert np.mean(assessment.chains[1] < -4.5) < 0.01
    cure = build_link_view(build_link("mcmc", PRESETS["funnel"])).find("apply_cure")
    assert compute_result(build_link("mcmc", {"target": "funnel", **cure.changes})).assessments[0].is_trusted


def test_dropped_rejections_are_blamed_only_where_they_change_the_answer():
    assessment = assess_preset("dropped")
    assert min(diagnosis.sd for diagnosis in assessment.diagnoses) > 1.05
    assert choose_advice(assessment) == "dropped"
    assert choose_advice(compute_result("mcmc?sampler=gibbs&rejections=drop").assessments[0]) == "trust"


def test_the_laplace_approximation_is_poor_on_the_banana_and_exact_on_a_normal():
    banana, normal = (
        compute_numbers(f"mcmc?target={name}&steps=10") for name in (PRESETS["laplace"]["target"], "normal")
    )
    assert banana["laplace"]["mean"][1] < banana["exact"]["mean"][1] - 0.9
    assert banana["laplace"]["sd"][1] < banana["exact"]["sd"][1] / 2
    assert normal["laplace"]["sd"] == pytest.approx(normal["exact"]["sd"], rel=1e-3)
    marks = read_header(build_link_view("mcmc?target=banana&laplace=on&steps=10").picture.run)["marks"]
    assert sum(mark["role"] == "map" and mark["shape"] == "line" for mark in marks) == 4


def test_a_race_stars_only_a_run_that_passes():
    link = build_link("mcmc", PRESETS["race"])
    metropolis, hmc = compute_result(link).assessments
    assert not metropolis.is_trusted
    assert hmc.evaluation_count > 5 * metropolis.evaluation_count
    assert [row for row, _ in build_link_view(link).find("scoreboard").best] == [1]
    assert not build_link_view(link + "&steps=20").find("scoreboard").best


def test_one_chain_is_never_said_to_agree():
    for keys in ("walkers=1&sampler=gibbs", "walkers=1&steps=300"):
        assert "chains agree" not in (text := build_link_view(f"mcmc?{keys}").find("verdict").text)
        assert "disagree: R-hat" not in text or "halves" in text


@pytest.mark.parametrize("name", SAMPLERS)
def test_every_sampler_has_annotations_and_advice_that_fit_it(name):
    view = build_link_view(f"mcmc?target=mixture&gap=14&sampler={name}&steps=40&at=0", "zh")
    line_count = len(read_header(view.picture.run)["lanes"][0]["pseudocode"])
    assert len(view.picture.cue["annotations"]) >= 10
    assert all(1 <= phase["line"] <= line_count for (phases,) in view.picture.cue["annotations"] for phase in phases)
    if SAMPLERS[name].default_step_size is None:
        assert "步长" not in view.find("verdict").text
        assert view.find("step_factor") is None
