"""The pages that exist, the menu that lists them, and the header above each."""

from collections.abc import Sequence
from functools import cache

from explorer.i18n.translator import Translator
from explorer.topics.registry import COURSE, HOME, TOPICS
from explorer.views.controls import make_language_select
from explorer.views.elements import Element, Fold, Link, Text


@cache
def build_navigation(current_slug: str, translate: Translator) -> Sequence[Element]:
    """Return the menu. A group with one page is a plain link."""

    def make_link(slug: str) -> Link:
        return Link(translate(f"{slug}.title"), slug, is_current=slug == current_slug)

    groups: dict[str, list[Link]] = {}
    for slug, entry in TOPICS.items():
        groups.setdefault(entry.group, []).append(make_link(slug))
    menus = (
        Fold(translate(f"common.group.{group}"), links, name=f"menu-{group}") if len(links) > 1 else links[0]
        for group, links in groups.items()
    )
    return make_link(HOME), *menus, make_link(COURSE)


def build_header(slug: str, translate: Translator) -> list[Element]:
    """Return the page's heading and the language switch."""
    return [
        Text(translate(f"{slug}.heading"), "title", name="heading"),
        make_language_select(translate.language),
    ]
