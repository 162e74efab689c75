from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.core.errors import InputError
from explorer.core.parameters import Number, define_count
from explorer.views.controls import Slider
from explorer.views.elements import Download, Fold, Player, Plot, TableSlot, Text
from explorer.views.figure import Figure, Mark, Panel, Scene, stack_columns
from explorer.views.packing import read_array, read_header
from explorer.views.page import Page
from explorer.views.serialization import PackOptions, find_download, pack_frames, pack_page

TRIALS = define_count("trials", 4, (0, 10))
SUCCESSES = replace(define_count("successes", 2, (0, 10)), at_most="trials")


def draw_counts(values):
    return Scene(
        [
            Mark("points", "posterior", stack_columns(values["successes"]), stack_columns(values["trials"])),
            Mark("line", "guide", np.array([0, 10]), np.array([0, np.nan])),
        ]
    )


FIGURE = Figure([Panel((0, 10), (0, 10))], draw_counts, {"successes": 2, "trials": 4})
SLIDERS = [Slider("successes", "", SUCCESSES, 2), Slider("trials", "", TRIALS, 4)]


def make_page(*body):
    return Page("Test", "zh", body=body)


def decode_values(packed, reference):
    return 10 * (read_array(packed, reference) / 32766 - 0.5)


def test_frames_hold_only_what_the_slider_moves_and_push_its_partner():
    page = make_page(Plot(FIGURE), *SLIDERS)
    packed = pack_frames(page, "0", "successes")
    point, guide = read_header(packed)["marks"]
    assert guide == {}
    assert decode_values(packed, point["x"]).ravel() == pytest.approx(range(11), abs=1e-3)
    assert decode_values(packed, point["y"]).ravel() == pytest.approx([4] * 5 + [*range(5, 11)], abs=1e-3)
    packed = pack_frames(page, "0", "trials")
    pushed_successes = decode_values(packed, read_header(packed)["marks"][0]["x"]).ravel()
    assert pushed_successes == pytest.approx([0, 1] + [2] * 9, abs=1e-3)


def test_there_are_no_frames_for_an_unknown_name_or_a_refused_stop():
    def refuse(values):
        raise InputError("never")

    page = make_page(
        Plot(FIGURE), Plot(replace(FIGURE, draw=refuse)), SLIDERS[0], replace(SLIDERS[1], has_frames=False)
    )
    requests = [("0", "other"), ("0", "trials"), ("1", "successes"), ("2", "successes")]
    assert [pack_frames(page, *request) for request in requests] == [b""] * 4


def test_a_busy_server_thins_only_the_frames_of_a_costly_figure():
    slider = Slider("trials", "", Number("trials", 4, slider=(0, 10)), 4)
    page = make_page(Plot(FIGURE), Plot(replace(FIGURE, is_costly=True)), slider)
    cheap, costly = (read_header(pack_frames(page, name, "trials", is_busy=True))["stops"] for name in "01")
    assert (len(cheap), len(costly)) == (101, 14)


def test_a_known_blob_is_not_sent_again():
    page = make_page(Player(bytes(range(256)) * 100, {"at": 3}))
    packed = pack_page(page)
    ((blob_id, reference),) = read_header(packed)["blobs"].items()
    assert read_array(packed, reference).tobytes() == page.body[0].run
    repeated = pack_page(page, PackOptions(known_blobs={blob_id}))
    assert read_header(repeated)["blobs"] == {blob_id: None}
    assert len(repeated) < 2000


@pytest.mark.parametrize(("is_steady", "expected"), [(True, [0, 50]), (False, [0, 10])])
def test_a_steady_slider_keeps_the_range_on_screen(is_steady, expected):
    page = make_page(replace(SLIDERS[1], is_steady=is_steady))
    (spec,) = read_header(pack_page(page, PackOptions(slider_ranges={"trials": (0, 50)})))["body"]
    assert (spec["range"], spec["stops"][-1], spec["stops"][spec["index"]]) == (expected, expected[1], 4)


def test_a_lazy_fold_is_loaded_only_while_it_is_open():
    download = Download("Save", "a.csv", "text/csv", lambda: [b""])
    page = make_page(Fold("More", load=lambda: [TableSlot(), Text("inside"), download], name="more"))
    opened = PackOptions(folds={"more": True})
    closed_spec, open_spec = (read_header(pack_page(page, options))["body"][0] for options in (PackOptions(), opened))
    assert (closed_spec["children"], closed_spec["is_loaded"]) == ([], False)
    assert ([child["type"] for child in open_spec["children"]], open_spec["is_loaded"]) == (["Text", "Download"], True)
    assert (find_download(page, "a.csv"), find_download(page, "a.csv", opened)) == (None, download)


def test_the_renderers_labels_are_in_the_pages_language():
    assert read_header(pack_page(make_page()))["labels"]["close"] == "关闭"


JSON_VALUES = st.sampled_from([None, 1, "a", [], [[]], ["a", "b"], {"a": []}, [10**400, 1]])


@given(st.tuples(st.floats(), st.floats()).map(list) | JSON_VALUES, JSON_VALUES, st.booleans())
def test_any_options_give_a_page(slider_range, other_value, is_logarithmic):
    options = {"slider_ranges": {"a": slider_range}, "folds": other_value, "known_blobs": other_value}
    page = make_page(Slider("a", "", Number("a", 1, 0, slider=(0.1, 10), logarithmic=is_logarithmic), 1))
    (spec,) = read_header(pack_page(page, PackOptions.from_json(options)))["body"]
    assert spec["stops"][spec["index"]] == 1
    assert len(spec["stops"]) < 130
