"""The figures, presets, script and links of the Updating page."""

from urllib.parse import urlencode

import numpy as np
import pytest

from explorer.core.arrays import suppress_float_warnings
from explorer.core.query import build_link
from explorer.stats.conjugate.registry import MODELS
from explorer.topics.updating.groups import can_compare
from explorer.topics.updating.presets import PRESETS
from tests.links import compute_numbers
from tests.topics.page_checks import build_link_view, check_frames, check_script


def get_first(summaries):
    return summaries if "mean" in summaries else next(iter(summaries.values()))


def is_plug_in_narrower(report, ratio=0.9):
    return report["plug_in"]["sd"] < ratio * report["predictive"]["sd"]


PRESET_CLAIMS = {
    "stubborn": lambda report: report["data_weight"] < 0.25,
    "swamped": lambda report: (
        report["data_weight"] > 0.9
        and abs(get_first(report["prior"])["mean"] - get_first(report["posterior"])["mean"])
        > 2 * get_first(report["prior"])["sd"]
    ),
    "no_successes": lambda report: (
        report["posterior"]["modes"][0] == report["posterior"]["hdi"][0][0] == 0 < report["posterior"]["eti"][0]
    ),
    "too_sure": is_plug_in_narrower,
    "ab_test": lambda report: (
        report["comparison"]["probability"] > 0.95
        and report["comparison"]["first"]["eti"][1] > report["comparison"]["second"]["eti"][0]
    ),
    "two_priors": lambda report: report["comparison"]["probability"] < 0.01,
    "compare": lambda report: (
        report["comparison"]["probability"] > 0.9 and report["comparison"]["difference"]["eti"][0] < 0
    ),
    "upper_bound": lambda report: report["posterior"]["modes"] == [60] and report["posterior"]["mean"] > 60,
    "unseen_category": lambda report: report["plug_in"]["C"]["mean"] == 0 < report["posterior"]["C"]["mean"],
    "poll": lambda report: report["posterior"]["Bush"]["sd"] < 0.02,
    "positive_slope": lambda report: report["probability"] > 0.99,
    "extrapolate": lambda report: is_plug_in_narrower(report, 0.5),
}


@pytest.mark.parametrize("model", MODELS)
def test_each_preset_keeps_the_model_and_shows_what_it_claims(model):
    assert PRESETS[model]
    for preset in PRESETS[model]:
        report = compute_numbers(build_link("updating", preset.keys))
        assert (preset.keys["model"], report["ignored_keys"]) == (model, [])
        assert PRESET_CLAIMS[preset.name](report), preset.name


@pytest.mark.parametrize("model", MODELS)
def test_every_slider_has_frames_in_every_view(model):
    views = ["simulate=12&shade=hdi", "view=prediction&future=3", "source=example&lower=0.2"]
    if can_compare(MODELS[model]) and model in ("beta-binomial", "normal-gamma"):
        views.append("view=groups&group_priors=separate")
    for keys in views:
        check_frames(build_link_view(f"updating?model={model}&{keys}", "zh"))


def test_the_formula_has_a_frame_for_each_observation_seen():
    view = build_link_view("updating?data=HHT")
    figure = view.picture.figure
    with suppress_float_warnings():
        parts = figure.draw({**figure.values, "seen": np.arange(4.0)[:, None]}).formula
    frames = ["".join(part if isinstance(part, str) else part[index] for part in parts) for index in range(4)]
    assert frames[1].endswith(r"\text{Beta}(3,\ 2)")
    assert frames[3] == view.find("live-formula").latex


def test_a_range_is_shown_only_when_asked_for():
    assert build_link_view("updating").find("probability") is None
    assert "0.2905" in build_link_view("updating?lower=0.5").find("probability").text


@pytest.mark.parametrize("model", ["beta-binomial", "normal-mean", "normal-gamma", "dirichlet-categorical"])
def test_the_hidden_figure_keeps_the_prior_and_the_likelihood(model):
    with suppress_float_warnings():
        figure = build_link_view(f"updating?model={model}").picture.figure.build_neutral()
        roles = {mark.role for mark in figure.draw(figure.values).marks if not mark.is_revealing}
    assert roles >= {"prior", "likelihood"}
    assert "posterior" not in roles


def test_a_narrow_dirichlet_is_magnified():
    figure = build_link_view("updating?model=dirichlet-categorical&count1=5e8&count2=3e8&count3=2e8").picture.figure
    with suppress_float_warnings():
        marks = figure.draw(figure.values).marks
    assert (
        max(np.ptp(mark.y) for mark in marks if (mark.role, mark.shape, mark.panel) == ("posterior", "curve", 2)) > 0.1
    )


def draw_random_keys(model, rng):
    parameters = (*model.prior_params, *model.known_params)
    keys = {one.name: f"{10 ** rng.uniform(-1, 2):.3g}" for one in parameters if rng.random() < 0.8}
    count = int(rng.choice([0, 1, 7, 300]))
    keys |= {"model": model.name, "simulate": count, "seed": rng.integers(1, 99), "seen": rng.integers(count + 1)}
    return keys | {"level": rng.choice([0.5, 0.999999]), rng.choice(["lower", "upper"]): rng.choice([0.01, 0.97, 9])}


@pytest.mark.parametrize("model", MODELS)
def test_the_script_prints_the_report_in_random_states(model):
    rng = np.random.default_rng(0)
    for _ in range(4):
        assert check_script(f"updating?{urlencode(draw_random_keys(MODELS[model], rng))}")


@pytest.mark.parametrize(
    ("keys", "table_text"),
    [
        ("a=0.5&b=0.5&data=", None),
        ("a=1&b=1&successes=0&trials=200&lower=0.5", None),
        ("model=normal-mean&data=−1.5, 2, −3", None),
        ('model=dirichlet-categorical&data=it\'s,"b",\\,{x}', None),
        ("model=gamma-poisson&total=150&n=100&total2=60&n2=90&shape2=3", None),
        ("model=normal-gamma&data=1,2,4&data2=3,5,9,4", None),
        ("model=gamma-poisson&column=k&exposure_column=t&seen=2", "k,t\n3,2\n0,0.5\n7,10\n"),
        ("model=normal-mean&column=y&group=g", "g,y\na,1\nb,−2\na,4\nb,0.5\n"),
    ],
)
def test_the_script_prints_the_report_for_tails_tables_and_groups(keys, table_text):
    assert check_script(f"updating?{keys}", table_text, rel=2e-5)


def test_the_links_to_the_samplers_carry_the_observations_seen():
    links = build_link_view("updating?model=normal-gamma&seen=4").find("rule").children
    keys = next(link.keys for link in links if getattr(link, "page", "") == "mcmc")
    assert keys.items() >= {"target": "normal-gamma", "example": "midges", "seen": "4"}.items()
