"""The manual's relative links resolve, and every page has a reference."""

import re
from pathlib import Path

import pytest

from explorer.topics.registry import TOPICS

ROOT = Path(__file__).parents[1]
DOCUMENTS = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
CODE_BLOCK = re.compile(r"^ *(`{3,}).*?^ *\1$", re.MULTILINE | re.DOTALL)


def read_prose(path):
    return CODE_BLOCK.sub("", path.read_text("utf-8"))


def list_anchors(path):
    """Return the anchors that GitHub generates for the headings of `path`."""
    headings = re.findall(r"^#+ (.+)", read_prose(path), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def list_relative_links(path):
    links = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", read_prose(path)))
    return [link for link in links if "://" not in link]


def is_link_valid(path, link):
    file_name, _, anchor = link.partition("#")
    target = path.parent / file_name if file_name else path
    return target.exists() and (not anchor or anchor in list_anchors(target))


@pytest.mark.parametrize("path", DOCUMENTS, ids=lambda path: path.relative_to(ROOT).as_posix())
def test_relative_links_and_anchors_resolve(path):
    assert [link for link in list_relative_links(path) if not is_link_valid(path, link)] == []


@pytest.mark.parametrize("slug", TOPICS)
def test_every_page_has_a_reference_in_the_index(slug):
    assert (ROOT / "docs" / "pages" / f"{slug}.md").is_file()
    assert f"pages/{slug}.md" in list_relative_links(ROOT / "docs" / "links.md")
