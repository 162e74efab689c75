import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.core.query import build_link
from explorer.topics.monte_carlo.markov.chain import MarkovChain, build_metropolis_matrix
from explorer.topics.monte_carlo.topic import TOPIC
from tests.client import Client
from tests.links import compute_numbers, get_refusal
from tests.topics.page_checks import check_script, compute_link_result


def make_link(**keys):
    return build_link("monte-carlo", {"method": "markov", **keys})


@pytest.mark.parametrize(
    ("matrix", "stationary", "is_reversible", "period", "behaviour"),
    [
        ("0.1,0.8,0.1;0.1,0.1,0.8;0.8,0.1,0.1", [1 / 3] * 3, False, 1, "ergodic"),
        ("0,1,0;1/2,0,1/2;0,1,0", [0.25, 0.5, 0.25], True, 2, "periodic"),
        ("0,1,0;0,0,1;1,0,0", [1 / 3] * 3, False, 3, "periodic"),
        ("0,1/2,1/2;0,0,1;0,1,0", [0, 0.5, 0.5], True, 2, "periodic_convergent"),
        ("0,0.6,0.4;0,0,1;0,1,0", [0, 0.5, 0.5], True, 2, "periodic"),
        ("0.5,0.5;0,1", [0, 1], True, 1, "absorbed"),
        ("1,0;0,1", None, True, 1, "reducible"),
        ("1,1e-20;3e-20,1", [0.75, 0.25], True, 1, "ergodic"),
        ("1", [1], True, 1, "ergodic"),
    ],
)
def test_the_classification_of_a_chain(matrix, stationary, is_reversible, period, behaviour):
    link = make_link(matrix=matrix)
    report = compute_numbers(link)
    assert report["stationary"] == (stationary and pytest.approx(stationary))
    assert (report["reversible"], report["period"]) == (is_reversible, period)
    assert compute_link_result(link)[1].behaviour == behaviour
    assert check_script(link) == ("e-20" not in matrix)


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"matrix": "0.5,0.5;0.5,0.4"}, "row 2"),
        ({"matrix": "1,0;1"}, "row 2"),
        ({"matrix": "1.5,-0.5;0,1"}, "-0.5"),
        ({"target_weights": "1,0,1"}, "target_weights"),
    ],
)
def test_an_error_is_named(keys, expected):
    assert expected in get_refusal(make_link(**keys))


@given(st.integers(1, 7), st.integers(0, 10**6))
def test_the_metropolis_matrix_balances_any_proposal(state_count, seed):
    rng, shape = np.random.default_rng(seed), (state_count, state_count)
    proposal = np.where(rng.random(shape) < 0.7, rng.random(shape), 0) + 1e-3 * np.eye(state_count)
    target = rng.dirichlet(np.ones(state_count))
    matrix = build_metropolis_matrix(proposal / proposal.sum(axis=1, keepdims=True), target)
    assert matrix.min() >= 0
    assert matrix.sum(axis=1) == pytest.approx(1)
    assert target @ matrix == pytest.approx(target)
    assert MarkovChain(matrix).is_reversible


def test_simulated_paths_follow_the_transition_probabilities():
    chain = MarkovChain(np.array([[0, 1, 0], [0.2, 0, 0.8], [0.5, 0.25, 0.25]]))
    frequencies = np.bincount(chain.simulate_paths(0, 4, 20_000, 1)[-1]) / 20_000
    assert frequencies == pytest.approx(np.linalg.matrix_power(chain.matrix, 4)[0], abs=0.012)


def test_each_preset_shows_what_it_claims():
    keys = {preset.name: preset.keys for preset in TOPIC.presets}
    assert compute_numbers(make_link(**keys["reversible"]))["reversible"]
    assert compute_link_result(make_link(**keys["periodic"]))[1].behaviour == "periodic"
    assert compute_numbers(make_link(matrix=keys["periodic"]["matrix"].replace("0,1,0", "0.1,0.9,0", 1)))["period"] == 1
    limits = [compute_numbers(make_link(**keys["reducible"] | {"state": state}))["distribution"] for state in "23"]
    assert np.array(limits) == pytest.approx(np.array([[2, 0, 0, 1], [1, 0, 0, 2]]) / 3, abs=1e-6)


def test_a_matrix_is_normalized_balanced_and_restored():
    client = Client(make_link()).change(matrix="1 8 1\n1 1 8\n8 1 1")
    assert "row 1 sums to 10" in client.get_element("matrix").error
    assert "does not satisfy" in client.press("Scale each row to sum to 1").get_element("verdict").text
    proposal = client.keys["matrix"]
    text = client.press("Make the Metropolis matrix").get_element("verdict").text
    assert "16.67%, 33.33%, 50%. It satisfies detailed balance" in text
    assert client.press("Back to the proposal matrix").keys["matrix"] == proposal


def test_a_smaller_matrix_moves_the_initial_state_into_range():
    client = Client(make_link(state=3, at=9)).change(matrix="0,1;1,0")
    assert (client.errors, client.keys["state"], client.keys.get("at")) == ([], "2", None)
