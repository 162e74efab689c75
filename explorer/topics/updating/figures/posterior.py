"""Selects the figure that suits a model's posterior."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from explorer.i18n.translator import Translator
from explorer.stats.conjugate.categorical import Dirichlet
from explorer.stats.conjugate.normal_gamma import NormalGamma
from explorer.stats.conjugate.regression import LineDistribution
from explorer.topics.updating.config import UpdatingConfig
from explorer.topics.updating.figures.densities import build_joint_figure, build_scalar_figure
from explorer.topics.updating.figures.dirichlet import build_dirichlet_figure
from explorer.topics.updating.figures.regression import build_regression_figure
from explorer.views.figure import Figure

_BUILDERS: dict[type, Callable[[UpdatingConfig, dict[str, Any], Translator, bool], Figure]] = {
    NormalGamma: build_joint_figure,
    Dirichlet: build_dirichlet_figure,
    LineDistribution: build_regression_figure,
}


def build_posterior_figure(config: UpdatingConfig, translate: Translator) -> Figure:
    """Return the prior, the likelihood and the posterior. The axes fit the whole sample, and hold still as it plays."""
    final_stages = config.compute_stages({**config.values, "seen": np.inf})
    build = partial(
        _BUILDERS.get(type(final_stages["posterior"]), build_scalar_figure), config, final_stages, translate
    )
    return replace(build(False), build_neutral=partial(build, True))
