"""Every page's opening view and presets, in both languages, on a laptop and on a phone."""

import pytest

from explorer.core.query import build_link
from explorer.topics.registry import COURSE, PAGES, get_page_topic
from tests.browser.layout import find_layout_faults

WIDTHS = (1366, 390)
IS_RESIZED = """() => [...document.querySelectorAll('.be-stage')].every((stage) =>
  !stage.checkVisibility()
  || Math.abs(stage.querySelector('.be-axes').viewBox.baseVal.width - stage.clientWidth) < 1)"""


@pytest.mark.parametrize("slug", PAGES)
def test_no_formula_is_clipped_and_no_labels_overlap(tab, slug):
    presets = () if slug == COURSE else get_page_topic(slug).presets
    # A new run would otherwise play, and use the processor.
    tab.page.emulate_media(reduced_motion="reduce")
    faults, widths = {}, list(WIDTHS)
    for name, keys in {"opening view": {}, **{preset.name: preset.keys for preset in presets}}.items():
        for language in ("en", "zh"):
            tab.visit(build_link(slug, {**keys, "lang": language}))
            assert tab.page.locator(".be-status").is_hidden()
            for width in widths:
                tab.page.set_viewport_size({"width": width, "height": 768})
                tab.page.wait_for_function(IS_RESIZED)
                if found := find_layout_faults(tab.page):
                    faults[name, language, width] = found
            # The next view starts at the width that this one ended at.
            widths.reverse()
    assert faults == {}
