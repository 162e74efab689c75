"""The Model page as a user drives it."""

import ast

import numpy as np
import pytest
from scipy import stats

from explorer.core.query import build_link
from explorer.i18n.translator import Translator
from explorer.modeling.curves import build_curve_law
from explorer.modeling.shrinkage import compute_raw_estimates
from explorer.modeling.simulation import evaluate_nodes
from explorer.topics.model.codegen import generate_script
from explorer.topics.model.examples import EXAMPLES
from explorer.topics.model.graph_figure import PICK_KEY
from explorer.topics.shared import model_links
from explorer.views.elements import Formula, Link
from tests.client import Client
from tests.links import compute_numbers, get_refusal
from tests.modeling.helpers import build_model_link, compile_text, sample_text

COIN = "p ~ Beta(2, 2) # prior\ny ~ Binomial(10, p)\ny = 4"
TABLE = "site,body mass,age,note\nNorth,3,1,\nsouth,5,2,x\nnorth,,3,\nSouth,7,4,\nNorth,4,5,\nsouth,oops,60,\n"
TABLE_MODEL = 'm[site] ~ Flat()\n`body mass` ~ Normal(m[site], 1)\ngap = m["south"] - m["north"]'


def get_scene(client, name="figure"):
    return client.get_element(name).figure.draw({})


@pytest.mark.parametrize("example", EXAMPLES)
def test_an_example_passes_its_checks(example):
    client = Client(f"model?example={example}")
    assert client.get_element("verdict").lead == "The checks pass."
    assert client.get_element("story")


@pytest.mark.parametrize(("example", "language"), [("pumps", "en"), ("line", "zh"), ("recapture", "en")])
def test_every_view_builds(example, language):
    client = Client(f"model?example={example}&lang={language}&steps=40&walkers=4")
    for view in client.get_element("view").options:
        assert client.change(view=view).errors == []
        assert client.get_element("view").text == view


def test_an_error_is_marked_at_its_line_and_the_text_stays():
    client = Client(build_model_link(COIN)).change(code=COIN.replace("10, p", "10, q"))
    editor = client.get_element("code")
    assert (editor.error_line, "10, q" in editor.text) == (2, True)
    assert editor.error.startswith("Line 2: “q” is not defined")
    assert "stale" in client.get_element("figure").style


def test_a_prior_slider_rewrites_only_its_number_and_each_example_keeps_its_draft():
    client = Client(build_model_link(COIN)).change(is_drag=True, **{"p.b": "30"})
    edited = COIN.replace("2, 2", "2, 30")
    assert client.keys["code"] == edited
    assert "Cauchy" in client.change(example="eight-schools").keys["code"]
    assert client.change(example="own").keys["code"] == edited
    assert client.change(**{"p.a": "-1"}).errors
    assert client.keys["code"] == edited


def test_a_click_on_a_node_derives_its_conditional():
    client = Client(build_model_link(COIN)).change(**{PICK_KEY: "170,-20"})
    assert (client.keys["view"], client.keys["node"]) == ("conditional", "p")
    assert client.get_element("conditional").latex.endswith(r"\text{Beta}(6,\ 8)")


def test_a_table_is_filtered_and_its_incomplete_rows_are_counted():
    report = compute_numbers(build_model_link(TABLE_MODEL, filter="age < 13"), TABLE)
    assert (report["n"], report["skipped"], list(report["posterior"])) == (4, 1, ["m[North]", "m[south]", "gap"])
    assert report["posterior"]["gap"]["mean"] == pytest.approx(6 - 3.5, abs=0.1)
    assert "oops" in get_refusal(build_model_link(TABLE_MODEL), TABLE)
    assert "No row" in get_refusal(build_model_link(TABLE_MODEL, filter="age < 0"), TABLE)
    assert "holds text" in get_refusal(build_model_link("b ~ Flat(); age ~ Normal(b * site, 1)"), TABLE)


def test_an_uploaded_table_offers_its_columns():
    client = Client(build_model_link(COIN)).change(source="file").upload("birds.csv", TABLE.encode())
    assert list(client.get_element("code").insertions) == ["site", "`body mass`", "age", "note"]
    assert client.change(code=TABLE_MODEL, filter="age < 13").errors == []
    assert "skipped for an empty cell: 1" in client.get_element("run").text


def test_a_second_model_must_have_the_same_observations():
    client = Client(build_model_link(COIN, view="check")).press("Start from the first model")
    assert "do not separate" in client.get_element("comparison").text
    assert client.change(code2=COIN.replace("= 4", "= 5")).get_element("code2").error


def test_an_exact_answer_is_drawn_until_the_text_changes():
    points = np.linspace(0.05, 0.9, 50)
    (link,) = model_links.build_model_link(COIN, Translator("en"), exact={"p": (points, stats.beta(6, 8).pdf(points))})
    client = Client(build_link("model", link.keys))
    curve = next(mark for mark in get_scene(client).marks if mark.role == "plain")
    assert curve.y == pytest.approx(stats.beta(6, 8).pdf(curve.x), rel=1e-3)
    assert all(mark.role != "plain" for mark in get_scene(client.change(code=COIN.replace("4", "5"))).marks)


def test_the_draws_open_on_estimates():
    link = next(one for one in Client(build_model_link(COIN)).list_elements(Link) if one.label == "p")
    assert compute_numbers(build_link(link.page, link.keys))["bayes"] == pytest.approx(6 / 14, abs=0.015)


def test_raw_estimates_are_each_groups_maximum_likelihood():
    code = "y = [0, 2, 3, 7]; g = [1, 2, 2, 3]; z[g] ~ Normal(0, 1); p[g] = inv_logit(z[g]); y ~ Binomial(10, p[g])"
    posterior = sample_text(code, steps="20")
    p, z = (compute_raw_estimates(posterior.model, posterior.model.variables[name], posterior.draws) for name in "pz")
    assert p == pytest.approx([0, 0.25, 0.7], abs=1e-9)
    assert z == pytest.approx([np.nan, np.log(1 / 3), np.log(7 / 3)], nan_ok=True)


def test_a_fitted_curve_standardizes_as_the_data_did_and_averages_other_predictors():
    model = compile_text(
        "x = [1, 3, 5]; w = [0, 0, 6]; y = x; b ~ Flat(); m = b * standardize(x) + w; y ~ Normal(m, 1)"
    )
    law = build_curve_law(model, model.variables["y"], "x", np.array([3.0, 7.0]), np.ones(3, bool))
    assert evaluate_nodes(model, law.arguments, {"b": np.array([[10.0]])}, 1)[0][:, 0] == pytest.approx([2, 22])


def test_a_users_names_stay_text_in_formulas_and_in_the_script():
    name = r"`a'); print(1) \input{x} <b>`"
    code = f"{name} ~ Normal(0, 1); lambda ~ HalfNormal(1); np = [1, 2]; np ~ Normal(-{name}^2, lambda)"
    client = Client(build_model_link(code, view="conditional", steps="20"))
    assert not any("\\input" in formula.latex or "<" in formula.latex for formula in client.list_elements(Formula))
    tree = ast.parse(generate_script(sample_text(code, steps="20")))
    assert sum(isinstance(node, ast.Name) and node.id == "print" for node in ast.walk(tree)) == 1
    assert "pm.Normal('np', mu=-a____print_1___input_x___b_ ** 2, sigma=lambda_, observed=np_)" in ast.unparse(tree)


def test_a_model_without_parameters_is_simulated_forward_and_one_without_unknowns_says_so():
    report = compute_numbers(build_model_link("m ~ Normal(0, 3); y ~ Normal(m, 4)"))
    assert (report["verdict"], report["loo"]) == ("ok", None)
    assert report["posterior"]["y"]["sd"] == pytest.approx(5, rel=0.05)
    client = Client(build_model_link("y = 1; y ~ Normal(0, 1)"))
    assert (client.errors, client.get_element("figure")) == ([], None)


def test_an_edited_example_can_be_restored_without_losing_the_edit():
    client = Client("model?example=coin")
    original_code, own_code = client.get_element("code").text, "x ~ Normal(0, 1)"
    assert client.get_element("preset-original") is None
    assert client.change(code=own_code).press("preset-original").get_element("code").text == original_code
    restore_button = client.get_element("earlier-work").children[0]
    assert client.press(restore_button.label).get_element("code").text == own_code
