"""The home page's live figure, gallery and directions."""

from dataclasses import replace

from explorer.i18n.translator import Translator
from explorer.topics.home.gallery import list_gallery_entries
from explorer.topics.shared.problem.controls import build_data_sliders, build_prior_controls
from explorer.topics.updating.config import UpdatingConfig
from explorer.topics.updating.figures.posterior import build_posterior_figure
from explorer.views.elements import Element, Group, Image, Link, Markdown, Plot, Text
from explorer.views.view import View

# Lower than on Updating, so that the gallery starts on the first screen.
_FIGURE_HEIGHT = 280


def _build_gallery(translate: Translator) -> Group:
    cards = []
    for entry in list_gallery_entries():
        title = translate(f"{entry.prefix}.title")
        image = Image(entry.get_image_path(translate.language), translate("home.picture", title=title))
        summary = Text(translate(f"{entry.prefix}.summary"), "aside")
        cards.append(Link(title, entry.page, entry.keys, [image, summary], name=f"gallery-{entry.name}"))
    return Group(cards, "grid", name="gallery")


def _build_directions(translate: Translator) -> Group:
    links = {
        "student": [Link(translate("home.student.course"), "course")],
        "teacher": [
            Link(translate("home.teacher.upload"), "updating", {"model": "gamma-poisson", "source": "file"}),
            Link(translate("home.teacher.slow"), "mcmc", {"walkers": "1", "speed": "slow", "at": "0"}),
            Link(translate("home.teacher.sheet"), "course", {"view": "sheet"}),
        ],
    }
    cards = [
        Group(
            [
                Text(translate(f"home.{reader}.title"), "heading"),
                Markdown(translate(f"home.{reader}.text")),
                *reader_links,
            ],
            "card",
        )
        for reader, reader_links in links.items()
    ]
    return Group(cards, "columns", (1, 1))


def build_view(config: UpdatingConfig, translate: Translator) -> View:
    """Return the figure of `config` with its sliders, above the gallery."""
    problem, figure = config.problem, build_posterior_figure(config, translate)
    if problem.model.name == "beta-binomial":
        figure = replace(figure, height=_FIGURE_HEIGHT)
    data_heading = Text(translate("common.data"), "heading", "likelihood")
    controls: list[Element] = [
        *build_prior_controls(problem, translate),
        Group([data_heading, *build_data_sliders(problem, translate)], style="role-likelihood"),
        Link(translate("home.carry_on"), "updating", config.problem_keys),
    ]
    return View(
        [Markdown(translate("home.welcome")), Plot(figure, name="figure")],
        controls,
        [Text(translate("home.gallery"), "heading"), _build_gallery(translate), _build_directions(translate)],
        main_sliders=[parameter.name for parameter in (*problem.model.prior_params, *problem.data_params)[:3]],
    )
