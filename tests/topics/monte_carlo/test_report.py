"""The methods that make independent draws."""

import math
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from explorer.core.errors import InputError
from explorer.core.query import build_link
from explorer.i18n.translator import Translator
from explorer.topics.monte_carlo.config import METHOD
from explorer.topics.monte_carlo.direct import analysis
from explorer.topics.monte_carlo.direct.config import TARGETS
from explorer.topics.monte_carlo.direct.dimensions import compute_distance_density
from explorer.topics.monte_carlo.topic import TOPIC
from tests.links import compute_numbers, get_refusal
from tests.topics.page_checks import build_link_view, check_script, compute_link_result

METHODS = ("average", "rejection", "adaptive-rejection", "importance")
ALL_METHODS = ("pi", *METHODS, "dimensions")
BETA = {"logp": "4*log(x)+6*log(1-x)", "bounds": "0,1"}


def make_link(method, **keys):
    return build_link("monte-carlo", {"method": method, **keys})


def compute_result(method, **keys):
    return compute_link_result(make_link(method, **keys))[1]


def compute_preset(name, **keys):
    preset = next(preset for preset in TOPIC.presets if preset.name == name)
    return compute_numbers(build_link("monte-carlo", {**preset.keys, **keys}))


def test_the_standard_error_of_pi_falls_as_one_over_root_n():
    for draws in (10_000, 1_000_000):
        report = compute_numbers(make_link("pi", draws=draws))
        assert report["se"] == pytest.approx(math.sqrt(math.pi * (4 - math.pi) / draws), rel=0.03)
        assert report["estimate"] == pytest.approx(math.pi, abs=4 * report["se"])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("logp", "bounds", "function", "expected"),
    [
        (BETA["logp"], "0,1", "x", 5 / 12),
        ("-x^2/2", "-1e6,1e6", "x>1", stats.norm.sf(1)),
        ("-(x-1000)^2/2e-6", "0,5000", "(x-1000)^2", 1e-6),
        ("log(x)", "-1,1", "log(x)", -0.5),
        ("-abs(x)", "-25,25", "abs(x)", 1),
        ("log(x^149*exp(-x))", "0,1e4", "x", 150),
        ("0", "2,5", "x", 3.5),
    ],
)
def test_estimates_and_exact_values_match_closed_forms(method, logp, bounds, function, expected):
    report = compute_numbers(make_link(method, logp=logp, bounds=bounds, f=function, draws=20_000))
    assert report["exact"] == pytest.approx(expected, rel=1e-6)
    assert report["estimate"] == pytest.approx(expected, abs=4 * report["se"])
    assert report["verdict"] == "ok"


@pytest.mark.parametrize("method", METHODS[:3])
def test_accepted_draws_follow_the_target(method):
    draws = compute_result(method, **BETA, draws=30_000).get_draws()
    assert stats.kstest(draws["x"][draws["weight"] > 0], stats.beta(5, 7).cdf).pvalue > 1e-4


@pytest.mark.parametrize("method", METHODS)
def test_the_standard_error_is_the_spread_of_repeated_runs(method):
    estimates = [compute_result(method, **BETA, draws=400, seed=seed).estimate for seed in range(60)]
    assert np.std([one.mean for one in estimates]) == pytest.approx(np.mean([one.se for one in estimates]), rel=0.3)


@pytest.mark.parametrize("method", ALL_METHODS)
def test_a_longer_run_begins_with_the_shorter_one(method):
    simulation = compute_result(method, draws=900).simulation
    expected = compute_result(method, draws=simulation.sizes[-5]).estimate
    assert simulation.estimates.select(-5) == pytest.approx(expected)


@pytest.mark.parametrize("method", ALL_METHODS)
def test_the_block_size_does_not_change_the_result(method, monkeypatch):
    expected = compute_result(method, draws=9000).estimate
    config = compute_result(method, draws=9000).config
    monkeypatch.setattr(analysis, "BLOCK_SIZE", 2001)
    assert analysis.simulate_draws(config, config.values, np.array([9000])).estimates.select(0) == pytest.approx(
        expected
    )


def test_a_long_run_reports_progress_and_keeps_only_one_block_in_memory():
    config, fractions = compute_result("importance").config, []
    tracemalloc.start()
    try:
        analysis.simulate_draws(config, config.values, np.array([2_000_000]), fractions.append)
        assert tracemalloc.get_traced_memory()[1] < 25e6
    finally:
        tracemalloc.stop()
    assert fractions == pytest.approx(np.arange(20) / 20)


def test_a_long_run_is_saved_in_blocks():
    link = make_link("pi", draws=analysis.BLOCK_SIZE + 50)
    header, *rows = b"".join(build_link_view(link).find("save-draws").build()).decode("utf-8-sig").splitlines()
    columns = dict(zip(header.split(","), np.loadtxt(rows, delimiter=",").T, strict=True))
    assert (np.diff(columns["draw"]) == 1).all()
    assert columns["f"].mean() == pytest.approx(compute_numbers(link)["estimate"], rel=1e-12)


def test_acceptance_and_ess_match_those_of_two_normals():
    keys = {"target": "normal", "centre": 0, "scale": 2, "draws": 100_000}
    rejection, importance = (compute_numbers(make_link(method, **keys)) for method in ("rejection", "importance"))
    assert (rejection["acceptance"], rejection["expected_acceptance"]) == pytest.approx((0.5, 0.5), abs=0.005)
    assert (importance["ess"], importance["expected_ess"]) == pytest.approx([25_000 * math.sqrt(7)] * 2, rel=0.01)


@pytest.mark.parametrize("dimension", [1, 10, 30])
def test_the_acceptance_rate_falls_geometrically_with_the_dimension(dimension):
    report = compute_numbers(make_link("dimensions", dimensions=dimension, draws=400_000))
    assert report["acceptance"] == pytest.approx(1.2**-dimension, rel=0.1)


def test_a_low_envelope_is_reported_and_corrected():
    keys = {"target": "normal", "f": "x^2", "centre": 0, "scale": 2, "envelope": 0.3, "draws": 50_000}
    report = compute_numbers(make_link("rejection", **keys))
    assert report["verdict"] == "uncovered"
    assert report["estimate"] == pytest.approx(1, abs=4 * report["se"])
    assert report["unweighted"] > 1.3


def test_a_run_without_an_accepted_draw_has_no_estimate():
    report = compute_numbers(make_link("rejection", target="normal", centre=0, scale=0.3))
    assert (report["estimate"], report["verdict"]) == (None, "none-kept")


def test_the_hull_covers_the_target_and_only_tightens():
    hulls, x = compute_result("adaptive-rejection", **BETA).simulation.history.hulls, np.linspace(0.001, 0.999, 500)
    assert all((hull.compute_log_envelope(x) >= stats.beta.logpdf(x, 5, 7) - 1e-6).all() for hull in hulls)
    assert np.all(np.diff([hull.acceptance_rate for hull in hulls]) > 0)
    assert hulls[-1].acceptance_rate > 0.98


@pytest.mark.parametrize(
    ("function", "bounds", "mean", "has_variance"),
    [
        ("x^-0.5", "0,1", 2, False),
        ("(1-x)^-0.4", "0,1", 1 / 0.6, True),
        ("(1-x)^-0.6", "0,1", 2.5, False),
        ("abs(x-2)^-0.4", "1,3", 1 / 0.6, True),
        ("abs(x)^-0.5", "-1,1", 2, False),
    ],
)
def test_a_function_with_a_pole_has_a_standard_error_only_if_its_variance_is_finite(
    function, bounds, mean, has_variance
):
    report = compute_numbers(make_link("average", logp="0", bounds=bounds, f=function))
    assert report["exact"] == pytest.approx(mean, rel=1e-5)
    assert (report["se"] is not None) == has_variance


def test_bounds_that_cut_the_density_off_are_reported():
    assert [
        one["bound"] for one in compute_numbers(make_link("average", logp="-x^2/2", bounds="0,9"))["piled_bounds"]
    ] == [0]
    assert not any(compute_numbers(make_link("average", target=name))["piled_bounds"] for name in TARGETS)


@pytest.mark.parametrize(
    ("method", "keys", "expected"),
    [
        ("adaptive-rejection", {"logp": "-(x^2-4)^2", "bounds": "-6,6"}, "concave"),
        ("adaptive-rejection", {"target": "heavy"}, "concave"),
        ("adaptive-rejection", {"logp": "log(abs(x)>1)"}, "concave"),
        ("rejection", {"logp": "-0.5*log(x)", "bounds": "0,1"}, "envelope"),
        ("rejection", {"logp": "-0.2*log(1-x)", "bounds": "0,1"}, "envelope"),
        ("average", {"target": "normal", "f": "1/x"}, "no expectation"),
        ("average", {"target": "normal", "f": "log(x)"}, "no expectation"),
        ("importance", {"logp": "-log(x)", "bounds": "0,1"}, "logp"),
        ("importance", {"logp": "log(-1)"}, "logp"),
        ("importance", {"bounds": "1,0"}, "bounds"),
        ("importance", {"scale": "0"}, "scale"),
        ("pi", {"draws": "1e9"}, "draws"),
    ],
)
def test_an_error_is_named(method, keys, expected):
    assert expected in get_refusal(make_link(method, **keys))


def test_each_preset_shows_what_it_claims():
    assert len({round(compute_preset("few_points", seed=seed)["estimate"], 1) for seed in range(1, 6)}) > 2
    assert compute_preset("few_points")["se"] / compute_preset("many_points")["se"] == pytest.approx(10, rel=0.15)
    assert compute_preset("probability")["exact"] == pytest.approx(stats.norm.sf(1))
    assert (compute_preset("rare")["estimate"], compute_preset("rare")["se"]) == (0, 0)
    assert (1 - compute_preset("rare")["exact"]) ** 1000 > 0.75
    assert compute_preset("variance")["exact"] == pytest.approx(1)
    default, wide, low = (
        compute_numbers(make_link("rejection")),
        *map(compute_preset, ("wide_envelope", "low_envelope")),
    )
    assert wide["verdict"] == "ok" and wide["acceptance"] < 0.3 and wide["se"] > 1.2 * default["se"]
    assert compute_preset("narrow_envelope")["acceptance"] < 0.01
    assert low["acceptance"] > default["acceptance"] and abs(low["unweighted"] - low["exact"]) > 5 * low["se"]
    assert compute_preset("first_tangents")["tangents"] <= 3
    assert compute_preset("many_tangents")["acceptance"] > 0.97
    narrow, tail = compute_preset("narrow_proposal"), compute_preset("tail")
    assert narrow["verdict"] == "narrow" and abs(narrow["estimate"] - narrow["exact"]) > 20 * narrow["se"]
    assert tail["verdict"] == "ok" and tail["se"] < 0.1 * tail["exact"] and 10_000 * tail["exact"] < 5
    assert compute_preset("fifty", dimensions=1)["acceptance"] > 0.8
    assert max(compute_preset(name)["expected_acceptance"] for name in ("fifty", "nearly_right")) < 1e-3


@pytest.mark.parametrize("method", ALL_METHODS)
@pytest.mark.parametrize("seed", range(3))
def test_the_script_prints_the_pages_numbers(method, seed):
    rng = np.random.default_rng(seed)
    keys = {
        "target": ["beta", "gamma", "normal"][seed],
        "f": "max(x,.3,x^2)−(x>.5)+pi",
        "envelope": rng.uniform(0.5, 2),
    }
    assert check_script(make_link(method, draws=rng.integers(100, 3000), seed=seed, **keys), rel=1e-4)


@pytest.mark.parametrize(
    "keys", [{"logp": "-0.5*log(x)", "bounds": "0,1"}, {"logp": "log(x^149*exp(-x))", "bounds": "0,1e4"}]
)
def test_no_script_is_offered_where_plain_numpy_would_differ(keys):
    assert not check_script(make_link("average", **keys))


FORMULAS = st.sampled_from(
    ["x", "0", "1/x", "-x^2", "log(x)", "exp(x^2)", "x>3", "9^9^9", "sin(99*x)", "-1e20*x^2", "y"]
)
NUMBERS = st.sampled_from(["0", "1", "2", "0.5", "-3", "1e-30", "1e30", "50"])
KEYS = {
    "logp": FORMULAS,
    "f": FORMULAS,
    "centre": NUMBERS,
    "scale": NUMBERS,
    "draws": st.sampled_from(["1", "2", "90"]),
    "bounds": st.sampled_from(["0,1", "-1e30,1e30", "1e-30,2e-30", "1e9,1.0001e9", "-4,0"]),
    "matrix": st.sampled_from(["1", "0,1;1,0", "1,0;0,1", "0,0;0,0", ";", "0,1,0;0,0,1;0,0,1"]),
}


@given(st.sampled_from(METHOD.options), st.fixed_dictionaries({}, optional=KEYS))
def test_any_link_gives_numbers_and_a_figure_or_a_message(method, keys):
    try:
        report = compute_numbers(link := make_link(method, **keys))
    except InputError as error:
        assert Translator("zh").describe_error(error)
        return
    assert report.get("se") is None or report["se"] >= 0
    picture = build_link_view(link).picture
    with np.errstate(all="ignore"):
        assert picture.run if method == "markov" else picture.figure.draw(picture.figure.values).sentence


@pytest.mark.parametrize("dimension", [1, 2, 37, 1000])
def test_the_distance_from_the_center_has_a_chi_distribution(dimension):
    distances = np.linspace(0, 45, 91)
    assert compute_distance_density(distances, dimension, 1.3) == pytest.approx(
        stats.chi.pdf(distances, dimension, 0, 1.3)
    )
