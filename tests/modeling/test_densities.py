"""Log densities, gradients and full conditionals, against SciPy and finite differences."""

import random

import numpy as np
import pytest
from scipy import stats

from explorer.core.arrays import suppress_float_warnings
from explorer.modeling.conjugacy import find_conditional
from explorer.modeling.families import FAMILIES
from explorer.modeling.parameterization import Parameterization, Site, list_hierarchical_parameters
from explorer.modeling.simulation import evaluate_nodes
from explorer.modeling.target import ModelTarget
from tests.modeling.helpers import compile_text

REFERENCES = {
    "Normal": ((1, 2), stats.norm(1, 2)),
    "StudentT": ((5, 1, 2), stats.t(5, 1, 2)),
    "Cauchy": ((1, 2), stats.cauchy(1, 2)),
    "Laplace": ((1, 2), stats.laplace(1, 2)),
    "HalfNormal": ((2,), stats.halfnorm(0, 2)),
    "HalfCauchy": ((2,), stats.halfcauchy(0, 2)),
    "LogNormal": ((1, 0.5), stats.lognorm(0.5, scale=np.e)),
    "Exponential": ((2,), stats.expon(scale=0.5)),
    "Gamma": ((3, 2), stats.gamma(3, scale=0.5)),
    "InverseGamma": ((3, 2), stats.invgamma(3, scale=2)),
    "Weibull": ((1.5, 2), stats.weibull_min(1.5, scale=2)),
    "Pareto": ((2, 3), stats.pareto(3, scale=2)),
    "Beta": ((2, 5), stats.beta(2, 5)),
    "Uniform": ((-1, 3), stats.uniform(-1, 4)),
    "Bernoulli": ((0.3,), stats.bernoulli(0.3)),
    "Binomial": ((9, 0.3), stats.binom(9, 0.3)),
    "Poisson": ((3,), stats.poisson(3)),
    "NegativeBinomial": ((2.5, 0.3), stats.nbinom(2.5, 0.3)),
    "Geometric": ((0.3,), stats.geom(0.3, loc=-1)),
    "BetaBinomial": ((9, 2, 5), stats.betabinom(9, 2, 5)),
    "Hypergeometric": ((20, 14, 9), stats.hypergeom(20, 14, 9)),
    "DiscreteUniform": ((-3, 4), stats.randint(-3, 5)),
}
PROBABILITIES = np.array([0.02, 0.31, 0.6, 0.97])


def test_every_proper_family_has_a_reference():
    assert {family.name for family in FAMILIES.values() if family.make_distribution} == set(REFERENCES)


@pytest.mark.parametrize("name", REFERENCES)
def test_the_graph_the_class_and_the_draws_of_a_family_match_scipy(name):
    arguments, reference = REFERENCES[name]
    points, family = reference.ppf(PROBABILITIES), FAMILIES[name.lower()]
    expected = reference.logpmf(points) if family.is_discrete else reference.logpdf(points)
    variable = compile_text(f"y = {points.tolist()}; y ~ {name}({', '.join(map(str, arguments))})").variables["y"]
    assert np.broadcast_to(variable.law.build_log_density(variable.node).payload.ravel(), 4) == pytest.approx(expected)
    with suppress_float_warnings():
        distribution = family.make_distribution(*map(float, arguments))
        assert distribution.logpdf(points) == pytest.approx(expected)
        assert distribution.cdf(points) == pytest.approx(reference.cdf(points))
        assert distribution.sf(points) == pytest.approx(reference.sf(points), abs=1e-12)
        assert distribution.ppf(PROBABILITIES) == pytest.approx(points)
        if name != "Cauchy":
            assert (distribution.mean, distribution.variance) == pytest.approx(reference.stats())
    draws = variable.law.draw(np.random.default_rng(0), iter(map(np.float64, arguments)), (20_000,))
    assert (draws <= points[:, None]).mean(axis=1) == pytest.approx(reference.cdf(points), abs=0.015)


def generate_model(rng):
    """Return the text of a random model with groups, bounded parameters and a random likelihood."""

    def generate_real(depth):
        if not depth:
            return rng.choice(["a", "b * x", "u[g]", "u[2]", "x * u[g]", "s", "v[g]", "p", "c", "0.7", "w[g]"])
        left, right = generate_real(depth - 1), generate_real(rng.randrange(depth))
        return rng.choice(
            [
                *(f"({left} {operator} {right})" for operator in "++-*"),
                f"{left} / {generate_positive(depth - 1)}",
                f"{rng.choice(['sin', 'cos', 'abs', '-'])}({left})",
                f"{rng.choice(['log', 'sqrt'])}({generate_positive(depth - 1)})",
                f"{rng.choice(['min', 'max'])}({left}, {right} + 0.123)",
                f"where(x > 0, {left}, {right})",
                f"{generate_positive(0)}^sin({right})",
            ]
        )

    def generate_positive(depth):
        return rng.choice(["s", "v[g]", f"exp(sin({generate_real(depth)}))", f"(1 + ({generate_real(depth)})^2)"])

    makers = {
        "real": lambda: generate_real(rng.randrange(3)),
        "positive": lambda: generate_positive(1),
        "nonnegative": lambda: generate_positive(1),
        "probability": lambda: rng.choice(["p", "w[g]", f"inv_logit({generate_real(1)})"]),
        "count": lambda: "9",
    }
    excluded = ("Pareto", "Uniform", "Hypergeometric", "DiscreteUniform")

    def generate_law(is_discrete):
        names = [
            name for name in REFERENCES if name not in excluded and FAMILIES[name.lower()].is_discrete == is_discrete
        ]
        name = rng.choice(names)
        return f"{name}({', '.join(makers[domain]() for domain in FAMILIES[name.lower()].domains.values())})"

    prior = rng.choice(["Normal(a, s)", "StudentT(4, a, s)", "Laplace(a, s)"])
    return f"""
        x = [-1.2, 0.4, 0, 2, 1.1, -0.3, 0.8]; g = [1, 2, 3, 1, 2, 2, 3]
        y = [0.2, 0.5, 0.9, 0.4, 0.3, 0.7, 0.1]; z = y; t = y; k = [0, 1, 1, 0, 0, 1, 0]
        a ~ Normal(0, 2); b ~ Flat(); s ~ HalfCauchy(1); p ~ Beta(2, 3); c ~ Uniform(a, a + s)
        u[g] ~ {prior}; v[g] ~ {rng.choice(["Gamma(2, s)", "LogNormal(a, s)"])}; w[g] ~ Beta(s, 2)
        y ~ {generate_law(False)}; k ~ {generate_law(True)}
        z ~ Mixture(p, {generate_law(False)}, {generate_law(False)})
        t ~ Normal(a + b * x + u[g], s)
    """


@pytest.mark.parametrize("seed", range(30))
def test_the_gradient_of_a_random_model_matches_finite_differences(seed):
    model, rng = compile_text(generate_model(random.Random(seed))), np.random.default_rng(seed)
    hierarchical = list_hierarchical_parameters(model) if seed % 3 else []
    sites = {one.name: Site(*rng.uniform(0, 2, (2, one.size)) * (seed % 3 - 1)) for one in hierarchical}
    target = ModelTarget(Parameterization(model, sites))
    position, steps = rng.normal(0, 0.4, (target.dimension, 1)), 1e-6 * np.eye(target.dimension)
    with suppress_float_warnings():
        log_density, gradient = target.compute_log_density_and_gradient(position)
        differences = target.compute_log_density(position + steps) - target.compute_log_density(position - steps)
        assert gradient[:, 0] == pytest.approx(differences / 2e-6, rel=1e-4, abs=1e-7 * abs(log_density[0]))
        assert target.unconstrain(target.constrain(position)) == pytest.approx(position)
        # The density in any coordinates is the model's, times the determinant of the map to the parameters.
        jacobian = (target.constrain(position + steps) - target.constrain(position - steps)) / 2e-6
        values = {name: target.constrain(position)[rows] for name, rows in model.parameter_rows.items()}
        factors = (*model.parameters, *model.observations)
        terms = evaluate_nodes(model, [one.law.build_log_density(one.node) for one in factors], values, 1)
    joint = sum(np.broadcast_to(term, (one.size or 1, 1)).sum() for term, one in zip(terms, factors, strict=True))
    assert log_density[0] == pytest.approx(joint + np.linalg.slogdet(jacobian)[1], rel=1e-6)


@pytest.mark.parametrize(
    ("code", "family", "expected"),
    [
        ("t ~ Beta(2, 3); y ~ Binomial(9, t)", "beta", (2 + 7, 3 + 20)),
        ("t ~ Uniform(0, 1); y ~ NegativeBinomial(2, 1 - t)", "beta", (1 + 7, 1 + 6)),
        ("t ~ Gamma(2, 3); y ~ Poisson(t * x)", "gamma", (2 + 7, 3 + 6)),
        ("t ~ Exponential(3); y ~ Poisson(where(row <= 2, t, 5))", "gamma", (1 + 3, 3 + 2)),
        ("t ~ HalfFlat(); y ~ Exponential(t)", "gamma", (1 + 3, 7)),
        ("t ~ Gamma(2, 3); y ~ Normal(0, t^-0.5)", "gamma", (2 + 1.5, 3 + 10.5)),
        ("t ~ InverseGamma(2, 3); y ~ Normal(1, sqrt(t))", "inverse-gamma", (2 + 1.5, 3 + 5)),
        ("t ~ Normal(0, 1); y ~ Normal(1 + t * x, 1)", "normal", (11 / 15, 15**-0.5)),
        ("t[g] ~ Normal(0, 1); m[g] = 2 * t[g]; y ~ Normal(m[g], 2)", "normal", (2.5 / 3, 3**-0.5)),
        ("t ~ HalfNormal(1); y ~ Normal(t, 1)", None, ()),
        ("t ~ Gamma(2, 3); y ~ Normal(0, t)", None, ()),
        ("t ~ Gamma(2, 3); y ~ Poisson(t + 1)", None, ()),
        ("t ~ Gamma(2, 3); y ~ Uniform(0, t)", None, ()),
        ("t ~ Beta(2, 3); y ~ Binomial(9, t / 2)", None, ()),
        ("t ~ Beta(2, 3); y ~ Mixture(t, Poisson(1), Poisson(4))", None, ()),
    ],
)
def test_a_conditional_has_its_textbook_form(code, family, expected):
    model = compile_text(f"y = [1, 2, 4]; x = [1, 2, 3]; g = [1, 2, 1]; {code}")
    conditional = find_conditional(model, model.variables["t"])
    assert (conditional and conditional.family) == family
    if conditional:
        assert [node.payload.flat[0] for node in conditional.law.arguments] == pytest.approx(expected)
