"""What a topic shows, as data that any host can consume."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

from explorer.views.controls import Control
from explorer.views.elements import Element, Player, Plot, iterate_elements, map_elements


@dataclass(frozen=True)
class View:
    """A topic's figure, controls and results.

    Attributes:
        main: The main Plot or Player, and what belongs directly under it: its play slider, formula and verdict.
            Lecture mode, an embedded page and an exported figure show this part.
        controls: The controls beside it.
        details: The tables and explanations further down.
        extras: Named elements that the page omits but a lesson may pick.
        main_sliders: The keys of up to three sliders that an exported figure offers by default.
        has_posterior: Whether lecture mode has anything to hide.
        is_wide: Gives `main` the full width, with the controls in a narrower column.
        has_wide_controls: Gives the controls a wider column, as an editor needs.
    """

    main: Sequence[Element]
    controls: Sequence[Element] = ()
    details: Sequence[Element] = ()
    extras: Sequence[Element] = ()
    main_sliders: Sequence[str] = ()
    has_posterior: bool = True
    is_wide: bool = False
    has_wide_controls: bool = False

    def iterate(self) -> Iterator[Element]:
        """Yield every element, parents first."""
        return iterate_elements([*self.main, *self.controls, *self.details, *self.extras])

    def map(self, transform: Callable[[Element], Element | None]) -> Self:
        """Return the view with `transform` applied to every element. None removes an element."""
        return replace(
            self,
            main=map_elements(self.main, transform),
            controls=map_elements(self.controls, transform),
            details=map_elements(self.details, transform),
            extras=map_elements(self.extras, transform),
        )

    def find(self, name: str) -> Element | None:
        """Return the element called `name`, else the control whose key is `name`, else None."""
        elements = list(self.iterate())
        named = (element for element in elements if element.name == name)
        keyed = (element for element in elements if isinstance(element, Control) and element.key == name)
        return next(named, None) or next(keyed, None)

    @property
    def picture(self) -> Plot | Player | None:
        """The first Plot or Player of `main`."""
        return next((element for element in iterate_elements(self.main) if isinstance(element, Plot | Player)), None)
