import re
from pathlib import Path

import pytest

import explorer
from explorer.notebook import display
from explorer.views.packing import read_array, read_header

DOCUMENTATION = Path(__file__).parents[2] / "docs" / "notebooks.md"


class View:
    """The front end of one display of a widget."""

    def __init__(self, widget, view_id="view"):
        self.widget, self.view_id = widget, view_id

    def request(self, content=b"", **fields):
        replies = []
        self.widget.send = lambda reply, buffers: replies.append((reply, buffers[0]))
        message = {"view_id": self.view_id, "request_id": 7, **fields}
        self.widget._handle_custom_msg(message, [memoryview(content)])
        ((reply, reply_content),) = replies
        assert (reply["view_id"], reply["request_id"]) == (self.view_id, 7)
        return reply, reply_content

    def edit(self, **edit):
        return self.request(type="page", edits=[edit], options={})[1]


def list_specs(specs):
    return [descendant for spec in specs for descendant in (spec, *list_specs(spec.get("children", ())))]


def get_sentence(packed_page):
    page = read_header(packed_page)
    plot = next(spec for spec in list_specs(page["body"]) if spec["type"] == "Plot")
    return "".join(read_header(read_array(packed_page, page["blobs"][plot["blob"]]).tobytes())["sentence"])


def test_an_edit_recomputes_the_figure_and_updates_the_link():
    widget = explorer.analyze("updating", a=1, b=1, successes=1, trials=2).to_widget()
    assert "0.750" in get_sentence(View(widget).edit(changes={"successes": "2"}))
    assert explorer.analyze(widget.link).to_dict()["posterior"]["mean"] == 0.75
    assert "embed" not in widget.link


def test_each_display_has_its_own_state():
    widget = explorer.analyze("updating", a=1, b=1, successes=1, trials=2).to_widget()
    first, second = View(widget, "first"), View(widget, "second")
    second.edit()
    first.edit(changes={"successes": "2"})
    assert "0.750" not in get_sentence(second.edit())


def test_frames_and_assets_come_over_the_channel():
    view = View(explorer.analyze("updating").to_widget())
    assert len(read_header(view.request(type="frames", plot="0", slider="a")[1])["stops"]) > 50
    reply, content = view.request(type="asset", path="icon.svg")
    assert (reply["media_type"], content[:4]) == ("image/svg+xml", b"<svg")


def test_the_widget_shows_the_table_of_its_result():
    widget = explorer.analyze("updating", {"heads": [1, 1, 1, 0, 1, 1]}, column="heads", a=1, b=1).to_widget()
    assert "0.750" in get_sentence(View(widget).edit())
    assert "0.700" in get_sentence(View(widget).edit(changes={"a": "2", "b": "2"}))


def test_an_unexpected_error_is_answered_with_a_message(caplog):
    reply, _ = View(explorer.analyze("updating", lang="zh").to_widget()).request(type="unknown")
    assert "出错" in reply["failure"]
    assert "Unknown request type" in caplog.text


def test_without_anywidget_a_result_says_what_to_install(monkeypatch):
    monkeypatch.setattr(display, "find_spec", lambda name: None)
    result = explorer.analyze("updating")
    assert "pip install anywidget" in result._repr_mimebundle_()["text/plain"]
    with pytest.raises(ImportError, match="anywidget"):
        result.to_widget()


def test_the_documented_examples_print_what_they_state(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    source = "\n".join(re.findall(r"```python\n(.*?)```", DOCUMENTATION.read_text("utf-8"), re.DOTALL))
    exec(source, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*\)  # (.*)", source)
    assert (tmp_path / "coin.html").stat().st_size > 10_000
