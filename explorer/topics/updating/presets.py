"""The things to try for each model."""

from urllib.parse import parse_qsl

from explorer.topics.base import Preset

_PREDICTION = "view=prediction&future=10"
# The keys of each preset, by model. Without data keys, a preset uses the model's default example.
_QUERIES = {
    "beta-binomial": {
        "stubborn": "a=50&b=50&successes=2&trials=10",
        "swamped": "a=20&b=5&successes=300&trials=1000",
        "no_successes": "a=1&b=1&successes=0&trials=10&shade=hdi",
        "too_sure": _PREDICTION,
        "ab_test": "a=1&b=1&successes=48&trials=500&successes2=66&trials2=500",
    },
    "gamma-poisson": {
        "stubborn": "shape=200&rate=100&total=25&n=5",
        "swamped": "shape=40&rate=5&truth=3&simulate=500",
        "too_sure": f"shape=2&rate=0.5&total=12&n=3&{_PREDICTION}",
        "two_priors": "shape=120&rate=10&total=117&n=10&shape2=12&rate2=1&total2=113&n2=13",
    },
    "gamma-exponential": {
        "stubborn": "shape=100&rate=100&mean=0.4&n=5",
        "swamped": "shape=20&rate=4&truth=2&simulate=500",
        "too_sure": _PREDICTION,
    },
    "normal-mean": {
        "stubborn": "mu0=0&sd0=0.1&sigma=1&mean=1&sd=1&n=10",
        "swamped": "mu0=-1&sd0=0.4&sigma=1&truth=1&simulate=500",
        "too_sure": _PREDICTION,
        "compare": "mu0=0&sd0=10&sigma=1&mean=1&sd=1&n=20&mean2=1.5&sd2=1&n2=20",
    },
    "normal-precision": {
        "stubborn": "shape=100&rate=100&mu=0&mean=0&sd=0.5&n=10",
        "swamped": "shape=10&rate=2&mu=0&truth=1&simulate=500",
        "too_sure": f"shape=2&rate=2&mu=0&mean=0&sd=1&n=3&{_PREDICTION}",
    },
    "normal-gamma": {
        "stubborn": "mu0=0&kappa0=100&shape=2&rate=2&mean=1&sd=1&n=10",
        "swamped": "mu0=-1&kappa0=4&shape=2&rate=2&truth=1&truth_tau=1&simulate=500",
        "too_sure": _PREDICTION,
        "compare": "mu0=0&kappa0=0.01&shape=1&rate=1&mean=1&sd=1&n=20&mean2=1.5&sd2=1&n2=20",
    },
    "beta-geometric": {
        "stubborn": "a=100&b=100&total=15&n=5",
        "swamped": "a=20&b=5&truth=0.3&simulate=500",
        "too_sure": f"a=3&b=6&total=12&n=4&{_PREDICTION}",
    },
    "pareto-uniform": {
        "upper_bound": "example=tanks&shade=hdi",
        "too_sure": _PREDICTION,
    },
    "dirichlet-categorical": {
        "stubborn": "alpha=50&count1=7&count2=4&count3=1",
        "unseen_category": "alpha=1&count1=7&count2=4&count3=0",
        "poll": "example=poll",
    },
    "regression": {
        "positive_slope": "lower=0",
        "stubborn": "kappa1=1000",
        "extrapolate": "view=prediction&new_x=30",
    },
}
PRESETS = {
    model: tuple(Preset(name, {"model": model, **dict(parse_qsl(query))}) for name, query in queries.items())
    for model, queries in _QUERIES.items()
}
