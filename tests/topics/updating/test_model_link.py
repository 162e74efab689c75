"""The link "Open as a model" leads to a model with the same posterior."""

import pytest

from explorer.core.query import build_link
from explorer.stats.conjugate.registry import MODELS
from tests.links import compute_numbers
from tests.topics.page_checks import build_link_view

EXPRESSIBLE_MODELS = [name for name, model in MODELS.items() if model.text]


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        *((name, "simulate=9&seen=7") for name in EXPRESSIBLE_MODELS),
        *((name, "simulate=300") for name in EXPRESSIBLE_MODELS if MODELS[name].text.summary_likelihood),
    ],
)
def test_the_model_page_samples_the_closed_form(name, keys):
    link = f"updating?model={name}&{keys}"
    exact = compute_numbers(link)["posterior"]
    model_keys = build_link_view(link).find("open_as_model").keys
    sampled = compute_numbers(build_link("model", {**model_keys, "walkers": "16", "steps": "150", "burn": "70"}))
    summaries = [exact] if "mean" in exact else exact.values()
    for parameter, summary in zip(MODELS[name].text.names, summaries, strict=False):
        assert sampled["posterior"][parameter]["median"] == pytest.approx(summary["median"], abs=0.3 * summary["sd"])


@pytest.mark.parametrize("keys", ["model=dirichlet-categorical", "data=", "model=pareto-uniform&largest=4&n=3"])
def test_there_is_no_link_for_what_the_language_cannot_write(keys):
    assert build_link_view(f"updating?{keys}").find("open_as_model") is None
