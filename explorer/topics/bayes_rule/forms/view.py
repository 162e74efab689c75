"""The view of the rule's four forms."""

from explorer.i18n.number_format import format_number, format_probability
from explorer.i18n.translator import Translator
from explorer.topics.bayes_rule.forms.analysis import FORM, STEP, FormResult
from explorer.topics.bayes_rule.forms.figure import build_form_figure
from explorer.topics.bayes_rule.forms.models import FORMS, DiscreteForm
from explorer.views.controls import Select, make_select, make_slider, make_sliders
from explorer.views.elements import DataTable, Element, Formula, Group, Link, Markdown, Plot, Text, make_formula
from explorer.views.view import View


def _build_table(result: FormResult, translate: Translator) -> DataTable:
    columns = result.columns
    rows = [
        [
            f"θ = {theta}",
            *(format_number(columns[step][theta], digits=4) for step in ("prior", "likelihood", "kernel")),
            format_probability(columns["posterior"][theta]),
        ]
        for theta in columns["prior"]
    ]
    rows.append([translate("bayes-rule.total"), "1", "", f"m(x) = {format_number(result.evidence, digits=4)}", "1"])
    header = ["", *(translate(f"bayes-rule.column.{step}") for step in columns)]
    return DataTable(header, rows, name="numbers", reveals=True)


def _build_overview(current_name: str, translate: Translator) -> list[Element]:
    cards = [
        Group(
            [
                Text(
                    translate(f"bayes-rule.forms.{name}.name"),
                    "label",
                    "posterior" if name == current_name else "plain",
                ),
                Formula(translate.get_template(f"bayes-rule.forms.{name}.rule")),
            ],
            "card",
        )
        for name in FORMS
    ]
    return [
        Text(translate("bayes-rule.forms.all_four"), "heading"),
        Markdown(translate("bayes-rule.forms.letters")),
        Group(cards[:2], "columns", (1, 1)),
        Group(cards[2:], "columns", (1, 1)),
    ]


def build_form_view(result: FormResult, view_select: Select, translate: Translator) -> View:
    """Return the selected form's worked example, and all four forms as formulas."""
    form, values = result.config.form, result.config.values
    numbers, details = values | {"evidence": result.evidence}, _build_overview(form.name, translate)
    if isinstance(form, DiscreteForm):
        details = [Text(translate("common.numbers"), "heading"), _build_table(result, translate), *details]
    else:
        numbers |= {f"new_{name}": value for name, value in vars(form.compute_distributions(values)[2]).items()}
    main = [
        Plot(build_form_figure(result.config, translate), name="figure"),
        make_slider(STEP, values[STEP.name], translate, plays=True),
        make_formula(translate, f"bayes-rule.forms.{form.name}.formula", numbers),
    ]
    prior_heading, data_heading = (
        Text(translate("common.prior"), "heading", "prior"),
        Text(translate("common.data"), "heading", "likelihood"),
    )
    controls = [
        view_select,
        make_select(
            FORM,
            form.name,
            "bayes-rule.forms.{}.name",
            translate,
            label=translate("bayes-rule.view.forms"),
            hides_label=True,
        ),
        Text(translate(f"bayes-rule.forms.{form.name}.story"), "aside"),
        Group([prior_heading, *make_sliders(form.prior_params, values, translate)], style="role-prior"),
        Group([data_heading, *make_sliders(form.data_params, values, translate)], style="role-likelihood"),
    ]
    details.append(Link(translate("bayes-rule.on_to.updating"), "updating"))
    return View(main, controls, details, main_sliders=[STEP.name, form.prior_params[0].name, form.data_params[0].name])
