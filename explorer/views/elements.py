"""The output elements and containers of a view. They hold translated text and know nothing of any host."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import is_not
from string import Template
from typing import Any, Literal

from explorer.i18n.number_format import format_latex
from explorer.i18n.translator import Translator
from explorer.views.charts import Chart
from explorer.views.figure import Figure


@dataclass(frozen=True, kw_only=True)
class Element:
    """One node of a view.

    Attributes:
        name: Identifies the element for lessons, exports and the renderer. Unique in its view, if set.
        reveals: Whether it gives the posterior away. Lecture mode omits it while the class predicts.
        style: CSS class names, separated by spaces.
    """

    name: str = ""
    reveals: bool = False
    style: str = ""


@dataclass(frozen=True)
class Text(Element):
    """Plain text, safe for a user's words. `role` is a colour of the palette."""

    text: str
    kind: Literal["paragraph", "aside", "label", "heading", "title"] = "paragraph"
    role: str = "plain"


@dataclass(frozen=True)
class Markdown(Element):
    """Trusted Markdown with inline HTML and `$…$` formulas. It must never hold a user's text."""

    source: str


@dataclass(frozen=True)
class Note(Element):
    """A highlighted message in plain text, with an optional bold `lead`. Without a lead, "rejected" is an alert."""

    text: str
    role: str = "posterior"
    lead: str = ""


@dataclass(frozen=True)
class Formula(Element):
    """Display LaTeX. The renderer wraps it at top-level relations and at `\\quad`."""

    latex: str


@dataclass(frozen=True)
class Code(Element):
    """Source code with a copy button."""

    text: str
    language: str = "python"


@dataclass(frozen=True)
class DataTable(Element):
    """A table of plain text. Each row starts with its name, unless `row_styles` gives each row a CSS class.

    `best` holds the (row, column) of each starred cell; columns are counted after the name.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    best: Collection[tuple[int, int]] = ()
    row_styles: Sequence[str] = ()


@dataclass(frozen=True)
class Image(Element):
    """An image at a `data:` URL, or at a path relative to the renderer's files."""

    source: str
    description: str


@dataclass(frozen=True)
class Link(Element):
    """A link to another page. Without `keys`, that page opens with the current problem, or as it was left."""

    label: str
    page: str
    keys: Mapping[str, str] | None = None
    children: Sequence[Element] = ()  # shown inside the link, as in a gallery card
    is_current: bool = False


@dataclass(frozen=True)
class Plot(Element):
    """A live figure with its sentence. It follows every slider of the view whose key is in `figure.values`."""

    figure: Figure


@dataclass(frozen=True)
class ChartPlot(Element):
    """An Altair chart, which changes when a slider is released."""

    chart: Chart
    description: str


@dataclass(frozen=True)
class Player(Element):
    """A sampler's run with its transport controls.

    Attributes:
        run: The packed figure and draws. A transport sends equal bytes only once.
        cue: JSON values that change without a new run: the playhead, speed, burn-in and nearby step annotations.
        figure: The background figure, if sliders move it.
        annotate: Returns the cue entries that hold the step annotations around a step, for a host without a server.
    """

    run: bytes
    cue: Mapping[str, Any]
    figure: Figure | None = None
    annotate: Callable[[int], Mapping[str, Any]] | None = None


@dataclass(frozen=True)
class Download(Element):
    """A button that saves a file. `build` yields its content in blocks, and runs only on a click."""

    label: str
    file_name: str
    media_type: str
    build: Callable[[], Iterable[bytes]]
    is_disabled: bool = False


@dataclass(frozen=True)
class TableSlot(Element):
    """Where a host puts its controls for the user's table, when the topic requests one."""


@dataclass(frozen=True)
class Group(Element):
    """A container. A "row" wraps; "columns" have relative `widths` and stack on a phone; "tabs" have `titles`."""

    children: Sequence[Element]
    layout: Literal["stack", "row", "columns", "grid", "card", "tabs"] = "stack"
    widths: Sequence[float] = ()
    titles: Sequence[str] = ()


@dataclass(frozen=True)
class Fold(Element):
    """A collapsible section, which needs a `name`. `load` builds costly children, and runs only while it is open."""

    title: str
    children: Sequence[Element] = ()
    is_open: bool = False
    load: Callable[[], Sequence[Element]] | None = None


@dataclass(frozen=True)
class Dialog(Element):
    """A modal dialog, or a side panel if not `is_modal`. Its close button and Escape send `close_action`."""

    title: str
    children: Sequence[Element]
    close_action: str
    is_modal: bool = field(default=True, kw_only=True)


_CONTAINERS = (Group, Fold, Dialog, Link)


def make_formula(translate: Translator, key: str, values: Mapping[str, Any], *, reveals: bool = True) -> Formula:
    """Return the LaTeX string `key` with each `$name` replaced by that entry of `values`."""
    template = Template(translate.get_template(key))
    numbers = {name: format_latex(float(values[name])) for name in template.get_identifiers()}
    return Formula(template.substitute(numbers), reveals=reveals)


def iterate_elements(elements: Iterable[Element]) -> Iterator[Element]:
    """Yield each element and its descendants, parents first."""
    for element in elements:
        yield element
        if isinstance(element, _CONTAINERS):
            yield from iterate_elements(element.children)


def map_elements(elements: Iterable[Element], transform: Callable[[Element], Element | None]) -> list[Element]:
    """Return the tree with `transform` applied to each element, children first. None removes an element."""
    mapped = []
    for element in elements:
        if isinstance(element, _CONTAINERS):
            children = map_elements(element.children, transform)
            if len(children) != len(element.children) or any(map(is_not, children, element.children, strict=True)):
                element = replace(element, children=children)
        if (result := transform(element)) is not None:
            mapped.append(result)
    return mapped
