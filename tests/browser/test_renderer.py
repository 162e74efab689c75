"""The renderer on its own: pages built here, and a transport whose answers a test can delay."""

import io
import re
from xml.etree import ElementTree

import altair as alt
import numpy as np
import pytest
from PIL import Image as Bitmap
from playwright.sync_api import expect

from explorer.core.parameters import Number
from explorer.views.charts import Chart, build_rows, cache_spec
from explorer.views.controls import Button, CellGrid, FileInput, MultiSelect, Select, Slider, TextBox, Toggle
from explorer.views.elements import ChartPlot, DataTable, Dialog, Fold, Formula, Group, Link, Markdown, Note, Plot, Text
from explorer.views.figure import Figure, Mark, Panel, Scene, fill_template, make_label
from explorer.views.page import Page
from tests.browser.layout import find_layout_faults
from tests.browser.renderer_host import RendererHost
from tests.waiting import wait_until

SLOPE = Number("slope", 1, slider=(0, 10), is_integer=True)
X = np.linspace(0, 1, 21)


@pytest.fixture(scope="module")
def shared_host(browser):
    page = browser.new_page()
    yield RendererHost(page)
    page.close()


@pytest.fixture
def host(shared_host):
    errors = []

    def record_error(error):
        errors.append(str(error))

    shared_host.page.on("pageerror", record_error)
    yield shared_host
    shared_host.page.remove_listener("pageerror", record_error)
    assert errors == []


def make_page(*body, **fields):
    return Page("Test", "en", body=body, **fields)


def draw_line(values):
    texts = [f"{slope:g}" for slope in np.ravel(values["slope"])]
    mark = Mark("curve", "posterior", X, values["slope"] * X)
    return Scene([mark], fill_template("Slope {slope}", slope=texts), ["y=", texts, "x"])


def build_line_page(keys):
    slope = float(keys.get("slope", 1))
    figure = Figure([Panel((0, 1), (0, 10), "x", "y", drags=keys.get("drags", ""))], draw_line, {"slope": slope})
    main = [Plot(figure), Formula(f"y={slope:g}x", name="live-formula")]
    controls = [
        *([Note(keys["note"])] if "note" in keys else []),
        Slider("slope", "Slope", SLOPE, slope, plays=True, text=f"{slope:g}"),
        TextBox("title", "Title", text=keys.get("title", ""), error=keys.get("error", "")),
        Button("Save", action="save", shortcuts=["ArrowRight", "PageDown"]),
    ]
    workspace = Group([Group(main, name="main"), Group(controls, name="controls")], "columns", name="workspace")
    presets = Group([Markdown("text\n\n" * 30), Button("Steep", {"slope": "9"})], name="presets")
    return make_page(workspace, *([] if keys.get("style") else [presets]), style=keys.get("style", ""))


def mount_figure(host, panels, marks, **options):
    figure = Figure(panels, lambda values: Scene(marks), {})
    return host.mount(lambda keys: make_page(Plot(figure)), **options).page


def get_slider_point(page, fraction):
    track = page.locator("input[type=range]").bounding_box()
    return track["x"] + 9 + fraction * (track["width"] - 18), track["y"] + track["height"] / 2


def test_a_drag_shows_frames_and_sends_one_edit_on_release(host):
    page = host.mount(build_line_page).page
    assert host.frame_requests == []
    page.mouse.move(*get_slider_point(page, 0.1))
    host.wait_until_idle()
    assert host.frame_requests == ["slope"]
    page.mouse.down()
    page.mouse.move(*get_slider_point(page, 0.7))
    expect(page.locator(".be-reading")).to_have_text("Slope 7")
    expect(page.locator(".be-formula")).to_have_text("y=7x")
    frame = page.locator("path.shape-curve").get_attribute("d")
    assert host.edits == []
    page.mouse.up()
    host.wait_until_idle()
    assert [(edit.changes, edit.is_drag) for edit in host.edits] == [({"slope": "7"}, True)]
    assert page.locator("path.shape-curve").get_attribute("d") == frame
    assert host.asset_requests == ["math.woff"]


def test_an_answer_in_mid_drag_leaves_the_slider_and_its_frame(host):
    page = host.mount(build_line_page).page
    page.mouse.move(*get_slider_point(page, 0.1))
    page.mouse.down()
    page.mouse.move(*get_slider_point(page, 0.5))
    host.refresh(note="A new element before the slider")
    expect(page.locator(".be-reading")).to_have_text("Slope 5")
    page.mouse.move(*get_slider_point(page, 0.8))
    page.mouse.up()
    assert host.wait_until_idle().keys["slope"] == "8"


def test_a_key_press_is_drawn_at_once_while_the_frames_of_an_answer_are_loading(host):
    page = host.mount(build_line_page).page
    page.locator("input[type=range]").focus()
    host.wait_until_idle().close_gate("frameGate")
    page.keyboard.press("ArrowRight")
    wait_until(lambda: page.evaluate("true") and len(host.frame_requests) == 2)
    assert page.locator(".be-reading").text_content() == "Slope 2"
    page.keyboard.press("ArrowRight")
    assert page.locator(".be-reading").text_content() == "Slope 3"
    assert host.open_gate().keys["slope"] == "3"
    assert page.locator(".be-reading").text_content() == "Slope 3"


def test_play_steps_through_the_stops_and_pause_sends_the_last(host):
    page = host.mount(build_line_page).page
    page.get_by_role("button", name="Play").click()
    expect(page.locator(".be-reading")).not_to_have_text("Slope 1")
    assert host.edits == []
    page.get_by_role("button", name="Pause").click()
    assert len(host.wait_until_idle().edits) == 1
    expect(page.locator(".be-reading")).to_have_text(f"Slope {host.keys['slope']}")


def test_dragging_in_a_panel_moves_its_slider(host):
    page = host.mount(build_line_page, drags="slope", slope="6").page
    area = page.locator(".be-drag").bounding_box()
    page.mouse.click(area["x"] + area["width"] - 1, area["y"] + 50)
    assert [edit.changes for edit in host.wait_until_idle().edits] == [{"slope": "1"}]


def test_an_answer_keeps_the_focus_the_caret_and_uncommitted_text(host):
    page = host.mount(build_line_page).page
    page.get_by_label("Title").press_sequentially("ac")
    page.keyboard.press("ArrowLeft")
    host.refresh(note="A new element before the box")
    page.keyboard.type("b")
    expect(page.get_by_label("Title")).to_have_value("abc")


def test_text_typed_after_an_edit_survives_its_answer(host):
    page = host.mount(build_line_page).page
    host.close_gate()
    page.get_by_label("Title").press_sequentially("one")
    page.keyboard.press("Enter")
    page.keyboard.type(" two")
    host.open_gate()
    expect(page.get_by_label("Title")).to_have_value("one two")


@pytest.mark.parametrize("how", ["click", "click without blur", "shortcut"])
def test_uncommitted_text_is_sent_before_an_action(host, how):
    page = host.mount(build_line_page).page
    page.get_by_label("Title").fill("typed")
    button = page.get_by_role("button", name="Save", exact=True)
    # Safari on a phone leaves the focus in the box.
    actions = {
        "click": button.click,
        "click without blur": lambda: button.dispatch_event("click"),
        "shortcut": lambda: page.keyboard.press("PageDown"),
    }
    actions[how]()
    edits = host.wait_until_idle().edits
    assert [(edit.changes, edit.action) for edit in edits] == [({"title": "typed"}, ""), ({}, "save")]


def test_a_double_click_is_one_action(host):
    host.mount(build_line_page).page.get_by_role("button", name="Save", exact=True).dblclick()
    assert [edit.action for edit in host.wait_until_idle().edits] == ["save"]


def test_an_arrow_key_is_a_shortcut_only_outside_controls(host):
    page = host.mount(build_line_page).page
    page.keyboard.press("ArrowRight")
    page.get_by_label("Title").press("ArrowRight")
    page.locator("input[type=range]").press("ArrowRight")
    assert [(edit.action, edit.changes) for edit in host.wait_until_idle().edits] == [
        ("save", {}),
        ("", {"slope": "2"}),
    ]


def test_an_error_is_an_alert_that_describes_its_control(host):
    page = host.mount(build_line_page, error="Too <b>long</b>").page
    expect(page.locator("[data-key=title]").get_by_role("alert")).to_have_text("Too <b>long</b>")
    expect(page.get_by_label("Title")).to_have_accessible_description("Too <b>long</b>")
    host.refresh(error="")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_each_control_sends_its_text(host):
    options = {"10": "Ten", "2": "Two", "a,b": "Comma"}

    def build_page(keys):
        return make_page(
            Select("menu", "Menu", options, text=keys.get("menu", "")),
            Select("radio", "Radio", options, "buttons", text=keys.get("radio", "10")),
            MultiSelect("many", "Many", options, text=keys.get("many", "2")),
            Toggle("switch", "Switch", text=keys.get("switch", "")),
            CellGrid("grid", "Grid", ["A", "B"], [["1", "2"]], can_grow=True),
            FileInput("upload", "Upload", 5, "Too large"),
            TextBox("answer", "Answer", is_field=True, submit_action="check"),
        )

    page = host.mount(build_page).page
    expect(page.locator("option")).to_have_text(["Choose…", "Ten", "Two", "Comma"])
    page.get_by_role("combobox").select_option("2")
    page.get_by_role("radio", name="Two").check()
    page.get_by_role("checkbox", name="Comma").check()
    page.get_by_role("switch").check()
    page.get_by_label("New row, B").fill("7")
    page.get_by_label("Answer").fill("0.5")
    page.keyboard.press("Enter")
    page.get_by_label("Upload").set_input_files({"name": "a.csv", "mimeType": "text/csv", "buffer": b"1"})
    host.wait_until_idle()
    assert host.keys == {"menu": "2", "radio": "2", "many": '2,"a,b"', "switch": "on", "grid:1:1": "7"}
    assert [(edit.action, edit.fields, edit.file_id) for edit in host.edits if edit.action] == [
        ("check", {"answer": "0.5"}, ""),
        ("upload", {"answer": "0.5"}, "a.csv"),
    ]
    # The page above ignores the cell, as a refusal would.
    expect(page.get_by_label("New row, B")).to_have_value("")
    page.get_by_label("Upload").set_input_files({"name": "b.csv", "mimeType": "text/csv", "buffer": b"123456"})
    expect(page.get_by_role("alert")).to_have_text("Too large")


def test_a_users_text_is_never_markup(host):
    text = "<img src=x onerror=alert(1)>"
    figure = Figure(
        [Panel((0, 1), (0, 1), text, title=text)], lambda _: Scene([make_label("prior", 0.5, 0.5, text)], [text]), {}
    )
    elements = [Text(text), Note(text), DataTable([text], [[text]]), Button(text), Plot(figure)]
    page = host.mount(lambda keys: make_page(*elements)).page
    assert page.locator("img").count() == 0
    assert page.get_by_text(text, exact=True).count() == 9


def test_a_lazy_fold_loads_when_opened_and_a_dialog_closes_on_escape(host):
    def build_page(keys):
        is_closed = any(edit.action == "close" for edit in host.edits)
        overlays = [Dialog("Details", [Text("Inside")], "close")] if keys.get("dialog") and not is_closed else []
        fold = Fold("More", load=lambda: [Button("Open", {"dialog": "on"})], name="more")
        return make_page(fold, overlays=overlays)

    page = host.mount(build_page).page
    assert page.locator(".be-fold button").count() == 0
    page.get_by_text("More").click()
    page.get_by_role("button", name="Open").click()
    expect(page.get_by_role("dialog", name="Details")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.get_by_role("button", name="Open")).to_be_focused()


@pytest.mark.parametrize("width", [1366, 390])
def test_the_menu_marks_the_current_page_and_closes_after_a_choice(host, width):
    def build_page(keys):
        current = host.edits[-1].action.removeprefix("navigate:") if host.edits else "home"
        home, first, second = (Link(slug, slug, is_current=slug == current) for slug in ("home", "first", "second"))
        navigation = [home, Fold("Group", [first, second], name="group")]
        return make_page(Markdown("text\n\n" * 60), navigation=navigation, scroll_key=current)

    page = host.mount(build_page, width).page
    page.get_by_text("Group" if width > 1000 else "Menu").click()
    page.get_by_role("link", name="second").click()
    expect(page.locator("[aria-current=page]")).to_have_text("second")
    expect(page.locator("[aria-current=page]")).to_be_hidden()
    expect(page.get_by_role("main")).to_be_focused()


def test_on_a_phone_a_preset_brings_the_figure_into_view(host):
    page = host.mount(build_line_page, 390).page
    page.get_by_role("button", name="Steep").scroll_into_view_if_needed()
    expect(page.locator(".be-stage")).not_to_be_in_viewport()
    page.get_by_role("button", name="Steep").click()
    expect(page.locator(".be-stage")).to_be_in_viewport(ratio=0.95)


def test_an_error_at_the_bottom_of_the_window_is_scrolled_into_view(host):
    def build_page(keys):
        box = TextBox("size", "Size", text=keys.get("size", ""), error="Not a number" if keys.get("size") else "")
        return make_page(Markdown("text\n\n" * 40), box, Markdown("more\n\n" * 40))

    box = host.mount(build_page, 390).page.get_by_label("Size")
    box.evaluate("node => node.scrollIntoView({ block: 'end' })")
    box.fill("abc")
    box.press("Enter")
    expect(box.page.get_by_text("Not a number")).to_be_in_viewport(ratio=0.9)


@pytest.mark.parametrize(("style", "width", "height"), [("presenting", 1920, 1080), ("embed", 800, 520)])
def test_the_main_group_fills_the_window(host, style, width, height):
    page = host.mount(build_line_page, width, height, style=style).page
    bottom = "document.querySelector('[data-name=main]').getBoundingClientRect().bottom"
    page.wait_for_function(f"{bottom} <= innerHeight && {bottom} > innerHeight - 90")
    assert find_layout_faults(page) == []


@pytest.mark.parametrize("width", [1366, 390])
def test_an_equal_scale_draws_a_square_as_a_square(host, width):
    square = Mark("region", "prior", np.array([0, 1, 1, 0]), np.array([0, 0, 1, 1]))
    page = mount_figure(host, [Panel((-1, 5), (0, 2), has_equal_scale=True)], [square], width=width)
    box = page.locator("path.shape-region").bounding_box()
    assert box["width"] == pytest.approx(box["height"], abs=0.5)


@pytest.mark.parametrize(
    ("span", "expected"),
    [
        ((-1, 1), ["−1", "−0.5", "0", "0.5", "1"]),
        ((0.29998, 0.30002), ["0.29998", "0.29999", "0.3", "0.30001", "0.30002"]),
        ((0, 4e-7), ["0", "1×10⁻⁷", "2×10⁻⁷", "3×10⁻⁷", "4×10⁻⁷"]),
    ],
)
def test_ticks_are_round_and_distinct(host, span, expected):
    page = mount_figure(host, [Panel(span, (0, 1), ticks="x")], [], width=390)
    assert page.locator(".be-tick").all_text_contents() == expected


def test_labels_at_one_point_avoid_each_other_and_the_curve(host):
    marks = [Mark("curve", "posterior", X, X), *(make_label("prior", 0.5, 0.5, f"Label {index}") for index in range(6))]
    page = mount_figure(host, [Panel((0, 1), (0, 1))], marks, width=390)
    assert find_layout_faults(page) == []
    covered_count = page.evaluate("""() => {
      const path = document.querySelector("path.shape-curve");
      const points = Array.from({ length: path.getTotalLength() }, (_, length) => path.getPointAtLength(length));
      const coversCurve = ({ x, y, width, height }) =>
        points.some((point) => point.x > x && point.x < x + width && point.y > y + 3 && point.y < y + height - 3);
      return [...document.querySelectorAll(".be-marks text")].filter((text) => coversCurve(text.getBBox())).length;
    }""")
    assert covered_count == 0


def test_a_click_picks_a_point_and_a_stroke_redraws_a_line(host):
    panels = [
        Panel((0, 10), (0, 10), cell=(0, 0, 0.5, 1), picks="start"),
        Panel((0, 1), (0, 2), cell=(0.5, 0, 0.5, 1), sketches="heights"),
    ]
    page = mount_figure(host, panels, [Mark("line", "prior", np.linspace(0, 1, 3), np.zeros(3), 1, style="sketched")])
    page.locator(".be-pick").click()
    page.locator(".be-sketch").click()
    host.wait_until_idle()
    assert [float(part) for part in host.keys["start"].split(",")] == pytest.approx([5, 5], abs=0.05)
    assert host.keys["heights"] == "0,1,0"


def test_a_long_formula_wraps_on_a_phone(host):
    terms = " + ".join(rf"\frac{{{index}.2345}}{{0.98765}}" for index in range(12))
    wide_row = rf"\text{{后验}} &\propto \frac{{{'1234.5 + ' * 5}1}}{{2}}"
    latex = rf"\begin{{aligned}} p &= {terms} = \boxed{{0.3}} \\ {wide_row} \end{{aligned}}"
    page = host.mount(lambda keys: make_page(Formula(latex), Markdown(f"So ${terms}$.")), 390).page
    assert find_layout_faults(page) == []
    assert page.evaluate("document.fonts.check('1em \"Explorer Math\"') && document.fonts.size") == 1


def test_a_figure_is_saved_at_slide_size_from_a_phone(host):
    page = host.mount(build_line_page, 390).page
    contents = {}
    for name in ("PNG", "SVG"):
        with page.expect_download() as download:
            page.get_by_role("button", name=name).click()
        contents[name] = download.value.path().read_bytes()
    bitmap = Bitmap.open(io.BytesIO(contents["PNG"])).convert("RGB")
    assert bitmap.width == 2400
    assert (np.asarray(bitmap) == (0, 0x9E, 0x73)).all(axis=2).sum() > 5000
    svg = ElementTree.fromstring(contents["SVG"])
    assert svg.get("width") == "932"
    assert {"x", "y", "0.5"} <= set(svg.itertext())
    assert not re.search(rb"var\(|color-mix", contents["SVG"])
    assert page.locator(".be-axes").get_attribute("viewBox") == "0 0 358 320"


def test_a_chart_fits_its_column_and_follows_its_data(host):
    @cache_spec
    def build_spec():
        return alt.Chart(alt.NamedData("points")).mark_point().encode(x="x:Q", y="x:Q")

    def build_page(keys):
        return make_page(ChartPlot(Chart(build_spec(), {"points": build_rows(x=np.arange(keys["count"]))}), "Points"))

    page = host.mount(build_page, 390, count=3).page
    expect(page.locator(".mark-symbol path")).to_have_count(3)
    host.refresh(count=5)
    expect(page.locator(".mark-symbol path")).to_have_count(5)
    assert page.get_by_role("img", name="Points").locator("svg").bounding_box()["width"] == pytest.approx(358, abs=2)
    assert host.asset_requests == ["vega.js"]


def test_a_figure_that_has_scrolled_away_floats_into_view_during_a_drag(host):
    page = host.mount(build_line_page, 390).page
    page.locator("input[type=range]").evaluate("slider => slider.scrollIntoView()")
    expect(page.locator(".be-stage")).not_to_be_in_viewport()
    page.mouse.move(*get_slider_point(page, 0.5))
    page.mouse.down()
    expect(page.locator(".be-stage")).to_be_in_viewport(ratio=0.95)
    page.mouse.up()
    expect(page.locator(".be-stage")).not_to_be_in_viewport()


def test_the_print_action_stays_in_the_browser(host):
    page = host.mount(lambda keys: make_page(Button("Print", action="print"))).page
    page.evaluate("window.print = () => { document.title = 'printed'; }; null")
    page.get_by_role("button").click()
    expect(page).to_have_title("printed")
    assert host.edits == []
