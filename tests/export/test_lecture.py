from explorer.export import lecture
from explorer.lectures.file_format import Lecture, Scene
from explorer.views.elements import Plot


def test_locked_axes_hold_when_the_posterior_is_hidden(monkeypatch):
    chunks = []
    monkeypatch.setattr(lecture, "_MAX_STATE_COUNT", 1)
    monkeypatch.setattr(lecture, "encode_chunk", lambda chunk, _: chunks.append(chunk) or b"")
    monkeypatch.setattr(lecture, "list_assets", lambda chunk: set())
    scene = Scene("updating", {"successes": "7", "trials": "10", "lecture_axes": "0.2,0.9,0,6,0,1,0,1"})
    lecture.export_lecture(Lecture("", (scene,)), {}, "en")
    pages = [node.states[0].page for node in chunks[0].nodes]
    plots = [next(element for element in page.iterate() if isinstance(element, Plot)) for page in pages]
    assert [plot.figure.panels[0].x for plot in plots] == [(0.2, 0.9)] * 2
