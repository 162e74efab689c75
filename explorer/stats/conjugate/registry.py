"""The conjugate models. Pages, links and the shared tests pick a model up from this list."""

from typing import Any

from explorer.stats.conjugate.base import ConjugateModel, ScalarModel
from explorer.stats.conjugate.beta import BetaBinomialModel, BetaGeometric
from explorer.stats.conjugate.categorical import DirichletCategorical
from explorer.stats.conjugate.gamma import GammaExponential, GammaPoisson, NormalPrecision
from explorer.stats.conjugate.normal import NormalGammaModel, NormalMean
from explorer.stats.conjugate.regression import Regression
from explorer.stats.conjugate.uniform import ParetoUniform

_ALL: tuple[ConjugateModel[Any], ...] = (
    BetaBinomialModel(),
    GammaPoisson(),
    GammaExponential(),
    NormalMean(),
    NormalPrecision(),
    NormalGammaModel(),
    BetaGeometric(),
    ParetoUniform(),
    DirichletCategorical(),
    Regression(),
)
MODELS = {model.name: model for model in _ALL}
SCALAR_MODELS = {name: model for name, model in MODELS.items() if isinstance(model, ScalarModel)}
