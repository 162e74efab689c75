import io
import re

import pytest
from fontTools.ttLib import TTFont

from explorer.views import bundling
from explorer.views.assets import get_asset, list_web_files


@pytest.mark.parametrize("path", ["../api.py", "/etc/hostname", "types.d.ts", "", "figure"])
def test_only_listed_files_are_assets(path):
    assert get_asset(path) is None


def test_the_math_font_is_small_and_has_the_table_that_mathml_needs():
    content, media_type = get_asset("math.woff")
    font = TTFont(io.BytesIO(content))
    assert (media_type, "MATH" in font) == ("font/woff", True)
    assert {*map(ord, "𝜃∑∝Γ≈𝒩√")} <= font.getBestCmap().keys()
    assert len(content) < 250_000


def test_the_stylesheet_defines_every_property_that_it_reads_without_a_fallback():
    styles = get_asset("styles.css").content.decode()
    scripts = "".join(file.read_text("utf-8") for file in list_web_files().values() if file.suffix == ".js")
    defined = {*re.findall(r"(--[\w-]+):", styles + scripts), *re.findall(r'setProperty\("(--[\w-]+)', scripts)}
    assert set(re.findall(r"var\((--[\w-]+)\)", styles)) <= defined


@pytest.fixture
def bundle(tmp_path, monkeypatch):
    def bundle_sources(**sources):
        for name, source in sources.items():
            (tmp_path / f"{name}.js").write_text(source)
        monkeypatch.setattr(bundling, "list_web_files", lambda: {file.name: file for file in tmp_path.iterdir()})
        return bundling.bundle_modules.__wrapped__("main.js")

    return bundle_sources


def test_a_bundle_holds_each_module_once_and_keeps_the_entrys_exports(bundle):
    source = bundle(
        main='import { a } from "./a.js";\nimport { b as c } from "./b.js";\nexport default a + c;',
        a='import { b } from "./b.js";\nexport const a = b;',
        b="export const b = 1;",
    )
    assert (source.count("const b = 1"), source.count("export"), source.count("import")) == (1, 1, 0)
    assert source.index("const b = 1") < source.index("const a = b") < source.index("const { b: c }")


@pytest.mark.parametrize(
    ("source", "message"), [('import { m } from "./main.js";', "cycle"), ("export default 1;", "Unsupported")]
)
def test_a_bundle_refuses_what_it_cannot_link(bundle, source, message):
    with pytest.raises(ValueError, match=message):
        bundle(main='import { a } from "./a.js";', a=source)
