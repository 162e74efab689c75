"""The model language: what it accepts, and how it refuses."""

import pickle
import random
import re

import numpy as np
import pytest

from explorer.core.arrays import suppress_float_warnings
from explorer.core.errors import InputError
from explorer.core.query import Query
from explorer.i18n.translator import Translator
from explorer.modeling.compiler import compile_model
from explorer.modeling.conjugacy import find_conditional
from explorer.modeling.dataset import select_dataset
from explorer.topics.model.examples import EXAMPLES, generate_example_code
from explorer.topics.model.topic import TOPIC
from tests.links import get_refusal
from tests.modeling.helpers import build_model_link, compile_text

FUZZ_TOKENS = [
    *[
        "(",
        ")",
        "[",
        "]",
        ",",
        "~",
        "=",
        "+",
        "-",
        "*",
        "/",
        "^",
        "<",
        "==",
        ";",
        "#",
        "`",
        "²",
        "θ",
        "0",
        "1",
        "-1",
        "0.5",
        "1e30",
        "1e-320",
        "row",
        "y",
        "x",
        "mu",
        "tau",
        "and",
        "not",
        "where",
        "mean",
        "sd",
        "max",
    ],
    *[
        "standardize",
        "log",
        "inv_logit",
        "Normal",
        "Mixture",
        "Flat()",
        "Poisson(2)",
        "Uniform(0,1)",
        '"a"',
        '["a","b"]',
        "[]",
        "[1]",
        "theta[2]",
    ],
    "\n",
]


def mutate_example(rng):
    tokens = re.findall(r"[\w.]+|\n|\S", generate_example_code(rng.choice(list(EXAMPLES))))
    for _ in range(rng.choice([1, 1, 2, 4])):
        index = rng.randrange(min(len(tokens), 75))
        replacement = rng.choice([[], [rng.choice(FUZZ_TOKENS)], [rng.choice(tokens)], [rng.choice(tokens)]])
        tokens[index : index + rng.choice([0, 1, 1, 1])] = replacement
    return " ".join(tokens)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("-2^2", -4),
        ("2^3^2", 512),
        ("2**-1", 0.5),
        ("-(2) - -3", 1),
        ("8 / 4 / 2", 1),
        ("1 < 2 < 2", 0),
        ("not 1 > 2 and 3 >= 3", 1),
        ("（3²＋1）÷ 2", 5),
        ("sd(x) + mean(x) + sum(x) + max(x) + min(2, 5)", 2 + 3 + 9 + 5 + 2),
        ("sum(standardize(x)^2)", 2),
        ("inv_logit(logit(0.2))", 0.2),
        ('sum(where(g == "A", x, 0)) + x[2]', 6 + 3),
    ],
)
def test_an_expression_has_its_arithmetic_value(expression, expected):
    model = compile_text(f'value = {expression}\nx = [1, 3,\n 5]; g = ["a", "b", "a"] # data\nlambda ~ Normal(0, 1)')
    assert float(model.variables["value"].node.payload) == pytest.approx(expected)


def test_roles_follow_from_what_the_data_depend_on():
    model = compile_text(
        'y ~ normal(a[g], 1); new ~ Normal(m, 1); a[g] ~ Normal(m, 1); gap = a["n"] - a["s"]; m ~ Normal(mean(y), 9)\n'
        'y = [1, 2, 3]; g = ["s", "n", "S"]'
    )
    roles = {name: variable.role for name, variable in model.variables.items()}
    expected = {"y": "observed", "new": "prediction", "a": "parameter", "m": "parameter", "gap": "derived", "g": "data"}
    assert roles == expected
    assert model.variables["a"].element_names == ["a[s]", "a[n]"]
    assert list(pickle.loads(pickle.dumps(model)).variables) == list(model.variables)


@pytest.mark.parametrize(
    ("code", "line", "culprit"),
    [
        ("y = [1, 2]\ny ~ Normal(centre, 1)", 2, "centre"),
        ("sigma ~ HalfNormal(1)\ny = 1\ny ~ Normal(0, sigm)", 3, "Did you mean “sigma”"),
        ("y = 1\na ~ Normal(b, 1)\nb ~ Normal(a, 1)", 2, "a → b → a"),
        ("m ~ Normal(0)", 1, "Normal(mean, sd)"),
        ("m ~ Normal(0, 1\ny = 2", 1, "never closed"),
        ("m ~ Normal(0, 1)\r\nm ~ Normal(0, 2)", 2, "line 1"),
        ("x = [1, 2, 3]\ny = [1, 2]\nb ~ Flat()\ny ~ Normal(b * x, 1)", 4, "“y” has 2, and “x” has 3"),
        (
            "r ~ Gamma(1, 1)\ny = [3, -7]\ny ~ Poisson(r)",
            3,
            "-7, which is outside the support of Poisson. This is in row 2",
        ),
        ("p ~ Beta(1, 1)\ny = 11\ny ~ Binomial(10, p)", 3, "11"),
        ("p ~ Beta(1, 1)\ny = 1.5\ny ~ Binomial(10, p)", 3, "1.5"),
        ("t ~ Uniform(0, 1)\ny = [0.01, 4]\ny ~ Uniform(0, t / 2)", 3, "can be 4"),
        ("m ~ Normal(0, -2)", 1, "above 0, not -2"),
        ("m ~ Uniform(3, 2)", 1, "too large"),
        ("n ~ Poisson(9)\ny = 2\ny ~ Binomial(n, 0.5)", 1, "DiscreteUniform"),
        ("n ~ DiscreteUniform(1, 1e9)\ny = 2\ny ~ Binomial(n, 0.5)", 1, "100,000"),
        ("m ~ Flat()", 1, "improper"),
        ("g = [1, 1]\nx = [1, 2]\na[g] ~ Normal(x, 1)", 3, "varies within a group"),
        ("y = [1, 2]\na[row] ~ Normal(0, 1)\nb = a[3]", 3, "no element “3”"),
        ("m ~ Normal(__import__('os'), 1)", 1, "not a function"),
        ("m ~ Normal(" + "(" * 40 + "0" + ")" * 40 + ", 1)", 1, "nested"),
        ("m ~ Normal(" + "-" * 5000 + "0, 1)", 1, "nested"),
        ("m ~ Normal(" + "1 + " * 3000 + "0, 1)", 1, "nested"),
        (f"y = {[0] * 1001}\na[row] ~ Normal(0, 1)\ny ~ Normal(a[row], 1)", 2, "1000 parameters"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_an_error_names_its_line_and_its_cause(code, line, culprit):
    message = get_refusal(build_model_link(code))
    assert f"line {line}:" in message
    assert culprit in message


def test_a_mutated_model_compiles_or_is_refused_in_both_languages():
    rng, outcomes = random.Random(0), set()
    for _ in range(500):
        code = mutate_example(rng)
        try:
            with suppress_float_warnings():
                config = TOPIC.parse_config(Query({"code": code}), None)
                for target in config.compiled.targets.values():
                    gradient = target.compute_log_density_and_gradient(np.ones((target.dimension, 2)))[1]
                    assert gradient.shape == (target.dimension, 2)
                for parameter in config.model.parameters:
                    find_conditional(config.model, parameter)
            outcomes.add("valid")
        except InputError as error:
            assert error.key == "code", code
            assert len({Translator(language).describe_error(error) for language in ("en", "zh")}) == 2
            outcomes.add(error.details["reason"].code)
    assert "valid" in outcomes
    assert len(outcomes) > 10


def test_a_filter_applies_to_the_observed_list_or_is_refused():
    codes = {"code": "x = [1, 2]; y = [1, 2, 3]; m ~ Normal(0, 1); y ~ Normal(m, 1)"}
    model = compile_model(select_dataset(codes, "row > 1", None).sources["code"])
    assert (model.row_count, model.variables["y"].node.payload.ravel().tolist()) == (2, [2, 3])
    with pytest.raises(InputError) as caught:
        select_dataset(codes, "x > 1", None)
    assert Translator("en").describe_error(caught.value) == "filter: The lengths differ: “x” has 2, and “y” has 3."
