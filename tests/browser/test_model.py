"""What only a browser can show of the Model page."""

from playwright.sync_api import expect


def test_typing_resamples_without_enter_and_an_error_names_its_line(tab):
    tab.open("model?example=coin")
    editor = tab.get_control("code").locator("textarea")
    editor.fill("")
    tab.page.wait_for_timeout(900)  # longer than the editor's debounce
    assert tab.wait_until_idle().get_box("code").input_value() == ""
    editor.fill("bias ~ Beta(2, 2)\ny ~ Binomial(10, bias)\ny = 9")
    expect(tab.get_element("figure")).to_contain_text("The posterior mean of bias")
    editor.fill("bias ~ Beta(2, 2)\ny ~ Binomial(10, rate)\ny = 9")
    expect(tab.get_control("code")).to_contain_text("Line 2")


def test_on_a_phone_the_editor_holds_still_while_the_results_above_it_change(tab):
    tab.page.set_viewport_size({"width": 390, "height": 800})
    editor = tab.open("model?example=coin").get_box("code")
    editor.click()
    top = editor.bounding_box()["y"]
    editor.fill("p ~ Beta(1, 1)")
    tab.wait_for_keys(code="p ~ Beta(1, 1)")
    assert abs(editor.bounding_box()["y"] - top) < 2


def test_a_click_on_the_graph_opens_the_full_conditional(tab):
    tab.open("model?example=coin")
    tab.get_element("graph").locator(".be-stage").click()
    tab.wait_for_keys(view="conditional", node="theta")
    expect(tab.get_element("conditional_family")).to_contain_text("Beta")


def test_the_ticks_of_neighboring_panels_stay_apart(tab):
    gaps = tab.open("model?example=coin").page.evaluate(
        """async () => {
          const { Axes } = await import(new URL("figure/axes.js", performance.getEntriesByType("resource")
            .find((entry) => entry.name.endsWith("/renderer.js")).name));
          const panel = { y: [0, 1], ticks: "x", padding: [14, 0, 14, 30], integer_axes: "", x_labels: [] };
          const panels = [0, 0.5].map((left) => ({ ...panel, x: [0, 4], cell: [left, 0, 0.5, 1] }));
          const { textBoxes } = new Axes(panels, { width: 600, height: 200, fontFamily: "sans-serif" });
          return textBoxes.slice(1).map((box, index) => box.left - textBoxes[index].left - textBoxes[index].width);
        }"""
    )
    assert len(gaps) > 6 and min(gaps) >= 24
