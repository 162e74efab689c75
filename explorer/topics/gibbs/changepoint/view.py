"""The changepoint model's controls, findings and full conditionals."""

import numpy as np
from scipy import special

from explorer.i18n.number_format import format_exact, format_number, format_percent
from explorer.i18n.translator import Translator
from explorer.modeling.limits import MAX_CODE_LENGTH
from explorer.topics.gibbs.changepoint.analysis import SYMBOLS, ChangepointResult
from explorer.topics.gibbs.changepoint.codegen import generate_model_text
from explorer.topics.gibbs.changepoint.config import JUMPS, SOURCE, ChangepointConfig
from explorer.topics.gibbs.changepoint.sampler import ChangepointModel
from explorer.topics.shared.model_links import build_model_link
from explorer.views.controls import Select, make_select, make_sliders, make_text_box
from explorer.views.elements import DataTable, Element, Group, Markdown, TableSlot, Text, make_formula

_PRIOR_STOP_COUNT = 31
_LISTED_SWITCH_COUNT = 5


def build_changepoint_controls(config: ChangepointConfig, translate: Translator) -> list[Element]:
    """Return the controls of the data and the prior."""
    controls: list[Element] = [
        make_select(SOURCE, config.source, "gibbs.source.{}", translate, layout="buttons", hides_label=True)
    ]
    if config.source == "example":
        controls.append(Text(translate("gibbs.example.coal"), "aside"))
    elif config.source == "typed":
        controls.append(make_text_box("data", translate, label_key="series", line_count=3))
    else:
        size = format_exact(len(config.model.counts))
        controls += [TableSlot(), Text(translate("gibbs.counted", n=size, skipped=config.skipped_count), "aside")]
    values = {"shape": config.model.shape, "rate": config.model.rate}
    sliders = make_sliders(config.prior_parameters, values, translate, max_stops=_PRIOR_STOP_COUNT)
    heading = Text(translate("gibbs.changepoint.prior"), "label", "prior")
    return [*controls, Group([heading, *sliders], name="prior", style="role-prior")]


def build_jumps_select(config: ChangepointConfig, translate: Translator) -> Select:
    """Return the choice between pure Gibbs sampling and sweeps with Metropolis jumps."""
    return make_select(JUMPS, "on" if config.has_jumps else "off", "gibbs.jumps.{}", translate, layout="buttons")


def choose_changepoint_advice(result: ChangepointResult) -> str:
    """Return the code, under `gibbs.advice`, of the cure for a run that fails its checks."""
    return "longer" if result.config.has_jumps or result.verdict.code == "too-short" else "jumps"


def describe_changepoint(result: ChangepointResult, translate: Translator) -> Markdown:
    """Return the sentence that states the two rates and the most probable change."""
    switch, first_year = int(result.switch_frequencies.argmax()) + 1, result.config.first_year
    before, after = (format_number(rate.diagnosis.mean, rate.diagnosis.sd) for rate in result.quantities[:2])
    text = translate(
        "gibbs.changepoint.found",
        before=before,
        after=after,
        switch=switch,
        when=translate("gibbs.changepoint.after_year", year=first_year + switch - 1) if first_year else "",
        frequency=format_percent(result.switch_frequencies[switch - 1]),
        exact=format_percent(result.run.model.switch_probabilities[switch - 1]),
    )
    return Markdown(text, name="finding", reveals=True)


def build_changepoint_conditional(
    result: ChangepointResult, variable: str, step: int, translate: Translator
) -> list[Element]:
    """Return the full conditional of `variable` with the first chain's values in sweep `step`."""
    model, key = result.run.model, f"gibbs.changepoint.conditional.{variable}"
    if variable == "switch":
        before, after = result.run.path[:2, step, 0]
        probabilities = special.softmax(model.compute_switch_scores(before, after, model.switches))
        indices = np.sort(np.argsort(-probabilities)[:_LISTED_SWITCH_COUNT])
        row = [translate("gibbs.probability"), *map(format_percent, probabilities[indices])]
        return [
            make_formula(translate, key, {"ratio": before / after, "gap": after - before}),
            DataTable(["k", *map(str, indices + 1)], [row], reveals=True),
        ]
    switch, index = int(result.run.carried_switches[step - 1]), list(SYMBOLS).index(variable)
    shape, rate = (parameters[index] for parameters in model.compute_rate_conditionals(switch))
    sums = {"total": round(shape - model.shape), "size": round(rate - model.rate)}
    return [make_formula(translate, key, {"alpha": model.shape, "beta": model.rate, "k": switch, **sums})]


def build_changepoint_model_link(model: ChangepointModel, translate: Translator) -> list[Element]:
    """Return the link "Open as a model" with the exact marginals, or nothing if the series is too long for it."""
    if len(model.counts) > MAX_CODE_LENGTH // 3:
        return []
    means, sds = model.moments
    is_probable = model.switch_probabilities > 1e-5 * model.switch_probabilities.max()
    exact = {"k": (model.switches[is_probable], model.switch_probabilities[is_probable])}
    for index, name in enumerate(("before", "after")):
        grid = np.linspace(max(means[index] - 5 * sds[index], 0), means[index] + 5 * sds[index], 100)
        exact[name] = grid, model.compute_rate_density(index, grid)
    return build_model_link(generate_model_text(model), translate, exact=exact)
