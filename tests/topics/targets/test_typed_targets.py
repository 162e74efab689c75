"""Typed targets, through the MCMC page."""

import pytest

from tests.client import Client
from tests.links import compute_numbers, get_refusal

LINK = "mcmc?target=formula&steps=20&logp="


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("log(-1-x^2)", "not finite anywhere"),
        ("9^9^9^9", "not finite anywhere"),
        ("where(x>0,9^9^9,0)", "infinite"),
        ("z%2B1", "“z”"),
        ("open(x)", "“open”"),
        ("__import__('os')", "__import__"),
        ("x.real", "x.real"),
        ("[x]", "“[”"),
        ("x if y else 1", "x if y"),
        ("2x", "2*x"),
        ("where(x,1)", "arguments"),
        ("x%2B" * 200 + "x", "300"),
        ("0&bounds=1,0,0,1", "lower bound"),
    ],
)
def test_an_invalid_formula_is_named(formula, expected):
    assert expected in get_refusal(LINK + formula)


def test_a_formula_may_chain_comparisons():
    exact = compute_numbers(LINK + "log(1<x<2)-2^2*y²/8")["exact"]
    assert (exact["mean"][0], exact["sd"][1]) == pytest.approx((1.5, 1), abs=1e-4)


def test_the_page_says_when_the_bounds_cut_the_density_off():
    link = LINK + "-(x-20)^2/2-y^2/2"
    assert compute_numbers(link)["piled_bounds"] == [{"parameter": "x", "bound": 5}]
    assert "x = 5" in Client(link).get_element("piled_bounds").text
    assert Client(LINK + "-x^2-y^2").get_element("piled_bounds") is None


def test_the_page_gives_no_exact_answer_if_the_integration_does_not_converge():
    link = LINK + "sin(1e6*x*y)"
    assert compute_numbers(link)["exact"] == {"mean": [None, None], "sd": [None, None], "converged": False}
    assert "did not converge" in Client(link).get_element("not_converged").text
