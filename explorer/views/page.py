"""A whole page, as the renderer receives it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from explorer.views.controls import Slider
from explorer.views.elements import Element, iterate_elements, map_elements

REGIONS = ("navigation", "header", "body", "overlays")


@dataclass(frozen=True)
class Page:
    """The elements of a page, by region.

    Attributes:
        title: The document's title.
        navigation: A Link for each page outside a group, and a Fold of Links for each group.
        header: The heading, then the page's tools, in one row.
        overlays: Dialogs and bars that float over the page.
        style: CSS class names for the root, such as "presenting" or "embed".
        scroll_key: When it changes, the renderer scrolls to the top and moves the focus there.
        labels: The renderer's own strings, by name.
    """

    title: str
    language: str
    navigation: Sequence[Element] = ()
    header: Sequence[Element] = ()
    body: Sequence[Element] = ()
    overlays: Sequence[Element] = ()
    style: str = ""
    scroll_key: str = ""
    labels: Mapping[str, str] = field(default_factory=dict)

    def iterate(self) -> Iterator[Element]:
        """Yield every element, parents first."""
        return iterate_elements([*self.navigation, *self.header, *self.body, *self.overlays])

    def index_sliders(self) -> dict[str, Slider]:
        """Return the sliders by key."""
        return {element.key: element for element in self.iterate() if isinstance(element, Slider)}

    def map(self, transform: Callable[[Element], Element | None]) -> Self:
        """Return the page with `transform` applied to every element outside the navigation."""
        return replace(
            self,
            header=map_elements(self.header, transform),
            body=map_elements(self.body, transform),
            overlays=map_elements(self.overlays, transform),
        )
