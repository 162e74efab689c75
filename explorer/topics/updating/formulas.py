"""The update rule with the current numbers in it."""

import re
from functools import lru_cache

import numpy as np

from explorer.core.arrays import Values
from explorer.i18n.number_format import format_latex
from explorer.i18n.translator import Translator
from explorer.stats.conjugate.base import ConjugateModel
from explorer.stats.observations import SufficientStatistics
from explorer.views.figure import RichText

_OPERATOR_AT_END = re.compile(r"(?:[+-]|\\times)\s*$")
# Sums of round slider stops recur in every sweep.
_format_recurring = lru_cache(maxsize=4096)(format_latex)


def fill_update_rule(
    model: ConjugateModel[object], values: Values, stats: SufficientStatistics, translate: Translator
) -> RichText:
    """Return the LaTeX of the model's update rule. A number that a slider changes has one text for each frame."""
    numbers = {**values, **model.compute_formula_values(values, stats)}
    literals_and_names = re.split(r"\$(\w+)", translate.get_template(f"models.{model.name}.rule"))
    parts: RichText = [literals_and_names[0]]
    for index in range(1, len(literals_and_names), 2):
        follows_operator = _OPERATOR_AT_END.search(literals_and_names[index - 1])
        texts = [
            f"({_format_recurring(number)})" if number < 0 and follows_operator else _format_recurring(number)
            for number in np.ravel(numbers[literals_and_names[index]]).tolist()
        ]
        parts += [texts[0] if len(texts) == 1 else texts, literals_and_names[index + 1]]
    return parts
