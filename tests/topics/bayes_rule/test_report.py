from fractions import Fraction
from urllib.parse import urlencode

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from explorer.core.lists import join_entries, split_entries
from tests.links import compute_numbers, get_refusal


def test_a_screening_test():
    report = compute_numbers("bayes-rule?names=ill,well&prior=0.001,0.999&likelihood=0.99,0.05")
    assert report["evidence"] == pytest.approx(0.00099 + 0.04995)
    assert report["posterior"]["ill"] == pytest.approx(99 / 5094)
    assert "decision" not in report


def test_switching_doors_wins_twice_as_often():
    assert list(compute_numbers("bayes-rule?example=monty-hall")["posterior"].values()) == pytest.approx(
        [1 / 3, 2 / 3, 0]
    )


@given(
    st.lists(st.tuples(st.integers(1, 50), st.integers(1, 99)), min_size=2, max_size=6),
    st.lists(st.booleans(), min_size=1, max_size=8),
)
def test_results_in_turn_equal_exact_arithmetic_on_all_at_once(hypotheses, results):
    kernel = [
        Fraction(weight)
        * Fraction(percentage, 100) ** sum(results)
        * Fraction(100 - percentage, 100) ** results.count(False)
        for weight, percentage in hypotheses
    ]
    keys = {
        "prior": ",".join(str(weight) for weight, _ in hypotheses),
        "likelihood": ",".join(f"{percentage}%" for _, percentage in hypotheses),
        "results": ",".join("yes" if result else "no" for result in results),
    }
    report = compute_numbers(f"bayes-rule?{urlencode(keys)}")
    assert list(report["posterior"].values()) == pytest.approx([float(part / sum(kernel)) for part in kernel])
    assert report["evidence"] == pytest.approx(float(sum(kernel) / sum(weight for weight, _ in hypotheses)))


def test_evidence_too_small_for_a_float_still_gives_a_posterior():
    report = compute_numbers(
        "bayes-rule?names=a,b&prior=1,1&likelihood=1e-20,1.01e-20&results=" + ",".join(["yes"] * 100)
    )
    assert report["posterior"]["a"] == pytest.approx(1 / (1 + 1.01**100))


@pytest.mark.parametrize(
    ("keys", "decision"),
    [("loss=0,1;6,0", "abnormal"), ("loss=0,1;1,0", "normal"), ("reject=0.1", None), ("loss=-1,0;0,-9", "abnormal")],
)
def test_the_decision_has_the_least_risk(keys, decision):
    assert (
        compute_numbers(f"bayes-rule?names=normal,abnormal&prior=0.9,0.1&likelihood=0.2,0.4&{keys}")["decision"]
        == decision
    )


def test_a_tie_goes_to_the_first_and_not_to_abstaining():
    assert compute_numbers("bayes-rule?names=a,b&prior=0.1,0.9&likelihood=0.9,0.1&reject=0.5")["decision"] == "a"


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("names=a,b&prior=1,0&likelihood=0,1", "impossible"),
        ("likelihood=1,0&results=yes,no", "Entry 2 of results"),
        ("prior=0.5,0.6", "adds up to 1.1"),
        ("prior=0,0", "prior must add up"),
        ("prior=-0.1,1.1", "prior (ill) must be at least 0"),
        ("likelihood=0.5,often", "likelihood (well) must be a number"),
        ("likelihood=99,5", "at most 1"),
        ("names=a,b,c", "likelihood needs one entry"),
        ("names=a,a", "twice"),
        ("names=a,", "Entry 2 of names"),
        ("names=" + ",".join(map(str, range(201))), "200"),
        ("loss=0,1", "loss must have 2 rows"),
        ("loss=0,x;1,0", "ill → well"),
        ("form=coins&heads=11", "tosses"),
    ],
)
def test_bad_input_is_named(keys, cause):
    assert cause in get_refusal(f"bayes-rule?{keys}")


def test_the_sums_of_the_discrete_forms():
    kernels = {
        "coins": np.array([0.2, 0.6, 0.2]) * stats.binom.pmf(7, 10, [0.25, 0.5, 0.75]),
        "signal": np.array([0.7, 0.3]) * stats.norm.pdf(0.8, [0, 1], 0.4),
    }
    for form, kernel in kernels.items():
        report = compute_numbers(f"bayes-rule?form={form}")
        assert report["evidence"] == pytest.approx(kernel.sum())
        assert list(report["posterior"].values()) == pytest.approx(kernel / kernel.sum())


@pytest.mark.parametrize(
    ("form", "kernel", "ends"),
    [
        ("bias", lambda theta: stats.beta.pdf(theta, 4, 4) * stats.binom.pmf(7, 10, theta), (0, 1)),
        ("score", lambda theta: stats.norm.pdf(theta, 100, 15) * stats.norm.pdf(120, theta, 10), (0, 250)),
    ],
)
def test_the_integrals_of_the_continuous_forms(form, kernel, ends):
    theta, report = np.linspace(*ends, 2001), compute_numbers(f"bayes-rule?form={form}")
    evidence = integrate.simpson(kernel(theta), x=theta)
    assert report["evidence"] == pytest.approx(evidence)
    assert report["posterior"]["mean"] == pytest.approx(integrate.simpson(theta * kernel(theta), x=theta) / evidence)


@given(st.lists(st.text('ab,，" ;', min_size=1).map(str.strip).filter(bool), min_size=1))
def test_any_names_survive_a_link(names):
    assert split_entries(join_entries(names)) == names
