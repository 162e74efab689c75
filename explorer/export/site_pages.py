"""The chunk of each route of the static site: the course's contents, steps and glossary, and the gallery."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from explorer.course.figures import StepFigure
from explorer.course.glossary import build_glossary, load_glossary, normalize_search_text
from explorer.course.layout import CONTROL_PREFIX, SAMPLE_FIGURE, build_contents, lay_out_step
from explorer.course.lessons import Lesson
from explorer.course.library import locate_lesson_errors
from explorer.course.progress import CourseProgress
from explorer.course.steps import StepElements
from explorer.export.chunk import Chunk, Placeholder, Transition
from explorer.export.figure import build_view_node, choose_sliders, evaluate_link, lay_out_figure
from explorer.export.lesson_steps import ANNOTATED_STEP_COUNT, build_step_chunk
from explorer.export.slider_grid import build_grid_node
from explorer.i18n.translator import Translator
from explorer.topics.registry import TOPICS, get_topic
from explorer.views.controls import Button, Edit, Select, TextBox, make_language_select
from explorer.views.elements import Element, Group, Link, Markdown, Text, map_elements
from explorer.views.page import Page
from explorer.views.view import View

CONTENTS, GLOSSARY, GALLERY = "course", "glossary", "gallery"
_MAX_GALLERY_STATE_COUNT, _MAX_GALLERY_STATE_BYTES = 64, 120_000
_MAX_SAMPLE_STATE_COUNT = 400
_LESSON_KEY, _STEP_KEY, _SEARCH_KEY = (f"{CONTROL_PREFIX}{name}" for name in ("lesson", "step", "term"))


def list_routes(lessons: Sequence[Lesson], slugs: Sequence[str]) -> list[str]:
    """Return every route, the opening one first."""
    step_routes = [route for lesson in lessons for route, _ in _list_step_routes(lesson)]
    preset_routes = [f"{slug}/{preset.name}" for slug in slugs for preset in get_topic(slug).presets]
    return [CONTENTS, GLOSSARY, GALLERY, *step_routes, *slugs, *preset_routes]


def _list_step_routes(lesson: Lesson) -> list[tuple[str, str]]:
    return [(f"{CONTENTS}/{lesson.name}/{number}", step.task_key) for number, step in enumerate(lesson.steps, 1)]


def _get_signature(button: Button) -> str:
    return "&".join(f"{key}={text or ''}" for key, text in button.changes.items())


@dataclass(frozen=True)
class SiteBuilder:
    """Builds the routes of one language. `slugs` are the topics in the gallery."""

    lessons: Sequence[Lesson]
    slugs: Sequence[str]
    translate: Translator

    def _build_page(self, route: str, heading: str, body: Sequence[Element]) -> Page:
        translate, section = self.translate, route.partition("/")[0]
        labels = {CONTENTS: "course.title", GALLERY: "export.gallery", GLOSSARY: "course.view.glossary"}
        current = section if section in labels else GALLERY
        return Page(
            f"{heading} · {translate('common.app')}",
            translate.language,
            [Link(translate(key), name, is_current=name == current) for name, key in labels.items()],
            [Text(heading, "title", name="heading"), make_language_select(translate.language)],
            body,
            scroll_key=route,
        )

    def _build_static_chunk(self, route: str, heading: str, body: Sequence[Element]) -> Chunk:
        return Chunk([build_grid_node(lambda edits: self._build_page(route, heading, body), (), 1, 0)])

    def _build_step(self, route: str, lesson: Lesson, number: int) -> Chunk:
        translate = self.translate
        ticks = {
            f"⟦{step.task_key}⟧": Placeholder([step.task_key], ["", " ✓"]) for step in lesson.steps if step.task_key
        }

        def add_ticks(element: Element) -> Element:
            if not (isinstance(element, Select) and element.key == _STEP_KEY):
                return element
            suffixes = [step.task_key and f"⟦{step.task_key}⟧" for step in lesson.steps]
            return replace(
                element, options={key: key + suffix for key, suffix in zip(element.options, suffixes, strict=True)}
            )

        def lay_out(elements: StepElements) -> Page:
            body = lay_out_step(self.lessons, lesson, number, elements, CourseProgress({}), translate)
            return self._build_page(route, translate("course.heading"), map_elements(body, add_ticks))

        with locate_lesson_errors(lesson, number):
            chunk = build_step_chunk(lesson.steps[number - 1], translate, lay_out)
        routes = {f"{_STEP_KEY}={index}": target for index, (target, _) in enumerate(_list_step_routes(lesson), 1)}
        for button in chunk.nodes[0].states[0].page.iterate():
            if isinstance(button, Button) and _LESSON_KEY in button.changes:
                name, step = button.changes[_LESSON_KEY], button.changes[_STEP_KEY]
                routes[_get_signature(button)] = f"{CONTENTS}/{name}/{step}" if name else CONTENTS
        for node in chunk.nodes:
            node.transitions = node.transitions | {
                key: Transition(routes=[(target, "")]) for key, target in routes.items()
            }
        return replace(chunk, placeholders=ticks)

    def _build_contents(self) -> Chunk:
        """The list of lessons. Its statuses are placeholders, and its buttons lead to the first unfinished task."""
        translate, lessons = self.translate, {f"lesson-{lesson.name}": lesson for lesson in self.lessons}
        all_task_keys = [key for lesson in self.lessons for key in lesson.task_keys]
        task_count = len(all_task_keys)
        begin_label = translate("course.begin", title=self.lessons[0].title)
        placeholders = {
            "⟦begin⟧": Placeholder(all_task_keys, [begin_label, *[translate("export.resume")] * task_count]),
            "⟦count⟧": Placeholder(
                all_task_keys,
                [translate("export.task_count", done=done, size=task_count) for done in range(task_count + 1)],
            ),
        }
        transitions = {
            "resume": Transition(routes=[route for lesson in self.lessons for route in _list_step_routes(lesson)])
        }
        for name, lesson in lessons.items():
            size = len(lesson.task_keys)
            statuses = [translate("course.begun", done=done, size=size) for done in range(1, size)]
            placeholders[f"⟦{name}⟧"] = Placeholder(lesson.task_keys, ["", *statuses, translate("course.done")])
            transitions[name] = Transition(routes=_list_step_routes(lesson))
        count_text = translate(
            "course.finished_count", done=sum(not one.task_keys for one in self.lessons), size=len(lessons)
        )

        def add_progress(element: Element) -> Element | None:
            if isinstance(element, Group) and element.name in lessons:
                button, *others = element.children
                status = Text(f"⟦{element.name}⟧", "label", "posterior")
                return replace(element, children=[replace(button, changes={}, action=element.name), *others, status])  # type: ignore[call-arg]
            if isinstance(element, Button) and element.kind == "primary":
                return replace(element, label="⟦begin⟧", changes={}, action="resume")
            if isinstance(element, Text) and element.text == count_text:
                return replace(element, text="⟦count⟧")
            return None if isinstance(element, Link) or element.name == "figure-footer" else element

        def render_page(edits: Sequence[Edit]) -> Page:
            figure = StepFigure(SAMPLE_FIGURE, translate)
            for edit in edits:
                figure = replace(figure, changes=figure.apply_edit(edit))
            # With one entry, the page has the buttons that save and erase progress.
            body = build_contents(self.lessons, CourseProgress({"": "1"}), figure.build_elements(), translate)
            return self._build_page(CONTENTS, translate("course.heading"), map_elements(body, add_progress))

        node = build_grid_node(render_page, None, _MAX_SAMPLE_STATE_COUNT, _MAX_GALLERY_STATE_BYTES)
        return Chunk([replace(node, transitions=transitions)], placeholders=placeholders)

    def _build_glossary(self) -> Chunk:
        translate = self.translate
        body = [
            TextBox(_SEARCH_KEY, translate("course.search"), style="glossary-search"),
            build_glossary("", translate),
        ]
        search_texts = {
            f"entry-{term_id}": " ".join([*entry.search_names, normalize_search_text(entry.meaning)])
            for term_id, entry in load_glossary(translate.language).items()
        }
        chunk = self._build_static_chunk(GLOSSARY, translate("course.view.glossary"), body)
        return replace(chunk, search_key=_SEARCH_KEY, search_texts=search_texts)

    def _list_preset_links(self, slug: str, route: str) -> Element:
        links = [
            Link(
                self.translate(f"{slug}.try.{preset.name}"),
                target := f"{slug}/{preset.name}",
                is_current=target == route,
            )
            for preset in get_topic(slug).presets
        ]
        return Group(links, "row", name="preset-links")

    def _build_gallery(self) -> Chunk:
        translate = self.translate
        cards = [
            Group(
                [Link(translate(f"{slug}.title"), slug), Text(translate(f"{slug}.summary"), "aside")],
                "card",
            )
            for slug in self.slugs
        ]
        return self._build_static_chunk(GALLERY, translate("export.gallery"), [Group(cards, "grid")])

    def _build_topic(self, route: str, slug: str, preset_name: str) -> Chunk:
        translate, topic = self.translate, get_topic(slug)
        keys = next((dict(preset.keys) for preset in topic.presets if preset.name == preset_name), {})
        evaluation = evaluate_link(slug, keys, None, translate.language)
        footer = [Text(translate("common.try"), "heading"), self._list_preset_links(slug, route)]
        explanation = [Markdown(translate(f"{slug}.see.{preset_name}"))] if preset_name else []
        slider_keys = choose_sliders(evaluation.view, None)

        def build_page(view: View) -> Page:
            body = [*explanation, *lay_out_figure(view, slider_keys), *footer]
            return self._build_page(route, translate(f"{slug}.heading"), body)

        node = build_view_node(evaluation, slider_keys, build_page, _MAX_GALLERY_STATE_COUNT, _MAX_GALLERY_STATE_BYTES)
        return Chunk([node], annotated_step_count=ANNOTATED_STEP_COUNT)

    def build_chunk(self, route: str) -> Chunk:
        """Return the chunk of one of `list_routes`."""
        builders = {CONTENTS: self._build_contents, GLOSSARY: self._build_glossary, GALLERY: self._build_gallery}
        if route in builders:
            return builders[route]()
        section, _, rest = route.partition("/")
        if section in TOPICS:
            return self._build_topic(route, section, rest)
        name, _, number = rest.rpartition("/")
        return self._build_step(route, next(lesson for lesson in self.lessons if lesson.name == name), int(number))
